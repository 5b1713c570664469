package authoring

import (
	"context"
	"slices"
	"strings"

	"towel/bot/documents"
	"towel/bot/tools"
	"towel/engines/slartibartfast"
	"towel/internal/prose"
	"towel/recipes"
)

// Bounds on what a model is told.
const (
	mostRecipes, mostTools = 60, 60
	longestDescription     = 200
	longestSchema          = 1000
)

func (j *job) survey(ctx context.Context, _ struct{}) (survey slartibartfast.Survey, err error) {
	// Those that the request speaks of come first.
	found := slices.Concat(j.Library.Search(ctx, j.Place, j.Requester, j.spec.Goal()), j.Library.Search(ctx, j.Place, j.Requester, ""))
	for _, recipe := range found {
		offered := slices.ContainsFunc(survey.Recipes, func(o slartibartfast.Offer) bool { return o.Name == recipe.Name })
		if len(survey.Recipes) < mostRecipes && !offered && recipe.Engine.Value != slartibartfast.Engine.Name && j.Library.MayName(j.Requester, j.Place, recipe) {
			survey.Recipes = append(survey.Recipes, j.offer(ctx, recipe))
		}
	}
	for _, each := range j.planTools() {
		if len(survey.Tools) < mostTools {
			survey.Tools = append(survey.Tools, slartibartfast.Offer{
				Name: each.Name, Description: prose.Shorten(each.Description, longestDescription),
				Takes: prose.Shorten(string(each.Schema), longestSchema), Asks: each.Visits != nil || !each.ReadOnly && !each.PreApproved,
			})
		}
	}
	survey.Saved, err = documents.Generated{Store: j.Store}.Names(ctx, j.Place, recipes.Recipes)
	return survey, err
}

func (j *job) offer(ctx context.Context, recipe *recipes.Recipe) slartibartfast.Offer {
	var needs []string
	for _, p := range j.Library.Needs(ctx, j.Place, recipe) {
		if p.Name != "goal" {
			needs = append(needs, "params."+p.Name)
		}
	}
	return slartibartfast.Offer{Name: recipe.Name, Description: prose.Shorten(recipe.Description, longestDescription), Takes: strings.Join(needs, ", ")}
}

// planTools returns those that the requester's generated plans can call.
func (j *job) planTools() []tools.Tool {
	return slices.DeleteFunc(slices.Clone(j.usable), func(each tools.Tool) bool { return !slices.Contains(each.Labels, tools.Worker) })
}
