package session_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"towel/bot/port"
	"towel/bot/session"
	"towel/bot/sim"
	"towel/engines"
)

func postedTexts(s *sim.Sim) (texts []string) {
	for _, item := range s.Posted {
		texts = append(texts, item.Message.Text)
	}
	return texts
}

func TestSettingARunAsideKeepsTheMessagesThatWait(t *testing.T) {
	s := newSim()
	require.NoError(t, s.Start("ford", map[string]any{"goal": "Work."}))
	require.NoError(t, s.Do(func(s *session.Session) {
		s.Post(port.Message{Text: "an earlier answer"})
		s.SetAside("set aside", 0)
	}))
	require.Equal(t, []string{"an earlier answer", "set aside"}, postedTexts(s))
}

func TestWithNoOtherSuspectOnlyTheMessageBeingSentIsSetAside(t *testing.T) {
	for mail, want := range [][]string{{"second", "set aside"}, {"first", "second", "set aside"}} {
		s := newSim()
		require.NoError(t, s.Do(func(s *session.Session) {
			s.Post(port.Message{Text: "first"})
			s.Post(port.Message{Text: "second"})
			s.SetAside("set aside", mail)
		}))
		require.Equal(t, want, postedTexts(s))
	}
}

func TestAToolThatWasBeingStoppedWhenTowelDiedIsInTheAudit(t *testing.T) {
	s := newSim()
	require.NoError(t, s.Start("ford", map[string]any{"goal": "Work."}))
	asks := engines.Message{Role: engines.Assistant, Calls: []engines.ToolCall{{ID: "1", Name: "doc_write", Args: "{}"}}}
	require.NoError(t, s.Perform(s.Calls()[0], engines.ModelReplied{Key: "answer", Message: asks}, session.Spend{}))
	require.NoError(t, s.Do(func(in *session.Session) {
		in.Stop(s.Run(), sim.Requester.Actor())
		in.Recover()
	}))
	entries := s.Session().AuditOf(s.Run())
	require.Len(t, entries, 1)
	require.Equal(t, "doc_write", entries[0].Tool)
	require.Equal(t, engines.ToolBroke, entries[0].Failure)
}

func TestAModelCallThatWasBeingStoppedWhenTowelDiedIsLeftToSettleItsCost(t *testing.T) {
	s := newSim()
	require.NoError(t, s.Start("ford", map[string]any{"goal": "Work."}))
	call := s.Calls()[0]
	require.NoError(t, s.Do(func(in *session.Session) {
		in.Stop(s.Run(), sim.Requester.Actor())
		in.Recover()
		require.True(t, call.Going && call.Cancelled)
		in.Performed(call, session.Outcome{Event: engines.ModelFailed{Key: call.Key}, Spent: session.Spend{Tokens: 7}})
	}))
	require.Equal(t, engines.Stopped, s.Result().Outcome)
	require.EqualValues(t, 7, s.Run().Spent.Tokens)
}
