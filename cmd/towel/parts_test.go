package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/recipes"
)

func appWith(t *testing.T, settingsFile string) *app {
	a := newApp(t.Context(), settings{Home: t.TempDir()})
	require.NoError(t, os.WriteFile(a.configPath(), []byte(settingsFile), 0o600))
	return a
}

func TestEveryBundledRecipeIsFaultless(t *testing.T) {
	a := appWith(t, "")
	require.NoError(t, a.configure())
	l := a.checker()
	inventory := l.In("any")
	for _, name := range inventory.Names(recipes.Recipes) {
		if name != "schedule" { // it is nothing without its command's params
			require.Empty(t, l.Check(inventory, inventory.Find(recipes.Recipes, name)), name)
		}
	}
}

func TestAnOperatorCannotTakeTheNameOfABuiltInTool(t *testing.T) {
	for _, name := range []string{"doc_write", "process_create", "script_step", "inbox_create", "draft_vet", "web_fetch", "channel_history", "shell"} {
		a := appWith(t, "webFetch: { disabled: true }\ntools: { "+name+": { command: [echo] } }")
		require.ErrorContains(t, a.configure(), "towel.yaml:2:10: the name \""+name+"\" is kept for a built-in tool")
	}
	require.NoError(t, appWith(t, "tools: { deploy: { command: [echo] } }").configure())
}
