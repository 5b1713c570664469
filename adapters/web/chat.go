// Package web is the operator's console: a chat platform of its own, and a view
// of what has run on all of them. Its threads are in the store, so they outlive
// a restart and any replica can serve them.
package web

import (
	"context"
	"time"

	"towel/adapters/local"
	"towel/bot/port"
	"towel/internal/codec"
	"towel/store"
)

// Platform is the console's name among the platforms, and that of the channel
// in which the operator's own threads are.
const Platform = "console"

// workingLasts is how long the sign of work stays up if nobody renews it.
const workingLasts = 10 * time.Second

// Chat implements port.Chat.
type Chat struct {
	local.Directory
	store store.Store
	// written fires when this replica writes to a thread, and listed when it opens one.
	written, listed signal
}

// NewChat returns the platform whose threads are in a store.
func NewChat(s store.Store) *Chat { return &Chat{store: s} }

// Name implements port.Chat.
func (*Chat) Name() string { return Platform }

// Fits implements port.Chat.
func (*Chat) Fits(string) bool { return true }

// Quota implements port.Metered. It lets every draft through.
func (*Chat) Quota() port.Quota { return port.Quota{Edits: 1 << 30} }

// Post implements port.Chat.
func (c *Chat) Post(ctx context.Context, place port.Place, key string, m port.Message) (string, error) {
	return c.add(ctx, place, post{Key: key, Message: m}, nil)
}

// Find implements port.Chat.
func (c *Chat) Find(ctx context.Context, _ port.Place, key string, _ port.Message, _ time.Time) (string, error) {
	return c.idOf(ctx, key)
}

// Edit implements port.Chat.
func (c *Chat) Edit(ctx context.Context, place port.Place, id, key string, m port.Message) error {
	p := post{ID: id, Key: key, Message: m}
	return c.change(ctx, place, p, store.Record{Key: postKey(place.Thread, id), Value: codec.Encode(p)})
}

// Delete implements port.Chat.
func (c *Chat) Delete(ctx context.Context, place port.Place, id string) error {
	p, err := read[post](ctx, c.store, postKey(place.Thread, id))
	if p == nil {
		return err
	}
	return c.change(ctx, place, *p, store.Record{Key: postKey(place.Thread, id)}, store.Record{Key: postedKey(p.Key)})
}

// Whisper implements port.Chat. There is one reader, so it only marks the message.
func (c *Chat) Whisper(ctx context.Context, to port.Recipient, m port.Message) error {
	_, err := c.add(ctx, to.Place, post{Key: newID(), To: to.UserID, Message: m}, nil)
	return err
}

// Working implements port.Chat.
func (c *Chat) Working(ctx context.Context, place port.Place, _ string, on bool) error {
	sign := store.Record{Key: workingKey(place.Thread)}
	if on {
		sign.Value = codec.Encode(time.Now().Add(workingLasts))
	}
	defer c.written.fire()
	return c.store.Write(ctx, store.Batch{Put: []store.Record{sign}})
}

// Download implements port.Directory. The size was checked when the file came.
func (c *Chat) Download(ctx context.Context, file port.Attachment, _ int64) ([]byte, error) {
	return c.store.Get(ctx, store.Key{Scope: scope, Name: file.URL})
}
