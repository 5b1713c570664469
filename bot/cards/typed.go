package cards

import (
	"slices"
	"strings"

	"towel/bot/port"
	"towel/bot/session"
	"towel/engines"
	"towel/internal/markdown"
	"towel/internal/yamldoc"
)

var (
	yesWords = []string{"yes", "y", "ja", "ok", "weiter", "approve", "approved"}
	noWords  = []string{"no", "n", "nein", "stop", "reject", "rejected"}
)

// Typed takes a message that is addressed to Towel. It counts as an attempt to
// answer only if all of it is an answer to the one open card.
func Typed(s *session.Session, in port.Inbound, person port.Person) (attempted bool, refusal string) {
	open := s.Cards()
	if len(open) != 1 || len(in.Attachments) > 0 {
		return false, ""
	}
	answer, ok := Spelled(open[0].Card.Card, in.Text)
	if !ok {
		return false, ""
	}
	return true, decideTyped(s, open[0], in, person, answer)
}

// Answer takes the text of the answer command, which may also be free text or a
// "no" with its reason.
func Answer(s *session.Session, in port.Inbound, person port.Person, text string) (refusal string) {
	open := s.Cards()
	switch {
	case len(open) == 0:
		return noCard
	case len(open) > 1:
		return "Several cards are open here, so use their buttons."
	}
	card := open[0].Card.Card
	answer, ok := Spelled(card, text)
	word, reason, _ := strings.Cut(text, " ")
	switch {
	case ok:
	case card.Type == engines.Approval && slices.Contains(noWords, plain(word)):
		answer = decided(engines.No, strings.TrimSpace(reason))
	case card.Type == engines.Approval:
		return "Answer with `yes`, or with `no` and perhaps a reason."
	case card.Type == engines.Decision && !card.FreeText:
		return "Answer with one of: " + markdown.Escape(strings.Join(card.Options, ", "))
	default:
		answer = decided(text, "")
	}
	return decideTyped(s, open[0], in, person, answer)
}

func plain(text string) string { return yamldoc.Fold(strings.TrimRight(text, ".,:! \n")) }

// Spelled returns the answer that a text is as a whole, if it is one.
func Spelled(card engines.Card, text string) (engines.Answer, bool) {
	if card.Type == engines.Approval {
		if slices.Contains(yesWords, plain(text)) {
			return decided(engines.Yes, ""), true
		}
		return decided(engines.No, ""), slices.Contains(noWords, plain(text))
	}
	for _, option := range card.Options {
		if plain(option) == plain(text) {
			return decided(option, ""), true
		}
	}
	return engines.Answer{}, false
}

func decideTyped(s *session.Session, w *session.Work, in port.Inbound, person port.Person, answer engines.Answer) (refusal string) {
	switch card := w.Card; {
	case Refusal(s, w, person) != "":
		return Refusal(s, w, person)
	case card.ButtonsOnly || card.Quorum > 1 || card.Criticality == engines.Critical:
		return "That card takes only its buttons."
	case !postedBefore(card, in):
		return "Your answer was written before the open card was posted, so it did not count. Read the card and answer again."
	}
	return submit(s, w, person, answer)
}

// postedBefore errs toward no: a "yes" that was meant for something else must
// not approve a card that its writer had not seen.
func postedBefore(card *session.OpenCard, in port.Inbound) bool {
	return !card.Delivered.IsZero() && !in.StoredAt.Before(card.Delivered) && !sentBefore(card, in)
}

func sentBefore(card *session.OpenCard, in port.Inbound) bool {
	return !in.SentAt.IsZero() && in.SentAt.Before(card.Asked)
}

// InDoubt returns the one open card if only the platform can tell whether a
// message was written under it, and else nil.
func InDoubt(s *session.Session, in port.Inbound) *session.Work {
	open := s.Cards()
	if len(open) != 1 || in.MessageID == "" || in.Place != s.Place || sentBefore(open[0].Card, in) || postedBefore(open[0].Card, in) {
		return nil
	}
	return open[0]
}
