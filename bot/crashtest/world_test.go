package crashtest

import (
	"context"
	"crypto/rand"
	"io/fs"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"towel/adapters/authoring"
	"towel/bot"
	"towel/bot/access"
	"towel/bot/budget"
	"towel/bot/documents"
	"towel/bot/library"
	"towel/bot/models"
	"towel/bot/port"
	"towel/bot/session"
	"towel/bot/tools"
	"towel/internal/codec"
	"towel/recipes"
	"towel/store"
	"towel/store/redis"
	"towel/store/redis/redistest"
	"towel/store/sqlite"
	"towel/strategies"
)

// patience only bounds a failure.
const patience = 2 * time.Minute

// database makes an empty store, and returns what opens it.
type database func(*testing.T) (open func() (store.Store, error))

func onEachStore(t *testing.T, test func(*testing.T, database)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(t, func(t *testing.T) func() (store.Store, error) {
			path := filepath.Join(t.TempDir(), "towel.db")
			return func() (store.Store, error) { return sqlite.Open(context.Background(), path) }
		})
	})
	t.Run("redis", func(t *testing.T) {
		t.Parallel()
		server := redistest.Start(t)
		test(t, func(*testing.T) func() (store.Store, error) {
			url := server.URL(rand.Text())
			return func() (store.Store, error) { return redis.Open(context.Background(), url) }
		})
	})
}

// fate is asked at each boundary, with the world's lock held. They count from 1.
type fate func(l *life, boundary int)

// world is all that outlives the process: the store, the platform, and what
// models and tools have done.
type world struct {
	t                      *testing.T
	fate                   fate
	current                atomic.Pointer[life]
	unreadable, unwritable atomic.Bool

	mu                  sync.Mutex
	db                  store.Store // nil between lives
	trail               []string
	messages            []posted
	serial              int
	modelCalls, deploys int
	// interrupted counts the model calls that were in flight at a crash.
	interrupted int
}

// newWorld keeps a process alive until the test ends.
func newWorld(t *testing.T, db database, f fate) *world {
	w, open := &world{t: t, fate: f}, db(t)
	var supervisor sync.WaitGroup
	supervisor.Go(func() {
		for t.Context().Err() == nil {
			s, err := open()
			if !assert.NoError(t, err) {
				return
			}
			w.live(s)
			assert.NoError(t, s.Close())
		}
	})
	t.Cleanup(func() {
		if supervisor.Wait(); t.Failed() {
			t.Logf("the boundaries crossed:\n%s\nthe platform:\n%s", strings.Join(w.trail, "\n"), codec.Encode(w.shown()))
		}
	})
	return w
}

func (w *world) live(s store.Store) {
	ctx, kill := context.WithCancel(w.t.Context())
	defer kill()
	l := &life{world: w, kill: kill}
	l.bot = l.assemble(mortalStore{s, l})
	w.use(s)
	w.current.Store(l)

	var running sync.WaitGroup
	running.Go(func() { l.bot.Run(ctx) })
	<-ctx.Done()
	l.dead.Store(true)
	l.bot.Close(ctx)
	running.Wait()
	l.acting.Lock()
	defer l.acting.Unlock()

	w.use(nil)
	heads, _ := w.survey(s)
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, head := range heads {
		for _, work := range head.Work {
			if work.Model != nil && work.Going {
				w.interrupted++
			}
		}
	}
}

func (w *world) use(s store.Store) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.db = s
}

func (l *life) assemble(s store.Store) *bot.Bot {
	registry := new(tools.Registry)
	registry.Add(l.deploy())
	for _, add := range moreTools {
		add(registry)
	}
	catalog := models.NewRehearsal(l)
	log := slog.New(slog.DiscardHandler)
	caller := &models.Caller{Catalog: catalog, Tools: registry.Offered, Ledger: budget.NewLedger(budget.Config{}, s), Files: s, Log: log}
	plans := library.New(library.Config{
		Engines: allEngines, Folders: []library.Folder{{FS: files}}, Bundled: []fs.FS{recipes.Files, strategies.Files},
		ToolNames: registry.Names, Store: s, Shelf: documents.Generated{Store: s},
	})
	workshop := &authoring.Workshop{Store: s, Library: plans, Tools: registry, MaySave: new(access.Policy).MayWriteDocuments, Model: func(recipes.Settings) string { return "" }}
	workshop.Register()
	return bot.New(bot.Config{
		Store: s, Chats: []port.Chat{chat{life: l}}, Tools: registry, Access: new(access.Policy), Log: log,
		Models: caller, Budget: budget.NewGuard(budget.Config{}, caller.Estimate), Library: plans,
	})
}

// survey reads each session's head, and counts the mail and wake times.
func (w *world) survey(s store.Archive) (heads []session.Head, pending int) {
	assert.NoError(w.t, s.Snapshot(context.Background(), func(e store.Entry) error {
		switch {
		case e.Record == nil:
			pending++
		case e.Record.Name == "head":
			records, err := session.Unpack(*e.Record)
			if heads = append(heads, session.Head{}); err != nil {
				return err
			}
			return codec.Decode(records[0].Value, &heads[len(heads)-1])
		}
		return nil
	}))
	return heads, pending
}

func (w *world) shown() []posted {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.messages)
}

func (w *world) await(what string, holds func() bool) {
	w.t.Helper()
	for pause, deadline := time.Millisecond, time.Now().Add(patience); !holds(); pause = min(2*pause, 50*time.Millisecond) {
		require.True(w.t, time.Now().Before(deadline), "gave up waiting until %s", what)
		time.Sleep(pause)
	}
}

// awaitRest waits until the store holds nothing more to do.
func (w *world) awaitRest() {
	w.t.Helper()
	w.await("nothing is left to do", func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.db == nil {
			return false
		}
		heads, pending := w.survey(w.db)
		return pending == 0 && !slices.ContainsFunc(heads, func(h session.Head) bool { return len(h.Runs)+len(h.Work)+len(h.Outbox) > 0 })
	})
}

// deliver repeats input until it is acknowledged, as a platform does, and no longer.
func (w *world) deliver(in port.Inbound) {
	w.t.Helper()
	w.await("input is acknowledged", func() bool {
		l := w.current.Load()
		return l != nil && l.bot.Receive(w.t.Context(), in) == nil
	})
}
