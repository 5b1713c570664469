package session

import (
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/stretchr/testify/require"

	"towel/store"
	"towel/store/sqlite"
)

func newStore(t *testing.T) *sqlite.Store {
	db, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "towel.db"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

func TestRecordsTravelInTheHeadUntilTheyOutgrowIt(t *testing.T) {
	db, id, text := newStore(t), NewID("thread"), noise(1000)
	var names []string
	for i := range 50 {
		s, err := Load(t.Context(), &Env{Store: db}, id)
		require.NoError(t, err)
		wasSpread := s.Spread
		require.NoError(t, s.Step(time.Time{}, func() {
			var listed []string
			for _, record := range s.records("note/", "") {
				var read string
				require.True(t, s.read(record.Name, &read))
				require.Equal(t, text, read)
				listed = append(listed, record.Name)
			}
			require.Equal(t, names, listed)
			require.False(t, s.read("note/none", new(string)))
			names = append(names, "note/"+strconv.Itoa(100+i))
			s.put(names[i], text)
		}))
		commit, _ := s.Changes()
		require.Equal(t, len(names)*len(text) > mostPacked, s.Spread)
		if !s.Spread {
			require.Len(t, commit.Put, 1)
			require.Less(t, len(commit.Put[0].Value), 2*len(text), "copies of a text take its room once")
		} else if wasSpread {
			require.Len(t, commit.Put, 2)
		}
		require.NoError(t, db.Write(t.Context(), commit.Batch))
	}
}

func TestADamagedHeadIsAnErrorAndNoEmptySession(t *testing.T) {
	db, id := newStore(t), NewID("thread")
	whole := appendSized(appendSized(nil, headName), `{"serial":7}`)
	for _, value := range [][]byte{[]byte(`{"serial":7}`), s2.Encode(nil, nil), s2.Encode(nil, whole[:len(whole)-1])} {
		require.NoError(t, db.Write(t.Context(), store.Batch{Put: []store.Record{{Key: store.Key{Scope: id, Name: headName}, Value: value}}}))
		_, err := Load(t.Context(), &Env{Store: db}, id)
		require.ErrorContains(t, err, "damaged")
	}
}
