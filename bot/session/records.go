package session

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/s2"

	"towel/engines"
	"towel/internal/codec"
	"towel/store"
)

// While a session is small, all its records are stored inside its head's and
// compressed together. A commit is then one write and a load one read, and a text
// that is a reply, a result and a card's body takes its room once. Past
// mostPacked bytes they are spread out for good, so that commits cost no more.
const (
	headName   = "head"
	mostPacked = 32 << 10
)

func (s *Session) key(name string) store.Key { return store.Key{Scope: s.ID, Name: name} }

func (s *Session) findHeld(name string) (at int, found bool) {
	return slices.BinarySearchFunc(s.held, name, func(r store.Record, name string) int { return strings.Compare(r.Name, name) })
}

// put writes one of the session's own records.
func (s *Session) put(name string, value any) {
	at, found := s.findHeld(name)
	if s.changed = true; !found {
		s.held = slices.Insert(s.held, at, store.Record{Key: s.key(name)})
	}
	s.held[at].Value = codec.Encode(value)
}

// putAt writes a record that is read from outside the session, or for nil deletes it.
func (s *Session) putAt(key store.Key, value []byte) {
	s.changed = true
	s.batch.Put = append(s.batch.Put, store.Record{Key: key, Value: value})
}

func (s *Session) read(name string, into any) (found bool) {
	var data []byte
	if at, held := s.findHeld(name); held {
		data = s.held[at].Value
	} else if s.Spread {
		data = s.get(name)
	}
	if data != nil {
		decode(data, into)
	}
	return data != nil
}

func (s *Session) get(name string) []byte {
	data, err := s.env.Store.Get(s.ctx, s.key(name))
	Must(err)
	return data
}

// Attachment returns a file's content, also if this step has brought it, or nil.
func (s *Session) Attachment(file engines.File) []byte {
	key := FileKey(s.ID, file)
	if i := slices.IndexFunc(s.batch.Put, func(r store.Record) bool { return r.Key == key }); i >= 0 {
		return s.batch.Put[i].Value
	}
	return s.get(key.Name)
}

// records returns those with a prefix, from past a name on. It may leave out
// what has not been committed.
func (s *Session) records(prefix, after string) []store.Record {
	want := store.Range{Scope: s.ID, Prefix: prefix, After: after}
	if s.Spread {
		return s.stored(want)
	}
	from, to := s.heldIn(want)
	return slices.Clone(s.held[from:to])
}

func (s *Session) stored(want store.Range) []store.Record {
	records, err := s.env.Store.List(s.ctx, want)
	Must(err)
	return records
}

func (s *Session) heldIn(want store.Range) (from, to int) {
	least, past := want.Bounds()
	from, _ = s.findHeld(least)
	to, _ = s.findHeld(past)
	return from, to
}

func (s *Session) delete(name string) {
	if at, found := s.findHeld(name); found {
		s.held = slices.Delete(s.held, at, at+1)
	}
	s.putAt(s.key(name), nil)
}

func (s *Session) deleteAll(prefix string) {
	want := store.Range{Scope: s.ID, Prefix: prefix}
	from, to := s.heldIn(want)
	s.changed, s.held = true, slices.Delete(s.held, from, to)
	for _, record := range s.stored(want) {
		s.putAt(record.Key, nil)
	}
}

func (s *Session) loadHead() {
	if packed := s.get(headName); packed != nil {
		records, err := unpack(s.ID, packed)
		mustBeSound(err)
		decode(records[0].Value, &s.Head)
		s.held = records[1:]
	}
}

func (s *Session) saveHead() {
	size := 0
	for _, record := range s.held {
		size += len(record.Value)
	}
	if s.Spread = s.Spread || size > mostPacked; s.Spread {
		s.batch.Put, s.held = append(s.batch.Put, s.held...), nil
	}
	s.putAt(s.key(headName), pack(&s.Head, s.held))
}

type buffers struct{ head, plain, packed []byte }

var packing = sync.Pool{New: func() any { return new(buffers) }}

// pack writes the name and then the value of each record, each after its length.
func pack(head *Head, records []store.Record) []byte {
	b := packing.Get().(*buffers)
	defer packing.Put(b)
	b.head = codec.Append(b.head[:0], head)
	b.plain = appendSized(appendSized(b.plain[:0], headName), b.head)
	for _, record := range records {
		b.plain = appendSized(appendSized(b.plain, record.Name), record.Value)
	}
	b.packed = s2.Encode(b.packed, b.plain)
	return bytes.Clone(b.packed)
}

func appendSized[T string | []byte](to []byte, part T) []byte {
	return append(binary.AppendUvarint(to, uint64(len(part))), part...)
}

var errCutShort = errors.New("it is cut short")

func unpack(session string, packed []byte) (records []store.Record, err error) {
	plain, err := s2.Decode(nil, packed)
	next := func() (part []byte) {
		size, width := binary.Uvarint(plain)
		if width <= 0 || size > uint64(len(plain)-width) {
			err = errCutShort
			return nil
		}
		part, plain = plain[width:][:size], plain[width:][size:]
		return part
	}
	for err == nil && (len(plain) > 0 || records == nil) {
		records = append(records, store.Record{Key: store.Key{Scope: session, Name: string(next())}, Value: next()})
	}
	return records, err
}

// Unpack returns what any stored record stands for: a session's head and the
// records inside it, or else just itself.
func Unpack(r store.Record) ([]store.Record, error) {
	if _, isSession := IDIn(r.Scope + "-"); isSession && r.Name == headName {
		return unpack(r.Scope, r.Value)
	}
	return []store.Record{r}, nil
}

func decode(data []byte, into any) { mustBeSound(codec.Decode(data, into)) }

func mustBeSound(err error) {
	if err != nil {
		panic(fmt.Errorf("a stored record is damaged: %w", err))
	}
}
