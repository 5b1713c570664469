package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/adapters/slack/slacktest"
	"towel/internal/fakemodel"
	"towel/recipes"
)

// exampleHome is a copy of one of the examples.
func exampleHome(t *testing.T, name string) *home {
	h := newHome(t, nil)
	require.NoError(t, os.CopyFS(h.dir, os.DirFS(filepath.Join("..", "examples", name))))
	return h
}

func TestRunExitsByOutcome(t *testing.T) {
	t.Parallel()
	h := newHome(t, nil)
	done := h.towel("", "run", "waterfall-feature", "Add", "CSV", "--answer", "yes", "--answer", "yes", "--answer", "spare", "--json")
	done.is(t, 0)
	var result struct{ Run, Outcome, Text string }
	require.NoError(t, json.Unmarshal([]byte(done.stdout), &result))
	require.Equal(t, "done", result.Outcome)
	require.Contains(t, result.Text, "Rehearsal")

	h.towel("", "run", "waterfall-feature", "Add CSV", "--answer", "no").is(t, 1, "Rejected")
	h.towel("", "run", "waterfall-featur", "Add CSV").is(t, 2, `did you mean "waterfall-feature"?`)
	h.towel("", "run", "waterfall-feature").is(t, 2, "needs a goal")
	h.towel("", "run", "missing.yaml", "x").is(t, 2, "missing.yaml")
	h.towel("", "run", "ford", "a=1", "a=2", "x").is(t, 2, "a is given twice")
	require.NoFileExists(t, filepath.Join(h.dir, "towel.db"))
}

func TestRunPassesAFilesArgumentsAsTheyAre(t *testing.T) {
	t.Parallel()
	model := fakemodel.New(t)
	h := newHome(t, map[string]string{"loose/greet.yaml": "phases: [{ name: a, worker: ford, workerInput: '${params.note}|${params.goal}' }]"}, model.Env("openai")...)
	h.towel("", "run", "loose/greet.yaml", `note=it's "odd" ${x}`, "say", "k=v").is(t, 0, "A fake reply.")
	require.Equal(t, `it's "odd" ${x}|say k=v`, model.Requests()[0].Last().Text)
}

func TestServeNamesWhatIsMissing(t *testing.T) {
	t.Parallel()
	bare := func(env ...string) outcome {
		got := newHome(t, nil, env...).towel("")
		require.Empty(t, got.stdout)
		return got
	}
	bare("TOWEL_CONSOLE=false").is(t, 2, "nothing to serve", "SLACK_BOT_TOKEN", "DISCORD_BOT_TOKEN")
	bare("TOWEL_LISTEN=0.0.0.0:0").is(t, 2, "beyond loopback takes TOWEL_CONSOLE_TOKEN")
	bare("TOWEL_CONSOLE_TOKEN=short").is(t, 2, "at least 16 characters")
	bare(slacktest.New(t, slacktest.HTTP).Env()...).is(t, 2, "no model is configured", "GEMINI_API_KEY, ANTHROPIC_API_KEY or OPENAI_API_KEY")
	newHome(t, map[string]string{"towel.yaml": "admin: [U1]"}).towel("", "serve").is(t, 2, `towel.yaml:1:1: unknown key "admin"; did you mean "admins"?`)
}

func TestCheckReportsEveryMistakeWithItsLine(t *testing.T) {
	t.Parallel()
	h := newHome(t, map[string]string{
		"recipes/old.yaml":       "engine: ford\nprofiles: {}\n",
		"strategies/broken.yaml": "phases:\n  - name: plan\n    worker: analyse\n    chekpoint: { type: approval }\n",
	})
	h.towel("", "check").is(t, 1,
		`broken.yaml:3:13: no recipe "analyse"; did you mean "analyze"?`+"\n    3 |     worker: analyse\n      |             ^\n",
		`broken.yaml:4:5: unknown key "chekpoint"; did you mean "checkpoint"?`,
		`old.yaml:2:1: warning: "profiles"`)
	h.towel("", "check", "recipes/old.yaml").is(t, 0, "warning")
	h.towel("", "check", "nowhere").is(t, 2, "nowhere")
	h.towel("", "run", "broken", "x").is(t, 2, "chekpoint")
}

func TestBundledAndExamplePlansCheckAndPassTheirScenarios(t *testing.T) {
	t.Parallel()
	root, err := filepath.Abs("..")
	require.NoError(t, err)
	h := newHome(t, nil)
	plans, _ := filepath.Glob(root + "/examples/*/*/*.yaml")
	bundled, _ := filepath.Glob(root + "/strategies/bundled/strategies/*.yaml")
	require.NotEmpty(t, plans)
	for _, plan := range append(plans, bundled...) {
		if !recipes.IsScenario(plan) {
			require.Empty(t, h.towel("", "check", plan).stdout, plan)
			h.towel("", "test", strings.TrimSuffix(plan, ".yaml")+".test.yaml").is(t, 0, ", 0 failed")
			h.towel("", "graph", plan).is(t, 0, "flowchart TD")
		}
	}
}

func TestFailingScenarioSaysWhereAndWhy(t *testing.T) {
	t.Parallel()
	h := newHome(t, map[string]string{"typo.test.yaml": "steps: [{ reply: a, answer: yes }]\nexpect: { outcome: good }", "waterfall.test.yaml": `
- { name: early, goal: x, steps: [answer: yes], expect: { outcome: done } }
- { name: blind, goal: x, steps: [{ reply: a, sees: elephants }], expect: { outcome: waiting } }
- { name: lost, goal: x, steps: [reply: a, answer: no], expect: { outcome: done, path: [review], flags: { plan_approved: true } } }
- { name: fine, goal: x, expect: { outcome: waiting } }
`})
	h.towel("", "test").is(t, 1,
		"typo.test.yaml:1:21: answer does not go with reply", "expected one of done, failed",
		"waterfall.test.yaml:2:35: there is no open card at this step: the run waits for a reply to planning",
		"the prompt lacks this text", "the outcome is rejected", "the path taken is [planning]", "the flag plan_approved is false",
		"1 passed, 4 failed")
}

func TestExamplesRunWithTheirScripts(t *testing.T) {
	t.Parallel()
	deploy := exampleHome(t, "deploy")
	release := func(sha string) outcome {
		return deploy.towel("//as lead\nyes\n//as oncall\nyes\n", "run", "--demo", "release", "env=prod", "sha="+sha)
	}
	release("4f2a9c1").is(t, 0, "4f2a9c1 is live on prod")
	release("bad0bad").is(t, 1, "returned 503", "Undone")
	exampleHome(t, "incident").towel("", "run", "incident", "service=billing", "--answer", "Restart").is(t, 1, "on-call has been paged")
	exampleHome(t, "write-and-review").towel("", "run", "announcement", "The VPN moves", "--answer", "yes").is(t, 0, "Published")
}
