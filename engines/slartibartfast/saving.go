package slartibartfast

import (
	"fmt"

	"towel/engines"
	"towel/internal/markdown"
	"towel/recipes"
)

// saving is a draft on its way to a plain name.
type saving struct {
	Name string `json:"name"`
	// Unasked marks a part of persisting, as against a press of Save as.
	Unasked bool `json:"unasked,omitempty"`
	// Verdict holds the change, and the version that the cards show it against.
	Verdict
}

func (s *step) savedRef() recipes.Ref { return recipes.Ref{Kind: s.shape().kind, Name: s.Saving.Name} }

func (s *step) save(request saving) {
	s.Saving = &request
	s.call(saveKey+"/"+vetKey, VetTool, Trial{Ref: s.savedRef(), Text: s.textAs(request.Name), Goal: s.task(), MayLack: true, Saving: true})
}

func (s *step) saveReturned(stage string, e engines.ToolReturned) {
	switch {
	case e.Failure == engines.ToolFailed && stage == persistKey:
		s.aside(markdown.Escape(e.Text))
		s.save(*s.Saving)
	case e.Failure != "":
		s.notSaved(engines.Failed, markdown.Escape(e.Text))
	case stage == vetKey:
		s.askToSave(decode[Verdict]([]byte(e.Text)))
	default:
		s.saved()
	}
}

// askToSave puts the change to those whom the recipe names, and then to the author
// of what it replaces.
func (s *step) askToSave(v Verdict) {
	switch s.Saving.Verdict = v; {
	case v.Mistakes+v.Refusal != "":
		s.notSaved(engines.Failed, markdown.Escape(v.Mistakes+v.Refusal))
	case v.Version > 0 && v.Diff == "":
		s.saved()
	case s.params.policy().Restricts() || v.Version == 0 && !s.Saving.Unasked:
		s.card(saveKey, s.saveCard(fmt.Sprintf("Save this as %s, for everyone in the channel to run?", s.Saving.Name)))
	default:
		s.askAuthor()
	}
}

func (s *step) saveCard(title string) engines.Card {
	return engines.Card{
		Type: engines.Approval, Title: title, Body: markdown.CodeBlock("diff", s.Saving.Diff), Yes: "Save", No: "Don't save",
		ButtonsOnly: true, Timeout: s.params.Timeout.Duration,
	}
}

func (s *step) askAuthor() {
	if s.Saving.Version == 0 {
		s.writeSaved()
		return
	}
	card := s.saveCard(fmt.Sprintf("Replace version %d of %s? Its author or an admin decides.", s.Saving.Version, s.Saving.Name))
	card.Approvers, card.OrAdmins = []string{s.Saving.Author}, true
	s.emit(engines.Ask{Key: replaceKey, Card: card})
}

func (s *step) saveAnswered(e engines.Answered) {
	switch {
	case !e.Approved():
		s.notSaved(engines.Rejected, "")
	case e.Key == saveKey:
		s.askAuthor()
	default:
		s.writeSaved()
	}
}

func (s *step) writeSaved() {
	s.call(saveKey+"/"+persistKey, WriteTool, Writing{Path: s.savedRef().GeneratedPath(), Text: s.textAs(s.Saving.Name), Replaces: &s.Saving.Version})
}

func (s *step) saved() {
	request := *s.Saving
	if s.Path, s.SavedAs, s.Saving = s.savedRef().GeneratedPath(), request.Name, nil; request.Unasked {
		s.placed()
		return
	}
	s.offerFile(request.Name)
	s.close(s.Status, s.Closing, s.howToUse()+s.standsAsItWas())
}

// notSaved leaves the draft as it was. Only a run that was meant to save it ends badly.
func (s *step) notSaved(outcome engines.Outcome, reason string) {
	request := *s.Saving
	text := fmt.Sprintf("Nothing was saved as %s. %s", markdown.CodeSpan(request.Name), reason)
	if s.Saving = nil; request.Unasked {
		s.FailureReason = markdown.PlainText(text)
		s.finish(Failed, outcome, text)
	} else {
		s.finish(s.Status, s.Closing, text+s.standsAsItWas())
	}
}

// standsAsItWas explains why a save ends as the run did before it, which leaves a retry possible.
func (s *step) standsAsItWas() string {
	if s.Closing == engines.Done {
		return ""
	}
	return fmt.Sprintf("\n\nThe run itself is still %s.", s.Closing)
}
