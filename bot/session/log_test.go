package session

import (
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"towel/engines"
	"towel/internal/property"
)

// noise is text that does not compress.
func noise(size int) string {
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(rand.Text())
	}
	return text.String()[:size]
}

func TestATranscriptReadsBackWholeAndACommitCostsOnlyWhatWasAdded(t *testing.T) {
	db, threads := newStore(t), 0
	property.Check(t, func(rt *rapid.T) {
		threads++
		id := NewID(strings.Repeat("x", threads))
		var said []engines.Message
		for _, size := range rapid.SliceOfN(rapid.IntRange(1, 3000), 1, 40).Draw(rt, "sizes") {
			s, err := Load(t.Context(), &Env{Store: db}, id)
			require.NoError(rt, err)
			most := size + tailBytes + 512
			if !s.Spread {
				most += mostPacked
			}
			said = append(said, engines.UserText(noise(size)))
			from := rapid.IntRange(0, len(said)-1).Draw(rt, "from")
			require.NoError(rt, s.Step(time.Time{}, func() {
				s.Hear(said[len(said)-1])
				require.Equal(rt, said[from:], s.Transcript(from, len(said)))
			}))
			commit, _ := s.Changes()
			written := 0
			for _, record := range commit.Put {
				written += len(record.Value)
			}
			require.Less(rt, written, most)
			require.NoError(rt, db.Write(t.Context(), commit.Batch))
		}
	})
}
