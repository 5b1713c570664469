package sqlite

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"towel/internal/wait"
	"towel/store"
)

// mostSwept bounds the memory that a sweep takes; the rest come with the next.
const mostSwept = 20_000

// sessions coordinates owners in memory. The file lock admits one process, so
// its leases end with it and need not be stored.
type sessions struct {
	mu      sync.Mutex
	leases  map[string]*lease
	mailed  map[string]bool // unowned, with mail
	ready   []string
	isReady map[string]bool
	wakeUp  chan struct{}
}

func newSessions() *sessions {
	return &sessions{
		leases: map[string]*lease{}, mailed: map[string]bool{}, isReady: map[string]bool{},
		wakeUp: make(chan struct{}, 1),
	}
}

// notify tells each session's owner, or its next one, that it has mail.
func (s *sessions) notify(ids ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range ids {
		if l, owned := s.leases[id]; owned {
			l.unread.Store(true)
			wait.Wake(l.mailed)
		} else {
			s.mailed[id] = true
			s.offer(id)
		}
	}
}

func (s *sessions) offer(id string) {
	if s.leases[id] == nil && !s.isReady[id] {
		s.isReady[id], s.ready = true, append(s.ready, id)
		wait.Wake(s.wakeUp)
	}
}

func (s *sessions) take() (id string, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.ready) == 0 {
		return "", false
	}
	id, s.ready = s.ready[0], s.ready[1:]
	delete(s.isReady, id)
	if len(s.ready) > 0 {
		wait.Wake(s.wakeUp)
	}
	return id, true
}

// Ready implements store.Store.
func (s *Store) Ready(ctx context.Context) (string, error) {
	for {
		if id, ok := s.sessions.take(); ok {
			return id, nil
		}
		select {
		case <-s.sessions.wakeUp:
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

// Sweep implements store.Store.
func (s *Store) Sweep(ctx context.Context, now time.Time) error {
	due, err := column[string](ctx, s.db, `SELECT session FROM wakes WHERE at <= ? ORDER BY at LIMIT ?`, now.UnixMilli(), mostSwept)
	s.sessions.mu.Lock()
	defer s.sessions.mu.Unlock()
	for _, id := range due {
		s.sessions.offer(id)
	}
	for id := range s.sessions.mailed {
		s.sessions.offer(id)
	}
	return err
}

// Acquire implements store.Store.
func (s *Store) Acquire(_ context.Context, session string) (store.Lease, error) {
	s.sessions.mu.Lock()
	defer s.sessions.mu.Unlock()
	if s.sessions.leases[session] != nil {
		return nil, store.ErrHeld
	}
	l := &lease{store: s, session: session, mailed: make(chan struct{}, 1)}
	if s.sessions.mailed[session] {
		delete(s.sessions.mailed, session)
		l.unread.Store(true)
		wait.Wake(l.mailed)
	}
	s.sessions.leases[session] = l
	return l, nil
}

type lease struct {
	store      *Store
	session    string
	mailed     chan struct{}
	unread     atomic.Bool // there may be mail that Inbox has not returned
	unconsumed int         // of what Inbox last returned
	released   atomic.Bool
	wake       *time.Time // as last committed
}

func (l *lease) Mailed() <-chan struct{} { return l.mailed }

func (l *lease) Inbox(ctx context.Context, limit int) ([]store.Mail, error) {
	l.unread.Store(false)
	mail, err := query(ctx, l.store.db, mailColumns,
		`SELECT session, id, value FROM mail WHERE session = ? ORDER BY id LIMIT ?`, l.session, limit)
	if l.unconsumed = len(mail); err != nil || len(mail) == limit {
		l.store.sessions.notify(l.session)
	}
	return mail, err
}

func (l *lease) Commit(ctx context.Context, c store.Commit) error {
	if err := l.Check(ctx); err != nil {
		return err
	}
	w := &write{Commit: c}
	if l.wake == nil || !l.wake.Equal(c.Wake) {
		w.session = l.session
	}
	if err := l.store.write(ctx, w); err != nil {
		return err
	}
	l.wake, l.unconsumed = &w.Wake, l.unconsumed-len(c.Consumed)
	return nil
}

func (l *lease) Check(context.Context) error {
	if l.released.Load() {
		return store.ErrLeaseLost
	}
	return nil
}

func (l *lease) Release(context.Context) error {
	if l.released.Swap(true) {
		return nil
	}
	s := l.store.sessions
	s.mu.Lock()
	delete(s.leases, l.session)
	s.mu.Unlock()
	if l.unread.Load() || l.unconsumed > 0 {
		s.notify(l.session)
	}
	return nil
}
