package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"towel/internal/fakechat"
)

// thread is a conversation as one person sees it. Its id is empty for the channel itself.
type thread struct {
	t                 *testing.T
	chat              fakechat.Platform
	channel, id, user string
}

func (th thread) as(user string) thread {
	th.user = user
	return th
}

// under returns the thread that a message in the same channel begins.
func (th thread) under(rootID string) thread {
	th.id = rootID
	return th
}

func (th thread) say(text string) string {
	return th.chat.Say(fakechat.Post{Channel: th.channel, Thread: th.id, User: th.user, Text: text})
}

func (th thread) mention(text string) string {
	return th.chat.Say(fakechat.Post{Channel: th.channel, Thread: th.id, User: th.user, Text: text, Mention: true})
}

// begin opens a thread in a channel with a mention.
func (th thread) begin(text string) thread { return th.under(th.mention(text)) }

// opened returns the thread that the bot begins in a channel, with a message that holds a text.
func (th thread) opened(text string) thread {
	th.t.Helper()
	return th.under(th.await(text).ID)
}

func (th thread) click(m fakechat.Message, label string) { th.chat.Click(th.user, m, label) }

func (th thread) messages() []fakechat.Message { return th.chat.Thread(th.channel, th.id) }

// await returns the first of the bot's messages that holds a text.
func (th thread) await(text string) fakechat.Message {
	th.t.Helper()
	return awaitMessage(th.t, th.chat, text, th.messages, holding(text))
}

// awaitCard returns the first message that has a button with a label.
func (th thread) awaitCard(label string) fakechat.Message {
	th.t.Helper()
	return awaitMessage(th.t, th.chat, "a button "+label, th.messages, offering(label))
}

// awaitPrivate returns the first message to the person alone that holds a text.
func (th thread) awaitPrivate(text string) fakechat.Message {
	th.t.Helper()
	return awaitMessage(th.t, th.chat, text, func() []fakechat.Message { return th.chat.Private(th.user) }, holding(text))
}

// awaitOpenCard returns the open approval that shows a text.
func (th thread) awaitOpenCard(text string) fakechat.Message {
	th.t.Helper()
	return awaitMessage(th.t, th.chat, "an open card on "+text, th.messages, func(m fakechat.Message) bool {
		return offering("Approve")(m) && holding(text)(m)
	})
}

// submit fills in the one field of the form that a person is shown.
func (th thread) submit(text string) {
	th.t.Helper()
	var fields []string
	eventually(th.t, "a form opens", func() (open bool) {
		fields, open = th.chat.Form(th.user)
		return open
	})
	require.Len(th.t, fields, 1)
	th.chat.Submit(th.user, map[string]string{fields[0]: text})
}

// awaitSettled returns a card once it has lost its buttons.
func (th thread) awaitSettled(card fakechat.Message) fakechat.Message {
	th.t.Helper()
	return awaitMessage(th.t, th.chat, "a settled card", th.messages, func(m fakechat.Message) bool { return m.ID == card.ID && len(m.Buttons) == 0 })
}

// fill presses a button that opens a form of one field.
func (th thread) fill(m fakechat.Message, label, text string) {
	th.t.Helper()
	th.click(m, label)
	th.submit(text)
}

func (th thread) awaitFile() fakechat.File {
	th.t.Helper()
	return awaitMessage(th.t, th.chat, "a file", th.messages, func(m fakechat.Message) bool { return len(m.Files) > 0 }).Files[0]
}

// settle returns once the thread's session has recorded that all before was delivered.
func (th thread) settle() {
	th.t.Helper()
	before := th.count("There is no command")
	th.mention("//nosuchverb")
	awaitMessage(th.t, th.chat, "the thread to settle", th.messages, func(fakechat.Message) bool { return th.count("There is no command") > before })
}

// count returns how many of the bot's messages hold a text.
func (th thread) count(text string) (n int) {
	for _, m := range th.messages() {
		if holding(text)(m) {
			n++
		}
	}
	return n
}

func holding(text string) func(fakechat.Message) bool {
	return func(m fakechat.Message) bool { return strings.Contains(m.Text, text) }
}

func offering(label string) func(fakechat.Message) bool {
	return func(m fakechat.Message) bool {
		return slices.ContainsFunc(m.Buttons, func(b fakechat.Button) bool { return b.Label == label })
	}
}

func awaitMessage(t *testing.T, chat fakechat.Platform, what string, list func() []fakechat.Message, match func(fakechat.Message) bool) fakechat.Message {
	t.Helper()
	for timeout := time.After(patience); ; {
		changed, messages := chat.Changed(), list()
		if i := slices.IndexFunc(messages, match); i >= 0 {
			return messages[i]
		}
		select {
		case <-changed:
		case <-timeout:
			t.Fatalf("no message with %q among:\n%+v", what, messages)
		}
	}
}
