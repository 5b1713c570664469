package budget

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"towel/bot/port"
	"towel/bot/present"
	"towel/bot/session"
	"towel/internal/codec"
	"towel/store"
)

const (
	// patience is how long a call waits for others to give back what they have reserved.
	patience  = 2 * time.Minute
	lookAgain = 500 * time.Millisecond
)

// Charge is one model call on its way through the ledger.
type Charge struct {
	ledger   *Ledger
	accounts [3]Account
	// record keeps the reservation until it is settled, so that the call finds one
	// that was made with its commit, or before a crash.
	record store.Key
	reservation
}

type reservation struct {
	Day  string        `json:"day"`
	Most session.Spend `json:"most"`
}

// Charge begins the charge for an admitted call. It does no I/O.
func (l *Ledger) Charge(s *session.Session, w *session.Work) *Charge {
	c := &Charge{ledger: l, accounts: l.Accounts(s.Place, s.Run(w.Run).Requester.ID)}
	if c.Day = dayOf(s.Now); slices.ContainsFunc(c.accounts[:], func(a Account) bool { return a.Daily.IsLimit() }) {
		c.Most, c.record = w.Reserved, store.Key{Scope: s.ID, Name: "reserved/" + strconv.Itoa(w.ID)}
	}
	return c
}

// Reservations returns the writes that set aside the most that some calls can cost.
func (l *Ledger) Reservations(s *session.Session, calls []*session.Work) (b store.Batch) {
	for _, w := range calls {
		if w.Reserved != (session.Spend{}) {
			b = l.Charge(s, w).reserveIn(b)
		}
	}
	return b
}

func (c *Charge) reserveIn(b store.Batch) store.Batch {
	if c.Most == (session.Spend{}) {
		return b
	}
	b.Expect, b.Put = append(b.Expect, store.Record{Key: c.record}), append(b.Put, store.Record{Key: c.record, Value: codec.Encode(c.reservation)})
	for _, a := range c.accounts {
		b.Add = c.add(b.Add, a, "", c.Most, 1, a.Daily)
		b.Add = c.add(b.Add, a, held, c.Most, 1, Amount{})
	}
	return b
}

// Reserve takes over the call's reservation, or else makes it. Its error is for people.
func (c *Charge) Reserve(ctx context.Context) error {
	if c.Most == (session.Spend{}) {
		return nil
	}
	// Not cut short, or a stop could leave a reservation that nobody knows of.
	whole, deadline := context.WithoutCancel(ctx), time.Now().Add(patience)
	_, err := backoff.Retry(ctx, func() (none struct{}, _ error) {
		if made, err := c.ledger.store.Get(whole, c.record); err != nil {
			return none, err
		} else if made != nil {
			c.reservation = reservation{}
			return none, codec.Decode(made, &c.reservation)
		}
		batch := c.reserveIn(store.Batch{})
		err := c.ledger.store.Write(whole, batch)
		if full, ok := errors.AsType[*store.LimitError](err); ok {
			err = c.refusal(ctx, batch.Add[slices.IndexFunc(batch.Add, func(a store.Add) bool { return a.Key == full.Key })], deadline)
		}
		return none, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(lookAgain)), backoff.WithMaxElapsedTime(0))
	return err
}

// refusal explains a counter that has no room. It is permanent unless only
// reservations are in the way.
func (c *Charge) refusal(ctx context.Context, wanted store.Add, deadline time.Time) error {
	counters, err := c.ledger.store.List(ctx, store.Range{Scope: Scope, Prefix: wanted.Name})
	if err != nil {
		return err
	}
	var spent int64
	for _, counter := range counters {
		spent += spentIn(counter)
	}
	a := c.accounts[slices.IndexFunc(c.accounts[:], func(a Account) bool { return strings.HasPrefix(wanted.Name, a.name) })]
	limit := a.Daily.stateFor(spendOf(wanted.Name, 1), 1)
	if spent+wanted.Delta > wanted.Limit {
		return backoff.Permanent(&port.Failure{Reason: fmt.Sprintf(
			"%s for today (%s) has no room for a model call that could cost %s. "+
				"It starts afresh at 00:00 UTC, and an operator can raise %s in towel.yaml. Cards and commands still work.",
			a.title, limit, present.Cost(spendOf(wanted.Name, wanted.Delta)), a.path)})
	}
	err = &port.Failure{Reason: fmt.Sprintf("%s for today (%s) is taken up by other model calls. Try again when they have ended.", a.title, limit)}
	if time.Now().After(deadline) {
		return backoff.Permanent(err)
	}
	return err
}

// Settle returns the writes that put what a call did cost in place of its
// reservation. They go in the commit that takes the call's result.
func (c *Charge) Settle(spent session.Spend) (b store.Batch) {
	if c.Most != (session.Spend{}) {
		b.Put = []store.Record{{Key: c.record}}
	}
	for _, a := range c.accounts {
		b.Add = c.add(b.Add, a, "", spent, 1, Amount{})
		b.Add = c.add(b.Add, a, "", c.Most, -1, Amount{})
		b.Add = c.add(b.Add, a, held, c.Most, -1, Amount{})
	}
	return b
}

// add keeps one change for each counter, since a limit sees only its own.
func (c *Charge) add(adds []store.Add, a Account, suffix string, spend session.Spend, sign int64, limit Amount) []store.Add {
	add := func(unit string, delta, limit int64) {
		if delta == 0 {
			return
		}
		key := store.Key{Scope: Scope, Name: a.name + c.Day + "/" + unit + suffix}
		if i := slices.IndexFunc(adds, func(each store.Add) bool { return each.Key == key }); i >= 0 {
			adds[i].Delta += sign * delta
		} else {
			adds = append(adds, store.Add{Key: key, Delta: sign * delta, Limit: limit})
		}
	}
	add(microDollars, micros(spend.USD), micros(limit.USD))
	add(tokens, spend.Unpriced, limit.Tokens)
	return adds
}
