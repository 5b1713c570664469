package prose_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"towel/internal/prose"
)

func TestJoinLeavesOutWhatIsEmptyAndChangesNoPart(t *testing.T) {
	parts := []string{"", "a", "", "b"}
	require.Equal(t, "a · b", prose.Join(" · ", parts...))
	require.Equal(t, []string{"", "a", "", "b"}, parts)
}

func TestCutWordCutsAtAnySpace(t *testing.T) {
	word, rest := prose.CutWord(" run\u00a0 release now\n")
	require.Equal(t, []string{"run", "release now"}, []string{word, rest})
}

func TestShortenCountsCharactersAndItsOwnMark(t *testing.T) {
	require.Equal(t, "größe x", prose.Shorten("größe\n\tx", 7))
	require.Equal(t, "größe…", prose.Shorten("größe\n\tx", 6))
}
