package commands

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"towel/bot/port"
	"towel/bot/session"
	"towel/engines"
	"towel/internal/markdown"
	"towel/internal/prose"
	"towel/recipes"
)

// RequestOf returns the run that a trigger asks for.
func RequestOf(t *port.Trigger, requester port.Person) session.Request {
	return session.Request{
		Recipe: t.Recipe, Params: t.Params, Caller: cmp.Or(t.Origin, recipes.Model), Requester: requester,
		OnBehalfOf: t.OnBehalfOf, StandIns: t.Approvers, Builtin: t.Builtin,
	}
}

// Trigger carries out a request from a schedule, a hook or the API.
func (c *Call) Trigger() {
	switch t, s := c.In.Trigger, c.S; {
	case t.Stop && t.Gently:
		s.Yield(s.Runs...)
	case t.Stop:
		for _, run := range slices.Clone(s.Runs) {
			s.Stop(run, engines.Actor{Name: t.Source})
		}
	case s.Triggered != nil && s.Triggered.Run != "":
		if t.Repeat != "" {
			s.Hear(engines.Message{Role: engines.User, Speaker: t.Source + "; not a person", Text: t.Repeat})
			s.Post(port.Message{Text: t.Repeat})
		}
	case s.Triggered == nil && t.Recipe != "": // a session's first start is its only one, even if it is refused
		if refusal := c.startTriggered(t); refusal != "" {
			s.RefuseTrigger(t, refusal)
		}
	}
}

func (c *Call) startTriggered(t *port.Trigger) (refusal string) {
	if !t.Builtin && !c.Person.Program {
		if refusal := c.Permit(c.S, c.Person, t.Recipe); refusal != "" {
			return refusal
		}
	}
	run, refused := c.S.StartRun(RequestOf(t, c.Person))
	if refused != nil {
		return refused.Reason
	}
	c.S.Triggered = &session.Triggered{Source: t.Source, ReportTo: t.ReportTo, Run: run.ID}
	switch engine, _ := c.S.Engine(c.S.Process(run.Root())); {
	case engine.Name == scheduleRecipe:
		c.S.Triggered.Backstage = run.Contact()
		c.S.Write(listSchedule(c.S.Place, run, t))
	case !t.Builtin:
		c.S.OpenThread(port.Message{Text: triggeredRoot(t, run)}, c.In.Sender())
	}
	return ""
}

// triggeredRoot shows enough of the request to tell one such thread from the next.
func triggeredRoot(t *port.Trigger, run *session.Run) string {
	const valueLength = 60
	words := []string{run.Recipe}
	for _, name := range slices.Sorted(maps.Keys(t.Params)) {
		if value, isText := t.Params[name].(string); isText && name != "goal" {
			words = append(words, name+"="+prose.Shorten(value, valueLength))
		}
	}
	asked := strings.Join(words, " ")
	if run.Goal != "" {
		asked += ": " + run.Goal
	}
	return fmt.Sprintf("**%s** started %s", markdown.Escape(t.Source), markdown.Escape(prose.Shorten(asked, rootLength)))
}
