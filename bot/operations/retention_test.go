package operations

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"towel/bot/budget"
	"towel/bot/port"
	"towel/bot/session"
	"towel/engines"
)

var february, march = january.AddDate(0, 1, 0), january.AddDate(0, 2, 0)

func TestOnlyRunsThatEndedLongAgoAreForgotten(t *testing.T) {
	db := newSQLite(t)
	startRun(t, db, "thread", "ancient", january)
	open, recent := startRun(t, db, "thread", "wait", january), startRun(t, db, "thread", "recent", march)

	require.NoError(t, Forget(t.Context(), db, february, quiet))

	left := strings.Join(contents(t, db), "\n")
	require.NotContains(t, left, "ancient")
	require.Contains(t, left, "tool for recent")
	require.Contains(t, left, "wakes 2031")
	runs, err := Runs(t.Context(), db, false, 0)
	require.NoError(t, err)
	require.Len(t, runs, 2)
	change(t, db, "thread", march, func(s *session.Session) {
		require.Equal(t, []*session.Run{s.Run(open), s.Run(recent)}, s.AllRuns())
	})
}

func TestAThreadsWordsGoWithItsLastRunAndItsIdsStayUsed(t *testing.T) {
	db := newSQLite(t)
	change(t, db, "thread", january, func(s *session.Session) { s.Hear(engines.Message{Text: strings.Repeat("ancient", 5000)}) })
	change(t, db, "thread", january, func(s *session.Session) { s.Hear(engines.Message{Text: "ancient"}) })
	old := startRun(t, db, "thread", "ancient", january)

	require.NoError(t, Forget(t.Context(), db, february, quiet))

	require.NotContains(t, strings.Join(contents(t, db), "\n"), "ancient")
	require.NotEqual(t, old, startRun(t, db, "thread", "again", march))
}

func TestTheWordsOfAThreadWithNoRunGoOnceItHasLongBeenSilent(t *testing.T) {
	db := newSQLite(t)
	change(t, db, "silent", january, func(s *session.Session) { s.Hear(engines.Message{Text: "ancient"}) })
	change(t, db, "lively", march, func(s *session.Session) { s.Hear(engines.Message{Text: "recent"}) })

	require.NoError(t, Forget(t.Context(), db, february, quiet))

	left := strings.Join(contents(t, db), "\n")
	require.NotContains(t, left, "ancient")
	require.Contains(t, left, "recent")
}

func TestASessionAtWorkIsLeftForNextTime(t *testing.T) {
	db := newSQLite(t)
	startRun(t, db, "thread", "ancient", january)
	before := contents(t, db)
	_, err := db.Acquire(t.Context(), session.NewID("thread"))
	require.NoError(t, err)
	require.NoError(t, Forget(t.Context(), db, february, quiet))
	require.Equal(t, before, contents(t, db))
}

func TestOnlySpendingOfDaysLongPastIsForgotten(t *testing.T) {
	db := newSQLite(t)
	ledger, place := budget.NewLedger(budget.Config{}, db), port.Place{Platform: "chat", Channel: "team"}
	for _, day := range []time.Time{january, february, march} {
		id := startRun(t, db, "thread", "wait", day)
		change(t, db, "thread", day, func(s *session.Session) {
			s.Place = place
			s.Write(ledger.Charge(s, &session.Work{Run: id}).Settle(session.Spend{USD: 1}))
		})
	}

	require.NoError(t, forgetSpending(t.Context(), db, february.Add(time.Hour)))

	accounts := ledger.Accounts(place, "")
	for _, account := range accounts[1:] {
		spent, err := ledger.Spent(t.Context(), account, january)
		require.NoError(t, err)
		require.InDelta(t, 2, spent.USD, 0.001, account.Setting)
	}
}
