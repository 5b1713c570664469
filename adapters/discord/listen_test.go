package discord

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/stretchr/testify/require"

	"towel/adapters/discord/discordtest"
	"towel/bot/port"
	"towel/internal/fakechat"
)

func TestPlaces(t *testing.T) {
	r := newRig(t)
	r.listen()
	placeOf := func(channel, thread string) (id string, place port.Place) {
		id = r.fake.Say(fakechat.Post{Channel: channel, Thread: thread, User: r.requester, Text: "hello", Mention: true})
		in := r.next()
		require.Equal(t, port.Inbound{Key: id, MessageID: id, Place: in.Place, UserID: r.requester, Text: "hello", Mentioned: true, SentAt: timeOf(id)}, in)
		in.Place.Platform = ""
		return id, in.Place
	}
	for _, channel := range []string{r.channel, r.fake.AddChannelOf(discordgo.ChannelTypeGuildForum)} {
		root, place := placeOf(channel, "")
		require.Equal(t, port.Place{Channel: channel, Thread: root}, place)
		_, place = placeOf(channel, root)
		require.Equal(t, port.Place{Channel: channel, Thread: root}, place)
	}
	for _, whole := range []string{r.fake.AddPrivateThread(r.channel), r.fake.AddChannelOf(discordgo.ChannelTypeGuildVoice)} {
		_, place := placeOf(whole, "")
		require.Equal(t, port.Place{Channel: whole, Thread: whole}, place)
	}
	dm := r.fake.DM(r.requester)
	_, place := placeOf(dm, "")
	require.Equal(t, port.Place{Channel: dm, Direct: true}, place)
}

func TestTextArrivesAsItWasMeant(t *testing.T) {
	r := newRig(t)
	r.listen()
	for typed, meant := range map[string]string{
		"<@!" + r.fake.Bot + "> //help":                          "//help",
		"<@&" + r.fake.BotRole + "> hello":                       "hello",
		"ask <@7> <@" + r.fake.Bot + "> of <https://a.example>":  "ask <@7> of https://a.example",
		"<@" + r.fake.Bot + "> `<https://a.example>` is a link?": "`<https://a.example>` is a link?",
	} {
		r.say("", typed)
		in := r.next()
		require.Equal(t, meant, in.Text)
		require.True(t, in.Mentioned)
	}
	r.say("", "<@&99> hello")
	require.False(t, r.next().Mentioned)
}

func TestBotsAndOtherServersAreIgnored(t *testing.T) {
	r := newRig(t)
	stop := r.listen()
	place, elsewhere := r.thread(), r.fake.AddChannel(fakechat.Channel{Shared: true})
	r.next()
	r.post(place, "own", text("Mine."))
	r.fake.Say(fakechat.Post{Channel: r.channel, Thread: place.Thread, Text: "beep", Mention: true, FromBot: true})
	r.fake.Say(fakechat.Post{Channel: elsewhere, User: r.requester, Text: "hello", Mention: true})
	r.fake.Slash(elsewhere, r.requester, "help")
	r.say(place.Thread, "last")
	require.Equal(t, "last", r.next().Text)
	stop()
	require.Empty(t, r.bot.received)
}

func TestMessagesKeepTheirOrderWhileTheStoreIsDown(t *testing.T) {
	r := newRig(t)
	r.listen()
	r.bot.failures.Store(2)
	thread := r.mention("", "0")
	for i := 1; i < 20; i++ {
		r.say(thread, strconv.Itoa(i))
	}
	for i := range 20 {
		require.Equal(t, strconv.Itoa(i), r.next().Text)
	}
}

func TestPanicCostsOneMessage(t *testing.T) {
	r := newRig(t)
	r.listen()
	r.say(r.mention("", poison), "next")
	require.Equal(t, "next", r.next().Text)
}

func TestWithoutTheContentIntent(t *testing.T) {
	r := newRig(t)
	r.fake.Configure(func(s *discordtest.Settings) { s.NoContentIntent = true })
	r.listen()
	place := r.thread()
	require.Equal(t, "a question", r.next().Text)
	r.post(place, "reply", text("An answer."))
	r.say(place.Thread, "unread")
	r.say(place.Thread, "unread too")
	last := r.mention(place.Thread, "read")
	require.Equal(t, "read", r.next().Text)

	messages := r.fake.Thread(r.channel, place.Thread)
	require.Len(t, messages, 2)
	require.Contains(t, messages[1].Text, "Message Content intent")
	history, err := r.History(t.Context(), place, last, 10)
	require.NoError(t, err)
	require.Contains(t, history[2].Text, "Discord hides this message")
	require.Equal(t, 1, r.fake.Counts().Identifies)
}

