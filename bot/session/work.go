package session

import (
	"time"

	"towel/bot/port"
	"towel/engines"
	"towel/store"
)

// Work is an effect that a process is waiting for: a model call, a tool call, a
// child, a card, a timer or a pause.
type Work struct {
	ID      int    `json:"id"`
	Run     string `json:"run"`
	Process string `json:"process"`
	Key     string `json:"key"`

	Model  *engines.CallModel `json:"model,omitempty"`
	Tool   *engines.CallTool  `json:"tool,omitempty"`
	Child  string             `json:"child,omitempty"`
	Paused bool               `json:"paused,omitempty"`
	// Card is the work itself, or what a guard holds a call back for.
	Card *OpenCard `json:"card,omitempty"`
	// Due is when a timer fires or a card times out.
	Due time.Time `json:"due,omitzero"`

	// Going says that a call may start once this is committed. From then on it
	// counts as started.
	Going bool `json:"going,omitempty"`
	// Cancelled work stays until it has really ended, but its result is dropped.
	Cancelled bool `json:"cancelled,omitempty"`
	// Context is the part of the process's Log that a model call is sent.
	Context span `json:"context,omitzero"`
	// Reserved is the most that a model call can cost.
	Reserved Spend `json:"reserved,omitzero"`
	// Approval is the answer that let a tool call go.
	Approval *engines.Answer `json:"approval,omitempty"`

	completed bool // its event is queued
}

// Spend is what model calls cost. Tokens counts all; Unpriced, those of models
// whose price is unknown and which USD therefore leaves out.
type Spend struct {
	USD      float64 `json:"usd,omitempty"`
	Tokens   int64   `json:"tokens,omitempty"`
	Unpriced int64   `json:"unpriced,omitempty"`
}

// Plus returns the sum of two amounts.
func (a Spend) Plus(b Spend) Spend {
	return Spend{a.USD + b.USD, a.Tokens + b.Tokens, a.Unpriced + b.Unpriced}
}

// Guard decides whether calls may start. It acts through Release, Hold and
// Complete. If Admit does none of these, it is asked again after each step.
type Guard interface {
	Admit(s *Session, w *Work)
	// Decided takes the answer to the card that a call was held for.
	Decided(s *Session, w *Work, card engines.Card, answer engines.Answer)
	// Interrupted takes a call that had started when the last owner died.
	Interrupted(s *Session, w *Work)
	// Ended takes the outcome of a call, cancelled or not.
	Ended(s *Session, w *Work, outcome Outcome)
}

// Outcome is what came of performing a call.
type Outcome struct {
	Event  engines.Event
	Spent  Spend
	Writes store.Batch
	// Model is the last that a model call tried, and Took how long all its attempts did.
	Model string
	Took  time.Duration
	Offer *port.Offer
}

func (s *Session) guard(w *Work) Guard {
	if w.Model != nil {
		return s.env.Models
	}
	return s.env.Tools
}

// IsCall reports whether the work is a model call or a tool call.
func (w *Work) IsCall() bool { return w.Model != nil || w.Tool != nil }

func (w *Work) awaitsAdmission() bool {
	return w.IsCall() && !w.Going && w.Card == nil && !w.completed
}

func (s *Session) await(p *Process, key string) *Work {
	if p.Result != nil {
		s.revive(p)
	}
	s.cancelKey(p, key)
	w := &Work{ID: s.next(), Run: p.Run, Process: p.ID, Key: key}
	s.Work = append(s.Work, w)
	s.liveRun(p.Run).stirred = true
	return w
}

// Release lets a call start.
func (s *Session) Release(w *Work) {
	if s.changed, w.Going = true, true; w.Model != nil {
		p := s.Process(w.Process)
		w.Context = span{p.Compacted, p.Log.Len() - w.Model.Skip}
	}
}

// Complete ends work with the event that answers it.
func (s *Session) Complete(w *Work, event engines.Event) {
	s.changed, w.Going, w.completed = true, false, true
	s.events = append(s.events, delivery{to: s.Process(w.Process), event: event, answers: w})
}

