package discord

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"

	"github.com/bwmarrin/discordgo"

	"towel/bot/port"
)

// channel remembers for good, since a channel's kind and parent are what count.
func (a *Adapter) channel(ctx context.Context, id string) (channel, error) {
	if known, ok := a.channels.Get(id); ok {
		return known, nil
	}
	c, err := get[channel](ctx, a.rest, "/channels/"+id)
	if err == nil {
		a.channels.Add(id, c)
	}
	return c, err
}

func (a *Adapter) guild(ctx context.Context, id string) (*discordgo.Guild, error) {
	return a.guilds.Fetch(ctx, id, func() (*discordgo.Guild, error) {
		guild, err := get[discordgo.Guild](ctx, a.rest, "/guilds/"+id)
		return &guild, err
	})
}

// guildOf returns an empty server for a place that is in none.
func (a *Adapter) guildOf(ctx context.Context, place port.Place) (*discordgo.Guild, error) {
	if place.Direct || place.Channel == "" {
		return new(discordgo.Guild), nil
	}
	c, err := a.channel(ctx, place.Channel)
	if err != nil || c.GuildID == "" {
		return new(discordgo.Guild), err
	}
	return a.guild(ctx, c.GuildID)
}

// Channel implements port.Directory.
func (a *Adapter) Channel(ctx context.Context, place port.Place) (port.Channel, error) {
	c, err := a.channel(ctx, place.Channel)
	return port.Channel{Name: c.Name}, err
}

// Person implements port.Directory. Roles and rights are those of the place's
// server. Outside one, a person has the roles of all listed servers, and is an
// admin if they are one in each.
func (a *Adapter) Person(ctx context.Context, place port.Place, id string) (port.Person, error) {
	if !isSnowflake(id) {
		return port.Person{ID: id, Outsider: true}, nil
	}
	here, err := a.guildOf(ctx, place)
	if err != nil {
		return port.Person{}, err
	}
	if slices.Contains(a.config.Guilds, here.ID) {
		if member, err := a.member(ctx, here.ID, id); err != nil || !member.Outsider {
			return member, err
		}
	}
	person := port.Person{ID: id, Outsider: true, Admin: true}
	for _, guildID := range a.config.Guilds {
		member, err := a.member(ctx, guildID, id)
		if err != nil {
			return port.Person{}, err
		}
		person.Name, person.Roles = cmp.Or(person.Name, member.Name), append(person.Roles, member.Roles...)
		person.Outsider, person.Admin = person.Outsider && member.Outsider, person.Admin && member.Admin
	}
	return person, nil
}

func (a *Adapter) member(ctx context.Context, guildID, id string) (port.Person, error) {
	member, err := get[discordgo.Member](ctx, a.rest, "/guilds/"+guildID+"/members/"+id)
	if err != nil || member.User == nil {
		return port.Person{ID: id, Outsider: true}, except(err,
			discordgo.ErrCodeUnknownMember, discordgo.ErrCodeUnknownUser, discordgo.ErrCodeUnknownGuild, discordgo.ErrCodeMissingAccess)
	}
	guild, err := a.guild(ctx, guildID)
	if err != nil {
		return port.Person{}, err
	}
	admin := guild.OwnerID == id || slices.ContainsFunc(guild.Roles, func(role *discordgo.Role) bool {
		return role.Permissions&discordgo.PermissionAdministrator != 0 && (role.ID == guildID || slices.Contains(member.Roles, role.ID))
	})
	return port.Person{ID: id, Name: cmp.Or(member.Nick, member.User.GlobalName, member.User.Username), Roles: member.Roles, Admin: admin}, nil
}

// History implements port.Directory.
func (a *Adapter) History(ctx context.Context, place port.Place, before string, limit int) ([]port.Said, error) {
	var history []port.Said
	for len(history) < limit {
		page, err := a.page(ctx, flowOf(place), "before", before, pageSize)
		if err != nil {
			return nil, except(err, discordgo.ErrCodeUnknownChannel)
		}
		if history = append(a.transcript(page), history...); len(page) < pageSize {
			break
		}
		before = page[0].ID
	}
	return history[max(len(history)-limit, 0):], nil
}

func (a *Adapter) transcript(messages []message) (all []port.Said) {
	for _, m := range messages {
		if m.Type == discordgo.MessageTypeThreadStarterMessage && m.Referenced != nil {
			m = *m.Referenced
		}
		said := port.Said{ID: m.ID, UserID: m.Author.ID, Text: a.meant(m.Content, ""), Attachments: m.files()}
		if m.byProgram() {
			said.UserID, said.BotName, said.Text = "", m.Author.Username, gist(m.Content, m.Embeds)
		}
		if m.isBlank() && a.mentionsOnly.Load() {
			said.Text = "(Discord hides this message from Towel, whose Message Content intent is off.)"
		}
		if m.isSpeech() && (said.Text != "" || len(said.Attachments) > 0) {
			all = append(all, said)
		}
	}
	return all
}

var errTooLarge = &port.Failure{Kind: port.Permanent, Reason: "the file is too large"}

// Download implements port.Directory. An attachment's URL is signed, and gets no token.
func (a *Adapter) Download(ctx context.Context, file port.Attachment, limit int64) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, file.URL, nil)
	if err != nil {
		return nil, &port.Failure{Kind: port.Permanent, Reason: "the file has no valid address"}
	}
	response, err := a.config.HTTPClient.Do(request)
	if err != nil {
		return nil, failure(err)
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status == http.StatusForbidden, status == http.StatusNotFound:
		return nil, &port.Failure{Kind: port.Permanent, Reason: "Discord no longer offers the file; attach it again"}
	case status != http.StatusOK:
		return nil, failure(refusal{status: status})
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	if int64(len(data)) > limit {
		return nil, errTooLarge
	}
	return data, failure(err)
}
