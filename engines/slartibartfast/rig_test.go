package slartibartfast_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"towel/adapters/authoring"
	"towel/adapters/rehearsal"
	"towel/adapters/script"
	"towel/adapters/script/scripttest"
	"towel/bot/documents"
	"towel/bot/library"
	"towel/bot/port"
	"towel/bot/session"
	"towel/bot/sim"
	"towel/bot/sim/simtest"
	"towel/bot/tools"
	"towel/engines"
	"towel/engines/benjy"
	"towel/engines/ford"
	"towel/engines/hactar"
	"towel/engines/jeltz"
	"towel/engines/marvin"
	"towel/engines/slartibartfast"
	"towel/engines/vogon"
	"towel/engines/zaphod"
	"towel/internal/codec"
	"towel/recipes"
	"towel/store/sqlite"
	"towel/strategies"
)

func TestMain(m *testing.M) { scripttest.Main(m) }

func TestTranscripts(t *testing.T) {
	simtest.RunOn(t, func(t *testing.T, files fs.FS) (*sim.Sim, func()) {
		r := newRig(t, files)
		return r.Sim, r.settle
	})
}

// rig is a simulation in which documents and the engine's own tools are real.
// The requester may start any recipe whose name does not begin with "guarded".
type rig struct {
	*testing.T
	*sim.Sim
	tools   *tools.Registry
	shelf   documents.Shelf
	maySave bool
	model   string
}

func newRig(t *testing.T, files fs.FS) *rig {
	db, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "towel.db"))
	require.NoError(t, err)
	runner := script.NewRunner()
	t.Cleanup(func() {
		require.NoError(t, runner.Close())
		require.NoError(t, db.Close())
	})
	r := &rig{T: t, tools: new(tools.Registry), maySave: true}
	maySave := func(port.Person, port.Place) bool { return r.maySave }
	l := library.New(library.Config{
		Engines: engines.NewRegistry(slartibartfast.Engine, ford.Engine, ford.Arthur, jeltz.Engine, vogon.Engine, zaphod.Engine, marvin.Engine, hactar.Engine, benjy.Engine),
		Folders: []library.Folder{{FS: files}}, Bundled: []fs.FS{recipes.Files, strategies.Files},
		ToolNames: r.tools.Names, CheckScript: runner.CheckSyntax, Store: db, Shelf: documents.Generated{Store: db},
		MayStart: func(_ port.Person, _ port.Place, recipe *recipes.Recipe) bool {
			return !strings.HasPrefix(recipe.Name, "guarded")
		},
	})
	workshop := &authoring.Workshop{Store: db, Library: l, Tools: r.tools, MaySave: maySave, Model: func(recipes.Settings) string { return r.model }}
	workshop.Register()
	runner.Register(r.tools)
	r.tools.Add(documents.Tools(db, maySave)...)
	operators := func(name, description string, policy port.ToolPolicy) tools.Tool {
		policy.Labels = []string{tools.Worker}
		return tools.Tool{Tool: &port.Tool{ToolSpec: tools.Spec(name, description, `"env":{"enum":["staging","prod"]}`), ToolPolicy: policy}}
	}
	r.tools.Add(
		operators("deploy", "Rolls the newest commit out.", port.ToolPolicy{}),
		operators("health", "Says how a service is.", port.ToolPolicy{ReadOnly: true}),
		operators("wipe", "Empties a database.", port.ToolPolicy{OnlyFrom: []string{"reset"}}),
	)
	r.Sim = sim.Over(l, r.tools)
	r.Env.Documents, r.shelf = documents.Offers{Store: db}, documents.In(db, r.Session().Place)
	return r
}

