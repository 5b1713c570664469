package discord

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"

	"towel/internal/wait"
	"towel/store"
)

// A new session gets nothing of what was written before it. So the store holds a
// mark, a time up to which every message has been received, and each new session
// reads what came after that. The bot drops what it has seen.

const (
	markEvery = 30 * time.Second
	// markLag covers the skew of clocks, and events that are on their way.
	markLag = time.Minute
	// longestGap keeps a stale command from being carried out.
	longestGap = day
	// dmLife is how long after its last use a DM is still looked at. A bot
	// cannot list its DMs, so they are recorded too.
	dmLife   = 30 * day
	dmScope  = "discord-dms"
	mostRead = 4 // channels at once, to leave most of the rate limit for replies
)

var markKey = store.Key{Scope: platform, Name: "received-until"}

func stamp(key store.Key, t time.Time) store.Batch {
	return store.Batch{Put: []store.Record{{Key: key, Value: t.UTC().AppendFormat(nil, time.RFC3339Nano)}}}
}

// stamped returns zero for a value that is no time.
func stamped(value []byte) time.Time {
	t, _ := time.Parse(time.RFC3339Nano, string(value))
	return t
}

// markFirstStart keeps an installation from answering what was said before it existed.
func (l *listener) markFirstStart(ctx context.Context) error {
	first := stamp(markKey, time.Now())
	first.Expect = []store.Record{{Key: markKey}}
	if err := l.config.Store.Write(ctx, first); !errors.Is(err, store.ErrConflict) {
		return err
	}
	return nil
}

func (l *listener) keepMark(ctx context.Context) {
	for wait.For(ctx, markEvery) {
		if err := l.advanceMark(ctx); err != nil && ctx.Err() == nil {
			l.log.Warn("cannot record how far messages have been received", "error", err)
		}
	}
}

func (l *listener) advanceMark(ctx context.Context) error {
	// In this order: a gap is open before its session is heard from.
	heardAt := l.gateway.heardAt.Load()
	if heardAt == nil || l.gap.Load() != nil {
		return nil
	}
	mark := l.lanes.doneUntil(*heardAt).Add(-markLag)
	old, err := l.config.Store.Get(ctx, markKey)
	if err != nil || !mark.After(stamped(old)) || ctx.Err() != nil {
		return err
	}
	return l.config.Store.Write(ctx, stamp(markKey, mark))
}

func (l *listener) noteDM(ctx context.Context, channelID string) error {
	_, err := l.notedDMs.Fetch(ctx, channelID, func() (struct{}, error) {
		return struct{}{}, l.config.Store.Write(ctx, stamp(store.Key{Scope: dmScope, Name: channelID}, time.Now()))
	})
	return err
}

// gap is the time before a session.
type gap struct {
	since func() time.Time
	// filled holds the ids of the channels that have been read.
	filled sync.Map
}

func (l *listener) openGap(ctx context.Context) {
	g := &gap{since: sync.OnceValue(func() time.Time {
		var mark []byte
		l.persist(ctx, "read how far messages were received", func() (err error) {
			mark, err = l.config.Store.Get(ctx, markKey)
			return err
		})
		return slices.MaxFunc([]time.Time{stamped(mark), time.Now().Add(-longestGap)}, time.Time.Compare)
	})}
	l.gap.Store(g)
	l.running.Go(func() {
		for _, guildID := range l.config.Guilds {
			// Roots come before the messages in their threads.
			l.fillAll(ctx, g, func() ([]channel, error) { return get[[]channel](ctx, l.rest, "/guilds/"+guildID+"/channels") })
			l.fillAll(ctx, g, func() ([]channel, error) { return l.activeThreads(ctx, guildID) })
		}
		l.fillAll(ctx, g, func() ([]channel, error) { return l.recentDMs(ctx) })
		if ctx.Err() == nil && l.gap.CompareAndSwap(g, nil) {
			l.log.Debug("caught up", "since", g.since())
		}
	})
}

func (l *listener) fillAll(ctx context.Context, g *gap, list func() ([]channel, error)) {
	var channels []channel
	l.persist(ctx, "list where messages may have been missed", func() (err error) {
		channels, err = list()
		return err
	})
	channels = slices.DeleteFunc(channels, func(c channel) bool {
		return c.isForum() || !c.is(discordgo.ChannelTypeDM) && timeOf(c.LastMessageID).Before(g.since().Truncate(time.Millisecond))
	})
	for some := range slices.Chunk(channels, mostRead) {
		var reading sync.WaitGroup
		for _, c := range some {
			l.learnChannel(c)
			reading.Add(1)
			if !l.lanes.add(ctx, c.ID, g.since(), func() { defer reading.Done(); l.fill(ctx, g, c.ID) }) {
				return
			}
		}
		reading.Wait()
	}
}

// recentDMs also forgets the others.
func (l *listener) recentDMs(ctx context.Context) (dms []channel, err error) {
	records, err := l.config.Store.List(ctx, store.Range{Scope: dmScope})
	var stale store.Batch
	for _, record := range records {
		if time.Since(stamped(record.Value)) < dmLife {
			dms = append(dms, channel{ID: record.Name, Type: discordgo.ChannelTypeDM})
		} else {
			stale.Put = append(stale.Put, store.Record{Key: record.Key})
		}
	}
	if len(stale.Put) > 0 {
		err = l.config.Store.Write(ctx, stale)
	}
	return dms, err
}

// fill delivers what a channel got during a gap. It runs in the channel's lane,
// ahead of whatever the new session brings there.
func (l *listener) fill(ctx context.Context, g *gap, channelID string) {
	if _, filled := g.filled.LoadOrStore(channelID, true); filled {
		return
	}
	var missed []message
	l.persist(ctx, "read missed messages", func() (err error) {
		missed, err = l.missedIn(ctx, channelID, g.since())
		return except(err, discordgo.ErrCodeMissingAccess, discordgo.ErrCodeUnknownChannel)
	})
	for _, m := range missed {
		if m.isSpeech() && !m.byProgram() {
			l.deliver(ctx, m)
		}
	}
}

// missedIn leaves out what was said in a thread before Towel was brought into
// it. The bot ignored that at the time, so it would not know it again.
func (l *listener) missedIn(ctx context.Context, channelID string, since time.Time) ([]message, error) {
	c, err := l.channel(ctx, channelID)
	if err != nil {
		return nil, err
	}
	missed, err := l.messagesSince(ctx, channelID, since)
	if err != nil || len(missed) == 0 || c.place("").Thread == "" || l.isSelf(c.OwnerID) {
		return missed, err
	}
	involves := func(m message) bool { return l.isSelf(m.Author.ID) || l.isMentioned(m) || len(m.MentionRoles) > 0 }
	earlier, err := l.page(ctx, channelID, "before", missed[0].ID, pageSize)
	if err != nil || slices.ContainsFunc(earlier, involves) {
		return missed, err
	}
	if first := slices.IndexFunc(missed, involves); first >= 0 {
		return missed[first:], nil
	}
	return nil, nil
}
