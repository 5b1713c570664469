package port

import (
	"encoding/json"
	"time"

	"towel/engines"
)

// Message is something that Towel shows. Text is Markdown; every other string
// is plain text. None of it may ping anyone or unfurl, except for Mentions.
type Message struct {
	As    *engines.Persona `json:"as,omitempty"`
	Tone  Tone             `json:"tone,omitempty"`
	Title string           `json:"title,omitempty"` // at most MaxTitle characters
	Text  string           `json:"text,omitempty"`
	Steps []engines.Step   `json:"steps,omitempty"` // at most MaxSteps
	// Footer is small print, of at most MaxFooter characters.
	Footer   string   `json:"footer,omitempty"`
	Mentions []string `json:"mentions,omitempty"`
	// Deadline is shown in the reader's time zone. The outbox sets it.
	Deadline time.Time `json:"deadline,omitzero"`

	// Choices are a decision's options, at most MaxChoices. A platform shows
	// them as buttons or, if they are many, as menus.
	Choices []Button `json:"choices,omitempty"`
	Buttons []Button `json:"buttons,omitempty"` // at most five
	File    *File    `json:"file,omitempty"`

	// Ending is set on the message that closes a run or a turn.
	Ending *Ending `json:"ending,omitempty"`
}

// Bounds on the parts of a Message, so that every platform can show them.
const (
	MaxTitle   = 250
	MaxFooter  = 500
	MaxSteps   = 25
	MaxLabel   = 75 // of a step, its note, or a button
	MaxChoices = 100
)

// Tone is how a message should strike its reader.
type Tone string

// The tones.
const (
	Plain    Tone = ""
	Aside    Tone = "aside"    // a note on how a run is going
	Question Tone = "question" // an open card
	Urgent   Tone = "urgent"   // an open card that is critical
	Good     Tone = "good"
	Bad      Tone = "bad"
)

// Asks reports whether the tone is that of an open card.
func (t Tone) Asks() bool { return t == Question || t == Urgent }

// Ending is a run's result for programs. Its text is the message's.
type Ending struct {
	Run     string          `json:"run"`
	Outcome engines.Outcome `json:"outcome"`
	Data    json.RawMessage `json:"data,omitempty"`
}

// Button comes back as Inbound.Button. It carries nothing but its ID, which is
// at most 64 ASCII characters.
type Button struct {
	ID    string      `json:"id"`
	Label string      `json:"label"`
	Style ButtonStyle `json:"style,omitempty"`
}

// ButtonStyle marks the approving and the refusing button.
type ButtonStyle string

// The styles other than the plain one.
const (
	Primary ButtonStyle = "primary"
	Danger  ButtonStyle = "danger"
)

// File is a text that is offered for download.
type File = engines.Download

// Form asks for text. It comes back as an Inbound whose Button is the form's ID.
type Form struct {
	ID     string  `json:"id"`
	Title  string  `json:"title"` // at most 24 characters
	Fields []Field `json:"fields"`
}

// Field is an input of a form. There are at most five.
type Field struct {
	Name     string   `json:"name"`
	Label    string   `json:"label"` // at most 45 characters
	Hint     string   `json:"hint"`
	Options  []string `json:"options"`
	Optional bool     `json:"optional"`
}
