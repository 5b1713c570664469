// Package outbox is the one delivery path to every platform. It splits, paces,
// retries, and makes sure that a message appears once.
package outbox

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
	lru "github.com/hashicorp/golang-lru/v2"

	"towel/bot/owner"
	"towel/bot/port"
	"towel/bot/session"
	"towel/internal/cache"
)

const (
	// patience is how long a message may keep failing before it is set aside.
	patience = time.Hour
	// mostViews bounds what is left behind by sessions that moved to another replica.
	mostViews = 4096
)

// Courier implements owner.Courier.
type Courier struct {
	platforms map[string]*platform
	views     *lru.Cache[string, *view] // by message key
	holds     holds
	log       *slog.Logger
}

// New returns a courier for the given platforms.
func New(chats []port.Chat, log *slog.Logger) *Courier {
	c := &Courier{
		platforms: map[string]*platform{}, views: cache.NewLRU[string, *view](mostViews),
		holds: holds{routes: map[route]hold{}}, log: log,
	}
	for _, chat := range chats {
		c.platforms[chat.Name()] = newPlatform(chat)
	}
	return c
}

// Deliver implements owner.Courier.
func (c *Courier) Deliver(ctx context.Context, d owner.Delivery) (session.Receipt, error) {
	t := &trip{Courier: c, Delivery: d, platform: c.platforms[d.Place.Platform], doubtful: d.Posting != session.Posting{}}
	if t.view, _ = c.views.Peek(d.Key); t.view != nil {
		c.views.Remove(d.Key)
	}
	if t.platform == nil {
		// Its token may be back at the next start.
		receipt, err := t.persist(ctx, func() error { return &port.Failure{Reason: d.Place.Platform + " is not connected"} })
		if errors.Is(err, owner.ErrRecalled) {
			receipt.Posting = d.Posting
		}
		return receipt, err
	}
	return t.deliver(ctx, layOut(d.Item, t.Fits))
}

// Working implements owner.Courier.
func (c *Courier) Working(ctx context.Context, place port.Place, messageID string, on bool) {
	if p := c.platforms[place.Platform]; p != nil {
		if err := p.Working(ctx, place, messageID, on); err != nil {
			c.log.Debug("cannot show that work is under way", "error", err)
		}
	}
}

// persist repeats an attempt until it succeeds or is hopeless. Time spent waiting
// for its turn does not count against it.
func (t *trip) persist(ctx context.Context, attempt func() error) (session.Receipt, error) {
	var pauses *backoff.ExponentialBackOff
	var failing time.Duration
	var ended error
	try := func() error {
		if ended = cmp.Or(ctx.Err(), t.Check(ctx)); ended != nil {
			return nil
		}
		began := time.Now()
		err := attempt()
		if err != nil && ctx.Err() == nil {
			t.log.Warn("a message was not delivered", "key", t.Key, "error", err)
		}
		if failed(err, port.Passing) {
			failing += time.Since(began)
		}
		return err
	}
	for {
		err := t.inTurn(try)
		if ended = cmp.Or(ctx.Err(), ended); ended != nil || err == nil || errors.Is(err, owner.ErrRecalled) {
			return session.Receipt{}, cmp.Or(ended, err)
		}
		failure := port.FailureOf(err)
		if failure.Kind != port.Passing || failing > patience {
			return session.Receipt{Failure: failure}, nil
		}
		if pauses == nil {
			pauses = backoff.NewExponentialBackOff()
		}
		pause := max(failure.RetryAfter, pauses.NextBackOff())
		if failing += pause; !t.pause(pause) {
			return session.Receipt{}, cmp.Or(ctx.Err(), owner.ErrRecalled)
		}
	}
}

func failed(err error, kind port.FailureKind) bool {
	return err != nil && port.FailureOf(err).Kind == kind
}
