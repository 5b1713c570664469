package library

import (
	"context"
	"maps"
	"slices"
	"strings"

	"towel/bot/port"
	"towel/engines"
	"towel/recipes"
)

// Search returns the listed recipes and plans that a person could start in a
// place, those that match most words of the query first.
func (l *Library) Search(ctx context.Context, place port.Place, person port.Person, query string) []*recipes.Recipe {
	inventory, words := l.At(ctx, place), strings.Fields(strings.ToLower(query))
	var found []*recipes.Recipe
	scores := map[*recipes.Recipe]int{}
	for _, name := range recipes.RunnableNames(inventory) {
		d := recipes.FindRunnable(inventory, name)
		if d == nil {
			continue // the store is failing
		}
		recipe, _ := recipes.Load(d) // a broken one reports itself when it is run
		if !recipe.Listed || recipe.Internal || !Admits(recipe.Audience, person, place) {
			continue
		}
		about := strings.ToLower(strings.Join(append([]string{name, recipe.Title, recipe.Description, recipe.Category}, recipe.Tags...), " "))
		for _, word := range words {
			if strings.Contains(about, word) {
				scores[recipe]++
			}
		}
		if len(words) == 0 || scores[recipe] > 0 {
			found = append(found, recipe)
		}
	}
	slices.SortStableFunc(found, func(a, b *recipes.Recipe) int { return scores[b] - scores[a] })
	return found
}

// Needs returns the params that a caller must give a recipe.
func (l *Library) Needs(ctx context.Context, place port.Place, recipe *recipes.Recipe) []engines.Parameter {
	engine := l.Engines[recipe.Engine.Value]
	if engine == nil {
		return nil
	}
	return engine.Check(specOf(recipe, nil, recipe.Origin, l.At(ctx, place))).Missing
}

// Placed is a document with the channel whose folder it lies in, if any.
type Placed struct {
	*recipes.Document
	Channel string
}

// Schedules returns the operator's schedules, under names that are unique.
func (l *Library) Schedules() map[string]Placed {
	found := map[string]Placed{}
	for channel, cascade := range l.operator.layers() {
		for _, name := range cascade.Names(recipes.Schedules) {
			found[channel+"/"+name] = Placed{cascade.Find(recipes.Schedules, name), strings.TrimPrefix(channel, everywhere)}
		}
	}
	return found
}

// Channels returns the ids of the channels that have folders of their own.
func (l *Library) Channels() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(l.operator.layers())), func(id string) bool { return id == everywhere })
}
