package discord

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/stretchr/testify/require"

	"towel/bot/port"
	"towel/engines"
	"towel/internal/fakechat"
)

func TestFirstPostOpensTheThread(t *testing.T) {
	r := newRig(t)
	r.listen()
	for question, name := range map[string]string{
		"":                       "Towel",
		"Is\n`main` **green**?":  "Is main green?",
		"<@123> <#4> \u200b":     "Towel",
		strings.Repeat("🚀", 300): strings.Repeat("🚀", 49) + "…",
	} {
		r.mention("", question)
		in := r.next()
		require.NoError(t, r.Working(t.Context(), in.Place, in.MessageID, true))
		require.Empty(t, r.fake.ThreadName(in.MessageID))
		r.post(in.Place, in.Key, text("Yes."))
		require.Equal(t, name, r.fake.ThreadName(in.MessageID))
		require.Equal(t, "Yes.", r.only(in.Place).Text)
	}
	require.Equal(t, 4, r.fake.Counts().Typing)
}

func TestThreadThatAReplicaOpenedIsUsed(t *testing.T) {
	r := newRig(t)
	place := r.thread()
	r.threadNames.Add(place.Thread, "late")
	r.another().post(place, "one", text("One."))
	r.post(place, "two", text("Two."))
	require.Equal(t, "a question", r.fake.ThreadName(place.Thread))
	require.Len(t, r.fake.Thread(r.channel, place.Thread), 2)
}

func TestRootOpensAThreadAndCanBeEdited(t *testing.T) {
	r := newRig(t)
	for kind, rootIsInside := range map[discordgo.ChannelType]bool{discordgo.ChannelTypeGuildText: false, discordgo.ChannelTypeGuildForum: true} {
		r.channel = r.fake.AddChannelOf(kind)
		id := r.post(r.at(""), r.channel, text("**requester** asks: why?"))
		require.Equal(t, "requester asks: why?", r.fake.ThreadName(id))
		require.NoError(t, r.Edit(t.Context(), r.at(id), id, r.channel, text("Edited.")))
		holder := r.at("")
		if rootIsInside {
			holder = r.at(id)
		}
		require.Equal(t, "Edited.", r.only(holder).Text)
	}
}

func TestRootDoesNotStayWhereNoThreadMayOpen(t *testing.T) {
	r := newRig(t)
	r.fake.Deny(r.channel, discordgo.PermissionCreatePublicThreads)
	_, err := r.Post(t.Context(), r.at(""), "root", text("Why?"))
	require.True(t, port.IsPermanent(err))
	require.ErrorContains(t, err, "create threads")
	require.Empty(t, r.fake.Thread(r.channel, ""))
}

func TestOnlyThoseNamedArePinged(t *testing.T) {
	r := newRig(t)
	const approvers = "777"
	stranger, place := r.fake.AddUser(fakechat.User{Name: "stranger", Roles: []string{approvers}}), r.thread()
	shout := fmt.Sprintf("@everyone @here <@%s> `<@&%s>` https://example.com", stranger, r.fake.BotRole)
	m := port.Message{Text: shout, Footer: shout, Mentions: []string{r.requester, approvers, approvers, r.fake.Guild, "a-group"}}
	id := r.post(place, "key", m)
	require.NoError(t, r.Edit(t.Context(), place, id, "key", text(shout)))
	require.Equal(t, []string{r.requester, approvers}, r.only(place).Pinged)
}

func TestLargestMessageFits(t *testing.T) {
	r := newRig(t)
	stars := func(n int) string { return strings.Repeat("*", n) }
	m := port.Message{
		As: &engines.Persona{Name: "Discord " + stars(300)}, Title: stars(port.MaxTitle), Text: strings.Repeat("x", maxContent),
		Footer: stars(port.MaxFooter), Deadline: time.Now(), File: &port.File{Name: "all.md", Text: "the rest"},
	}
	for i := range port.MaxChoices {
		m.Choices = append(m.Choices, port.Button{ID: fmt.Sprintf("%064d", i), Label: stars(port.MaxLabel)})
		m.Steps = append(m.Steps, engines.Step{Label: stars(port.MaxLabel), Note: stars(port.MaxLabel), Depth: i})
		m.Mentions = append(m.Mentions, fmt.Sprint(int64(1e18)+int64(i)))
	}
	m.Buttons, m.Steps = m.Choices[:5], m.Steps[:port.MaxSteps]
	require.True(t, r.Fits(m.Text))
	require.False(t, r.Fits(m.Text+"x"))
	place := r.thread()
	id := r.post(place, "key", m)
	require.Len(t, r.only(place).Buttons, port.MaxChoices+5)
	require.NoError(t, r.Edit(t.Context(), place, id, "key", port.Message{Text: m.Text, Footer: m.Footer}))
	shown := r.only(place)
	require.Equal(t, m.Text+"\n"+m.Footer, shown.Text)
	require.Empty(t, shown.Buttons)
	require.Equal(t, "the rest", string(shown.Files[0].Data))
}

