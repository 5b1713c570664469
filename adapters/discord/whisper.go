package discord

import (
	"context"
	"crypto/rand"
	"net/http"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"towel/bot/port"
)

// tokenLife leaves a margin inside the 15 minutes of an interaction's token.
const tokenLife = 14 * time.Minute

// Whisper implements port.Chat. It answers the person's interaction while that
// lasts, and else sends a direct message.
func (a *Adapter) Whisper(ctx context.Context, to port.Recipient, m port.Message) error {
	p := render(m, nonceOf(rand.Text()), audience{})
	if interactionID, webhook, ok := strings.Cut(to.Token, "/"); ok && time.Since(timeOf(interactionID)) < tokenLife {
		ephemeral := p
		ephemeral.Flags |= discordgo.MessageFlagsEphemeral
		if err := a.rest.do(ctx, http.MethodPost, "/webhooks/"+webhook, ephemeral.body(), nil); !port.IsPermanent(err) {
			return err
		}
	}
	dm, err := a.DM(ctx, to.UserID)
	if err == nil {
		err = a.rest.do(ctx, http.MethodPost, "/channels/"+dm.Channel+"/messages", p.body(), nil)
	}
	if refusedWith(err, discordgo.ErrCodeCannotSendMessagesToThisUser) && to.Place.Thread != "" {
		const advice = "My answer is private, but you take no direct messages from this server. Allow them, or use `/towel`."
		a.notify(ctx, to.Place, "closed DMs of "+to.UserID, advice)
	}
	return err
}

// notify says something about Discord itself, once for a thread and a topic. A
// restart forgets that; the nonce keeps replicas from each saying it.
func (a *Adapter) notify(ctx context.Context, place port.Place, topic, text string) {
	key := place.Thread + " " + topic
	if a.postedByNonce.Contains(nonceOf(key)) {
		return
	}
	if _, err := a.Post(ctx, place, key, port.Message{Text: text}); err != nil {
		a.log.Warn("cannot post a notice", "thread", place.Thread, "error", err)
	}
}