func TestSlashCommand(t *testing.T) {
	r := newRig(t)
	r.listen()
	r.bot.busy.Lock()
	r.fake.Slash(r.channel, r.requester, "run release env=prod ship it")
	require.Equal(t, []string{"One moment…"}, r.privately(), "it is answered at once, and not confirmed until it is stored")
	r.bot.busy.Unlock()
	in := r.next()
	require.True(t, in.Slash)
	require.Equal(t, "run release env=prod ship it", in.Text)
	require.Equal(t, r.at(""), in.Place)
	require.NoError(t, r.Whisper(t.Context(), in.Sender(), text("Only for you.")))
	r.await(func() bool { return r.privately()[0] == "Got it." })
	require.Equal(t, []string{"Got it.", "Only for you."}, r.privately())

	names := r.fake.Suggestions(r.channel, r.requester, "run rel")
	require.Len(t, names, maxOptions)
	require.Equal(t, []string{"rel", "relx"}, names[:2])
	stranger := r.fake.AddUser(fakechat.User{Name: "stranger", Outsider: true})
	require.Empty(t, r.fake.Suggestions(r.fake.DM(stranger), stranger, "run rel"))
	require.NotEmpty(t, r.fake.Suggestions(r.fake.DM(r.requester), r.requester, "run rel"))
}

func TestMoreVerbsThanDiscordTakes(t *testing.T) {
	r := newRig(t)
	for i := range 30 {
		r.bot.verbs = append(r.bot.verbs, port.Verb{Name: fmt.Sprint("verb", i), Summary: "A verb", Argument: "WHEN [TEXT]"})
	}
	r.listen()
	for _, command := range []string{"help", "verb0 now", "verb29 in 2 hours"} {
		r.fake.Slash(r.channel, r.requester, command)
		require.Equal(t, command, r.next().Text)
	}
}

func TestClickIsAnsweredWhileTheBotIsBusy(t *testing.T) {
	r := newRig(t)
	r.listen()
	r.another().listen()
	m, place := card, r.thread()
	for i := range 60 {
		m.Choices = append(m.Choices, port.Button{ID: fmt.Sprint("card:o", i), Label: fmt.Sprint("Option ", i)})
	}
	r.next()
	r.post(place, "card", m)
	for label, id := range map[string]string{"Approve": "card:yes", "Option 57": "card:o57"} {
		r.bot.busy.Lock()
		r.fake.Click(r.requester, r.only(place), label)
		r.bot.busy.Unlock()
		in := r.next()
		require.Equal(t, id, in.Button)
		require.Equal(t, place, in.Place)
		require.Nil(t, in.Values)
	}
}

func TestClickThatDiscordCalledFailedHasNoEffect(t *testing.T) {
	r := newRig(t)
	stop := r.listen()
	place := r.thread()
	r.next()
	r.post(place, "card", card)
	r.fake.Disconnect(4000)
	r.fake.Click(r.requester, r.only(place), "Approve")
	r.fake.Advance(time.Minute)
	r.await(func() bool { return r.fake.Counts().Resumes == 1 })
	r.fake.Slash(r.channel, r.requester, "help")
	require.Equal(t, "help", r.next().Text)
	stop()
	require.Empty(t, r.bot.received)
}

func TestForms(t *testing.T) {
	r := newRig(t)
	r.bot.form = &port.Form{ID: "run:fill", Title: "release", Fields: []port.Field{
		{Name: "env", Label: "env", Hint: "Where to", Options: []string{"staging", "prod", "staging"}}, {Name: "sha", Label: "sha"},
	}}
	r.listen()
	place := r.at(r.post(r.at(""), "card", card))
	values := map[string]string{"env": "prod", "sha": "abc"}
	for _, open := range []func(){
		func() { r.fake.Slash(place.Thread, r.requester, "run release") },
		func() { r.fake.Click(r.requester, r.only(r.at("")), "Approve") },
	} {
		open()
		fields, _ := r.fake.Form(r.requester)
		require.Equal(t, []string{"env", "sha"}, fields)
		r.fake.Submit(r.requester, values)
		in := r.next()
		require.Equal(t, "run:fill", in.Button)
		require.Equal(t, values, in.Values)
	}
}
