package recipes_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"towel/internal/diag"
	"towel/recipes"
)

func documents(name, text string) []*recipes.Document {
	return (&recipes.Source{Kind: recipes.Recipes, Name: name, Path: name + ".yaml", Origin: recipes.Operator, Text: text}).Documents()
}

func load(text string) (*recipes.Recipe, diag.List) { return recipes.Load(documents("r", text)[0]) }

func TestARecipeIsNamedByItsKeyOrElseByItsFile(t *testing.T) {
	for text, want := range map[string][]string{
		"engine: ford":                         {"team/file"},
		"name: own\nengine: ford":              {"team/own"},
		"- {name: first}\n- {name: ' second'}": {"team/first", "team/second"},
	} {
		var names []string
		for _, d := range documents("team/file", text) {
			names = append(names, d.Name)
		}
		require.Equal(t, want, names)
	}
}

func TestNamesAreFoundAsPeopleWriteThem(t *testing.T) {
	layer := recipes.Layer{}
	layer.Add(documents("Team/Review", "engine: ford")...)
	for _, name := range []string{"team/review", " TEAM/Review ", "recipes/team/review", "_vance/recipes/team/review.yaml"} {
		require.NotNil(t, recipes.FindRunnable(recipes.Cascade{layer}, name), name)
	}
	require.Nil(t, recipes.FindRunnable(recipes.Cascade{layer}, "strategies/team/review"))
}

func TestMetadataAndForeignKeysLoad(t *testing.T) {
	recipe, problems := load("_shared: &shared {seed: 1}\n$schema: x\nengine: FORD\npromptMode: overwrite\nprofiles: {web: {}}\nparams: {<<: *shared, anything: goes}\n")
	require.Len(t, problems, 1)
	require.Equal(t, `r.yaml:5:1: warning: "profiles" has no meaning in Towel and is ignored`, problems[0].String())
	require.Equal(t, "ford", recipe.Engine.Value)
	require.Equal(t, recipes.Overwrite, recipe.PromptMode)
	require.True(t, recipe.Listed)
	require.Equal(t, map[string]any{"seed": 1.0, "anything": "goes"}, recipe.Params.Value())
}

func TestMistakesInARecipe(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "1:1: expected a mapping of keys and values, or a list of named mappings",
		"- engine: ford":                         "1:3: each entry of a list needs a name; add name: …",
		"- ford":                                 "1:3: each entry of a list needs a name; add name: …",
		"description: x":                         `1:1: "engine" is missing; add it here`,
		`engine: ""`:                             `1:9: engine is empty; name one, such as ford`,
		"engine: ford\nalowedUsers: [admin]":     `2:1: unknown key "alowedUsers"; did you mean "allowedUsers"?`,
		"engine: ford\nallowedUsers: []":         `2:15: allowedUsers is empty; fill it in, or remove the key to do without that limit`,
		"engine: ford\nallowedChannels: #deploy": `2:17: allowedChannels is empty; fill it in, or remove the key to do without that limit`,
		"engine: ford\nparams: [x]":              "2:9: params must be a mapping of names and values",
		"engine: ford\nparams: {maxTokens: -1}":  "2:21: maxTokens must be above 0",
		"engine: ford\nparams: {thinking: much}": `2:20: expected one of off, minimal, low, medium, high, found "much"`,
	} {
		_, problems := load(text)
		require.EqualError(t, problems.Err(), "r.yaml:"+want, text)
	}
}

func TestModelsFormOneFallbackChain(t *testing.T) {
	recipe, problems := load("engine: ford\nparams: {model: 'default:deep, openai:large,', fallbackModels: [default:fast], inheritContext: NONE}")
	settings := recipes.SettingsOf(recipe.Params, &problems)
	require.Empty(t, problems)
	require.Equal(t, []string{"default:deep", "openai:large", "default:fast"}, settings.Models())
	require.False(t, settings.SeesThread())
}
