package session_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"towel/bot/session"
)

func TestTheHeadDoesNotGrowWithTheRunsThatHaveEnded(t *testing.T) {
	s := newSim()
	for range 30 {
		require.NoError(t, s.Start("ford", map[string]any{"goal": "Work."}))
		require.NoError(t, s.Reply(s.Calls()[0], "Done."))
		require.NoError(t, s.Do(func(in *session.Session) {
			key, _ := in.ProgressOf(s.Run())
			in.Shown(key, session.Posting{ID: "progress"})
		}))
	}
	require.Len(t, s.Session().Postings, len(s.Session().Recent))
}
