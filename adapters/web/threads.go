package web

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"towel/bot/port"
	"towel/internal/codec"
	"towel/store"
)

// scope holds all of the console's records.
const scope = "console"

func threadKey(id string) store.Key       { return store.Key{Scope: scope, Name: "thread/" + id} }
func postedKey(key string) store.Key      { return store.Key{Scope: scope, Name: "posted/" + key} }
func postKey(thread, id string) store.Key { return keyIn(thread, "post/"+id) }
func changesKey(thread string) store.Key  { return keyIn(thread, "changes") }
func workingKey(thread string) store.Key  { return keyIn(thread, "working") }

func keyIn(thread, name string) store.Key {
	return store.Key{Scope: scope, Name: "in/" + thread + "/" + name}
}

// thread has the id of its first post.
type thread struct {
	ID      string `json:"id"`
	Channel string `json:"channel"`
	Title   string `json:"title"`
}

func (t thread) place() port.Place {
	return port.Place{Platform: Platform, Channel: t.Channel, Thread: t.ID}
}

// post is a message in a thread.
type post struct {
	ID string `json:"id"`
	// Key is its writer's name for it, and the same at each attempt to send it.
	Key string `json:"key"`
	// From is set if a person wrote it, and To if it is a whisper.
	From        string            `json:"from,omitempty"`
	To          string            `json:"to,omitempty"`
	Attachments []port.Attachment `json:"attachments,omitempty"`
	port.Message
}

// newID returns an id that holds the time, and sorts by it.
func newID() string { return uuid.Must(uuid.NewV7()).String() }

func timeOf(id string) time.Time { return time.Unix(uuid.MustParse(id).Time().UnixTime()) }

// add appends a post, unless one with its key is there, and returns its id.
// Files holds the content of its attachments.
func (c *Chat) add(ctx context.Context, place port.Place, p post, files [][]byte) (id string, err error) {
	p.ID = newID()
	place.Thread = cmp.Or(place.Thread, p.ID)
	b := store.Batch{Expect: []store.Record{{Key: postedKey(p.Key)}}, Put: []store.Record{{Key: postedKey(p.Key), Value: []byte(p.ID)}}}
	for i, data := range files {
		key := keyIn(place.Thread, "file/"+p.ID+"/"+strconv.Itoa(i))
		p.Attachments[i].URL, b.Put = key.Name, append(b.Put, store.Record{Key: key, Value: data})
	}
	b.Put = append(b.Put, store.Record{Key: postKey(place.Thread, p.ID), Value: codec.Encode(p)})
	for {
		if err = c.write(ctx, place, p, b); !errors.Is(err, store.ErrConflict) {
			return p.ID, err
		}
		if id, err = c.idOf(ctx, p.Key); id != "" || err != nil {
			return id, err
		}
	}
}

func (c *Chat) idOf(ctx context.Context, key string) (string, error) {
	id, err := c.store.Get(ctx, postedKey(key))
	return string(id), err
}

// Forget deletes the threads whose last post is older than a time. One that
// still has an open card stays.
func (c *Chat) Forget(ctx context.Context, before time.Time) error {
	threads, err := newest[thread](ctx, c.store, threadKey(""), 0)
	for _, t := range threads {
		if timeOf(t.ID).Before(before) {
			err = cmp.Or(err, c.forget(ctx, t, before))
		}
	}
	return err
}

func (c *Chat) forget(ctx context.Context, t thread, before time.Time) error {
	_, log, err := c.changesOf(ctx, t.ID)
	if err != nil {
		return err
	}
	posts, err := newest[post](ctx, c.store, postKey(t.ID, ""), 0)
	if err != nil || slices.ContainsFunc(posts, func(p post) bool {
		return !timeOf(p.ID).Before(before) || p.To == "" && p.Tone.Asks()
	}) {
		return err
	}
	gone := []store.Record{{Key: threadKey(t.ID)}, {Key: log.Key}, {Key: workingKey(t.ID)}}
	for _, p := range posts {
		gone = append(gone, store.Record{Key: postKey(t.ID, p.ID)}, store.Record{Key: postedKey(p.Key)})
		for _, file := range p.Attachments {
			gone = append(gone, store.Record{Key: store.Key{Scope: scope, Name: file.URL}})
		}
	}
	// After a conflict it has just been written in, and so stays.
	if err := c.store.Write(ctx, store.Batch{Expect: []store.Record{log}, Put: gone}); !errors.Is(err, store.ErrConflict) {
		return err
	}
	return nil
}

// read returns nil if there is no such record.
func read[T any](ctx context.Context, from store.Reader, key store.Key) (*T, error) {
	data, err := from.Get(ctx, key)
	if data == nil {
		return nil, err
	}
	value := new(T)
	return value, codec.Decode(data, value)
}

// newest returns the last records whose names begin as a key's does, last first. A limit of 0 is none.
func newest[T any](ctx context.Context, from store.Reader, prefix store.Key, limit int) ([]T, error) {
	records, err := from.List(ctx, store.Range{Scope: prefix.Scope, Prefix: prefix.Name, Reverse: true, Limit: limit})
	values := make([]T, len(records))
	for i, record := range records {
		err = cmp.Or(err, codec.Decode(record.Value, &values[i]))
	}
	return values, err
}
