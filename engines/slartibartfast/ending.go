package slartibartfast

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"towel/engines"
	"towel/internal/codec"
	"towel/internal/markdown"
	"towel/internal/yamldoc"
)

// The commands of the buttons under a draft. Each is followed by its revision.
const (
	runCommand    = "run"
	changeCommand = "change"
	saveCommand   = "save"
)

func (s *step) fail(reason string) {
	s.FailureReason = markdown.PlainText(reason)
	s.finish(Failed, engines.Failed, reason)
}

func (s *step) finish(status Phase, outcome engines.Outcome, text string) {
	s.Status, s.Closing, s.Saving, s.Over = status, outcome, nil, true
	result := engines.Result{Outcome: outcome, Text: strings.TrimSpace(text), Data: codec.Encode(s.Audit), Calls: s.CallsMade}
	if s.Passed != 0 && s.p.Root {
		if s.Recipe == "" {
			result.Text = strings.TrimSpace(result.Text + "\n\nThe buttons are for the last draft that passed.")
		}
		revision := "." + strconv.Itoa(s.Revision)
		if len(s.Needs) == 0 {
			result.Actions = []engines.Action{{Label: "Run", Command: runCommand + revision}}
			if s.Child != "" {
				result.Actions[0].Label = "Run again"
			}
		}
		result.Actions = append(result.Actions,
			engines.Action{Label: "Change", Command: changeCommand + revision, Asks: "What should change?"},
			engines.Action{Label: "Save as", Command: saveCommand + revision, Asks: "Name to save it under"})
	}
	s.emit(engines.Finish{Result: result})
}

func (s *step) stop(e engines.Stop) {
	switch {
	case s.Saving != nil && !s.Saving.Unasked:
		s.finish(s.Status, s.Closing, "Saving was stopped.")
		return
	case s.Closing != "": // only the audit was left to write
		s.audited(atTheEnd)
		return
	}
	if child, stopped := e.Children[executeKey]; stopped {
		s.Child, s.ChildOutcome = child, engines.Stopped
	}
	s.finish(Failed, engines.Stopped, "")
}

// retry renews the allowances, and goes on with a plan that had begun.
func (s *step) retry() {
	s.RecoveryCount, s.CallsMade, s.FailureReason, s.Over, s.Closing = 0, 0, "", false, ""
	if s.At == Executing && s.Child != "" && s.ChildOutcome != engines.Done {
		s.Status = Executing
		s.emit(engines.RetryChild{Key: executeKey, Child: s.Child})
		return
	}
	s.Parts = slices.DeleteFunc(s.Parts, func(p part) bool { return p.Recipe == "" })
	s.enter(s.At)
}

// command takes a button. It acts only on the draft that stood above it.
func (s *step) command(e engines.Command) {
	button, text, _ := strings.Cut(e.Text, " ")
	verb, revision, _ := strings.Cut(button, ".")
	name := strings.ReplaceAll(yamldoc.Fold(strings.Join(strings.Fields(text), "-")), "_", "-")
	switch {
	case !s.Over:
		s.aside("This run is still at work. Its last message will have those buttons again.")
	case revision != strconv.Itoa(s.Revision) || s.Passed == 0:
		s.aside("That button belongs to an earlier draft. Use those under the newest.")
	case verb == runCommand:
		s.backToPassed()
		s.renew(Executing)
		s.launch()
	case verb == changeCommand && text != "":
		s.backToPassed()
		s.renew(LoadingExisting)
		s.Changes, s.Existing = append(s.Changes, text), s.notes.Keep(s.Draft.Text)
		s.Draft, s.Recipe, s.Path, s.SavedAs, s.Termination = nil, "", "", "", nil
		s.enter(Framing)
	case verb == saveCommand && plainName.MatchString(name) && len(name) <= longestName:
		s.backToPassed()
		s.Over = false
		s.save(saving{Name: name})
	case verb == saveCommand:
		s.aside(fmt.Sprintf("%s cannot be a name. Use up to %d letters, digits and hyphens, as in `weekly-report`.", markdown.Escape(fmt.Sprintf("%.80q", text)), longestName))
	}
}

// renew begins more work for a person who has asked for it.
func (s *step) renew(phase Phase) {
	s.Status, s.At, s.Recovery, s.RecoveryCount, s.CallsMade, s.FailureReason = phase, phase, nil, 0, 0, ""
	s.Over, s.Closing = false, ""
}

// backToPassed gives up a draft that never passed, but not the record of trying.
func (s *step) backToPassed() {
	if s.Recipe == "" {
		passed := decode[Audit]([]byte(s.notes.Read(s.Passed)))
		passed.Status, passed.Iterations, passed.Calls, passed.Rationales = Done, s.Iterations, s.Calls, s.Rationales
		s.Audit, s.At, s.Closing = passed, Persisting, engines.Done
	}
}
