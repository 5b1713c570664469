package budget

import (
	"context"
	"path"
	"strings"
	"time"

	"towel/bot/session"
	"towel/store"
)

// Line is what one account spent on one day.
type Line struct {
	// Kind is total, channel, user or trigger, and Name says which of those.
	Kind, Name string
	Day        string
	Spent      session.Spend
}

// Statement returns all spending from the day of a time on, by account and then by day.
func (l *Ledger) Statement(ctx context.Context, since time.Time) (lines []Line, _ error) {
	for after := ""; ; {
		// Each account's older days are stepped over.
		first, err := l.store.List(ctx, store.Range{Scope: Scope, After: after, Limit: 1})
		if len(first) == 0 {
			return lines, err
		}
		account := path.Dir(path.Dir(first[0].Name)) + "/"
		counters, err := l.store.List(ctx, store.Range{Scope: Scope, Prefix: account, After: account + dayOf(since)})
		if err != nil {
			return nil, err
		}
		kind, name, _ := strings.Cut(strings.TrimSuffix(account, "/"), "/")
		for i, counter := range counters {
			if day := path.Base(path.Dir(counter.Name)); i == 0 || day != lines[len(lines)-1].Day {
				lines = append(lines, Line{Kind: kind, Name: name, Day: day})
			}
			line := &lines[len(lines)-1]
			line.Spent = line.Spent.Plus(spendOf(strings.TrimSuffix(counter.Name, held), spentIn(counter)))
		}
		after = account + "~"
	}
}

// Limits returns the budgets in force. One that is unlimited is the zero Amount.
func (l *Ledger) Limits() Config { return l.limits }
