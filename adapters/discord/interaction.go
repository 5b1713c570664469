package discord

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"towel/adapters/chatapi"
	"towel/bot/port"
)

// storePatience is how long an interaction is offered to a store that is down.
// Unlike a message it can be answered, so the person is told to try again.
const storePatience = 30 * time.Second

type interaction struct {
	ID        string                    `json:"id"`
	Type      discordgo.InteractionType `json:"type"`
	AppID     string                    `json:"application_id"`
	Token     string                    `json:"token"`
	GuildID   string                    `json:"guild_id"`
	ChannelID string                    `json:"channel_id"`
	Channel   *channel                  `json:"channel"`
	// Member is set in a server, and User in a DM.
	Member struct {
		User discordgo.User `json:"user"`
	} `json:"member"`
	User discordgo.User `json:"user"`
	// Message is set for a click, and for a form that a click opened.
	Message *struct{} `json:"message"`
	Data    struct {
		component
		Options []chosenOption `json:"options"`
	} `json:"data"`
}

func (i interaction) webhook() string { return i.AppID + "/" + i.Token }

func (l *listener) onInteraction(ctx context.Context, i interaction) {
	defer chatapi.Survive(l.log)
	if !l.serves(i.GuildID) {
		return
	}
	in, err := l.inbound(ctx, i)
	switch {
	case err != nil:
	case i.Type == discordgo.InteractionApplicationCommandAutocomplete:
		_, name, _ := typed(i.Data.Options)
		err = l.respond(ctx, i, discordgo.InteractionApplicationCommandAutocompleteResult, suggestions(l.complete(ctx, in, name)))
	default:
		if form := l.bot.Form(ctx, in); form != nil {
			err = l.respond(ctx, i, discordgo.InteractionResponseModal, modal(form))
		} else {
			err = l.accept(ctx, i, in)
		}
	}
	// Each replica gets the interaction, and one is the first to answer.
	if except(err, discordgo.ErrCodeInteractionHasAlreadyBeenAcknowledged) != nil && ctx.Err() == nil {
		l.log.Warn("cannot answer an interaction", "error", err)
	}
}

func (l *listener) inbound(ctx context.Context, i interaction) (port.Inbound, error) {
	if i.Channel != nil {
		// This also covers a channel that the bot may not look at.
		i.Channel.GuildID = i.GuildID
		l.channels.ContainsOrAdd(i.ChannelID, *i.Channel)
	}
	c, err := l.channel(ctx, i.ChannelID)
	in := port.Inbound{
		Key: i.ID, Place: c.place(""), UserID: cmp.Or(i.Member.User.ID, i.User.ID),
		SentAt: timeOf(i.ID), ReplyToken: i.ID + "/" + i.webhook(),
	}
	switch i.Type {
	case discordgo.InteractionApplicationCommand:
		verb, name, argument := typed(i.Data.Options)
		in.Slash, in.Text = true, l.meant(verb+" "+strings.TrimSpace(name+" "+argument), "")
	case discordgo.InteractionMessageComponent:
		button, _, _ := strings.Cut(i.Data.CustomID, nonceMark)
		in.Button = cmp.Or(strings.Join(i.Data.Values, ""), button)
	case discordgo.InteractionModalSubmit:
		in.Button, in.Values = i.Data.CustomID, map[string]string{}
		for _, field := range controls(i.Data.Components) {
			in.Values[field.CustomID] = cmp.Or(field.Value, strings.Join(field.Values, ""))
		}
	}
	return in, err
}

func (l *listener) respond(ctx context.Context, i interaction, kind discordgo.InteractionResponseType, data any) error {
	return l.rest.do(ctx, http.MethodPost, "/interactions/"+i.ID+"/"+i.Token+"/callback", struct {
		Type discordgo.InteractionResponseType `json:"type"`
		Data any                               `json:"data,omitempty"`
	}{kind, data}, nil)
}

// accept defers, stores and confirms. A click is confirmed by what it changes.
func (l *listener) accept(ctx context.Context, i interaction, in port.Inbound) error {
	err := l.hold(ctx, i)
	answeredElsewhere := refusedWith(err, discordgo.ErrCodeInteractionHasAlreadyBeenAcknowledged)
	if err != nil && !answeredElsewhere && port.FailureOf(err).Kind != port.Passing {
		// Discord has told the person that it failed, so it must not take effect.
		return err
	}
	// The replica that answered may die before it has stored the act.
	storing, cancel := context.WithTimeout(ctx, storePatience)
	defer cancel()
	l.persist(storing, "store an interaction", func() error {
		err = l.bot.Receive(storing, in)
		return err
	})
	confirmation := port.Message{Text: "Got it."}
	if err != nil {
		confirmation = port.Message{Tone: port.Bad, Text: "I could not store that, so it may have had no effect. Try again in a minute."}
	}
	switch {
	case answeredElsewhere:
		return nil
	case i.Message == nil:
		return l.rest.do(ctx, http.MethodPatch, "/webhooks/"+i.webhook()+"/messages/@original", render(confirmation, "", audience{}), nil)
	case err != nil:
		return l.Whisper(ctx, in.Sender(), confirmation)
	}
	return nil
}

// hold answers within Discord's three seconds. A command gets a message of its
// own in place of Discord's "thinking": the first whisper would take that one
// over, and the confirmation would then overwrite the whisper.
func (l *listener) hold(ctx context.Context, i interaction) error {
	if i.Message != nil {
		return l.respond(ctx, i, discordgo.InteractionResponseDeferredMessageUpdate, nil)
	}
	wait := render(port.Message{Text: "One moment…"}, "", audience{})
	wait.Flags = discordgo.MessageFlagsEphemeral
	return l.respond(ctx, i, discordgo.InteractionResponseChannelMessageWithSource, wait)
}

// complete offers nothing to an outsider, who can reach the bot by DM.
func (l *listener) complete(ctx context.Context, in port.Inbound, typed string) []string {
	if in.Place.Direct {
		if person, err := l.Person(ctx, in.Place, in.UserID); err != nil || person.Outsider {
			return nil
		}
	}
	return l.bot.Complete(ctx, in.Place, typed)
}

func suggestions(names []string) any {
	choices := []discordgo.ApplicationCommandOptionChoice{}
	for _, name := range names {
		if len(choices) < maxOptions && length(name) <= maxOptionText {
			choices = append(choices, discordgo.ApplicationCommandOptionChoice{Name: name, Value: name})
		}
	}
	return struct {
		Choices []discordgo.ApplicationCommandOptionChoice `json:"choices"`
	}{choices}
}
