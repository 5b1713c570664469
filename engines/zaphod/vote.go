package zaphod

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"towel/engines"
	"towel/internal/codec"
	"towel/internal/markdown"
	"towel/internal/prose"
)

const (
	ballotRecipe = "zaphod-ballot"
	ballotSchema = `{"type":"object","properties":{"reason":{"type":"string"},"ranking":{"type":"array","minItems":1,"items":{"type":"string","enum":%s}}},"required":["reason","ranking"],"additionalProperties":false}`

	// fewestVoters is three because two heads can only vote for each other.
	fewestVoters = 3
)

type votingStrategy string

const (
	majority votingStrategy = "majority"
	judgeLLM votingStrategy = "judge-llm"
)

// Choices implements yamldoc.Enum.
func (votingStrategy) Choices() []string { return []string{string(majority), string(judgeLLM)} }

type ballot struct {
	Voter string `json:"voter,omitempty"` // empty for the judge
	Back  bool   `json:"back,omitempty"`
	// Ranking names heads, best first. It is empty if the voter failed.
	Ranking []string `json:"ranking,omitempty"`
	Reason  string   `json:"reason,omitempty"`
}

func (b *ballot) key() string {
	if b.Voter == "" {
		return "judge"
	}
	return "ballot/" + b.Voter
}

func (s *sitting) vote() {
	s.Stage, s.Ballots = voting, nil
	if voters := s.speakers(); s.VotingStrategy != judgeLLM && len(voters) >= fewestVoters {
		for _, h := range voters {
			s.handOut(&ballot{Voter: h.ID}, h.params().Get("model").Value())
		}
		return
	}
	s.handOut(&ballot{}, s.process.Params.Get("model").Value())
}

// handOut gives the ballot to a new process, which cannot know who wrote what.
func (s *sitting) handOut(b *ballot, model any) {
	parts, letters := []string{"Task: " + s.question()}, []string{}
	for i, h := range s.candidates(b) {
		parts, letters = append(parts, quote("Answer "+letter(i), h.latest())), append(letters, letter(i))
	}
	params := map[string]any{"schema": fmt.Sprintf(ballotSchema, codec.Encode(letters))}
	if model != nil {
		params["model"] = model
	}
	s.Ballots = append(s.Ballots, b)
	s.do(engines.Start{Key: b.key(), Recipe: ballotRecipe, Params: params, Goal: prose.Paragraphs(append(parts, "Rank all the answers by letter, best first.")...)})
}

func letter(index int) string { return string(rune('A' + index)) }

// candidates returns all answers but the voter's own, shuffled for that voter.
func (s *sitting) candidates(b *ballot) []*head {
	place := func(h *head) []byte {
		sum := sha256.Sum256(fmt.Appendln(nil, s.process.ID, s.question(), b.Voter, h.ID))
		return sum[:]
	}
	others := slices.DeleteFunc(s.speakers(), func(h *head) bool { return h.ID == b.Voter })
	slices.SortFunc(others, func(x, y *head) int { return bytes.Compare(place(x), place(y)) })
	return others
}

func (s *sitting) voted(e engines.ChildEnded) {
	b := s.Ballots[slices.IndexFunc(s.Ballots, func(b *ballot) bool { return b.key() == e.Key })]
	var answer struct {
		Ranking []string `json:"ranking"`
		Reason  string   `json:"reason"`
	}
	if b.Back = true; e.Outcome == engines.Done && json.Unmarshal(e.Data, &answer) == nil {
		candidates := map[string]string{}
		for i, h := range s.candidates(b) {
			candidates[letter(i)] = h.ID
		}
		for _, choice := range answer.Ranking {
			if name, unranked := candidates[choice]; unranked {
				b.Ranking = append(b.Ranking, name)
				delete(candidates, choice)
			}
		}
		b.Reason = opening(answer.Reason)
	}
	switch {
	case slices.ContainsFunc(s.Ballots, func(b *ballot) bool { return !b.Back }):
	case s.votesCast() == 0:
		s.halt(engines.Failed, "The heads have answered, but the vote failed. "+e.Text)
	default:
		s.conclude()
	}
}

func (s *sitting) votesCast() (count int) {
	for _, b := range s.Ballots {
		count += min(len(b.Ranking), 1)
	}
	return count
}

// standing is a head's first places, and its points for every place.
type standing struct {
	*head
	firsts, points int
}

func (a standing) compare(b standing) int { return cmp.Or(b.firsts-a.firsts, b.points-a.points) }

// standings returns the best first. Equals stay in their declared order.
func (s *sitting) standings() (table []standing) {
	candidates := s.speakers()
	for _, h := range candidates {
		row := standing{head: h}
		for _, b := range s.Ballots {
			place := slices.Index(b.Ranking, h.ID)
			if place >= 0 {
				row.points += len(candidates) - place
			}
			if place == 0 {
				row.firsts++
			}
		}
		table = append(table, row)
	}
	slices.SortStableFunc(table, standing.compare)
	return table
}

// voteNote says who won, and how.
func (s *sitting) voteNote() string {
	table := s.standings()
	winner := markdown.Escape(table[0].Title)
	switch {
	case len(s.Ballots) == 0:
		return fmt.Sprintf("Only %s answered, so there was no vote.", winner)
	case s.Ballots[0].Voter == "":
		return fmt.Sprintf("The judge chose %s: %s", winner, markdown.Escape(s.Ballots[0].Reason))
	case table[0].compare(table[1]) == 0:
		return fmt.Sprintf("The vote was tied; this is the answer of %s, who is listed first.", winner)
	}
	return fmt.Sprintf("%s won, ranked first on %d of %d ballots.", winner, table[0].firsts, s.votesCast())
}
