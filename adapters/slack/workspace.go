package slack

import (
	"context"
	"strings"

	"github.com/slack-go/slack"

	"towel/bot/port"
)

// DM implements port.Workspace.
func (a *Adapter) DM(ctx context.Context, userID string) (port.Place, error) {
	dm, _, _, err := a.api.OpenConversationContext(ctx, &slack.OpenConversationParameters{Users: []string{userID}})
	if err != nil {
		return port.Place{}, failure(err)
	}
	return placeOf(dm.ID, ""), nil
}

// IsRole implements port.Workspace.
func (*Adapter) IsRole(_ context.Context, _ port.Place, id string) bool {
	return strings.HasPrefix(id, "S")
}

// Link implements port.Workspace.
func (a *Adapter) Link(_ context.Context, place port.Place, messageID string) string {
	link := a.archiveURL(place.Channel, messageID)
	if place.Thread != "" && place.Thread != messageID {
		link += "?thread_ts=" + place.Thread
	}
	return link
}

// archiveURL is that of a message, or for "" of its channel.
func (a *Adapter) archiveURL(channel, messageID string) string {
	link := a.self().URL + "archives/" + channel
	if messageID != "" {
		link += "/p" + strings.Replace(messageID, ".", "", 1)
	}
	return link
}
