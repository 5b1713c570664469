package e2e

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"towel/adapters/slack/slacktest"
	"towel/internal/fakechat"
	"towel/internal/fakemodel"
)

var slackLibrary = map[string]string{
	"strategies/gated.yaml": `name: gated
phases:
  - name: planning
    worker: ford
    workerInput: "Plan: ${params.goal}"
    checkpoint: { type: approval, message: "Go ahead?" }
result:
  text: "The gate was passed."
`,
}

// slackScene is a world with the controls that only the fake of Slack has.
type slackScene struct {
	*world
	slack *slacktest.Server
}

func newSlackScene(t *testing.T, transport slacktest.Transport) slackScene {
	t.Parallel()
	fake := slacktest.New(t, transport)
	return slackScene{newWorld(t, fake, slackLibrary), fake}
}

// slowReply has the model begin with a text, and say whatever is then sent.
func (w *world) slowReply(beginning string) chan<- string {
	pieces := make(chan string, 1)
	w.model.Script(fakemodel.Reply{Text: beginning, Pieces: pieces})
	return pieces
}

func TestSlackSendsAnEventThriceOnceAfterARestart(t *testing.T) {
	overSlack(t, nil, func(t *testing.T, w *world) {
		rest := w.slowReply("")
		th := w.mention("a question")
		eventually(t, "the model is asked", func() bool { return len(w.model.Requests()) == 1 })
		w.chat.Redeliver(th.id)
		rest <- "The answer."
		close(rest)
		th.await("The answer.")

		w.restart()
		w.model.Script(fakemodel.Reply{Text: "The follow-up."})
		w.chat.Redeliver(th.id)
		th.say("and then?")
		th.await("The follow-up.")
		require.Len(t, th.messages(), 2)
		require.Len(t, w.model.Requests(), 2)
	})
}

func TestSlackRetriesAnEventWhoseOriginalNeverCame(t *testing.T) {
	overSlack(t, nil, func(t *testing.T, w *world) {
		w.kill()
		th := w.mention("is anyone there?")
		w.start()
		th.await("A fake reply.")
		require.Len(t, w.model.Requests(), 1)
	})
}

func TestSlackEndsAStream(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*slacktest.Server){
		"as expired":  func(fake *slacktest.Server) { fake.Advance(6 * time.Minute) },
		"as too long": func(fake *slacktest.Server) { fake.Refuse("chat.appendStream", "msg_too_long") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newSlackScene(t, slacktest.HTTP)
			rest := w.slowReply("First <!he")
			th := w.mention("a question")
			th.await("First")
			rest <- "re> second "
			th.await("second")
			end(w.slack)
			rest <- "third "
			eventually(t, "an append is refused", func() bool { return w.slack.Calls("chat.appendStream") == 2 })
			rest <- "last."
			close(rest)

			reply := th.await("last.")
			require.Equal(t, "First &lt;!here&gt; second third last.", reply.Text)
			require.Empty(t, reply.Pinged)
			require.Len(t, th.messages(), 1)
		})
	}
}

func TestSlackStreamLeftOpenByACrashBecomesTheReply(t *testing.T) {
	w := newSlackScene(t, slacktest.HTTP)
	w.model.Script(fakemodel.Reply{Text: "A first try ", Hang: true}, fakemodel.Reply{Text: "A second try."})
	th := w.mention("a question")
	th.await("A first try")
	w.restart()
	th.await("A second try.")
	require.Len(t, th.messages(), 1)
}

func TestSlackShowsThatWorkHasBegun(t *testing.T) {
	w := newSlackScene(t, slacktest.SocketMode)
	rest := w.slowReply("")
	th := w.mention("a question")
	eventually(t, "the question has a reaction", func() bool { return len(w.slack.Reactions(th.id)) == 1 })
	rest <- "The answer."
	close(rest)
	eventually(t, "the reaction is gone", func() bool { return len(w.slack.Reactions(th.id)) == 0 })
}

func TestSlackCommandOutlivesItsResponseURL(t *testing.T) {
	w := newSlackScene(t, slacktest.SocketMode)
	w.slack.Slash(w.channel, w.requester, "run gated the release")
	th := w.inChannel().opened("gated")
	card := th.awaitCard("Approve")
	w.slack.Advance(time.Hour)
	th.click(card, "Approve")
	th.await("The gate was passed.")
	require.Zero(t, w.slack.Calls("response_url"))
}

