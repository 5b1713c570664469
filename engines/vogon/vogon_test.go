package vogon_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"towel/bot/sim/simtest"
	"towel/engines"
	"towel/engines/ford"
	"towel/engines/jeltz"
	"towel/engines/vogon"
	"towel/internal/codec"
	"towel/internal/diag"
	"towel/strategies"
)

var registry = engines.NewRegistry(vogon.Engine, ford.Engine, jeltz.Engine)

func TestTranscripts(t *testing.T) { simtest.Run(t, registry, strategies.Files) }

func chain(phases int) fstest.MapFS {
	plan := []byte("phases:\n")
	for i := range phases {
		plan = fmt.Appendf(plan, "  - {name: p%d, worker: ford}\n", i)
	}
	return fstest.MapFS{"strategies/chain.yaml": {Data: plan}}
}

func TestATraceHasThePathAndTheFlagsThatAreNotStale(t *testing.T) {
	s := simtest.New(registry, fstest.MapFS{"strategies/twice.yaml": {Data: []byte(`phases:
  - name: ask
    worker: ford
    decider: { cases: [{ when: no, do: [setFlag: doubted, jumpToPhase: ask] }, { when: yes, do: [] }] }`)}})
	require.NoError(t, s.Start("twice", map[string]any{"goal": "Sure?"}))
	require.NoError(t, s.Reply(s.Calls()[0], "no"))
	require.NoError(t, s.Reply(s.Calls()[0], "yes"))

	root := s.Session().Process(s.Run().Root())
	_, spec := s.Session().Engine(root)
	plan, _ := vogon.PlanOf(spec, new(diag.List))
	require.Equal(t, vogon.Trace{
		Path:  []string{"ask", "ask"},
		Flags: map[string]json.RawMessage{"ask": []byte(`"yes"`), "ask_completed": []byte("true")},
	}, vogon.TraceOf(plan, s.Session().History(root)))
}

func TestTheStateDoesNotGrowWithTheRun(t *testing.T) {
	s := simtest.New(registry, chain(30))
	require.NoError(t, s.Start("chain", map[string]any{"goal": "Go"}))
	for s.Result() == nil {
		require.Less(t, len(s.Session().Process(s.Run().Root()).State), 200)
		require.NoError(t, s.Reply(s.Calls()[0], strings.Repeat("A long result. ", 100)))
	}
	require.Equal(t, engines.Done, s.Result().Outcome)
}

func TestARunKeepsThePlanThatItStartedWith(t *testing.T) {
	files := chain(2)
	s := simtest.New(registry, files)
	require.NoError(t, s.Start("chain", map[string]any{"goal": "Go"}))
	files["strategies/chain.yaml"] = &fstest.MapFile{Data: []byte("phases: [{name: other, tool: deploy}]"), ModTime: s.Now}
	require.NoError(t, s.Reply(s.Calls()[0], "One."))
	require.Equal(t, "p1/answer", s.Label(s.Calls()[0]))
}

func TestAPlanThatCostsNothingIsStillBounded(t *testing.T) {
	for action, reason := range map[string]string{
		`setFlag: {text: "-${flags.text}${flags.text}"}`: "more than 32 MiB",
		`notifyParent: Again.`:                           "without waiting for anything",
	} {
		s := simtest.New(registry, fstest.MapFS{}, strategies.Files)
		const loop = "loop: {maxIterations: 1000, onMaxReached: exit_ok}"
		plan := fmt.Sprintf("phases: [{name: a, %s, subPhases: [{name: b, %[1]s, subPhases: [{name: c, postActions: [%s]}]}]}]", loop, action)
		require.NoError(t, s.Start("vogon", map[string]any{"strategyPlanYaml": plan}))
		require.Contains(t, s.Result().Text, reason)
		require.Less(t, len(s.Posted), 210)
	}
}

// BenchmarkChain steps the engine alone, encoding its state after each phase.
func BenchmarkChain(b *testing.B) {
	for _, phases := range []int{3, 100, 1000} {
		b.Run(fmt.Sprint(phases), func(b *testing.B) {
			s := simtest.New(registry, chain(phases))
			require.NoError(b, s.Start("chain", map[string]any{"goal": "Go"}))
			_, spec := s.Session().Engine(s.Session().Process(s.Run().Root()))
			for b.Loop() {
				p, machine := &engines.Process{Spec: spec, Memo: new(engines.Memo)}, vogon.Engine.New()
				for event := engines.Event(engines.Started{}); event != nil; codec.Encode(machine) {
					effects := machine.Step(p, event)
					p.History, event = append(p.History, effects[0].(engines.Remember).Messages...), nil
					if start, ok := effects[1].(engines.Start); ok {
						event = engines.ChildEnded{Key: start.Key, Result: engines.Succeed("Done.").Result}
					}
				}
			}
		})
	}
}
