package slack

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"towel/bot/port"
	"towel/internal/prose"
)

const (
	// metadataType has no dot, or Slack would drop the metadata.
	metadataType = "towel_message"
	// clockSkew is how far Slack's clock may be behind ours.
	clockSkew   = time.Minute
	longestName = 80
	workingSign = "eyes"
)

// Post implements port.Chat.
func (a *Adapter) Post(ctx context.Context, place port.Place, key string, m port.Message) (string, error) {
	channel, id, err := a.api.PostMessageContext(ctx, place.Channel, render(m), inThread(place.Thread), underName(m), keyed(key))
	if err != nil || m.File == nil {
		return id, failure(err)
	}
	place.Channel = channel // in place of a person's id
	return id, a.attach(ctx, place, id, key, m)
}

func inThread(thread string) slack.MsgOption {
	if thread == "" {
		return slack.MsgOptionCompose()
	}
	return slack.MsgOptionTS(thread)
}

func underName(m port.Message) slack.MsgOption {
	if m.As == nil {
		return slack.MsgOptionCompose()
	}
	name := slack.MsgOptionUsername(prose.Shorten(m.As.Name, longestName))
	if m.As.Icon == "" {
		return name
	}
	return slack.MsgOptionCompose(name, slack.MsgOptionIconEmoji(":"+m.As.Icon+":"))
}

func keyed(key string) slack.MsgOption {
	return slack.MsgOptionMetadata(slack.SlackMetadata{EventType: metadataType, EventPayload: map[string]any{"key": key}})
}

// Find implements port.Chat. Anyone can read metadata and copy it, so the
// author counts too.
func (a *Adapter) Find(ctx context.Context, place port.Place, key string, m port.Message, since time.Time) (id string, err error) {
	streamed := watermark(key)
	err = a.scan(ctx, place, strconv.FormatInt(since.Add(-clockSkew).Unix(), 10), "", func(seen *slack.Msg) bool {
		if seen.BotID == a.self().BotID && (seen.Metadata.EventPayload["key"] == key || strings.HasPrefix(seen.Text, streamed)) {
			id = seen.Timestamp
		}
		return id == ""
	})
	if id != "" && m.File != nil {
		err = a.attachIfMissing(ctx, place, id, key, m)
	}
	return id, err
}

// Edit implements port.Chat.
func (a *Adapter) Edit(ctx context.Context, place port.Place, id, key string, m port.Message) error {
	return a.unstreamed(ctx, place, id, key, func() error {
		_, _, _, err := a.api.UpdateMessageContext(ctx, place.Channel, id, render(m), keyed(key))
		return err
	})
}

// Delete implements port.Chat.
func (a *Adapter) Delete(ctx context.Context, place port.Place, id string) error {
	return unless("message_not_found", a.unstreamed(ctx, place, id, "", func() error {
		_, _, err := a.api.DeleteMessageContext(ctx, place.Channel, id)
		return err
	}))
}

// Working implements port.Chat with a reaction, which needs no renewing.
func (a *Adapter) Working(ctx context.Context, place port.Place, messageID string, on bool) error {
	message := slack.NewRefToMessage(place.Channel, messageID)
	if !on {
		a.working.Remove(message)
		return unless("no_reaction", a.api.RemoveReactionContext(ctx, workingSign, message))
	}
	if a.working.Contains(message) {
		return nil
	}
	err := unless("already_reacted", a.api.AddReactionContext(ctx, workingSign, message))
	if err == nil || port.IsPermanent(err) {
		a.working.Add(message, struct{}{})
	}
	return err
}
