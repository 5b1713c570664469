package slartibartfast

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"towel/engines"
	"towel/internal/markdown"
)

const namePattern = `^[a-z][a-z0-9]*(-[a-z0-9]+)*$`

var plainName = regexp.MustCompile(namePattern)

const longestName = 60

type proposal struct {
	Name           string `json:"name"`
	Text           string `json:"text"`
	Justifications []struct {
		Part    string `json:"part"`
		Subgoal string `json:"subgoal"`
	} `json:"justifications"`
	Rationale  string  `json:"shapeRationale"`
	Confidence float64 `json:"confidence"`
	NewRecipes []part  `json:"newRecipes"`
}

// part is a recipe that a draft needs, and that a nested run writes.
type part struct {
	Name    string `json:"name"`
	Purpose string `json:"purpose"`
	// Recipe is what it can be run as, once it has been written.
	Recipe string `json:"recipe,omitempty"`
}

func (p part) line() string {
	if p.Recipe == "" {
		return fmt.Sprintf("- %s could not be written. Do without it.", p.Name)
	}
	return fmt.Sprintf("- %s has been written for you. Name it exactly as %s", p.Name, p.Recipe)
}

func (s *step) propose() {
	manual := s.shape().manual(s.p.Library)
	b := new(brief)
	b.add("manual", manual)
	b.WriteString(s.notes.Read(s.Inventory) + "\n\n" + s.newBrief().String())
	b.add("goal", s.Goal.Framed)
	b.add("criteria", lines(s.AcceptanceCriteria, Criterion.line))
	b.add("not-to-be-assumed", s.dropped())
	b.add("subgoals", lines(s.Subgoals, Subgoal.line))
	b.add("claims", lines(s.citedClaims(), Claim.line))
	b.add("plan-to-change", s.notes.Read(s.Existing))
	b.add("how-it-failed-last-time", s.params.PriorFailure)
	b.add("new-recipes", lines(s.Parts, part.line))
	if s.Draft != nil {
		b.add("your-last-draft", s.Draft.Text)
	}
	if s.Recovery != nil {
		b.add("why-it-was-refused", s.Recovery.Hint)
	}
	s.ask(engines.Start{Key: proposeKey, Recipe: proposer, Goal: b.text()}, s.proposalSchema(manual))
}

func (s *step) citedClaims() []Claim {
	return slices.DeleteFunc(slices.Clone(s.Claims), func(c Claim) bool {
		return !slices.ContainsFunc(s.Subgoals, func(g Subgoal) bool { return slices.Contains(g.Evidence, c.ID) })
	})
}

// exampleName is the name in the first and smallest example of each manual.
const exampleName = "short-report"

func (s *step) proposalSchema(manual string) string {
	name, text := exampleName, `{"type":"string","minLength":1,"maxLength":100000}`
	nameSchema := suchAs(aName, name)
	if s.Mode == Edit {
		name, nameSchema = s.Target, oneOf(s.Target)
	}
	if examples := codeIn(manual); len(examples) > 0 {
		text = suchAs(text, renamed(examples[0], name))
	}
	var parts string
	if room := s.params.MaxNewRecipes.Value - len(s.Parts); room > 0 {
		parts = suchAs(aList(anObject("name", aName, "purpose", aText), 0, room), none)
	}
	return anObject(
		"shapeRationale", aText, "name", nameSchema, "text", text,
		"justifications", aList(anObject("part", aText, "subgoal", suchAs(aText, s.Subgoals[0].ID)), 1, 100),
		"confidence", aFraction, "newRecipes", parts,
	)
}

var fenced = regexp.MustCompile("(?ms)^```\\w*\n(.*?)^```$")

// codeIn returns the code blocks of a text.
func codeIn(text string) (blocks []string) {
	for _, match := range fenced.FindAllStringSubmatch(text, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

var nameLine = regexp.MustCompile(`(?m)^name: .*$`)

func renamed(text, name string) string { return nameLine.ReplaceAllLiteralString(text, "name: "+name) }

func (s *step) proposed(p proposal) {
	text := strings.TrimSpace(strings.ReplaceAll(p.Text, "\r\n", "\n")) + "\n"
	if blocks := codeIn(text); len(blocks) == 1 && strings.HasPrefix(text, "```") {
		text = blocks[0]
	}
	s.Draft = &Draft{Name: p.Name, Text: text, Justifications: map[string]string{}, RationaleID: s.because(p.Rationale), Confidence: p.Confidence}
	for _, j := range p.Justifications {
		s.Draft.Justifications[j.Part] = j.Subgoal
	}
	s.Recovery, s.Path, s.Recipe, s.SavedAs, s.Termination, s.Pending = nil, "", "", "", nil, 0
	for _, wanted := range p.NewRecipes {
		if len(s.Parts) < s.params.MaxNewRecipes.Value && s.part(wanted.Name) == nil {
			s.Parts, s.Pending = append(s.Parts, part{Name: wanted.Name, Purpose: wanted.Purpose}), s.Pending+1
		}
	}
	if s.Pending == 0 {
		s.enter(Validating)
	}
	for _, each := range s.Parts[len(s.Parts)-s.Pending:] {
		share := max(s.callsLeft()/(s.Pending+1), 1)
		s.emit(engines.Start{
			Key: partKey + "/" + each.Name, Recipe: partWriter,
			Params: s.with(map[string]any{"maxLlmCallsPerSpawn": float64(share)}, "model", "manualPaths", "proposingHints"),
			Goal:   fmt.Sprintf("A recipe named %s, which a larger plan will use as a worker and give its task as the goal. %s", each.Name, each.Purpose),
		})
	}
}

func (s *step) part(name string) *part {
	if i := slices.IndexFunc(s.Parts, func(p part) bool { return p.Name == name }); i >= 0 {
		return &s.Parts[i]
	}
	return nil
}

// partWritten has the draft written again, once it can name all its parts.
func (s *step) partWritten(name string, e engines.ChildEnded) {
	if s.CallsMade += e.Calls; e.Outcome == engines.Done {
		s.part(name).Recipe = decode[Audit](e.Data).Recipe
		s.aside(fmt.Sprintf("It needs a recipe of its own, %s.\n\n%s", markdown.CodeSpan(name), e.Text))
	}
	if s.Pending--; s.Pending == 0 {
		s.enter(Proposing)
	}
}