// Performed takes the outcome of a call.
func (s *Session) Performed(w *Work, outcome Outcome) {
	s.Strikes = 0
	s.Write(outcome.Writes)
	if run := s.liveRun(w.Run); run != nil && w.Going {
		if outcome.Offer != nil {
			run.offer(*outcome.Offer)
		}
		if w.Model != nil {
			s.logCall(w, outcome)
		}
		s.countTokens(w, outcome.Spent.Tokens)
		s.guard(w).Ended(s, w, outcome)
		s.Complete(w, outcome.Event)
	}
}

// drop forgets work, and returns the key of its draft if one may be showing.
func (s *Session) drop(w *Work) (draft string) {
	s.changed, s.Work = true, without(s.Work, w)
	s.liveRun(w.Run).stirred = true
	if w.Model != nil && s.mayBeShown(s.WorkID(w)) {
		return s.WorkID(w)
	}
	return ""
}

func (s *Session) cancelKey(p *Process, key string) {
	if w := find(s.Work, func(w *Work) bool { return w.Process == p.ID && w.Key == key && !w.Cancelled }); w != nil {
		s.cancel(w, engines.Actor{})
	}
}

func (s *Session) cancelAll(p *Process, by engines.Actor) {
	for _, w := range filter(s.Work, func(w *Work) bool { return w.Process == p.ID && !w.Cancelled }) {
		if p.Result != nil || !w.undoes() {
			s.cancel(w, by)
		}
	}
}

func (w *Work) undoes() bool {
	return w.Card == nil && w.Tool != nil && w.Tool.Step != nil && w.Tool.Step.Undo
}

func (s *Session) cancel(w *Work, by engines.Actor) {
	if w.Cancelled {
		return
	}
	s.changed, w.Cancelled = true, true
	switch {
	case w.completed || w.Going:
	case w.Child != "":
		s.stop(s.Process(w.Child), by)
	default:
		if w.Card != nil {
			s.closeCard(w, engines.Answer{Outcome: engines.Withdrawn, By: by})
		}
		s.drop(w)
	}
}

// due returns when the work next needs attention, or zero.
func (w *Work) due() time.Time {
	if w.Card != nil && !w.Card.RemindAt.IsZero() && (w.Due.IsZero() || w.Card.RemindAt.Before(w.Due)) {
		return w.Card.RemindAt
	}
	return w.Due
}

func (s *Session) nextDue() (next *Work) {
	for _, w := range s.Work {
		if !w.due().IsZero() && !w.completed && (next == nil || w.due().Before(next.due())) {
			next = w
		}
	}
	return next
}

// Expire fires what was due by a time, in order. It stops short of any arrival
// that is still waiting, since a click counts from when it was stored.
func (s *Session) Expire(until time.Time) {
	for _, a := range s.Arrivals {
		if a.StoredAt.Before(until) {
			until = a.StoredAt
		}
	}
	for w := s.nextDue(); w != nil && !w.due().After(until); w = s.nextDue() {
		if w.Card != nil {
			s.cardDue(w, until)
		} else {
			s.Complete(w, engines.TimerFired{Key: w.Key})
		}
		s.settle()
	}
}

// Recover takes over a session whose last owner left it busy. What that owner
// was sending may have been sent, and what it had released may have run. A model
// call that was cancelled stays in flight, so that it ends by settling its cost.
func (s *Session) Recover() {
	for _, item := range s.Outbox {
		s.Doubt(item.Key, item.Since)
	}
	for _, run := range s.Runs {
		if !run.Turn {
			s.Doubt(run.progressKey(), run.Started)
		}
	}
	for _, w := range filter(s.Work, func(w *Work) bool { return w.Going }) {
		if w.Model != nil && w.Model.Stream {
			s.Doubt(s.WorkID(w), s.liveRun(w.Run).Started)
		}
		switch {
		case !w.Cancelled:
			s.changed, w.Going = true, false
			s.guard(w).Interrupted(s, w)
		case w.Tool != nil:
			s.env.Tools.Ended(s, w, Outcome{Event: engines.ToolReturned{Key: w.Key, Failure: engines.ToolBroke}})
			s.Complete(w, nil)
		}
	}
}
