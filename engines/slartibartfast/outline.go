package slartibartfast

import (
	"fmt"
	"slices"
	"strings"

	"towel/internal/markdown"
	"towel/internal/prose"
	"towel/internal/yamldoc"
	"towel/recipes"
)

// outline is what a plan does. Its steps and gates are Markdown.
type outline struct {
	description string
	steps       []string
	gates       string
	tools       []string
}

func (o *outline) step(depth int, format string, args ...any) {
	o.steps = append(o.steps, strings.Repeat("  ", depth)+"- "+fmt.Sprintf(format, args...))
}

// opening returns the start of a text, as one line of Markdown.
func opening(text string) string {
	const most = 140
	return markdown.Escape(prose.Shorten(strings.TrimSpace(text), most))
}

func code(n *yamldoc.Node) string { return markdown.CodeSpan(n.String()) }

func outlineCouncil(d *recipes.Document) outline {
	o, params := outline{description: d.Node.Get("description").String()}, d.Node.Get("params")
	o.step(0, "These heads meet as a %s:", code(params.Get("pattern")))
	for _, head := range params.Get("heads").Items {
		o.step(1, "**%s** (%s) %s", markdown.Escape(head.Get("name").String()), code(head.Get("recipe")), opening(head.Get("persona").String()))
	}
	o.step(0, "One answer is made of what they say. %s", opening(params.Get("synthesisPrompt").String()))
	return o
}

func outlineTree(d *recipes.Document) outline {
	o, params := outline{description: d.Node.Get("description").String()}, d.Node.Get("params")
	o.step(0, "A planner is told “%s”", opening(d.Node.Get("promptPrefix").String()))
	root := params.Get("rootTaskSpec")
	for _, names := range []*yamldoc.Node{
		params.Get("allowedSubTaskRecipes"), params.Get("availableRecipes"), params.Get("recipesOnlyViaExpand"),
		root.Get("recipe"), root.Get("childTemplate").Get("recipe"),
	} {
		if names.Is(yamldoc.List) {
			o.step(0, "It can give tasks to %s.", joined(names.Items, code))
		} else if names != nil {
			o.step(0, "It can give tasks to %s.", code(names))
		}
	}
	return o
}

func outlineLoop(d *recipes.Document) outline {
	o, params := outline{description: d.Node.Get("description").String()}, d.Node.Get("params")
	o.step(0, "The goal is split into items, and %s does each.", code(params.Get("doRecipe")))
	for _, feature := range params.Get("features").Fields {
		if command := feature.Value.Get("command"); command != nil {
			o.step(0, "%s: %s", feature.Key, code(command))
			o.tools = append(o.tools, "shell")
		} else if recipe := feature.Value.Get("recipe"); recipe != nil {
			o.step(0, "%s: %s", feature.Key, code(recipe))
		}
	}
	return o
}

func outlineScript(d *recipes.Document) outline {
	header := recipes.ScriptOf(d)
	o := outline{description: header.Description, tools: slices.Clone(header.AllowTools)}
	o.step(0, "%s of JavaScript, with no model in charge.", counted(strings.Count(d.Source.Text, "\n"), "line"))
	if header.AllowTools == nil {
		o.step(0, "It may call any tool that a worker has.")
	}
	for _, tool := range header.RequiresTools {
		o.tools = append(o.tools, tool.Value)
	}
	return o
}
