package owner_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"

	"towel/bot/outbox"
	"towel/bot/owner"
	"towel/bot/port"
	"towel/bot/schedule"
	"towel/bot/session"
	"towel/store"
	"towel/store/sqlite"
)

const mostActive, flood = 32, 200

// echo answers each input with two messages.
type echo struct{}

func (echo) Wants(*session.Session, port.Inbound) bool { return true }
func (echo) Urgent(port.Inbound) bool                  { return false }

func (echo) Prepare(_ *session.Session, in port.Inbound) (owner.Handler, owner.Lookup) {
	return func(s *session.Session) {
		s.Post(port.Message{Text: in.Key + "a"})
		s.Post(port.Message{Text: in.Key + "b"})
	}, nil
}

// strictChat takes a post a second in the channel "flood".
type strictChat struct {
	port.Chat
	quota *rate.Limiter

	mu              sync.Mutex
	threads         map[string][]string
	keys            []string
	requests, finds int
	// lossy loses the response to each third post.
	lossy bool
}

func (*strictChat) Name() string     { return "test" }
func (*strictChat) Fits(string) bool { return true }

func (c *strictChat) Post(_ context.Context, place port.Place, key string, m port.Message) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.requests++; place.Channel == "flood" && !c.quota.Allow() {
		return "", &port.Failure{Kind: port.RateLimited, RetryAfter: time.Second}
	}
	c.keys, c.threads[place.Thread] = append(c.keys, key), append(c.threads[place.Thread], m.Text)
	if c.lossy && len(c.keys)%3 == 0 {
		return "", &port.Failure{Reason: "no response"}
	}
	return key, nil
}

func (c *strictChat) Find(_ context.Context, _ port.Place, key string, _ port.Message, _ time.Time) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.finds++; slices.Contains(c.keys, key) {
		return key, nil
	}
	return "", nil
}

func (*strictChat) Edit(context.Context, port.Place, string, string, port.Message) error { return nil }

// site is a store and a platform, which outlive the pools that work on them.
type site struct {
	*strictChat
	store.Store
	t    *testing.T
	want map[string][]string
	down atomic.Bool
}

func (s *site) Acquire(ctx context.Context, id string) (store.Lease, error) {
	if s.down.Load() {
		return nil, errors.New("the store is down")
	}
	return s.Store.Acquire(ctx, id)
}

func onSite(t *testing.T, name string, test func(*testing.T, *site)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			db, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "towel.db"))
			require.NoError(t, err)
			defer db.Close()
			chat := &strictChat{quota: rate.NewLimiter(1, 20), threads: map[string][]string{}}
			s := &site{strictChat: chat, Store: db, t: t, want: map[string][]string{}}
			for i := range flood {
				s.mail("flood", fmt.Sprint(i))
			}
			test(t, s)
		})
	})
}

func inbound(channel, thread, key string) port.Inbound {
	return port.Inbound{Key: key, Place: port.Place{Platform: "test", Channel: channel, Thread: thread}}
}

// mail gives a thread input that nobody waits for.
func (s *site) mail(channel, thread string) {
	s.store(inbound(channel, thread, thread))
	s.want[thread] = []string{thread + "a", thread + "b"}
}

func (s *site) store(in port.Inbound) {
	require.NoError(s.t, s.Write(s.t.Context(), store.Batch{Mail: []store.Mail{session.Mail{Inbound: in}.To(in.Place.Thread)}}))
}

// start returns a pool, and what ends it with some time to drain.
func (s *site) start() (pool *owner.Pool, stop func(drain time.Duration)) {
	log := slog.New(slog.DiscardHandler)
	pool = owner.NewPool(owner.Config{
		Store: s, Env: &session.Env{Store: s, Log: log}, MostActive: mostActive,
		Reception: echo{}, Courier: outbox.New([]port.Chat{s.strictChat}, log),
	})
	ctx, cancel := context.WithCancel(s.t.Context())
	var running sync.WaitGroup
	running.Go(func() { pool.Run(ctx) })
	running.Go(func() { schedule.Sweep(ctx, s, log, pool.Advance) })
	return pool, func(drain time.Duration) {
		cancel()
		running.Wait()
		draining, cancel := context.WithTimeout(s.t.Context(), drain)
		defer cancel()
		pool.Close(draining)
	}
}

