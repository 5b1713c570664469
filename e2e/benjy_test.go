package e2e

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/internal/fakemodel"
)

// benjyVerdict answers for the recipes that steer the loop, which differ by their schemas.
func benjyVerdict(r fakemodel.Request, plan string) fakemodel.Reply {
	for field, reply := range map[string]string{
		`"taskType"`: plan,
		`"action"`:   `{"reason":"Read the failure.","action":"retry","items":[]}`,
		`"passed"`:   `{"reason":"It does.","passed":true}`,
		`"achieved"`: `{"reason":"All is there.","achieved":true,"items":[]}`,
	} {
		if strings.Contains(string(r.Schema), field) {
			return fakemodel.Reply{Text: reply}
		}
	}
	return fakemodel.Reply{}
}

func TestBenjyFailsARealCheckRetriesAndPasses(t *testing.T) {
	t.Parallel()
	const (
		writeBoth = `{"command":"echo 'echo hullo' > greet.sh; echo 'said=$(sh greet.sh); [ $said = hello ] || { echo got $said >&2; exit 3; }' > test.sh"}`
		writeFix  = `{"command":"echo 'echo hello' > greet.sh"}`
	)
	model := fakemodel.New(t)
	model.Handle(func(_ context.Context, r fakemodel.Request) fakemodel.Reply {
		switch last := r.Last(); {
		case r.Schema != nil:
			return benjyVerdict(r, `{"taskType":"coding","criteria":["It says hello"],"items":["Write greet.sh."]}`)
		case last.Role == "tool":
			return fakemodel.Reply{Text: "I wrote greet.sh."}
		case strings.Contains(last.Text, "got hullo"):
			return fakemodel.Reply{Calls: []fakemodel.Call{{Name: "shell", Args: writeFix}}}
		}
		return fakemodel.Reply{Calls: []fakemodel.Call{{Name: "shell", Args: writeBoth}}}
	})
	h := newHome(t, map[string]string{"towel.yaml": "shell: {unsandboxed: true}"}, model.Env("openai")...)

	// The doer's two commands are approved. The recipe's own needs no card.
	got := h.towel("", "run", "--answer", "yes", "--answer", "yes", "benjy-coding", "Greet people.")
	require.Zero(t, got.code, got.stderr)
	require.Contains(t, got.stderr, "The check command failed.")
	require.Contains(t, got.stdout, "The check command passed on its last run.")
	require.Contains(t, got.stdout, "(2 attempts)")
}

func TestBenjySaysThatTheShellIsOffBeforeAnyModelCall(t *testing.T) {
	t.Parallel()
	model := fakemodel.New(t)
	h := newHome(t, map[string]string{
		"recipes/panel.yaml": "engine: zaphod\nparams: {pattern: council, heads: [{name: coder, recipe: benjy-coding}]}",
	}, model.Env("openai")...)
	require.Zero(t, h.towel("", "check").code)

	got := h.towel("", "run", "benjy-coding", "Greet people.")
	require.Equal(t, 2, got.code)
	require.Contains(t, got.stderr, "needs the shell, which is off")
	require.Empty(t, model.Requests())

	h.write("recipes/own.yaml", "engine: benjy\nparams:\n  doRecipe: ford\n  features:\n    interpret: {recipe: benjy-interpret}\n    check: {command: make test}\n")
	got = h.towel("", "check")
	require.Equal(t, 1, got.code)
	require.Contains(t, got.stdout+got.stderr, "own.yaml:6:22: the check command needs the shell")
}

func TestBenjyCountsACheckThatHangsAsFailed(t *testing.T) {
	t.Parallel()
	h := newHome(t, map[string]string{
		"towel.yaml": "shell: {unsandboxed: true, timeout: 100ms}",
		"recipes/hanging.yaml": `engine: benjy
params:
  doRecipe: ford
  taskTypes: coding
  maxItemAttempts: 1
  features: { interpret: { recipe: benjy-interpret }, check: { command: sleep 600 } }`,
	})
	got := h.towel("", "run", "--answer", "Stop", "hanging", "Fix it.")
	require.Equal(t, 1, got.code)
	require.Contains(t, got.stderr, "maxItemAttempts")
	require.Contains(t, got.stderr, "shell was cut off")
}

func TestBenjyRehearses(t *testing.T) {
	t.Parallel()
	h := newHome(t, map[string]string{"towel.yaml": "shell: {unsandboxed: true}"})
	for _, recipe := range []string{"benjy-coding", "benjy-research", "benjy-batch"} {
		got := h.towel("", "run", recipe, "Compare two caches.")
		require.Zero(t, got.code, got.stderr)
		require.Contains(t, got.stdout, "Items done: 1 of 1.")
		require.Contains(t, got.stdout, "Rehearsal")
	}
}

func TestBenjyShowsProgressStopsAndGoesOnAfterAKill(t *testing.T) {
	t.Parallel()
	w := newSlackWorld(t, nil)
	var released atomic.Bool
	w.model.Handle(func(_ context.Context, r fakemodel.Request) fakemodel.Reply {
		switch {
		case r.Schema != nil:
			return benjyVerdict(r, `{"taskType":"info","criteria":["Both are there"],"items":["Into French","Into German"]}`)
		case strings.HasPrefix(r.Last().Text, "Into French"):
			return fakemodel.Reply{Text: "Bonjour"}
		}
		return fakemodel.Reply{Text: "Guten Tag", Hang: !released.Load()}
	})
	th := w.mention("//run benjy-batch Translate the greeting.")
	progress := th.await("Into German")
	require.Contains(t, progress.Text, "Into French")
	require.Contains(t, progress.Text, "working")
	th.click(th.await("✅ Into French"), "Stop")
	require.Contains(t, th.await("Items done: 1 of 2.").Text, "Bonjour")

	released.Store(true)
	w.restart()
	th.mention("//retry")
	require.Contains(t, th.await("Items done: 2 of 2.").Text, "Guten Tag")
	var french int
	for _, r := range w.model.Requests() {
		if strings.HasPrefix(r.Last().Text, "Into French") {
			french++
		}
	}
	require.Equal(t, 1, french, "an item that is done is not done again")
}
