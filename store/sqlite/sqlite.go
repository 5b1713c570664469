// Package sqlite is the default store: one file, used by one process.
package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"towel/store"
)

// Values live in a rowid table, so that new ones fill the same few pages
// whatever their keys are. Counters change often, so they are kept together,
// below rowid 0.
const schema = `
CREATE TABLE records (scope TEXT NOT NULL, name TEXT NOT NULL, value BLOB NOT NULL, UNIQUE (scope, name));
CREATE TABLE wakes (session TEXT PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX wakes_by_time ON wakes (at);
CREATE TABLE mail (id INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT NOT NULL, value BLOB NOT NULL);
CREATE INDEX mail_by_session ON mail (session);`

const (
	getRecord   = `SELECT value FROM records WHERE scope = ? AND name = ?`
	listRecords = `SELECT name, value FROM records WHERE scope = ? AND name >= ? AND name < ? ORDER BY name %s LIMIT ?`
)

// ErrInUse means that another process has the file open for writing.
var ErrInUse = errors.New("another Towel is using it; stop that one, or set TOWEL_STORE to a Redis URL to run replicas")

// Store implements store.Store.
type Store struct {
	*Reader
	lock     *flock.Flock
	writer   *writer
	sessions *sessions
}

// Open opens the file, creating it if need be.
func Open(ctx context.Context, path string) (*Store, error) {
	s := &Store{lock: flock.New(path + ".lock"), sessions: newSessions()}
	if err := s.open(ctx, path); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open %s: %w", path, err), s.Close())
	}
	return s, nil
}

func (s *Store) open(ctx context.Context, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if locked, err := s.lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return ErrInUse
	}
	// SQLite would create the file readable by all, and it holds conversations.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	if s.writer, err = openWriter(ctx, path); err != nil {
		return err
	}
	if s.Reader, err = OpenReader(ctx, path); err != nil {
		return err
	}
	mailed, err := column[string](ctx, s.db, `SELECT session FROM mail GROUP BY session ORDER BY min(id)`)
	s.sessions.notify(mailed...)
	return err
}

// Write implements store.Store.
func (s *Store) Write(ctx context.Context, b store.Batch) error {
	return s.write(ctx, &write{Commit: store.Commit{Batch: b}})
}

func (s *Store) write(ctx context.Context, w *write) error {
	if err := s.writer.submit(ctx, w); err != nil {
		return err
	}
	for _, mail := range w.Mail {
		s.sessions.notify(mail.Session)
	}
	return nil
}

// Close waits for the write in progress and closes the file.
func (s *Store) Close() error {
	var errs []error
	if s.Reader != nil {
		errs = append(errs, s.Reader.Close())
	}
	if s.writer != nil {
		errs = append(errs, s.writer.close())
	}
	return errors.Join(append(errs, s.lock.Unlock())...)
}

// Reader implements store.Archive.
type Reader struct {
	db                         *sql.DB
	get, ascending, descending *sql.Stmt
}

// OpenReader opens an existing file for reading.
func OpenReader(ctx context.Context, path string) (*Reader, error) {
	db, err := connect(path, "query_only(1)", "cache_size(-512)")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(runtime.GOMAXPROCS(0))
	db.SetMaxIdleConns(runtime.GOMAXPROCS(0))
	r := &Reader{db: db}
	_, err = formatVersion(ctx, db)
	prepare := func(text string) (statement *sql.Stmt) {
		if err == nil {
			statement, err = db.PrepareContext(ctx, text)
		}
		return statement
	}
	r.get, r.ascending, r.descending = prepare(getRecord), prepare(fmt.Sprintf(listRecords, "ASC")), prepare(fmt.Sprintf(listRecords, "DESC"))
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return r, nil
}

// Get implements store.Reader.
func (r *Reader) Get(_ context.Context, key store.Key) ([]byte, error) {
	return get(r.get, key)
}

// get takes no context, since watching one costs more than the look-up.
func get(statement *sql.Stmt, key store.Key) (value []byte, err error) {
	err = statement.QueryRow(key.Scope, key.Name).Scan(&value)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return value, err
}

// List implements store.Reader.
func (r *Reader) List(ctx context.Context, want store.Range) ([]store.Record, error) {
	from, to := want.Bounds()
	statement := r.ascending
	if want.Reverse {
		statement = r.descending
	}
	rows, err := statement.QueryContext(ctx, want.Scope, from, to, cmp.Or(want.Limit, -1))
	if err != nil {
		return nil, err
	}
	return collect(rows, func(record *store.Record) []any {
		record.Scope = want.Scope
		return []any{&record.Name, &record.Value}
	})
}

// Close closes the reader's connections.
func (r *Reader) Close() error { return r.db.Close() }

func connect(path string, pragmas ...string) (*sql.DB, error) {
	options := url.Values{"mode": {"rw"}, "_pragma": slices.Concat([]string{"busy_timeout(5000)"}, pragmas)}
	escaped := strings.NewReplacer("%", "%25", "?", "%3f", "#", "%23").Replace(filepath.ToSlash(path))
	return sql.Open("sqlite", "file:"+escaped+"?"+options.Encode())
}

func formatVersion(ctx context.Context, db *sql.DB) (version int, err error) {
	if err = db.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&version); err == nil && version > store.FormatVersion {
		err = store.ErrNewerFormat
	}
	return version, err
}

type querier interface {
	QueryContext(ctx context.Context, statement string, args ...any) (*sql.Rows, error)
}

func each[T any](ctx context.Context, db querier, columns func(*T) []any, visit func(T) error, statement string, args ...any) error {
	rows, err := db.QueryContext(ctx, statement, args...)
	if err != nil {
		return err
	}
	return scan(rows, columns, visit)
}

// scan reads each row into the fields that columns points out, and visits it.
func scan[T any](rows *sql.Rows, columns func(*T) []any, visit func(T) error) error {
	defer rows.Close()
	for rows.Next() {
		var row T
		if err := rows.Scan(columns(&row)...); err != nil {
			return err
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return rows.Err()
}

func collect[T any](rows *sql.Rows, columns func(*T) []any) (all []T, err error) {
	err = scan(rows, columns, func(row T) error {
		all = append(all, row)
		return nil
	})
	return all, err
}

func query[T any](ctx context.Context, db querier, columns func(*T) []any, statement string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, statement, args...)
	if err != nil {
		return nil, err
	}
	return collect(rows, columns)
}

func mailColumns(m *store.Mail) []any { return []any{&m.Session, &m.ID, &m.Value} }

func column[T any](ctx context.Context, db *sql.DB, statement string, args ...any) ([]T, error) {
	return query(ctx, db, func(value *T) []any { return []any{value} }, statement, args...)
}
