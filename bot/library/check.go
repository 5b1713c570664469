package library

import (
	"context"
	"maps"
	"slices"
	"strings"

	"towel/bot/session"
	"towel/engines"
	"towel/internal/diag"
	"towel/internal/yamldoc"
	"towel/recipes"
)

// Check returns every mistake in a document and in all that it may start.
func (l *Library) Check(inventory Inventory, d *recipes.Document) diag.List {
	c := l.newCheck(inventory)
	if !d.Source.Kind.IsYAML() {
		c.found[refOf(d)], c.problems = d, slices.Clone(d.Problems)
	} else if recipe, _ := c.visit(d, nil, d.Source.Origin, diag.Pos{}); l.CheckRecipe != nil {
		c.problems = append(c.problems, l.CheckRecipe(recipe)...)
	}
	l.checkScripts(context.Background(), c, nil) // a check of syntax has a limit of its own
	return c.problems
}

// checkScripts adds the syntax errors of the scripts found, other than those frozen already.
func (l *Library) checkScripts(ctx context.Context, c *check, pins map[string]string) {
	for ref, d := range c.found {
		if ref.Kind == recipes.Scripts && l.CheckScript != nil && pins[ref.String()] == "" {
			c.problems = append(c.problems, l.CheckScript(ctx, d.Source)...)
		}
	}
}

// CheckAll checks each of the operator's documents.
func (l *Library) CheckAll() diag.List {
	var problems diag.List
	for channel, cascade := range l.operator.layers() {
		for _, layer := range cascade {
			for d := range maps.Values(layer) {
				problems = append(problems, l.Check(l.In(channel), d)...)
			}
		}
	}
	return problems.Sorted()
}

// check walks from a recipe through all that it uses. As the engines'
// inventory, it notes each document that they look up.
type check struct {
	Inventory
	engines  engines.Registry
	found    map[recipes.Ref]*recipes.Document
	lookups  []lookup
	path     []use
	visited  map[use]bool
	problems diag.List
	policies []recipes.Policy
	// alone holds checks of recipes without the params that they were given.
	alone map[*recipes.Document]*check
}

// lookup is a document that was found, and the way to the recipe that named it.
type lookup struct {
	document *recipes.Document
	path     []use
}

type use struct {
	document *recipes.Document
	params   *yamldoc.Node
}

func (l *Library) newCheck(inventory Inventory) *check {
	return &check{Inventory: inventory, engines: l.Engines, found: map[recipes.Ref]*recipes.Document{}, visited: map[use]bool{}, alone: map[*recipes.Document]*check{}}
}

func (c *check) Find(kind recipes.Kind, name string) *recipes.Document {
	d := c.Inventory.Find(kind, name)
	if d != nil {
		c.found[refOf(d)], c.lookups = d, append(c.lookups, lookup{d, c.path})
	}
	return d
}

func (c *check) visit(d *recipes.Document, params *yamldoc.Node, caller recipes.Origin, from diag.Pos) (*recipes.Recipe, engines.Report) {
	recipe, problems := recipes.Load(d)
	c.problems = append(c.problems, problems...)
	engine := c.engines[recipe.Engine.Value]
	if engine == nil {
		if name := recipe.Engine.Value; name != "" {
			c.problems.Errorf(recipe.Engine.Pos, "no engine %q%s", name, diag.Suggest(name, slices.Sorted(maps.Keys(c.engines))))
		}
		return recipe, engines.Report{}
	}
	for _, key := range engine.Fixed {
		if !recipe.Locked && params.Get(key) != nil && recipe.Params.Get(key) != nil {
			c.problems.Errorf(from, "%s sets %s itself, and a caller cannot change it", recipe.Name, key)
		}
	}
	recipes.SettingsOf(params, &c.problems)
	c.path = append(slices.Clip(c.path), use{d, params})
	report := engine.Check(specOf(recipe, params, caller, c))
	c.problems, c.policies = append(c.problems, report.Problems...), append(c.policies, report.Policies...)
	for _, used := range report.Uses {
		c.follow(used, recipe.Origin)
	}
	c.path = c.path[:len(c.path)-1]
	return recipe, report
}

func (c *check) follow(used engines.Use, caller recipes.Origin) {
	d := recipes.FindRunnable(c, used.Recipe)
	next, circle := use{d, used.Params}, slices.IndexFunc(c.path, func(u use) bool { return u.document == d })
	switch {
	case d == nil:
		c.problems.Errorf(used.Pos, "no recipe %q%s", used.Recipe, diag.Suggest(used.Recipe, recipes.RunnableNames(c)))
	case circle >= 0 && used.Fallback:
	case circle >= 0 && (used.Params == nil || len(c.path) >= session.MaxDepth):
		var names []string
		for _, u := range append(slices.Clone(c.path[circle:]), next) {
			names = append(names, u.document.Name)
		}
		c.problems.Errorf(used.Pos, "%q starts itself (%s); use a loop, or another recipe", used.Recipe, strings.Join(names, " → "))
	case !c.visited[next]:
		c.visited[next] = true
		c.visit(d, used.Params, caller, used.Pos)
	}
}
