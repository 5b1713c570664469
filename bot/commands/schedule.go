package commands

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"towel/bot/port"
	"towel/bot/session"
	"towel/engines"
	"towel/internal/codec"
	"towel/internal/markdown"
	"towel/internal/when"
	"towel/recipes"
	"towel/store"
)

const (
	scheduleRecipe = "schedule"
	closestFirings = 5 * time.Minute
	mostSchedules  = 25 // of one person in one channel
)

// SchedulesScope holds a record for each schedule, whose name ends in its run's id.
const SchedulesScope = "schedules"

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
	own := 0
	for _, each := range d.schedulesIn(s) {
		if each.Owner == person.ID {
			own++
		}
	}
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

// listed is a schedule's entry in its channel's list.
type listed struct {
	Run     string `json:"run"`
	Private bool   `json:"private,omitempty"`

	Owner string       `json:"-"`
	Step  engines.Step `json:"-"`
	run   *session.Run
}

func schedulesOf(place port.Place) store.Range {
	return store.Range{Scope: SchedulesScope, Prefix: place.Platform + "/" + place.Channel + "/"}
}

func listSchedule(place port.Place, runID string, t *port.Trigger) store.Batch {
	r := schedulesOf(place)
	value := codec.Encode(listed{Run: runID, Private: t.Params["private"] == true})
	return store.Batch{Put: []store.Record{{Key: store.Key{Scope: r.Scope, Name: r.Prefix + runID}, Value: value}}}
}

// schedulesIn returns a channel's schedules, and strikes those that have ended off its list.
func (d *Desk) schedulesIn(s *session.Session) (open []listed) {
	records, err := d.Store.List(s.Context(), schedulesOf(s.Place))
	session.Must(err)
	for _, record := range records {
		var each listed
		session.Must(codec.Decode(record.Value, &each))
		session.Must(d.visit(s.Context(), each.Run, func(its *session.Session, run *session.Run) {
			if steps := its.Progress(run).Steps; len(steps) > 0 {
				each.run, each.Owner, each.Step = run, run.Requester.ID, steps[0]
			}
		}))
		if each.run == nil {
			s.Write(store.Batch{Put: []store.Record{{Key: record.Key}}})
		} else {
			open = append(open, each)
		}
	}
	return open
}

// Schedules lists a channel's schedules, and a person's own reminders.
func (d *Desk) Schedules(s *session.Session, person port.Person) string {
	var text strings.Builder
	for _, each := range d.schedulesIn(s) {
		if !each.Private || each.Owner == person.ID {
			fmt.Fprintf(&text, "- `%s` %s\n", each.Run, markdown.Escape(fmt.Sprintf("%.80s (%s): %s", each.Step.Label, each.run.Requester.Name, each.Step.Note)))
		}
	}
	return cmp.Or(text.String(), "Nothing is scheduled here. Try `//remind in 2h check the deploy`.")
}

// Unschedule ends one of the channel's schedules. A run that it has started goes on.
func (d *Desk) Unschedule(s *session.Session, person port.Person, id string) (confirmation, refusal string) {
	for _, each := range d.schedulesIn(s) {
		switch its, _ := session.IDIn(each.Run); {
		case !strings.EqualFold(each.Run, bare(id)), each.Private && each.Owner != person.ID:
		case !each.run.ControlledBy(person):
			return "", fmt.Sprintf("Only %s and the admins can end that schedule.", markdown.Escape(each.run.Requester.Name))
		default:
			s.Send(its, session.Mail{Inbound: port.Inbound{Place: s.Place, Trigger: &port.Trigger{Source: person.Name, Stop: true}}})
			return "That is no longer scheduled.", ""
		}
	}
	return "", "There is no such schedule in this channel. `schedules` lists them."
}
