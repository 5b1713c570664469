package ford_test

import (
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"towel/bot/session"
	"towel/bot/sim"
	"towel/bot/sim/simtest"
	"towel/engines"
	"towel/engines/ford"
)

func TestTranscripts(t *testing.T) { simtest.Run(t, engines.NewRegistry(ford.Engine, ford.Arthur)) }

// talk says something to Arthur, and returns the first model call that follows.
func talk(t *testing.T, s *sim.Sim, text string) *session.Work {
	require.NoError(t, s.Do(func(s *session.Session) {
		s.Hear(engines.UserText(text))
		s.Prompt(sim.Requester)
	}))
	return s.Calls()[0]
}

func longConversation(t *testing.T) (s *sim.Sim, next *session.Work) {
	s = simtest.New(engines.NewRegistry(ford.Arthur), fstest.MapFS{})
	for turn := range 100 {
		call := talk(t, s, fmt.Sprint("question ", turn))
		require.Equal(t, "answer", call.Key)
		require.NoError(t, s.Reply(call, fmt.Sprint("answer ", turn)))
	}
	return s, talk(t, s, "one more")
}

func TestALongConversationIsSummarisedWhateverTheWindow(t *testing.T) {
	s, call := longConversation(t)
	require.Equal(t, "summary", call.Key)
	require.NoError(t, s.Reply(call, "The notes."))
	request, err := s.Request(s.Calls()[0])
	require.NoError(t, err)
	require.Len(t, request.Messages, 51)
	require.Contains(t, request.Messages[0].Text, "The notes.")
	require.Equal(t, "answer 75", request.Messages[1].Text)
	require.Equal(t, "one more", request.Messages[50].Text)
}

func TestALongConversationGoesOnIfItCannotBeSummarised(t *testing.T) {
	s, call := longConversation(t)
	require.NoError(t, s.Perform(call, engines.ModelFailed{Key: call.Key, Reason: "Blocked."}, session.Spend{}))
	require.NoError(t, s.Reply(s.Calls()[0], "The answer."))
	require.Equal(t, "The answer.", s.Result().Text)

	turns := 0
	for call = talk(t, s, "more"); call.Key != "summary"; call = talk(t, s, "more") {
		require.NoError(t, s.Reply(call, "More."))
		turns++
	}
	require.Equal(t, 50, turns, "a summary is not paid for again at each turn")
}
