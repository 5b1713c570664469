package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/adapters/slack/slacktest"
	"towel/internal/fakechat"
	"towel/internal/fakemodel"
)

const draftedPlan = `name: announce
description: Writes an announcement for you to approve.
engine: vogon
params:
  strategyPlanYaml: |
    phases:
      - { name: write, worker: WORKER, checkpoint: { type: approval, message: "Is this right?" } }
`

const classifying = "List what this manual says"

var criterionIDs = regexp.MustCompile(`(?m)^cr\d+`)

// planWriter is a model that makes the usual mistakes until it is told of them:
// a code fence, a dangling id and an invented recipe.
func planWriter(_ context.Context, r fakemodel.Request) fakemodel.Reply {
	question := r.Last().Text
	corrected := strings.Contains(question, "<why-it-was-refused>")
	says := func(format string, args ...any) fakemodel.Reply {
		return fakemodel.Reply{Text: fmt.Sprintf(format, args...)}
	}
	switch {
	case strings.Contains(r.System, "wants a plan written"):
		return says("```json\n%s\n```", `{"framed": "Announce it.", "stated": ["It is announced."], "outputSchemaType": "vogon-strategy", "edits": "(nothing)",
			"assumed": [{"text": "It is for customers.", "origin": "INFERRED_CONVENTION", "rationale": "Most are.", "confidence": 0.5}]}`)
	case strings.Contains(r.System, classifying):
		return says(`{"claims": [{"text": "Be brief.", "classification": "FACT", "rationale": ""}]}`)
	case strings.Contains(r.System, "Break the goal into subgoals"):
		criteria, _ := json.Marshal(criterionIDs.FindAllString(question, -1))
		return says(`{"rationale": "One step.", "subgoals": [{"text": "Announce.", "criterionRefs": %s, "evidenceRefs": [%q], "speculative": false, "rationale": "", "writes": []}]}`,
			criteria, map[bool]string{false: "cl99", true: "cl1"}[corrected])
	case strings.Contains(r.System, "Write the file that the manual describes"):
		worker := map[bool]string{false: "copywriter", true: "ford"}[corrected]
		if strings.Contains(question, "<later-changes>") {
			worker = "analyze"
		}
		return says(`{"shapeRationale": "One phase.", "name": "announce", "text": %q, "justifications": [{"part": "write", "subgoal": "sg1"}], "confidence": 0.9, "newRecipes": []}`,
			strings.Replace(draftedPlan, "WORKER", worker, 1))
	case strings.Contains(r.System, "A plan has run to its end"):
		return says(`{"findings": "It is announced.", "unmet": []}`)
	case slices.Contains(r.Tools, "recipe_list") && r.Last().Role != "tool":
		return fakemodel.Reply{Calls: []fakemodel.Call{{Name: "recipe_list", Args: `{"query": "announcement"}`}}}
	}
	return says("Did: %s", question)
}

func attached(name string) func(fakechat.Message) bool {
	return func(m fakechat.Message) bool { return len(m.Files) == 1 && m.Files[0].Name == name }
}

