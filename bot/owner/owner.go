package owner

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"towel/bot/port"
	"towel/bot/session"
	"towel/internal/clock"
	"towel/internal/wait"
	"towel/store"
)

const (
	// mostStrikes is how many owners a session may outlive without progress.
	mostStrikes = 5
	mailAtOnce  = 128
	// modelGrace is how long a draining owner waits for what can be repeated.
	modelGrace  = 2 * time.Second
	releaseTime = 2 * time.Second

	setAsideText = "Towel failed repeatedly while working on this thread, so it has set that work aside. The operator's log has the details."
)

type input struct {
	port.Inbound
	stored chan error
}

type owner struct {
	pool    *Pool
	id      string
	channel string
	nudge   chan struct{}
	// inputs is guarded by the pool's lock, so that an owner can retire without
	// stranding any.
	inputs []input
	// wanted, guarded likewise, says that the store has offered the session again.
	wanted bool
	// line, guarded likewise, is the one in which the owner has a place.
	line string

	mu      sync.Mutex
	results []func()

	ctx      context.Context
	lease    store.Lease
	s        *session.Session
	unacked  []input
	consumed []string
	// committed is the session's serial at the last commit. Only what is
	// numbered up to it may be acted on.
	committed int

	looking map[*session.Arrival]Handler // nil while the look-up runs
	calls   map[*session.Work]*call
	// sending holds, by message key, what recalls each send. recalled is those that have come back.
	sending  map[string]context.CancelFunc
	recalled map[string]bool
	// leaving says that the pool is draining, and has waited long enough for model calls.
	leaving bool
	cosmetics
}

func (o *owner) run() {
	growStack()
	ctx, cancel := context.WithCancel(o.pool.ctx)
	defer cancel()
	o.ctx = ctx
	err := o.own()
	cancel()
	if err != nil && !errors.Is(err, store.ErrHeld) && o.pool.ctx.Err() == nil {
		o.pool.Env.Log.Error("gave up a session", "session", o.id, "error", err)
	}
	if err == nil {
		o.pool.handOn(o)
	}
	o.pool.retire(o, err == nil)
}

func (o *owner) own() (err error) {
	if o.lease, err = o.pool.Store.Acquire(o.ctx, o.id); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, o.release(err)) }()
	if err := o.load(); err != nil {
		return err
	}
	if o.s.Postponed != "" {
		o.s.TakeUp()
		o.committed = 0
	} else if o.s.Busy() {
		if err := o.takeOver(); err != nil {
			return err
		}
	}
	if err = o.work(); err == nil {
		o.s.Leave()
	}
	return err
}

// release gives up the lease. After a failure it first waits, so that the next
// owner does not meet the same one at once.
func (o *owner) release(failure error) (err error) {
	if _, isBug := errors.AsType[*session.PanicError](failure); isBug {
		if err = o.load(); err == nil {
			err = o.strike()
		}
	}
	if failure != nil && !errors.Is(failure, store.ErrLeaseLost) {
		wait.For(o.ctx, time.Second)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(o.ctx), releaseTime)
	defer cancel()
	return errors.Join(err, o.lease.Release(ctx))
}

func (o *owner) load() (err error) {
	o.s, err = session.Load(o.ctx, o.pool.Env, o.id)
	o.s.Cache, o.committed, o.consumed = o.pool.cache, o.s.Serial, nil
	return err
}

// takeOver resumes the work of an owner that died. Sessions that were merely
// beside a fatal one must not share its strikes, so suspects resume apart, and
// a death while one waits does not count against it.
func (o *owner) takeOver() error {
	if o.s.Strikes >= 2 {
		wait.For(o.ctx, rand.N(time.Second<<(o.s.Strikes-1)))
	}
	if err := o.ctx.Err(); err != nil {
		return err
	}
	if err := o.strike(); err != nil {
		return err
	}
	return o.s.Step(clock.Now(), o.s.Recover)
}

// strike counts a death against the session, before it can cause another.
func (o *owner) strike() error {
	err := o.s.Step(clock.Now(), func() {
		o.s.Touch()
		if o.s.Strikes++; o.s.Strikes >= mostStrikes {
			o.setAside()
		}
	})
	if err != nil {
		return err
	}
	return o.commit()
}

