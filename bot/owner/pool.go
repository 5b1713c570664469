// Package owner runs sessions. A session has an owner, one goroutine holding its
// lease, only while it has something to do. The owner steps it, commits, and
// then starts the calls and sends that the commit allows.
package owner

import (
	"context"
	"errors"
	"sync"
	"time"

	"towel/bot/port"
	"towel/bot/session"
	"towel/internal/clock"
	"towel/internal/wait"
	"towel/store"
)

// Reception decides what input means.
type Reception interface {
	// Wants reports whether input is any of the session's business.
	Wants(s *session.Session, in port.Inbound) bool
	// Urgent reports whether input may overtake what arrived before it.
	Urgent(in port.Inbound) bool
	// Prepare returns the handler of input or, if that needs a look-up, the look-up.
	Prepare(s *session.Session, in port.Inbound) (Handler, Lookup)
}

// Handler lets input take effect.
type Handler = func(*session.Session)

// Lookup asks a platform what a Handler needs to know.
type Lookup = func(context.Context) Handler

// Performer makes model calls and tool calls.
type Performer interface {
	// Prepare reads what a call needs out of the session. The call reports a
	// reply's text so far to draft, which is nil if nobody may see it.
	Prepare(s *session.Session, w *session.Work) (call func(ctx context.Context, draft func(string)) session.Outcome)
}

// Courier gets messages to platforms.
type Courier interface {
	// Deliver tries until an item is delivered or must be given up. It fails
	// only if ctx ends, the lease is lost or the delivery is recalled.
	Deliver(ctx context.Context, d Delivery) (session.Receipt, error)
	// Show tries once, if the platform's quota has room, and reports whether the
	// message is now up to date.
	Show(ctx context.Context, d Delivery) (session.Posting, bool)
	// Working shows or hides that a message is being answered.
	Working(ctx context.Context, place port.Place, messageID string, on bool)
}

// Delivery is an item with all that sending it takes.
type Delivery struct {
	session.Item
	Place   port.Place
	Posting session.Posting
	// Attended says that somebody is likely to be watching. Other messages give way to it.
	Attended bool
	// Waiting ends to recall the delivery. That cuts no request short, only a wait.
	Waiting context.Context
	// Check must pass before each request to the platform.
	Check func(context.Context) error
}

// ErrRecalled comes with a receipt that says whether the message must be looked for.
var ErrRecalled = errors.New("the delivery was recalled")

// Config is what a Pool works with.
type Config struct {
	Store     store.Store
	Env       *session.Env
	Reception Reception
	Performer Performer
	Courier   Courier
	// MostActive bounds the sessions in memory. Further input waits in the store.
	// One channel gets an eighth directly and the store's backlog three quarters,
	// so that a flood leaves room for everyone else.
	MostActive int
}

// mostQueued bounds the input that waits in memory for one session.
const mostQueued = 64

// Pool is the owners in this process.
type Pool struct {
	Config
	// ctx ends the owners outright; draining asks them to leave when they can.
	ctx      context.Context
	abort    context.CancelFunc
	draining chan struct{}
	vacancy  chan struct{}
	running  sync.WaitGroup
	cache    *session.Cache

	mu     sync.Mutex
	owners map[string]*owner
	// byChannel counts the owners that input has started.
	byChannel tally
	// places counts the owners in each line.
	places tally
	// rest is closed when the last owner leaves.
	rest   chan struct{}
	closed bool
}

// tally holds no zeros.
type tally map[string]int

func (t tally) drop(key string) {
	if t[key]--; t[key] == 0 {
		delete(t, key)
	}
}

// NewPool returns a pool that takes input at once. Run gives it stored work too.
func NewPool(config Config) *Pool {
	p := &Pool{
		Config: config, owners: map[string]*owner{}, byChannel: tally{}, places: tally{},
		draining: make(chan struct{}), vacancy: make(chan struct{}, 1), cache: session.NewCache(),
	}
	p.ctx, p.abort = context.WithCancel(context.Background())
	return p
}

