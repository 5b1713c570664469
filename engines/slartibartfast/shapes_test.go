package slartibartfast_test

import (
	"io/fs"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/engines"
	"towel/engines/slartibartfast"
	"towel/recipes"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^```\\w+\n(.*?)^```")
	nameLine  = regexp.MustCompile(`(?m)^name: (.*)`)
)

func examplesOf(t *testing.T, schema string) (examples []string) {
	manual, err := fs.ReadFile(recipes.Files, "bundled/manuals/_shapes/"+schema+".md")
	require.NoError(t, err)
	for _, match := range codeBlock.FindAllSubmatch(manual, -1) {
		examples = append(examples, string(match[1]))
	}
	require.Len(t, examples, 2)
	return examples
}

func nameIn(example string) string {
	if match := nameLine.FindStringSubmatch(example); match != nil {
		return match[1]
	}
	return "example"
}

// mistakes turn each manual's first example into something that a model might write.
var mistakes = map[string]struct{ right, wrong, hint, folder string }{
	"vogon-strategy":     {"phases.study", "phases.research", `no phase "research"`, "recipes/_slart/"},
	"zaphod-recipe":      {"name: skeptic", "name: optimist", "optimist", "recipes/_slart/"},
	"marvin-recipe":      {"[marvin-worker]", "[researcher]", `no recipe "researcher"`, "recipes/_slart/"},
	"script-js":          {"vance.tools.call(", "await vance.tools.call(", "not valid JavaScript", "scripts/_slart/"},
	"magrathea-workflow": {"success: done", "success: finished", `"finished"`, "workflows/short-report"},
	"benjy-recipe":       {"benjy-interpret", "ford", "cannot steer the loop", "recipes/_slart/"},
}

func TestEachSchemaIsAuthoredCorrectedPersistedAndRun(t *testing.T) {
	for schema, mistake := range mistakes {
		t.Run(schema, func(t *testing.T) {
			example := examplesOf(t, schema)[0]
			r := newRig(t, tree(nil))
			r.run("slartibartfast", map[string]any{"outputSchemaType": schema})
			r.propose(nameIn(example), strings.Replace(example, mistake.right, mistake.wrong, 1))
			require.Contains(t, r.broken()["loads"], mistake.hint)
			r.propose(nameIn(example), example)

			audit := r.done()
			require.Equal(t, example, r.document(audit.Path).Text)
			require.True(t, strings.HasPrefix(audit.Path, mistake.folder), audit.Path)
			kept, err := slartibartfast.AuditOf([]byte(r.document(path.Join(strings.Split(audit.Path, "/")[0], "_slart", audit.RunID, "audit.json")).Text))
			require.NoError(t, err)
			require.Equal(t, audit, kept)

			if authorOnly := schema == "benjy-recipe" || schema == "magrathea-workflow"; authorOnly {
				require.Empty(t, audit.Child)
				r.press("Run", "")
				audit = r.done()
			}
			require.NotEmpty(t, audit.Child)
			require.Equal(t, engines.Done, audit.ChildOutcome)

			r.NewThread()
			r.run(audit.Recipe, nil)
			r.rest()
			require.Equal(t, engines.Done, r.Result().Outcome)
		})
	}
}

func TestTheManualsExamplesPassEveryCheck(t *testing.T) {
	for schema := range mistakes {
		for _, example := range examplesOf(t, schema) {
			r := newRig(t, tree(nil))
			r.run("slartibartfast", map[string]any{"outputSchemaType": schema, "planOnly": true})
			r.propose(nameIn(example), example)
			require.Empty(t, r.broken(), example)
			require.Contains(t, r.Result().Text, "Rehearsed on")
		}
	}
}

func TestATaskTreeNeedsItsPrompt(t *testing.T) {
	r := newRig(t, tree(nil))
	r.run("marvin-architect", nil)
	r.propose("tree", "name: tree\nengine: marvin\nparams: {}\npromptPrefix: ' '")
	require.Equal(t, map[string]string{"shape": "A task tree needs promptPrefix, as the manual shows."}, r.broken())
}

