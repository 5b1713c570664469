package reception

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	lru "github.com/hashicorp/golang-lru/v2"

	"towel/bot/access"
	"towel/bot/port"
	"towel/bot/session"
	"towel/engines"
	"towel/store"
)

const (
	// freshFor is how long a right that the platform has taken away can linger.
	freshFor   = time.Minute
	remembered = 4096
	// Input waits as long for a look-up as a message does for delivery, but
	// only briefly for what is merely context.
	patience        = time.Hour
	contextPatience = 10 * time.Second
)

// facts is what handling input needs to know from the platform.
type facts struct {
	person   port.Person
	channel  port.Channel
	attached attached
	earlier  []engines.Message
	// earlierFiles are the attachments of those.
	earlierFiles []engines.File
}

func (f facts) files(sessionID string) (b store.Batch) {
	for _, file := range slices.Concat(f.attached.files, f.earlierFiles) {
		b.Put = append(b.Put, store.Record{Key: session.FileKey(sessionID, file), Value: file.Data})
	}
	return b
}

// Directory asks platforms about people and channels, and remembers for a while.
type Directory struct {
	chats    map[string]port.Chat
	policy   *access.Policy
	log      *slog.Logger
	people   cache[port.Person]
	channels cache[port.Channel]
}

// NewDirectory returns a directory of the given platforms.
func NewDirectory(chats []port.Chat, policy *access.Policy, log *slog.Logger) *Directory {
	d := &Directory{chats: map[string]port.Chat{}, policy: policy, log: log, people: newCache[port.Person](), channels: newCache[port.Channel]()}
	for _, chat := range chats {
		d.chats[chat.Name()] = chat
	}
	return d
}

var errNotConnected = &port.Failure{Reason: "the platform is not connected"}

// Person returns someone with their groups and admin rights.
func (d *Directory) Person(ctx context.Context, place port.Place, id string) (port.Person, error) {
	return d.people.get(cacheKey{place.Platform, place.Channel, id}, func() (port.Person, error) {
		if d.chats[place.Platform] == nil {
			return port.Person{}, errNotConnected
		}
		person, err := d.chats[place.Platform].Person(ctx, place, id)
		person.ID, person.Name = id, cmp.Or(person.Name, id)
		return d.policy.Recognise(person), err
	})
}

func (d *Directory) known(place port.Place, userID string) (facts, bool) {
	person, knowsPerson := d.people.peek(cacheKey{place.Platform, place.Channel, userID})
	channel, knowsChannel := d.channels.peek(cacheKey{place.Platform, place.Channel, ""})
	return facts{person: person, channel: channel}, knowsPerson && knowsChannel
}

func (d *Directory) lookUp(ctx context.Context, place port.Place, in port.Inbound, catchUp bool) (f facts, err error) {
	chat := d.chats[place.Platform]
	switch {
	case chat == nil:
		return f, errNotConnected
	case in.UserID == "" && in.Trigger != nil:
		f.person = in.Trigger.Requester()
	default:
		if f.person, err = persist(ctx, patience, func() (port.Person, error) { return d.Person(ctx, place, in.UserID) }); err != nil {
			return f, err
		}
	}
	f.channel, err = d.channels.get(cacheKey{place.Platform, place.Channel, ""}, func() (port.Channel, error) {
		return persist(ctx, patience, func() (port.Channel, error) { return chat.Channel(ctx, place) })
	})
	if err != nil || d.policy.Refusal(f.person, place, f.channel) != "" {
		return f, err
	}
	if f.attached = download(ctx, chat, in.Attachments); catchUp {
		d.readThread(ctx, place, in.MessageID, &f)
	}
	return f, nil
}

// readThread adds what was said before Towel was brought in. If that cannot be
// had, the model is told so rather than left to guess.
func (d *Directory) readThread(ctx context.Context, place port.Place, before string, f *facts) {
	chat := d.chats[place.Platform]
	history, err := persist(ctx, contextPatience, func() ([]port.Said, error) { return chat.History(ctx, place, before, session.ContextMessages) })
	if err != nil {
		d.log.Warn("cannot read a thread", "platform", place.Platform, "channel", place.Channel, "error", err)
		f.earlier = []engines.Message{engines.UserText("(The thread's earlier messages could not be read.)")}
		return
	}
	f.earlier = make([]engines.Message, len(history))
	for i, each := range slices.Backward(history) {
		writer := port.Person{Name: each.BotName + ", a bot"}
		if each.UserID != "" {
			if writer, err = d.Person(ctx, place, each.UserID); err != nil {
				writer = port.Person{ID: each.UserID, Name: each.UserID}
			}
		}
		var files attached
		if len(f.earlierFiles) < mostAttachments {
			files = download(ctx, chat, each.Attachments)
		}
		f.earlier[i], f.earlierFiles = said(writer, each.Text, files), append(f.earlierFiles, files.files...)
	}
}

// persist repeats a look-up through failures that may pass.
func persist[T any](ctx context.Context, patience time.Duration, lookUp func() (T, error)) (T, error) {
	var last error
	value, err := backoff.Retry(ctx, func() (value T, _ error) {
		if value, last = lookUp(); last == nil {
			return value, nil
		}
		switch failure := port.FailureOf(last); {
		case failure.Kind == port.Permanent:
			return value, backoff.Permanent(last)
		case failure.RetryAfter > 0:
			return value, &backoff.RetryAfterError{Duration: failure.RetryAfter}
		}
		return value, last
	}, backoff.WithMaxElapsedTime(patience))
	return value, cmp.Or(last, err)
}

type cacheKey struct{ platform, channel, user string }

type cache[T any] struct {
	entries *lru.Cache[cacheKey, entry[T]]
}

type entry[T any] struct {
	value T
	at    time.Time
}

func newCache[T any]() cache[T] {
	entries, _ := lru.New[cacheKey, entry[T]](remembered) // fails only for a size below 1
	return cache[T]{entries}
}

func (c cache[T]) peek(key cacheKey) (T, bool) {
	e, ok := c.entries.Get(key)
	return e.value, ok && time.Since(e.at) < freshFor
}

func (c cache[T]) get(key cacheKey, fetch func() (T, error)) (T, error) {
	if value, ok := c.peek(key); ok {
		return value, nil
	}
	value, err := fetch()
	if err == nil {
		c.entries.Add(key, entry[T]{value, time.Now()})
	}
	return value, err
}