func TestSlackCommandWhereTheBotIsNoMember(t *testing.T) {
	w := newSlackScene(t, slacktest.HTTP)
	public := w.slack.AddChannel(fakechat.Channel{Closed: true})
	w.slack.Slash(public, w.requester, "run gated the release")
	require.Equal(t, public, w.in(public).awaitPrivate("/invite").Channel)

	// Slack denies that a private channel exists.
	private := w.slack.AddChannel(fakechat.Channel{Closed: true})
	w.slack.Refuse("conversations.info", "channel_not_found")
	w.slack.Slash(private, w.requester, "run gated the release")
	require.Contains(t, w.in(private).awaitPrivate("could not act").Text, "/invite")

	w.slack.OpenHome(w.requester)
	w.awaitHome("Nothing is running")
}

func TestSlackGuestIsRefusedWhereTheyCanSeeIt(t *testing.T) {
	w := newSlackScene(t, slacktest.HTTP)
	guest := w.inChannel().as(w.slack.AddGuest("guest"))
	guest.mention("hello")
	require.Empty(t, guest.awaitPrivate("only for members").Thread)
	require.Empty(t, w.model.Requests())
}

func (w slackScene) awaitHome(text string) fakechat.Message {
	w.t.Helper()
	return awaitMessage(w.t, w.chat, text, func() []fakechat.Message { return w.slack.Home(w.requester) }, holding(text))
}

func TestSlackHomeAnswersACardWithAForm(t *testing.T) {
	w := newSlackScene(t, slacktest.SocketMode)
	th := w.mention("//run gated the release")
	th.awaitCard("Approve")
	w.slack.OpenHome(w.requester)
	w.slack.Click(w.requester, w.awaitHome("Go ahead?"), "Reject with reason")
	w.slack.Submit(w.requester, map[string]string{"text": "Not on a Friday"})
	th.await("Rejected by requester: Not on a Friday")
	w.slack.OpenHome(w.requester)
	w.awaitHome("No card is waiting")
}

func TestSlackShortcutSendsAMessageToACouncil(t *testing.T) {
	w := newSlackScene(t, slacktest.HTTP)
	w.model.Handle(func(_ context.Context, r fakemodel.Request) fakemodel.Reply {
		if !strings.Contains(r.Text(), "Shall we rewrite it?") {
			t.Errorf("a head was not given the message:\n%s", r.Text())
		}
		return fakemodel.Reply{Text: "A view."}
	})
	author := w.inChannel().as(w.slack.AddUser(fakechat.User{Name: "author"}))
	th := w.inChannel().under(author.say("Shall we rewrite it?"))
	w.slack.Shortcut(w.requester, th.id, "council")
	th.await("Done")
	heads := slices.DeleteFunc(th.messages(), func(m fakechat.Message) bool { return m.As == "" })
	require.Len(t, heads, 3)
}

func TestSlackSetupSaysWhatIsMissing(t *testing.T) {
	t.Parallel()
	fake := slacktest.New(t, slacktest.SocketMode)
	env := slices.Concat(fake.Env(), fakemodel.New(t).Env("openai"))
	h := newHome(t, nil, env...)
	require.Contains(t, h.towel("", "manifest", "slack").stdout, "socket_mode_enabled: true")
	require.Equal(t, 2, h.towel("", "manifest", "slack", "--url", "http://localhost").code)
	require.Contains(t, h.towel("", "doctor").stdout, "ok   slack    @towel in Fake, by Socket Mode")

	for variable, advice := range map[string]string{"SLACK_APP_TOKEN=": "SLACK_SIGNING_SECRET", "SLACK_BOT_TOKEN=xoxb-mistyped": "Bot User OAuth Token"} {
		served := newHome(t, nil, slices.Concat(env, []string{variable})...).towel("", "serve")
		require.Equal(t, 2, served.code)
		require.Contains(t, served.stderr, advice)
	}

	fake.Revoke("files:write")
	doctor := h.towel("", "doctor")
	require.Equal(t, 1, doctor.code)
	require.Contains(t, doctor.stdout, "without the scope files:write")
}
