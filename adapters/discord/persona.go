package discord

import (
	"context"
	"fmt"
	"hash/crc32"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/bwmarrin/discordgo"

	"towel/bot/port"
	"towel/engines"
)

// A persona posts through a webhook on the parent channel. Wherever that is not
// allowed, the bot posts an embed with the persona's name.

const maxUsername = 80

var refusedUsername = regexp.MustCompile("(?i)discord|clyde|[@#:]|```|^(?:everyone|here)$")

// avatar gives each name one of Discord's stock faces.
func avatar(persona *engines.Persona) string {
	const faces = 6
	return fmt.Sprintf("%sembed/avatars/%d.png", discordgo.EndpointCDN, crc32.ChecksumIEEE([]byte(persona.Name))%faces)
}

// webhookFor returns nil if a message is the bot's to post.
func (a *Adapter) webhookFor(ctx context.Context, place port.Place, m port.Message) (*discordgo.Webhook, error) {
	if m.As == nil || place.Direct || refusedUsername.MatchString(strings.TrimSpace(m.As.Name)) {
		return nil, nil
	}
	holder, err := a.channel(ctx, place.Channel)
	if err != nil {
		return nil, err
	}
	if holder.is(discordgo.ChannelTypeGuildPrivateThread) {
		holder.ID = holder.ParentID
	}
	return a.webhooks.Fetch(ctx, holder.ID, func() (*discordgo.Webhook, error) {
		hook, err := a.ownWebhook(ctx, holder.ID)
		if hook == nil && err == nil {
			body := struct {
				Name string `json:"name"`
			}{"Towel"}
			if err = a.rest.do(ctx, http.MethodPost, "/channels/"+holder.ID+"/webhooks", body, nil); err == nil {
				hook, err = a.ownWebhook(ctx, holder.ID)
			}
		}
		if port.IsPermanent(err) {
			return nil, nil
		}
		return hook, err
	})
}

// ownWebhook picks the oldest, so that replicas which each made one agree.
func (a *Adapter) ownWebhook(ctx context.Context, channelID string) (oldest *discordgo.Webhook, err error) {
	self, err := a.self(ctx)
	if err != nil {
		return nil, err
	}
	hooks, err := get[[]*discordgo.Webhook](ctx, a.rest, "/channels/"+channelID+"/webhooks")
	for _, hook := range hooks {
		if hook.Token != "" && hook.User != nil && hook.User.ID == self && (oldest == nil || timeOf(hook.ID).Before(timeOf(oldest.ID))) {
			oldest = hook
		}
	}
	return oldest, err
}

func webhookPath(hook *discordgo.Webhook, rest, channelID string, query url.Values) string {
	if channelID != hook.ChannelID {
		query.Set("thread_id", channelID)
	}
	return "/webhooks/" + hook.ID + "/" + hook.Token + rest + "?" + query.Encode()
}

// unnamed is a message as its webhook sends it, which supplies the name.
func unnamed(m port.Message) port.Message {
	m.As = nil
	return m
}

// postAsPersona returns no id and no error if the bot must post the message.
func (a *Adapter) postAsPersona(ctx context.Context, place port.Place, nonce string, m port.Message, to audience) (string, error) {
	hook, err := a.webhookFor(ctx, place, m)
	if hook == nil {
		return "", err
	}
	var posted message
	p := render(unnamed(m), nonce, to).pinging(to)
	p.Username, p.AvatarURL = label(m.As.Name, maxUsername), avatar(m.As)
	err = a.rest.do(ctx, http.MethodPost, webhookPath(hook, "", flowOf(place), url.Values{"wait": {"true"}}), p.body(), &posted)
	if refusedWith(err, discordgo.ErrCodeUnknownWebhook) {
		a.webhooks.Remove(hook.ChannelID)
	}
	if port.IsPermanent(err) {
		return "", nil
	}
	return posted.ID, err
}

func (a *Adapter) editAsPersona(ctx context.Context, place port.Place, channelID, id, nonce string, m port.Message, to audience) (edited bool, err error) {
	hook, err := a.webhookFor(ctx, place, m)
	if hook == nil {
		return false, err
	}
	err = a.rest.do(ctx, http.MethodPatch, webhookPath(hook, "/messages/"+id, channelID, url.Values{}), render(unnamed(m), nonce, to).body(), nil)
	return err == nil, except(err, discordgo.ErrCodeUnknownMessage, discordgo.ErrCodeUnknownWebhook)
}
