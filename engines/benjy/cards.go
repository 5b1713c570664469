package benjy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"towel/engines"
	"towel/internal/markdown"
	"towel/internal/prose"
)

const (
	holdKey = "hold"

	goOn      = "Go on"
	skipItem  = "Skip the item"
	takeAsIs  = "Take it as it is"
	finishNow = "Finish as it is"
	stopRun   = "Stop"
)

// hold is a card between two steps. The time that it is open is not counted.
type hold struct {
	Cause cause        `json:"cause"`
	Body  engines.Note `json:"body,omitempty"`
	Since time.Time    `json:"since"`
}

// cause is the cap that was reached, by its param's name, or the router's question.
type cause string

const (
	manyItems   cause = "maxInitialItems"
	attempts    cause = "maxItemAttempts"
	reflections cause = "maxReflectNo"
	stagnation  cause = "maxStagnation"
	toolCalls   cause = "maxToolCalls"
	question    cause = "question"
)

func (r *run) holdFor(why cause, body string) {
	r.Hold = &hold{Cause: why, Body: r.notes.Keep(clip(body, longestQuote)), Since: r.process.Now}
}

// shortcuts are the ways past a cap that do not renew it.
var shortcuts = map[cause]string{attempts: skipItem, reflections: finishNow, toolCalls: takeAsIs}

func (c cause) options() []string {
	if shortcut := shortcuts[c]; shortcut != "" {
		return []string{goOn, shortcut, stopRun}
	}
	return []string{goOn, stopRun}
}

// ask shows the hold, and more Markdown if there is any.
func (r *run) ask(more string) {
	why, detail, subject := r.Hold.Cause, r.notes.Read(r.Hold.Body), ""
	if why == question || why == attempts || why == toolCalls {
		subject = "Item: " + line(r.notes.Read(r.item().Task))
	}
	if why == question {
		r.do(engines.Ask{Key: holdKey, Card: engines.Card{
			Type: engines.Feedback, Title: "The work needs an answer", Body: prose.Paragraphs(markdown.Escape(detail), subject),
		}})
		return
	}
	if detail != "" {
		detail = markdown.CodeBlock("", detail)
	}
	reached := map[cause]string{
		manyItems:   fmt.Sprintf("The plan has more items than %d", r.MaxInitialItems),
		attempts:    fmt.Sprintf("Item %d has used up its attempts", r.At+1),
		toolCalls:   fmt.Sprintf("Item %d has used up its tool calls", r.At+1),
		reflections: "The goal is still not reached",
		stagnation:  "Too many steps have passed without a finished item",
	}[why]
	r.do(engines.Ask{Key: holdKey, Card: engines.Card{
		Type: engines.Decision, Title: fmt.Sprintf("%s (%s). Go on?", reached, why), Options: why.options(), FreeText: true,
		Body: prose.Paragraphs(subject, detail, more, "An answer in your own words goes on too, and guides the work."),
	}})
}

func (r *run) holdAnswered(a engines.Answer) {
	h, options, choice := r.Hold, r.Hold.Cause.options(), goOn
	chosen := slices.IndexFunc(options, func(option string) bool { return strings.EqualFold(option, strings.TrimSpace(a.Value)) })
	switch {
	case h.Cause == question:
		r.guide(fmt.Sprintf("Asked: %s Answer: %s", r.notes.Read(h.Body), replyIn(a)))
	case a.Outcome != engines.Decided:
		r.ask(r.standing())
		return
	case chosen < 0:
		r.guide(a.Value)
	case options[chosen] == stopRun:
		r.stopAtCap(a.By)
		return
	default:
		choice = options[chosen]
	}
	r.Hold, r.Stagnant = nil, 0
	r.Allowance.Until = r.Allowance.Until.Add(r.process.Now.Sub(h.Since))
	r.setLimit()

	switch choice {
	case skipItem:
		r.settle(engines.StepSkipped)
	case takeAsIs:
		r.Doer = ""
		r.verify()
	case finishNow:
		r.Items = r.Items[:r.At]
		r.enter(reporting)
	default:
		r.renew(h.Cause)
	}
}

func replyIn(a engines.Answer) string {
	if a.Outcome != engines.Decided {
		return "none can be given, so use your own judgement. " + a.Reason
	}
	return a.Value
}

func (r *run) guide(words string) { r.Guidance = append(r.Guidance, r.notes.Keep(words)) }

func (r *run) renew(reached cause) {
	switch reached {
	case attempts, question:
		r.Tried = 0
	case reflections:
		r.Nos = 0
	case toolCalls:
		more := engines.UserText(prose.Paragraphs("You may call tools again. Finish the item, and then give its whole result.", r.guidance()))
		r.do(engines.Steer{Key: string(r.Stage), Child: r.Doer, Messages: []engines.Message{more}})
		r.Doer = ""
		return
	}
	r.enter(r.Stage)
}

func (r *run) stopAtCap(by engines.Actor) {
	r.halt(engines.Stopped, "Stopped at a cap by "+line(by.Name)+".")
}
