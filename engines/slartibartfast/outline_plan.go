package slartibartfast

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"towel/internal/codec"
	"towel/internal/markdown"
	"towel/internal/prose"
	"towel/recipes"
	"towel/strategies"
)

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
		if n.Checkpoint != nil && n.Checkpoint.Default.Value == "" {
			gates = append(gates, markdown.Escape(n.Name))
		}
	}
	if rules := consequences(plan.Escalation); rules != nil {
		o.step(0, "In any phase: %s", strings.Join(rules, " "))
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
		say("Calls %s.", callInWords(n.Tool))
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
	switch cp := n.Checkpoint; {
	case cp == nil:
	case cp.Default.Value == "":
		say("**Asks for %s:** “%s”", cp.Type, opening(readable(cp.Message)))
	default:
		say("Can answer “%s” by itself, with “%s”.", opening(readable(cp.Message)), opening(cp.Default.Value))
	}
	if n.Gate != nil && !slices.ContainsFunc(n.Flags(strategies.Completed), n.Gate.Names) {
		say("Goes on only with %s.", markdown.CodeSpan(n.Gate.String()))
	}
	if n.Undo != nil {
		say("Is undone by %s.", callInWords(n.Undo))
	}
	return append(all, consequences(n.Branches())...)
}

// standIn is the scope in which each reference reads as where it comes from.
func standIn(ref *strategies.Ref) (any, bool) {
	if ref.Node != nil {
		return "‹from " + ref.Node.Name + "›", true
	}
	return "‹" + strings.Join(ref.Path, ".") + "›", true
}

func readable(t strategies.Text) string { return t.Render(standIn) }

func callInWords(call *strategies.ToolCall) string {
	const most = 200
	args, _ := call.Args.Map(standIn) // every reference is set
	if len(args) == 0 {
		return markdown.CodeSpan(call.Name.Value)
	}
	return markdown.CodeSpan(call.Name.Value + " " + prose.Shorten(string(codec.Encode(args)), most))
}

// consequences says what branches do, other than keep track and talk.
func consequences(branches []*strategies.Branch) (all []string) {
	for _, b := range branches {
		var deeds []string
		for _, action := range b.Actions {
			deeds = append(deeds, deed(action))
		}
		if does := prose.Join(" and ", deeds...); does != "" && b.Label == "" {
			all = append(all, "It "+does+".")
		} else if does != "" {
			all = append(all, fmt.Sprintf("On %s it %s.", markdown.CodeSpan(b.Label), does))
		}
	}
	return all
}

func deed(a *strategies.Action) string {
	switch a.Kind {
	case strategies.Write:
		return "writes " + markdown.CodeSpan(readable(a.Document.Path))
	case strategies.EscalateTo:
		return "runs " + markdown.CodeSpan(a.Worker.Recipe.Written)
	case strategies.RetryWith:
		return "tries again with " + markdown.CodeSpan(cmp.Or(a.Worker.Recipe.Written, "other params"))
	case strategies.JumpToPhase:
		return "goes to " + markdown.Escape(a.Target.Name)
	case strategies.ContinueLoop:
		return "goes round again"
	case strategies.ExitLoop:
		return "leaves the loop"
	case strategies.ExitStrategy:
		return map[bool]string{true: "ends", false: "ends as failed"}[a.OK]
	}
	return ""
}
