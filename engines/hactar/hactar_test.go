package hactar_test

import (
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"towel/adapters/script"
	"towel/adapters/script/scripttest"
	"towel/bot/library"
	"towel/bot/port"
	"towel/bot/session"
	"towel/bot/sim"
	"towel/bot/sim/simtest"
	"towel/bot/tools"
	"towel/engines"
	"towel/engines/ford"
	"towel/engines/hactar"
	"towel/engines/jeltz"
	"towel/engines/vogon"
	"towel/engines/zaphod"
	"towel/recipes"
	"towel/strategies"
)

func TestMain(m *testing.M) { scripttest.Main(m) }

var registry = engines.NewRegistry(hactar.Engine, ford.Engine, jeltz.Engine, vogon.Engine, zaphod.Engine)

func TestTranscripts(t *testing.T) {
	simtest.RunWith(t, registry, func(toolbox *tools.Registry) {
		runner := script.NewRunner()
		t.Cleanup(func() { require.NoError(t, runner.Close()) })
		runner.Simulate(toolbox)
	}, strategies.Files)
}

// A closed runner keeps no child, so each step replays the journal as after a restart.
func TestReplayingAtEveryStepChangesNothing(t *testing.T) {
	runner := script.NewRunner()
	require.NoError(t, runner.Close())
	simtest.RunWith(t, registry, runner.Simulate, strategies.Files)
}

// newThread has the script ship, and a tool deploy that the admin approves.
func newThread(t *testing.T, source string) *sim.Sim {
	runner, toolbox := script.NewRunner(), new(tools.Registry)
	t.Cleanup(func() { require.NoError(t, runner.Close()) })
	runner.Simulate(toolbox)
	toolbox.Add(tools.Tool{Tool: &port.Tool{
		ToolSpec:   tools.Spec("deploy", "Deploys.", ""),
		ToolPolicy: port.ToolPolicy{Labels: []string{tools.Worker}, Policy: recipes.Policy{Approvers: []string{"admin"}}},
	}})
	files := fstest.MapFS{"scripts/ship.js": {Data: []byte(source)}}
	return sim.New(library.Config{Engines: registry, Folders: []library.Folder{{FS: files}}, Bundled: []fs.FS{recipes.Files}}, toolbox)
}

func TestStoppingAndRetryingDoesNotGetPastAToolsApprovers(t *testing.T) {
	s := newThread(t, `vance.tools.call("deploy")`)
	require.NoError(t, s.Start("hactar", map[string]any{"scriptRef": "ship"}))
	require.NoError(t, s.Do(func(thread *session.Session) { thread.Stop(s.Run(), sim.Requester.Actor()) }))
	require.NoError(t, s.Do(func(thread *session.Session) { thread.Retry(s.Run(), sim.Requester.Actor()) }))
	card := s.Session().Cards()[0].Card
	require.Contains(t, card.Title, "Did it take effect?")
	require.Equal(t, []string{"admin"}, card.Approvers)

	var audited []string
	for _, entry := range s.Session().AuditOf(s.Run()) {
		audited = append(audited, entry.Tool)
	}
	require.Equal(t, []string{""}, audited, "the withdrawn card is on record, and the engine's own steps are not")
}

func TestAScriptThatWasStoppedBeforeItBeganStillBindsItsWorkers(t *testing.T) {
	s := newThread(t, `vance.process.spawn({ recipe: "ford", goal: "Deploy." })`)
	require.NoError(t, s.Do(func(thread *session.Session) {
		run, _ := thread.StartRun(session.Request{
			Recipe: "hactar", Params: map[string]any{"scriptRef": "ship", "scriptAllowedTools": "lookup"}, Caller: recipes.Person, Requester: sim.Requester,
		})
		thread.Stop(run, sim.Requester.Actor())
	}))
	require.NoError(t, s.Do(func(thread *session.Session) { thread.Retry(s.Run(), sim.Requester.Actor()) }))
	request, err := s.Request(s.Calls()[0])
	require.NoError(t, err)
	require.Empty(t, request.Tools)
}
