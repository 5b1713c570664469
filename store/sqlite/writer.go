package sqlite

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"sync"

	"modernc.org/sqlite"

	"towel/store"
)

const (
	largestGroup = 256
	mostCounters = 4096
)

var errClosed = errors.New("the store is closed")

// write is a batch on its way to the disk.
type write struct {
	store.Commit
	session string // set if its wake time is to be written
	refusal error
	done    chan error
}

// writer commits whatever has queued up as one transaction, so that many
// sessions share each sync.
type writer struct {
	db      *sql.DB
	conn    *sql.Conn
	queue   chan *write
	closing sync.RWMutex
	closed  bool
	stopped chan struct{}

	begin, commit, rollback, get, put, putCounter, remove, setWake, clearWake, post, consume *sql.Stmt

	// counters remembers their values, and added which of them the open transaction
	// has yet to write. Each is written once, however many batches add to it.
	counters map[store.Key]int64
	added    map[store.Key]bool
	err      error // the open transaction's first
}

func openWriter(ctx context.Context, path string) (*writer, error) {
	_, _ = sqlite.Fdatasync(true) // where there is none, fsync stays
	db, err := connect(path, "synchronous(FULL)", "cache_size(-2048)", "wal_autocheckpoint(4000)")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	w := &writer{
		db: db, queue: make(chan *write, largestGroup), stopped: make(chan struct{}),
		counters: map[store.Key]int64{}, added: map[store.Key]bool{},
	}
	if err := w.prepare(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	go w.run()
	return w, nil
}

func (w *writer) prepare(ctx context.Context) error {
	version, err := formatVersion(ctx, w.db)
	if err != nil {
		return err
	}
	setup := `PRAGMA journal_mode = WAL;`
	if version == 0 {
		setup += fmt.Sprintf(`BEGIN; %s PRAGMA user_version = %d; COMMIT;`, schema, store.FormatVersion)
	}
	if _, err := w.db.ExecContext(ctx, setup); err != nil {
		return err
	}
	if w.conn, err = w.db.Conn(ctx); err != nil {
		return err
	}
	for statement, text := range w.statements() {
		if *statement, err = w.conn.PrepareContext(ctx, text); err != nil {
			return errors.Join(err, w.conn.Close())
		}
	}
	return nil
}

func (w *writer) statements() map[**sql.Stmt]string {
	return map[**sql.Stmt]string{
		&w.begin:    `BEGIN IMMEDIATE`,
		&w.commit:   `COMMIT`,
		&w.rollback: `ROLLBACK`,
		&w.get:      getRecord,
		&w.put:      `INSERT INTO records VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value`,
		&w.putCounter: `INSERT INTO records (rowid, scope, name, value) VALUES (min(0, (SELECT min(rowid) FROM records)) - 1, ?, ?, ?)
			ON CONFLICT DO UPDATE SET value = excluded.value`,
		&w.remove:    `DELETE FROM records WHERE scope = ? AND name = ?`,
		&w.setWake:   `INSERT INTO wakes VALUES (?, ?) ON CONFLICT DO UPDATE SET at = excluded.at`,
		&w.clearWake: `DELETE FROM wakes WHERE session = ?`,
		&w.post:      `INSERT INTO mail (session, value) VALUES (?, ?)`,
		&w.consume:   `DELETE FROM mail WHERE id = ?`,
	}
}

// submit waits for the outcome even if ctx ends once the write is queued, so
// that no caller is left unsure of it.
func (w *writer) submit(ctx context.Context, next *write) error {
	w.closing.RLock()
	defer w.closing.RUnlock()
	if w.closed {
		return errClosed
	}
	next.done = make(chan error, 1)
	select {
	case w.queue <- next:
		return <-next.done
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *writer) run() {
	defer close(w.stopped)
	for first := range w.queue {
		w.err = nil
		w.exec(w.begin)
		group := []*write{first}
		w.apply(first)
		for len(group) < largestGroup && w.moreQueued() {
			next := <-w.queue
			group = append(group, next)
			w.apply(next)
		}
		for key := range w.added {
			w.flushCounter(key)
		}
		if w.exec(w.commit); w.err != nil {
			_, _ = w.rollback.Exec() // fails only if SQLite has rolled back already
		}
		if w.err != nil || len(w.counters) > mostCounters {
			clear(w.counters)
		}
		for _, each := range group {
			if w.err != nil {
				each.refusal = w.err
			}
			each.done <- each.refusal
		}
	}
}

// moreQueued first lets other goroutines run, which takes no time if there are
// none. Otherwise the processors are busy, and a larger group spares them.
func (w *writer) moreQueued() bool {
	if len(w.queue) == 0 {
		runtime.Gosched()
	}
	return len(w.queue) > 0
}

// apply checks all of a batch's conditions before it writes anything, so that a
// refusal needs no savepoint.
func (w *writer) apply(b *write) {
	if b.refusal = w.check(b.Batch); b.refusal != nil {
		return
	}
	for _, record := range b.Put {
		delete(w.counters, record.Key)
		delete(w.added, record.Key)
		if record.Value == nil {
			w.exec(w.remove, record.Scope, record.Name)
		} else {
			w.exec(w.put, record.Scope, record.Name, record.Value)
		}
	}
	for _, add := range b.Add {
		w.counters[add.Key], w.added[add.Key] = w.counter(add.Key)+add.Delta, true
	}
	for _, mail := range b.Mail {
		w.exec(w.post, mail.Session, mail.Value)
	}
	for _, id := range b.Consumed {
		w.exec(w.consume, id)
	}
	switch {
	case b.session == "":
	case b.Wake.IsZero():
		w.exec(w.clearWake, b.session)
	default:
		w.exec(w.setWake, b.session, b.Wake.UnixMilli())
	}
}

func (w *writer) check(b store.Batch) error {
	for _, expected := range b.Expect {
		if w.flushCounter(expected.Key); !bytes.Equal(w.read(expected.Key), expected.Value) {
			return store.ErrConflict
		}
	}
	for _, add := range b.Add {
		if add.Limit > 0 && w.counter(add.Key)+add.Delta > add.Limit {
			return &store.LimitError{Key: add.Key}
		}
	}
	return nil
}

func (w *writer) counter(key store.Key) int64 {
	value, known := w.counters[key]
	if !known {
		value, _ = strconv.ParseInt(string(w.read(key)), 10, 64) // an absent counter is 0
	}
	return value
}

func (w *writer) flushCounter(key store.Key) {
	if w.added[key] {
		w.exec(w.putCounter, key.Scope, key.Name, strconv.AppendInt(nil, w.counters[key], 10))
		delete(w.added, key)
	}
}

func (w *writer) read(key store.Key) (value []byte) {
	if w.err == nil {
		value, w.err = get(w.get, key)
	}
	return value
}

func (w *writer) exec(statement *sql.Stmt, args ...any) {
	if w.err == nil {
		_, w.err = statement.Exec(args...)
	}
}

func (w *writer) close() error {
	w.closing.Lock()
	defer w.closing.Unlock()
	if w.closed {
		return nil
	}
	w.closed = true
	close(w.queue)
	<-w.stopped
	var errs []error
	for statement := range w.statements() {
		errs = append(errs, (*statement).Close())
	}
	return errors.Join(append(errs, w.conn.Close(), w.db.Close())...)
}
