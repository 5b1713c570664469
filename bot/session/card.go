package session

import (
	"slices"
	"strconv"
	"time"

	"towel/bot/port"
	"towel/engines"
	"towel/store"
)

// OpenCard is a card that waits for an answer. Its content never changes, and
// its id is never used again, so an answer is always to what was shown.
type OpenCard struct {
	engines.Card
	ID    string    `json:"id"`
	Asked time.Time `json:"asked"`
	// Delivered is zero until the platform has taken the card.
	Delivered time.Time `json:"delivered,omitzero"`

	// Awaited holds the people and roles who have yet to answer, as far as they can be named.
	Awaited []string `json:"awaited,omitempty"`
	// Listed holds those under whose names the card can be found.
	Listed      []string        `json:"listed,omitempty"`
	Approvals   []engines.Actor `json:"approvals,omitempty"`
	Delegations []Delegation    `json:"delegations,omitempty"`
	Escalated   bool            `json:"escalated,omitempty"`
	Reminders   int             `json:"reminders,omitempty"`
	RemindAt    time.Time       `json:"remindAt,omitzero"`
}

// Delegation is one person's say on a card, handed to another.
type Delegation struct {
	From engines.Actor `json:"from"`
	To   string        `json:"to"`
}

// Steward knows the people that cards are for.
type Steward interface {
	// Unmeetable says why nobody could satisfy a card, or is empty.
	Unmeetable(s *Session, run *Run, card *OpenCard) string
	// Awaited returns those who have yet to answer.
	Awaited(run *Run, card *OpenCard) []string
	// NextReminder returns when to remind them next, or zero.
	NextReminder(run *Run, card *OpenCard, after time.Time) time.Time
}

// AskedOf selects a record for each open card that names a person or a role,
// other than its requester. Its value is the id of the card's run.
func AskedOf(platform, id string) store.Range {
	return store.Range{Scope: "asked", Prefix: platform + "/" + id + "/"}
}

// WorkID returns an id that names work anywhere in the installation.
func (s *Session) WorkID(w *Work) string { return s.ID + "-" + strconv.Itoa(w.ID) }

// Hold puts a card before people, and keeps the work waiting for the answer.
func (s *Session) Hold(w *Work, card engines.Card) {
	run, open := s.liveRun(w.Run), &OpenCard{Card: card, ID: s.ID + "-" + strconv.Itoa(s.next()), Asked: s.Now}
	var answer engines.Answer
	if card.Criticality == engines.Low && card.Default != "" && !card.Restricts() {
		answer = engines.Answer{Outcome: engines.Decided, Value: card.Default}
	} else if why := s.env.Steward.Unmeetable(s, run, open); why != "" {
		// Not an answer: a plan or a model would only ask again.
		s.Post(s.env.Presenter.Refused(&Refusal{Reason: why}))
		s.Stop(run, engines.Actor{})
		s.cancel(w, engines.Actor{})
		s.carryOn(s.Process(w.Process))
		return
	}
	if answer.Outcome != "" {
		s.Audit(run, Entry{Card: &card, Answer: &answer})
		s.answered(w, card, answer)
		return
	}
	w.Card = open
	s.list(run)
	s.address(run, open)
	s.enqueue(&Item{Key: open.ID, Message: s.env.Presenter.Card(run, open), Keep: true, Timeout: card.Timeout, Requester: run.Contact()})
}

func (s *Session) address(run *Run, card *OpenCard) {
	card.Awaited = s.env.Steward.Awaited(run, card)
	for _, id := range card.Awaited {
		if id != run.Requester.ID && !slices.Contains(card.Listed, id) {
			card.Listed = append(card.Listed, id)
			s.putAt(s.askedKey(id, card), []byte(run.ID))
		}
	}
}

func (s *Session) askedKey(id string, card *OpenCard) store.Key {
	r := AskedOf(s.Place.Platform, id)
	return store.Key{Scope: r.Scope, Name: r.Prefix + card.ID}
}

