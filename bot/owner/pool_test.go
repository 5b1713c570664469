package owner

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"towel/bot/port"
	"towel/bot/session"
	"towel/store/sqlite"
)

// slowDesk is a Reception whose look-ups for the channel "flood" wait for a gate.
// It sends mail to the session that an input's text names.
type slowDesk struct {
	gate chan struct{}

	mu      sync.Mutex
	handled []string
}

func (*slowDesk) Wants(*session.Session, port.Inbound) bool { return true }
func (*slowDesk) Urgent(in port.Inbound) bool               { return in.Button != "" }

func (d *slowDesk) Prepare(_ *session.Session, in port.Inbound) (Handler, Lookup) {
	handle := func(s *session.Session) {
		if in.Text != "" {
			s.Send(in.Text, session.Mail{Inbound: message("quiet", "forwarded")})
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		d.handled = append(d.handled, in.Key)
	}
	if in.Place.Channel != "flood" || d.Urgent(in) {
		return handle, nil
	}
	return nil, func(context.Context) Handler {
		<-d.gate
		return handle
	}
}

func (d *slowDesk) keys() []string {
	synctest.Wait()
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.handled
}

const mostActive = 16

func withPool(t *testing.T, test func(*testing.T, *Pool, *slowDesk)) {
	synctest.Test(t, func(t *testing.T) {
		db, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "towel.db"))
		require.NoError(t, err)
		desk := &slowDesk{gate: make(chan struct{})}
		pool := NewPool(Config{Store: db, Env: &session.Env{Store: db, Log: slog.Default()}, Reception: desk, MostActive: mostActive})
		go pool.Run(t.Context())
		t.Cleanup(func() {
			pool.Close(context.Background()) // the test's context has ended by now
			require.NoError(t, db.Close())
		})
		test(t, pool, desk)
	})
}

func message(channel, key string) port.Inbound {
	return port.Inbound{Key: key, Place: port.Place{Platform: "test", Channel: channel}}
}

func TestAFloodWaitsOnDiskAndLeavesRoomForOthers(t *testing.T) {
	withPool(t, func(t *testing.T, pool *Pool, desk *slowDesk) {
		const flood = 10 * mostActive
		for i := range flood {
			require.NoError(t, pool.Submit(t.Context(), fmt.Sprint("flood", i), message("flood", fmt.Sprint(i))))
		}
		require.Empty(t, desk.keys())
		require.Less(t, pool.Active(), mostActive)

		click := message("flood", "click")
		click.Button = "stop"
		require.NoError(t, pool.Submit(t.Context(), "quiet", message("quiet", "question")))
		require.NoError(t, pool.Submit(t.Context(), "waiting", click))
		require.Equal(t, []string{"question", "click"}, desk.keys())

		close(desk.gate)
		require.Len(t, desk.keys(), flood+2)
		require.Zero(t, pool.Active(), "an idle session holds no memory")
	})
}

func TestInputKeepsItsOrderAndCountsOnce(t *testing.T) {
	withPool(t, func(t *testing.T, pool *Pool, desk *slowDesk) {
		var want []string
		for i := range 50 {
			want = append(want, fmt.Sprint(i))
			require.NoError(t, pool.Submit(t.Context(), "thread", message("flood", want[i])))
		}
		close(desk.gate)
		require.Equal(t, want, desk.keys())
		for _, redelivered := range want {
			require.NoError(t, pool.Submit(t.Context(), "thread", message("flood", redelivered)))
		}
		require.Equal(t, want, desk.keys())
	})
}

func TestThePoolIsNotAtRestWhileItsMailIsOnTheWay(t *testing.T) {
	db, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "towel.db"))
	require.NoError(t, err)
	defer db.Close()
	desk := new(slowDesk)
	pool := NewPool(Config{Store: db, Env: &session.Env{Store: db, Log: slog.Default()}, Reception: desk, MostActive: mostActive})
	in := message("quiet", "first")
	in.Text = "other"
	require.NoError(t, pool.Submit(t.Context(), "thread", in))
	require.NoError(t, pool.AtRest(t.Context()))
	require.Equal(t, []string{"first", "forwarded"}, desk.handled)
}