func TestADraftIsChangedSavedRunAndScheduled(t *testing.T) {
	everywhere(t, nil, func(t *testing.T, tm *team) {
		tm.model.Handle(planWriter)
		th := tm.mention("//draft Announce 2.4")
		card := th.await("May the plan assume this?")
		tm.restart()
		th.click(card, "Yes")
		first := th.awaitCard("Change")
		for _, words := range []string{"ford", "Asks for approval", "It is for customers.", "Rehearsed on 2 paths"} {
			require.Contains(t, first.Text, words)
		}
		awaitMessage(t, th.chat, "the plan's file", th.messages, attached("announce.yaml"))

		th.as(tm.lead).click(first, "Run")
		th.as(tm.lead).awaitPrivate("Only requester and the admins")
		th.fill(first, "Change", "Use the analyst")
		second := th.await("analyze")
		th.click(first, "Run")
		th.await("belongs to an earlier draft")

		th.fill(second, "Save as", "news")
		th.click(th.await("Save this as news"), "Save")
		th.await("Saved as")
		exported := awaitMessage(t, th.chat, "the saved file", th.messages, attached("news.yaml")).Files[0]

		colleague := tm.mention("//recipes").as(tm.lead)
		colleague.await("Writes an announcement for you to approve.")
		colleague.mention("//run news Announce 2.5")
		require.Contains(t, colleague.await("Is this right?").Text, "Did: Announce 2.5")
		tm.mention("What could announce things?").await("news: Writes an announcement")

		tm.chat.Slash(tm.channel, tm.requester, "schedule in 2h news Announce 2.6")
		tm.inChannel().awaitPrivate("I will run news")
		tm.clock.advanceTo("2030-01-07T14:01:00Z")
		eventually(t, "the schedule runs the saved plan", func() bool {
			return slices.ContainsFunc(tm.model.Requests(), func(r fakemodel.Request) bool { return r.Last().Text == "Announce 2.6" })
		})

		elsewhere := tm.in(tm.chat.AddChannel(fakechat.Channel{}))
		elsewhere.begin("//run news Announce 2.7").await("There is nothing to run named")

		require.Zero(t, newHome(t, map[string]string{"recipes/news.yaml": string(exported.Data)}).towel("", "run", "--answer", "yes", "news", "Announce 2.8").code)
	})
}

func TestAWritersQuestionsFollowItsPolicyAcrossRestarts(t *testing.T) {
	everywhere(t, map[string]string{"recipes/careful.yaml": `
engine: slartibartfast
params: { confirmationMode: ASK_LOW_CONF, escalationMode: ASK_USER, maxRecoveries: 1, approvers: [deployers], quorum: 2, excludeRequester: true }
`}, func(t *testing.T, tm *team) {
		tm.model.Handle(planWriter)
		th := tm.mention("//run careful Announce 2.4")
		card := th.await("May the plan assume this?")
		th.click(card, "Yes")
		th.awaitPrivate("someone other than the run's requester")
		th.as(tm.lead).click(card, "Yes")
		th.await("1 of 2 approvals")
		tm.clock.advanceTo("2030-01-07T14:01:00Z")
		require.Equal(t, []string{tm.deputy}, th.await("Waiting for you").Pinged)
		th.as(tm.deputy).click(card, "Yes")

		card = th.await("Keep trying?")
		require.Contains(t, card.Text, `no recipe "copywriter"`)
		tm.restart()
		th.as(tm.lead).click(card, "Keep trying")
		th.as(tm.deputy).click(card, "Keep trying")
		th.click(th.awaitCard("Approve"), "Approve")
		require.Contains(t, th.awaitCard("Run again").Text, "Did: Announce 2.4")
	})
}

func TestModesThatAskNothingOutlastARestart(t *testing.T) {
	t.Parallel()
	for params, ending := range map[string]string{
		"confirmationMode=KEEP_ALL planOnly=true":      "It assumes:",
		"confirmationMode=DROP_LOW_CONF planOnly=true": "It does not assume:",
		"escalationMode=FAIL maxRecoveries=1":          `no recipe "copywriter"`,
	} {
		w := newSlackWorld(t, nil)
		reached := make(chan struct{})
		var once sync.Once
		w.model.Handle(func(ctx context.Context, r fakemodel.Request) (reply fakemodel.Reply) {
			if reply = planWriter(ctx, r); strings.Contains(r.Last().Text, "<why-it-was-refused>") {
				once.Do(func() { reply = fakemodel.Reply{Hang: true}; close(reached) })
			}
			return reply
		})
		th := w.mention("//run slartibartfast " + params + " Announce 2.4")
		awaitClosed(t, "a draft is sent back", reached)
		w.restart()
		th.await(ending)
	}
}