// Submit returns once input is stored. If this process can own the session,
// storing it and its first step share one commit.
func (p *Pool) Submit(ctx context.Context, id string, in port.Inbound) error {
	in.StoredAt = clock.Now()
	if stored := p.hand(id, in); stored != nil {
		select {
		case err := <-stored:
			if !errors.Is(err, errNotTaken) {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return p.Store.Write(ctx, store.Batch{Mail: []store.Mail{session.Mail{Inbound: in}.To(id)}})
}

// errNotTaken means that an owner did not get as far as committing some input.
var errNotTaken = errors.New("the session did not take the input")

func (p *Pool) hand(id string, in port.Inbound) (stored chan error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	o := p.owners[id]
	switch {
	case p.closed, o != nil && len(o.inputs) >= mostQueued:
		return nil
	case o == nil && p.full(in.Place.Channel) && !p.Reception.Urgent(in):
		return nil
	case o == nil:
		o = p.start(id, in.Place.Channel)
	}
	stored = make(chan error, 1)
	o.inputs = append(o.inputs, input{in, stored})
	wait.Wake(o.nudge)
	return stored
}

func (p *Pool) full(channel string) bool {
	return len(p.owners) >= p.MostActive || p.byChannel[channel] > p.MostActive/8
}

func (p *Pool) start(id, channel string) *owner {
	o := &owner{pool: p, id: id, channel: channel, nudge: make(chan struct{}, 1)}
	p.owners[id] = o
	p.byChannel[channel]++
	p.running.Go(o.run)
	return o
}

// retire takes an owner out of the pool. Input that came as it left goes to a
// new owner or, after a failure, to the store.
func (p *Pool) retire(o *owner, well bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.owners, o.id)
	p.byChannel.drop(o.channel)
	p.vacate(o)
	if !well || p.closed {
		for _, in := range append(o.unacked, o.inputs...) {
			in.stored <- errNotTaken
		}
		o.inputs = nil
	}
	if !p.closed && (len(o.inputs) > 0 || o.wanted) {
		p.start(o.id, o.channel).inputs = o.inputs
	}
	if wait.Wake(p.vacancy); len(p.owners) == 0 && p.rest != nil {
		close(p.rest)
		p.rest = nil
	}
}

// AtRest waits until no session has work in flight.
func (p *Pool) AtRest(ctx context.Context) error {
	p.mu.Lock()
	if len(p.owners) > 0 && p.rest == nil {
		p.rest = make(chan struct{})
	}
	rest := p.rest
	p.mu.Unlock()
	if rest == nil {
		return nil
	}
	select {
	case <-rest:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Active returns the number of sessions in memory.
func (p *Pool) Active() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.owners)
}

// Run takes on the sessions that the store says are ready, until ctx ends.
func (p *Pool) Run(ctx context.Context) {
	for ctx.Err() == nil {
		if p.crowded() {
			select {
			case <-p.vacancy:
			case <-ctx.Done():
			}
			continue
		}
		id, err := p.Store.Ready(ctx)
		if err != nil {
			if ctx.Err() == nil {
				p.Env.Log.Error("cannot ask the store for work", "error", err)
				wait.For(ctx, time.Second)
			}
			continue
		}
		p.takeOn(id)
	}
}

func (p *Pool) crowded() bool { return p.Active() > p.MostActive*3/4 }

func (p *Pool) takeOn(id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if o := p.owners[id]; o != nil {
		o.wanted = true
	} else if !p.closed {
		p.start(id, "")
	}
}

// follow takes on the sessions that mail went to, without waiting for the store
// to offer them, so that the pool is never at rest while mail is on its way.
func (p *Pool) follow(sent []store.Mail) {
	for _, mail := range sent {
		if !p.crowded() {
			p.takeOn(mail.Session)
		}
	}
}

// Close takes on no more sessions and hands over those it has. Tool calls and
// sends get until ctx ends to finish, because cutting one off leaves doubt.
func (p *Pool) Close(ctx context.Context) {
	p.mu.Lock()
	if !p.closed {
		p.closed = true
		close(p.draining)
	}
	p.mu.Unlock()
	defer p.abort()
	defer context.AfterFunc(ctx, p.abort)()
	p.running.Wait()
}
