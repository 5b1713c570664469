package outbox

import (
	"cmp"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"towel/bot/owner"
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

// hold has its senders go in single file. If all went when it ends, all but one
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

var errHeld error = &port.Failure{Kind: port.RateLimited}

// inTurn calls try once the platform is ready for it, and again for as long as
// that meets a rate limit.
func (t *trip) inTurn(try func() error) error {
	r, err := routeOf(t.Place, t.Kind), errHeld
	for failed(err, port.RateLimited) {
		if held := t.holds.on(r); held.lapsed() {
			err = t.seated(r, try)
		} else {
			err = t.inSingleFile(r, held, try)
		}
	}
	return err
}

// inSingleFile leaves the file, with try still to be done, if the hold lapses.
func (t *trip) inSingleFile(r route, held hold, try func() error) error {
	queues := []*semaphore.Weighted{held.backlog, held.file}
	if t.Attended {
		queues = queues[1:]
	}
	for _, queue := range queues {
		if !t.enter(queue) {
			return owner.ErrRecalled
		}
		defer queue.Release(1)
	}
	err := errHeld
	for held = t.holds.on(r); failed(err, port.RateLimited) && !held.lapsed(); held = t.holds.on(r) {
		if !t.pause(time.Until(held.until)) {
			return owner.ErrRecalled
		}
		// It takes no seat, since a reply would then wait behind all who want one.
		err = t.unlessHeld(r, try)
	}
	return err
}

func (t *trip) seated(r route, try func() error) error {
	if !t.Attended && t.platform != nil {
		if !t.enter(t.backlog) {
			return owner.ErrRecalled
		}
		defer t.backlog.Release(1)
	}
	return t.unlessHeld(r, try)
}

func (t *trip) unlessHeld(r route, try func() error) error {
	if t.holds.bars(r) {
		return errHeld
	}
	err := try()
	if failed(err, port.RateLimited) {
		t.holds.place(r, port.FailureOf(err).RetryAfter)
	}
	return err
}

// enter and pause report false if they have to wait and the trip may not.

func (t *trip) enter(queue *semaphore.Weighted) bool {
	return queue.TryAcquire(1) || queue.Acquire(t.Waiting, 1) == nil
}

func (t *trip) pause(d time.Duration) bool { return d <= 0 || wait.For(t.Waiting, d) }
