package e2e

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/stretchr/testify/require"

	"towel/adapters/discord/discordtest"
	"towel/internal/fakechat"
	"towel/internal/fakemodel"
)

var discordHome = map[string]string{
	"strategies/gated.yaml": `
phases: [{name: ask, checkpoint: {type: approval, message: "Go ahead?", storeAs: approved}, gate: {requires: [approved]}}]
result: {text: Shipped}`,
	"strategies/lapsing.yaml": `
phases: [{name: ask, checkpoint: {type: decision, message: "Which?", options: [Left, Right], default: Left, timeoutSeconds: 3600, onTimeout: default}}]
result: {text: Went on}`,
}

// discordWorld is a world whose requester may run plans.
func discordWorld(t *testing.T, fake *discordtest.Server, env ...string) *world {
	t.Helper()
	w := newWorld(t, fake, discordHome, env...)
	w.requester = fake.AddUser(fakechat.User{Name: "requester", Admin: true})
	return w
}

func TestDiscordCatchesUpAfterBeingKilled(t *testing.T) {
	t.Parallel()
	fake := discordtest.New(t)
	w := discordWorld(t, fake)
	w.model.Script(fakemodel.Reply{Text: "First."}, fakemodel.Reply{Text: "Second."}, fakemodel.Reply{Text: "Caught up."})
	followed, dm := w.mention("One"), w.in(fake.DM(w.requester))
	followed.await("First.")
	dm.say("Two")
	dm.await("Second.")

	w.kill()
	followed.say("Three")
	dm.say("Four")
	begun := w.mention("Five")
	w.start()
	for _, th := range []thread{followed, dm, begun} {
		th.await("Caught up.")
	}
	require.Equal(t, []int{1, 1}, []int{followed.count("First."), dm.count("Second.")})
	require.Len(t, w.model.Requests(), 5)
}

func TestDiscordIsNotReadyWhileItsSocketIsSilent(t *testing.T) {
	t.Parallel()
	fake := discordtest.New(t)
	fake.Configure(func(s *discordtest.Settings) { s.Heartbeat = time.Second })
	w := discordWorld(t, fake)
	awaitReadiness := func(status int) {
		eventually(t, "/readyz says "+http.StatusText(status), func() bool {
			got, _, _ := request(t, http.DefaultClient, http.MethodGet, w.url()+"/readyz", "")
			return got == status
		})
	}
	awaitReadiness(http.StatusOK)
	fake.Silence()
	th := w.mention("Anyone?")
	awaitReadiness(http.StatusServiceUnavailable)
	th.await("A fake reply.")
	awaitReadiness(http.StatusOK)
	require.Equal(t, 1, fake.Counts().Identifies)
}

func TestDiscordCardTimesOutInAClosedThread(t *testing.T) {
	t.Parallel()
	fake, clock := discordtest.New(t), newFakeClock(t)
	w := discordWorld(t, fake, clock.env())
	archived, locked := w.mention("//run lapsing"), w.mention("//run lapsing")
	for _, th := range []thread{archived, locked} {
		th.await("Which?")
		th.settle()
		fake.Archive(th.id, th.id == locked.id)
	}
	clock.advance(time.Hour)

	archived.await("nobody answered")
	archived.await("Went on")
	require.Contains(t, locked.awaitPrivate("Went on").Text, "the thread is locked")
}

func TestDiscordRunOutlivesItsInteraction(t *testing.T) {
	t.Parallel()
	fake := discordtest.New(t)
	w := discordWorld(t, fake)
	require.Contains(t, fake.Suggestions(w.channel, w.requester, "run gat"), "gated")
	fake.Slash(w.channel, w.requester, "run gated the release")
	th := w.inChannel().opened("started gated")
	card := th.awaitCard("Approve")
	require.Equal(t, "requester started gated: the release", fake.ThreadName(th.id))

	fake.Advance(20 * time.Minute)
	th.click(card, "Approve")
	th.await("Shipped")
}

func TestDiscordForumPostIsAConversation(t *testing.T) {
	t.Parallel()
	fake := discordtest.New(t)
	w := discordWorld(t, fake)
	w.channel = fake.AddChannelOf(discordgo.ChannelTypeGuildForum)
	th := w.inChannel().under(w.inChannel().say("The build is red since Monday."))
	th.mention("Why?")
	th.await("A fake reply.")
	require.Contains(t, w.model.Requests()[0].Text(), "The build is red since Monday.")
}

func TestDiscordWorksByMentionWithoutTheContentIntent(t *testing.T) {
	t.Parallel()
	fake := discordtest.New(t)
	fake.Configure(func(s *discordtest.Settings) { s.NoContentIntent = true })
	w := discordWorld(t, fake)
	th := w.mention(strings.Repeat("Why is it so? ", 22))
	th.await("A fake reply.")
	th.say("And then?")
	th.await("Message Content intent is off")
	require.Contains(t, w.log.String(), "Message Content intent is off")
}

func TestDiscordSetup(t *testing.T) {
	t.Parallel()
	fake := discordtest.New(t)
	h := newHome(t, nil, append(fakemodel.New(t).Env("openai"), fake.Env()...)...)

	invite, err := url.Parse(strings.TrimSpace(h.towel("", "manifest", "discord").stdout))
	require.NoError(t, err)
	require.Equal(t, url.Values{"client_id": {fake.Bot}, "scope": {"bot applications.commands"}, "permissions": {"309774633984"}}, invite.Query())
	require.Contains(t, newHome(t, nil).towel("", "manifest", "discord", "--application-id", "42").stdout, "client_id=42&")
	require.Equal(t, 2, newHome(t, nil).towel("", "manifest", "discord").code)
	require.Regexp(t, `ok +discord +Towel is in "team"`, h.towel("", "doctor").stdout)

	h.env = append(h.env, "DISCORD_GUILDS=")
	require.Regexp(t, `FAIL discord +DISCORD_GUILDS is empty.*\n.*`+fake.Guild, h.towel("", "doctor").stdout)

	h.env = append(h.env, "DISCORD_GUILDS="+fake.Guild, "DISCORD_BOT_TOKEN=stale")
	refused := h.towel("", "serve")
	require.Equal(t, 2, refused.code)
	require.Contains(t, refused.stderr, "does not accept DISCORD_BOT_TOKEN")
	require.Zero(t, fake.Counts().Identifies)
}
