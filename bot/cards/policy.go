package cards

import (
	"fmt"
	"slices"
	"strings"

	"towel/bot/port"
	"towel/bot/session"
	"towel/engines"
	"towel/internal/markdown"
)

// Refusal says why a card is not for a person, or is empty. A card that names
// approvers is not for admins.
func Refusal(s *session.Session, w *session.Work, person port.Person) string {
	run, card := s.Run(w.Run), w.Card
	if why := bar(run, card, person.ID); why != "" {
		return why
	}
	switch {
	case slices.ContainsFunc(card.Delegations, func(d session.Delegation) bool { return d.To == person.ID }):
	case card.Escalated && person.In(card.EscalateTo):
	case card.OrAdmins && person.Admin:
	case card.OrAdmins && len(card.Approvers) > 0 && !person.In(card.Approvers):
		return "That card is for its named approvers and the admins, so it stays open."
	case len(card.Approvers) > 0 && !person.In(card.Approvers):
		return "That card is for its named approvers only, so it stays open."
	case len(card.Approvers) == 0 && !run.ControlledBy(person):
		return fmt.Sprintf("That card is for %s and the admins, so it stays open.", markdown.Escape(run.Requester.Name))
	}
	return ""
}

// bar says why someone has no say left, whatever names or roles they have.
func bar(run *session.Run, card *session.OpenCard, id string) string {
	switch {
	case card.ExcludeRequester && id == run.Behind():
		return "That card needs someone other than the run's requester, so it stays open."
	case slices.ContainsFunc(card.Delegations, func(d session.Delegation) bool { return d.From.ID == id }):
		return "You have handed that card on, so it stays open."
	case hasApproved(card, id):
		return fmt.Sprintf("Your approval is already counted. The card needs %d different people.", card.Quorum)
	}
	return ""
}

func hasApproved(card *session.OpenCard, id string) bool {
	return slices.ContainsFunc(card.Approvals, func(a engines.Actor) bool { return a.ID == id })
}

// submit counts an answer. Someone who has approved may still reject.
func submit(s *session.Session, w *session.Work, person port.Person, answer engines.Answer) (refusal string) {
	card := w.Card
	if refusal = Refusal(s, w, person); refusal != "" && (answer.Approved() || !hasApproved(card, person.ID)) {
		return refusal
	}
	if answer.By = person.Actor(); card.Type != engines.Approval || !answer.Approved() || card.Quorum <= 1 {
		s.Decide(w, answer)
		return ""
	}
	if card.Approvals = append(card.Approvals, answer.By); len(card.Approvals) < int(card.Quorum) {
		s.Amend(w, session.Entry{Answer: &answer})
		return ""
	}
	var names []string
	for _, each := range card.Approvals {
		names = append(names, each.Name)
	}
	answer.By.Name = strings.Join(names, ", ")
	s.Decide(w, answer)
	return ""
}

// Delegate hands a person's say on the thread's one card to another, who must
// not have had one: so a quorum still takes as many people, and an excluded
// requester stays out.
func Delegate(s *session.Session, person port.Person, to string) (refusal string) {
	open := s.Cards()
	theirs := slices.DeleteFunc(slices.Clone(open), func(w *session.Work) bool { return Refusal(s, w, person) != "" })
	switch {
	case len(open) == 0:
		return noCard
	case len(theirs) == 0:
		return Refusal(s, open[0], person)
	case len(theirs) > 1:
		return "Several of your cards are open here, and I cannot tell which you mean."
	}
	w := theirs[0]
	if to == person.ID || slices.Contains(w.Card.Awaited, to) {
		return "They can answer that card already."
	} else if bar(s.Run(w.Run), w.Card, to) != "" {
		return "The card cannot go to them: they have approved it or handed it on, or it excludes them as its requester."
	}
	delegation := session.Delegation{From: person.Actor(), To: to}
	w.Card.Delegations = append(w.Card.Delegations, delegation)
	s.Amend(w, session.Entry{Delegation: &delegation})
	s.Nudge(w, []string{to})
	return ""
}

const noCard = "No card is open in this thread. `inbox` lists yours."
