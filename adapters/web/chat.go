// Package web is the operator's console: a chat platform of its own, and a view
// of what has run on all of them. Its threads are in the store, so they outlive
// a restart and any replica can serve them.
package web

import (
	"context"
	"sync"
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

	mu      sync.Mutex
	changed chan struct{}
}

// NewChat returns the platform whose threads are in a store.
func NewChat(s store.Store) *Chat { return &Chat{store: s, changed: make(chan struct{})} }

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
	return c.put(ctx, store.Record{Key: postKey(place.Thread, id), Value: codec.Encode(post{ID: id, Key: key, Message: m})})
}

// Delete implements port.Chat.
func (c *Chat) Delete(ctx context.Context, place port.Place, id string) error {
	p, err := read[post](ctx, c.store, postKey(place.Thread, id))
	if p == nil {
		return err
	}
	return c.put(ctx, store.Record{Key: postKey(place.Thread, id)}, store.Record{Key: postedKey(p.Key)})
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
	return c.put(ctx, sign)
}

// Download implements port.Directory. The size was checked when the file came.
func (c *Chat) Download(ctx context.Context, file port.Attachment, _ int64) ([]byte, error) {
	return c.store.Get(ctx, store.Key{Scope: scope, Name: file.URL})
}

func (c *Chat) put(ctx context.Context, records ...store.Record) error {
	return c.write(ctx, store.Batch{Put: records})
}

func (c *Chat) write(ctx context.Context, b store.Batch) error {
	err := c.store.Write(ctx, b)
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.changed)
	c.changed = make(chan struct{})
	return err
}

// nextChange returns a channel that is closed when this replica next writes to a thread.
func (c *Chat) nextChange() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.changed
}