func (o *owner) setAside() {
	o.pool.Env.Log.Error("set a session's work aside", "session", o.id, "strikes", o.s.Strikes)
	o.consumed = nil
	mail, err := o.lease.Inbox(o.ctx, mailAtOnce)
	session.Must(err)
	for _, m := range mail {
		o.consumed = append(o.consumed, m.ID)
	}
	o.s.SetAside(setAsideText, len(mail))
}

func (o *owner) work() error {
	var (
		draining = o.pool.draining
		overdue  <-chan time.Time
		mailed   bool
		rung     bool
	)
	tick := newTicker()
	defer tick.Stop()
	for {
		if err := o.turn(mailed); err != nil {
			return err
		}
		if mailed = false; o.idle() {
			return nil
		}
		tick.wind(rung, o.working(), o.s.NextDue)
		switch rung = false; {
		case o.leaving && o.canLeave():
			return o.handOver()
		case o.leaving:
			o.recallSends()
		case len(o.recalled) > 0 && len(o.sending) == 0:
			o.s.Postpone()
			return o.commit()
		default:
			o.giveWay(tick.resting)
		}
		select {
		case <-o.nudge:
		case <-o.lease.Mailed():
			mailed = true
		case <-tick.C:
			o.ticked, rung = true, true
		case <-draining:
			draining, overdue = nil, time.After(modelGrace)
		case <-overdue:
			o.leaving = true
		case <-o.ctx.Done():
			return o.ctx.Err()
		}
	}
}

// turn takes all that has happened, commits it as one step, and acts on it.
func (o *owner) turn(mailed bool) error {
	hadThread := !o.s.Place.NeedsThread()
	err := o.s.Step(clock.Now(), func() {
		o.takeResults()
		o.takeMail(mailed)
		o.takeInputs()
		o.handleArrivals()
		o.s.Expire(o.s.Now)
	})
	if err != nil {
		return err
	}
	// A reply to anything in a new thread finds the session only once that is committed.
	if hadThread {
		o.startSends()
	}
	if canWait := o.s.OnlyReceipts() && len(o.consumed) == 0 && !o.ticked && len(o.calls)+len(o.sending) > 0; !canWait {
		if err := o.commit(); err != nil {
			return err
		}
	}
	if err := o.s.Look(clock.Now(), o.act); err != nil {
		return err
	}
	for _, in := range o.unacked {
		in.stored <- nil
	}
	o.unacked = nil
	return nil
}

// commit keeps trying while the store is down, since the step holds results
// that were paid for. Nothing is acknowledged meanwhile.
func (o *owner) commit() error {
	commit, changed := o.s.Changes()
	if commit.Consumed = o.consumed; !changed && len(o.consumed) == 0 {
		return nil
	}
	attempt := func() (struct{}, error) {
		err := o.lease.Commit(o.ctx, commit)
		if errors.Is(err, store.ErrLeaseLost) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}
	_, err := attempt()
	if err != nil {
		o.pool.Env.Log.Error("cannot commit", "session", o.id, "error", err)
		_, err = backoff.Retry(o.ctx, attempt, backoff.WithBackOff(backoff.NewConstantBackOff(time.Second)), backoff.WithMaxElapsedTime(0))
	}
	if o.committed, o.consumed = o.s.Serial, nil; err == nil {
		o.pool.follow(commit.Mail)
	}
	return err
}

func (o *owner) idle() bool { return !o.s.Busy() && len(o.sending) == 0 && len(o.calls) == 0 }

// working reports whether the owner waits for more than its sends.
func (o *owner) working() bool { return len(o.calls) > 0 || len(o.s.Arrivals) > 0 }

func (o *owner) canLeave() bool {
	for w := range o.calls {
		if w.Tool != nil {
			return false
		}
	}
	return len(o.sending) == 0
}

// handOver leaves work for another owner, who is not to count this as a death.
func (o *owner) handOver() error {
	o.s.Strikes = -1
	o.s.Touch()
	return o.commit()
}

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
