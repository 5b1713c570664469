package marvin

import (
	"maps"
	"slices"

	"towel/engines"
	"towel/internal/diag"
	"towel/internal/yamldoc"
)

const (
	defaultNodes, mostNodes             = 200, 1000
	defaultDepth, mostDepth             = 5, 10
	defaultCorrections, mostCorrections = 2, 10
)

// grants are the params that say what a tree may start. A caller cannot even add
// one that the recipe leaves out, since that would widen the others.
var grants = []string{
	"allowedSubTaskRecipes", "availableRecipes", "recipesOnlyViaExpand",
	"allowedRecipeParams", "requiredChildTemplateRecipeParams", "rootTaskKind", "rootTaskSpec",
}

type (
	recipeNames = []yamldoc.At[string]
	// paramNames lists names of params by recipe.
	paramNames = map[string]yamldoc.At[[]string]
)

type params struct {
	yamldoc.Open
	RootKind yamldoc.At[kind] `yaml:"rootTaskKind"`
	RootSpec taskSpec         `yaml:"rootTaskSpec"`
	// Order is empty if each plan may choose.
	Order order `yaml:"defaultExecutionMode"`

	Allowed        yamldoc.At[recipeNames] `yaml:"allowedSubTaskRecipes"`
	Available      yamldoc.At[recipeNames] `yaml:"availableRecipes"`
	OnlyViaExpand  recipeNames             `yaml:"recipesOnlyViaExpand"`
	Paths          yamldoc.At[[]string]    `yaml:"allowedExpandDocumentRefPaths"`
	AllowedParams  paramNames              `yaml:"allowedRecipeParams"`
	RequiredParams paramNames              `yaml:"requiredChildTemplateRecipeParams"`
	Disallowed     yamldoc.At[[]kind]      `yaml:"disallowedTaskKinds"`

	MaxCorrections yamldoc.At[int] `yaml:"maxPlanCorrections"`
	MaxNodes       yamldoc.At[int] `yaml:"maxTreeNodes"`
	MaxDepth       yamldoc.At[int] `yaml:"maxTreeDepth"`

	// workers are the recipes that a plan may name for a worker, and itemWorkers
	// those for a template. The first of each serves where it names none.
	workers, itemWorkers []string
}

func paramsOf(spec engines.Spec, problems *diag.List) *params {
	p := &params{}
	p.RootKind.Value, p.Allowed.Value = planTask, recipeNames{{Value: defaultWorker, Pos: spec.Recipe.Pos}}
	p.MaxCorrections.Value, p.MaxNodes.Value, p.MaxDepth.Value = defaultCorrections, defaultNodes, defaultDepth
	spec.Params.Decode(p, problems)
	for _, key := range grants {
		if given := spec.Params.Get(key); given != nil && spec.Recipe.Params.Get(key) == nil {
			problems.Errorf(given.Pos, "a caller cannot set %s; put it in a recipe's params", key)
		}
	}
	yamldoc.CheckRange("maxPlanCorrections", p.MaxCorrections, 0, mostCorrections, problems)
	yamldoc.CheckRange("maxTreeNodes", p.MaxNodes, 2, mostNodes, problems)
	yamldoc.CheckRange("maxTreeDepth", p.MaxDepth, 1, mostDepth, problems)
	p.listRecipes(problems)
	p.checkRoot(problems)
	return p
}

func (p *params) listRecipes(problems *diag.List) {
	if p.Available.Set {
		if p.Allowed.Set {
			problems.Errorf(p.Available.Pos, "availableRecipes is another name for allowedSubTaskRecipes; keep one")
		}
		p.Allowed = p.Available
	}
	for i, name := range slices.Concat(p.OnlyViaExpand, p.Allowed.Value) {
		if slices.Contains(p.itemWorkers, name.Value) {
			continue
		}
		if p.itemWorkers = append(p.itemWorkers, name.Value); i >= len(p.OnlyViaExpand) {
			p.workers = append(p.workers, name.Value)
		}
	}
	if len(p.itemWorkers) == 0 {
		problems.Errorf(p.Allowed.Pos, "no recipe is allowed; list one, or remove the key to use %s", defaultWorker)
	}
	for _, byRecipe := range []paramNames{p.AllowedParams, p.RequiredParams} {
		for _, name := range slices.Sorted(maps.Keys(byRecipe)) {
			if !slices.Contains(p.itemWorkers, name) {
				problems.Errorf(byRecipe[name].Pos, "%q is not among the allowed recipes%s", name, diag.Suggest(name, p.itemWorkers))
			}
		}
	}
}

func (p *params) checkRoot(problems *diag.List) {
	switch root := p.RootKind; {
	case len(p.itemWorkers) == 0: // reported already
	case root.Value == aggregateTask:
		problems.Errorf(root.Pos, "the root has no earlier tasks to merge; make it a PLAN")
	case root.Value == expandTask && p.RootSpec.Document.Path == "":
		problems.Errorf(root.Pos, "this root needs a document, as in rootTaskSpec: { documentRef: { path: notes/list.md } }")
	case root.Value == workerTask && p.RootSpec.Recipe == "" && len(p.workers) == 0:
		problems.Errorf(root.Pos, "this root needs a recipe, as in rootTaskSpec: { recipe: %s }", defaultWorker)
	case root.Value == planTask && len(p.openingKinds(1)) == 0:
		problems.Errorf(p.Disallowed.Pos, "these constraints leave no task that a plan could begin with; allow WORKER, and a recipe for it")
	}
}

// allows reports whether a plan may hold a kind of task at a depth.
func (p *params) allows(k kind, depth int) bool {
	switch {
	case slices.Contains(p.Disallowed.Value, k):
		return false
	case k == workerTask:
		return len(p.workers) > 0
	case k == planTask:
		return depth < p.MaxDepth.Value && (p.allows(workerTask, depth+1) || p.allows(expandTask, depth+1))
	case k == expandTask:
		return depth < p.MaxDepth.Value && (!p.Paths.Set || len(p.Paths.Value) > 0)
	}
	return true
}

func (p *params) kindsAt(depth int) []kind {
	return slices.DeleteFunc(slices.Clone(kinds), func(k kind) bool { return !p.allows(k, depth) })
}

// openingKinds are those that need no earlier sibling.
func (p *params) openingKinds(depth int) []kind {
	return slices.DeleteFunc(p.kindsAt(depth), func(k kind) bool { return k == aggregateTask })
}

// paramsFor lists the params that a plan may give a recipe.
func (p *params) paramsFor(recipe string) []string {
	return slices.Concat(p.RequiredParams[recipe].Value, p.AllowedParams[recipe].Value)
}
