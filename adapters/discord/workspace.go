package discord

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"towel/bot/port"
)

// quickLook bounds a look-up that a session waits for. It is usually cached.
const quickLook = 2 * time.Second

// DM implements port.Workspace.
func (a *Adapter) DM(ctx context.Context, userID string) (port.Place, error) {
	id, err := a.dms.Fetch(ctx, userID, func() (string, error) {
		var dm channel
		err := a.rest.do(ctx, http.MethodPost, "/users/@me/channels", struct {
			RecipientID string `json:"recipient_id"`
		}{userID}, &dm)
		return dm.ID, err
	})
	return port.Place{Platform: platform, Channel: id, Direct: true}, err
}

// IsRole implements port.Workspace.
func (a *Adapter) IsRole(ctx context.Context, place port.Place, id string) bool {
	ctx, cancel := context.WithTimeout(ctx, quickLook)
	defer cancel()
	to, err := a.audience(ctx, place, []string{id})
	return err != nil || place.Direct || len(to.roles) > 0
}

// Link implements port.Workspace.
func (a *Adapter) Link(ctx context.Context, place port.Place, messageID string) string {
	ctx, cancel := context.WithTimeout(ctx, quickLook)
	defer cancel()
	c, err := a.channel(ctx, place.Channel)
	if err != nil {
		return ""
	}
	if messageID == place.Thread {
		place.Thread = ""
	}
	return strings.Join([]string{"https://discord.com/channels", cmp.Or(c.GuildID, "@me"), flowOf(place), messageID}, "/")
}