func TestPersonas(t *testing.T) {
	r := newRig(t)
	speak := func(place port.Place, name string) []string {
		key, as := place.Thread+name, &engines.Persona{Name: name}
		id := r.post(place, key, port.Message{As: as, Text: "Yes."})
		require.NoError(t, r.Edit(t.Context(), place, id, key, port.Message{As: as, Text: "No."}))
		return []string{r.only(place).As, r.only(place).Text}
	}
	byWebhook := func(place port.Place) { require.Equal(t, []string{"Skeptic", "No."}, speak(place, "Skeptic")) }
	asEmbed := func(place port.Place, name string) {
		require.Equal(t, []string{"", name + "\nNo."}, speak(place, name))
	}
	private := r.fake.AddPrivateThread(r.channel)
	byWebhook(r.thread())
	byWebhook(port.Place{Channel: private, Thread: private})
	asEmbed(r.thread(), "Discordant")
	asEmbed(port.Place{Channel: r.fake.DM(r.requester), Direct: true}, "Skeptic")

	r.fake.DeleteWebhooks()
	asEmbed(r.thread(), "Skeptic")
	byWebhook(r.thread())

	r.channel = r.fake.AddChannel(fakechat.Channel{})
	r.fake.Deny(r.channel, discordgo.PermissionManageWebhooks)
	asEmbed(r.thread(), "Skeptic")
	asEmbed(r.thread(), "Optimist")
	require.Equal(t, 1, r.fake.Counts().Refused, "a refusal is remembered")
}

func TestLostAnswerIsFoundAfterARestart(t *testing.T) {
	persona := port.Message{As: &engines.Persona{Name: "Skeptic"}, Text: "No."}
	for name, c := range map[string]struct{ posted, sought port.Message }{
		"a reply":                 {text("Yes."), text("Yes.")},
		"a persona's":             {persona, persona},
		"a card that has settled": {card, port.Message{Title: card.Title, Footer: "Timed out"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.fake.Advance(-time.Hour)
			place, since := r.thread(), time.Now().Add(-time.Hour)
			r.post(r.at(r.mention("", "elsewhere")), "other", c.posted)
			r.fake.Inject(r.channel, fakechat.LostResponse)
			_, err := r.Post(t.Context(), place, "key", c.posted)
			require.Equal(t, port.Passing, port.FailureOf(err).Kind)
			require.NotContains(t, err.Error(), "/webhooks/", "the URL holds a token")
			r.fake.Advance(time.Hour)

			id, err := r.another().Find(t.Context(), place, "unsent", text("Something else."), since)
			require.NoError(t, err)
			require.Empty(t, id)
			id, err = r.another().Find(t.Context(), place, "key", c.sought, since)
			require.NoError(t, err)
			require.Equal(t, r.only(place).ID, id)
		})
	}
}

func TestLostForumPostIsFound(t *testing.T) {
	r := newRig(t)
	r.channel = r.fake.AddChannelOf(discordgo.ChannelTypeGuildForum)
	r.fake.Inject(r.channel, fakechat.LostResponse)
	since := time.Now()
	_, err := r.Post(t.Context(), r.at(""), "key", text("Daily report"))
	require.Error(t, err)
	id, err := r.Find(t.Context(), r.at(""), "key", text("Daily report"), since)
	require.NoError(t, err)
	require.Equal(t, "Daily report", r.fake.ThreadName(id))
}

