package slack

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"towel/internal/prose"
)

var (
	// control matches Slack's links and mentions. A typed < arrives as an entity.
	control  = regexp.MustCompile(`<[^<>]*> ?`)
	unescape = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">").Replace
)

func (a *Adapter) mentionedIn(text string) bool {
	return strings.Contains(text, "<@"+a.self().UserID+">") || strings.Contains(text, "<@"+a.self().UserID+"|")
}

// typed returns a message's text as its writer meant it, without the mention of
// Towel. People and user groups stay <@ID>. Emphasis is left alone, since an
// asterisk in a command is no markup.
func (a *Adapter) typed(text string) string {
	text = control.ReplaceAllStringFunc(text, func(match string) string {
		inner, space, _ := strings.Cut(match[1:], ">")
		target, label, _ := strings.Cut(inner, "|")
		if target == "@"+a.self().UserID {
			return ""
		}
		return spell(target, label) + space
	})
	return strings.TrimSpace(unescape(text))
}

func spell(target, label string) string {
	if group, ok := strings.CutPrefix(target, "!subteam^"); ok {
		return "<@" + group + ">"
	}
	switch {
	case strings.HasPrefix(target, "@"):
		return "<" + target + ">"
	case strings.HasPrefix(target, "#"):
		return "#" + cmp.Or(label, target[1:])
	case strings.HasPrefix(target, "!"):
		return cmp.Or(label, "@"+target[1:])
	case label == "":
		return target
	case slices.Contains([]string{label, "http://" + label, "mailto:" + label, "tel:" + label}, target):
		return label
	}
	return "[" + label + "](" + target + ")"
}

// content returns all that a message says. Programs put most of it in blocks and
// attachments, and only a summary in the text.
func (a *Adapter) content(m *slack.Msg) string {
	parts := []string{m.Text}
	for _, block := range m.Blocks.BlockSet {
		if section, ok := block.(*slack.SectionBlock); ok {
			for _, text := range slices.Concat([]*slack.TextBlockObject{section.Text}, section.Fields) {
				if text != nil && !strings.Contains(m.Text, text.Text) {
					parts = append(parts, text.Text)
				}
			}
		}
	}
	for _, attached := range m.Attachments {
		parts = append(parts, attached.Pretext, attached.Title, cmp.Or(attached.Text, attached.Fallback))
		for _, field := range attached.Fields {
			parts = append(parts, field.Title+": "+field.Value)
		}
	}
	return a.typed(prose.Lines(parts...))
}
