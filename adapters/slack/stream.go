package slack

import (
	"context"
	"hash/crc32"
	"regexp"

	"github.com/slack-go/slack"

	"towel/bot/port"
)

var (
	_ port.Streamer = (*Adapter)(nil)
	_ port.Metered  = (*Adapter)(nil)
)

// Quota implements port.Metered. Slack allows 50 edits, 20 streams and 100 appends.
func (*Adapter) Quota() port.Quota { return port.Quota{Edits: 25, Streams: 15, Appends: 90} }

// StartStream implements port.Streamer.
func (a *Adapter) StartStream(ctx context.Context, place port.Place, key, userID, chunk string) (string, error) {
	if place.Thread == "" {
		return "", &port.Failure{Kind: port.Permanent, Reason: "Slack streams only in threads"}
	}
	_, id, err := a.api.StartStreamContext(ctx, place.Channel, inThread(place.Thread), slack.MsgOptionMarkdownText(watermark(key)+"\n"+inert(chunk)),
		slack.MsgOptionRecipientUserID(userID), slack.MsgOptionRecipientTeamID(a.self().TeamID))
	return id, failure(err)
}

// AppendStream implements port.Streamer.
func (a *Adapter) AppendStream(ctx context.Context, place port.Place, id, chunk string) error {
	_, _, err := a.api.AppendStreamContext(ctx, place.Channel, id, slack.MsgOptionMarkdownText(inert(chunk)))
	return failure(err)
}

// StopStream implements port.Streamer.
func (a *Adapter) StopStream(ctx context.Context, place port.Place, id, key string) error {
	_, _, err := a.api.StopStreamContext(ctx, place.Channel, id, keyed(key))
	return unless("message_not_in_streaming_state", err)
}

// unstreamed makes a change to a message that a crash may have left streaming.
func (a *Adapter) unstreamed(ctx context.Context, place port.Place, id, key string, change func() error) error {
	if err := change(); codeOf(err) != "streaming_state_conflict" {
		return failure(err)
	}
	if err := a.StopStream(ctx, place, id, key); err != nil {
		return err
	}
	return failure(change())
}

// active matches the starts of mentions, of the entities that a stream would
// decode into one, and of addresses, which a stream cannot be told not to unfurl.
var active = regexp.MustCompile(`([<@])|(&)([#lL])|(:)(/)|(\.)(\pL)`)

// inert breaks them invisibly. The edit that ends a draft brings the exact text.
func inert(chunk string) string {
	return active.ReplaceAllString(chunk, "$1$2$4${6}"+zeroWidthSpace+"$3$5$7")
}

// watermark spells a key's checksum in invisible characters. A stream has no
// metadata until it is stopped, and its text may differ after a crash.
func watermark(key string) string {
	const wordJoiner = '\u2060' // the three code points after it are invisible too
	sum, mark := crc32.ChecksumIEEE([]byte(key)), make([]rune, 16)
	for i := range mark {
		mark[i] = wordJoiner + rune(sum>>(2*i)&3)
	}
	return string(mark)
}
