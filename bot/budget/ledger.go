package budget

import (
	"context"
	"errors"
	"fmt"
	"math"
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

// Scope holds the counters, named ACCOUNT/DAY/UNIT. Each counts what is spent
// and what is reserved; the one beside it that ends in -held, only the latter.
const Scope = "usage"

const (
	microDollars = "usd"
	tokens       = "tokens"
	held         = "-held"

	// patience is how long a call waits for others to give back what they have reserved.
	patience  = 2 * time.Minute
	lookAgain = 500 * time.Millisecond
)

// Ledger keeps the accounts of each day, which ends at midnight UTC.
type Ledger struct {
	store  store.Store
	limits Config
}

// NewLedger returns the ledger in a store.
func NewLedger(c Config, s store.Store) *Ledger { return &Ledger{s, c.limits()} }

// Account is someone's or something's spending.
type Account struct {
	// Setting is the account's key in the budget section.
	Setting string
	Daily   Amount
	name    string
	// title and path say in a refusal which budget it is, and where to raise it.
	title, path string
}

// Accounts returns those that a requester's calls in a place are charged to: the
// requester's, the channel's and the installation's.
func (l *Ledger) Accounts(place port.Place, userID string) [3]Account {
	requester := Account{"user", l.limits.User, "user/" + place.Platform + "/" + userID + "/", "Your budget", "budget.user"}
	if own, isTrigger := l.limits.Triggers[userID]; isTrigger {
		requester = Account{"user", own.Daily, "trigger/" + userID + "/", "The budget of " + userID, own.Setting}
	}
	return [...]Account{
		requester,
		{"channel", l.limits.Channel, "channel/" + place.Platform + "/" + place.Channel + "/", "This channel's budget", "budget.channel"},
		{"total", l.limits.Total, "total/", "The budget of this whole installation", "budget.total"},
	}
}

// Charge is one model call on its way through the ledger.
type Charge struct {
	ledger   *Ledger
	accounts [3]Account
	// record keeps the reservation until it is settled, so that a call which is
	// repeated after a crash takes it over.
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

func dayOf(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// Reserve sets aside the most that the call can cost. Its error is for people.
func (c *Charge) Reserve(ctx context.Context) error {
	if c.Most == (session.Spend{}) {
		return nil
	}
	batch := store.Batch{Expect: []store.Record{{Key: c.record}}, Put: []store.Record{{Key: c.record, Value: codec.Encode(c.reservation)}}}
	for _, a := range c.accounts {
		batch.Add = c.add(batch.Add, a, "", c.Most, 1, a.Daily)
		batch.Add = c.add(batch.Add, a, held, c.Most, 1, Amount{})
	}
	deadline := time.Now().Add(patience)
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		// Not cut short, or a stop could leave a reservation that nobody knows of.
		err := c.ledger.store.Write(context.WithoutCancel(ctx), batch)
		if full, ok := errors.AsType[*store.LimitError](err); ok {
			err = c.refusal(ctx, batch.Add[slices.IndexFunc(batch.Add, func(a store.Add) bool { return a.Key == full.Key })], deadline)
		} else if errors.Is(err, store.ErrConflict) {
			err = c.takeOver(ctx)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(lookAgain)), backoff.WithMaxElapsedTime(0))
	return err
}

func (c *Charge) takeOver(ctx context.Context) error {
	data, err := c.ledger.store.Get(context.WithoutCancel(ctx), c.record)
	if err != nil {
		return err
	}
	c.reservation = reservation{}
	return codec.Decode(data, &c.reservation)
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

func (c *Charge) add(adds []store.Add, a Account, suffix string, spend session.Spend, sign int64, limit Amount) []store.Add {
	add := func(unit string, delta, limit int64) {
		if delta != 0 {
			adds = append(adds, store.Add{Key: store.Key{Scope: Scope, Name: a.name + c.Day + "/" + unit + suffix}, Delta: sign * delta, Limit: limit})
		}
	}
	add(microDollars, micros(spend.USD), micros(limit.USD))
	add(tokens, spend.Unpriced, limit.Tokens)
	return adds
}

func micros(usd float64) int64 { return int64(math.Ceil(usd * 1e6)) }

// spentIn returns a counter's share in what has been spent.
func spentIn(counter store.Record) int64 {
	value, _ := strconv.ParseInt(string(counter.Value), 10, 64) // the store writes them
	if strings.HasSuffix(counter.Name, held) {
		return -value
	}
	return value
}

func spendOf(counter string, value int64) session.Spend {
	if strings.HasSuffix(counter, microDollars) {
		return session.Spend{USD: float64(value) / 1e6}
	}
	return session.Spend{Tokens: value, Unpriced: value}
}

// Spent returns what an account has spent on the day of a time and since.
func (l *Ledger) Spent(ctx context.Context, a Account, since time.Time) (session.Spend, error) {
	counters, err := l.store.List(ctx, store.Range{Scope: Scope, Prefix: a.name, After: a.name + dayOf(since)})
	var dollars, unpriced int64
	for _, counter := range counters {
		if strings.HasSuffix(strings.TrimSuffix(counter.Name, held), microDollars) {
			dollars += spentIn(counter)
		} else {
			unpriced += spentIn(counter)
		}
	}
	return spendOf(microDollars, dollars).Plus(spendOf(tokens, unpriced)), err
}
