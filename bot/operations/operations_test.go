package operations

import (
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"towel/bot/library"
	"towel/bot/port"
	"towel/bot/present"
	"towel/bot/session"
	"towel/engines"
	"towel/recipes"
	"towel/store"
	"towel/store/sqlite"
)

var (
	quiet     = slog.New(slog.DiscardHandler)
	requester = port.Person{ID: "U1", Name: "requester"}
	january   = time.Date(2030, time.January, 1, 12, 0, 0, 0, time.UTC)
)

func newSQLite(t *testing.T) store.Store {
	s, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "towel.db"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

// echo remembers its goal at length and ends with it, unless that is "wait".
type echo struct{}

func (*echo) Step(p *engines.Process, _ engines.Event) []engines.Effect {
	if p.Goal() == "wait" {
		return []engines.Effect{engines.SetTimer{Key: "timer", At: january.AddDate(1, 0, 0)}}
	}
	return []engines.Effect{
		engines.Remember{Messages: []engines.Message{{Text: strings.Repeat(p.Goal(), 5000)}}},
		engines.Finish{Result: engines.Result{Outcome: engines.Done, Text: "done"}},
	}
}

// change commits a step of a thread's session, with all its messages delivered.
func change(t *testing.T, db store.Store, thread string, at time.Time, do func(*session.Session)) {
	env := &session.Env{Store: db, Presenter: present.Presenter{}, Log: quiet, Library: library.New(library.Config{
		Store: db, ToolNames: func() []string { return nil },
		Folders: []library.Folder{{FS: fstest.MapFS{"recipes/echo.yaml": {Data: []byte("description: Echoes.\nengine: echo\n")}}}},
		Engines: engines.NewRegistry(&engines.Engine{
			Name: "echo", New: func() engines.Machine { return new(echo) }, Check: func(engines.Spec) engines.Report { return engines.Report{} },
		}),
	})}
	id := session.NewID(thread)
	require.NoError(t, owning(t.Context(), db, id, func(l store.Lease) error {
		s, err := session.Load(t.Context(), env, id)
		require.NoError(t, err)
		s.Place = port.Place{Platform: "chat", Channel: "C1", Thread: thread}
		require.NoError(t, s.Step(at, func() { do(s) }))
		for len(s.Outbox) > 0 {
			s.Sent(s.Outbox[0], session.Receipt{})
		}
		commit, _ := s.Changes()
		return l.Commit(t.Context(), commit)
	}))
}

func startRun(t *testing.T, db store.Store, thread, goal string, at time.Time) (id string) {
	change(t, db, thread, at, func(s *session.Session) {
		run, refusal := s.StartRun(session.Request{Recipe: "echo", Params: map[string]any{"goal": goal}, Caller: recipes.Person, Requester: requester})
		require.Nil(t, refusal)
		id = run.ID
		s.Audit(run, session.Entry{Tool: "tool for " + goal})
	})
	return id
}

// contents returns all that a store holds, a line for each thing.
func contents(t *testing.T, s store.Archive) (lines []string) {
	require.NoError(t, s.Snapshot(t.Context(), func(e store.Entry) error {
		switch {
		case e.Record != nil:
			records, err := session.Unpack(*e.Record)
			require.NoError(t, err)
			for _, r := range records {
				lines = append(lines, r.Scope+" "+r.Name+" "+string(r.Value))
			}
		case e.Mail != nil:
			lines = append(lines, e.Mail.Session+" mail "+string(e.Mail.Value))
		default:
			lines = append(lines, e.Wake.Session+" wakes "+e.Wake.At.UTC().String())
		}
		return nil
	}))
	return lines
}
