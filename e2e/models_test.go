package e2e

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/internal/fakechat"
	"towel/internal/fakemodel"
)

// pricedFake makes a call reserve a dollar for each thousand tokens that it may write.
const pricedFake = "models:\n  prices: {'openai:fake': {input: 0, output: 1000}}\n"

func replyCosting(cents int, text string) fakemodel.Reply {
	return fakemodel.Reply{Text: text, Usage: fakemodel.Usage{Input: 1, Output: cents * 10}}
}

func TestModelsArthursFirstRequestIsSmallInAnyLibrary(t *testing.T) {
	t.Parallel()
	size := func(recipes int) int {
		files := map[string]string{}
		for i := range recipes {
			files[fmt.Sprintf("recipes/chore-%d.yaml", i)] = "engine: ford\ndescription: Does one of the many chores that a team has.\n"
		}
		w := newSlackWorld(t, files)
		w.mention("Hello").await("A fake reply.")
		return len(w.model.Requests()[0].Body)
	}
	bundled := size(0)
	t.Logf("%d bytes", bundled)
	require.Less(t, bundled/3, 2000, "at three bytes a token, JSON and all")
	require.Less(t, size(500), bundled+100)
}

func TestModelsASignedCallSurvivesAnApprovalAndARestart(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"openai", "gemini", "anthropic"} {
		t.Run(provider, func(t *testing.T) {
			model := fakemodel.New(t)
			model.Script(fakemodel.Reply{Calls: []fakemodel.Call{{Name: "deploy"}}}, fakemodel.Reply{Text: "It is out."})
			w := newSlackWorld(t, map[string]string{"towel.yaml": "tools:\n  deploy: {description: Deploys., command: [echo, deployed]}\n"}, model.Env(provider)...)
			th := w.mention("//run ford Deploy it.")
			card := th.awaitCard("Approve")
			w.restart()
			th.click(card, "Approve")
			th.await("It is out.")

			requests := model.Requests()
			require.Len(t, requests, 2)
			require.Contains(t, requests[1].Last().Text, "deployed")
			require.Contains(t, string(requests[1].Body), fakemodel.Signature(fakemodel.Model, fakemodel.Call{Name: "deploy"}))
		})
	}
}

func TestModelsAChainMovesToAnotherProviderInMidConversation(t *testing.T) {
	t.Parallel()
	spare := fakemodel.New(t)
	spare.Script(fakemodel.Reply{Text: "The spare answers."})
	w := newSlackWorld(t, map[string]string{"towel.yaml": fmt.Sprintf(`models:
  endpoints:
    spare: {kind: gemini, baseUrl: %q, keyEnv: SPARE_KEY}
`, spare.URL("gemini"))}, "SPARE_KEY="+fakemodel.Key, "TOWEL_MODEL=openai:fake,spare:other")
	w.model.Script(fakemodel.Reply{Calls: []fakemodel.Call{{Name: "process_list"}}}, fakemodel.Reply{Status: 404})
	w.mention("What is running?").await("The spare answers.")
	require.Equal(t, "process_list", spare.Requests()[0].Last().Answers.Name)
}

func TestModelsAFailureIsExplainedAndRetryContinues(t *testing.T) {
	t.Parallel()
	w := newSlackWorld(t, map[string]string{"towel.yaml": "models: {timeout: 3s}\n"})
	w.model.Script(fakemodel.Reply{Text: "Let me", Hang: true}, fakemodel.Reply{}, fakemodel.Reply{Status: 500}, fakemodel.Reply{Text: "Seven towels."})
	th := w.mention("How many towels?")
	require.Contains(t, th.await("gave no answer in 3 attempts").Text, "HTTP 500")
	th.say("//retry")
	th.await("Seven towels.")
	require.Zero(t, th.count("Let me"), "the draft of the lost attempt must be gone")
	require.Equal(t, w.model.Requests()[0].Text(), w.model.Requests()[3].Text())
}

func TestModelsACrowdedHistoryIsSummarised(t *testing.T) {
	t.Parallel()
	w := newSlackWorld(t, map[string]string{"towel.yaml": "models:\n  contextWindows: {'openai:fake': 10000}\n"})
	w.model.Script(
		fakemodel.Reply{Text: "Noted once."}, fakemodel.Reply{Text: "Noted twice.", Usage: fakemodel.Usage{Input: 9500, Output: 5}},
		fakemodel.Reply{Text: "They spoke of linen."}, fakemodel.Reply{Text: "Noted thrice."},
	)
	th := w.mention("The first towel is blue.")
	th.await("Noted once.")
	th.say("The second is green.")
	th.await("Noted twice.")
	th.say("The third is red.")
	th.await("Noted thrice.")

	last := w.model.Requests()[3].Text()
	require.Contains(t, last, "They spoke of linen.")
	require.Contains(t, last, "The third is red.")
	require.NotContains(t, last, "blue")
	require.Zero(t, th.count("linen"))
}

// councilOfFive's calls each reserve $1.
const councilOfFive = `engine: zaphod
params:
  pattern: council
  maxTokens: 1000
  heads:
    - {name: one, recipe: terse, persona: The first.}
    - {name: two, recipe: terse, persona: The second.}
    - {name: three, recipe: terse, persona: The third.}
    - {name: four, recipe: terse, persona: The fourth.}
    - {name: five, recipe: terse, persona: The fifth.}
`

