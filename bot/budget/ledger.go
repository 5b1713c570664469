package budget

import (
	"context"
	"math"
	"strconv"
	"strings"
	"time"

	"towel/bot/port"
	"towel/bot/session"
	"towel/store"
)

// Scope holds the counters, named ACCOUNT/DAY/UNIT. Each counts what is spent
// and what is reserved; the one beside it that ends in -held, only the latter.
const Scope = "usage"

const (
	microDollars = "usd"
	tokens       = "tokens"
	held         = "-held"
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

func dayOf(t time.Time) string { return t.UTC().Format(time.DateOnly) }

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
