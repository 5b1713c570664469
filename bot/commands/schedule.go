package commands

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"towel/bot/port"
	"towel/bot/session"
	"towel/internal/markdown"
	"towel/internal/when"
	"towel/recipes"
)

const (
	scheduleRecipe = "schedule"
	closestFirings = 5 * time.Minute
	mostSchedules  = 25 // of one person in one channel
)

var scheduleVerbs = []Verb{
	{Verb: port.Verb{Name: "remind", Argument: "when text", Required: true, Summary: "Remind me, or with “here” this channel"}, Basic: true, Do: remind},
	{Verb: port.Verb{Name: "schedule", Argument: "when name goal", Required: true, Summary: "Run a recipe later or repeatedly"}, Do: schedule},
	{Verb: port.Verb{Name: "schedules", Summary: "List this channel's schedules and my reminders"}, Basic: true, Do: func(c *Call) {
		c.Whisper(port.Message{Text: c.Schedules(c.S, c.Person)})
	}},
	{Verb: port.Verb{Name: "unschedule", Argument: "id", Required: true, Summary: "End a schedule or a reminder"}, Basic: true, Do: func(c *Call) {
		c.conclude(c.Unschedule(c.S, c.Person, c.Text))
	}},
}

// Plan is what a person wants to happen later: a reminder, or else a run.
type Plan struct {
	When    when.Spec
	Remind  string
	Private bool
	Run     Invocation
}

var (
	addressee = regexp.MustCompile(`(?i)^(me|here|channel|everyone|us)\s+`)
	leadIn    = regexp.MustCompile(`(?i)^to\s+`)
)

func remind(c *Call) {
	to := addressee.FindString(c.Text)
	spec, text, err := when.Parse(c.Text[len(to):], c.LocalTime(c.S, c.Person))
	switch text = leadIn.ReplaceAllString(text, ""); {
	case err != nil:
		c.Refuse(markdown.Escape(err.Error()) + ".")
	case text == "":
		c.Refuse("Say what to remind you of, as in `remind in 2h check the deploy`.")
	default:
		c.conclude(c.Schedule(c.S, c.Person, Plan{When: spec, Remind: text, Private: to == "" || strings.EqualFold(strings.TrimSpace(to), "me")}))
	}
}

func schedule(c *Call) {
	spec, text, badTime := when.Parse(c.Text, c.LocalTime(c.S, c.Person))
	run, badRun := ParseInvocation(text)
	if err := cmp.Or(badTime, badRun); err != nil {
		c.Refuse(markdown.Escape(err.Error()) + ".")
		return
	}
	c.conclude(c.Schedule(c.S, c.Person, Plan{When: spec, Run: run}))
}

func (c *Call) conclude(confirmation, refusal string) {
	if !c.Refuse(refusal) {
		c.Whisper(port.Message{Tone: port.Good, Text: confirmation})
	}
}

// LocalTime returns the time of a step in a person's zone.
func (d *Desk) LocalTime(s *session.Session, person port.Person) time.Time {
	return s.Now.In(d.Clock.ZoneOf(person))
}

// Schedule starts a schedule in a session of its own.
func (d *Desk) Schedule(s *session.Session, person port.Person, plan Plan) (confirmation, refusal string) {
	if refusal = d.vet(s, person, plan); refusal != "" {
		return "", refusal
	}
	params := map[string]any{"timezone": plan.When.Zone.String()}
	switch spec := plan.When; {
	case spec.Cron != "":
		params["cron"] = spec.Cron
	case spec.Every > 0:
		params["every"] = spec.Every.String()
	default:
		params["at"] = spec.At.Add(time.Second - 1).Format(time.RFC3339)
	}
	what := "run " + markdown.Escape(plan.Run.Name)
	if plan.Remind == "" {
		params["recipe"], params["params"] = plan.Run.Name, plan.Run.Params
	} else if params["remind"], params["private"], what = plan.Remind, plan.Private, "remind this channel"; plan.Private {
		what = "remind you"
	}
	id, place := s.NewSessionID(), s.Place
	place.Thread = ""
	s.Send(id, session.Mail{Inbound: port.Inbound{Place: place, UserID: person.ID, Trigger: &port.Trigger{
		Source: person.Name, Recipe: scheduleRecipe, Params: params, Origin: recipes.Person, Builtin: true,
	}}})
	next := plan.When.Next(s.Now)
	confirmation = fmt.Sprintf("I will %s on %s", what, markdown.Escape(when.Spell(next)))
	if plan.When.Repeats() {
		confirmation += fmt.Sprintf(", then on %s, and so on", markdown.Escape(when.Spell(plan.When.Next(next))))
	}
	return fmt.Sprintf("%s. `//unschedule %s` cancels that.", confirmation, session.FirstRunOf(id)), ""
}

func (d *Desk) vet(s *session.Session, person port.Person, plan Plan) (refusal string) {
	own := len(d.schedulesIn(s, schedulesOf(s.Place, person.ID)))
	switch {
	case plan.When.Repeats() && plan.When.Closest(s.Now) < closestFirings:
		return "That fires too often. Leave at least five minutes between firings, as in `every 5 minutes`."
	case own >= mostSchedules:
		return fmt.Sprintf("You have %d schedules here, which is the most allowed. `schedules` lists them.", own)
	case plan.Remind != "" && plan.Private:
		return d.Limiter.Run(s, person)
	case !d.Access.MayUseVerb(person, s.Place, "schedule"):
		return "You may not schedule anything for this channel. An operator can grant the verb schedule under access in towel.yaml."
	case plan.Remind != "":
		return d.Limiter.Run(s, person)
	}
	_, err := d.Library.Resolve(s.Context(), session.Request{
		Recipe: plan.Run.Name, Params: plan.Run.Params, Caller: recipes.Person, Place: s.Place, Requester: person,
	})
	if refused := session.RefusalIn(err); refused != nil {
		return refused.Reason
	}
	return d.Permit(s, person, plan.Run.Name)
}
