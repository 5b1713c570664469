package slack

import (
	"context"

	"github.com/slack-go/slack"

	"towel/bot/port"
)

// A reply token is a response URL, or else says where an ephemeral message will
// be seen. Slack hides one in a thread that has no replies yet.
const (
	tokenInPlace   = "place"
	tokenInChannel = "channel"
)

// Whisper implements port.Chat. An ephemeral message reaches only someone who is
// looking, and holds no file, so all but a plain answer goes by DM.
func (a *Adapter) Whisper(ctx context.Context, to port.Recipient, m port.Message) error {
	if to.Token != "" && m.File == nil {
		if err := a.answer(ctx, to, m); !port.IsPermanent(err) {
			return err
		}
	}
	_, err := a.Post(ctx, port.Place{Channel: to.UserID, Direct: true}, "", m)
	return err
}

// answer prefers a response URL, which soon expires but works where the bot is no member.
func (a *Adapter) answer(ctx context.Context, to port.Recipient, m port.Message) error {
	content := render(m)
	switch to.Token {
	case tokenInPlace:
	case tokenInChannel:
		to.Place.Thread = ""
	default:
		_, _, err := a.api.PostMessageContext(ctx, "", content, inThread(to.Place.Thread), slack.MsgOptionResponseURL(to.Token, slack.ResponseTypeEphemeral))
		if err == nil {
			return nil
		}
	}
	_, err := a.api.PostEphemeralContext(ctx, to.Place.Channel, to.UserID, content, inThread(to.Place.Thread))
	return failure(err)
}
