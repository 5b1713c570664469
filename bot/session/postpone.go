package session

import (
	"fmt"
	"net/url"
	"strings"
	"time"

	"towel/store"
)

// attention is how long a person is taken to watch a thread, after writing in it
// and after the work that follows.
const attention = time.Minute

// Attended reports whether somebody is likely to be watching.
func (s *Session) Attended() bool { return s.attendedAt(s.Now) }

func (s *Session) attendedAt(t time.Time) bool { return t.Sub(s.Watched) < attention }

// PostponedScope holds a record for each session whose outbox has been left for
// later. They are in lines, and the value of each is the session's id.
const PostponedScope = "postponed"

// Line names the sessions that post in the same channel.
func (s *Session) Line() string { return s.Place.Platform + ":" + url.PathEscape(s.Place.Channel) }

// LineOf returns the line of a record in PostponedScope.
func LineOf(r store.Record) string {
	line, _, _ := strings.Cut(r.Name, "/")
	return line
}

// Postpone records that the session needs no owner for its outbox, of which
// nothing is being sent, until its turn comes. Answers to people go first, and
// otherwise the oldest.
func (s *Session) Postpone() {
	since, rank := s.Outbox[0].Since, 1
	if s.attendedAt(since) {
		rank = 0
	}
	s.Postponed = fmt.Sprintf("%s/%d-%013d-%s", s.Line(), rank, since.UnixMilli(), s.ID)
	s.putAt(store.Key{Scope: PostponedScope, Name: s.Postponed}, []byte(s.ID))
}

// TakeUp ends a postponement. That must be committed before anything is sent, or
// the next owner would not look for it.
func (s *Session) TakeUp() {
	s.putAt(store.Key{Scope: PostponedScope, Name: s.Postponed}, nil)
	s.Postponed = ""
}
