package outbox

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"towel/bot/port"
	"towel/bot/session"
	"towel/internal/wait"
)

const (
	// backlogAtOnce bounds the requests for messages that nobody has just asked for.
	// It fills any platform's quota, and leaves little for a reply to wait behind.
	backlogAtOnce = 16
	// wary is how long after a rate limit has ended a route stays in single file.
	wary = 2 * time.Second
)

// route is what a rate limit is taken to apply to. Platforms count posts and
// edits apart, and settling a card must not hold up a reply.
type route struct {
	platform, channel string
	kind              session.ItemKind
}

func routeOf(place port.Place, kind session.ItemKind) route {
	return route{place.Platform, place.Channel, kind}
}

// holds is the routes that a platform has lately asked to leave alone.
type holds struct {
	mu     sync.Mutex
	routes map[route]hold
}

// hold has its senders go one at a time. If all went when it ends, all but one
// would be refused, and so again for each of them.
type hold struct {
	until time.Time
	// The backlog has only one place in the file, and queues for that.
	file, backlog *semaphore.Weighted
}

func (h hold) lapsed() bool { return time.Since(h.until) > wary }

func (h *holds) place(r route, retryAfter time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	maps.DeleteFunc(h.routes, func(_ route, old hold) bool { return old.lapsed() })
	held, known := h.routes[r]
	if !known {
		held = hold{file: semaphore.NewWeighted(1), backlog: semaphore.NewWeighted(1)}
	}
	if until := time.Now().Add(cmp.Or(max(retryAfter, 0), time.Second)); until.After(held.until) {
		held.until = until
	}
	h.routes[r] = held
}

func (h *holds) on(r route) hold {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.routes[r]
}

func (h *holds) bars(r route) bool { return time.Now().Before(h.on(r).until) }

// inTurn calls try once the platform is ready for it, and again for as long as
// that meets a rate limit, unless ctx ends.
func (t *trip) inTurn(ctx context.Context, try func() error) {
	r := routeOf(t.Place, t.Kind)
	for done := false; !done && ctx.Err() == nil; {
		if held := t.holds.on(r); held.lapsed() {
			done = t.seated(ctx, r, try)
		} else {
			done = t.inSingleFile(ctx, r, held, try)
		}
	}
}

// inSingleFile gives up, not done, once the hold has lapsed.
func (t *trip) inSingleFile(ctx context.Context, r route, held hold, try func() error) (done bool) {
	queues := []*semaphore.Weighted{held.backlog, held.file}
	if t.Attended {
		queues = queues[1:]
	}
	for _, queue := range queues {
		if queue.Acquire(ctx, 1) != nil {
			return false
		}
		defer queue.Release(1)
	}
	for held = t.holds.on(r); !done && !held.lapsed() && wait.For(ctx, time.Until(held.until)); held = t.holds.on(r) {
		done = t.seated(ctx, r, try)
	}
	return done
}

// seated is not done if there is a rate limit to wait out.
func (t *trip) seated(ctx context.Context, r route, try func() error) (done bool) {
	if !t.Attended && t.platform != nil {
		if t.backlog.Acquire(ctx, 1) != nil {
			return false
		}
		defer t.backlog.Release(1)
	}
	if ctx.Err() != nil || t.holds.bars(r) {
		return false
	}
	err := try()
	if failed(err, port.RateLimited) {
		t.holds.place(r, port.FailureOf(err).RetryAfter)
		return false
	}
	return true
}
