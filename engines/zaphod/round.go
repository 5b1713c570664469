package zaphod

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"towel/engines"
	"towel/internal/codec"
	"towel/internal/markdown"
	"towel/internal/prose"
	"towel/recipes"
)

const (
	checkKey = "check"

	checkSchema = `{"type":"object","properties":{"reason":{"type":"string"},%[1]q:{"type":"boolean"}},"required":["reason",%[1]q],"additionalProperties":false}`
)

// ending is why the rounds ended.
type ending string

const (
	settled    ending = "settled" // the check said yes
	roundLimit ending = "round_limit"
	tooFew     ending = "too_few_heads"
	cutShort   ending = "cut_short"
)

// begin takes up the question from its first round. A head that failed on the
// last one gets a new process; the others remember.
func (s *sitting) begin() {
	for _, h := range s.Heads {
		if h.Status == failed {
			h.Child = ""
		}
		h.clear()
	}
	s.Round, s.Reason, s.Drafted = 0, "", false
	s.nextRound("")
}

func (s *sitting) nextRound(why string) {
	s.Round++
	for _, h := range s.headsThat(answered) {
		if h.Status = pending; !s.pattern().cumulative {
			h.Replies = h.Replies[max(len(h.Replies)-1, 0):]
		}
	}
	if s.MaxRounds.Value > 1 {
		s.note("%s", strings.TrimSpace(fmt.Sprintf("**Round %d of %d** %s", s.Round, s.MaxRounds.Value, why)))
	}
	s.hear()
}

// hear asks every head whose turn has come, and moves on once none is at work.
func (s *sitting) hear() {
	s.Stage, s.Halted, s.Ending, s.Ballots = hearing, false, "", nil
	for _, h := range s.headsThat(pending, skipped) {
		if !s.isCritic(h) || s.generator().Status == answered {
			s.ask(h)
		}
	}
	if len(s.headsThat(running)) > 0 {
		return
	}
	if s.stranded() {
		reason := fmt.Sprintf("The council cannot go on: no answer came from %s.", titles(s.headsThat(failed)))
		if s.process.Root && s.canConclude() {
			reason += " `//zaphod conclude` uses the earlier rounds."
		}
		s.halt(engines.Failed, reason)
		return
	}
	s.saveDraft()
	check, last := s.pattern().check, s.Round >= s.MaxRounds.Value
	switch {
	case check == nil:
		s.endRounds("")
	case len(s.headsThat(answered)) < s.pattern().fewestHeads:
		s.endRounds(tooFew)
	case last && s.generator() == nil: // a draft is always checked, since it must not pass for accepted or refused
		s.endRounds(roundLimit)
	case s.Round < check.firstRound:
		s.nextRound("")
	default:
		s.check()
	}
}

// generator returns the head whose draft the others review, or nil.
func (s *sitting) generator() *head {
	if s.Pattern != generatorCritic {
		return nil
	}
	return s.Heads[0]
}

func (s *sitting) isCritic(h *head) bool { return s.Pattern == generatorCritic && h != s.generator() }

// stranded reports whether the heads that the round depends on have all failed.
func (s *sitting) stranded() bool {
	if generator := s.generator(); generator != nil {
		return generator.Status == failed
	}
	return len(s.headsThat(failed)) == len(s.Heads)
}

func (s *sitting) check() {
	check := s.pattern().check
	s.Stage = checking
	s.do(engines.Start{
		Key: checkKey, Recipe: check.recipe,
		Goal: prose.Paragraphs("Question: "+s.question(), fmt.Sprintf("[After round %d of %d]", s.Round, s.MaxRounds.Value),
			s.views(s.headsThat(answered)), check.question),
		Params: map[string]any{"schema": fmt.Sprintf(checkSchema, check.field)},
	})
}

// checked takes a check that failed for a no.
func (s *sitting) checked(result engines.Result) {
	check := s.pattern().check
	var answer map[string]any
	if result.Outcome != engines.Done || json.Unmarshal(result.Data, &answer) != nil {
		answer = map[string]any{"reason": "the check failed."}
	}
	reason, _ := answer["reason"].(string)
	switch s.Reason = opening(reason); {
	case answer[check.field] == true:
		s.endRounds(settled)
	case s.Round >= s.MaxRounds.Value:
		s.endRounds(roundLimit)
	default:
		s.nextRound(fmt.Sprintf("· %s: %s", check.no, markdown.Escape(s.Reason)))
	}
}

func (s *sitting) endRounds(why ending) {
	if s.Ending = why; s.Pattern == branchAndVote && len(s.speakers()) > 1 {
		s.vote()
	} else {
		s.conclude()
	}
}

// views shows a model where heads stand, in their declared order.
func (s *sitting) views(heads []*head) string {
	var parts []string
	for _, h := range heads {
		shown := h.Replies
		if !s.pattern().cumulative {
			shown = shown[max(len(shown)-1, 0):]
		}
		for _, r := range shown {
			heading := h.Title
			if s.pattern().cumulative || r.Round < s.Round {
				heading = fmt.Sprintf("%s, in round %d", h.Title, r.Round)
			}
			parts = append(parts, quote(heading, r.Text))
		}
		if len(shown) == 0 {
			parts = append(parts, quote(h.Title, fmt.Sprintf("[missing: %s]", cmp.Or(h.Failure, "not waited for"))))
		}
	}
	return prose.Paragraphs(parts...)
}

// saveDraft keeps a round as a document. Nothing waits for that or depends on it.
func (s *sitting) saveDraft() {
	heard := s.headsThat(answered)
	if !s.Drafts || s.SessionMode.Value || len(heard) == 0 {
		return
	}
	parts := []string{fmt.Sprintf("# %s, round %d", s.process.Recipe.Name, s.Round), s.question()}
	for _, h := range heard {
		parts = append(parts, "## "+markdown.Escape(h.Title), h.latest())
	}
	path := fmt.Sprintf("%s/round-%d.md", s.draftFolder(), s.Round)
	s.do(engines.CallTool{
		Key: fmt.Sprint("draft/", s.Round), Tool: "doc_write", Step: &engines.PlanStep{Plan: s.process.Recipe.Name, Origin: recipes.Bundled},
		Args: string(codec.Encode(struct {
			Path  string `json:"path"`
			Text  string `json:"text"`
			Quiet bool   `json:"quiet"`
		}{path, prose.Paragraphs(parts...), true})),
	})
}

func (s *sitting) draftFolder() string {
	folder := "councils/" + s.process.Run
	if !s.process.Root {
		folder += "/" + s.process.ID
	}
	if s.Turn > 1 {
		folder += fmt.Sprint("/question-", s.Turn)
	}
	return folder
}
