package wide

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"towel/adapters/api"
	"towel/adapters/discord/discordtest"
	"towel/adapters/slack/slacktest"
	"towel/adapters/web/webtest"
	"towel/engines"
	"towel/internal/fakechat"
)

// way is a way in. All but the command line need a server on a platform.
type way struct {
	name     string
	platform func(testing.TB) fakechat.Platform
}

var (
	slackSocket = &way{"slack-socket", func(t testing.TB) fakechat.Platform { return slacktest.New(t, slacktest.SocketMode).Unmetered() }}
	slackHTTP   = &way{"slack-http", func(t testing.TB) fakechat.Platform { return slacktest.New(t, slacktest.HTTP).Unmetered() }}
	discord     = &way{"discord", func(t testing.TB) fakechat.Platform { return discordtest.New(t) }}
	console     = &way{"console", func(t testing.TB) fakechat.Platform { return webtest.New(t) }}
	viaAPI      = &way{"api", slackHTTP.platform}
	commandLine = &way{name: "cli"}

	services    = []*way{slackSocket, slackHTTP, discord}
	chatWays    = append(slices.Clip(services), console)
	talkingWays = append(slices.Clip(chatWays), commandLine)
	allWays     = append(slices.Clip(chatWays), viaAPI, commandLine)
)

// mostDiscordPosts is about a minute's worth: Towel keeps to Discord's 50 requests a second.
const mostDiscordPosts = 2000

// run starts the recipe named job, approves its cards, and waits for a text in its result.
func (r *rig) run(cards int, result string) {
	const goal = "Get it done."
	switch r.way {
	case commandLine:
		r.expect(r.towel("", append([]string{"run", "job", goal}, slices.Repeat([]string{"--answer=yes"}, cards)...)...), result)
	case viaAPI:
		var waiting sync.WaitGroup
		r.t.Cleanup(waiting.Wait)
		waiting.Go(func() {
			client := api.Client{URL: r.server.URL, Token: apiToken, Transport: http.DefaultTransport, Say: func(string) {}}
			status, err := client.Run(r.t.Context(), api.Request{Recipe: "job", Params: map[string]any{"goal": goal}}, "once")
			if assert.NoError(r.t, err) {
				assert.Equal(r.t, engines.Done, status.Outcome, status.Text)
			}
		})
		r.triggered().follow(cards, result)
		waiting.Wait()
	default:
		r.mention("//run job "+goal).follow(cards, result)
	}
}

// exchange is a line that the requester writes, and a text in the answer.
type exchange struct{ say, hear string }

// talk holds one conversation.
func (r *rig) talk(exchanges ...exchange) {
	if r.way == commandLine {
		var typed strings.Builder
		for _, e := range exchanges {
			fmt.Fprintln(&typed, e.say)
		}
		output := r.towel(typed.String(), "chat")
		for _, e := range exchanges {
			r.expect(output, e.hear)
		}
		return
	}
	th := r.mention(exchanges[0].say)
	for i, e := range exchanges {
		if i > 0 {
			r.chat.Say(fakechat.Post{Channel: r.channel, Thread: th.id, User: r.requester, Text: e.say, Mention: true})
		}
		th.await(e.hear)
	}
}

// thread is one in the rig's channel, or for an empty id the channel itself.
type thread struct {
	*rig
	id string
}

func (r *rig) mention(text string, files ...fakechat.File) thread {
	return thread{r, r.chat.Say(fakechat.Post{Channel: r.channel, User: r.requester, Text: text, Mention: true, Files: files})}
}

// triggered returns the thread that a program has opened.
func (r *rig) triggered() thread { return thread{r, thread{rig: r}.await("started job").ID} }

// park starts as many runs of the recipe named job, and waits for their cards.
func (r *rig) park(runs int) (threads []thread) {
	const mostOfOnePerson = 100
	for i := range runs {
		if i%mostOfOnePerson == 0 {
			r.newRequester()
		}
		threads = append(threads, r.mention(fmt.Sprint("//run job number ", i)))
	}
	for _, th := range threads {
		th.awaitCard(question(0))
	}
	return threads
}

func (r *rig) newRequester() {
	r.requester = r.chat.AddUser(fakechat.User{Name: "requester-" + strings.ToLower(rand.Text()[:8]), Admin: true})
}

func (th thread) follow(cards int, result string) {
	for i := range cards {
		th.chat.Click(th.requester, th.awaitCard(question(i)), "Approve")
	}
	th.await(result)
}

// await returns the newest of the bot's messages that holds a text, also in a file.
func (th thread) await(text string) fakechat.Message {
	return th.awaitAmong(func() []fakechat.Message { return th.chat.Thread(th.channel, th.id) }, text)
}

// awaitCard passes over the progress message, which may quote a card.
func (th thread) awaitCard(text string) fakechat.Message {
	return th.awaitAmong(func() []fakechat.Message {
		return slices.DeleteFunc(th.chat.Thread(th.channel, th.id), func(m fakechat.Message) bool { return len(m.Buttons) < 2 })
	}, text)
}

func (r *rig) awaitPrivate(text string) {
	r.awaitAmong(func() []fakechat.Message { return r.chat.Private(r.requester) }, text)
}

func (r *rig) awaitAmong(list func() []fakechat.Message, text string) fakechat.Message {
	for timeout := time.After(patience); ; {
		began := time.Now()
		changed, messages := r.chat.Changed(), list()
		for _, m := range slices.Backward(messages) {
			if strings.Contains(m.Text, text) || len(m.Files) > 0 && strings.Contains(string(m.Files[0].Data), text) {
				return m
			}
		}
		if r.way == console { // looking is the bot's work, and a page rests as long
			time.Sleep(9 * time.Since(began))
		}
		select {
		case <-changed:
		case <-timeout:
			r.t.Fatalf("no message holds %q; the last are:\n%.3000s", text, fmt.Sprintf("%+v", messages[max(len(messages)-3, 0):]))
		}
	}
}
