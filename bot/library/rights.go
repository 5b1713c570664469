package library

import (
	"slices"

	"towel/bot/port"
	"towel/bot/session"
	"towel/internal/diag"
	"towel/internal/markdown"
	"towel/recipes"
)

// forbiddenChoice keeps a right to one recipe from becoming a right to all, by
// way of a param or a generated plan that names another. What is frozen with the
// run has passed already, and so has what the operator's recipes use by themselves.
func (l *Library) forbiddenChoice(r session.Request, d *recipes.Document, c *check) *recipes.Recipe {
	if l.MayStart == nil || r.Builtin {
		return nil
	}
	for _, each := range c.lookups {
		if !each.document.Source.Kind.IsYAML() || r.Pins == nil && each.document == d || r.Pins[refOf(each.document).String()] != "" {
			continue
		}
		if recipe, _ := recipes.Load(each.document); !l.MayName(r.Requester, r.Place, recipe) && !l.vouched(c, each, r.Caller) {
			return recipe
		}
	}
	return nil
}

// MayName reports whether a person's params and plans can have a recipe as a worker.
func (l *Library) MayName(person port.Person, place port.Place, recipe *recipes.Recipe) bool {
	return l.MayStart == nil || isPlainWorker(recipe) || !recipe.Internal && l.MayStart(person, place, recipe)
}

// vouched reports whether a trusted recipe above a look-up makes the same one
// when it is given no params, with no generated text in between.
func (l *Library) vouched(c *check, found lookup, caller recipes.Origin) bool {
	for _, above := range slices.Backward(found.path) {
		if !above.document.Source.Origin.Trusted() {
			break
		}
		if c.alone[above.document] == nil {
			c.alone[above.document] = l.newCheck(Inventory{Cascade: c.Cascade, tools: c.tools})
			c.alone[above.document].visit(above.document, nil, caller, diag.Pos{})
		}
		if c.alone[above.document].found[refOf(found.document)] != nil {
			return true
		}
	}
	return false
}

// isPlainWorker reports whether a recipe can do no more than Arthur can. Engines
// ask their questions through internal Jeltz recipes, which an operator may replace.
func isPlainWorker(recipe *recipes.Recipe) bool {
	engine, bundled := recipe.Engine.Value, recipe.Origin == recipes.Bundled
	return engine == "ford" && bundled || engine == "jeltz" && (bundled || recipe.Internal)
}

// Admits reports whether a person in a place is within an audience.
func Admits(a recipes.Audience, person port.Person, place port.Place) bool {
	return (len(a.AllowedUsers) == 0 || person.In(a.AllowedUsers)) &&
		(len(a.AllowedChannels) == 0 || slices.Contains(a.AllowedChannels, place.Channel))
}

// NotAdmitted is the refusal for someone outside a recipe's audience.
func NotAdmitted(recipe *recipes.Recipe) *session.Refusal {
	return refuse("%s is limited to certain people or channels. Ask its owner to add you to allowedUsers, or use it in one of its allowedChannels.", markdown.Escape(recipe.Name))
}
