// Package session is the state of one thread: its processes, what they are
// waiting for, and what is yet to be posted. A session is the unit of order and
// of commit. It steps engines and collects what changed; its owner does the I/O.
//
// A Session is used by one goroutine, and its methods only inside Step or Look.
package session

import (
	"context"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"towel/bot/port"
	"towel/engines"
	"towel/store"
)

// Env is what all sessions share.
type Env struct {
	Store     store.Reader
	Library   Library
	Presenter Presenter
	Steward   Steward
	Documents Documents
	// Models and Tools see each call before it may start.
	Models, Tools Guard
	Log           *slog.Logger
}

// Head is the record that holds all of a session that is live. It grows with
// the work under way and not with the past.
type Head struct {
	Place     port.Place         `json:"place"`
	Serial    int                `json:"serial"` // numbers processes, work, items and audit entries
	Thread    Thread             `json:"thread"`
	Seen      seen               `json:"seen"`
	Arrivals  []*Arrival         `json:"arrivals,omitempty"`
	Runs      []*Run             `json:"runs,omitempty"`
	Recent    []string           `json:"recent,omitempty"` // ids of the runs that ended last
	Work      []*Work            `json:"work,omitempty"`
	Outbox    []*Item            `json:"outbox,omitempty"`
	Postings  map[string]Posting `json:"postings,omitempty"`
	Triggered *Triggered         `json:"triggered,omitempty"`
	// Claimants is the queue for a name, holder first, if the session keeps one.
	Claimants []Claimant `json:"claimants,omitempty"`
	// Strikes counts the owners that have died since the session last got anywhere.
	Strikes int `json:"strikes,omitempty"`
	// Watched is when a person last wrote, or the work for them was last seen going
	// on. It is worth no commit of its own.
	Watched time.Time `json:"watched,omitzero"`
	// Postponed names the session's record in PostponedScope, if it has one.
	Postponed string `json:"postponed,omitempty"`
	// Spread says that the other records have outgrown their place inside this one.
	Spread bool `json:"spread,omitempty"`
}

// Session is a thread's state in memory.
type Session struct {
	ID string
	Head
	// Now is the time of the step in progress.
	Now time.Time
	// Cache is set by an owner, which calls Leave in the end.
	Cache *Cache

	env       *Env
	ctx       context.Context
	processes map[string]*Process
	events    []delivery
	// held is the session's other records, by name: all of them or, once they
	// are Spread, those that are yet to be committed.
	held []store.Record

	changed bool
	// receipted says that the head has changed only by deliveries.
	receipted        bool
	changedProcesses []*Process
	batch            store.Batch
	// draft is the key of a streamed reply that the next message takes over.
	draft string
}

var idEncoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// NewID derives a session's id from what began it, so that a redelivery finds
// the same session with no look-up.
func NewID(origin ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(origin, "\x00")))
	return idEncoding.EncodeToString(sum[:8])
}

// NewSessionID returns the id for a session that this one is to begin.
func (s *Session) NewSessionID() string { return NewID(s.ID, strconv.Itoa(s.next())) }

// FirstRunOf returns the id that a session's first run will have.
func FirstRunOf(session string) string { return session + "-1" }

// FileKey names the record that holds an attachment's content.
func FileKey(session string, file engines.File) store.Key {
	return store.Key{Scope: session, Name: "file/" + file.Hash}
}

// IDIn returns the session that a run's, a card's or a button's id belongs to.
func IDIn(id string) (session string, ok bool) {
	session, _, ok = strings.Cut(id, "-")
	_, err := idEncoding.DecodeString(session)
	return session, ok && err == nil && len(session) == idEncoding.EncodedLen(8)
}

// Load reads a session, or returns an empty one. Later reads use ctx too.
func Load(ctx context.Context, env *Env, id string) (*Session, error) {
	s := &Session{ID: id, env: env, ctx: ctx, processes: map[string]*Process{}}
	return s, s.Look(time.Time{}, s.loadHead)
}

// IsNew reports whether the session has never taken any input.
func (s *Session) IsNew() bool { return s.Place.Platform == "" }

// Context bounds the reads that a step makes.
func (s *Session) Context() context.Context { return s.ctx }

// PanicError is a bug met during a step.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string { return fmt.Sprintf("panic: %v\n%s", e.Value, e.Stack) }

// unavailable unwinds a step that cannot read the store.
type unavailable struct{ err error }

// Must abandons the step if a read from the store failed. The session is then
// loaded anew and the step tried again.
func Must(err error) {
	if err != nil {
		panic(unavailable{err})
	}
}

// Step runs change and then everything that follows from it. After an error the
// session is half changed and must be dropped.
func (s *Session) Step(now time.Time, change func()) error {
	return s.Look(now, func() {
		change()
		s.settle()
	})
}

// Look is Step for code that only reads: no process is stepped.
func (s *Session) Look(now time.Time, read func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case unavailable:
			err = cause.err
		default:
			err = &PanicError{cause, debug.Stack()}
		}
	}()
	s.Now = now
	read()
	return nil
}

// OnlyReceipts reports that nothing but deliveries awaits a commit. Those can
// wait for the next one: if they are lost, the messages are looked for.
func (s *Session) OnlyReceipts() bool { return s.receipted && !s.changed }

// Changes returns what the steps since the last call must commit, if anything.
func (s *Session) Changes() (store.Commit, bool) {
	if !s.changed && !s.receipted {
		return store.Commit{Wake: s.wake()}, false
	}
	for _, p := range s.changedProcesses {
		s.put(processName(p.ID), p.record(s))
	}
	s.Thread.Transcript.spill(s, transcriptName, Size)
	s.saveHead()
	commit := store.Commit{Batch: s.batch, Wake: s.wake()}
	s.changed, s.receipted, s.changedProcesses, s.batch = false, false, nil, store.Batch{}
	return commit, true
}

// Busy reports whether the session needs an owner now.
func (s *Session) Busy() bool {
	return len(s.Arrivals) > 0 || len(s.Outbox) > 0 || slices.ContainsFunc(s.Work, func(w *Work) bool { return w.Going })
}

func (s *Session) wake() time.Time {
	if s.Busy() && s.Postponed == "" {
		return time.UnixMilli(1)
	}
	return s.NextDue()
}

// NextDue returns the time of the next timer, deadline or reminder, or zero.
func (s *Session) NextDue() time.Time {
	if w := s.nextDue(); w != nil {
		// Rounded up, because the store keeps milliseconds and must not wake it early.
		return w.due().Add(time.Millisecond).Truncate(time.Millisecond)
	}
	return time.Time{}
}

// Write adds unconditional writes to the step's commit.
func (s *Session) Write(b store.Batch) {
	s.changed = true
	s.batch.Put = append(s.batch.Put, b.Put...)
	s.batch.Add = append(s.batch.Add, b.Add...)
	s.batch.Mail = append(s.batch.Mail, b.Mail...)
}

// Touch records that the caller has changed the Head.
func (s *Session) Touch() { s.changed = true }

func (s *Session) next() int {
	s.changed = true
	s.Serial++
	return s.Serial
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(each T) bool { return each == item })
}

func find[T any](list []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return list[i]
	}
	return nil
}

func filter[T any](list []*T, match func(*T) bool) (matches []*T) {
	for _, item := range list {
		if match(item) {
			matches = append(matches, item)
		}
	}
	return matches
}
