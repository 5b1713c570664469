package slartibartfast

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"towel/engines"
	"towel/internal/markdown"
	"towel/recipes"
	"towel/strategies"
)

func (s *step) survey() { s.call(surveyKey, SurveyTool, struct{}{}) }

func (s *step) surveyed(survey Survey) {
	var inventory brief
	inventory.add("recipes", lines(survey.Recipes, Offer.line))
	inventory.add("tools", cmp.Or(lines(survey.Tools, Offer.line), "There are none."))
	s.Inventory, s.Saved, s.Asking = s.notes.Keep(inventory.text()), survey.Saved, nil
	for _, tool := range survey.Tools {
		if s.MayWrite = s.MayWrite || tool.Name == strategies.WriteTool; tool.Asks {
			s.Asking = append(s.Asking, tool.Name)
		}
	}
	switch path := s.existingPath(); {
	case path != "":
		s.call(existingKey, ReadTool, Reading{Paths: []string{path}})
	case s.Mode == Edit && len(s.Saved) == 0:
		s.fail("This channel has no saved recipe to edit. Write one with `//draft`, and save it.")
	default:
		s.enter(Framing)
	}
}

func (s *step) existingPath() string {
	switch {
	case s.Mode == Update:
		return recipes.NewRef(recipes.Scripts, s.params.Script).String() + ".js"
	case s.Mode == Edit && s.Target != "":
		return recipes.Ref{Kind: recipes.Recipes, Name: s.Target}.GeneratedPath()
	}
	return ""
}

func (s *step) loaded(reading Reading) {
	text, exists := reading.Texts[s.existingPath()]
	found := shapeWhere(func(each *shape) bool { return each.kind == recipes.Scripts })
	if s.Mode == Edit {
		recipe, _ := recipes.Load(recipes.Ref{Kind: recipes.Recipes, Name: s.Target}.Generated(text).Documents()[0]) // it was checked when it was saved
		found = shapeWhere(func(each *shape) bool { return each.engine == recipe.Engine.Value })
	}
	switch {
	case !exists && s.Mode == Edit:
		s.fail(fmt.Sprintf("This channel has no saved recipe %s. Only what was saved from a draft can be edited; the operator's files are changed on disk.", markdown.CodeSpan(s.Target)))
	case !exists:
		s.fail(fmt.Sprintf("There is no script %s.", markdown.CodeSpan(s.existingPath())))
	default:
		s.Schema, s.Existing = found.schema, s.notes.Keep(text)
		s.enter(Framing)
	}
}

type framing struct {
	Framed  string     `json:"framed"`
	Schema  SchemaType `json:"outputSchemaType"`
	Edits   string     `json:"edits"`
	Stated  []string   `json:"stated"`
	Assumed []struct {
		Text       string  `json:"text"`
		Origin     string  `json:"origin"`
		Confidence float64 `json:"confidence"`
		Rationale  string  `json:"rationale"`
	} `json:"assumed"`
}

// newPlan cannot be a name.
const newPlan = "(nothing)"

func (s *step) frame() {
	b := s.newBrief()
	b.add("plan-to-change", s.notes.Read(s.Existing))
	b.add("already-decided", lines(slices.Sorted(maps.Keys(s.Answers)), func(text string) string {
		return map[bool]string{true: "- Confirmed: ", false: "- Declined: "}[s.Answers[text]] + text
	}))
	var kinds, edits string
	if s.Schema == Auto {
		b.add("choose-outputSchemaType", lines(shapes[:autoChoices], func(each *shape) string { return fmt.Sprintf("- %s, if %s.", each.schema, each.suits) }))
		kinds = oneOf(schemaNames()[:autoChoices]...)
	}
	if choices := s.editable(); choices != nil {
		b.add("choose-edits", "The saved plan that the request asks to change. Asking for one like it, or to use it, is no edit.\n"+strings.Join(choices, ", "))
		edits = oneOf(choices...)
	}
	assumption := anObject("text", aText, "origin", oneOf("INFERRED_CONVENTION", "INFERRED_DOMAIN", "INFERRED_CONTEXT"), "rationale", aText, "confidence", aFraction)
	s.ask(engines.Start{Key: frameKey, Recipe: framer, Goal: b.text(), SeesThread: true},
		anObject("framed", aText, "stated", aList(aText, 1, 12), "assumed", aList(assumption, 0, 6), "outputSchemaType", kinds, "edits", edits))
}

// editable returns what framing may choose to edit, or nil if that is not its to say.
func (s *step) editable() []string {
	switch writesRecipes := s.Schema == Auto || s.shape().kind == recipes.Recipes; {
	case s.Mode == Edit && s.Target == "":
		return s.Saved
	case s.Mode == "" && writesRecipes && len(s.Saved) > 0:
		return append([]string{newPlan}, s.Saved...)
	}
	return nil
}

func (s *step) framed(f framing) {
	if f.Edits != newPlan && slices.Contains(s.editable(), f.Edits) {
		s.Mode, s.Target = Edit, f.Edits
		s.enter(LoadingExisting)
		return
	}
	if s.Mode, s.Goal = cmp.Or(s.Mode, Create), (Goal{Framed: f.Framed}); s.Schema == Auto {
		s.Schema = f.Schema
	}
	for _, text := range f.Stated {
		s.Goal.Stated = append(s.Goal.Stated, Criterion{ID: nextID("cr", s.Goal.Stated), Text: text, Origin: userStated, Confidence: 1})
	}
	for _, a := range f.Assumed {
		s.Goal.Assumed = append(s.Goal.Assumed, Criterion{
			ID: nextID("cr", slices.Concat(s.Goal.Stated, s.Goal.Assumed)), Text: a.Text, Origin: a.Origin, Confidence: a.Confidence, RationaleID: s.because(a.Rationale),
		})
	}
	s.enter(Confirming)
}
