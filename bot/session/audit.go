package session

import (
	"encoding/json"
	"fmt"
	"time"

	"towel/engines"
)

// Entry records what was done with a card, or a tool call.
type Entry struct {
	At time.Time `json:"at"`
	// Process waited for the card or the call, which Took that long up to At.
	Process string        `json:"process,omitempty"`
	Took    time.Duration `json:"took,omitempty"`

	CardID string          `json:"cardId,omitempty"`
	Card   *engines.Card   `json:"card,omitempty"`
	Answer *engines.Answer `json:"answer,omitempty"`

	// A card that is still open has a part of a quorum in Answer, or one of these.
	Delegation  *Delegation `json:"delegation,omitempty"`
	EscalatedTo []string    `json:"escalatedTo,omitempty"`

	Tool    string              `json:"tool,omitempty"`
	Args    json.RawMessage     `json:"args,omitempty"`
	Failure engines.ToolFailure `json:"failure,omitempty"`
}

// Audit appends to a run's record.
func (s *Session) Audit(run *Run, entry Entry) {
	entry.At = s.Now
	s.put(fmt.Sprintf("audit/%s/%09d", run.Root(), s.next()), entry)
}

// AuditOf returns the committed entries of a run or, for nil, of the session.
func (s *Session) AuditOf(run *Run) []Entry {
	prefix := "audit/"
	if run != nil {
		prefix += run.Root() + "/"
	}
	records := s.records(prefix, "")
	entries := make([]Entry, len(records))
	for i, record := range records {
		decode(record.Value, &entries[i])
	}
	return entries
}
