package operations

import (
	"context"
	"errors"
	"log/slog"
	"path"
	"time"

	"towel/bot/budget"
	"towel/bot/session"
	"towel/internal/wait"
	"towel/store"
)

const (
	retainEvery = 6 * time.Hour
	// spendingShown is how far back the usage command looks.
	spendingShown = 30 * 24 * time.Hour
)

// Retain deletes runs and daily spending as they pass the configured age, until
// ctx ends. Whatever else keeps records of its own can delete them also.
func Retain(ctx context.Context, s store.Store, c Config, log *slog.Logger, also ...func(ctx context.Context, before time.Time) error) {
	for c.Days.Set && ctx.Err() == nil {
		before := time.Now().Add(-c.period())
		err := errors.Join(Forget(ctx, s, before, log), forgetSpending(ctx, s, time.Now().Add(-max(c.period(), spendingShown))))
		for _, forget := range also {
			err = errors.Join(err, forget(ctx, before))
		}
		if err != nil && ctx.Err() == nil {
			log.Error("cannot delete old records", "error", err)
		}
		wait.For(ctx, retainEvery)
	}
}

// forgetSpending deletes the counters of the days that were over by a time.
func forgetSpending(ctx context.Context, s store.Store, before time.Time) error {
	page, oldestKept := store.Range{Scope: budget.Scope, Limit: 1000}, before.UTC().Format(time.DateOnly)
	for {
		counters, err := s.List(ctx, page)
		if len(counters) == 0 {
			return err
		}
		var old store.Batch
		for _, counter := range counters {
			if page.After = counter.Name; path.Base(path.Dir(counter.Name)) < oldestKept {
				old.Put = append(old.Put, store.Record{Key: counter.Key})
			}
		}
		if err := s.Write(ctx, old); err != nil {
			return err
		}
	}
}

// Forget deletes the runs that ended before a time. It passes over a session
// that is at work, which the next call will find.
func Forget(ctx context.Context, s store.Store, before time.Time, log *slog.Logger) error {
	for scope := ""; ; {
		var err error
		if scope, err = s.ScopeAfter(ctx, scope); scope == "" {
			return err
		}
		if _, isSession := session.IDIn(scope + "-"); !isSession {
			continue
		}
		if err := forgetIn(ctx, s, scope, before); err != nil && !errors.Is(err, store.ErrHeld) && ctx.Err() == nil {
			log.Error("cannot delete old runs", "session", scope, "error", err)
		}
	}
}

func forgetIn(ctx context.Context, s store.Store, id string, before time.Time) error {
	// Most sessions have nothing to forget, and finding that out takes no lease.
	if _, changed, err := forgetting(ctx, s, id, before); !changed {
		return err
	}
	return owning(ctx, s, id, func(l store.Lease) error {
		commit, changed, err := forgetting(ctx, s, id, before)
		if !changed {
			return err
		}
		return l.Commit(ctx, commit)
	})
}

func forgetting(ctx context.Context, from store.Reader, id string, before time.Time) (commit store.Commit, changed bool, err error) {
	s, err := session.Load(ctx, &session.Env{Store: from}, id)
	if err != nil || s.Busy() {
		return commit, false, err
	}
	if err := s.Step(time.Now(), func() { s.Forget(before) }); err != nil {
		return commit, false, err
	}
	commit, changed = s.Changes()
	return commit, changed, nil
}
