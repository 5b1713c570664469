package e2e

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/adapters/discord/discordtest"
	"towel/adapters/slack/slacktest"
	"towel/adapters/web/webtest"
	"towel/internal/fakechat"
	"towel/internal/fakemodel"
)

// TestConversation is the one suite that every platform passes. Its scenes share
// a server, except for the solo ones.
func TestConversation(t *testing.T) {
	for name, platform := range map[string]func(*testing.T) fakechat.Platform{
		"slack":   func(t *testing.T) fakechat.Platform { return slacktest.New(t, slacktest.SocketMode) },
		"discord": func(t *testing.T) fakechat.Platform { return discordtest.New(t) },
		"console": func(t *testing.T) fakechat.Platform { return webtest.New(t) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			shared, has := newStage(t, platform(t)), func(scene string) bool { return name != "console" || !slices.Contains(beyondTheConsole, scene) }
			for _, scenes := range []scenes{listeningScenes, postingScenes, cardScenes} {
				for name, play := range scenes {
					if !has(name) {
						continue
					}
					t.Run(name, func(t *testing.T) {
						s := shared.newScene(t) // ahead of all play, since the bot remembers who has a role
						t.Parallel()
						play(t, s)
					})
				}
			}
			for name, play := range soloScenes {
				if !has(name) {
					continue
				}
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					play(t, newStage(t, platform(t)).newScene(t))
				})
			}
		})
	}
}

// beyondTheConsole lists the scenes about what it does not have.
var beyondTheConsole = []string{
	// People who talk past Towel: every message there is for it.
	"with a second person only mentions are answered", "mute and listen", "another bot starts no turn",
	"a thread's earlier messages are context", "a bare mention gets a hint", "an outsider is refused privately",
	// Direct messages outside threads, and slash commands.
	"every direct message is answered", "a slash command that only reads answers privately",
	"a slash command asks for a missing parameter in a form", "a slash command's reply outlasts its token and its stream",
	// A limit on a message's length, and a markup of its own.
	"a long code block is split with its fences balanced", "a very long reply is a lead and a file",
	"a slow reply that outgrows its message loses and repeats nothing", "Markdown is converted by parsing",
	// A service that fails, or that takes messages while Towel is down.
	"a reply appears once after a rate limit", "a reply appears once after a server error", "a reply appears once after a lost response",
	"a channel that keeps being limited holds up no other", "a card that cannot be posted goes to its requester, and works there",
	"a slash command where the bot cannot post leaves no run", "what is written while the bot is down is answered",
}

type scenes map[string]func(*testing.T, *scene)

// stage is a server whose model tells scenes apart by the number in a speaker's name.
type stage struct {
	*world
	count  atomic.Int64
	scenes sync.Map
}

// planner is the role that may run plans. Both platforms take it as an id.
const planner = "900000000000000001"

var sceneNumber = regexp.MustCompile(`\[\w+-(\d+)\]`)

func newStage(t *testing.T, chat fakechat.Platform) *stage {
	files := maps.Clone(cardPlans)
	files["towel.yaml"] = fmt.Sprintf("access: {grants: [{who: [%q], verbs: ['*']}]}", planner)
	if _, isConsole := chat.(*webtest.Client); isConsole {
		files["towel.yaml"] += fmt.Sprintf("\nadmins: [%s]\ngroups: {%q: [%s]}", inEveryScene("admin"), planner, inEveryScene("requester"))
	}
	st := &stage{world: newWorld(t, chat, files)}
	st.model.Handle(func(_ context.Context, r fakemodel.Request) fakemodel.Reply {
		if number := sceneNumber.FindStringSubmatch(r.Text()); number != nil {
			s, _ := st.scenes.Load(number[1])
			return s.(*scene).answer(r)
		}
		return fakemodel.Reply{Text: "A worker's answer."}
	})
	return st
}

// inEveryScene lists a person's names, for a platform that has no roles or admins of its own.
func inEveryScene(person string) string {
	var names []string
	for number := range len(listeningScenes) + len(postingScenes) + len(cardScenes) {
		names = append(names, fmt.Sprint(person, "-", number+1))
	}
	return strings.Join(names, ", ")
}

// scene is a channel, a requester and a model of a test's own.
type scene struct {
	thread // the channel itself
	server *server
	model  *fakemodel.Server
	number string

	mu       sync.Mutex
	replies  []fakemodel.Reply
	requests []fakemodel.Request
}

func (st *stage) newScene(t *testing.T) *scene {
	s := &scene{server: st.server, model: st.model, number: fmt.Sprint(st.count.Add(1))}
	s.thread = thread{t: t, chat: st.chat, channel: st.chat.AddChannel(fakechat.Channel{})}
	s.user = s.addUser(fakechat.User{Name: "requester", Roles: []string{planner}})
	st.scenes.Store(s.number, s)
	return s
}

func (s *scene) addUser(u fakechat.User) string {
	u.Name += "-" + s.number
	return s.chat.AddUser(u)
}

// script gives the model's next replies. Without one it says "Answer N."
func (s *scene) script(replies ...fakemodel.Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replies = append(s.replies, replies...)
}

func (s *scene) answer(r fakemodel.Request) fakemodel.Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.requests = append(s.requests, r); len(s.replies) == 0 {
		return fakemodel.Reply{Text: fmt.Sprintf("Answer %d.", len(s.requests))}
	}
	reply := s.replies[0]
	s.replies = s.replies[1:]
	return reply
}

func (s *scene) asked() []fakemodel.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// slowly scripts a reply that is written as the test sends, and ends when it calls end.
func (s *scene) slowly() (pieces chan<- string, end func()) {
	channel := make(chan string, 16)
	s.script(fakemodel.Reply{Pieces: channel})
	end = sync.OnceFunc(func() { close(channel) })
	s.t.Cleanup(end)
	return channel, end
}

// slash uses the slash command, and returns the thread that it opens.
func (s *scene) slash(text string) thread {
	s.t.Helper()
	s.chat.Slash(s.channel, s.user, text)
	return s.opened("requester")
}

// requireTurns mentions the bot and checks that only so many turns came before.
// Input is taken in order, so whatever has started none by then never will.
func (s *scene) requireTurns(th thread, turns int) {
	s.t.Helper()
	th.mention("Are you there?")
	th.await(fmt.Sprintf("Answer %d.", turns+1))
	asked := s.asked()
	require.Len(s.t, asked, turns+1)
	require.Contains(s.t, asked[turns].Last().Text, "Are you there?")
}

func allText(messages []fakechat.Message) string {
	var texts []string
	for _, m := range messages {
		texts = append(texts, m.Text)
	}
	return strings.Join(texts, "\n")
}