func TestTheWordsNameTheRecipeAtATreesRoot(t *testing.T) {
	r := newRig(t, tree(nil))
	r.run("marvin-architect", map[string]any{"planOnly": true})
	r.propose("tree", "name: tree\nengine: marvin\nparams: { rootTaskKind: WORKER, rootTaskSpec: { recipe: code-write } }\npromptPrefix: Plan little.")
	require.Contains(t, r.Result().Text, "It can give tasks to `code-write`.")
}

func TestACouncilNeedsItsHeads(t *testing.T) {
	r := newRig(t, tree(nil))
	r.run("zaphod-architect", map[string]any{"planOnly": true})
	r.propose("panel", "name: panel\nengine: zaphod\nparams: { pattern: council, members: [one, two] }")
	require.Equal(t, map[string]string{"shape": "A council needs params.heads, as the manual shows."}, r.broken())
}

func TestAScriptThatThrowsAtOnceGoesBack(t *testing.T) {
	r := newRig(t, tree(nil))
	r.run("script-architect", nil)
	r.propose("count", "const total = items.length;")
	require.Contains(t, r.broken()["rehearsal"], "items is not defined")
	r.propose("count", `vance.tools.call("health").checks.length`)
	require.Empty(t, r.broken(), "what a tool gives is not known")
}

func TestSchemasAreKnownInEachSpelling(t *testing.T) {
	for written, meant := range map[string]string{
		"VOGON_PLAN": "vogon-strategy", "VOGON_STRATEGY": "vogon-strategy", "Marvin_Recipe": "marvin-recipe", "SCRIPT_JS": "script-js", "": "vogon-strategy",
	} {
		r := newRig(t, tree(nil))
		r.run("slartibartfast", map[string]any{"outputSchemaType": written})
		require.EqualValues(t, meant, r.audit().Schema)
	}
}

func TestFramingChoosesTheShape(t *testing.T) {
	r := newRig(t, tree(nil))
	r.run("slartibartfast-plan", nil)
	r.reply("frame", `{"framed": "Decide.", "stated": ["It is decided."], "assumed": [], "outputSchemaType": "zaphod-recipe"}`)
	require.Contains(t, r.done().Draft.Text, "engine: zaphod")
}

func TestAWorkflowTakesNoNameThatExists(t *testing.T) {
	r := newRig(t, tree(nil))
	r.run("magrathea-architect", nil)
	r.propose("waterfall", strings.Replace(examplesOf(t, "magrathea-workflow")[0], "short-report", "waterfall", 1))
	require.Equal(t, map[string]string{"name-and-engine": "The name waterfall is taken. Choose another."}, r.broken())
}

func TestADraftUsesThePartThatWasWrittenForIt(t *testing.T) {
	r := newRig(t, tree(manuals(2)))
	r.run("slartibartfast", map[string]any{"manualPaths": "team/000"})
	r.reply("propose", `{"shapeRationale": "It needs help.", "name": "announce", "text": "…", "confidence": 1,
		"justifications": [{"part": "all", "subgoal": "sg1"}], "newRecipes": [{"name": "helper", "purpose": "Helps."}]}`)
	require.NotContains(t, r.prompt("part/helper/decompose"), "cl4", "it reads no more manuals than its parent")
	require.NotContains(t, string(r.request(r.until("part/helper/propose")).Schema), "newRecipes")
	r.propose("helper", strings.Replace(sound, "announce", "helper", 1))
	part := regexp.MustCompile(`Name it exactly as (\S+)`).FindStringSubmatch(r.prompt("propose"))[1]
	r.propose("announce", plan("- { name: delegate, worker: "+part+" }"))
	require.NotNil(t, r.until("execute/delegate/write"))
	require.Zero(t, r.done().Termination.Recoveries)
}
