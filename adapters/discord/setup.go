package discord

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/bwmarrin/discordgo"
)

const contentIsOff = "the Message Content intent is off, so Towel reads only mentions, DMs and commands; " +
	"the bot's owner can turn it on under Bot in Discord's Developer Portal and restart Towel"

type permission struct {
	bit  int64
	name string
}

// required are the permissions that Towel cannot work without.
var required = []permission{
	{discordgo.PermissionViewChannel, "View Channels"},
	{discordgo.PermissionReadMessageHistory, "Read Message History"},
	{discordgo.PermissionSendMessages, "Send Messages"},
	{discordgo.PermissionCreatePublicThreads, "Create Public Threads"},
	{discordgo.PermissionSendMessagesInThreads, "Send Messages in Threads"},
	{discordgo.PermissionEmbedLinks, "Embed Links"},
	{discordgo.PermissionAttachFiles, "Attach Files"},
}

type application struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Flags int64  `json:"flags"`
	// InteractionsURL, if set, gets the commands and clicks in place of the gateway.
	InteractionsURL string `json:"interactions_endpoint_url"`
}

func (app application) readsContent() bool {
	const reviewed, unreviewed = 1 << 18, 1 << 19
	return app.Flags&(reviewed|unreviewed) != 0
}

func (a *Adapter) application(ctx context.Context) (application, error) {
	return get[application](ctx, a.rest, "/applications/@me")
}

// applicationID returns the id of the application that the token belongs to.
func applicationID(ctx context.Context, config Config) (string, error) {
	a, err := newAdapter(config)
	if err != nil {
		return "", err
	}
	app, err := a.application(ctx)
	return app.ID, err
}

// inviteURL returns the page that adds the bot to a server, with the permissions
// that it needs and the one that personas do.
func inviteURL(appID string) string {
	var bits int64 = discordgo.PermissionManageWebhooks
	for _, p := range required {
		bits |= p.bit
	}
	query := url.Values{"client_id": {appID}, "scope": {"bot applications.commands"}, "permissions": {strconv.FormatInt(bits, 10)}}
	return discordgo.EndpointDiscord + "oauth2/authorize?" + query.Encode()
}

// examine checks the token, the servers, the permissions and the intents,
// without connecting to the gateway. Its error says how to mend each fault.
func examine(ctx context.Context, config Config) (finding string, err error) {
	a, err := newAdapter(config)
	if err != nil {
		return "", err
	}
	app, err := a.application(ctx)
	if err != nil {
		return "", err
	}
	joined, err := get[[]discordgo.UserGuild](ctx, a.rest, "/users/@me/guilds")
	if err != nil {
		return "", err
	}
	info, err := get[gatewayInfo](ctx, a.rest, "/gateway/bot")
	faults, notes := []error{err, info.exhausted()}, []string{app.Name + " is in " + guildList(joined)}
	if len(config.Guilds) == 0 {
		faults = append(faults, errors.New("DISCORD_GUILDS is empty; set it to the ids of your servers, with commas between"))
	}
	for _, id := range config.Guilds {
		i := slices.IndexFunc(joined, func(guild discordgo.UserGuild) bool { return guild.ID == id })
		if i < 0 {
			faults = append(faults, fmt.Errorf("the bot is not in the server %.40q; correct DISCORD_GUILDS, or add the bot at %s", id, inviteURL(app.ID)))
			continue
		}
		if missing := lacking(joined[i], required...); missing != "" {
			faults = append(faults, fmt.Errorf("in %s the bot lacks %s; give that to its role, or add the bot again at %s", joined[i].Name, missing, inviteURL(app.ID)))
		}
		if missing := lacking(joined[i], permission{discordgo.PermissionManageWebhooks, "Manage Webhooks"}); missing != "" {
			notes = append(notes, fmt.Sprintf("in %s heads post as embeds; give the bot's role %s for them to post under their own names", joined[i].Name, missing))
		}
	}
	if app.InteractionsURL != "" {
		faults = append(faults, errors.New("commands and clicks go to an Interactions Endpoint URL; clear it under General Information in the Developer Portal"))
	}
	if !app.readsContent() {
		notes = append(notes, contentIsOff)
	}
	finding = strings.Join(notes, "\n")
	if err := errors.Join(faults...); err != nil {
		return "", fmt.Errorf("%w\n%s", err, finding)
	}
	return finding, nil
}

func guildList(guilds []discordgo.UserGuild) string {
	if len(guilds) == 0 {
		return "no server"
	}
	var names []string
	for _, guild := range guilds {
		names = append(names, fmt.Sprintf("%q (%s)", guild.Name, guild.ID))
	}
	return strings.Join(names, ", ")
}

func lacking(guild discordgo.UserGuild, permissions ...permission) string {
	var names []string
	for _, p := range permissions {
		if guild.Permissions&(p.bit|discordgo.PermissionAdministrator) == 0 {
			names = append(names, p.name)
		}
	}
	return strings.Join(names, ", ")
}
