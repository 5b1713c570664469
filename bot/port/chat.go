// Package port is what adapters implement and what they may call. Adapters
// translate; every decision is the bot's.
package port

import (
	"context"
	"slices"
	"time"

	"towel/engines"
)

// Place is where a conversation happens. Its ids are the platform's own.
type Place struct {
	Platform string `json:"platform"`
	// Channel bounds what can be seen: documents, runs and cards never leave it.
	// A DM or a private thread is a channel of its own.
	Channel string `json:"channel"`
	// Thread is empty in a DM's main flow, and for a slash command outside a thread.
	Thread string `json:"thread,omitempty"`
	Direct bool   `json:"direct,omitempty"`
}

// NeedsThread reports whether a thread must be opened before anything is posted.
func (p Place) NeedsThread() bool { return p.Thread == "" && !p.Direct }

// Person is someone on a platform.
type Person struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	// Roles holds the ids of the person's roles or groups.
	Roles    []string `json:"roles,omitempty"`
	TimeZone string   `json:"timeZone,omitempty"`
	Admin    bool     `json:"admin,omitempty"`
	// Operator is whoever has the terminal or the console's token, and an admin whatever towel.yaml lists.
	Operator bool `json:"operator,omitempty"`
	// Outsider is someone who is no member of the workspace or a listed server.
	Outsider bool `json:"outsider,omitempty"`
	// Program marks a token, a hook or a schedule, which no platform knows.
	Program bool `json:"program,omitempty"`
}

// In reports whether a list names the person, or one of their roles.
func (p Person) In(list []string) bool {
	return slices.ContainsFunc(list, func(id string) bool { return id == p.ID || slices.Contains(p.Roles, id) })
}

// Actor returns the person as engines know them.
func (p Person) Actor() engines.Actor { return engines.Actor{ID: p.ID, Name: p.Name} }

// Channel is what the bot needs to know of one.
type Channel struct {
	Name string
	// Shared says that another organisation can read it.
	Shared bool
}

// Said is an earlier message in a thread.
type Said struct {
	ID     string
	UserID string
	// BotName is set in place of UserID if a program wrote it.
	BotName     string
	Text        string
	Attachments []Attachment
}

// Attachment is a file that can be downloaded.
type Attachment struct {
	Name string `json:"name"`
	MIME string `json:"mime"`
	Size int64  `json:"size"`
	URL  string `json:"url"`
}

// Recipient is who a private message is for.
type Recipient struct {
	UserID string `json:"user"`
	Place  Place  `json:"place"`
	// Token is Inbound.ReplyToken, if the message answers one. It may have expired.
	Token string `json:"token,omitempty"`
}

// Chat is a platform. Each method makes one attempt; the bot retries, paces and
// splits. Errors should be a *Failure, so that it knows how.
type Chat interface {
	Directory
	// Name is the Platform of its places.
	Name() string
	// Fits reports whether Markdown is short enough to be the Text of any one
	// Message, whatever else that holds, both to post and to edit.
	Fits(text string) bool

	// Post sends a message and returns its id. If the place NeedsThread, the
	// message becomes the root of a thread whose id is the one returned.
	Post(ctx context.Context, place Place, key string, m Message) (id string, err error)
	// Find returns the id of the message that was posted with a key since the
	// given time, or "" if there is none.
	Find(ctx context.Context, place Place, key string, m Message, since time.Time) (id string, err error)
	Edit(ctx context.Context, place Place, id, key string, m Message) error
	Delete(ctx context.Context, place Place, id string) error
	// Whisper shows a message to one person, by any means that reaches them.
	Whisper(ctx context.Context, to Recipient, m Message) error
	// Working shows, or stops showing, that an answer to a message is under way.
	// It is repeated every few seconds.
	Working(ctx context.Context, place Place, messageID string, on bool) error
}

// Workspace is a Chat where many people meet.
type Workspace interface {
	// DM returns the conversation between Towel and a person.
	DM(ctx context.Context, userID string) (Place, error)
	// IsRole tells the id of a role or a user group from a person's. If in doubt, it says yes.
	IsRole(ctx context.Context, place Place, id string) bool
	// Link returns the URL of a message, or "".
	Link(ctx context.Context, place Place, messageID string) string
}

// Directory answers questions about a platform.
type Directory interface {
	Person(ctx context.Context, place Place, id string) (Person, error)
	Channel(ctx context.Context, place Place) (Channel, error)
	// History returns up to limit of a thread's newest messages before the one
	// given (or of all, for ""), oldest first, as Markdown.
	History(ctx context.Context, place Place, before string, limit int) ([]Said, error)
	// Download fails if there are more than limit bytes.
	Download(ctx context.Context, file Attachment, limit int64) ([]byte, error)
}
