package slartibartfast_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/engines"
)

const twoCriteria = `{"framed": "Announce it.", "stated": ["It is announced.", "It is short."], "assumed": []}`

func subgoals(each ...string) string {
	for i, fields := range each {
		each[i] = `{"text": "Do it.", "criterionRefs": ["cr1", "cr2"], "evidenceRefs": ["cl1"], "speculative": false, "rationale": "", "writes": []` + fields + `}`
	}
	return `{"rationale": "In order.", "subgoals": [` + strings.Join(each, ",") + `]}`
}

func TestBinding(t *testing.T) {
	const guess = `, "evidenceRefs": [], "speculative": true, "rationale": "It may help."`
	for _, c := range []struct{ rule, hint, failing, passing string }{
		{"grounded", "sg1 cites no claim", subgoals(`, "evidenceRefs": []`), subgoals("")},
		{"grounded", "sg4 is speculative and gives no rationale", subgoals("", "", "", `, "speculative": true`), subgoals("", "", "", guess)},
		{"claims-exist", `sg1 cites "cl9", which is no claim. The claims are cl1 to cl4.`, subgoals(`, "evidenceRefs": ["cl9"]`), subgoals(`, "evidenceRefs": ["cl2"]`)},
		{"criteria-exist", `sg2 serves "cr3"`, subgoals("", `, "criterionRefs": ["cr3"]`), subgoals("", `, "criterionRefs": ["cr2"]`)},
		{"firm-evidence", "sg1 rests only on opinions", subgoals(`, "evidenceRefs": ["cl3"]`), subgoals(`, "evidenceRefs": ["cl3", "cl4"]`)},
		{"coverage", "No subgoal serves cr2 (It is short.)", subgoals(`, "criterionRefs": ["cr1"]`), subgoals(`, "criterionRefs": ["cr1"]`, `, "criterionRefs": ["cr2"]`)},
		{"paths", "no plan can write under manuals/", subgoals(`, "writes": ["Manuals/new.md"]`), subgoals("")},
		{"paths", "no exact path", subgoals(`, "writes": ["reports/<date>.md"]`), subgoals("")},
		{"speculation", "33% of the subgoals are speculative, and at most 30% may be", subgoals("", "", guess), subgoals("", "", "", guess)},
	} {
		t.Run(c.rule, func(t *testing.T) {
			r := newRig(t, tree(nil))
			r.run("slartibartfast", nil)
			r.reply("frame", twoCriteria)
			r.reply("classify", `{"claims": [{"text": "Loops are ugly.", "classification": "OPINION", "rationale": "Taste."},
				{"text": "One plan has two phases.", "classification": "EXAMPLE", "rationale": ""}]}`)
			r.reply("decompose", c.failing)
			require.Equal(t, []string{c.rule}, slices.Collect(maps.Keys(r.broken())))
			require.Contains(t, r.prompt("decompose"), c.hint)

			r.reply("decompose", c.passing)
			require.Empty(t, r.broken())
			require.Equal(t, 1, r.done().Termination.Recoveries)
		})
	}
}

var sound = plan(`- { name: write, worker: ford }`)

var operatorsFiles = tree(map[string]string{
	"recipes/guarded-admin.yaml":   "engine: ford\nallowedToolsAdd: [deploy]",
	"strategies/guarded-ship.yaml": "phases: [{ name: ship, tool: deploy }]",
	"strategies/release.yaml":      "phases: [{ name: ask, checkpoint: { type: approval } }, { name: ship, worker: guarded-ship }]",
})

