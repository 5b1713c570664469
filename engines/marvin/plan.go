package marvin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"towel/engines"
	"towel/internal/codec"
	"towel/internal/diag"
	"towel/internal/markdown"
	"towel/internal/yamldoc"
	"towel/recipes"
)

const planningRules = `Use as few tasks as do the job well. Write each goal so that someone who has not seen this plan could act on it.
The result of the whole is that of its last AGGREGATE or, without one, all the results in order.`

var kindGuides = map[kind]string{
	workerTask:    "a recipe does the goal. taskSpec.recipe names it.",
	planTask:      "the goal is broken up in its turn, once its time has come. Only for what is too large for one worker.",
	expandTask:    "one worker for each item of the Markdown list in the document at taskSpec.documentRef.path, which must exist by then. taskSpec.childTemplate gives the workers' recipe, goal and recipeParams, in which {{ item.text }} and {{ index1 }} stand for the item and its number. With taskSpec.treeMode RECURSIVE, nested items get workers too.",
	questionTask:  "the goal is a question for the requester, with any taskSpec.options to choose from. Only for what nobody else can know.",
	aggregateTask: "merges the results of the tasks before it, as the goal says.",
}

var orderGuides = map[order]string{
	sequential: "The tasks run in order, and each sees the results before it.",
	parallel:   "The tasks run at once and do not see each other's results; only an AGGREGATE waits for those before it.",
	"":         "The tasks run in order, and each sees the results before it. If none but an AGGREGATE needs those, set executionMode to PARALLEL.",
}

// canSplit reports whether the limits let a node have more children.
func (s *pass) canSplit(n *node) bool {
	return s.room() > 0 && n.depth() < s.MaxDepth.Value && len(s.openingKinds(n.depth()+1)) > 0
}

// leaveWhole has one worker do what there is no room to split.
func (s *pass) leaveWhole(n *node) {
	switch n.Draft = 0; {
	case n.Kind == workerTask:
		s.refuse(n)
	case s.allows(workerTask, n.depth()):
		n.Kind, n.Stage, n.Spec = workerTask, working, 0
	default:
		s.fail(n, fmt.Sprintf("The tree is full at %d tasks. Narrow the goal, or raise maxTreeNodes.", s.MaxNodes.Value))
	}
}

func (s *pass) plan(n *node) engines.Start {
	depth := n.depth() + 1
	parts := []string{"Break this goal into tasks:\n" + s.notes.Read(n.Goal)}
	if n.Kind == workerTask {
		parts = append(parts, "A worker has begun on it, and will finish it with the results of these tasks. It asks for:\n"+s.notes.Read(n.Note))
	}
	parts = append(parts, planningRules+"\n"+orderGuides[s.Order], s.kindGuide(depth), s.recipeGuide())
	return engines.Start{
		Key: n.key(), Recipe: plannerRecipe, Goal: strings.Join(parts, "\n\n"), Context: append(s.notes.Opening(s.Context), s.briefing(n)...),
		Params: map[string]any{
			"schema": string(codec.Encode(s.planSchema(depth, s.room()))), "maxAttempts": s.MaxCorrections.Value + 1, "draft": s.notes.Read(n.Draft),
		},
	}
}

func (p *params) kindGuide(depth int) string {
	lines := []string{"The kinds of task:"}
	for _, k := range p.kindsAt(depth) {
		lines = append(lines, fmt.Sprintf("- %s: %s", k, kindGuides[k]))
	}
	return strings.Join(lines, "\n")
}

func (s *pass) recipeGuide() string {
	lines := []string{"The recipes:"}
	for _, name := range s.itemWorkers {
		line := "- " + name + ": " + cmp.Or(strings.TrimSpace(s.recipe(name).Description), "(no description)")
		if !slices.Contains(s.workers, name) {
			line += " Only in a childTemplate."
		}
		if names := s.RequiredParams[name].Value; len(names) > 0 {
			line += " A childTemplate must give it the recipeParams " + strings.Join(names, ", ") + "."
		}
		if names := s.AllowedParams[name].Value; len(names) > 0 {
			line += " It may be given the recipeParams " + strings.Join(names, ", ") + "."
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// recipe returns one that the check has found and the run has frozen.
func (s *pass) recipe(name string) *recipes.Recipe {
	return recipes.Runnable(s.process.Library, name)
}

type plan struct {
	Children []task `yaml:"children"`
	Order    order  `yaml:"executionMode"`
}

// readPlan goes by way of plain data, as the validator does. Decoding straight
// into a struct would merge repeated keys, and so let in what was never checked.
func readPlan(data []byte) (p plan, err error) {
	var plain any
	if err := codec.Decode(data, &plain); err != nil {
		return p, err
	}
	var problems diag.List
	yamldoc.From(plain).Decode(&p, &problems)
	return p, problems.Err()
}

func (s *pass) planned(n *node, data []byte) {
	p, err := readPlan(data)
	switch n.Draft = 0; {
	case err != nil:
		s.fail(n, "Its plan could not be read: "+markdown.Escape(err.Error()))
	case len(p.Children) > s.room():
		n.Draft = s.notes.Keep(string(data))
	default:
		children := make([]*node, len(p.Children))
		for i, t := range p.Children {
			children[i] = s.newNode(t)
		}
		s.adopt(n, children, p.Order)
	}
}
