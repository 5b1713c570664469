package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/adapters/slack/slacktest"
)

var scriptedHome = map[string]string{
	"towel.yaml": `
tools:
  stamp:
    description: Notes a word.
    command: [./stamp.sh, "${args.word}"]
    args: { word: { type: string } }
    preApproved: true
  ship:
    description: Notes a word, once that is approved.
    command: [./stamp.sh, "${args.word}"]
    args: { word: { type: string } }
  nap:
    description: Waits.
    command: [sleep, "1"]
    readOnly: true
`,
	"stamp.sh": "#!/bin/sh\necho \"$1\" >> stamps\n",
	"scripts/release.js": `
const word = Math.random() + "@" + Date.now();
vance.tools.call("stamp", { word });
vance.tools.call("ship", { word });
vance.tools.call("stamp", { word });
"Released.";`,

	"scripts/loop.js":       "/** @statements 500k */\nfor (;;);",
	"scripts/pattern.js":    "/** @statements 500k */\n" + `/^(a+)+(?=b)\1$/.test("a".repeat(80));`,
	"scripts/allocation.js": `const all = []; for (;;) all.push(new ArrayBuffer(1e6));`,
	"scripts/cycle.js":      `const a = {}; a.a = a; a;`,
	"scripts/naps.js":       "/** @timeout 1s */\nfor (;;) vance.tools.call('nap');",

	"scripts/measure.js": `
vance.tools.call("doc_write", { path: "long.txt", text: "x".repeat(vance.params.size), quiet: true });
({ length: vance.tools.call("doc_read", { path: "long.txt" }).length });`,
	"workflows/measure.yaml": `
states:
  measure: { type: script_task, path: measure.js, params: { size: 100000 }, storeAs: found, on: { success: done } }
  done: { type: terminal, result: "It has ${state.found.length} characters." }
`,
}

func TestAScriptWaitingForApprovalSurvivesAKillAndRepeatsNoCall(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacktest.New(t, slacktest.SocketMode), scriptedHome)
	th := w.mention("//run hactar scriptRef=release")
	card := th.awaitOpenCard("Run ship")
	w.write("scripts/release.js", `"Another script.";`)
	w.restart()
	th.click(card, "Approve")
	th.await("Released.")

	stamps := w.read("stamps")
	word, _, _ := strings.Cut(stamps, "\n")
	require.Equal(t, strings.Repeat(word+"\n", 3), stamps, "each call is made once, with the same clock and chance")
}

func TestARunawayScriptFailsOnlyItsOwnRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacktest.New(t, slacktest.SocketMode), scriptedHome)
	w.numberReplies()
	reasons := map[string]string{
		"loop": "compute budget", "pattern": "compute budget", "allocation": "256 MiB", "cycle": "circular", "naps": "longer than 1s",
	}
	threads := map[string]thread{}
	for name := range reasons {
		threads[name] = w.mention("//run hactar scriptRef=" + name)
	}
	chat := w.mention("Are you there?")
	chat.await("Reply 1.")
	for name, reason := range reasons {
		require.Contains(t, threads[name].await(reason).Text, "scripts/"+name+".js failed")
	}
	chat.say("And now?")
	chat.await("Reply 2.")
}

func TestAWorkflowRunsAScriptTask(t *testing.T) {
	t.Parallel()
	h := newHome(t, scriptedHome)
	require.Contains(t, h.towel("", "run", "measure").stdout, "It has 100000 characters.")

	h.write("workflows/measure.test.yaml", `
run: measure
steps:
  - { tool: doc_read, result: short }
expect: { outcome: done, text: It has 5 characters. }
`)
	tested := h.towel("", "test")
	require.Zero(t, tested.code, tested)
}

func TestAScriptThatCannotBeParsedIsRefusedBeforeThePlanBegins(t *testing.T) {
	t.Parallel()
	h := newHome(t, map[string]string{
		"scripts/slow.js": strings.Repeat("(a = ", 60) + "1" + strings.Repeat(") => 1", 60),
		"workflows/late.yaml": `
states:
  ask: { type: gate_task, inbox: { title: Begin }, on: { approved: run } }
  run: { type: script_task, path: slow.js, on: { success: done } }
  done: { type: terminal }
`,
	})
	const reason = "slow.js:1:1: the script takes too much time or memory to parse"
	require.Contains(t, h.towel("", "check").stdout, reason)
	refused := h.towel("", "run", "late")
	require.Equal(t, 2, refused.code)
	require.Contains(t, refused.stderr, reason)
}

func TestCheckFindsMistakesInAScriptThatNothingNames(t *testing.T) {
	t.Parallel()
	checked := newHome(t, map[string]string{"scripts/broken.js": "/** @timeout 2h */\nlet a = ;\n"}).towel("", "check")
	require.Equal(t, 1, checked.code)
	require.Contains(t, checked.stdout, "broken.js:1:5: expected a timeout of up to 1h")
	require.Contains(t, checked.stdout, "broken.js:2:9: not valid JavaScript")
}
