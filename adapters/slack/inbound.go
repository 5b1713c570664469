package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"towel/adapters/chatapi"
	"towel/bot/port"
	"towel/internal/codec"
)

// payload is what Towel reads of an event, a slash command or an interaction.
// Decoding slack-go's complete types would cost more than the rest of a turn.
type payload struct {
	Type      string `json:"type"`
	Challenge string `json:"challenge"`
	Event     event  `json:"event"`

	TriggerID   string `json:"trigger_id"`
	ResponseURL string `json:"response_url"`

	Command   string `json:"command"`
	Text      string `json:"text"`
	UserID    string `json:"user_id"`
	ChannelID string `json:"channel_id"`

	User      reference `json:"user"`
	Channel   reference `json:"channel"`
	Container struct {
		ThreadTS string `json:"thread_ts"`
	} `json:"container"`
	Actions    []input         `json:"actions"`
	View       view            `json:"view"`
	CallbackID string          `json:"callback_id"`
	Message    json.RawMessage `json:"message"`
}

type reference struct {
	ID string `json:"id"`
}

type event struct {
	Type     string       `json:"type"`
	Subtype  string       `json:"subtype"`
	User     string       `json:"user"`
	BotID    string       `json:"bot_id"`
	Channel  string       `json:"channel"`
	TS       string       `json:"ts"`
	ThreadTS string       `json:"thread_ts"`
	Text     string       `json:"text"`
	Files    []slack.File `json:"files"`
	Edited   *struct{}    `json:"edited"`
	Tab      string       `json:"tab"`
}

// input is a button that was pressed, or the state of a menu or a text field.
type input struct {
	Value    string `json:"value"`
	Selected struct {
		Value string `json:"value"`
	} `json:"selected_option"`
}

func (i input) value() string { return cmp.Or(i.Selected.Value, i.Value) }

// decode returns an empty payload, which is acknowledged and ignored, for one of
// a shape that Towel did not subscribe to. Slack would only send it again.
func (a *Adapter) decode(data []byte) *payload {
	p := new(payload)
	if codec.Decode(data, p) != nil {
		a.log.Warn("ignoring a payload that cannot be read", "type", p.Type, "event", p.Event.Type)
		return new(payload)
	}
	return p
}

// accept hands a payload to the bot, and reports whether to acknowledge it.
func (a *Adapter) accept(ctx context.Context, bot port.Bot, p *payload) bool {
	defer chatapi.Survive(a.log)
	// Slack hangs up after 3 seconds, and never sends a click again.
	ctx = context.WithoutCancel(ctx)
	err := a.identify(ctx)
	switch {
	case err != nil:
	case p.Event.Type == "message" || p.Event.Type == "app_mention":
		if in, ok := a.message(p.Event); ok {
			err = bot.Receive(ctx, in)
		}
	case p.Event.Type == "app_home_opened" && p.Event.Tab == "home":
		go a.showHome(ctx, bot, p.Event.User)
	case p.Command != "":
		err = a.offer(ctx, bot, p, port.Inbound{
			Key: p.TriggerID, Place: placeOf(p.ChannelID, ""), UserID: p.UserID, Slash: true, Text: a.typed(p.Text), ReplyToken: p.ResponseURL,
		})
	case p.Type == "block_actions" && len(p.Actions) > 0:
		err = a.offer(ctx, bot, p, port.Inbound{
			Place: placeOf(p.Channel.ID, p.Container.ThreadTS), UserID: p.User.ID, Button: p.Actions[0].value(), ReplyToken: p.ResponseURL,
		})
	case p.Type == "view_submission":
		err = a.submit(ctx, bot, p)
	case p.Type == "message_action" && p.CallbackID == councilShortcut:
		err = a.convene(ctx, bot, p)
	}
	if err != nil {
		a.log.Error("input was not taken, and is not acknowledged", "error", err)
	}
	return err == nil
}

func placeOf(channel, thread string) port.Place {
	return port.Place{Platform: platform, Channel: channel, Thread: thread, Direct: strings.HasPrefix(channel, "D")}
}

// message makes the same of both events that a mention causes.
func (a *Adapter) message(e event) (port.Inbound, bool) {
	if !isSpeech(e.Subtype) || e.BotID != "" || e.User == "" || e.User == a.self().UserID || e.User == slackbot || e.Edited != nil {
		return port.Inbound{}, false
	}
	in := port.Inbound{
		Key: e.Channel + "/" + e.TS, Place: placeOf(e.Channel, e.ThreadTS), UserID: e.User, MessageID: e.TS,
		Text: a.typed(e.Text), Mentioned: a.mentionedIn(e.Text), Attachments: attachments(e.Files), SentAt: timeOf(e.TS), ReplyToken: tokenInPlace,
	}
	if in.Place.NeedsThread() {
		in.Place.Thread, in.ReplyToken = e.TS, tokenInChannel
	}
	return in, true
}

const slackbot = "USLACKBOT"

// isSpeech tells what someone wrote from notices of joins, edits and the like.
func isSpeech(subtype string) bool {
	return subtype == "" || subtype == "file_share" || subtype == "thread_broadcast" || subtype == "bot_message"
}

func attachments(files []slack.File) (all []port.Attachment) {
	for _, f := range files {
		all = append(all, port.Attachment{Name: cmp.Or(f.Name, f.ID), MIME: f.Mimetype, Size: int64(f.Size), URL: f.URLPrivate})
	}
	return all
}

func timeOf(ts string) time.Time {
	micros, err := strconv.ParseInt(strings.Replace(ts, ".", "", 1), 10, 64)
	if err != nil {
		return time.Time{}
	}
	return time.UnixMicro(micros).UTC()
}

// offer opens the form that a click or a command calls for, or else passes it on.
func (a *Adapter) offer(ctx context.Context, bot port.Bot, p *payload, in port.Inbound) error {
	if form := bot.Form(ctx, in); form != nil {
		_, err := a.api.OpenViewContext(ctx, p.TriggerID, modal(form, in))
		// A command is then answered with a button that opens the form. A click
		// must not count without the text that the person meant to add.
		if err == nil || !in.Slash {
			return failure(err)
		}
	}
	return a.receive(ctx, bot, in)
}

// receive also brings the Home tab up to date, if that is where the act came from.
func (a *Adapter) receive(ctx context.Context, bot port.Bot, in port.Inbound) error {
	err := bot.Receive(ctx, in)
	if err == nil && in.Place.Channel == "" {
		time.AfterFunc(settleTime, func() { a.showHome(ctx, bot, in.UserID) })
	}
	return err
}

// convene sends a message to a council in its own thread.
func (a *Adapter) convene(ctx context.Context, bot port.Bot, p *payload) error {
	var m slack.Msg
	if err := json.Unmarshal(p.Message, &m); err != nil {
		return fmt.Errorf("reading the message of a shortcut: %w", err)
	}
	in := port.Inbound{
		Key: p.TriggerID, Place: placeOf(p.Channel.ID, m.ThreadTimestamp), UserID: p.User.ID,
		Slash: true, Text: "council " + a.content(&m), ReplyToken: p.ResponseURL,
	}
	if in.Place.Thread == "" {
		in.Place.Thread, in.ReplyToken = m.Timestamp, tokenInChannel
	}
	return bot.Receive(ctx, in)
}
