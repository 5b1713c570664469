package slartibartfast_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"towel/adapters/rehearsal"
	"towel/bot/session"
	"towel/engines"
	"towel/engines/slartibartfast"
	"towel/internal/property"
)

// Whatever models and people do, a run waits for something or ends in its own
// words, and one that ends well has a whole audit.
func TestAnyCourseOfEventsEndsSoundly(t *testing.T) {
	r := newRig(t, tree(manuals(2)))
	property.Check(t, func(rt *rapid.T) {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(rt, "choice") }
		r.NewThread()
		r.run(pick("slartibartfast", "slartibartfast-draft", "slartibartfast-plan", "magrathea-architect"), map[string]any{"maxRecoveries": pick("0", "2")})
		for range 25 {
			switch calls, result := r.Calls(), r.Result(); {
			case result != nil:
				r.goOn(*result, pick("retry", "Run", "Run again", "Change", "Save as"))
			case pick("stop", "", "", "", "", "", "", "", "", "", "", "") != "":
				require.NoError(rt, r.Do(func(s *session.Session) { s.Stop(r.Sim.Run(), engines.Actor{Name: "requester"}) }))
			case len(calls) > 0:
				r.replyAnyhow(calls[0], pick("", "", "", "", "", "", "fail", "nonsense", assuming, subgoals(""),
					`{"findings": "No.", "unmet": [{"criterion": "cr1", "reason": "No."}]}`))
			default:
				r.answer(pick(append([]string{engines.Yes, engines.No}, r.card().Options...)...))
			}
			r.settle()
		}
	})
}

func (r *rig) replyAnyhow(w *session.Work, text string) {
	if text == "fail" {
		require.NoError(r, r.Perform(w, engines.ModelFailed{Key: w.Key, Reason: "overloaded"}, session.Spend{}))
		return
	}
	if text == "" {
		reply, err := rehearsal.New().Generate(r.Context(), r.request(w), nil)
		require.NoError(r, err)
		text = reply.Message.Text
	}
	require.NoError(r, r.Reply(w, text))
}

func (r *rig) goOn(result engines.Result, how string) {
	require.NotContains(r, result.Text, "fault of its own")
	if audit, _ := slartibartfast.AuditOf(result.Data); result.Outcome == engines.Done && audit.Termination != nil {
		require.Empty(r, dangling(audit))
	}
	for _, action := range result.Actions {
		if action.Label == how {
			r.press(how, "other")
			return
		}
	}
	if result.Outcome == engines.Failed || result.Outcome == engines.Stopped {
		require.NoError(r, r.Do(func(s *session.Session) { s.Retry(r.Sim.Run(), engines.Actor{}) }))
	}
}