func (s *site) after(d time.Duration) map[string][]string {
	time.Sleep(d)
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.threads)
}

func TestAFloodOfMessages(t *testing.T) {
	onSite(t, "holds up no other channel, and goes as fast as it may", func(t *testing.T, s *site) {
		s.mail("quiet", "reminder")
		pool, stop := s.start()
		defer stop(0)
		require.Equal(t, s.want["reminder"], s.after(15 * time.Second)["reminder"])
		require.LessOrEqual(t, pool.Active(), mostActive/16)
		require.Equal(t, s.want, s.after(2*flood*time.Second))
		require.Zero(t, pool.Active())
		require.Zero(t, s.finds, "nothing was in doubt")
		require.LessOrEqual(t, s.requests, 5*flood)
	})
	onSite(t, "gives way to somebody who writes in a thread that waits", func(t *testing.T, s *site) {
		pool, stop := s.start()
		defer stop(0)
		time.Sleep(time.Minute)
		require.NoError(t, pool.Submit(t.Context(), "190", inbound("flood", "190", "190")))
		require.Empty(t, s.after(10 * time.Second)["190"], "a redelivery is nobody writing")
		require.NoError(t, pool.Submit(t.Context(), "190", inbound("flood", "190", "again")))
		require.Equal(t, []string{"190a", "190b", "againa", "againb"}, s.after(10 * time.Second)["190"])
	})
	onSite(t, "gives way to somebody whose message went through the store", func(t *testing.T, s *site) {
		_, stop := s.start()
		defer stop(0)
		time.Sleep(time.Minute)
		in := inbound("flood", "new", "hello")
		in.StoredAt = time.Now()
		s.store(in)
		require.Equal(t, []string{"helloa", "hellob"}, s.after(5 * time.Second)["new"])
	})
	onSite(t, "gives way to somebody who writes amid hooks, also after an hour's downtime", func(t *testing.T, s *site) {
		pool, stop := s.start()
		time.Sleep(time.Minute)
		for i := range 4 {
			hook := inbound("flood", fmt.Sprint("hook", i), "alert")
			hook.Trigger = new(port.Trigger)
			require.NoError(t, pool.Submit(t.Context(), hook.Place.Thread, hook))
		}
		require.NoError(t, pool.Submit(t.Context(), "new", inbound("flood", "new", "hello")))
		require.NoError(t, pool.Submit(t.Context(), "new", inbound("flood", "new", "again")))
		stop(time.Minute)
		require.NotEmpty(t, s.after(time.Hour)["new"])
		s.quota.SetBurst(1)
		_, stop = s.start()
		defer stop(0)
		require.Len(t, s.after(30 * time.Second)["new"], 4)
	})
	onSite(t, "of answers to people is postponed too, in the end", func(t *testing.T, s *site) {
		s.quota.SetLimit(0)
		pool, stop := s.start()
		defer stop(0)
		for i := range mostActive {
			require.NoError(t, pool.Submit(t.Context(), fmt.Sprint("new", i), inbound("flood", fmt.Sprint("new", i), "hello")))
		}
		s.after(3 * time.Minute)
		require.LessOrEqual(t, pool.Active(), mostActive/16)
	})
	onSite(t, "goes on after an outage of the store", func(t *testing.T, s *site) {
		_, stop := s.start()
		defer stop(0)
		time.Sleep(time.Minute)
		s.down.Store(true)
		time.Sleep(10 * time.Second)
		s.down.Store(false)
		require.Equal(t, s.want, s.after(2*flood*time.Second))
	})
	onSite(t, "does not hold up a shutdown", func(t *testing.T, s *site) {
		_, stop := s.start()
		time.Sleep(time.Minute)
		began := time.Now()
		stop(time.Minute)
		require.LessOrEqual(t, time.Since(began), 2*time.Second)
	})
	for name, drain := range map[string]time.Duration{"restarts": time.Minute, "crashes": 0} {
		onSite(t, "is posted once and in order through lost responses and "+name, func(t *testing.T, s *site) {
			s.lossy = true
			for _, life := range []time.Duration{time.Second, 3 * time.Second, time.Minute, time.Minute} {
				_, stop := s.start()
				time.Sleep(life)
				stop(drain)
			}
			_, stop := s.start()
			defer stop(0)
			require.Equal(t, s.want, s.after(2*flood*time.Second))
		})
	}
}