func TestValidating(t *testing.T) {
	scored := func(cases string) string {
		return plan("- { name: judge, worker: ford, scorer: { cases: [" + cases + "] }, gate: { requires: [good] } }")
	}
	const high = "{ when: { scoreAtLeast: 0.8 }, do: [setFlag: good] }"
	for _, c := range []struct{ name, rule, hint, failing, passing string }{
		{"invalid YAML", "parses", "announce.yaml:2:", strings.Replace(sound, "Announces.", "Does: this", 1), sound},
		{"a list", "parses", "one mapping", "- { name: announce, engine: vogon }", "```yaml\n" + sound + "```"},
		{"another name", "name-and-engine", "name: announce", strings.Replace(sound, "announce", "../../waterfall", 1), sound},
		{"no name", "name-and-engine", "name: announce", strings.Replace(sound, "name: announce\n", "", 1), sound},
		{"another engine", "name-and-engine", "engine: vogon", strings.Replace(sound, "vogon", "ford", 1), sound},
		{"no plan", "shape", "needs params.strategyPlanYaml", "name: announce\nengine: vogon\nparams: { strategy: waterfall }", sound},
		{"a misspelt key", "loads", `"checkpoint"`, plan(`- { name: ask, chekpoint: { type: approval } }`), sound},
		{"an invented recipe", "loads", `no recipe "analyse"; did you mean "analyze"`, plan(`- { name: write, worker: analyse }`), plan(`- { name: write, worker: analyze }`)},
		{"a phase that is never reached", "loads", "warning", plan("- { name: one, worker: ford, postActions: [exitStrategy: ok] }\n- { name: ask, checkpoint: { type: approval } }"), sound},
		{
			"a path in the library", "rehearsal", "lies in a folder of the library", strings.Replace(saving("Text."), "notes.md", "manuals/notes.md", 1),
			plan("- { name: look, tool: health, postActions: [setFlag: { fine: \"${phases.look.output.ok}\" }], gate: { requires: [fine] } }"),
		},
		{"an invented tool", "loads", `no tool "tweet"`, plan(`- { name: post, tool: tweet }`), plan(`- { name: look, tool: health }`)},
		{"a tool for other plans", "loads", `no tool "wipe"`, plan(`- { name: clear, tool: wipe }`), sound},
		{"granting a tool", "loads", "only the operator's recipes can add tools", sound + "allowedToolsAdd: [wipe]\n", sound},
		{"naming approvers", "loads", "only the operator's plans can name approvers", plan(`- { name: ask, checkpoint: { type: approval, approvers: [requester] } }`), sound},
		{"a recipe beyond the requester", "permitted", "You may not use guarded-admin", plan(`- { name: do, worker: guarded-admin }`), sound},
		{
			"what a permitted plan guards", "permitted", "You may not use guarded-ship",
			plan("- { name: one, worker: release }\n- { name: two, worker: guarded-ship }"), plan("- { name: one, worker: release }"),
		},
		{"a param that nobody gives", "permitted", "give each other param a default", sound + "    parameters: { sha: { required: true } }\n", sound + "    parameters: { sha: { default: main } }\n"},
		{"a score with no way on", "rehearsal", "If judge scores 0: The plan failed at judge. Its gate needs good", scored(high), scored(high + ", { when: { default: true }, do: [exitStrategy: fail] }")},
		{
			"an answer with no way on", "rehearsal", `If the card "When" is answered later:`,
			plan("- { name: ask, checkpoint: { type: decision, message: When, options: [now, later] }, fork: { now: [setFlag: go], later: [] } }\n- { name: end, gate: { requires: [go] } }"),
			plan("- { name: ask, checkpoint: { type: decision, message: When, options: [now, later] }, fork: { now: [setFlag: go], later: [exitStrategy: ok] } }\n- { name: end, gate: { requires: [go] } }"),
		},
		{
			"arguments that cannot fit", "rehearsal", "do not fit deploy", plan("- { name: write, worker: ford }\n- { name: ship, tool: deploy, args: { env: live } }"),
			plan("- { name: write, worker: ford }\n- { name: ship, tool: deploy, args: { env: \"${phases.write.result}\" } }"),
		},
		{
			"a param that is never set", "rehearsal", "params.env", plan("- { name: write, worker: ford }\n- { name: ship, tool: deploy, args: { env: \"${params.env}\" } }"),
			plan("- { name: write, worker: ford }\n- { name: then, worker: \"${phases.write.result}\" }"),
		},
		{
			"no good end", "rehearsal", "No way through it ends well", plan("- { name: write, worker: ford, postActions: [exitStrategy: fail] }"),
			plan("- { name: look, tool: health, fork: { when: phases.look.output.ok, then: [setFlag: fine] } }\n- { name: end, gate: { requires: [fine] } }"),
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, operatorsFiles)
			r.run("slartibartfast", nil)
			r.propose("announce", c.failing)
			require.Equal(t, []string{c.rule}, slices.Collect(maps.Keys(r.broken())), r.broken())
			require.Contains(t, r.broken()[c.rule], c.hint)
			require.Contains(t, r.prompt("propose"), r.broken()[c.rule])
			written, err := r.shelf.List(t.Context(), "recipes/_slart")
			require.NoError(t, err)
			require.Empty(t, written)

			r.propose("announce", c.passing)
			require.Empty(t, r.broken())
			require.NotEmpty(t, r.document(r.audit().Path).Text)
		})
	}
}

