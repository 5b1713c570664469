// Package sim runs the real engines in a real session with no I/O. Its user
// plays the models, the tools, the people and the clock.
package sim

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"towel/bot/budget"
	"towel/bot/library"
	"towel/bot/models"
	"towel/bot/port"
	"towel/bot/present"
	"towel/bot/session"
	"towel/bot/tools"
	"towel/engines"
	"towel/internal/codec"
	"towel/recipes"
	"towel/store"
)

// Requester starts every run.
var Requester = port.Person{ID: "requester", Name: "requester"}

// Sim is one thread.
type Sim struct {
	Now time.Time
	// Posted is all that the thread has been sent, edits included.
	Posted []session.Item
	// Reloads, on by default, reads the session back after every step, so that what
	// works here also works across a restart. A step then costs as much as the past.
	Reloads bool
	// Env has no Documents, which only real tools need.
	Env *session.Env

	caller  *models.Caller
	records records
	mail    []store.Mail
	s       *session.Session
}

// New returns an empty thread. It gives the library a store and tool names of its own.
func New(config library.Config, registry *tools.Registry) *Sim {
	config.ToolNames = registry.Names
	return Over(library.New(config), registry)
}

// Over returns an empty thread that finds its recipes in a library, and stores nothing there.
func Over(l *library.Library, registry *tools.Registry) *Sim {
	sim := &Sim{Now: time.Date(2030, 1, 7, 9, 0, 0, 0, time.UTC), Reloads: true, records: records{}, caller: &models.Caller{Tools: registry.Offered}}
	sim.Env = &session.Env{
		Store: sim.records, Library: l.Fork(func(c *library.Config) { c.Store = sim.records }), Presenter: present.Presenter{}, Steward: steward{},
		Models: &budget.Guard{}, Tools: registry, Log: slog.Default(),
	}
	sim.open(session.NewID("sim"))
	return sim
}

// NewThread leaves the thread for an empty one.
func (sim *Sim) NewThread() { sim.open(session.NewID(sim.s.ID)) }

func (sim *Sim) open(id string) {
	sim.s, _ = session.Load(context.Background(), sim.Env, id) // a session with no records cannot fail
	sim.s.Place = port.Place{Platform: "sim", Channel: "channel", Thread: "thread"}
}

// Session is for reading. It and all it holds may be replaced by the next Do.
func (sim *Sim) Session() *session.Session { return sim.s }

// Do makes one step, and delivers the outbox and the mail.
func (sim *Sim) Do(change func(*session.Session)) error {
	id, err := sim.s.ID, sim.step(change)
	reload := sim.Reloads || len(sim.mail) > 0 // delivering leaves the session for others
	for err == nil && len(sim.mail) > 0 {
		err = sim.deliver()
	}
	if err == nil && reload {
		sim.s, err = session.Load(context.Background(), sim.Env, id)
	}
	return err
}

func (sim *Sim) step(change func(*session.Session)) error {
	s := sim.s
	s.Touch()
	err := s.Step(sim.Now, func() { change(s) })
	for err == nil && (len(s.Outbox) > 0 || sim.cancelled() != nil) {
		err = s.Step(sim.Now, sim.flush)
	}
	if err != nil {
		return err
	}
	commit, _ := s.Changes()
	if err := sim.records.Write(context.Background(), commit.Batch); err != nil {
		return err
	}
	sim.mail = append(sim.mail, commit.Mail...)
	return nil
}

// deliver hands the oldest mail, a note about a claim, to its session.
func (sim *Sim) deliver() (err error) {
	next, mail := sim.mail[0], session.Mail{}
	sim.mail = sim.mail[1:]
	if err := codec.Decode(next.Value, &mail); err != nil || mail.Claim == nil {
		return err
	}
	if sim.s, err = session.Load(context.Background(), sim.Env, next.Session); err != nil {
		return err
	}
	return sim.step(func(s *session.Session) { s.Note(*mail.Claim) })
}

