package discord

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bwmarrin/discordgo"

	"towel/bot/port"
	"towel/engines"
	"towel/internal/markdown"
	"towel/internal/prose"
)

// Discord's limits, in characters.
const (
	maxContent     = 2000
	maxDescription = 4096
	maxAuthor      = 256
	maxLabel       = 80
	maxPerRow      = 5
	maxOptions     = 25
	maxNonce       = 25
	// maxMentions is as many as fit into a message's content.
	maxMentions = 80
)

var (
	colours = map[port.Tone]int{port.Aside: 0x99AAB5, port.Question: 0x5865F2, port.Urgent: 0xE67E22, port.Good: 0x57F287, port.Bad: 0xED4245}
	styles  = map[port.ButtonStyle]discordgo.ButtonStyle{"": discordgo.SecondaryButton, port.Primary: discordgo.PrimaryButton, port.Danger: discordgo.DangerButton}
)

var length = utf8.RuneCountInString

// Fits implements port.Chat.
func (*Adapter) Fits(text string) bool { return length(dialect.Render(text)) <= maxContent }

// nonceOf shortens a message's key to what Discord takes.
func nonceOf(key string) string {
	sum := sha256.Sum256([]byte(key))
	return base64.RawURLEncoding.EncodeToString(sum[:])[:maxNonce]
}

// audience is whom a message mentions.
type audience struct{ users, roles []string }

func (a audience) String() string {
	var tags []string
	for _, id := range a.users {
		tags = append(tags, "<@"+id+">")
	}
	for _, id := range a.roles {
		tags = append(tags, "<@&"+id+">")
	}
	return strings.Join(tags, " ")
}

// render lays a message out so that it pings nobody. Speech is plain content;
// what has more parts is an embed. Links unfurl in neither.
func render(m port.Message, nonce string, to audience) payload {
	p := payload{
		Embeds: []discordgo.MessageEmbed{}, Components: rows(m, nonce), file: m.File,
		AllowedMentions: discordgo.MessageAllowedMentions{Parse: []discordgo.AllowedMentionType{}},
	}
	if m.File != nil {
		p.Attachments = []attachment{{"0", m.File.Name}}
	}
	text := dialect.Render(m.Text)
	speech := text
	if m.Tone == port.Aside && !strings.Contains(text, "\n") {
		speech = smallPrint(text)
	}
	p.Content, p.Flags = prose.Lines(to.String(), speech, smallPrint(escape(m.Footer))), discordgo.MessageFlagsSuppressEmbeds
	hasParts := m.As != nil || m.Title != "" || len(m.Steps) > 0 || !m.Deadline.IsZero() || m.Tone == port.Bad
	switch {
	case hasParts || length(p.Content) > maxContent:
		p.Content, p.Flags, p.Embeds = to.String(), 0, append(p.Embeds, embed(m, text))
	case strings.TrimSpace(p.Content) == "" && m.File == nil:
		p.Content = "…" // Discord refuses an empty message.
	}
	return p
}

func smallPrint(text string) string {
	if text == "" {
		return ""
	}
	return "-# " + text
}

func embed(m port.Message, text string) discordgo.MessageEmbed {
	e := discordgo.MessageEmbed{Color: colours[m.Tone], Title: escape(m.Title)}
	if length(e.Title) > port.MaxTitle {
		e.Title, text = "", prose.Lines("**"+e.Title+"**", text)
	}
	if e.Description = prose.Lines(text, checklist(m.Steps, maxDescription-length(text)-1)); e.Title == "" {
		e.Description = cmp.Or(e.Description, "…")
	}
	if m.As != nil {
		e.Author = &discordgo.MessageEmbedAuthor{Name: label(m.As.Name, maxAuthor), IconURL: avatar(m.As)}
	}
	if m.Footer != "" {
		e.Footer = &discordgo.MessageEmbedFooter{Text: m.Footer}
	}
	if !m.Deadline.IsZero() {
		e.Fields = []*discordgo.MessageEmbedField{{Name: "Answer by", Value: fmt.Sprintf("<t:%[1]d:f> (<t:%[1]d:R>)", m.Deadline.Unix())}}
	}
	return e
}

// checklist gives each step an equal share of the room if they need more.
func checklist(steps []engines.Step, room int) string {
	all := make([]string, len(steps))
	for i, step := range steps {
		all[i] = escape(markdown.ChecklistLine(step.Status, step.Depth, step.Label, step.Note))
	}
	if whole := strings.Join(all, "\n"); length(whole) <= room || whole == "" {
		return whole
	}
	for i := range all {
		all[i] = prose.Shorten(all[i], room/len(all)-1)
	}
	return strings.Join(all, "\n")
}

// label fits plain text to a place that must not be empty.
func label(text string, limit int) string {
	return cmp.Or(prose.Shorten(strings.TrimSpace(text), limit), "…")
}

// A control's id ends in its message's nonce, by which Find knows the message
// whatever its text has become.
const nonceMark = "|"

func rows(m port.Message, nonce string) []discordgo.ActionsRow {
	all := []discordgo.ActionsRow{}
	if len(m.Choices) <= maxPerRow {
		return append(append(all, buttonRow(m.Choices, nonce)...), buttonRow(m.Buttons, nonce)...)
	}
	for choices := range slices.Chunk(m.Choices, maxOptions) {
		first := len(all)*maxOptions + 1
		menu := discordgo.SelectMenu{CustomID: fmt.Sprint("menu", first, nonceMark, nonce), Placeholder: "Choose one"}
		if len(m.Choices) > maxOptions {
			menu.Placeholder = fmt.Sprintf("Options %d to %d", first, first+len(choices)-1)
		}
		for _, choice := range choices {
			menu.Options = append(menu.Options, discordgo.SelectMenuOption{Label: label(choice.Label, maxLabel), Value: choice.ID})
		}
		all = append(all, discordgo.ActionsRow{Components: []discordgo.MessageComponent{menu}})
	}
	return append(all, buttonRow(m.Buttons, nonce)...)
}

func buttonRow(buttons []port.Button, nonce string) []discordgo.ActionsRow {
	if len(buttons) == 0 {
		return nil
	}
	var row discordgo.ActionsRow
	for _, b := range buttons {
		row.Components = append(row.Components, discordgo.Button{Label: label(b.Label, maxLabel), Style: styles[b.Style], CustomID: b.ID + nonceMark + nonce})
	}
	return []discordgo.ActionsRow{row}
}

// gist returns the words of a message.
func gist(content string, embeds []discordgo.MessageEmbed) string {
	parts := []string{strings.TrimSpace(content)}
	for _, e := range embeds {
		if e.Author != nil {
			parts = append(parts, e.Author.Name)
		}
		if parts = append(parts, strings.TrimSpace(e.Title), strings.TrimSpace(e.Description)); e.Footer != nil {
			parts = append(parts, strings.TrimSpace(e.Footer.Text))
		}
	}
	return prose.Lines(parts...)
}
