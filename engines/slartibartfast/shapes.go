package slartibartfast

import (
	"slices"

	"towel/recipes"
)

// SchemaType names a kind of plan.
type SchemaType string

// Auto lets framing choose among the first three shapes.
const Auto SchemaType = "auto"

const autoChoices = 3

var otherSpellings = map[SchemaType]SchemaType{"vogon-plan": "vogon-strategy"}

// shape is all that the phases know of a kind of plan. Its manual tells models
// how to write one, and its engine's loader says whether they have.
type shape struct {
	schema SchemaType
	// noun is what people call one, and suits is when framing should choose it.
	noun, suits string
	kind        recipes.Kind
	// engine and requires are what a recipe must have: the latter as paths of keys.
	engine   string
	requires [][]string
	// authorOnly plans are not run by the run that writes them.
	authorOnly bool
	// published plans are saved under their own name at once.
	published bool
	// writesDocuments says that a plan of this kind can be made to save a document.
	writesDocuments bool
	outline         func(*recipes.Document) outline
}

var shapes = []*shape{
	{
		schema: "vogon-strategy", noun: "plan", suits: "the steps are known beforehand, or a person must approve something, or a tool must be called",
		kind: recipes.Recipes, engine: "vogon", requires: [][]string{{"params", "strategyPlanYaml"}}, writesDocuments: true, outline: outlineStrategy,
	},
	{
		schema: "zaphod-recipe", noun: "council", suits: "one question needs several points of view and one answer",
		kind: recipes.Recipes, engine: "zaphod", requires: [][]string{{"params", "pattern"}, {"params", "heads"}}, outline: outlineCouncil,
	},
	{
		schema: "marvin-recipe", noun: "task tree", suits: "the steps will show only as the work goes on, or there is one for each item of a list that is yet to be made",
		kind: recipes.Recipes, engine: "marvin", requires: [][]string{{"params"}, {"promptPrefix"}}, writesDocuments: true, outline: outlineTree,
	},
	{schema: "script-js", noun: "script", kind: recipes.Scripts, writesDocuments: true, outline: outlineScript},
	{schema: "magrathea-workflow", noun: "workflow", kind: recipes.Workflows, authorOnly: true, published: true, outline: outlineWorkflow},
	{schema: "benjy-recipe", noun: "loop", kind: recipes.Recipes, engine: "benjy", authorOnly: true, outline: outlineLoop},
}

func schemaNames() (names []string) {
	for _, s := range shapes {
		names = append(names, string(s.schema))
	}
	for other := range otherSpellings {
		names = append(names, string(other))
	}
	return append(names, string(Auto))
}

// shapeWhere returns nil if there is none.
func shapeWhere(is func(*shape) bool) *shape {
	if i := slices.IndexFunc(shapes, is); i >= 0 {
		return shapes[i]
	}
	return nil
}

func (s *shape) manualName() string { return recipes.ShapeManuals + string(s.schema) }

func (s *shape) manual(library recipes.Finder) string {
	return library.Find(recipes.Manuals, s.manualName()).Source.Text
}
