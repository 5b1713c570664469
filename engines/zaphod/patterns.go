package zaphod

import (
	"fmt"

	"towel/internal/prose"
)

type patternName string

const (
	council         patternName = "council"
	debate          patternName = "debate"
	brainstorm      patternName = "brainstorm"
	generatorCritic patternName = "generator-critic"
	branchAndVote   patternName = "branch-and-vote"
)

// Choices implements yamldoc.Enum.
func (patternName) Choices() []string {
	return []string{string(council), string(debate), string(brainstorm), string(generatorCritic), string(branchAndVote)}
}

// pattern is what sets one way of working apart from the others.
type pattern struct {
	// fewestHeads is also how many must be left for there to be another round.
	fewestHeads int
	// brief is what a head is told for a round, besides the question and its role.
	brief func(*sitting, *head) string
	// check may end the rounds early. A pattern without one has a single round.
	check *roundCheck
	// cumulative says that every round counts, and not only the last.
	cumulative bool
	// synthesis is the request to the synthesizer, unless the recipe has its own.
	synthesis string
}

// roundCheck is a yes-or-no question that a Jeltz recipe answers after a round.
type roundCheck struct {
	recipe, question, field string
	// firstRound is the first one worth checking.
	firstRound int
	// yes and no put the answer into words for people.
	yes, no string
}

var patterns = map[patternName]pattern{
	council: {fewestHeads: 1, brief: func(*sitting, *head) string { return "" }},
	debate: {
		fewestHeads: 2, brief: debateBrief,
		check: &roundCheck{
			recipe: "zaphod-consensus", question: "Do the heads agree on what to do?", field: "consensus",
			firstRound: 1, yes: "Consensus", no: "No consensus",
		},
	},
	brainstorm: {
		fewestHeads: 1, brief: brainstormBrief, cumulative: true,
		check: &roundCheck{
			recipe: "zaphod-saturation", question: "Has the newest round added nothing new?", field: "saturated",
			firstRound: 2, yes: "Out of new ideas", no: "Ideas still coming",
		},
		synthesis: "This was a brainstorm. Merge duplicates and open with the most promising idea. Then list the next best, each with who had it and a first step, and keep one long shot.",
	},
	generatorCritic: {
		fewestHeads: 2, brief: reviewBrief,
		check: &roundCheck{
			recipe: "zaphod-acceptance", question: "The first head wrote the draft and the others reviewed it. Do they all accept it?", field: "accepted",
			firstRound: 1, yes: "Accepted", no: "Not accepted",
		},
	},
	branchAndVote: {
		fewestHeads: 2,
		brief: func(*sitting, *head) string {
			return "Give a complete answer. It is judged anonymously, so don't name yourself or your role."
		},
	},
}

func debateBrief(s *sitting, h *head) string {
	if s.Round == 1 {
		return ""
	}
	return prose.Paragraphs(s.othersIn(s.Round-1, h),
		"Answer their strongest point. If it changes your mind, say so plainly; don't agree just to be done. End with what you now recommend.")
}

func brainstormBrief(s *sitting, h *head) string {
	if s.Round == 1 {
		return "List your best ideas, a line each. Don't judge them yet."
	}
	return prose.Paragraphs(s.othersIn(s.Round-1, h), "Build on these or strike out elsewhere. List only ideas that nobody has had yet; if you have none, say so.")
}

func reviewBrief(s *sitting, h *head) string {
	const onlyTheDraft = "Reply with the whole draft and nothing else; it is passed on as it stands."
	switch writer := s.generator(); {
	case h != writer:
		return prose.Paragraphs(quote("The draft by "+writer.Title, writer.latest()),
			"Review the draft; don't rewrite it. Open by saying whether you accept it as it stands. If not, list the changes that you require.")
	case s.Round == 1:
		return onlyTheDraft
	}
	return prose.Paragraphs(s.othersIn(s.Round-1, h), "Revise your draft to meet these reviews. "+onlyTheDraft)
}

// othersIn shows a head what the others said in a round.
func (s *sitting) othersIn(round int, reader *head) string {
	parts := []string{fmt.Sprintf("[Round %d of %d] What the others said in round %d:", s.Round, s.MaxRounds.Value, round)}
	for _, h := range s.Heads {
		if text := h.replyIn(round); h != reader && text != "" {
			parts = append(parts, quote(h.Title, text))
		} else if h != reader && h.Status == failed {
			parts = append(parts, quote(h.Title, "[dropped out]"))
		}
	}
	return prose.Paragraphs(parts...)
}

func quote(heading, text string) string { return "--- " + heading + " ---\n" + text }