func tree(files map[string]string) fstest.MapFS {
	all := fstest.MapFS{}
	for name, text := range files {
		all[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return all
}

// settle runs the tools that are real, until none is called.
func (r *rig) settle() {
	for {
		calls := r.Calls()
		i := slices.IndexFunc(calls, func(w *session.Work) bool { return w.Tool != nil && w.Tool.Tool != "deploy" && w.Tool.Tool != "health" })
		if i < 0 {
			return
		}
		outcome := r.tools.Prepare(r.Session(), calls[i])(r.Context())
		require.NoError(r, r.Do(func(s *session.Session) { s.Performed(calls[i], outcome) }))
	}
}

func (r *rig) run(recipe string, params map[string]any) {
	if params == nil {
		params = map[string]any{}
	}
	params["goal"] = "Announce the release"
	require.NoError(r, r.Start(recipe, params))
	r.settle()
}

// until lets the rehearsal model answer until a call's label holds a key, and
// returns that. It returns nil once no model is being asked.
func (r *rig) until(label string) *session.Work {
	for {
		calls := slices.DeleteFunc(r.Calls(), func(w *session.Work) bool { return w.Model == nil })
		if len(calls) == 0 {
			return nil
		}
		if i := slices.IndexFunc(calls, func(w *session.Work) bool { return strings.Contains("/"+r.Label(w), "/"+label+"/") }); i >= 0 {
			return calls[i]
		}
		reply, err := rehearsal.New().Generate(r.Context(), r.request(calls[0]), nil)
		require.NoError(r, err)
		require.NoError(r, r.Reply(calls[0], reply.Message.Text))
		r.settle()
	}
}

func (r *rig) rest() { r.until("no call has this label") }

func (r *rig) request(w *session.Work) port.Request {
	require.NotNil(r, w, "no such call; the run has come to %+v", r.Result())
	request, err := r.Request(w)
	require.NoError(r, err)
	return request
}

func (r *rig) prompt(label string) string {
	messages := r.request(r.until(label)).Messages
	return messages[len(messages)-1].Text
}

func (r *rig) reply(label, text string) {
	w := r.until(label)
	r.request(w)
	require.NoError(r, r.Reply(w, text))
	r.settle()
}

// propose answers with a draft, and with as much else as the schema asks for.
func (r *rig) propose(name, text string) {
	r.reply("propose", fmt.Sprintf(`{"shapeRationale": "It is simple.", "name": %q, "text": %s, "confidence": 0.8, "newRecipes": [],
		"justifications": [{"part": "all", "subgoal": "sg1"}]}`, name, codec.Encode(text)))
}

func (r *rig) card() *session.OpenCard {
	require.Len(r, r.Session().Cards(), 1, "the run has come to %+v", r.Result())
	return r.Session().Cards()[0].Card
}

func (r *rig) answer(value string) {
	r.card()
	require.NoError(r, r.Do(func(s *session.Session) {
		s.Decide(s.Cards()[0], engines.Answer{Outcome: engines.Decided, Value: value, By: sim.Requester.Actor()})
	}))
	r.settle()
}

func (r *rig) press(label, text string) {
	actions := r.Result().Actions
	i := slices.IndexFunc(actions, func(a engines.Action) bool { return a.Label == label })
	require.GreaterOrEqual(r, i, 0, "no button %s", label)
	require.NoError(r, r.Do(func(s *session.Session) {
		s.Tell(s.Process(r.Sim.Run().Root()), engines.Command{Text: actions[i].Command + " " + text, MayControl: true})
	}))
	r.settle()
}

func (r *rig) audit() slartibartfast.Audit {
	audit, err := slartibartfast.AuditOf(r.Session().Process(r.Sim.Run().Root()).State)
	require.NoError(r, err)
	return audit
}

// broken returns the rules that the last gate found against, with its words.
func (r *rig) broken() map[string]string {
	rules := map[string]string{}
	for _, check := range r.audit().Report {
		if !check.Passed {
			rules[check.Rule] = check.Problem
		}
	}
	return rules
}

// done requires a good end and an audit in which every reference leads somewhere.
func (r *rig) done() slartibartfast.Audit {
	r.rest()
	require.NotNil(r, r.Result())
	require.Equal(r, engines.Done, r.Result().Outcome, r.Result().Text)
	audit, err := slartibartfast.AuditOf(r.Result().Data)
	require.NoError(r, err)
	require.Empty(r, dangling(audit))
	return audit
}

func dangling(a slartibartfast.Audit) (references []string) {
	var ids []string
	var collected struct{ AcceptanceCriteria, EvidenceSources, EvidenceClaims, Subgoals, Rationales, LLMCallRecords []struct{ ID string } }
	_ = json.Unmarshal(codec.Encode(a), &collected) // an empty result fails the test
	for _, each := range slices.Concat(collected.AcceptanceCriteria, collected.EvidenceSources, collected.EvidenceClaims, collected.Subgoals, collected.Rationales, collected.LLMCallRecords) {
		ids = append(ids, each.ID)
	}
	refer := func(prefix string, to ...string) {
		for _, id := range to {
			if !strings.HasPrefix(id, prefix) || !slices.Contains(ids, id) {
				references = append(references, prefix+": "+id)
			}
		}
	}
	refer("rt", a.DecompositionID, a.Draft.RationaleID)
	for _, source := range a.Sources {
		refer("rt", source.RationaleID)
	}
	for _, claim := range a.Claims {
		if refer("ev", claim.SourceID); claim.Kind != "FACT" {
			refer("rt", claim.RationaleID)
		}
	}
	for _, criterion := range a.Goal.Assumed {
		refer("rt", criterion.RationaleID)
	}
	for _, subgoal := range a.Subgoals {
		refer("cl", subgoal.Evidence...)
		refer("cr", subgoal.Criteria...)
	}
	for _, id := range a.Draft.Justifications {
		refer("sg", id)
	}
	for _, iteration := range a.Iterations {
		if iteration.CallID != "" {
			refer("call", iteration.CallID)
		}
	}
	for _, criterion := range a.AcceptanceCriteria {
		if refer("sg", a.Termination.Coverage[criterion.ID]...); a.Termination.Coverage[criterion.ID] == nil {
			references = append(references, "nothing covers "+criterion.ID)
		}
	}
	return references
}

func (r *rig) document(path string) documents.Document {
	d, err := r.shelf.Read(r.Context(), path, 0)
	require.NoError(r, err)
	return d
}

// plan wraps phases, which are written without indentation, in a recipe named announce.
func plan(phases string) string {
	return "name: announce\ndescription: Announces.\nengine: vogon\nparams:\n  strategyPlanYaml: |\n    phases:" +
		strings.ReplaceAll("\n"+strings.TrimSpace(phases), "\n", "\n      ") + "\n"
}
