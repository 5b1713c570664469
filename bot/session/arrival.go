package session

import (
	"slices"

	"towel/bot/port"
)

// Arrival is stored input that has not taken effect yet, because it waits for a
// look-up or behind input that does.
type Arrival struct {
	port.Inbound
}

// seen holds the keys of the input that a session has taken. The newest are in
// the head, so that a short thread costs no records and no reads.
type seen struct {
	Keys    []string `json:"keys,omitempty"`
	Spilled bool     `json:"spilled,omitempty"`
}

const seenInHead = 16

// Accept stores input, unless it has done so before.
func (s *Session) Accept(in port.Inbound) (isNew bool) {
	if in.Key != "" {
		if s.hasSeen(in.Key) {
			return false
		}
		if s.Seen.Keys = append(s.Seen.Keys, in.Key); len(s.Seen.Keys) > seenInHead {
			s.put("seen/"+s.Seen.Keys[0], true)
			s.Seen.Keys, s.Seen.Spilled = s.Seen.Keys[1:], true
		}
	}
	if s.IsNew() {
		s.Place = in.Place
	}
	s.changed, s.Arrivals = true, append(s.Arrivals, &Arrival{in})
	return true
}

func (s *Session) hasSeen(key string) bool {
	return slices.Contains(s.Seen.Keys, key) || s.Seen.Spilled && s.read("seen/"+key, new(bool))
}

// Handle lets an arrival take effect, after whatever fell due before it was stored.
func (s *Session) Handle(a *Arrival, handle func(*Session)) {
	s.Expire(a.StoredAt)
	s.changed, s.Arrivals = true, without(s.Arrivals, a)
	handle(s)
	s.settle()
}
