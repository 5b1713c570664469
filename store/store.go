// Package store is what Towel needs of a database: ordered records, atomic
// batches, and leases on sessions. It knows nothing of what the records mean.
package store

import (
	"context"
	"errors"
	"time"
)

// FormatVersion is the version of everything stored, layout and records alike.
const FormatVersion = 1

// Errors that callers act on.
var (
	// ErrHeld means that the session has another owner.
	ErrHeld = errors.New("the session has another owner")
	// ErrLeaseLost means that the lease has expired or was released.
	ErrLeaseLost = errors.New("the lease on the session is lost")
	// ErrConflict means that an Expect did not hold. Nothing was written.
	ErrConflict = errors.New("a record has changed")
	// ErrNewerFormat means that a later release wrote the data.
	ErrNewerFormat = errors.New("the data was written by a newer Towel; upgrade, or restore a backup")
)

// LimitError means that an Add would have passed its limit. Nothing was written.
type LimitError struct{ Key Key }

func (e *LimitError) Error() string { return e.Key.Scope + "/" + e.Key.Name + " is at its limit" }

// Key names a record. A session's records have its id as their scope. Both
// parts are UTF-8 without NUL, and the scope is not empty.
type Key struct{ Scope, Name string }

// Record is a key with a value that is not empty.
type Record struct {
	Key
	Value []byte
}

// Range selects records of one scope, in byte order of their names.
type Range struct {
	Scope   string
	Prefix  string
	After   string // continue past this name, in the direction of the listing
	Limit   int    // 0 is no limit
	Reverse bool
}

// Bounds returns the least name in the range, and one past the greatest.
func (r Range) Bounds() (from, to string) {
	from, to = r.Prefix, r.Prefix+"\xff"
	switch {
	case r.After == "":
	case r.Reverse:
		to = min(to, r.After)
	default:
		from = max(from, r.After+"\x01")
	}
	return from, to
}

// Batch is written whole or not at all, and is durable once written.
type Batch struct {
	// Expect holds values that records must have now; nil expects no record.
	Expect []Record
	// Put writes records in order. A nil value deletes one.
	Put []Record
	Add []Add
	// Mail goes to sessions' inboxes, and makes those sessions ready.
	Mail []Mail
}

// Add changes a counter: a record that holds a decimal number, 0 if absent.
type Add struct {
	Key
	Delta int64
	Limit int64 // if above 0, the sum must not pass it
}

// Mail is input for a session that its sender does not own.
type Mail struct {
	Session string
	ID      string // assigned by the store
	Value   []byte
}

// Reader reads committed records.
type Reader interface {
	// Get returns nil if there is no such record.
	Get(ctx context.Context, key Key) ([]byte, error)
	List(ctx context.Context, r Range) ([]Record, error)
}

// Archive reads a whole store. It works beside a running Towel.
type Archive interface {
	Reader
	// ScopeAfter returns the next scope that has records, or "" past the last.
	ScopeAfter(ctx context.Context, scope string) (string, error)
	// Snapshot visits everything as it was at one moment, while writes go on:
	// records, which may repeat, then mail, oldest first, then wake times.
	Snapshot(ctx context.Context, visit func(Entry) error) error
	Close() error
}

// Entry is one thing in a snapshot. One of its fields is set.
type Entry struct {
	Record *Record
	Mail   *Mail
	Wake   *Wake
}

// Wake is when a session next needs an owner.
type Wake struct {
	Session string
	At      time.Time
}

// Store is a database. It is safe for concurrent use.
//
// If a write fails for any reason other than the errors above, it may still
// have happened.
type Store interface {
	Archive
	Write(ctx context.Context, b Batch) error

	// Acquire leases a session, which need not exist yet, or returns ErrHeld.
	Acquire(ctx context.Context, session string) (Lease, error)
	// Sweep makes ready each unowned session that has mail or whose wake time
	// has come. It costs only what is due.
	Sweep(ctx context.Context, now time.Time) error
	// Ready waits for a session that needs an owner. It is a hint: the session
	// may have found one since, and one that is ignored returns with a Sweep.
	Ready(ctx context.Context) (session string, err error)
}

// Lease is the right to change one session. The store keeps it alive until it
// is released, or until its holder has been dead or frozen for some seconds.
// Check may be called from any goroutine; the rest from one at a time.
type Lease interface {
	// Inbox returns the oldest mail that no commit has consumed.
	Inbox(ctx context.Context, limit int) ([]Mail, error)
	// Mailed signals that the inbox may hold mail, also from before the lease.
	Mailed() <-chan struct{}
	// Commit writes, or returns ErrLeaseLost. After any other failure the same
	// commit must be sent again, and then takes effect once.
	Commit(ctx context.Context, c Commit) error
	// Check returns ErrLeaseLost if the session may have another owner by now.
	// While an outage leaves that unknown, it waits.
	Check(ctx context.Context) error
	// Release ends the lease. If mail is left, the session becomes ready.
	Release(ctx context.Context) error
}

// Commit is one step of a session.
type Commit struct {
	Batch
	// Consumed lists the ids of mail to remove from the inbox.
	Consumed []string
	// Wake is when the session next needs an owner, to the millisecond; zero is
	// never. A session with work in flight gives a time in the past, so that it
	// is taken over if its owner dies.
	Wake time.Time
}
