package zaphod

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"towel/engines"
	"towel/internal/codec"
	"towel/internal/markdown"
	"towel/internal/prose"
)

const (
	synthesisKey    = "synthesis"
	mostCorrections = 2
	openingLength   = 300
)

// conclude passes a winning answer or a final draft on untouched, unless the
// recipe asks for a synthesis of it.
func (s *sitting) conclude() {
	s.Stage, s.Corrections = concluding, 0
	if chosen := s.chosen(); chosen != nil && s.SynthesisPrompt == "" {
		s.succeed(chosen.latest())
	} else {
		s.synthesise()
	}
}

// chosen returns the head whose answer is the result, if the pattern has one.
func (s *sitting) chosen() *head {
	if s.Pattern == branchAndVote {
		return s.standings()[0].head
	}
	return s.generator()
}

func (s *sitting) synthesise(corrections ...engines.Message) {
	request := cmp.Or(strings.TrimSpace(s.SynthesisPrompt), s.pattern().synthesis)
	if s.ValidateSynthesis {
		request = prose.Paragraphs(request, "Refer by name to every head that answered.")
	}
	request = prose.Paragraphs(request, s.previousConclusion(), "Question: "+s.question())
	if how := s.howItEnded(); how != "" {
		request = prose.Paragraphs(request, "["+how+"]")
	}
	s.do(engines.CallModel{
		Key: synthesisKey, Prompt: s.systemPrompt, Skip: len(s.thread),
		Messages: append([]engines.Message{engines.UserText(prose.Paragraphs(request, s.views(s.Heads)))}, corrections...),
		Stream:   s.process.Root && !s.ValidateSynthesis,
	})
}

func (s *sitting) previousConclusion() string {
	if s.Conclusion == "" || s.Concluded == s.Turn {
		return ""
	}
	return fmt.Sprintf("[Previous council conclusion (turn %d)]\n%s", s.Concluded, s.Conclusion)
}

func (s *sitting) synthesised(synthesis engines.Message) {
	var ignored []*head
	if s.ValidateSynthesis {
		text := strings.ToLower(synthesis.Text)
		ignored = slices.DeleteFunc(s.speakers(), func(h *head) bool {
			return strings.Contains(text, strings.ToLower(h.Title)) || strings.Contains(text, strings.ToLower(h.Name))
		})
	}
	switch {
	case len(ignored) == 0:
		s.succeed(synthesis.Text)
	case s.Corrections < mostCorrections:
		s.Corrections++
		s.synthesise(synthesis, engines.UserText(fmt.Sprintf("That leaves out %s. Write the whole conclusion again, with their views under their names.", titles(ignored))))
	default:
		s.succeed(synthesis.Text, fmt.Sprintf("This conclusion does not mention %s.", titles(ignored)))
	}
}

// succeed adds the facts that must not depend on a model's mentioning them.
func (s *sitting) succeed(conclusion string, caveats ...string) {
	conclusion = strings.TrimSpace(conclusion)
	s.Stage, s.Conclusion, s.Concluded = concluded, opening(conclusion), s.Turn
	notes := append([]string{s.howItEnded(), s.missing()}, caveats...)
	if note := strings.Join(strings.Fields(strings.Join(notes, " ")), " "); note != "" {
		conclusion += "\n\n*" + note + "*"
	}
	s.finish(engines.Done, conclusion)
}

func (s *sitting) halt(outcome engines.Outcome, why string) {
	s.Halted = true
	s.finish(outcome, why)
}

func (s *sitting) howItEnded() string {
	check, round := s.pattern().check, fmt.Sprintf("round %d of %d", s.Round, s.MaxRounds.Value)
	switch {
	case s.Pattern == branchAndVote:
		return s.voteNote()
	case s.Ending == cutShort && check == nil:
		return "Concluded early on request."
	case s.Ending == cutShort:
		return fmt.Sprintf("Concluded early on request, in %s.", round)
	case s.Ending == tooFew:
		return fmt.Sprintf("Ended in %s, with too few heads left to go on.", round)
	case s.Ending == settled:
		return fmt.Sprintf("%s in %s: %s", check.yes, round, markdown.Escape(s.Reason))
	case s.Ending == roundLimit && s.generator() != nil:
		return fmt.Sprintf("%s at the round limit (%d): %s", check.no, s.Round, markdown.Escape(s.Reason))
	case s.Ending == roundLimit && s.Pattern == debate:
		return fmt.Sprintf("Ended at the round limit (%d), not by consensus.", s.Round)
	case s.Ending == roundLimit:
		return fmt.Sprintf("Ended at the round limit (%d).", s.Round)
	}
	return ""
}

func (s *sitting) missing() string {
	var names []string
	for _, h := range s.headsThat(failed, skipped) {
		name := markdown.Escape(h.Title)
		if len(h.Replies) > 0 {
			name += fmt.Sprintf(" (after round %d)", h.Replies[len(h.Replies)-1].Round)
		}
		names = append(names, name)
	}
	if names == nil {
		return ""
	}
	return "Missing: " + strings.Join(names, ", ") + "."
}

// summary is a result's Data.
type summary struct {
	Pattern          patternName   `json:"pattern"`
	Rounds           int           `json:"rounds"`
	MaxRounds        int           `json:"maxRounds"`
	Ending           ending        `json:"ending,omitempty"`
	ConsensusReached bool          `json:"consensusReached"`
	ConsensusReason  string        `json:"consensusReason,omitempty"`
	Heads            []headSummary `json:"heads"`
	Chosen           string        `json:"chosen,omitempty"`
	SynthesisChars   int           `json:"synthesisChars"`
	Drafts           string        `json:"drafts,omitempty"`
}

type headSummary struct {
	Name          string     `json:"name"`
	Status        headStatus `json:"status"`
	ReplyCount    int        `json:"replyCount"`
	FailureReason string     `json:"failureReason,omitempty"`
}

func (s *sitting) finish(outcome engines.Outcome, text string) {
	data := summary{
		Pattern: s.Pattern, Rounds: s.Round, MaxRounds: s.MaxRounds.Value, Ending: s.Ending,
		ConsensusReached: s.Ending == settled && s.Pattern != brainstorm, ConsensusReason: s.Reason,
	}
	for _, h := range s.Heads {
		data.Heads = append(data.Heads, headSummary{h.ID, h.Status, h.Count, h.Failure})
	}
	if s.Drafted {
		data.Drafts = s.draftFolder()
	}
	if outcome == engines.Done {
		data.SynthesisChars = utf8.RuneCountInString(text)
		if chosen := s.chosen(); chosen != nil {
			data.Chosen = chosen.ID
		}
	}
	s.do(engines.Finish{Result: engines.Result{Outcome: outcome, Text: text, Data: codec.Encode(data)}})
}

func opening(text string) string { return prose.Shorten(text, openingLength) }
