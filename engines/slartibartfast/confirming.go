package slartibartfast

import (
	"fmt"
	"slices"

	"towel/engines"
	"towel/internal/markdown"
)

// The origins of a criterion that a person stands behind.
const (
	userStated    = "USER_STATED"
	userConfirmed = "USER_CONFIRMED"
)

// The answers to a card about several assumptions.
const (
	keepAll  = "Yes"
	dropAll  = "No"
	oneByOne = "One by one"
)

// unasked returns the doubtful assumptions that people have yet to decide.
func (s *step) unasked() []Criterion {
	return slices.DeleteFunc(slices.Clone(s.Goal.Assumed), func(c Criterion) bool {
		_, answered := s.Answers[c.Text]
		return answered || s.ConfirmationMode != askDoubtful || c.Confidence >= s.ConfirmationThreshold
	})
}

func (s *step) confirm() {
	switch open := s.unasked(); {
	case len(open) == 0:
		s.accept()
	case s.asksSingly(open):
		s.card(confirmKey, engines.Card{Type: engines.Approval, Title: "May the plan assume this?", Body: s.assumptionLine(open[0]), Yes: "Yes", No: "No"})
	default:
		s.card(confirmKey, engines.Card{
			Type: engines.Decision, Title: fmt.Sprintf("May the plan assume these %d things?", len(open)),
			Body: lines(open, s.assumptionLine), Options: []string{keepAll, dropAll, oneByOne},
		})
	}
}

// asksSingly is also true for a quorum, which only an approval can have.
func (s *step) asksSingly(open []Criterion) bool {
	return len(open) == 1 || s.OneByOne || s.params.Quorum > 1
}

func (s *step) assumptionLine(c Criterion) string {
	why := s.Rationales[slices.IndexFunc(s.Rationales, func(r Rationale) bool { return r.ID == c.RationaleID })].Text
	return fmt.Sprintf("- **%s** %s (%.0f%% sure)", markdown.Escape(c.Text), markdown.Escape(why), 100*c.Confidence)
}

// confirmed takes anything but a yes as a no: the plan then simply assumes less.
func (s *step) confirmed(a engines.Answer) {
	open := s.unasked()
	if s.asksSingly(open) {
		open = open[:1]
	}
	if s.Answers == nil {
		s.Answers = map[string]bool{}
	}
	if a.Value == oneByOne {
		s.OneByOne, open = true, nil
	}
	for _, c := range open {
		s.Answers[c.Text] = a.Approved() || a.Value == keepAll
	}
	s.confirm()
}

func (s *step) accept() {
	s.AcceptanceCriteria, s.OneByOne = slices.Clone(s.Goal.Stated), false
	for i, c := range s.Goal.Assumed {
		confirmed, answered := s.Answers[c.Text]
		if confirmed {
			s.Goal.Assumed[i].Origin = userConfirmed
		}
		if confirmed || !answered && (c.Confidence >= s.ConfirmationThreshold || s.ConfirmationMode == keepDoubtful) {
			s.AcceptanceCriteria = append(s.AcceptanceCriteria, s.Goal.Assumed[i])
		}
	}
	s.enter(Gathering)
}

// wanted returns the criteria that a person stands behind.
func (s *step) wanted() []Criterion {
	return slices.DeleteFunc(slices.Clone(s.AcceptanceCriteria), func(c Criterion) bool { return c.Origin != userStated && c.Origin != userConfirmed })
}

func idsOf(criteria []Criterion) (ids []string) {
	for _, c := range criteria {
		ids = append(ids, c.ID)
	}
	return ids
}

// dropped lists the assumptions that were not accepted.
func (s *step) dropped() string {
	dropped := slices.DeleteFunc(slices.Clone(s.Goal.Assumed), func(c Criterion) bool { return slices.Contains(s.AcceptanceCriteria, c) })
	return lines(dropped, func(c Criterion) string { return "- " + c.Text })
}