func TestTwinIsNotTakenForAnUnsentMessage(t *testing.T) {
	r := newRig(t)
	place, since := r.thread(), time.Now()
	r.post(place, "first", text("Done."))
	id, err := r.another().Find(t.Context(), place, "second", text("Done."), since)
	require.NoError(t, err)
	require.Empty(t, id)
}

func TestNonceTurnsALostDraftIntoTheReply(t *testing.T) {
	r := newRig(t)
	place := r.thread()
	draft := r.post(place, "key", text("The answer"))
	require.Equal(t, draft, r.another().post(place, "key", text("The answer is 42.")))
	require.Equal(t, "The answer is 42.", r.only(place).Text)
}

func TestArchivedAndLockedThreads(t *testing.T) {
	r := newRig(t)
	place := r.thread()
	id := r.post(place, "card", card)
	r.fake.Archive(place.Thread, false)
	require.NoError(t, r.Edit(t.Context(), place, id, "card", text("Timed out")))
	require.Equal(t, "Timed out", r.only(place).Text)

	r.fake.Archive(place.Thread, true)
	_, postErr := r.Post(t.Context(), place, "news", text("It ended."))
	for _, err := range []error{postErr, r.Edit(t.Context(), place, id, "card", text("Later"))} {
		require.True(t, port.IsPermanent(err))
		require.ErrorContains(t, err, "locked")
	}
}

func TestDeleteSucceedsOnceTheMessageIsGone(t *testing.T) {
	r := newRig(t)
	place := r.thread()
	id := r.post(place, "draft", text("Hm"))
	require.NoError(t, r.Delete(t.Context(), place, id))
	require.NoError(t, r.Delete(t.Context(), place, id))
	require.Empty(t, r.fake.Thread(r.channel, place.Thread))
}

func TestFailuresAreSorted(t *testing.T) {
	r := newRig(t)
	for fault, kind := range map[fakechat.Fault]port.FailureKind{fakechat.RateLimit: port.RateLimited, fakechat.ServerError: port.Passing, fakechat.Forbidden: port.Permanent} {
		place := r.thread()
		r.fake.Inject(r.channel, fault)
		_, err := r.Post(t.Context(), place, place.Thread, text("Hello."))
		require.Error(t, err)
		require.Equal(t, kind, port.FailureOf(err).Kind)
		require.Empty(t, r.fake.Thread(r.channel, place.Thread), "there is one attempt")
	}
}

func TestUsedUpChannelHoldsUpNoOther(t *testing.T) {
	r := newRig(t)
	slow := r.thread()
	r.post(slow, "opens", text("One."))
	r.fake.LimitPosts(slow.Thread, 1)
	r.post(slow, "last", text("Two."))
	replica := r.another()
	for _, each := range []*rig{r, r, replica, replica} {
		_, err := each.Post(t.Context(), slow, "waits", text("Three."))
		require.Equal(t, port.RateLimited, port.FailureOf(err).Kind)
		require.Positive(t, port.FailureOf(err).RetryAfter)
	}
	require.Equal(t, 1, r.fake.Counts().Refused, "only the replica had to be told, and once")
	r.post(r.thread(), "elsewhere", text("Four."))
}

func TestWhisperFallsBack(t *testing.T) {
	r := newRig(t)
	r.listen()
	place, dm := r.thread(), port.Place{Channel: r.fake.DM(r.requester)}
	r.next()
	r.fake.Click(r.requester, fakechat.Message{ID: r.post(place, "card", card)}, "Approve")
	to := r.next().Sender()
	require.NoError(t, r.Whisper(t.Context(), to, port.Message{Text: "Soon.", File: &port.File{Name: "a.md", Text: "a"}}))
	r.fake.Advance(20 * time.Minute)
	require.NoError(t, r.Whisper(t.Context(), to, text("Late.")))
	require.Equal(t, []string{"Soon.", "Late."}, r.privately())
	require.Len(t, r.fake.Private(r.requester)[0].Files, 1)
	require.Equal(t, "Late.", r.only(dm).Text)

	r.fake.ShutDMs(r.requester)
	for range 2 {
		require.True(t, port.IsPermanent(r.Whisper(t.Context(), to, text("A secret."))))
	}
	messages := r.fake.Thread(r.channel, place.Thread)
	require.Len(t, messages, 2)
	require.Contains(t, messages[1].Text, "you take no direct messages")
	require.NotContains(t, messages[1].Text, "secret")
}
