package e2e

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"towel/internal/fakechat"
	"towel/internal/fakemodel"
)

func TestMentionIsAnsweredWithTheThreadsHistory(t *testing.T) {
	overSlack(t, nil, func(t *testing.T, w *world) {
		w.numberReplies()
		colleague := w.chat.AddUser(fakechat.User{Name: "colleague"})
		root := w.chat.Say(fakechat.Post{Channel: w.channel, User: colleague, Text: "The build is red."})
		th := w.inChannel().under(root)
		th.say("Since the upgrade & only on <main>.")
		th.mention("What should we try?")
		th.await("Reply 1.")
		th.mention("And then?")
		th.await("Reply 2.")

		var conversation []string
		for _, m := range w.model.Requests()[1].Messages {
			conversation = append(conversation, m.Text)
		}
		require.Equal(t, []string{
			"[colleague] The build is red.", "[requester] Since the upgrade & only on <main>.",
			"[requester] What should we try?", "Reply 1.", "[requester] And then?",
		}, conversation)
		require.Len(t, w.model.Requests(), 2)
	})
}

func TestArthurStartsARecipeByToolCall(t *testing.T) {
	overSlack(t, nil, func(t *testing.T, w *world) {
		w.model.Handle(func(_ context.Context, r fakemodel.Request) fakemodel.Reply {
			switch last := r.Last(); {
			case !slices.Contains(r.Tools, "process_create"):
				return fakemodel.Reply{Text: "The cache is cold."}
			case last.Role == "tool":
				return fakemodel.Reply{Text: "I have started an analysis."}
			case strings.Contains(last.Text, "Thanks"):
				return fakemodel.Reply{Text: "You are welcome."}
			}
			return fakemodel.Reply{Calls: []fakemodel.Call{{Name: "process_create", Args: `{"recipe":"analyze","goal":"Find why it is slow."}`}}}
		})
		th := w.mention("Why is it slow?")
		th.await("I have started an analysis.")
		require.Contains(t, th.await("The cache is cold.").Text, "analyze")
		th.say("Thanks")
		th.await("You are welcome.")

		requests := w.model.Requests()
		require.Len(t, requests, 4, "the result is posted as it stands, with no call to reword it")
		require.Contains(t, requests[3].Text(), "not a person] The cache is cold.")
	})
}

func TestSlashCouncilPostsThreeHeadsAndOneSynthesis(t *testing.T) {
	overSlack(t, nil, func(t *testing.T, w *world) {
		w.numberReplies()
		w.chat.Slash(w.channel, w.requester, "council Should we adopt Redis?")
		th := w.inChannel().opened("Should we adopt Redis?")
		require.Empty(t, th.await("Reply 4.").As)

		names, icons := map[string]bool{}, map[string]bool{}
		for _, reply := range []string{"Reply 1.", "Reply 2.", "Reply 3."} {
			require.Equal(t, 1, th.count(reply))
			head := th.await(reply)
			require.NotEmpty(t, head.As)
			names[head.As], icons[head.Icon] = true, true
			require.Contains(t, w.model.Requests()[3].Text(), reply)
		}
		require.Len(t, names, 3)
		require.Len(t, icons, 3)
		require.Len(t, w.model.Requests(), 4)
	})
}

const waterfall = "//run waterfall-feature Add CSV export"

func TestWaterfallIsApprovedTwiceByButton(t *testing.T) {
	overSlack(t, nil, func(t *testing.T, w *world) {
		w.numberReplies()
		th := w.mention(waterfall)
		plan := th.awaitOpenCard("Reply 1.")
		require.Equal(t, fakechat.Button{Label: "Approve", Primary: true}, plan.Buttons[0])
		require.Len(t, w.model.Requests(), 1)

		th.click(plan, "Approve")
		require.Empty(t, th.await("Approved by requester").Buttons)
		th.click(th.awaitOpenCard("Reply 3."), "Approve")
		th.await("Done · waterfall-feature")
		require.Len(t, w.model.Requests(), 3)
		require.Contains(t, w.model.Requests()[1].Text(), "Reply 1.", "the implementer gets the approved plan")
	})
}

func TestRejectionRunsNoLaterPhase(t *testing.T) {
	overSlack(t, nil, func(t *testing.T, w *world) {
		th := w.mention(waterfall)
		plan := th.awaitCard("Reject")
		th.click(plan, "Reject")
		th.await("Rejected · waterfall-feature")

		th.click(plan, "Approve")
		th.awaitPrivate("already settled")
		th.say("//retry")
		th.await("a rejection stands")
		require.Len(t, w.model.Requests(), 1)
	})
}

