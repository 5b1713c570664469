package commands

import (
	"cmp"
	"fmt"
	"strings"

	"towel/bot/port"
	"towel/bot/session"
	"towel/engines"
	"towel/internal/codec"
	"towel/internal/markdown"
	"towel/store"
)

// SchedulesScope holds a record for each schedule, named PLATFORM/CHANNEL/OWNER/RUN.
const SchedulesScope = "schedules"

// listed is a schedule's entry in its channel's list.
type listed struct {
	Run     string `json:"run"`
	Private bool   `json:"private,omitempty"`

	step engines.Step
	run  *session.Run
}

func (l listed) hiddenFrom(person port.Person) bool {
	return l.Private && l.run.Requester.ID != person.ID
}

// schedulesOf selects a channel's schedules, or those of one owner there.
func schedulesOf(place port.Place, owner ...string) store.Range {
	return store.Range{Scope: SchedulesScope, Prefix: strings.Join(append([]string{place.Platform, place.Channel}, owner...), "/") + "/"}
}

func listSchedule(place port.Place, run *session.Run, t *port.Trigger) store.Batch {
	r := schedulesOf(place, run.Requester.ID)
	value := codec.Encode(listed{Run: run.ID, Private: t.Params["private"] == true})
	return store.Batch{Put: []store.Record{{Key: store.Key{Scope: r.Scope, Name: r.Prefix + run.ID}, Value: value}}}
}

// schedulesIn returns those that are open, and strikes the others off the list.
func (d *Desk) schedulesIn(s *session.Session, r store.Range) (open []listed) {
	records, err := d.Store.List(s.Context(), r)
	session.Must(err)
	for _, record := range records {
		var each listed
		session.Must(codec.Decode(record.Value, &each))
		session.Must(d.visit(s.Context(), each.Run, func(its *session.Session, run *session.Run) {
			if steps := its.Progress(run).Steps; len(steps) > 0 {
				each.run, each.step = run, steps[0]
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
	for _, each := range d.schedulesIn(s, schedulesOf(s.Place)) {
		if !each.hiddenFrom(person) {
			fmt.Fprintf(&text, "- `%s` %s\n", each.Run, markdown.Escape(fmt.Sprintf("%.80s (%s): %s", each.step.Label, each.run.Requester.Name, each.step.Note)))
		}
	}
	return cmp.Or(text.String(), "Nothing is scheduled here. Try `//remind in 2h check the deploy`.")
}

// Unschedule ends one of the channel's schedules. A run that it has started goes on.
func (d *Desk) Unschedule(s *session.Session, person port.Person, id string) (confirmation, refusal string) {
	for _, each := range d.schedulesIn(s, schedulesOf(s.Place)) {
		switch its, _ := session.IDIn(each.Run); {
		case !strings.EqualFold(each.Run, bare(id)), each.hiddenFrom(person):
		case !each.run.ControlledBy(person):
			return "", fmt.Sprintf("Only %s and the admins can end that schedule.", markdown.Escape(each.run.Requester.Name))
		default:
			s.Send(its, session.Mail{Inbound: port.Inbound{Place: s.Place, Trigger: &port.Trigger{Source: person.Name, Stop: true}}})
			return "That is no longer scheduled.", ""
		}
	}
	return "", "There is no such schedule in this channel. `schedules` lists them."
}
