package web

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"towel/bot/port"
	"towel/internal/codec"
	"towel/internal/markdown"
	"towel/internal/prose"
	"towel/store"
)

// changes lets a reader who has seen a thread read only what is new in it.
type changes struct {
	Count int `json:"count"`
	// Latest holds the post that each of the last changes added, edited or deleted.
	Latest []string `json:"latest"`
}

// changesKept is how far a reader may fall behind before it has to read the thread anew.
const changesKept = 16

// after returns the posts that have changed since the count was lower, if those are still known.
func (c changes) after(count int) (ids []string, known bool) {
	first := len(c.Latest) - (c.Count - count)
	if count < 1 || count > c.Count || first < 0 {
		return nil, false
	}
	return slices.Compact(slices.Sorted(slices.Values(c.Latest[first:]))), true
}

// changesOf also returns the record as it is stored, for a write to expect.
func (c *Chat) changesOf(ctx context.Context, thread string) (log changes, stored store.Record, err error) {
	stored.Key = changesKey(thread)
	if stored.Value, err = c.store.Get(ctx, stored.Key); stored.Value != nil {
		err = codec.Decode(stored.Value, &log)
	}
	return log, stored, err
}

// write commits a batch that changes a post, and lists its thread if that is new or
// has been forgotten while a run went on in it. It may return store.ErrConflict.
func (c *Chat) write(ctx context.Context, place port.Place, p post, b store.Batch) error {
	const titleLength = 80
	log, stored, err := c.changesOf(ctx, place.Thread)
	if err != nil {
		return err
	}
	if log.Count == 0 {
		title := prose.Shorten(cmp.Or(p.Title, markdown.PlainText(prose.Shorten(p.Text, 4*titleLength)), "A file"), titleLength)
		b.Put = append(b.Put, store.Record{Key: threadKey(place.Thread), Value: codec.Encode(thread{place.Thread, place.Channel, title})})
		defer c.listed.fire()
	}
	defer c.written.fire()
	log = changes{log.Count + 1, append(log.Latest[max(len(log.Latest)+1-changesKept, 0):], p.ID)}
	b.Expect, b.Put = append(b.Expect, stored), append(b.Put, store.Record{Key: stored.Key, Value: codec.Encode(log)})
	return c.store.Write(ctx, b)
}

// change writes the records that edit or delete a post.
func (c *Chat) change(ctx context.Context, place port.Place, p post, records ...store.Record) error {
	for {
		if err := c.write(ctx, place, p, store.Batch{Put: records}); !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
}

// postsWith returns the posts of a thread that have some ids, and the ids that none has any more.
func (c *Chat) postsWith(ctx context.Context, thread string, ids []string) (posts []post, deleted []string, _ error) {
	for _, id := range ids {
		switch p, err := read[post](ctx, c.store, postKey(thread, id)); {
		case err != nil:
			return nil, nil, err
		case p == nil:
			deleted = append(deleted, id)
		default:
			posts = append(posts, *p)
		}
	}
	return posts, deleted, nil
}
