package operations

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"towel/bot/port"
	"towel/bot/session"
	"towel/engines"
	"towel/internal/codec"
	"towel/store"
	"towel/store/sqlite"
)

// manyRuns returns a store with the listings of runs that are done, but for the oldest.
func manyRuns(t testing.TB, count int) store.Store {
	db, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "towel.db"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	var batch store.Batch
	for i := range count {
		l := session.Listing{Place: port.Place{Platform: "slack", Channel: "C1", Thread: "1700000000.000100"}, Run: session.Run{
			ID: fmt.Sprint("run-", i), Recipe: "waterfall-feature", Goal: "Add an export to the report page", Requester: requester,
			Started: january.Add(time.Duration(i) * time.Second), Ended: february, Outcome: engines.Done, Spent: session.Spend{USD: 0.1, Tokens: 9000},
		}}
		if i == 0 {
			l.Place.Platform, l.Goal, l.Outcome = "discord", "Find the Needle", engines.Failed
		}
		batch.Put = append(batch.Put, store.Record{Key: store.Key{Scope: session.RunsScope, Name: fmt.Sprintf("%013d/%s", l.Started.UnixMilli(), l.ID)}, Value: codec.Encode(l)})
	}
	require.NoError(t, db.Write(t.Context(), batch))
	return db
}

type countingReader struct {
	store.Reader
	read int
}

func (r *countingReader) List(ctx context.Context, want store.Range) ([]store.Record, error) {
	records, err := r.Reader.List(ctx, want)
	r.read += len(records)
	return records, err
}

func TestASearchReadsOnlySoFarAndGoesOnFromThere(t *testing.T) {
	const count = 5100
	db := manyRuns(t, count)
	reader := &countingReader{Reader: db}
	runs, next, err := Search(t.Context(), reader, Filter{}, "", 50)
	require.NoError(t, err)
	require.Len(t, runs, 50)
	require.LessOrEqual(t, reader.read, 250)
	require.Equal(t, runs[49].Position, next)
	runs, _, err = Search(t.Context(), db, Filter{}, next, 1)
	require.NoError(t, err)
	require.Equal(t, fmt.Sprint("run-", count-51), runs[0].ID)

	for _, rare := range []Filter{{State: "failed"}, {Platform: "discord"}, {Words: []string{"needle", "WATERFALL"}}} {
		runs, next, err := Search(t.Context(), db, rare, "", 50)
		require.NoError(t, err)
		require.Empty(t, runs)
		runs, next, err = Search(t.Context(), db, rare, next, 50)
		require.NoError(t, err)
		require.Len(t, runs, 1)
		require.Equal(t, "run-0", runs[0].ID)
		require.Empty(t, next)
	}
}

func BenchmarkSearchIn100000Runs(b *testing.B) {
	db, needle := manyRuns(b, 100_000), Filter{Words: []string{"needle"}}
	for name, f := range map[string]Filter{"first page": {}, "first answer for a rare word": needle} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _, err := Search(b.Context(), db, f, "", 50)
				require.NoError(b, err)
			}
		})
	}
	b.Run("all the way to the oldest", func(b *testing.B) {
		for b.Loop() {
			for runs, next := []Run(nil), ""; runs == nil; {
				var err error
				runs, next, err = Search(b.Context(), db, needle, next, 50)
				require.NoError(b, err)
			}
		}
	})
}
