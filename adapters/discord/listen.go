package discord

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bwmarrin/discordgo"

	"towel/adapters/chatapi"
	"towel/bot/port"
	"towel/internal/cache"
)

// listener hands a bot what people do.
type listener struct {
	*Adapter
	bot     port.Bot
	gateway *gateway
	lanes   *lanes
	running sync.WaitGroup
	// gap is set while messages that no session delivered are being fetched.
	gap atomic.Pointer[gap]
	// notedDMs holds the DMs that were recorded in the store within a day.
	notedDMs *cache.Expiring[string, struct{}]
}

// Listen feeds a bot until ctx ends, or until Discord refuses for good.
func (a *Adapter) Listen(ctx context.Context, bot port.Bot) error {
	if a.config.Store == nil {
		return errors.New("discord: Listen needs Config.Store")
	}
	l := &listener{Adapter: a, bot: bot, notedDMs: cache.NewExpiring[string, struct{}](remembered, day)}
	ctx, cancel := context.WithCancel(ctx)
	defer l.running.Wait()
	defer cancel()
	l.lanes = newLanes(&l.running)
	l.gateway = &gateway{Adapter: a, dispatch: func(event string, data json.RawMessage) {
		if err := l.dispatch(ctx, event, data); err != nil {
			l.log.Warn("cannot read an event", "event", event, "error", err)
		}
	}}
	l.persist(ctx, "record the first start", func() error { return l.markFirstStart(ctx) })
	if err := chatapi.Contact(a.checkToken).Await(ctx); err != nil {
		return err
	}
	l.running.Go(func() { l.keepMark(ctx) })
	return l.gateway.run(ctx)
}

func decoded[T any](data json.RawMessage, use func(T)) error {
	var event T
	err := json.Unmarshal(data, &event)
	if err == nil {
		use(event)
	}
	return err
}

// dispatch waits for neither Discord nor the store.
func (l *listener) dispatch(ctx context.Context, event string, data json.RawMessage) error {
	switch event {
	case "READY":
		l.openGap(ctx)
		return decoded(data, func(ready struct{ Application application }) {
			l.running.Go(func() {
				l.persist(ctx, "register /towel", func() error { return l.register(ctx, ready.Application.ID) })
			})
		})
	case "GUILD_CREATE":
		return decoded(data, l.learnGuild)
	case "CHANNEL_CREATE", "CHANNEL_UPDATE", "THREAD_CREATE", "THREAD_UPDATE":
		return decoded(data, l.learnChannel)
	case "MESSAGE_CREATE":
		return decoded(data, func(m message) { l.onMessage(ctx, m) })
	case "INTERACTION_CREATE":
		return decoded(data, func(i interaction) { l.running.Go(func() { l.onInteraction(ctx, i) }) })
	}
	return nil
}

type joinedGuild struct {
	ID       string    `json:"id"`
	Channels []channel `json:"channels"`
	Threads  []channel `json:"threads"`
}

func (l *listener) learnGuild(guild joinedGuild) {
	if !l.serves(guild.ID) {
		l.log.Warn("the bot is in a server that DISCORD_GUILDS does not list, and ignores it", "server", guild.ID)
	}
	for _, c := range slices.Concat(guild.Channels, guild.Threads) {
		c.GuildID = guild.ID
		l.learnChannel(c)
	}
}

func (l *listener) learnChannel(c channel) {
	if l.serves(c.GuildID) {
		l.channels.Add(c.ID, c)
	}
}