func TestTwentyManualsAreReadTogetherAndOnce(t *testing.T) {
	t.Parallel()
	const manuals = 20
	files := map[string]string{}
	for i := range manuals {
		files[fmt.Sprintf("manuals/%d.md", i)] = strings.Repeat(fmt.Sprintf("Rule %d holds. ", i), 300)
	}
	w := newSlackWorld(t, files)
	// No manual is answered until all, and the shape's, are being asked about.
	var asked atomic.Int32
	all := make(chan struct{})
	w.model.Handle(func(ctx context.Context, r fakemodel.Request) fakemodel.Reply {
		if strings.Contains(r.System, classifying) {
			if asked.Add(1) == manuals+1 {
				close(all)
			}
			select {
			case <-all:
			case <-ctx.Done():
			}
		}
		return planWriter(ctx, r)
	})
	w.mention("//run slartibartfast planOnly=true Announce 2.4").awaitCard("Run")
	w.restart()
	w.mention("//run slartibartfast planOnly=true Announce 2.5").awaitCard("Run")
	require.EqualValues(t, manuals+1, asked.Load())
}

func TestWritingPlansIsARightOfItsOwn(t *testing.T) {
	t.Parallel()
	chat := slacktest.New(t, slacktest.HTTP)
	author, admin := chat.AddUser(fakechat.User{Name: "author"}), chat.AddUser(fakechat.User{Name: "admin", Admin: true})
	colleague := chat.AddUser(fakechat.User{Name: "colleague"})
	w := newWorld(t, chat, map[string]string{"towel.yaml": fmt.Sprintf("access: { grants: [{ who: [%s, %s], verbs: [plan], writeDocuments: true }] }", author, colleague)})
	w.model.Handle(planWriter)
	th := w.mention("//plan Announce 2.4")
	th.awaitPrivate("You may not run")

	save := func(user, goal, change string) (thread, fakechat.Message) {
		th := w.inChannel().as(user).begin(goal)
		th.click(th.await("May the plan assume this?"), "No")
		draft := th.awaitCard("Change")
		if change != "" {
			th.fill(draft, "Change", change)
			draft = th.await("analyze")
		}
		th.fill(draft, "Save as", "news")
		return th, th.awaitCard("Don't save")
	}
	th, card := save(author, "//draft Announce 2.4", "")
	th.click(card, "Save")
	th.await("Saved as")

	th, card = save(colleague, "//draft Announce 2.5", "Use the analyst")
	require.Contains(t, card.Text, "Replace version 1 of news?")
	th.click(card, "Save")
	th.awaitPrivate("named approvers")
	th.as(admin).click(card, "Save")
	th.await("Saved as")
	th.mention("//run news Announce 2.6")
	th.await("Did: Announce 2.6")
}

func TestPlansAreWrittenWithEveryProvider(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"anthropic", "gemini", "openai"} {
		model := fakemodel.New(t)
		model.Handle(planWriter)
		result := newHome(t, nil, model.Env(provider)...).towel("", "run", "--answer", "yes", "slartibartfast", "Announce 2.4")
		require.Zero(t, result.code, "%s: %s", provider, result.stderr)
		require.Contains(t, result.stdout, "Did: Announce 2.4", provider)
		for _, r := range model.Requests() {
			require.Equal(t, strings.Contains(r.Last().Text, "JSON Schema"), r.Schema != nil, "%s constrains each answer", provider)
		}
	}
}

func TestEachArchitectCompletesOnTheRehearsalModel(t *testing.T) {
	t.Parallel()
	h := newHome(t, nil)
	for _, recipe := range []string{"slartibartfast", "zaphod-architect", "marvin-architect", "script-architect", "magrathea-architect", "benjy-architect"} {
		result := h.towel("", "run", "--json", recipe, "Find out why deploys are slow")
		require.Zero(t, result.code, "%s: %s", recipe, result.stderr)
		require.Contains(t, result.stdout, "Rehearsal", recipe)
		require.Contains(t, result.stdout, `"status":"DONE"`, recipe)
	}
}
