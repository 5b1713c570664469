package sqlite

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/store"
	"towel/store/storetest"
)

func TestSuite(t *testing.T) {
	storetest.Run(t, func(t *testing.T) func() (store.Store, error) {
		path := filepath.Join(t.TempDir(), "a folder?#%", "towel.db")
		return func() (store.Store, error) { return Open(t.Context(), path) }
	})
}

func BenchmarkSweep(b *testing.B) {
	s, _ := openNew(b)
	storetest.Sweeps(b, s)
}

func openNew(t testing.TB) (s *Store, path string) {
	path = filepath.Join(t.TempDir(), "towel.db")
	s, err := Open(t.Context(), path)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s, path
}

var key = store.Key{Scope: "scope", Name: "name"}

func TestAFileHasOneWriterAndAnyReaders(t *testing.T) {
	s, path := openNew(t)
	_, err := Open(t.Context(), path)
	require.ErrorIs(t, err, ErrInUse)

	require.NoError(t, s.Write(t.Context(), store.Batch{Add: []store.Add{{Key: key, Delta: 7}}}))
	r, err := OpenReader(t.Context(), path)
	require.NoError(t, err)
	defer r.Close()
	value, err := r.Get(t.Context(), key)
	require.NoError(t, err)
	require.Equal(t, "7", string(value))
}

func TestNewerDataIsRefusedAndLeftAlone(t *testing.T) {
	s, path := openNew(t)
	_, err := s.writer.conn.ExecContext(t.Context(), `PRAGMA user_version = 999`)
	require.NoError(t, err)
	require.NoError(t, s.Close())
	before, err := os.ReadFile(path)
	require.NoError(t, err)

	_, err = Open(t.Context(), path)
	require.ErrorIs(t, err, store.ErrNewerFormat)
	_, err = OpenReader(t.Context(), path)
	require.ErrorIs(t, err, store.ErrNewerFormat)
	after, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, before, after)
}

func TestAFullDiskRefusesACommitWholeUntilThereIsRoom(t *testing.T) {
	s, _ := openNew(t)
	l, err := s.Acquire(t.Context(), "session")
	require.NoError(t, err)
	commit := store.Commit{Batch: store.Batch{
		Put: []store.Record{{Key: store.Key{Scope: "scope", Name: "large"}, Value: bytes.Repeat([]byte("x"), 1<<20)}},
		Add: []store.Add{{Key: key, Delta: 1}},
	}}

	_, err = s.writer.conn.ExecContext(t.Context(), `PRAGMA max_page_count = 20`)
	require.NoError(t, err)
	require.ErrorContains(t, l.Commit(t.Context(), commit), "disk is full")

	_, err = s.writer.conn.ExecContext(t.Context(), `PRAGMA max_page_count = 20000`)
	require.NoError(t, err)
	require.NoError(t, l.Commit(t.Context(), commit))
	value, err := s.Get(t.Context(), key)
	require.NoError(t, err)
	require.Equal(t, "1", string(value))
}
