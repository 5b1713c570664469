package present

import (
	"slices"

	"towel/bot/port"
	"towel/bot/session"
	"towel/internal/markdown"
	"towel/internal/prose"
)

// Status is a run as it stands, for someone who asked.
func Status(s *session.Session, run *session.Run) port.Message {
	_, m := s.ProgressOf(run)
	m.Title = prose.Shorten(run.Recipe+": "+State(s, run), port.MaxTitle)
	m.Tone, m.Text = port.Plain, markdown.Escape(run.Goal)
	return m
}

// State says in a few words what a run is doing.
func State(s *session.Session, run *session.Run) string {
	work := s.WorkOf(run)
	switch {
	case run.Outcome != "":
		return string(run.Outcome)
	case slices.ContainsFunc(work, func(w *session.Work) bool { return w.Card != nil }):
		return "waiting for an answer"
	case slices.ContainsFunc(work, func(w *session.Work) bool { return w.Paused }):
		return "paused"
	case slices.ContainsFunc(work, (*session.Work).IsCall):
		return "working"
	}
	return "waiting"
}
