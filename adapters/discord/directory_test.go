package discord

import (
	"strconv"
	"testing"

	"github.com/bwmarrin/discordgo"
	"github.com/stretchr/testify/require"

	"towel/adapters/discord/discordtest"
	"towel/bot/port"
	"towel/internal/fakechat"
)

func TestPerson(t *testing.T) {
	r := newRig(t)
	admin := r.fake.AddUser(fakechat.User{Name: "admin", Admin: true})
	oncall := r.fake.AddUser(fakechat.User{Name: "oncall", Roles: []string{"777"}})
	stranger := r.fake.AddUser(fakechat.User{Name: "stranger", Outsider: true})
	person := func(place port.Place, id string) port.Person {
		p, err := r.Person(t.Context(), place, id)
		require.NoError(t, err)
		return p
	}
	dm := port.Place{Channel: r.fake.DM(stranger), Direct: true}
	for _, place := range []port.Place{r.at(""), dm, {}} {
		require.True(t, person(place, admin).Admin)
		require.Equal(t, port.Person{ID: oncall, Name: "oncall", Roles: []string{"777"}}, person(place, oncall))
		require.Equal(t, port.Person{ID: stranger, Outsider: true}, person(place, stranger))
	}
	require.True(t, person(dm, "../roles").Outsider)

	r.config.Guilds = append(r.config.Guilds, "42")
	require.True(t, person(r.at(""), admin).Admin)
	require.False(t, person(dm, admin).Admin, "one server's admin has no say over another")
	require.False(t, person(dm, admin).Outsider)
}

func TestHistory(t *testing.T) {
	r := newRig(t)
	thread := r.fake.Say(fakechat.Post{Channel: r.channel, User: r.requester, Text: "root", Files: []fakechat.File{{Name: "log.txt", Data: []byte("12345")}}})
	r.fake.Say(fakechat.Post{Channel: r.channel, Thread: thread, Text: "build failed", FromBot: true})
	for i := range pageSize {
		r.say(thread, strconv.Itoa(i))
	}
	history, err := r.History(t.Context(), r.at(thread), r.mention(thread, "why?"), 500)
	require.NoError(t, err)
	require.Len(t, history, pageSize+2)
	require.Equal(t, []string{r.requester, "root"}, []string{history[0].UserID, history[0].Text})
	require.Equal(t, port.Said{ID: history[1].ID, BotName: "other-bot", Text: "build failed"}, history[1])

	data, err := r.Download(t.Context(), history[0].Attachments[0], 5)
	require.NoError(t, err)
	require.Equal(t, "12345", string(data))
	_, err = r.Download(t.Context(), history[0].Attachments[0], 4)
	require.True(t, port.IsPermanent(err))

	for place, want := range map[port.Place]string{r.at(thread): "why?", r.at(""): "root"} {
		newest, err := r.History(t.Context(), place, "", 1)
		require.NoError(t, err)
		require.Len(t, newest, 1)
		require.Equal(t, want, newest[0].Text)
	}
}

func TestNewNamesTheVariableToMend(t *testing.T) {
	r := newRig(t)
	for want, spoil := range map[string]func(*Config){
		"DISCORD_BOT_TOKEN":           func(c *Config) { c.Token = "stale" },
		"DISCORD_GUILDS is empty":     func(c *Config) { c.Guilds = nil },
		`DISCORD_GUILDS holds "team"`: func(c *Config) { c.Guilds = []string{"team"} },
		"DISCORD_API_URL":             func(c *Config) { c.APIURL = "nowhere" },
	} {
		config := r.config
		spoil(&config)
		_, err := New(t.Context(), config)
		require.ErrorContains(t, err, want)
	}
}

func TestExamine(t *testing.T) {
	r := newRig(t)
	finding, err := examine(t.Context(), r.config)
	require.NoError(t, err)
	require.Equal(t, `Towel is in "team" (`+r.fake.Guild+")", finding)

	r.fake.Configure(func(s *discordtest.Settings) {
		s.NoContentIntent, s.Permissions = true, s.Permissions&^discordgo.PermissionManageWebhooks
	})
	finding, err = examine(t.Context(), r.config)
	require.NoError(t, err, "Towel works without either")
	require.Contains(t, finding, "Message Content intent")
	require.Contains(t, finding, "Manage Webhooks")

	r.fake.Configure(func(s *discordtest.Settings) {
		s.InteractionsURL, s.IdentifiesLeft, s.Permissions = "https://example.com", 0, s.Permissions&^discordgo.PermissionEmbedLinks
	})
	r.config.Guilds = append(r.config.Guilds, "42")
	_, err = examine(t.Context(), r.config)
	for _, want := range []string{"lacks Embed Links", `not in the server "42"`, inviteURL(r.fake.Bot), "Interactions Endpoint URL", "restart loop"} {
		require.ErrorContains(t, err, want)
	}
}
