package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"towel/bot/port"
	"towel/bot/session"
	"towel/internal/codec"
	"towel/store"
)

// topicsScope holds a topic for each value that a threadKey has had.
const topicsScope = "topics"

func topicKey(source, value string) store.Key {
	return store.Key{Scope: topicsScope, Name: source + "/" + digest([]byte(value))}
}

// forgottenKey holds the highest number of a thread in any forgotten topic. A new
// topic counts on from there, since a session that has had a run starts no other.
var forgottenKey = store.Key{Scope: topicsScope, Name: "forgotten"}

// topic is the series of threads about one thing, of which the last may be open.
type topic struct {
	Threads int       `json:"threads"`
	Open    string    `json:"open,omitempty"` // its session
	Heard   time.Time `json:"heard"`
	// Latest holds the last deliveries. A session knows only its own, so one that is
	// sent again after its thread has closed would else open or close the next.
	Latest []string `json:"latest,omitempty"`
}

const deliveriesKept = 32

// join gives a delivery to a topic's open thread, or opens the next. Threads are
// numbered, so that deliveries which race, on any replicas, open the same one.
// After store.ErrConflict it is to be called again.
func (s *Server) join(ctx context.Context, key store.Key, in port.Inbound, quiet time.Duration, closes bool) (delivered, error) {
	var t topic
	before, err := s.read(ctx, key, &t)
	if err == nil && before == nil {
		_, err = s.read(ctx, forgottenKey, &t.Threads)
	} else if err == nil && !closes {
		err = s.lapse(ctx, &t, quiet)
	}
	answer, delivery := delivered{Action: joined}, session.NewID(in.Key)
	switch {
	case err != nil:
		return delivered{}, err
	case t.Open == "" && closes, slices.Contains(t.Latest, delivery):
		return delivered{Action: ignored}, nil
	case t.Open == "" && time.Since(t.Heard) > time.Hour:
		// Stored as in use first, or retention could change the next thread's number
		// between two attempts to open it.
		t.Heard = time.Now()
		return delivered{}, cmp.Or(s.keep(ctx, key, before, t), store.ErrConflict)
	case t.Open == "":
		answer.Action, t.Threads = started, t.Threads+1
	}
	if answer.ID, err = s.Bot.Trigger(ctx, fmt.Sprintf("%s/%d", key.Name, t.Threads), in); err != nil {
		return delivered{}, err
	}
	t.Latest = append(t.Latest[max(len(t.Latest)+1-deliveriesKept, 0):], delivery)
	if t.Open, t.Heard = answer.ID, time.Now(); closes {
		answer.Action, t.Open = closed, ""
	}
	return answer, s.keep(ctx, key, before, t)
}

func (s *Server) keep(ctx context.Context, key store.Key, before []byte, t topic) error {
	return s.Store.Write(ctx, store.Batch{Expect: []store.Record{{Key: key, Value: before}}, Put: []store.Record{{Key: key, Value: codec.Encode(t)}}})
}

// lapse closes a topic's thread if its run was refused, or is over and all has been quiet.
func (s *Server) lapse(ctx context.Context, t *topic, quiet time.Duration) error {
	if t.Open == "" {
		return nil
	}
	last, err := s.Bot.Triggered(ctx, t.Open)
	refused, over := last.Run == "" && last.Result != nil, !last.Found || last.Result != nil
	if err == nil && (refused || over && time.Since(t.Heard) > quiet) {
		t.Open = ""
	}
	return err
}

// Forget deletes the topics that were last heard of before a time, and whose next
// delivery would open a new thread anyway. It comes after Routes.
func (s *Server) Forget(ctx context.Context, before time.Time) error {
	page := store.Range{Scope: topicsScope, Prefix: hookSource(""), Limit: 1000}
	for {
		topics, err := s.Store.List(ctx, page)
		if len(topics) == 0 {
			return err
		}
		for _, record := range topics {
			// After a conflict it has been heard of again, or another replica is at this work.
			if err := s.forget(ctx, record, before); err != nil && !errors.Is(err, store.ErrConflict) {
				return err
			}
			page.After = record.Name
		}
	}
}

func (s *Server) forget(ctx context.Context, record store.Record, before time.Time) error {
	var t topic
	if err := codec.Decode(record.Value, &t); err != nil || !t.Heard.Before(before) {
		return err
	}
	var quiet time.Duration // none for a hook that is gone
	if h := s.receivers[strings.TrimPrefix(path.Dir(record.Name), hookSource(""))]; h != nil {
		quiet = h.quiet()
	}
	if err := s.lapse(ctx, &t, quiet); err != nil || t.Open != "" {
		return err
	}
	var highest int
	stored, err := s.read(ctx, forgottenKey, &highest)
	if err != nil {
		return err
	}
	return s.Store.Write(ctx, store.Batch{
		Expect: []store.Record{record, {Key: forgottenKey, Value: stored}},
		Put:    []store.Record{{Key: record.Key}, {Key: forgottenKey, Value: codec.Encode(max(highest, t.Threads))}},
	})
}
