package present

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"towel/bot/port"
	"towel/bot/session"
	"towel/engines"
	"towel/internal/markdown"
	"towel/internal/prose"
)

// What a button does: the part of its id after the card's or the run's.
const (
	Approve      = "yes"
	Reject       = "no"
	RejectWhy    = "why"  // opens a form
	Write        = "text" // opens a form
	NeedInfo     = "info" // opens a form
	CannotDecide = "pass" // opens a form
	OptionPrefix = "o"
	ActionPrefix = "do."
	// AsksMark parts an action's command from the label of the form that it opens.
	AsksMark = "?"
)

// ButtonID joins the id of a card or a run and what a button does to it.
func ButtonID(subject, action string) string { return subject + ":" + action }

// SplitButtonID undoes ButtonID.
func SplitButtonID(id string) (subject, action string) {
	subject, action, _ = strings.Cut(id, ":")
	return subject, action
}

// CommandOf returns what a button tells its run's engine, if it does.
func CommandOf(action string) (command string, is bool) {
	command, is = strings.CutPrefix(action, ActionPrefix)
	command, _, _ = strings.Cut(command, AsksMark)
	return command, is
}

// Card implements session.Presenter.
func (Presenter) Card(run *session.Run, card *session.OpenCard) port.Message {
	m := cardContent(card)
	m.Tone, m.Footer, m.Mentions = port.Question, joinFacts(append(standing(card), run.Recipe, "run "+run.ID)...), card.Awaited
	if card.Criticality == engines.Critical {
		m.Tone = port.Urgent
	}
	button := func(action, label string, style port.ButtonStyle) {
		m.Buttons = append(m.Buttons, port.Button{ID: ButtonID(card.ID, action), Label: label, Style: style})
	}
	switch card.Type {
	case engines.Approval:
		button(Approve, cmp.Or(card.Yes, "Approve"), port.Primary)
		if button(Reject, cmp.Or(card.No, "Reject"), port.Danger); card.No == "" {
			button(RejectWhy, "Reject with reason", "")
		}
	case engines.Decision:
		for i, option := range card.Options[:min(len(card.Options), port.MaxChoices)] {
			m.Choices = append(m.Choices, port.Button{ID: ButtonID(card.ID, OptionPrefix+strconv.Itoa(i)), Label: prose.Shorten(option, port.MaxLabel)})
		}
		if card.FreeText {
			button(Write, "Something else", "")
		}
	case engines.Feedback:
		button(Write, "Answer", port.Primary)
	}
	if !card.Casual {
		button(NeedInfo, "Need more info", "")
		button(CannotDecide, "Can't decide", "")
	}
	return m
}

// standing is the running tally, and what else has happened to an open card.
func standing(card *session.OpenCard) (facts []string) {
	if card.Quorum > 1 && card.Type == engines.Approval {
		names := make([]string, len(card.Approvals))
		for i, approval := range card.Approvals {
			names[i] = approval.Name
		}
		facts = append(facts, strings.TrimSuffix(fmt.Sprintf("%d of %d approvals: %s", len(names), card.Quorum, strings.Join(names, ", ")), ": "))
	}
	if card.ExcludeRequester {
		facts = append(facts, "not for its requester")
	}
	if last := len(card.Delegations) - 1; last >= 0 {
		facts = append(facts, "handed on by "+card.Delegations[last].From.Name)
	}
	if card.Escalated {
		facts = append(facts, "escalated")
	}
	return facts
}

// Reminder implements session.Presenter.
func (Presenter) Reminder(card *session.OpenCard, now time.Time) string {
	waiting := joinFacts(append([]string{"asked " + humanize.RelTime(card.Asked, now, "ago", "from now")}, standing(card)...)...)
	return fmt.Sprintf("Waiting for you: **%s** (%s)", markdown.Escape(prose.Shorten(card.Title, port.MaxTitle)), markdown.Escape(waiting))
}

// cardContent moves into the body whatever is too long for a title or a label,
// so that nothing is decided unseen.
func cardContent(card *session.OpenCard) port.Message {
	m := port.Message{Title: prose.Shorten(strings.TrimSpace(card.Title), port.MaxTitle), Text: card.Body}
	if m.Title != strings.TrimSpace(card.Title) {
		m.Text = strings.TrimSpace(card.Title + "\n\n" + m.Text)
	}
	for _, option := range card.Options {
		if prose.Shorten(option, port.MaxLabel) != option {
			m.Text += "\n\n- " + markdown.Escape(option)
		}
	}
	return m
}

// Settled implements session.Presenter.
func (Presenter) Settled(run *session.Run, card *session.OpenCard, answer engines.Answer) port.Message {
	m := cardContent(card)
	switch m.Footer = joinFacts(Verdict(card.Card, answer), run.Recipe, "run "+run.ID); {
	case answer.Outcome != engines.Decided:
	case card.Type == engines.Approval && !answer.Approved():
		m.Tone = port.Bad
	default:
		m.Tone = port.Good
	}
	return m
}

// Verdict says in a line who decided what.
func Verdict(card engines.Card, answer engines.Answer) string {
	const mostQuoted = 250
	who, verdict := cmp.Or(answer.By.Name, answer.By.ID, "default"), ""
	switch {
	case answer.Outcome == engines.TimedOut:
		return "Timed out: nobody answered"
	case answer.Outcome == engines.Withdrawn:
		return "Withdrawn"
	case answer.Outcome == engines.InsufficientInfo:
		verdict = who + " needs more information"
	case answer.Outcome == engines.Undecidable:
		verdict = who + " could not decide"
	case card.Type != engines.Approval:
		verdict = fmt.Sprintf("%s answered: %s", who, prose.Shorten(answer.Value, mostQuoted))
	case answer.Approved() && card.Yes == "":
		verdict = "Approved by " + who
	case answer.Approved():
		verdict = fmt.Sprintf("%s chose “%s”", who, card.Yes)
	case card.No == "":
		verdict = "Rejected by " + who
	default:
		verdict = fmt.Sprintf("%s chose “%s”", who, card.No)
	}
	if answer.Reason != "" {
		verdict += ": " + prose.Shorten(answer.Reason, mostQuoted)
	}
	return verdict
}