func newCouncilOnABudget(t *testing.T, budget string) *world {
	t.Helper()
	w := newSlackWorld(t, map[string]string{
		"towel.yaml": pricedFake + "budget: " + budget, "recipes/five.yaml": councilOfFive,
		"recipes/terse.yaml": "engine: ford\nparams: {maxTokens: 1000}\n",
	})
	w.model.Script(replyCosting(100, "An opinion."))
	return w
}

func TestModelsParallelHeadsStopAtTheRunsBudgetUntilItIsRenewed(t *testing.T) {
	t.Parallel()
	w := newCouncilOnABudget(t, "{run: {usd: 3.5}}")
	th := w.mention("//run five Which towel?")
	card := th.awaitCard("Grant")
	require.Contains(t, card.Text, "$3.50 more")
	require.Contains(t, card.Text, "spent $3.00")
	require.Len(t, w.model.Requests(), 3)

	w.restart()
	th.click(card, "Grant")
	th.await("Done · five · $6.00")
	require.Len(t, w.model.Requests(), 6)
}

func TestModelsRefusingTheBudgetCardStopsTheRun(t *testing.T) {
	t.Parallel()
	w := newCouncilOnABudget(t, "{run: {usd: 0.3}}")
	th := w.mention("//run five Which towel?")
	card := th.awaitCard("Grant")
	require.Contains(t, card.Text, "$0.90 more", "enough for the call to fit")
	th.click(card, "Stop the run")
	th.await("Stopped")
	require.Empty(t, w.model.Requests())
}

func TestModelsTreesLoopsAndScriptsStopAtTheRunsBudget(t *testing.T) {
	t.Parallel()
	w := newSlackWorld(t, map[string]string{
		"towel.yaml":       pricedFake + "budget: {run: {usd: 0.01}}",
		"recipes/ask.yaml": "engine: hactar\nparams: {scriptRef: ask.js}",
		"scripts/ask.js":   `vance.tools.call("light_llm_call", { prompt: "Which towel?" });`,
	})
	for _, recipe := range []string{"marvin", "benjy-batch", "ask"} {
		th := w.mention("//run " + recipe + " Which towel?")
		th.click(th.awaitCard("Grant"), "Stop the run")
		th.await("Stopped by requester")
	}
	require.Empty(t, w.model.Requests())
}

func TestModelsParallelHeadsStopAtTheDaysBudget(t *testing.T) {
	t.Parallel()
	w := newCouncilOnABudget(t, "{channel: {usd: 2.5}}")
	th := w.mention("//run five Which towel?")
	require.Contains(t, th.await("Failed · five").Text, "budget.channel")
	require.Len(t, w.model.Requests(), 2)
}

func TestModelsAnExhaustedDayIsExplainedAndSparesOthers(t *testing.T) {
	t.Parallel()
	w := newSlackWorld(t, map[string]string{"towel.yaml": pricedFake + "budget: {run: unlimited, user: {usd: 10}}"})
	w.model.Script(replyCosting(250, "Gladly."))
	w.mention("Help me.").await("Gladly.")
	w.restart()

	th := w.mention("And again.")
	th.await("Your budget for today ($10.00) has no room")
	th.say("//usage")
	usage := th.await("in 30 days").Text
	require.Contains(t, usage, "$2.50 today")
	require.NotContains(t, usage, "Everyone")

	admin := th.as(w.chat.AddUser(fakechat.User{Name: "admin", Admin: true}))
	admin.mention("May I?")
	admin.await("Gladly.")
	admin.mention("//usage")
	require.Regexp(t, `Everyone\W+\$5.00 today`, admin.await("Everyone").Text)
}

func TestModelsACrashInMidCallDoesNotLoseItsReservation(t *testing.T) {
	t.Parallel()
	w := newSlackWorld(t, map[string]string{"towel.yaml": pricedFake + "budget: {run: unlimited, user: {usd: 10}}"})
	var calls atomic.Int32
	hanging := make(chan struct{})
	w.model.Handle(func(context.Context, fakemodel.Request) fakemodel.Reply {
		if calls.Add(1) > 1 {
			return replyCosting(10, "Gladly.")
		}
		close(hanging)
		return fakemodel.Reply{Hang: true}
	})
	th := w.mention("Help me.")
	awaitClosed(t, "the model is asked", hanging)
	w.restart()
	th.await("Gladly.")
	w.mention("And again.").await("Gladly.")
}

func TestModelsARunWithNoneIsARehearsal(t *testing.T) {
	t.Parallel()
	local := newHome(t, nil).towel("", "run", "council-three-perspectives", "Tabs or spaces?")
	require.Zero(t, local.code, local.stderr)
	require.Contains(t, local.stdout, "Rehearsal")
}

func TestModelsDoctorTriesTheKey(t *testing.T) {
	t.Parallel()
	env := fakemodel.New(t).Env("anthropic")
	require.Regexp(t, `ok +models +anthropic:fake answers`, newHome(t, nil, env...).towel("", "doctor").stdout)

	report := newHome(t, nil, append(env, "ANTHROPIC_API_KEY=wrong-secret")...).towel("", "doctor").stdout
	require.Regexp(t, `FAIL +models .*does not accept the API key`, report)
	require.NotContains(t, report, "wrong-secret")
}
