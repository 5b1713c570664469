package slartibartfast

import (
	"maps"
	"slices"
	"strings"

	"towel/internal/yamldoc"
	"towel/recipes"
)

// validate is the second gate. What needs no library is checked here, and the
// rest by the loader and a rehearsal.
func (s *step) validate() {
	if g := s.examine(); g.problems() != "" {
		s.passes(g, Proposing)
		return
	}
	s.call(vetKey, VetTool, Trial{Ref: s.ref(), Text: s.Draft.Text, Goal: s.task(), MayLack: !s.runs()})
}

func (s *step) document() *recipes.Document { return s.ref().Generated(s.Draft.Text).Documents()[0] }

func (s *step) examine() gate {
	g, shape, name := newGate("parses", "name-and-engine", "shape", "justifications"), s.shape(), s.Draft.Name
	for _, part := range slices.Sorted(maps.Keys(s.Draft.Justifications)) {
		if id := s.Draft.Justifications[part]; !slices.ContainsFunc(s.Subgoals, func(g Subgoal) bool { return g.ID == id }) {
			g.fail("justifications", "The justification of %.60q names %.20q, which is no subgoal. The subgoals are sg1 to sg%d.", part, id, len(s.Subgoals))
		}
	}
	if len(name) > longestName {
		g.fail("name-and-engine", "The name is too long; it can have %d characters.", longestName)
	} else if shape.published && recipes.FindRunnable(s.p.Library, name) != nil {
		g.fail("name-and-engine", "The name %s is taken. Choose another.", name)
	}
	if shape.kind.IsYAML() {
		s.examineYAML(g)
	}
	return g
}

func (s *step) examineYAML(g gate) {
	d, shape := s.document(), s.shape()
	if d.Problems.Err() != nil {
		var report strings.Builder
		d.Problems.Print(&report)
		g.fail("parses", "%s", report.String())
		return
	}
	if d.Node.Pos.Col > 1 {
		g.fail("parses", "The text must be one mapping whose keys start their lines, and no list.")
		return
	}
	if d.Name != s.ref().Name || !nameLine.MatchString(s.Draft.Text) {
		g.fail("name-and-engine", "The text needs the line: name: %s", s.Draft.Name)
	}
	if yamldoc.Fold(d.Node.Get("engine").String()) != shape.engine && shape.engine != "" {
		g.fail("name-and-engine", "The text needs the line: engine: %s", shape.engine)
	}
	for _, path := range shape.requires {
		value := d.Node
		for _, key := range path {
			value = value.Get(key)
		}
		if !value.Is(yamldoc.Map) && !value.Is(yamldoc.List) && strings.TrimSpace(value.String()) == "" {
			g.fail("shape", "A %s needs %s, as the manual shows.", shape.noun, strings.Join(path, "."))
		}
	}
}

func (s *step) vetted(v Verdict) {
	g := append(s.examine(), newGate("loads", "permitted", "rehearsal")...)
	switch {
	case v.Mistakes != "":
		g.fail("loads", "%s", v.Mistakes)
	case v.Refusal != "":
		g.fail("permitted", "%s", v.Refusal)
	case v.DeadEnd != "":
		g.fail("rehearsal", "A rehearsal came to a dead end. %s", v.DeadEnd)
	}
	if s.passes(g, Proposing) {
		s.Rehearsed, s.Needs = v.Paths, v.Needs
		s.enter(Persisting)
	}
}