func TestAJustificationNamesASubgoal(t *testing.T) {
	r := newRig(t, tree(nil))
	r.run("slartibartfast", nil)
	r.reply("propose", fmt.Sprintf(`{"shapeRationale": "Why not.", "name": "announce", "text": %q, "confidence": 1, "newRecipes": [],
		"justifications": [{"part": "write", "subgoal": "sg7"}]}`, sound))
	require.Equal(t, map[string]string{"justifications": `The justification of "write" names "sg7", which is no subgoal. The subgoals are sg1 to sg1.`}, r.broken())
	r.propose("announce", sound)
	require.Equal(t, map[string]string{"all": "sg1"}, r.done().Draft.Justifications)
}

func TestARehearsalTriesEachCaseWithinItsCap(t *testing.T) {
	var phases []string
	for i := range 12 {
		phases = append(phases, fmt.Sprintf("- { name: ask%d, worker: ford, decider: { options: [left, right], cases: [{ when: left, do: [setFlag: went%[1]d] }, { when: right, do: [] }] } }", i))
	}
	r := newRig(t, tree(nil))
	r.run("slartibartfast", map[string]any{"planOnly": true})
	r.propose("announce", plan(strings.Join(phases, "\n")+"\n- { name: end, gate: { requires: [went11] } }"))
	require.Contains(t, r.broken()["rehearsal"], "ask11 says right")
	r.propose("announce", plan(strings.Join(phases, "\n")))
	require.Contains(t, r.Result().Text, "Rehearsed on 48 paths")
}

func saving(text string) string {
	return plan(`- { name: save, tool: doc_write, args: { path: notes.md, text: "` + text + `" } }`)
}

func TestExecutionValidating(t *testing.T) {
	r := newRig(t, tree(nil))
	r.run("slartibartfast", nil)
	r.reply("frame", twoCriteria)
	r.reply("decompose", subgoals(`, "writes": ["notes.md"]`))
	r.propose("announce", sound)
	require.Contains(t, r.prompt("propose"), "The run did not save notes.md")

	r.propose("announce", saving("Too short."))
	require.Contains(t, r.prompt("propose"), "notes.md has only 10 characters")

	long := strings.Repeat("Enough. ", 26)
	r.propose("announce", saving(long))
	require.Contains(t, r.card().Title, "already had effects")
	require.Equal(t, 1, r.document("notes.md").Number)
	r.answer(engines.Yes)
	require.Contains(t, r.prompt("judge"), strings.TrimSpace(long))
	r.reply("judge", `{"findings": "It goes on.", "unmet": [{"criterion": "cr2", "reason": "It is long."}]}`)
	require.Equal(t, map[string]string{"content": "The plan ran, and cr2 is not met: It is long."}, r.broken())

	r.propose("announce", saving(long+"Done."))
	r.answer(engines.Yes)
	audit := r.done()
	require.Empty(t, r.broken())
	require.Equal(t, 3, audit.Termination.Recoveries)
	require.Equal(t, 4, r.document(audit.Path).Number)
}

