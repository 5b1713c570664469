package marvin

import (
	"fmt"
	"strings"

	"towel/engines"
	"towel/internal/codec"
	"towel/internal/markdown"
	"towel/internal/prose"
)

const (
	longestLabel = 80
	mostFailures = 5
	shownWhole   = 25
)

// label is the opening of a node's goal, as one line of plain text.
func (s *pass) label(n *node) string {
	return prose.Shorten(strings.TrimSpace(s.notes.Read(n.Goal)), longestLabel)
}

// resultOf returns the result of a node that is done: its own, or its children's.
func (s *pass) resultOf(n *node) string {
	if n.Result != 0 {
		return s.notes.Read(n.Result)
	}
	children := unmerged(n.Children)
	if len(children) == 1 {
		return s.resultOf(children[0])
	}
	sections := make([]string, len(children))
	for i, child := range children {
		sections[i] = s.heading(child) + "\n\n" + s.resultOf(child)
	}
	return strings.Join(sections, "\n\n")
}

func (s *pass) heading(n *node) string {
	return "**" + markdown.Escape(strings.TrimSpace(n.number()+" "+s.label(n))) + "**"
}

// tally is a result's Data. It counts the root only if that is all there is.
type tally struct {
	Tasks  int `json:"tasks"`
	Done   int `json:"done"`
	Failed int `json:"failed"`
}

func (s *pass) tally() tally {
	tasks := max(s.Nodes-1, 1)
	return tally{Tasks: tasks, Done: min(s.Root.count((*node).isDone), tasks), Failed: s.Root.count((*node).hasFailed)}
}

func (s *pass) finish(outcome engines.Outcome, text string) {
	s.do(engines.Finish{Result: engines.Result{Outcome: outcome, Text: text, Data: codec.Encode(s.tally())}})
}

func (s *pass) failures() string {
	switch {
	case s.Root.hasFailed() && s.Root.Stage == planning:
		return "No plan could be made. " + s.notes.Read(s.Root.Failure)
	case s.Root.hasFailed():
		return s.notes.Read(s.Root.Failure)
	}
	tally := s.tally()
	parts := []string{fmt.Sprintf("%d of %d tasks are done, and %d failed.", tally.Done, tally.Tasks, tally.Failed)}
	for n := range s.Root.all() {
		if n.hasFailed() && len(parts) <= mostFailures {
			parts = append(parts, s.heading(n)+"\n"+s.notes.Read(n.Failure))
		}
	}
	return strings.Join(parts, "\n\n")
}

// Progress implements engines.Reporter.
func (m *machine) Progress(p *engines.Process) (progress engines.Progress) {
	if m.Root == nil {
		return progress
	}
	s, top := m.open(p), 0
	if m.Root.Stage == gathering || m.Root.isDone() && len(m.Root.Children) > 0 {
		top = 1 // the root would only repeat the goal
	}
	for n := range m.Root.all() {
		// A long checklist is shown from its first unfinished line, so what is
		// finished below that would push the work in hand out of view.
		if depth := n.depth(); depth >= top && (m.Nodes <= shownWhole || depth <= 1 || !n.isDone()) {
			progress.Steps = append(progress.Steps, engines.Step{Label: s.label(n), Note: s.activity(n), Status: n.status(), Depth: depth - top})
		}
	}
	return progress
}

func (s *pass) activity(n *node) string {
	switch {
	case n.Stage == gathering:
		return fmt.Sprintf("%d of %d", n.count(func(each *node) bool { return each.parent == n && each.isDone() }), len(n.Children))
	case !n.Busy:
		return ""
	case n.Stage == working:
		return s.jobOf(n).Recipe
	}
	return map[stage]string{planning: "planning", reading: "reading the list", merging: "merging"}[n.Stage]
}

func (n *node) status() engines.Status {
	switch {
	case n.isDone():
		return engines.StepDone
	case n.Busy && n.Stage == asking:
		return engines.StepWaiting
	case n.count((*node).isBusy) > 0:
		return engines.StepRunning
	case n.count((*node).hasFailed) > 0:
		return engines.StepFailed
	}
	return engines.StepPending
}
