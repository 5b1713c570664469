package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/slack-go/slack"

	"towel/bot/port"
)

// Person implements port.Directory. A guest is no member, and so an outsider.
func (a *Adapter) Person(ctx context.Context, _ port.Place, id string) (port.Person, error) {
	u, err := a.api.GetUserInfoContext(ctx, id)
	if err != nil {
		return port.Person{}, failure(err)
	}
	member := u.TeamID == a.self().TeamID || slices.Contains(u.Enterprise.Teams, a.self().TeamID)
	person := port.Person{
		ID: id, Name: cmp.Or(u.Profile.DisplayName, u.Profile.RealName, u.RealName, u.Name), TimeZone: u.TZ,
		Outsider: !member || u.IsStranger || u.IsRestricted || u.IsUltraRestricted || u.Deleted,
	}
	person.Admin = !person.Outsider && (u.IsAdmin || u.IsOwner)
	if a.may(groupsScope) {
		person.Roles, err = a.groupsOf(ctx, id)
	}
	return person, err
}

// groupsByMember is the workspace's user groups. Slack lists them only all at once.
type groupsByMember map[string][]string

const groupsLife = 15 * time.Second

func (a *Adapter) groupsOf(ctx context.Context, userID string) ([]string, error) {
	all, err := a.groups.Fetch(ctx, struct{}{}, func() (groupsByMember, error) {
		groups, err := a.api.GetUserGroupsContext(ctx, slack.GetUserGroupsOptionIncludeUsers(true))
		// A free workspace has no groups, and refuses to list them.
		if err = failure(err); err != nil && !port.IsPermanent(err) {
			return nil, err
		}
		all := groupsByMember{}
		for _, group := range groups {
			for _, member := range group.Users {
				all[member] = append(all[member], group.ID)
			}
		}
		return all, nil
	})
	return slices.Clone(all[userID]), err
}

// Channel implements port.Directory.
func (a *Adapter) Channel(ctx context.Context, place port.Place) (port.Channel, error) {
	c, err := a.api.GetConversationInfoContext(ctx, &slack.GetConversationInfoInput{ChannelID: place.Channel})
	if err != nil {
		return port.Channel{}, failure(err)
	}
	return port.Channel{Name: c.Name, Shared: c.IsExtShared || c.IsPendingExtShared}, nil
}

// History implements port.Directory. Without a thread, it reads the channel.
func (a *Adapter) History(ctx context.Context, place port.Place, before string, limit int) ([]port.Said, error) {
	var said []port.Said
	err := a.scan(ctx, place, "", before, func(m *slack.Msg) bool {
		if isSpeech(m.SubType) && m.Timestamp != before {
			said = append(said, a.said(m))
		}
		return place.Thread != "" || len(said) < limit
	})
	if place.Thread == "" {
		slices.Reverse(said)
	}
	return said[max(len(said)-limit, 0):], err
}

func (a *Adapter) said(m *slack.Msg) port.Said {
	said := port.Said{ID: m.Timestamp, UserID: m.User, Text: a.content(m), Attachments: attachments(m.Files)}
	if m.BotID != "" {
		said.UserID, said.BotName = "", cmp.Or(m.Username, cmp.Or(m.BotProfile, &slack.BotProfile{}).Name, m.BotID)
	}
	return said
}

// scan visits the messages between two timestamps, either of which may be empty,
// until visit returns false. A thread comes oldest first, and always with its
// root; a channel comes newest first.
func (a *Adapter) scan(ctx context.Context, place port.Place, oldest, latest string, visit func(*slack.Msg) bool) error {
	for cursor := ""; ; {
		page, next, err := a.page(ctx, place, oldest, latest, cursor)
		for i := range page {
			if repeatedRoot := cursor != "" && page[i].Timestamp == place.Thread; !repeatedRoot && !visit(&page[i].Msg) {
				return nil
			}
		}
		if cursor = next; cursor == "" {
			return failure(err)
		}
	}
}

func (a *Adapter) page(ctx context.Context, place port.Place, oldest, latest, cursor string) (_ []slack.Message, next string, _ error) {
	const size = 200
	if place.Thread != "" {
		page, _, next, err := a.api.GetConversationRepliesContext(ctx, &slack.GetConversationRepliesParameters{
			ChannelID: place.Channel, Timestamp: place.Thread, Oldest: oldest, Latest: latest, Cursor: cursor, Limit: size, IncludeAllMetadata: true,
		})
		return page, next, err
	}
	page, err := a.api.GetConversationHistoryContext(ctx, &slack.GetConversationHistoryParameters{
		ChannelID: place.Channel, Oldest: oldest, Latest: latest, Cursor: cursor, Limit: size, IncludeAllMetadata: true,
	})
	if err != nil {
		return nil, "", err
	}
	return page.Messages, page.ResponseMetaData.NextCursor, nil
}

// Download implements port.Directory.
func (a *Adapter) Download(ctx context.Context, file port.Attachment, limit int64) ([]byte, error) {
	into := boundedBuffer{room: limit}
	err := a.api.GetFileContext(ctx, file.URL, &into)
	_, answered := errors.AsType[slack.StatusCodeError](err)
	_, limited := errors.AsType[*slack.RateLimitedError](err)
	_, interrupted := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, errFull):
		return nil, &port.Failure{Kind: port.Permanent, Reason: fmt.Sprintf("it is larger than %d bytes", limit)}
	case err == nil || answered || limited || interrupted || errors.Is(err, io.ErrUnexpectedEOF):
		return into.data, failure(err)
	}
	// slack-go sends the token to Slack alone, and knows the sign-in page from a file.
	return nil, &port.Failure{Kind: port.Permanent, Reason: "it is kept outside Slack, or the Slack app lacks the scope files:read"}
}

var errFull = errors.New("past the limit")

type boundedBuffer struct {
	data []byte
	room int64
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.room -= int64(len(p)); b.room < 0 {
		return 0, errFull
	}
	b.data = append(b.data, p...)
	return len(p), nil
}
