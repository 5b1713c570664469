package slartibartfast

import (
	"fmt"
	"slices"
	"strings"

	"towel/engines"
	"towel/recipes"
)

type decomposition struct {
	Rationale string `json:"rationale"`
	Subgoals  []struct {
		Subgoal
		Rationale string `json:"rationale"`
	} `json:"subgoals"`
}

func (s *step) decompose() {
	b := s.newBrief()
	b.add("goal", fmt.Sprintf("%s\nThis is to become a %s.", s.Goal.Framed, s.shape().noun))
	b.add("criteria", lines(s.AcceptanceCriteria, Criterion.line))
	b.add("not-to-be-assumed", s.dropped())
	b.add("claims", lines(s.Claims, Claim.line))
	b.add("plan-to-change", s.notes.Read(s.Existing))
	b.add("limit", fmt.Sprintf("At most %.0f%% of the subgoals may be speculative.", 100*s.MaxSpeculativeRatio))
	if s.Recovery != nil {
		b.add("your-last-answer", lines(s.Subgoals, Subgoal.line))
		b.add("why-it-was-refused", s.Recovery.Hint)
	}
	const anID = `{"type":"string"}`
	someCriteria := idsOf(s.AcceptanceCriteria[:min(len(s.AcceptanceCriteria), 2)])
	var writes string
	if s.writesDocuments() {
		writes = suchAs(aList(`{"type":"string","minLength":1,"maxLength":200}`, 0, 5), none)
	}
	subgoal := anObject(
		"text", aText, "criterionRefs", suchAs(aList(anID, 0, 20), someCriteria), "evidenceRefs", suchAs(aList(anID, 0, 20), []string{s.Claims[0].ID}),
		"speculative", suchAs(`{"type":"boolean"}`, false), "rationale", anyText, "writes", writes,
	)
	s.ask(engines.Start{Key: splitKey, Recipe: decomposer, Goal: b.text()}, anObject("rationale", aText, "subgoals", aList(subgoal, 1, 20)))
}

func (g Subgoal) line() string {
	facts := []string{"serves " + listed(g.Criteria), "cites " + listed(g.Evidence)}
	if g.Speculative {
		facts = append(facts, "speculative")
	}
	if len(g.Writes) > 0 {
		facts = append(facts, "must save "+listed(g.Writes))
	}
	return fmt.Sprintf("%s: %s (%s)", g.ID, g.Text, strings.Join(facts, "; "))
}

func (s *step) decomposed(d decomposition) {
	s.Recovery, s.Subgoals, s.DecompositionID = nil, nil, s.because(d.Rationale)
	for _, each := range d.Subgoals {
		g := each.Subgoal
		if g.ID, g.RationaleID = nextID("sg", s.Subgoals), ""; strings.TrimSpace(each.Rationale) != "" {
			g.RationaleID = s.because(each.Rationale)
		}
		if !s.writesDocuments() {
			g.Writes = nil
		}
		s.Subgoals = append(s.Subgoals, g)
	}
	s.enter(Binding)
}

func (s *step) claim(id string) *Claim {
	if i := slices.IndexFunc(s.Claims, func(c Claim) bool { return c.ID == id }); i >= 0 {
		return &s.Claims[i]
	}
	return nil
}

// bind is the first gate: each subgoal rests on something, and each criterion is served.
func (s *step) bind() {
	g := newGate("grounded", "claims-exist", "criteria-exist", "firm-evidence", "coverage", "speculation", "paths")
	for _, sub := range s.Subgoals {
		s.bindSubgoal(g, sub)
	}
	served := s.coverage()
	for _, c := range s.AcceptanceCriteria {
		if served[c.ID] == nil {
			g.fail("coverage", "No subgoal serves %s (%s). Add it to one's criterionRefs, or add a subgoal.", c.ID, c.Text)
		}
	}
	if share := s.speculation(); share > s.MaxSpeculativeRatio {
		g.fail("speculation", "%.0f%% of the subgoals are speculative, and at most %.0f%% may be. Cite claims for them, merge them or drop them.", 100*share, 100*s.MaxSpeculativeRatio)
	}
	if s.passes(g, Decomposing) {
		s.enter(Proposing)
	}
}

func (s *step) bindSubgoal(g gate, sub Subgoal) {
	firm, known := false, false
	for _, id := range sub.Evidence {
		if claim := s.claim(id); claim == nil {
			g.fail("claims-exist", "%s cites %.20q, which is no claim. The claims are cl1 to cl%d.", sub.ID, id, len(s.Claims))
		} else {
			firm, known = firm || claim.Kind == fact || claim.Kind == example, true
		}
	}
	for _, id := range sub.Criteria {
		if !slices.Contains(idsOf(s.AcceptanceCriteria), id) {
			g.fail("criteria-exist", "%s serves %.20q, which is not among the criteria.", sub.ID, id)
		}
	}
	for _, path := range sub.Writes {
		if folder, _, _ := strings.Cut(strings.ToLower(strings.TrimLeft(path, "./")), "/"); slices.Contains(recipes.Kinds, recipes.Kind(folder)) {
			g.fail("paths", "%s would save %.200q, but no plan can write under %s/. Choose another folder.", sub.ID, path, folder)
		} else if strings.ContainsAny(path, "<>{}*$") {
			g.fail("paths", "%s would save %.200q, which is no exact path. Leave out one that is not known beforehand.", sub.ID, path)
		}
	}
	switch {
	case sub.Speculative && sub.RationaleID == "":
		g.fail("grounded", "%s is speculative and gives no rationale. Say why it is needed.", sub.ID)
	case sub.Speculative:
	case len(sub.Evidence) == 0:
		g.fail("grounded", "%s cites no claim. Cite one, or mark it as speculative and say why it is needed.", sub.ID)
	case known && !firm:
		g.fail("firm-evidence", "%s rests only on opinions or outdated claims. Cite a FACT or an EXAMPLE, or mark it as speculative.", sub.ID)
	}
}
