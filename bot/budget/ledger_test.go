package budget_test

import (
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"towel/bot/budget"
	"towel/bot/port"
	"towel/bot/session"
	"towel/internal/diag"
	"towel/internal/yamldoc"
	"towel/store"
	"towel/store/sqlite"
)

func configOf(text string) (c budget.Config, problems diag.List) {
	yamldoc.Parse(yamldoc.NewFile("towel.yaml", []byte(text)), &problems).Decode(&c, &problems)
	return c, problems
}

type books struct {
	*testing.T
	*budget.Ledger
	store store.Store
}

func withBooks(t *testing.T, config string, test func(b books)) {
	synctest.Test(t, func(t *testing.T) {
		c, problems := configOf(config)
		require.Empty(t, problems)
		s, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "towel.db"))
		require.NoError(t, err)
		defer s.Close()
		test(books{t, budget.NewLedger(c, s), s})
	})
}

func dollars(usd float64) session.Spend { return session.Spend{USD: usd} }

// charge begins a person's numbered call in a channel.
func (b books) charge(user, channel string, id int, most session.Spend) *budget.Charge {
	run := &session.Run{ID: "run", Requester: port.Person{ID: user}}
	s := &session.Session{ID: user + channel, Now: time.Now(), Head: session.Head{Place: port.Place{Channel: channel}, Runs: []*session.Run{run}}}
	return b.Charge(s, &session.Work{ID: id, Run: run.ID, Reserved: most})
}

func (b books) settle(c *budget.Charge, spent session.Spend) {
	require.NoError(b, b.store.Write(b.Context(), c.Settle(spent)))
}

func (b books) spend(user, channel string, amount session.Spend) error {
	c := b.charge(user, channel, 1, amount)
	err := c.Reserve(b.Context())
	if err == nil {
		b.settle(c, amount)
	}
	return err
}

func (b books) spentBy(user string, since time.Time) session.Spend {
	spent, err := b.Spent(b.Context(), b.Accounts(port.Place{}, user)[0], since)
	require.NoError(b, err)
	return spent
}

func TestEachDailyLimitHoldsAndIsNamed(t *testing.T) {
	withBooks(t, "{user: {usd: 2}, channel: {usd: 3}, total: {usd: 4}}", func(b books) {
		require.NoError(b, b.spend("requester", "ops", dollars(2)))
		require.ErrorContains(b, b.spend("requester", "dev", dollars(0.01)), "Your budget for today ($2.00)")
		require.ErrorContains(b, b.spend("stranger", "ops", dollars(1.5)), "raise budget.channel")
		require.NoError(b, b.spend("stranger", "dev", dollars(2)))
		require.ErrorContains(b, b.spend("admin", "dev", dollars(0.5)), "raise budget.total")

		yesterday := time.Now()
		time.Sleep(24 * time.Hour)
		require.NoError(b, b.spend("requester", "ops", dollars(1)))
		require.Equal(b, dollars(1), b.spentBy("requester", time.Now()))
		require.Equal(b, dollars(3), b.spentBy("requester", yesterday))
	})
}

func TestATriggerSpendsFromItsOwnBudget(t *testing.T) {
	for config, othersAreBounded := range map[string]bool{"{user: {usd: 2}}": true, "unlimited": false} {
		withBooks(t, config, func(b books) {
			c, _ := configOf(config)
			c.Triggers = map[string]budget.Allowance{
				"hook alerts": {Setting: "hooks.alerts.budget", Daily: budget.Amount{USD: 3}},
				"token ci":    {Setting: "api.ci.budget"},
			}
			b.Ledger = budget.NewLedger(c, b.store)
			require.NoError(b, b.spend("hook alerts", "ops", dollars(3)))
			err := b.spend("hook alerts", "dev", dollars(0.01))
			require.ErrorContains(b, err, "The budget of hook alerts for today ($3.00)")
			require.ErrorContains(b, err, "raise hooks.alerts.budget")
			require.Equal(b, othersAreBounded, b.spend("token ci", "ops", dollars(2.5)) != nil, "with no budget of its own it has a person's")
		})
	}
}

func TestALimitInDollarsStillBoundsModelsWithNoPrice(t *testing.T) {
	withBooks(t, "{user: {usd: 2}}", func(b books) {
		require.ErrorContains(b, b.spend("requester", "ops", session.Spend{Unpriced: 4_000_001}), "(4,000,000 tokens)")
	})
}

func TestACallWaitsForAnotherToGiveBackItsReservation(t *testing.T) {
	withBooks(t, "{user: {usd: 3}}", func(b books) {
		first, reserved := b.charge("requester", "ops", 1, dollars(2)), make(chan error, 1)
		require.NoError(b, first.Reserve(b.Context()))
		go func() { reserved <- b.charge("requester", "ops", 2, dollars(2)).Reserve(b.Context()) }()
		time.Sleep(10 * time.Second)
		require.Empty(b, reserved)

		b.settle(first, dollars(0.5))
		require.NoError(b, <-reserved)
		require.Equal(b, dollars(0.5), b.spentBy("requester", time.Now()))
		require.ErrorContains(b, b.charge("requester", "ops", 3, dollars(2)).Reserve(b.Context()), "taken up by other model calls")
	})
}

func TestACallRepeatedAfterACrashTakesOverItsReservation(t *testing.T) {
	withBooks(t, "{user: {usd: 3}}", func(b books) {
		require.NoError(b, b.charge("requester", "ops", 1, dollars(3)).Reserve(b.Context()))
		repeated := b.charge("requester", "ops", 1, dollars(2.5))
		require.NoError(b, repeated.Reserve(b.Context()))
		b.settle(repeated, dollars(1))
		require.NoError(b, b.spend("requester", "ops", dollars(2)), "nothing may stay reserved")
		require.Equal(b, dollars(3), b.spentBy("requester", time.Now()))
	})
}

func TestWithNoLimitsSpendingIsRecordedOnlyAfterwards(t *testing.T) {
	for _, config := range []string{"unlimited", "{user: unlimited, channel: unlimited, total: unlimited}"} {
		withBooks(t, config, func(b books) {
			c := b.charge("requester", "ops", 1, dollars(1000))
			require.NoError(b, c.Reserve(b.Context()))
			written, err := b.store.List(b.Context(), store.Range{Scope: budget.Scope})
			require.NoError(b, err)
			require.Empty(b, written)
			b.settle(c, dollars(900))
			require.Equal(b, dollars(900), b.spentBy("requester", time.Now()))
		})
	}
}

func TestMistakenLimitsAreRefused(t *testing.T) {
	for config, want := range map[string]string{
		"none":                "expected the word unlimited, or a mapping with run, user, channel and total",
		"{run: 5}":            "expected the word unlimited, or a mapping with usd and tokens",
		"{run: {usd: 0}}":     "usd must be above 0",
		"{run: {tokens: -1}}": "tokens must be above 0",
		"{day: {usd: 1}}":     `unknown key "day"`,
	} {
		_, problems := configOf(config)
		require.ErrorContains(t, problems.Err(), want)
	}
}
