package discord

import (
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"towel/bot/port"
)

// labelled is the component that lets a form hold a menu.
type labelled struct {
	Type        int    `json:"type"`
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
	Menu        struct {
		Type     discordgo.ComponentType      `json:"type"`
		CustomID string                       `json:"custom_id"`
		Options  []discordgo.SelectMenuOption `json:"options"`
		Required bool                         `json:"required"`
	} `json:"component"`
}

func modal(form *port.Form) any {
	var fields []any
	for _, field := range form.Fields {
		fields = append(fields, formField(field))
	}
	return struct {
		CustomID   string `json:"custom_id"`
		Title      string `json:"title"`
		Components []any  `json:"components"`
	}{form.ID, form.Title, fields}
}

func formField(field port.Field) any {
	const labelType = 18
	unfit := func(option string) bool { return strings.TrimSpace(option) == "" || length(option) > maxOptionText }
	if len(field.Options) == 0 || len(field.Options) > maxOptions || slices.ContainsFunc(field.Options, unfit) {
		return discordgo.ActionsRow{Components: []discordgo.MessageComponent{discordgo.TextInput{
			CustomID: field.Name, Label: field.Label, Placeholder: field.Hint, Style: discordgo.TextInputParagraph, Required: !field.Optional,
		}}}
	}
	l := labelled{Type: labelType, Label: field.Label, Description: field.Hint}
	l.Menu.Type, l.Menu.CustomID, l.Menu.Required = discordgo.SelectMenuComponent, field.Name, !field.Optional
	for i, option := range field.Options {
		if !slices.Contains(field.Options[:i], option) { // Discord refuses a value that repeats
			l.Menu.Options = append(l.Menu.Options, discordgo.SelectMenuOption{Label: option, Value: option})
		}
	}
	return l
}
