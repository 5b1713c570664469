package slartibartfast

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"

	"towel/engines"
	"towel/internal/codec"
	"towel/internal/markdown"
	"towel/recipes"
)

// persist puts every draft in the run's bucket, where nobody else can change it.
// That is the copy which is run.
func (s *step) persist() {
	s.call(persistKey, WriteTool, Writing{Path: s.ref().GeneratedPath(), Text: s.Draft.Text})
}

func (s *step) persisted() {
	s.Path, s.Recipe, s.Revision = s.ref().GeneratedPath(), s.ref().Name, s.Revision+1
	s.Child, s.ChildOutcome = "", ""
	if s.sumUp(); s.Mode == Edit || s.shape().published {
		s.save(saving{Name: s.Draft.Name, Unasked: true})
		return
	}
	s.placed()
}

// placed goes on from a draft that lies where it should.
func (s *step) placed() {
	if s.runs() {
		s.writeAudit(beforeRunning)
		return
	}
	s.offerFile(s.Draft.Name)
	s.conclude(s.inWords())
}

// The occasions on which the audit is written.
const (
	beforeRunning = "running"
	atTheEnd      = "end"
)

func (s *step) writeAudit(occasion string) {
	var text bytes.Buffer
	_ = json.Indent(&text, codec.Encode(s.Audit), "", "  ") // it is JSON
	s.call(auditKey+"/"+occasion, WriteTool, Writing{Path: path.Join(path.Dir(s.ref().GeneratedPath()), "audit.json"), Text: text.String()})
}

// conclude ends the run well, once the audit has been written.
func (s *step) conclude(text string) {
	s.Status, s.Outcome = Done, s.notes.Keep(text)
	s.writeAudit(atTheEnd)
}

func (s *step) audited(occasion string) {
	if occasion == atTheEnd {
		s.finish(Done, engines.Done, s.notes.Read(s.Outcome))
	} else {
		s.enter(Executing)
	}
}

func (s *step) offerFile(name string) {
	if s.p.Root || s.runs() {
		s.emit(engines.Say{File: &engines.Download{Name: name + path.Ext(s.Path), Text: s.textAs(name)}})
	}
}

func (s *step) textAs(name string) string {
	if s.shape().kind.IsYAML() {
		return renamed(s.Draft.Text, name)
	}
	return s.Draft.Text
}

// saving is a draft on its way to a plain name.
type saving struct {
	Name string `json:"name"`
	// Unasked marks a part of persisting, as against a press of Save as.
	Unasked bool `json:"unasked,omitempty"`
	// Replaces is the version that the card showed.
	Replaces int `json:"replaces,omitempty"`
}

func (s *step) savedRef() recipes.Ref { return recipes.Ref{Kind: s.shape().kind, Name: s.Saving.Name} }

func (s *step) save(request saving) {
	s.Saving = &request
	s.call(saveKey+"/"+vetKey, VetTool, Trial{Ref: s.savedRef(), Text: s.textAs(request.Name), Goal: s.UserDescription, MayLack: true, Saving: true})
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

func (s *step) askToSave(v Verdict) {
	card := engines.Card{
		Type: engines.Approval, Title: fmt.Sprintf("Save this as %s, for everyone in the channel to run?", s.Saving.Name),
		Body: markdown.CodeBlock("diff", v.Diff), Yes: "Save", No: "Don't save", ButtonsOnly: true,
	}
	switch s.Saving.Replaces = v.Version; {
	case v.Mistakes+v.Refusal != "":
		s.notSaved(engines.Failed, markdown.Escape(v.Mistakes+v.Refusal))
	case v.Version > 0 && v.Diff == "":
		s.saved()
	case v.Version > 0:
		card.Title = fmt.Sprintf("Replace version %d of %s? Its author or an admin decides.", v.Version, s.Saving.Name)
		card.Approvers, card.OrAdmins = []string{v.Author}, true
		s.emit(engines.Ask{Key: saveKey, Card: card})
	case s.Saving.Unasked:
		s.writeSaved()
	default:
		s.card(saveKey, card)
	}
}

func (s *step) saveAnswered(a engines.Answer) {
	if a.Approved() {
		s.writeSaved()
	} else {
		s.notSaved(engines.Rejected, "")
	}
}

func (s *step) writeSaved() {
	s.call(saveKey+"/"+persistKey, WriteTool, Writing{Path: s.savedRef().GeneratedPath(), Text: s.textAs(s.Saving.Name), Replaces: &s.Saving.Replaces})
}

func (s *step) saved() {
	request := *s.Saving
	if s.Path, s.SavedAs, s.Saving = s.savedRef().GeneratedPath(), request.Name, nil; request.Unasked {
		s.placed()
		return
	}
	s.offerFile(request.Name)
	s.conclude(s.howToUse())
}

// notSaved leaves the draft as it was. Only a run that was meant to save it ends badly.
func (s *step) notSaved(outcome engines.Outcome, reason string) {
	request := *s.Saving
	text := fmt.Sprintf("Nothing was saved as %s. %s", markdown.CodeSpan(request.Name), reason)
	if s.Saving = nil; request.Unasked {
		s.FailureReason = markdown.PlainText(text)
		s.finish(Failed, outcome, text)
	} else {
		s.finish(Done, engines.Done, text)
	}
}
