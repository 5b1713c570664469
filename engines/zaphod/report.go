package zaphod

import (
	"cmp"
	"fmt"
	"strings"

	"towel/engines"
	"towel/internal/markdown"
	"towel/internal/prose"
)

var stepOf = map[headStatus]engines.Status{
	pending: engines.StepPending, running: engines.StepRunning, answered: engines.StepDone,
	skipped: engines.StepSkipped, failed: engines.StepFailed,
}

// Progress implements engines.Reporter.
func (m *machine) Progress(p *engines.Process) (progress engines.Progress) {
	s := m.sit(p)
	if s.Stage == waiting {
		return progress
	}
	depth := 0
	if s.MaxRounds.Value > 1 {
		round := engines.Step{Label: fmt.Sprintf("Round %d of %d", s.Round, s.MaxRounds.Value), Status: s.statusOf(hearing, checking)}
		progress.Steps, depth = append(progress.Steps, round), 1
	}
	for _, h := range s.Heads {
		progress.Steps = append(progress.Steps, engines.Step{Label: h.Title, Status: stepOf[h.Status], Depth: depth})
	}
	if s.Pattern == branchAndVote {
		progress.Steps = append(progress.Steps, engines.Step{Label: "Vote", Status: s.statusOf(voting, voting)})
	}
	progress.Steps = append(progress.Steps, engines.Step{Label: "Conclusion", Status: s.statusOf(concluding, concluding)})
	if s.canConclude() {
		progress.Actions = []engines.Action{{Label: "Conclude now", Command: concludeCommand}}
	}
	return progress
}

// statusOf returns the status of a step that spans some stages.
func (s *sitting) statusOf(first, last stage) engines.Status {
	switch {
	case s.Stage < first:
		return engines.StepPending
	case s.Stage > last:
		return engines.StepDone
	case s.Halted:
		return engines.StepFailed
	}
	return engines.StepRunning
}

func (s *sitting) info(name string) {
	if name == "" {
		s.say(s.overview())
	} else if h := s.named(name); h != nil {
		s.say(prose.Paragraphs(h.line(), labelled("Persona", opening(h.Persona.Value)), labelled("Last reply", opening(h.latest()))))
	}
}

func (s *sitting) overview() string {
	mode, stage := "batch", stageNames[s.Stage]
	if s.SessionMode.Value {
		mode = "session"
	}
	if s.Halted {
		stage = "halted while " + stage
	}
	if s.Stage != waiting {
		stage = fmt.Sprintf("turn %d · round %d of %d · %s", s.Turn, s.Round, s.MaxRounds.Value, stage)
	}
	lines := make([]string, len(s.Heads))
	for i, h := range s.Heads {
		lines[i] = "- " + h.line()
	}
	var drafts string
	if s.Drafted {
		drafts = s.draftFolder() + "/"
	}
	return prose.Paragraphs(
		fmt.Sprintf("**%s** · %s · %s · %s", markdown.Escape(s.process.Recipe.Name), s.Pattern, mode, stage),
		strings.Join(lines, "\n"), labelled("Last conclusion", strings.ReplaceAll(s.Conclusion, "**", "")), labelled("Drafts", drafts))
}

func (h *head) line() string {
	line := fmt.Sprintf("**%s**: %s · recipe %s · replies %d · process %s",
		markdown.Escape(h.Title), h.Status, markdown.Escape(h.Recipe.Value), h.Count, cmp.Or(h.Child, "none yet"))
	if h.Failure != "" {
		line += " · " + h.Failure
	}
	return line
}

func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + ": " + markdown.Escape(text)
}
