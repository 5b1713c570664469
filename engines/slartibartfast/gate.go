package slartibartfast

import (
	"fmt"
	"slices"
	"strings"

	"towel/engines"
	"towel/internal/markdown"
)

// gate is rules that pass until something is found against them.
type gate []Check

func newGate(rules ...string) gate {
	g := make(gate, len(rules))
	for i, rule := range rules {
		g[i] = Check{Rule: rule, Passed: true}
	}
	return g
}

// fail adds a problem, in words that tell a model what to change.
func (g gate) fail(rule, format string, args ...any) {
	check := &g[slices.IndexFunc(g, func(c Check) bool { return c.Rule == rule })]
	check.Passed, check.Problem = false, strings.TrimSpace(check.Problem+"\n"+fmt.Sprintf(format, args...))
}

func (g gate) problems() string {
	const most = 6000
	failed := slices.DeleteFunc(slices.Clone(g), func(c Check) bool { return c.Passed })
	return fmt.Sprintf("%.*s", most, lines(failed, func(c Check) string { return c.Problem }))
}

// passes records a gate's findings and, if there are any, sends the work back.
// All gates draw on one budget of recoveries.
func (s *step) passes(g gate, backTo Phase) bool {
	hint := g.problems()
	if s.Report = g; hint == "" {
		return true
	}
	s.Recovery, s.Iterations[len(s.Iterations)-1].SentBack = &Recovery{From: s.Status, To: backTo, Hint: hint}, hint
	switch s.RecoveryCount++; {
	case s.RecoveryCount <= s.MaxRecoveries:
		s.enter(backTo)
	case s.EscalationMode == askUser:
		s.Status = Escalating
		s.card(escalateKey, engines.Card{
			Type: engines.Approval, Title: fmt.Sprintf("The %s still has mistakes. Keep trying?", s.shape().noun),
			Body: s.standstill(), Yes: "Keep trying", No: "Give up",
		})
	default:
		s.giveUp()
	}
	return false
}

func (s *step) standstill() string {
	return "It has been sent back as often as it may be, and this is still wrong:\n" + markdown.CodeBlock("", s.Recovery.Hint)
}

func (s *step) escalated(a engines.Answer) {
	if !a.Approved() {
		s.giveUp()
		return
	}
	s.RecoveryCount = 0
	s.enter(s.Recovery.To)
}

func (s *step) giveUp() {
	s.At, s.FailureReason = s.Recovery.To, s.Recovery.Hint
	s.finish(Escalated, engines.Failed, fmt.Sprintf("No sound %s came of this. %s\nA more specific request may help.", s.shape().noun, s.standstill()))
}
