package session

import (
	"slices"
	"time"
)

// Forget deletes the runs and turns that ended before a time. With the last of
// them go the transcript and the attachments, as they do when a thread with no run
// has been silent for as long. The head stays, so that no id is ever used again.
func (s *Session) Forget(before time.Time) {
	if s.Busy() {
		return
	}
	processes, expired := s.Processes(), map[string]*Run{}
	for _, p := range processes {
		if p.Ended != nil && p.Ended.Ended.Before(before) {
			expired[p.Run] = p.Ended
		}
	}
	if silent := s.Thread.Transcript.Len() > 0 && s.Thread.Grown.Before(before); len(expired) == 0 && !silent {
		return
	}
	for _, run := range expired {
		s.putAt(run.listingKey(), nil)
		s.deleteAll("audit/" + run.Root() + "/")
		if s.Recent = without(s.Recent, run.ID); s.Thread.Host == run.Root() {
			s.Thread.Host, s.Thread.Heard = "", 0
		}
	}
	for _, p := range filter(processes, func(p *Process) bool { return expired[p.Run] != nil }) {
		s.delete(processName(p.ID))
		s.deleteAll(historyName(p.ID) + "/")
		s.deleteAll(callsName(p.ID) + "/")
	}
	if !slices.ContainsFunc(processes, func(p *Process) bool { return expired[p.Run] == nil }) {
		s.deleteAll("")
		s.Thread = Thread{HostRecipe: s.Thread.HostRecipe, Following: s.Thread.Following, Opener: s.Thread.Opener}
	}
}

// Processes returns all of the session's, as last committed.
func (s *Session) Processes() (processes []*Process) {
	for _, record := range s.records(processName(""), "") {
		processes = append(processes, new(Process))
		decode(record.Value, processes[len(processes)-1])
	}
	return processes
}
