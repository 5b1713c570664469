package slack

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/slack-go/slack"

	"towel/bot/port"
	"towel/engines"
	"towel/internal/markdown"
	"towel/internal/prose"
)

const (
	longestSection = 3000 // characters
	longestSummary = 4000 // bytes, in an edit
	mostAsButtons  = 5
	mostMentions   = 50
)

var toneMarks = map[port.Tone]string{port.Question: "✋ ", port.Urgent: "🚨 ", port.Good: "✅ ", port.Bad: "❌ "}

// Fits implements port.Chat. A message's text is one section.
func (*Adapter) Fits(text string) bool { return fitsSection(toMrkdwn(text)) }

func fitsSection(mrkdwn string) bool { return utf8.RuneCountInString(mrkdwn) <= longestSection }

// render gives Slack a message twice: as blocks, and as the text that
// notifications and screen readers use.
func render(m port.Message) slack.MsgOption {
	body := toMrkdwn(m.Text)
	if m.Title == "" && strings.TrimSpace(body) == "" && len(m.Steps) == 0 {
		body = escape(cmp.Or(m.File, &port.File{Name: "(nothing)"}).Name)
	}
	return slack.MsgOptionCompose(
		slack.MsgOptionBlocks(blocks(m, body)...), slack.MsgOptionText(summary(m, body), false),
		slack.MsgOptionParse(false), slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl(),
	)
}

func summary(m port.Message, body string) string {
	text := prose.Lines(mentions(m.Mentions), entities(m.Title), body, entities(m.Footer))
	if len(text) > longestSummary {
		return strings.ToValidUTF8(text[:longestSummary], "")
	}
	return text
}

// blocks lays a message out, with body as the mrkdwn of its text.
func blocks(m port.Message, body string) (all []slack.Block) {
	mark := toneMarks[m.Tone]
	if m.Title != "" {
		all, mark = append(all, literal(mark+m.Title, &slack.RichTextSectionTextStyle{Bold: true})), ""
	}
	switch {
	case strings.TrimSpace(body) == "":
	case m.Tone == port.Aside:
		all = append(all, slack.NewContextBlock("", mrkdwn(body)))
	default:
		all = append(all, slack.NewSectionBlock(mrkdwn(body), nil, nil, slack.SectionBlockOptionExpand(true)))
	}
	if len(m.Steps) > 0 {
		all = append(all, checklist(m.Steps))
	}
	if len(m.Choices) > mostAsButtons {
		all = append(all, slack.NewActionBlock("", menu("choice", m.Choices)))
	} else if len(m.Choices) > 0 {
		all = append(all, buttons(m.Choices))
	}
	if len(m.Buttons) > 0 {
		all = append(all, buttons(m.Buttons))
	}
	if notes := smallPrint(m, mark); len(notes) > 0 {
		all = append(all, slack.NewContextBlock("", notes...))
	}
	return all
}

func smallPrint(m port.Message, mark string) (elements []slack.MixedElement) {
	if named := mentions(m.Mentions); named != "" {
		elements = append(elements, mrkdwn("For "+named))
	}
	if !m.Deadline.IsZero() {
		elements = append(elements, mrkdwn(fmt.Sprintf("Open until <!date^%d^{date_short_pretty} at {time}|%s>", m.Deadline.Unix(), m.Deadline.UTC().Format(time.RFC1123))))
	}
	if m.Footer != "" {
		elements = append(elements, plain(mark+m.Footer))
	}
	return elements
}

var mentionable = regexp.MustCompile(`^[UWS][A-Z0-9]{2,20}$`)

// mentions pings people and user groups. A group of towel.yaml is only named.
func mentions(ids []string) string {
	var all []string
	for _, id := range ids[:min(len(ids), mostMentions)] {
		switch {
		case !mentionable.MatchString(id):
			all = append(all, escape(fmt.Sprintf("%.40s", id)))
		case id[0] == 'S':
			all = append(all, "<!subteam^"+id+">")
		default:
			all = append(all, "<@"+id+">")
		}
	}
	return strings.Join(all, " ")
}

func checklist(steps []engines.Step) slack.Block {
	lines := make([]string, len(steps))
	for i, step := range steps {
		lines[i] = markdown.ChecklistLine(step.Status, step.Depth, step.Label, step.Note)
	}
	return literal(strings.Join(lines, "\n"), nil)
}

func buttons(row []port.Button) slack.Block {
	elements := make([]slack.BlockElement, len(row))
	for i, b := range row {
		elements[i] = slack.NewButtonBlockElement("button"+strconv.Itoa(i), b.ID, plain(b.Label)).WithStyle(slack.Style(b.Style))
	}
	return slack.NewActionBlock("", elements...)
}

func menu(actionID string, choices []port.Button) slack.BlockElement {
	options := make([]*slack.OptionBlockObject, len(choices))
	for i, choice := range choices {
		options[i] = slack.NewOptionBlockObject(choice.ID, plain(choice.Label), nil)
	}
	return slack.NewOptionsSelectBlockElement(slack.OptTypeStatic, plain("Choose one"), actionID, options...)
}

// literal is rich text, the one kind that can be styled and yet has no markup to escape.
func literal(text string, style *slack.RichTextSectionTextStyle) slack.Block {
	return slack.NewRichTextBlock("", slack.NewRichTextSection(slack.NewRichTextSectionTextElement(text, style)))
}

// plain is never empty, which Slack would refuse.
func plain(text string) *slack.TextBlockObject {
	return slack.NewTextBlockObject(slack.PlainTextType, cmp.Or(text, " "), false, false)
}

// mrkdwn is verbatim, so that Slack finds no mentions of its own accord.
func mrkdwn(text string) *slack.TextBlockObject {
	return &slack.TextBlockObject{Type: slack.MarkdownType, Text: text, Verbatim: true}
}
