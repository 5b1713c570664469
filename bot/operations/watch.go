package operations

import (
	"context"
	"errors"
	"time"

	"towel/bot/session"
	"towel/internal/codec"
	"towel/store"
)

// Watch measures a store. Runs are counted and logged from their commits, so a
// step that is discarded leaves no trace.
func (m *Monitor) Watch(s store.Store) store.Store { return watchedStore{s, m} }

type watchedStore struct {
	store.Store
	*Monitor
}

func (s watchedStore) Write(ctx context.Context, b store.Batch) error {
	began := time.Now()
	err := s.Store.Write(ctx, b)
	s.wrote(began, err)
	return err
}

func (s watchedStore) Acquire(ctx context.Context, session string) (store.Lease, error) {
	l, err := s.Store.Acquire(ctx, session)
	if err != nil {
		return nil, err
	}
	s.active.Inc()
	return watchedLease{l, s.Monitor}, nil
}

type watchedLease struct {
	store.Lease
	*Monitor
}

func (l watchedLease) Commit(ctx context.Context, c store.Commit) error {
	began := time.Now()
	err := l.Lease.Commit(ctx, c)
	if l.wrote(began, err); err != nil {
		return err
	}
	for _, record := range c.Put {
		if record.Scope == session.RunsScope && record.Value != nil {
			l.listed(record.Value)
		}
	}
	return nil
}

func (l watchedLease) Release(ctx context.Context) error {
	l.active.Dec()
	return l.Lease.Release(ctx)
}

func (m *Monitor) wrote(began time.Time, err error) {
	_, atLimit := errors.AsType[*store.LimitError](err)
	switch {
	case err == nil, atLimit, errors.Is(err, store.ErrConflict):
		m.writes.Observe(time.Since(began).Seconds())
	case errors.Is(err, store.ErrLeaseLost):
		m.leasesLost.Inc()
	case !errors.Is(err, context.Canceled):
		m.writeFailures.Inc()
	}
}

func (m *Monitor) listed(value []byte) {
	var run session.Listing
	switch err := codec.Decode(value, &run); {
	case err != nil:
		m.log.Error("cannot read a run's listing", "error", err)
	case run.Outcome == "":
		m.runsStarted.Inc()
		m.log.Info("run started", "run", run.ID, "recipe", run.Recipe, "user", run.Requester.ID, "platform", run.Place.Platform, "channel", run.Place.Channel)
	default:
		m.runsEnded.WithLabelValues(string(run.Outcome)).Inc()
		m.log.Info("run ended", "run", run.ID, "outcome", run.Outcome, "took", run.Ended.Sub(run.Started), "tokens", run.Spent.Tokens, "usd", run.Spent.USD)
	}
}
