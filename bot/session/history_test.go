package session

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"towel/engines"
	"towel/recipes"
	"towel/store"
)

// diarist remembers each command, and counts how often it has to start its memo.
type diarist struct{ derivations *int }

func (d diarist) Step(p *engines.Process, event engines.Event) []engines.Effect {
	engines.Derived(p, func() bool {
		*d.derivations++
		return true
	})
	effects := []engines.Effect{engines.SetTimer{Key: "wait", At: p.Now.Add(time.Hour)}}
	switch command, _ := event.(engines.Command); command.Text {
	case "":
		return effects
	case "compact":
		return append(effects, engines.Compact{Summary: engines.UserText("summary"), Keep: 20})
	default:
		return append(effects, engines.Remember{Messages: []engines.Message{engines.UserText(command.Text)}})
	}
}

// diary is a session with one diarist, as a store and a library.
type diary struct {
	store.Store
	t                      *testing.T
	id                     string
	bytesRead, derivations int
}

func (d *diary) List(ctx context.Context, r store.Range) ([]store.Record, error) {
	records, err := d.Store.List(ctx, r)
	for _, record := range records {
		d.bytesRead += len(record.Value)
	}
	return records, err
}

func (*diary) Resolve(context.Context, Request) (Launch, error) { return Launch{}, nil }

func (d *diary) Open(context.Context, string, Launch) (*engines.Engine, engines.Spec, error) {
	return &engines.Engine{New: func() engines.Machine { return &diarist{&d.derivations} }}, engines.Spec{Recipe: new(recipes.Recipe)}, nil
}

const entrySize = 2000

// newDiary returns one whose history is long enough to be cached.
func newDiary(t *testing.T, cache *Cache) *diary {
	d := &diary{Store: newStore(t), t: t, id: NewID("diary")}
	d.own(nil, func(s *Session) {
		_, refusal := s.StartRun(Request{})
		require.Nil(t, refusal)
	})
	for i := range 2 * leastCached / entrySize {
		d.write(cache, fmt.Sprint(i))
	}
	return d
}

// own is an owner's life, and returns the history as that saw it.
func (d *diary) own(cache *Cache, change func(*Session)) (history []engines.Message) {
	d.bytesRead, d.derivations = 0, 0
	s, err := Load(d.t.Context(), &Env{Store: d, Library: d, Log: slog.Default()}, d.id)
	require.NoError(d.t, err)
	s.Cache = cache
	require.NoError(d.t, s.Step(time.Time{}, func() { change(s) }))
	history = s.History(s.Process("1"))
	commit, _ := s.Changes()
	require.NoError(d.t, d.Write(d.t.Context(), commit.Batch))
	if cache != nil {
		s.Leave()
	}
	return history
}

func (d *diary) tell(cache *Cache, text string) []engines.Message {
	return d.own(cache, func(s *Session) { s.Tell(s.Process("1"), engines.Command{Text: text}) })
}

func (d *diary) write(cache *Cache, text string) []engines.Message {
	return d.tell(cache, text+strings.Repeat(".", entrySize))
}

func TestAnOwnerReadsOnlyThePartOfAHistoryThatItHasNotSeen(t *testing.T) {
	here, elsewhere := NewCache(), NewCache()
	d := newDiary(t, here)
	d.write(here, "here")
	require.Zero(t, d.bytesRead+d.derivations)

	d.write(elsewhere, "elsewhere")
	require.Greater(t, d.bytesRead, leastCached)
	for range 10 {
		for _, replica := range []*Cache{here, elsewhere} {
			seen := d.write(replica, "in turn")
			require.Less(t, d.bytesRead, 2*tailBytes)
			require.Zero(t, d.derivations)
			require.Equal(t, d.tell(nil, ""), seen)
		}
	}
}

func TestACompactionElsewhereOutdatesACachedHistory(t *testing.T) {
	here := NewCache()
	d := newDiary(t, here)
	compacted := d.tell(NewCache(), "compact")
	require.Equal(t, compacted, d.tell(here, ""))
	require.Equal(t, 1, d.derivations)
}

func TestACachedHistoryIsNotUsedOnceTheStoreHasLostPartOfIt(t *testing.T) {
	here := NewCache()
	d := newDiary(t, here)
	backup, err := d.Store.List(t.Context(), store.Range{Scope: d.id})
	require.NoError(t, err)
	d.write(here, "lost")
	require.NoError(t, d.Write(t.Context(), store.Batch{Put: backup}))
	kept := d.write(nil, "kept")
	require.Equal(t, kept, d.tell(here, ""))
}

func TestTheCacheIsBounded(t *testing.T) {
	c := NewCache()
	for _, process := range []string{"oldest", "newer", "newest", "newest"} {
		c.keep("session", process, &history{bytes: mostCached / 2})
	}
	c.keep("session", "vast", &history{bytes: mostCached + 1})
	require.Equal(t, []cacheKey{{"session", "newer"}, {"session", "newest"}}, c.histories.Keys())
	require.NotNil(t, c.take("session", "newer"))
	require.Equal(t, mostCached/2, c.bytes)
}
