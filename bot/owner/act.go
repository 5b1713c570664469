package owner

import (
	"context"
	"errors"
	"runtime/debug"
	"sync/atomic"
	"time"

	"towel/bot/session"
	"towel/internal/clock"
	"towel/internal/wait"
)

// gathering is how long a result waits for others, which is about what a commit takes.
const gathering = 2 * time.Millisecond

// call is a model call or a tool call in flight.
type call struct {
	cancel  context.CancelFunc
	started time.Time
	draft   atomic.Pointer[string]
}

// spawn does I/O beside the owner. What it returns is run in the owner's next
// step, and so is a panic, which then costs this session alone.
func (o *owner) spawn(do func() (result func())) { o.spawnAmong(nil, do) }

// spawnAmong is spawn for one of several calls that start together, and counts
// it among those that are out. If they end together too, as quick tools do, they
// share a step: a commit for the first would only keep the last one waiting.
func (o *owner) spawnAmong(out *atomic.Int32, do func() (result func())) {
	if out != nil {
		out.Add(1)
	}
	go func() {
		growStack()
		var result func()
		defer func() {
			if cause := recover(); cause != nil {
				bug := &session.PanicError{Value: cause, Stack: debug.Stack()}
				result = func() { panic(bug) }
			}
			if o.ctx.Err() != nil {
				return // cut short by the owner's end, so no outcome at all
			}
			o.mu.Lock()
			o.results = append(o.results, result)
			o.mu.Unlock()
			if out != nil && out.Add(-1) > 0 {
				time.Sleep(gathering)
			}
			wait.Wake(o.nudge)
		}()
		result = do()
	}()
}

func (o *owner) takeResults() {
	o.mu.Lock()
	results := o.results
	o.results = nil
	o.mu.Unlock()
	for _, result := range results {
		result()
	}
}

// act starts what the last commit allows, and cancels what it has withdrawn.
func (o *owner) act() {
	for w, c := range o.calls {
		if w.Cancelled {
			c.cancel()
		}
	}
	out := new(atomic.Int32)
	for _, w := range o.s.Work {
		if w.Going && o.calls[w] == nil {
			o.startCall(w, out)
		}
	}
	if o.s.Attended() && o.working() {
		o.s.Watched = o.s.Now
	}
	if o.wouldStay() && !o.leaving {
		clear(o.recalled)
	}
	o.startSends()
	o.decorate()
}

func (o *owner) startCall(w *session.Work, out *atomic.Int32) {
	ctx, cancel := context.WithCancel(o.ctx)
	c := &call{cancel: cancel, started: o.s.Now}
	var draft func(string)
	if w.Model != nil && w.Model.Stream {
		draft = func(text string) { c.draft.Store(&text) }
	}
	if w.Cancelled {
		cancel()
	}
	perform, isTool := o.pool.Performer.Prepare(o.s, w), w.Tool != nil
	put(&o.calls, w, c)
	o.spawnAmong(out, func() func() {
		defer cancel()
		if isTool {
			if err := o.lease.Check(o.ctx); err != nil {
				return func() { session.Must(err) }
			}
		}
		outcome := perform(ctx, draft)
		return func() {
			delete(o.calls, w)
			o.s.Performed(w, outcome)
		}
	})
}

func (o *owner) startSends() {
	for _, item := range o.s.Sendable() {
		if item.ID > o.committed || o.sending[item.Key] != nil || o.recalled[item.Key] {
			continue
		}
		d := o.delivery(*item)
		o.spawn(func() func() {
			receipt, err := o.pool.Courier.Deliver(o.ctx, d)
			receipt.At = clock.Now()
			return func() {
				if o.returned(item.Key); errors.Is(err, ErrRecalled) {
					put(&o.recalled, item.Key, true)
					o.s.Shown(item.Key, receipt.Posting)
					return
				}
				session.Must(err)
				o.s.Sent(item, receipt)
			}
		})
	}
}

// delivery takes a message's key, which has one send in flight at a time.
func (o *owner) delivery(item session.Item) Delivery {
	waiting, recall := context.WithCancel(o.ctx)
	put(&o.sending, item.Key, recall)
	return Delivery{Item: item, Place: o.s.Place, Posting: o.s.Postings[item.Key], Attended: o.s.Attended(), Waiting: waiting, Check: o.lease.Check}
}

// returned gives the key back.
func (o *owner) returned(key string) {
	o.sending[key]()
	delete(o.sending, key)
}
