// Package manuals lets models read the manuals of the library.
package manuals

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"towel/bot/library"
	"towel/bot/port"
	"towel/bot/tools"
	"towel/internal/diag"
	"towel/internal/prose"
	"towel/recipes"
)

const longestTitle = 100

// Tools returns manual_list and manual_read.
func Tools(l *library.Library) []tools.Tool {
	r := reader{l}
	return []tools.Tool{
		tools.Reader(tools.Spec("manual_list", "Lists the team's manuals.", ""), r.list),
		tools.Reader(tools.Spec("manual_read", "Reads a manual.", `"name":{"type":"string"},"offset":{"type":"integer"}`, "name"), r.read),
	}
}

type reader struct{ library *library.Library }

// Within returns the names of the team's manuals that some manualPaths admit.
// With none written, that is all of them.
func Within(inventory recipes.Finder, paths []string) []string {
	return slices.DeleteFunc(inventory.Names(recipes.Manuals), func(name string) bool {
		return strings.HasPrefix(name, recipes.ShapeManuals) ||
			len(paths) > 0 && !slices.ContainsFunc(paths, func(path string) bool { return covers(path, name) })
	})
}

func (r reader) within(call port.ToolCall) (recipes.Finder, []string) {
	inventory := r.library.In(call.Place.Channel)
	return inventory, Within(inventory, call.Settings.ManualPaths)
}

// covers takes the path of a manual or of a folder, with or without manuals/.
func covers(path, name string) bool {
	path = strings.Trim(recipes.NewRef(recipes.Manuals, path).Name, "/")
	return path == "" || path == string(recipes.Manuals) || strings.HasPrefix(name+"/", path+"/")
}

func (r reader) list(_ context.Context, call port.ToolCall, _ struct{}) (port.ToolResult, error) {
	inventory, names := r.within(call)
	var text strings.Builder
	for _, name := range names {
		title, _, _ := strings.Cut(strings.TrimLeft(inventory.Find(recipes.Manuals, name).Source.Text, "#- \t\n"), "\n")
		fmt.Fprintf(&text, "%s: %s\n", name, prose.Shorten(title, longestTitle))
	}
	return port.ToolResult{Text: cmp.Or(text.String(), "There are none.")}, nil
}

type readArgs struct {
	Name   string
	Offset int
}

func (r reader) read(_ context.Context, call port.ToolCall, args readArgs) (port.ToolResult, error) {
	inventory, names := r.within(call)
	name := recipes.NewRef(recipes.Manuals, args.Name).Name
	manual := inventory.Find(recipes.Manuals, args.Name)
	if !slices.Contains(names, name) {
		return tools.Failure("There is no manual %.80q%s", args.Name, diag.Suggest(name, names)), nil
	}
	return tools.Page(call, manual.Source.Text, args.Offset), manual.Problems.Err()
}