// Amend records a step toward an answer, and shows it on the card.
func (s *Session) Amend(w *Work, entry Entry) {
	run := s.liveRun(w.Run)
	entry.CardID = w.Card.ID
	s.Audit(run, entry)
	s.address(run, w.Card)
	m := s.env.Presenter.Card(run, w.Card)
	m.Deadline = w.Due
	s.enqueue(&Item{Kind: Revise, Key: w.Card.ID, Keep: true, Message: m})
}

// Cards returns the work that has an open card, oldest first.
func (s *Session) Cards() []*Work { return filter(s.Work, func(w *Work) bool { return w.Card != nil }) }

// Card returns the work whose open card has the given id, or nil.
func (s *Session) Card(id string) *Work {
	return find(s.Work, func(w *Work) bool { return w.Card != nil && w.Card.ID == id })
}

// Decide settles a card. The caller has checked who may.
func (s *Session) Decide(w *Work, answer engines.Answer) {
	card := w.Card.Card
	s.closeCard(w, answer)
	s.answered(w, card, answer)
}

func (s *Session) answered(w *Work, card engines.Card, answer engines.Answer) {
	if w.IsCall() {
		s.guard(w).Decided(s, w, card, answer)
	} else {
		s.Complete(w, engines.Answered{Key: w.Key, Answer: answer})
	}
}

func (s *Session) closeCard(w *Work, answer engines.Answer) {
	run, card := s.liveRun(w.Run), w.Card
	w.Card, w.Due, run.stirred = nil, time.Time{}, true
	for _, id := range card.Listed {
		s.putAt(s.askedKey(id, card), nil)
	}
	s.Audit(run, Entry{Process: w.Process, Took: s.Now.Sub(card.Asked), CardID: card.ID, Card: &card.Card, Answer: &answer})
	s.enqueue(&Item{Kind: Revise, Key: card.ID, Message: s.env.Presenter.Settled(run, card, answer)})
}

// startClock starts a card's deadline and its reminders, once people can see it.
func (s *Session) startClock(cardID string, delivered time.Time) {
	if w := s.Card(cardID); w != nil && w.Card.Delivered.IsZero() {
		w.Card.Delivered, w.Card.RemindAt = delivered, s.env.Steward.NextReminder(s.liveRun(w.Run), w.Card, delivered)
		if w.Card.Timeout > 0 {
			w.Due = delivered.Add(w.Card.Timeout)
		}
	}
}

// Sighted records that people could see a card at a time, which may be before
// its delivery was confirmed.
func (s *Session) Sighted(cardID string, at time.Time) {
	s.startClock(cardID, at)
	if w := s.Card(cardID); w != nil && at.Before(w.Card.Delivered) {
		w.Card.Delivered = at
	}
}

// cardDue takes a card's deadline or, if that is still to come, its reminder.
func (s *Session) cardDue(w *Work, until time.Time) {
	run, card := s.liveRun(w.Run), w.Card
	switch s.changed = true; {
	case w.Due.IsZero() || w.Due.After(until):
		card.Reminders++
	case len(card.EscalateTo) > 0 && !card.Escalated:
		card.Escalated, w.Due = true, s.Now.Add(card.Timeout)
		s.Amend(w, Entry{EscalatedTo: card.EscalateTo})
	default:
		s.Decide(w, engines.Answer{Outcome: engines.TimedOut})
		return
	}
	card.RemindAt = s.env.Steward.NextReminder(run, card, s.Now)
	s.Nudge(w, card.Awaited)
}

// Nudge tells people that a card waits for them.
func (s *Session) Nudge(w *Work, people []string) {
	s.Post(port.Message{
		Tone: port.Aside, Text: s.env.Presenter.Reminder(w.Card, s.Now), Mentions: people, Deadline: w.Due,
	})
}
