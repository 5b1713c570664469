package session

import "towel/engines"

// Progress returns the checklist of a run, with those of the children that it names.
func (s *Session) Progress(run *Run) engines.Progress { return s.outline(s.Process(run.Root()), 0) }

func (s *Session) outline(p *Process, depth int) engines.Progress {
	own := s.Checklist(p)
	all := engines.Progress{Actions: own.Actions}
	for _, step := range own.Steps {
		step.Depth += depth
		if all.Steps = append(all.Steps, step); step.Child == "" {
			continue
		}
		if w := find(s.Work, func(w *Work) bool { return w.Process == p.ID && w.Key == step.Child && w.Child != "" }); w != nil {
			all.Steps = append(all.Steps, s.outline(s.Process(w.Child), step.Depth+1).Steps...)
		}
	}
	return all
}

// Checklist returns the progress of a process, which is empty if its engine has none.
func (s *Session) Checklist(p *Process) (progress engines.Progress) {
	defer func() {
		if cause := recover(); cause != nil {
			s.env.Log.Error("an engine could not report its progress", "run", p.Run, "cause", cause)
		}
	}()
	if reporter, ok := s.open(p).machine.(engines.Reporter); ok {
		return reporter.Progress(s.view(p))
	}
	return progress
}
