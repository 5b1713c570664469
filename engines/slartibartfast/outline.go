package slartibartfast

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"towel/internal/markdown"
	"towel/internal/prose"
	"towel/internal/yamldoc"
	"towel/recipes"
	"towel/strategies"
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

func outlineStrategy(d *recipes.Document) outline {
	plan, _ := strategies.LoadInline(d.Node.Get("params").Get("strategyPlanYaml"), d.Name) // it has passed its gate
	return outlinePlan(plan, d)
}

func outlineWorkflow(d *recipes.Document) outline {
	plan, _ := strategies.Load(d) // likewise
	return outlinePlan(plan, d)
}

func outlinePlan(plan *strategies.Plan, d *recipes.Document) outline {
	o := outline{description: cmp.Or(d.Node.Get("description").String(), plan.Description)}
	var gates []string
	for _, n := range plan.Nodes {
		o.step(n.Depth(), "**%s**: %s", markdown.Escape(n.Name), strings.Join(sentences(n), " "))
		if n.Checkpoint != nil {
			gates = append(gates, markdown.Escape(n.Name))
		}
	}
	if o.gates = "none of its own."; len(gates) > 0 {
		o.gates = "it waits for a person at " + strings.Join(gates, ", ") + "."
	}
	for _, call := range plan.Tools {
		o.tools = append(o.tools, call.Name.Value)
	}
	return o
}

func sentences(n *strategies.Node) (all []string) {
	say := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	switch {
	case n.Worker != nil && n.Worker.Input.IsZero():
		say("%s works on it.", markdown.CodeSpan(n.Worker.Recipe.Written))
	case n.Worker != nil:
		say("%s is told “%s”", markdown.CodeSpan(n.Worker.Recipe.Written), opening(readable(n.Worker.Input)))
	case n.Tool != nil:
		say("Calls %s.", markdown.CodeSpan(n.Tool.Name.Value))
	case n.Wait > 0:
		say("Waits %s.", n.Wait)
	case n.Loop != nil && n.Loop.Until != nil:
		say("Up to %s, until %s.", counted(n.Loop.MaxIterations, "round"), markdown.CodeSpan(n.Loop.Until.String()))
	case n.Loop != nil:
		say("Up to %s.", counted(n.Loop.MaxIterations, "round"))
	case n.Parallel:
		say("All at once.")
	case len(n.Members) > 0:
		say("In order.")
	}
	if n.Checkpoint != nil {
		say("**Asks for %s:** “%s”", n.Checkpoint.Type, opening(readable(n.Checkpoint.Message)))
	}
	if n.Gate != nil && !slices.ContainsFunc(n.Flags(strategies.Completed), n.Gate.Names) {
		say("Goes on only with %s.", markdown.CodeSpan(n.Gate.String()))
	}
	if n.Undo != nil {
		say("Is undone by %s.", markdown.CodeSpan(n.Undo.Name.Value))
	}
	for _, b := range n.Branches() {
		if move := b.Move(); move != nil {
			say("%s", wayOut(b.Label, move))
		}
	}
	return all
}

// readable puts words in place of a text's references.
func readable(t strategies.Text) string {
	return t.Render(func(ref *strategies.Ref) (any, bool) {
		if ref.Node != nil {
			return "‹from " + ref.Node.Name + "›", true
		}
		return "‹" + strings.Join(ref.Path, ".") + "›", true
	})
}

func wayOut(label string, move *strategies.Action) string {
	where := "ends as failed"
	switch {
	case move.Kind == strategies.JumpToPhase:
		where = "goes to " + markdown.Escape(move.Target.Name)
	case move.Kind == strategies.ContinueLoop:
		where = "goes round again"
	case move.Kind == strategies.ExitLoop:
		where = "leaves the loop"
	case move.OK:
		where = "ends"
	}
	if label == "" {
		return "It " + where + "."
	}
	return fmt.Sprintf("On %s it %s.", markdown.CodeSpan(label), where)
}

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
	for _, key := range []string{"allowedSubTaskRecipes", "availableRecipes", "recipesOnlyViaExpand"} {
		if names := params.Get(key); names.Is(yamldoc.List) {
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
