package reception

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"towel/bot/access"
	"towel/bot/port"
	"towel/bot/session"
	"towel/engines"
	"towel/internal/cache"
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
	person, named port.Person
	channel       port.Channel
	attached      attached
	earlier       []engines.Message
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
	people   *cache.Expiring[cacheKey, port.Person]
	channels *cache.Expiring[cacheKey, port.Channel]
}

// NewDirectory returns a directory of the given platforms.
func NewDirectory(chats []port.Chat, policy *access.Policy, log *slog.Logger) *Directory {
	d := &Directory{
		chats: map[string]port.Chat{}, policy: policy, log: log,
		people:   cache.NewExpiring[cacheKey, port.Person](remembered, freshFor),
		channels: cache.NewExpiring[cacheKey, port.Channel](remembered, freshFor),
	}
	for _, chat := range chats {
		d.chats[chat.Name()] = chat
	}
	return d
}

var errNotConnected = &port.Failure{Reason: "the platform is not connected"}

// Person returns someone with their groups and admin rights.
func (d *Directory) Person(ctx context.Context, place port.Place, id string) (port.Person, error) {
	return d.people.Fetch(ctx, cacheKey{place.Platform, place.Channel, id}, func() (port.Person, error) {
		if d.chats[place.Platform] == nil {
			return port.Person{}, errNotConnected
		}
		person, err := d.chats[place.Platform].Person(ctx, place, id)
		person.ID, person.Name = id, cmp.Or(person.Name, id)
		return d.policy.Recognise(person), err
	})
}

func (d *Directory) known(place port.Place, userID string) (facts, bool) {
	person, knowsPerson := d.people.Get(cacheKey{place.Platform, place.Channel, userID})
	channel, knowsChannel := d.channels.Get(cacheKey{place.Platform, place.Channel, ""})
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
	f.channel, err = persist(ctx, patience, func() (port.Channel, error) {
		return d.channels.Fetch(ctx, cacheKey{place.Platform, place.Channel, ""}, func() (port.Channel, error) { return chat.Channel(ctx, place) })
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
func persist[T any](ctx context.Context, patience time.Duration, lookUp func() (T, error)) (value T, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err = port.Persist(ctx, func() error {
		value, err = lookUp()
		return err
	})
	return value, err
}

type cacheKey struct{ platform, channel, user string }
