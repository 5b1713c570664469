// Package cards decides whose clicks and words answer a card, and how.
package cards

import (
	"slices"
	"strconv"
	"strings"

	"towel/bot/port"
	"towel/bot/present"
	"towel/bot/session"
	"towel/engines"
	"towel/internal/markdown"
)

// field is the one input of a card's form.
const field = "text"

var forms = map[string]port.Form{
	present.Write:        {Title: "Your answer", Fields: []port.Field{{Name: field, Label: "Answer"}}},
	present.RejectWhy:    {Title: "Reject", Fields: []port.Field{{Name: field, Label: "Why are you rejecting it?"}}},
	present.NeedInfo:     {Title: "Need more info", Fields: []port.Field{{Name: field, Label: "What do you need to know?"}}},
	present.CannotDecide: {Title: "Can't decide", Fields: []port.Field{{Name: field, Label: "Why can this not be decided?"}}},
}

// Written returns what a person put in the form that a button opened.
func Written(in port.Inbound) string { return strings.TrimSpace(in.Values[field]) }

// Form returns the form that a button of a card or a run opens, or nil.
func Form(buttonID string) *port.Form {
	_, action := present.SplitButtonID(buttonID)
	form, ok := forms[action]
	if _, label, asks := strings.Cut(action, present.AsksMark); asks {
		form = port.Form{Title: label, Fields: []port.Field{{Name: field, Label: label}}}
	} else if !ok {
		return nil
	}
	form.ID = buttonID
	return &form
}

// Press answers a card by a click or a form. If it does not, it says why.
func Press(s *session.Session, in port.Inbound, person port.Person) (refusal string) {
	id, action := present.SplitButtonID(in.Button)
	w := s.Card(id)
	if w == nil {
		return tooLate(s, id)
	}
	answer, ok := pressed(w.Card.Card, action, Written(in))
	if !ok {
		return "That is no answer to this card, so it stays open. If a form opens, it needs some text."
	}
	return submit(s, w, person, answer)
}

func pressed(card engines.Card, action, text string) (engines.Answer, bool) {
	isApproval := card.Type == engines.Approval
	switch action {
	case present.Approve:
		return decided(engines.Yes, ""), isApproval
	case present.Reject, present.RejectWhy:
		return decided(engines.No, text), isApproval
	case present.Write:
		return decided(text, ""), text != "" && (card.Type == engines.Feedback || card.FreeText)
	case present.NeedInfo:
		return engines.Answer{Outcome: engines.InsufficientInfo, Reason: text}, text != ""
	case present.CannotDecide:
		return engines.Answer{Outcome: engines.Undecidable, Reason: text}, text != ""
	}
	index, err := strconv.Atoi(strings.TrimPrefix(action, present.OptionPrefix))
	if err != nil || index < 0 || index >= len(card.Options) {
		return engines.Answer{}, false
	}
	return decided(card.Options[index], ""), true
}

func decided(value, reason string) engines.Answer {
	return engines.Answer{Outcome: engines.Decided, Value: value, Reason: reason}
}

func tooLate(s *session.Session, cardID string) string {
	entries := s.AuditOf(nil)
	if i := slices.IndexFunc(entries, func(e session.Entry) bool { return e.CardID == cardID && e.Card != nil }); i >= 0 {
		return "That card is already settled, so your answer did not count. " + markdown.Escape(present.Verdict(*entries[i].Card, *entries[i].Answer)) + "."
	}
	return "That card is no longer open, so your answer did not count."
}