func (l *listener) onMessage(ctx context.Context, m message) {
	if nonce, ok := m.Nonce.(string); ok && l.isSelf(m.Author.ID) {
		l.notePosted(nonce, m.ID)
	}
	if m.byProgram() || !m.isSpeech() || !l.serves(m.GuildID) {
		return
	}
	if m.GuildID == "" {
		l.channels.Add(m.ChannelID, channel{ID: m.ChannelID, Type: discordgo.ChannelTypeDM})
	}
	// A root goes in the lane of the thread that it may start.
	lane := m.ChannelID
	if c, known := l.channels.Get(lane); known && c.hasThreads() {
		lane = m.ID
	}
	l.lanes.add(ctx, lane, timeOf(m.ID), func() {
		if gap := l.gap.Load(); gap != nil && lane == m.ChannelID {
			l.fill(ctx, gap, lane)
		}
		l.deliver(ctx, m)
	})
}

// deliver keeps trying, since the gateway sends nothing twice.
func (l *listener) deliver(ctx context.Context, m message) {
	defer chatapi.Survive(l.log)
	l.persist(ctx, "store a message", func() error {
		c, err := l.channel(ctx, m.ChannelID)
		if err != nil {
			return err
		}
		role, err := l.ownRoleIn(ctx, c.GuildID, m.MentionRoles)
		if err != nil {
			return err
		}
		in := port.Inbound{
			Key: m.ID, Place: c.place(m.ID), UserID: m.Author.ID, MessageID: m.ID, SentAt: timeOf(m.ID),
			Text: l.meant(m.Content, role), Attachments: m.files(), Mentioned: role != "" || l.isMentioned(m),
		}
		switch {
		case m.isBlank():
			if l.mentionsOnly.Load() && (l.isSelf(c.OwnerID) || in.Mentioned) {
				l.notify(ctx, in.Place, "mentions only", "Mention me by name for me to read that: "+contentIsOff+".")
			}
			return nil
		case in.Place.Direct:
			if err := l.noteDM(ctx, c.ID); err != nil {
				return err
			}
		case in.Mentioned && c.hasThreads():
			l.threadNames.Add(m.ID, threadName(strings.TrimPrefix(in.Text, "//")))
		}
		return l.bot.Receive(ctx, in)
	})
}

func (a *Adapter) isMentioned(m message) bool {
	return slices.ContainsFunc(m.Mentions, func(user discordgo.User) bool { return a.isSelf(user.ID) })
}

// ownRoleIn returns the role that Discord made for the bot, if it is among
// those given. It has the bot's name, so people pick it in place of the bot.
func (a *Adapter) ownRoleIn(ctx context.Context, guildID string, roleIDs []string) (string, error) {
	if len(roleIDs) == 0 {
		return "", nil
	}
	own, err := a.ownRoles.Fetch(ctx, guildID, func() (string, error) {
		roles, err := get[[]role](ctx, a.rest, "/guilds/"+guildID+"/roles")
		if i := slices.IndexFunc(roles, func(r role) bool { return a.isSelf(r.Tags.BotID) }); i >= 0 {
			return roles[i].ID, nil
		}
		return "", err
	})
	if !slices.Contains(roleIDs, own) {
		own = ""
	}
	return own, err
}

// tags matches code, to leave it alone, then a mention, then a link in brackets.
var tags = regexp.MustCompile("(?s)```.*?```|`[^`]*`|<@[!&]?(\\d+)> ?|<(https?://[^\\s<>]+)>")

// meant drops mentions of the bot and its role, and the brackets around links.
func (a *Adapter) meant(content, ownRole string) string {
	return strings.TrimSpace(tags.ReplaceAllStringFunc(content, func(tag string) string {
		switch parts := tags.FindStringSubmatch(tag); {
		case parts[2] != "":
			return parts[2]
		case parts[1] != "" && (a.isSelf(parts[1]) || parts[1] == ownRole):
			return ""
		}
		return tag
	}))
}

// persist is port.Persist for work whose failure can only be logged.
func (l *listener) persist(ctx context.Context, what string, attempt func() error) {
	_ = port.Persist(ctx, func() error {
		err := attempt()
		if err != nil && ctx.Err() == nil {
			l.log.Warn("cannot "+what, "error", err)
		}
		return err
	})
}