func TestStrangersClickIsRefused(t *testing.T) {
	overSlack(t, nil, func(t *testing.T, w *world) {
		w.numberReplies()
		th := w.mention(waterfall)
		plan := th.awaitOpenCard("Reply 1.")
		stranger := th.as(w.chat.AddUser(fakechat.User{Name: "stranger"}))
		stranger.click(plan, "Approve")
		stranger.awaitPrivate("is for requester and the admins")
		stranger.say("//stop")
		stranger.awaitPrivate("Only requester and the admins")
		require.Len(t, w.model.Requests(), 1)

		th.as(w.chat.AddUser(fakechat.User{Name: "admin", Admin: true})).click(plan, "Approve")
		th.await("Approved by admin")
		th.awaitOpenCard("Reply 3.")
	})
}

func TestCardTimesOutWhileTheBotIsDown(t *testing.T) {
	overSlack(t, map[string]string{"strategies/brief.yaml": `
phases:
  - name: plan
    worker: ford
    checkpoint: { type: approval, message: "Go?", timeoutSeconds: 3600, onTimeout: abort }
  - { name: act, worker: ford }
`}, func(t *testing.T, w *world) {
		th := w.mention("//run brief Rotate the keys")
		card := th.awaitCard("Approve")
		w.end(syscall.SIGTERM)
		clock := newFakeClock(t)
		clock.advance(time.Hour)
		w.env = append(w.env, clock.env())
		w.start()

		require.Empty(t, th.await("Timed out: nobody answered").Buttons)
		th.await("Failed · brief")
		th.click(card, "Approve")
		th.awaitPrivate("already settled")
		require.Len(t, w.model.Requests(), 1)
	})
}

func TestRunContinuesAfterAKillWithNothingRepeated(t *testing.T) {
	overSlack(t, nil, func(t *testing.T, w *world) {
		w.model.Script(fakemodel.Reply{Text: "The plan."}, fakemodel.Reply{Text: "The code."}, fakemodel.Reply{Hang: true}, fakemodel.Reply{Text: "The review."})
		th := w.mention(waterfall)
		plan := th.awaitOpenCard("The plan.")
		w.restart()
		th.click(plan, "Approve")
		eventually(t, "the review has begun", func() bool { return len(w.model.Requests()) == 3 })
		w.restart()
		review := th.awaitOpenCard("The review.")
		w.restart()
		th.click(review, "Approve")
		th.await("Done · waterfall-feature")

		requests := w.model.Requests()
		require.Len(t, requests, 4, "only the call in flight is made again")
		require.Equal(t, requests[2].Text(), requests[3].Text())
		eventually(t, "both cards are settled", func() bool { return th.count("Approved by requester") == 2 })
		require.False(t, slices.ContainsFunc(th.messages(), offering("Approve")))
		require.Equal(t, 1, th.count("Done · waterfall-feature"))
	})
}

func TestStopCancelsAHangingModelCall(t *testing.T) {
	overSlack(t, nil, func(t *testing.T, w *world) {
		var cancelled atomic.Int64
		w.model.Handle(func(ctx context.Context, _ fakemodel.Request) fakemodel.Reply {
			<-ctx.Done()
			cancelled.Add(1)
			return fakemodel.Reply{Hang: true}
		})
		th := w.mention(waterfall)
		progress := th.awaitCard("Stop")
		require.Contains(t, progress.Text, "implementation", "the progress message lists the phases")
		th.say("//status")
		th.await("waterfall-feature: working")
		th.say("//STOP")
		th.await("Stopped by requester")
		require.Empty(t, th.await("waterfall-feature: stopped").Buttons)
		eventually(t, "the call is cancelled", func() bool { return cancelled.Load() == 1 })

		th.say("//retry")
		eventually(t, "the phase starts again", func() bool { return len(w.model.Requests()) == 2 })
		th.click(progress, "Stop")
		eventually(t, "the button cancels it too", func() bool { return cancelled.Load() == 2 })
	})
}

func TestFailingModelIsRetriedThenExplainedAndRetryContinues(t *testing.T) {
	t.Parallel()
	for name, failure := range map[string]struct {
		reply fakemodel.Reply
		says  string
	}{
		"429":     {fakemodel.Reply{Status: http.StatusTooManyRequests, RetryAfter: time.Second}, "limit"},
		"500":     {fakemodel.Reply{Status: http.StatusInternalServerError}, "500"},
		"timeout": {fakemodel.Reply{Hang: true}, "3s"},
		"empty":   {fakemodel.Reply{}, "empty"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newSlackWorld(t, map[string]string{"towel.yaml": "models: { timeout: 3s }"})
			w.model.Script(fakemodel.Reply{Text: "The plan."}, failure.reply)
			th := w.mention(waterfall)
			th.click(th.awaitOpenCard("The plan."), "Approve")
			require.Contains(t, th.await("//retry").Text, failure.says)
			require.Len(t, w.model.Requests(), 1+3)

			w.numberReplies()
			th.say("//retry")
			th.click(th.awaitOpenCard("Reply 2."), "Approve")
			th.await("Done · waterfall-feature")
			require.Len(t, w.model.Requests(), 1+3+2, "planning is not run or approved again")
		})
	}
}