func (sim *Sim) flush() {
	for _, item := range slices.Clone(sim.s.Outbox) {
		sim.Posted = append(sim.Posted, *item)
		sim.s.Sent(item, session.Receipt{})
	}
	if w := sim.cancelled(); w != nil {
		sim.s.Performed(w, session.Outcome{Event: engines.ToolReturned{Failure: engines.ToolBroke}})
	}
}

func (sim *Sim) cancelled() *session.Work {
	for _, w := range sim.s.Work {
		if w.Going && w.Cancelled {
			return w
		}
	}
	return nil
}

// Start begins a run. A *session.Refusal says why it could not.
func (sim *Sim) Start(recipe string, params map[string]any) error {
	var refusal *session.Refusal
	err := sim.Do(func(s *session.Session) {
		_, refusal = s.StartRun(session.Request{Recipe: recipe, Params: params, Caller: recipes.Person, Requester: Requester})
	})
	if refusal != nil {
		return refusal
	}
	return err
}

// Run returns the newest run, open or ended, or nil.
func (sim *Sim) Run() *session.Run {
	if runs := sim.s.Runs; len(runs) > 0 {
		return runs[len(runs)-1]
	}
	if recent := sim.s.Recent; len(recent) > 0 {
		return sim.s.Run(recent[len(recent)-1])
	}
	return nil
}

// Result returns how the newest run ended, or nil.
func (sim *Sim) Result() *engines.Result {
	if run := sim.Run(); run != nil && run.Outcome != "" {
		return sim.s.Process(run.Root()).Result
	}
	return nil
}

// Calls returns the model calls and tool calls in flight, oldest first.
func (sim *Sim) Calls() []*session.Work {
	return slices.DeleteFunc(slices.Clone(sim.s.Work), func(w *session.Work) bool { return !w.Going })
}

// Label names work by the keys that lead to it, as in "review/answer".
func (sim *Sim) Label(w *session.Work) string {
	keys := []string{w.Key}
	for _, p := range sim.s.Lineage(sim.s.Process(w.Process)) {
		if i := slices.IndexFunc(sim.s.Work, func(link *session.Work) bool { return link.Child == p.ID }); i >= 0 {
			keys = slices.Insert(keys, 0, sim.s.Work[i].Key)
		}
	}
	return strings.Join(keys, "/")
}

// Request returns a model call as its model would get it.
func (sim *Sim) Request(w *session.Work) (port.Request, error) { return sim.caller.Request(sim.s, w) }

// Perform ends a call.
func (sim *Sim) Perform(w *session.Work, event engines.Event, spent session.Spend) error {
	return sim.Do(func(s *session.Session) { s.Performed(w, session.Outcome{Event: event, Spent: spent}) })
}

// Reply ends a model call with a text.
func (sim *Sim) Reply(w *session.Work, text string) error {
	return sim.Perform(w, engines.ModelReplied{Key: w.Key, Message: engines.Message{Role: engines.Assistant, Text: text}}, session.Spend{})
}

// Wait lets time pass, firing each timer at its own moment.
func (sim *Sim) Wait(d time.Duration) error {
	for until := sim.Now.Add(d); ; {
		sim.Now = until
		for _, w := range sim.s.Work {
			if !w.Due.IsZero() && w.Due.Before(sim.Now) {
				sim.Now = w.Due
			}
		}
		if err := sim.Do(func(s *session.Session) { s.Expire(s.Now) }); err != nil || sim.Now.Equal(until) {
			return err
		}
	}
}

// steward lets the simulation's user answer every card, and reminds nobody.
type steward struct{}

func (steward) Unmeetable(*session.Session, *session.Run, *session.OpenCard) string { return "" }
func (steward) Awaited(*session.Run, *session.OpenCard) []string                    { return nil }
func (steward) NextReminder(*session.Run, *session.OpenCard, time.Time) time.Time   { return time.Time{} }
