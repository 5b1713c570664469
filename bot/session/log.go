package session

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"towel/engines"
)

// tailBytes is how much of a log travels inside its owner's record. A short log
// thus costs no record of its own, and a long one no more than this per commit.
const tailBytes = 4 << 10

// Log is an append-only list. Older entries are stored in chunks, each named for
// the count of entries up to its end.
type Log[T any] struct {
	Chunked int `json:"chunked,omitempty"`
	Tail    []T `json:"tail,omitempty"`
}

// Len returns the number of entries ever appended.
func (l *Log[T]) Len() int { return l.Chunked + len(l.Tail) }

func chunkName(log string, end int) string { return fmt.Sprintf("%s/%09d", log, end) }

// since returns the entries from an index on, reading only the chunks needed.
func (l *Log[T]) since(s *Session, name string, from int) []T {
	if from >= l.Chunked {
		return slices.Clone(l.Tail[from-l.Chunked:])
	}
	var entries []T
	for _, chunk := range s.records(name+"/", chunkName(name, from)) {
		// A reader that is not the owner may see chunks newer than its head.
		if end, _ := strconv.Atoi(strings.TrimPrefix(chunk.Name, name+"/")); end <= l.Chunked {
			var part []T
			decode(chunk.Value, &part)
			entries = append(entries, part...)
		}
	}
	return append(entries[len(entries)-(l.Chunked-from):], l.Tail...)
}

func (l *Log[T]) spill(s *Session, name string, size func([]T) int) {
	if size(l.Tail) > tailBytes {
		s.put(chunkName(name, l.Len()), l.Tail)
		l.Chunked, l.Tail = l.Len(), nil
	}
}

// Size is roughly the bytes of text in messages.
func Size(messages []engines.Message) (size int) {
	const perMessage = 32
	for _, m := range messages {
		size += perMessage + len(m.Text)
		for _, call := range m.Calls {
			size += perMessage + len(call.Args)
		}
		if m.Opaque != nil {
			size += len(m.Opaque.Data)
		}
	}
	return size
}
