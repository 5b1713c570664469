package e2e

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"towel/adapters/slack/slacktest"
	"towel/internal/fakechat"
	"towel/internal/fakemodel"
)

// world is a server with its fakes, a channel, and a person in it.
type world struct {
	*server
	model              *fakemodel.Server
	channel, requester string
}

// newWorld starts a server on a platform, with an OpenAI-compatible model.
func newWorld(t *testing.T, chat fakechat.Platform, files map[string]string, env ...string) *world {
	t.Helper()
	w := &world{model: fakemodel.New(t), channel: chat.AddChannel(fakechat.Channel{}), requester: chat.AddUser(fakechat.User{Name: "requester"})}
	w.server = newHome(t, files, slices.Concat(w.model.Env("openai"), env)...).serve(chat)
	return w
}

// newSlackWorld is the usual one: Slack over HTTP.
func newSlackWorld(t *testing.T, files map[string]string, env ...string) *world {
	t.Helper()
	return newWorld(t, slacktest.New(t, slacktest.HTTP), files, env...)
}

// overSlack runs a test over each of Slack's transports.
func overSlack(t *testing.T, files map[string]string, test func(*testing.T, *world)) {
	t.Parallel()
	for _, transport := range []slacktest.Transport{slacktest.SocketMode, slacktest.HTTP} {
		t.Run(transport.String(), func(t *testing.T) {
			t.Parallel()
			test(t, newWorld(t, slacktest.New(t, transport), files))
		})
	}
}

// in returns a channel as the requester sees it.
func (w *world) in(channel string) thread {
	return thread{t: w.t, chat: w.chat, channel: channel, user: w.requester}
}

func (w *world) inChannel() thread { return w.in(w.channel) }

// mention starts a thread as the requester.
func (w *world) mention(text string) thread { return w.inChannel().begin(text) }

// numberReplies makes the model answer "Reply 1.", "Reply 2." and so on.
func (w *world) numberReplies() {
	var count atomic.Int64
	w.model.Handle(func(context.Context, fakemodel.Request) fakemodel.Reply {
		return fakemodel.Reply{Text: fmt.Sprintf("Reply %d.", count.Add(1))}
	})
}
