package session_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"towel/bot/models"
	"towel/bot/port"
	"towel/bot/session"
	"towel/bot/sim"
	"towel/bot/sim/simtest"
	"towel/engines"
	"towel/engines/ford"
	"towel/engines/jeltz"
)

func newSim() *sim.Sim {
	return simtest.New(engines.NewRegistry(ford.Engine, ford.Arthur, jeltz.Engine), fstest.MapFS{})
}

func TestEachCallOfALongConversationReadsBackAsItWasSent(t *testing.T) {
	s := newSim()
	var (
		sent    []port.Request
		replies []string
	)
	reply := func(crowded bool) {
		w := s.Calls()[0]
		request, err := s.Request(w)
		require.NoError(t, err)
		sent, replies = append(sent, request), append(replies, fmt.Sprint(len(sent), strings.Repeat(" word", 100)))
		message := engines.Message{Role: engines.Assistant, Text: replies[len(replies)-1]}
		require.NoError(t, s.Perform(w, engines.ModelReplied{Key: w.Key, Message: message, Crowded: crowded}, session.Spend{Tokens: int64(len(sent))}))
	}
	for turn := range 40 {
		require.NoError(t, s.Do(func(s *session.Session) {
			s.Hear(engines.UserText(fmt.Sprint("question ", turn)))
			s.Prompt(sim.Requester)
		}))
		for len(s.Calls()) > 0 {
			reply(turn%15 == 10)
		}
	}

	host := s.Session().Process(s.Session().Thread.Host)
	calls := s.Session().CallsOf(host)
	require.Len(t, calls, 42, "two summaries beside the answers")
	for i, call := range calls {
		require.Equal(t, replies[i], call.Reply.Text)
		require.EqualValues(t, i+1, call.Spent.Tokens)
		require.Len(t, call.Messages, len(sent[i].Messages))
		for j, m := range call.Messages {
			require.True(t, strings.HasSuffix(sent[i].Messages[j].Text, m.Text))
		}
		system, err := models.SystemPrompt(nil, s.Session(), host, call)
		require.NoError(t, err)
		require.Equal(t, sent[i].System, system)
	}
}

func TestAFailureAndAReplyThatNoEngineRemembersAreKeptWithTheirTimes(t *testing.T) {
	s := newSim()
	began := s.Now
	require.NoError(t, s.Start("jeltz", map[string]any{"goal": "Count."}))
	require.NoError(t, s.Wait(time.Second))
	require.NoError(t, s.Perform(s.Calls()[0], engines.ModelFailed{Key: "answer", Reason: "It is down."}, session.Spend{}))
	require.NoError(t, s.Do(func(in *session.Session) { in.Retry(s.Run(), engines.Actor{}) }))
	require.NoError(t, s.Wait(time.Second))
	require.NoError(t, s.Reply(s.Calls()[0], `Here: {"n":1}`))

	root := s.Session().Process(s.Run().Root())
	require.WithinDuration(t, began, root.Began, 0)
	require.WithinDuration(t, began.Add(2*time.Second), root.Finished, 0)
	calls := s.Session().CallsOf(root)
	require.Len(t, calls, 2)
	require.WithinDuration(t, began.Add(time.Second), calls[0].Ended, 0)
	require.Equal(t, "It is down.", calls[0].Failure)
	require.Nil(t, calls[0].Reply)
	require.Equal(t, `Here: {"n":1}`, calls[1].Reply.Text)
}
