package slack_test

import (
	"context"
	"log/slog"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"towel/adapters/slack"
	"towel/adapters/slack/slacktest"
	"towel/bot/port"
	"towel/internal/fakechat"
)

// patience only bounds a failure.
const patience = time.Minute

// recorder is a bot that keeps what it is given.
type recorder struct {
	port.Bot
	received chan port.Inbound

	mu       sync.Mutex
	form     func(port.Inbound) *port.Form
	overview port.Overview
	failures []error
}

func (r *recorder) set(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

func (r *recorder) Receive(_ context.Context, in port.Inbound) (err error) {
	r.set(func() {
		if len(r.failures) > 0 {
			err, r.failures = r.failures[0], r.failures[1:]
		}
	})
	if err == nil {
		r.received <- in
	}
	return err
}

func (r *recorder) Form(_ context.Context, in port.Inbound) (form *port.Form) {
	r.set(func() {
		if r.form != nil {
			form = r.form(in)
		}
	})
	return form
}

func (r *recorder) Overview(context.Context, string, string) (overview port.Overview, _ error) {
	r.set(func() { overview = r.overview })
	return overview, nil
}

// workspace is an adapter between a fake Slack and a recorder.
type workspace struct {
	*slack.Adapter
	t                  *testing.T
	fake               *slacktest.Server
	bot                *recorder
	channel, requester string
}

func connect(t *testing.T, fake *slacktest.Server, c slack.Config) *workspace {
	t.Helper()
	c.Log = slog.New(slog.DiscardHandler)
	adapter, err := slack.New(t.Context(), c)
	require.NoError(t, err)
	w := &workspace{
		Adapter: adapter, t: t, fake: fake, bot: &recorder{received: make(chan port.Inbound, 1000)},
		channel: fake.AddChannel(fakechat.Channel{}), requester: fake.AddUser(fakechat.User{Name: "requester"}),
	}
	server := httptest.NewServer(adapter.Handler(w.bot))
	t.Cleanup(server.Close)
	if c.AppToken != "" {
		ended := make(chan error)
		go func() { ended <- adapter.Listen(t.Context(), w.bot) }()
		t.Cleanup(func() { require.ErrorIs(t, <-ended, context.Canceled) })
	}
	fake.Attach(server.URL)
	return w
}

func newWorkspace(t *testing.T) *workspace {
	fake := slacktest.New(t, slacktest.HTTP)
	return connect(t, fake, fake.Config())
}

func onBothTransports(t *testing.T, test func(*testing.T, *workspace)) {
	for _, transport := range []slacktest.Transport{slacktest.SocketMode, slacktest.HTTP} {
		t.Run(transport.String(), func(t *testing.T) {
			t.Parallel()
			fake := slacktest.New(t, transport)
			test(t, connect(t, fake, fake.Config()))
		})
	}
}

func (w *workspace) next() port.Inbound {
	w.t.Helper()
	select {
	case in := <-w.bot.received:
		return in
	case <-time.After(patience):
		w.t.Fatal("the bot received nothing")
		return port.Inbound{}
	}
}

func (w *workspace) say(thread, text string) string {
	return w.fake.Say(fakechat.Post{Channel: w.channel, Thread: thread, User: w.requester, Text: text})
}

// thread has the requester start one.
func (w *workspace) thread() port.Place {
	w.say("", "a question")
	return w.next().Place
}

// post returns a message as it then stands in Slack.
func (w *workspace) post(place port.Place, m port.Message) fakechat.Message {
	w.t.Helper()
	id, err := w.Post(w.t.Context(), place, "key", m)
	require.NoError(w.t, err)
	return w.shown(place, id)
}

func (w *workspace) shown(place port.Place, id string) fakechat.Message {
	w.t.Helper()
	for _, m := range w.fake.Thread(place.Channel, place.Thread) {
		if m.ID == id {
			return m
		}
	}
	w.t.Fatalf("no message %s", id)
	return fakechat.Message{}
}

func (w *workspace) await(what string, holds func() bool) {
	w.t.Helper()
	require.Eventually(w.t, holds, patience, 5*time.Millisecond, what)
}

func requireFailure(t *testing.T, err error, kind port.FailureKind, reason string) {
	t.Helper()
	require.Error(t, err)
	require.Equal(t, kind, port.FailureOf(err).Kind, err)
	require.Contains(t, port.FailureOf(err).Reason, reason)
}

func TestAnOutageOfSlackAtTheStartIsOutlasted(t *testing.T) {
	for _, transport := range []slacktest.Transport{slacktest.SocketMode, slacktest.HTTP} {
		fake := slacktest.New(t, transport)
		fake.Refuse("auth.test", "service_unavailable")
		w := connect(t, fake, fake.Config())
		fake.Say(fakechat.Post{Channel: w.channel, User: w.requester, Text: "hello", Mention: true})
		require.True(t, w.next().Mentioned)
	}
}

func TestNobodyIsJudgedBeforeTheWorkspaceIsKnown(t *testing.T) {
	fake := slacktest.New(t, slacktest.HTTP)
	fake.Refuse("auth.test", "service_unavailable")
	fake.Refuse("auth.test", "service_unavailable")
	w := connect(t, fake, fake.Config())
	_, err := w.Person(t.Context(), port.Place{}, w.requester)
	require.Equal(t, port.Passing, port.FailureOf(err).Kind)
	person, err := w.Person(t.Context(), port.Place{}, w.requester)
	require.NoError(t, err)
	require.False(t, person.Outsider)
}

func TestATokenThatIsRefusedAfterAnOutageEndsListening(t *testing.T) {
	for _, transport := range []slacktest.Transport{slacktest.SocketMode, slacktest.HTTP} {
		fake := slacktest.New(t, transport)
		for _, code := range []string{"service_unavailable", "invalid_auth", "invalid_auth"} {
			fake.Refuse("auth.test", code)
		}
		adapter, err := slack.New(t.Context(), fake.Config())
		require.NoError(t, err)
		require.False(t, adapter.Connected())

		_, err = adapter.Post(t.Context(), port.Place{Channel: "C1"}, "key", port.Message{Text: "hello"})
		require.Equal(t, port.Passing, port.FailureOf(err).Kind, "the message waits for a start with the right token")
		require.ErrorContains(t, adapter.Listen(t.Context(), &recorder{}), "SLACK_BOT_TOKEN is not accepted")
	}
}
