package session

import (
	"fmt"
	"path"

	"towel/store"
)

// PostponedScope holds a record for each session whose outbox has been left for
// later. They are in lines, oldest first, and the value of each is the session's id.
const PostponedScope = "postponed"

// Line names the sessions that post in the same channel.
func (s *Session) Line() string { return s.Place.Platform + "/" + s.Place.Channel }

// LineOf returns the line of a record in PostponedScope.
func LineOf(r store.Record) string { return path.Dir(r.Name) }

// Postpone records that the session needs no owner for its outbox, of which
// nothing is being sent, until its turn comes.
func (s *Session) Postpone() {
	s.Postponed = fmt.Sprintf("%s/%013d-%s", s.Line(), s.Outbox[0].Since.UnixMilli(), s.ID)
	s.putAt(store.Key{Scope: PostponedScope, Name: s.Postponed}, []byte(s.ID))
}

// TakeUp ends a postponement. That must be committed before anything is sent, or
// the next owner would not look for it.
func (s *Session) TakeUp() {
	s.putAt(store.Key{Scope: PostponedScope, Name: s.Postponed}, nil)
	s.Postponed = ""
}
