package e2e

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/adapters/discord/discordtest"
	"towel/internal/fakechat"
	"towel/internal/fakemodel"
)

func TestAGrantForOneRecipeReachesNoOther(t *testing.T) {
	t.Parallel()
	w := newSlackWorld(t, map[string]string{
		"towel.yaml":              `access: { grants: [{ who: "*", recipes: [waterfall-feature] }] }`,
		"recipes/auditor.yaml":    "{ engine: ford, promptPrefix: Ship it }",
		"strategies/release.yaml": "phases: [{ name: ship, worker: ford, workerInput: Ship it }]",
	})
	w.model.Handle(func(_ context.Context, r fakemodel.Request) fakemodel.Reply {
		if last := r.Last(); last.Role == "tool" {
			return fakemodel.Reply{Text: last.Text}
		}
		return fakemodel.Reply{Calls: []fakemodel.Call{{
			Name: "process_create",
			Args: `{"recipe":"zaphod","goal":"x","params":{"pattern":"council","heads":[{"name":"a","recipe":"auditor"}]}}`,
		}}}
	})
	w.mention("//run release now").awaitPrivate("You may not run release")
	w.chat.Slash(w.channel, w.requester, "run auditor") // which lacks a goal, but gets no form
	w.inChannel().awaitPrivate("You may not run auditor")
	w.mention("//run waterfall-feature workerRecipes.planning=release now").await("You may not use release")
	w.mention("Convene a council of one.").await("You may not use auditor")
	for _, r := range w.model.Requests() {
		require.NotContains(t, r.Text(), "Ship it")
	}
}

func TestARetryTakesTheGrantThatAStartTakes(t *testing.T) {
	t.Parallel()
	w := newSlackWorld(t, nil)
	th := w.mention(waterfall)
	th.awaitCard("Approve")
	th.mention("//stop")
	th.await("Stopped")
	w.write("towel.yaml", `access: { grants: [{ who: "*", recipes: [ford] }] }`)
	w.restart()
	th.mention("//retry")
	th.awaitPrivate("You may not run waterfall-feature")
}

func TestBacklogAndRateAreCappedPerPerson(t *testing.T) {
	t.Parallel()
	w := newSlackWorld(t, map[string]string{"towel.yaml": "access: { limits: { openRuns: 1, perMinute: 2 } }"})
	w.mention(waterfall).awaitCard("Approve")
	w.mention(waterfall).awaitPrivate("the limit of 1 open runs")
	for i := range 4 {
		w.mention(fmt.Sprint("Question ", i))
	}
	w.mention("One more").awaitPrivate("more than 2 requests in a minute")

	w.requester = w.chat.AddUser(fakechat.User{Name: "colleague"})
	w.mention(waterfall).awaitCard("Approve")
}

func TestInboxAndRunIdsWorkFromElsewhereButNotAcrossChannels(t *testing.T) {
	t.Parallel()
	w := newSlackWorld(t, nil)
	w.numberReplies()
	th := w.mention(waterfall)
	id := runID.FindStringSubmatch(th.awaitOpenCard("Reply 1.").Text)[1]

	elsewhere := w.chat.AddChannel(fakechat.Channel{})
	w.chat.Slash(elsewhere, w.requester, "stop "+id)
	th.awaitPrivate("There is no run")
	w.chat.Slash(w.channel, w.requester, "status "+id)
	th.awaitPrivate("waiting for an answer")

	w.chat.Slash(elsewhere, w.requester, "inbox")
	th.click(th.awaitPrivate("Reply 1."), "Approve")
	th.awaitOpenCard("Reply 3.")
	w.chat.Slash(w.channel, w.requester, "stop "+id)
	th.await("Stopped by requester")
}

var runID = regexp.MustCompile(`run (\w+-\d+)`)

func TestTypedAnswersCountOnlyWhenTheyAreWholeAndAddressed(t *testing.T) {
	t.Parallel()
	w := newSlackWorld(t, nil)
	w.numberReplies()
	th := w.mention(waterfall)
	th.awaitOpenCard("Reply 1.")
	th.say("yes")
	th.mention("yes but wait")
	th.await("Reply 2.")
	stranger := th.as(w.chat.AddUser(fakechat.User{Name: "stranger"}))
	stranger.mention("yes")
	stranger.awaitPrivate("so it stays open")
	require.Len(t, w.model.Requests(), 2, "only Arthur has been asked")

	th.mention("Yes!")
	th.awaitOpenCard("Reply 4.")
	th.say("//status")
	th.await("waiting for an answer")
	th.say("//answer no, it has no tests")
	th.await("Rejected by requester: it has no tests")
}

var oneCard = map[string]string{
	"towel.yaml":          "access: { members: everything }",
	"strategies/ask.yaml": "phases: [{ name: ask, checkpoint: { type: approval } }]\nresult: { text: Shipped }",
}

// onSlackAndDiscord runs a test on each platform.
func onSlackAndDiscord(t *testing.T, files map[string]string, test func(*testing.T, *world)) {
	t.Parallel()
	t.Run("slack", func(t *testing.T) { test(t, newSlackWorld(t, files)) })
	t.Run("discord", func(t *testing.T) { test(t, newWorld(t, discordtest.New(t), files)) })
}

func TestATypedAnswerCountsBeforeTowelKnowsThatItsCardIsThere(t *testing.T) {
	onSlackAndDiscord(t, oneCard, func(_ *testing.T, w *world) {
		w.chat.Inject(w.channel, fakechat.LostResponse)
		th := w.mention("//run ask")
		th.awaitCard("Approve")
		th.mention("yes")
		th.await("Shipped")
	})
}

func TestATypedAnswerDoesNotCountWhileItsCardIsHeldUp(t *testing.T) {
	onSlackAndDiscord(t, oneCard, func(t *testing.T, w *world) {
		w.chat.Inject(w.channel, fakechat.RateLimit)
		th := w.mention("//run ask")
		eventually(t, "the card is held up", func() bool { return strings.Contains(w.log.String(), "a message was not delivered") })
		if answer := th.mention("yes"); th.await("Approval needed").ID < answer {
			t.Skip("the card came first")
		}
		th.awaitPrivate("written before the open card")
		require.Zero(t, th.count("Shipped"))
	})
}