func TestARunThatHadEffectsIsNotRepeatedWithoutConsent(t *testing.T) {
	r := newRig(t, tree(nil))
	r.run("slartibartfast", nil)
	r.propose("announce", saving("Once."))
	r.reply("judge", `{"findings": "No.", "unmet": [{"criterion": "cr1", "reason": "No."}]}`)
	r.propose("announce", saving("Twice."))
	r.answer(engines.No)
	require.Equal(t, engines.Rejected, r.Result().Outcome)
	require.Equal(t, "Once.", r.document("notes.md").Text)
}

func TestAllGatesDrawOnOneBudget(t *testing.T) {
	r := newRig(t, tree(nil))
	r.run("slartibartfast", map[string]any{"maxRecoveries": "2"})
	r.reply("frame", twoCriteria)
	r.reply("decompose", subgoals(`, "evidenceRefs": []`))
	r.propose("announce", "engine: vogon")
	r.propose("announce", sound)
	r.reply("judge", `{"findings": "No.", "unmet": [{"criterion": "cr1", "reason": "Nobody was told."}]}`)
	require.Equal(t, engines.Failed, r.Result().Outcome)
	require.Contains(t, r.Result().Text, "Nobody was told.")
	require.EqualValues(t, "ESCALATED", r.audit().Status)
}

func TestWhatAPersonDeclinedIsNotDoneByARewrite(t *testing.T) {
	r := newRig(t, tree(nil))
	r.run("slartibartfast", nil)
	r.reply("frame", twoCriteria)
	r.reply("decompose", subgoals(`, "writes": ["notes.md"]`))
	r.propose("announce", plan("- { name: ask, checkpoint: { type: decision, options: [save, discard] }, fork: { save: [], discard: [exitStrategy: ok] } }"))
	r.answer("discard")
	r.propose("announce", saving("Anyway."))
	require.Contains(t, r.card().Title, "Run the corrected version too?")
}

func TestARequiredParamHidesNoOtherFault(t *testing.T) {
	const needsSHA = "    parameters: { sha: { required: true } }\n"
	r := newRig(t, operatorsFiles)
	r.run("slartibartfast", map[string]any{"planOnly": true})
	r.propose("announce", plan("- { name: ship, worker: guarded-ship }")+needsSHA)
	require.Contains(t, r.broken()["permitted"], "You may not use guarded-ship")
	r.propose("announce", sound+needsSHA)
	require.Contains(t, r.Result().Text, "/announce sha=… GOAL")
	require.Len(t, r.Result().Actions, 2, "Run could not give it")
}

func TestTheWordsHideNothingThatAPlanDoes(t *testing.T) {
	r := newRig(t, operatorsFiles)
	r.run("slartibartfast", map[string]any{"planOnly": true})
	r.propose("announce", plan(`
- { name: ok, checkpoint: { type: approval, message: Go on, criticality: LOW, default: "yes" } }
- { name: write, worker: ford, postActions: [doc_create_text: { path: "notes/${params.goal}", content: x }, escalateTo: { strategy: release }] }
- { name: ship, tool: deploy, args: { env: prod } }`)+"    escalation: [{ on: workerFailed, action: { retryWith: { recipe: analyze } } }]\n")
	for _, words := range []string{
		"Can answer “Go on” by itself, with “yes”.", "**Gates:** none of its own.", "It writes `notes/‹goal›` and runs `strategies/release`.",
		"Calls `deploy {\"env\":\"prod\"}`.", "On `workerFailed` it tries again with `analyze`.",
	} {
		require.Contains(t, r.Result().Text, words)
	}
}
