package web

import (
	"cmp"
	"slices"

	"towel/bot/session"
	"towel/engines/slartibartfast"
)

// chain is why Slartibartfast wrote a plan as it did: each criterion, the
// subgoals that serve it, and the claims and sources that those rest on.
type chain struct {
	Goal     string                `json:"goal"`
	Criteria []criterion           `json:"criteria"`
	Draft    *slartibartfast.Draft `json:"draft,omitempty"`
	// SentBack holds each reason for which a gate refused the work.
	SentBack []string `json:"sentBack,omitempty"`
}

type criterion struct {
	slartibartfast.Criterion
	Why      string    `json:"why,omitempty"`
	Subgoals []subgoal `json:"subgoals"`
}

type subgoal struct {
	slartibartfast.Subgoal
	Why    string  `json:"why,omitempty"`
	Claims []claim `json:"claims"`
}

type claim struct {
	slartibartfast.Claim
	Source string `json:"source"`
}

// chainOf returns nil unless a process is Slartibartfast's and has framed its goal.
func chainOf(s *session.Session, p *session.Process) *chain {
	if engine, _ := s.Engine(p); engine.Name != "slartibartfast" {
		return nil
	}
	a, err := slartibartfast.AuditOf(p.State)
	if err != nil || a.Goal.Framed == "" {
		return nil
	}
	return linked(a)
}

// linked puts what an audit refers to by id in the place of the reference.
func linked(a slartibartfast.Audit) *chain {
	why, paths, claims := map[string]string{}, map[string]string{}, map[string]claim{}
	for _, r := range a.Rationales {
		why[r.ID] = r.Text
	}
	for _, source := range a.Sources {
		paths[source.ID] = source.Path
	}
	for _, c := range a.Claims {
		claims[c.ID] = claim{c, paths[c.SourceID]}
	}
	serving := map[string][]subgoal{}
	for _, s := range a.Subgoals {
		resting := each(s.Evidence, func(id string) claim { return cmp.Or(claims[id], claim{Claim: slartibartfast.Claim{ID: id}}) })
		for _, id := range s.Criteria {
			serving[id] = append(serving[id], subgoal{s, why[s.RationaleID], resting})
		}
	}
	criteria := a.AcceptanceCriteria
	if criteria == nil {
		criteria = slices.Concat(a.Goal.Stated, a.Goal.Assumed)
	}
	view := &chain{Goal: a.Goal.Framed, Draft: a.Draft, Criteria: each(criteria, func(c slartibartfast.Criterion) criterion {
		return criterion{c, why[c.RationaleID], append([]subgoal{}, serving[c.ID]...)}
	})}
	for _, iteration := range a.Iterations {
		if iteration.SentBack != "" {
			view.SentBack = append(view.SentBack, iteration.SentBack)
		}
	}
	return view
}
