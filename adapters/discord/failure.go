package discord

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/bwmarrin/discordgo"

	"towel/bot/port"
)

const (
	codeBlockedByAutoMod = 200000

	badToken = "Discord does not accept DISCORD_BOT_TOKEN; reset the token under Bot in the Developer Portal, and set the new one"
	noAccess = "Towel lacks a permission in that channel; an admin can add it to the channel and let it view the channel, " +
		"read its history, send messages, create threads and send in them, embed links and attach files"
)

var reasons = map[int]string{
	discordgo.ErrCodeUnknownChannel:                     "the channel or thread has been deleted",
	discordgo.ErrCodeUnknownMessage:                     "the message has been deleted",
	discordgo.ErrCodeMissingAccess:                      noAccess,
	discordgo.ErrCodeMissingPermissions:                 noAccess,
	discordgo.ErrCodeRequestEntityTooLarge:              "the file is larger than Discord allows",
	discordgo.ErrCodeCannotSendMessagesToThisUser:       "the person takes no direct messages from this server",
	discordgo.ErrCodePerformedOperationOnArchivedThread: "the thread is closed; a moderator can open it",
	discordgo.ErrCodeThreadIsLocked:                     "the thread is locked; a moderator can unlock it",

	discordgo.ErrCodeMaximumNumberOfActiveThreadsReached: "the server has as many open threads as Discord allows; close some",
	codeBlockedByAutoMod: "the server's AutoMod blocked the message",
}

// refusal is an answer of Discord's other than success or a rate limit.
type refusal struct{ status, code int }

func (r refusal) Error() string { return fmt.Sprintf("HTTP %d, code %d", r.status, r.code) }

// failure sorts an error, and drops its URL and body: the one may hold a
// webhook's token, and the other a message's text.
func failure(err error) error {
	if err == nil {
		return nil
	}
	err = port.WithoutURL(err)
	if known, ok := errors.AsType[*port.Failure](err); ok {
		return known
	}
	answer, ok := errors.AsType[*discordgo.RESTError](err)
	if !ok {
		return &port.Failure{Reason: "Discord could not be reached", Cause: err}
	}
	r := refusal{status: answer.Response.StatusCode}
	if answer.Message != nil {
		r.code = answer.Message.Code
	}
	switch {
	case r.status >= http.StatusInternalServerError, r.status == http.StatusRequestTimeout:
		return &port.Failure{Reason: "Discord is having trouble", Cause: r}
	case r.status == http.StatusUnauthorized && r.code == 0:
		return &port.Failure{Kind: port.Permanent, Reason: badToken, Cause: r}
	}
	return &port.Failure{Kind: port.Permanent, Reason: cmp.Or(reasons[r.code], fmt.Sprintf("Discord refused with error %d", cmp.Or(r.code, r.status))), Cause: r}
}

func refusedWith(err error, codes ...int) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && slices.Contains(codes, r.code)
}

// except treats the refusals with the given codes as success.
func except(err error, codes ...int) error {
	if refusedWith(err, codes...) {
		return nil
	}
	return err
}

func refusesToken(err error) bool { return port.FailureOf(err).Reason == badToken }
