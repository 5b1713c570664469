package port

import (
	"context"
	"time"

	"towel/recipes"
)

// Inbound is something that a person did: a message, a slash command, a click
// or a submitted form. Adapters drop what bots write, and edits.
type Inbound struct {
	// Key is the same for each delivery of the same act. It may be empty for a
	// click that is never redelivered.
	Key    string `json:"key,omitempty"`
	Place  Place  `json:"place"`
	UserID string `json:"user"`

	// MessageID is set for a message. One that is no reply is the root of its
	// own thread: Place.Thread equals MessageID, except in a DM.
	MessageID string `json:"message,omitempty"`
	// Text is Markdown as the person meant it: entities and autolinks undone,
	// and without the mention of Towel.
	Text        string       `json:"text,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
	Mentioned   bool         `json:"mentioned,omitempty"`
	SentAt      time.Time    `json:"sentAt,omitzero"`

	// Slash says that Text is a command, given without its "//".
	Slash bool `json:"slash,omitempty"`

	// Button is the ID of what was clicked or submitted; Values holds a form's
	// fields, and is not nil for a form.
	Button string            `json:"button,omitempty"`
	Values map[string]string `json:"values"`

	// Trigger is set, in place of Text, if a program starts or stops a run.
	Trigger *Trigger `json:"trigger,omitempty"`

	// ReplyToken is whatever helps the adapter to answer this act privately.
	ReplyToken string `json:"token,omitempty"`
	// StoredAt is set by the bot.
	StoredAt time.Time `json:"storedAt"`
}

// Trigger is a request from a schedule, a hook or the API. It acts with the
// rights of Inbound.UserID or, if that is empty, as a requester of its own
// named Source, whom the operator has allowed this recipe and nothing more.
type Trigger struct {
	// Source names the trigger, as in "hook alerts".
	Source string         `json:"source"`
	Recipe string         `json:"recipe,omitempty"`
	Params map[string]any `json:"params,omitempty"`
	// Origin is who wrote Params. Empty counts as a model.
	Origin recipes.Origin `json:"origin,omitempty"`
	// Builtin marks Towel's own use of an internal recipe: a schedule or a
	// reminder. It needs no grant, and ends without a word if all goes well.
	Builtin bool `json:"builtin,omitempty"`
	// Private moves the run to its requester's DM.
	Private bool `json:"private,omitempty"`
	// OnBehalfOf is the person behind a token. It only keeps them from approving.
	OnBehalfOf string `json:"onBehalfOf,omitempty"`
	// Approvers stand in for the requester, on cards and in controlling the run.
	Approvers []string `json:"approvers,omitempty"`
	// Repeat, if set, is posted in place of a new run once the session has had one.
	Repeat string `json:"repeat,omitempty"`
	// Stop stops the session's runs, and starts none.
	Stop bool `json:"stop,omitempty"`
	// Gently spares a run that has had a side effect.
	Gently bool `json:"gently,omitempty"`
	// ReportTo is the id of the work that waits for the run's result, if any.
	ReportTo string `json:"reportTo,omitempty"`
}

// Requester returns the trigger as a requester of its own.
func (t *Trigger) Requester() Person { return Person{ID: t.Source, Name: t.Source, Program: true} }

// Sender returns the recipient of a private reply.
func (in Inbound) Sender() Recipient {
	return Recipient{UserID: in.UserID, Place: in.Place, Token: in.ReplyToken}
}

// Bot is Towel as a platform's adapter sees it.
type Bot interface {
	// Receive stores an act. Acknowledge it to the platform only if this succeeds.
	Receive(ctx context.Context, in Inbound) error
	// Form returns the form that a click or a slash command must open in place
	// of being received, or nil. It is quick, because a trigger lasts 3 seconds.
	Form(ctx context.Context, in Inbound) *Form
	// Overview returns a person's open cards and runs, in all channels.
	Overview(ctx context.Context, platform, userID string) (Overview, error)
	// Verbs lists the commands.
	Verbs() []Verb
	// Complete returns the names that a person could run in a place.
	Complete(ctx context.Context, place Place, typed string) []string
}

// Verb describes a command.
type Verb struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	// TakesName says that its first argument is the name of a recipe.
	TakesName bool `json:"takesName"`
	// Argument names the rest of what it takes, if anything.
	Argument string `json:"argument"`
	Required bool   `json:"required"`
}

// Overview is what concerns one person now.
type Overview struct {
	Cards []Placed
	Runs  []Placed
}

// Placed is a message with the thread that it belongs to.
type Placed struct {
	Place Place
	// MessageID is set for a card that has been posted.
	MessageID string
	Message
}
