package marvin

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"towel/engines"
	"towel/recipes"
)

// A worker asks for help with a line that begins with one of these.
const (
	needsSubtasks = "NEEDS_SUBTASKS"
	needsPerson   = "NEEDS_USER_INPUT"
)

// plea allows for the emphasis that models like to add.
var plea = regexp.MustCompile("(?m)^[ *_`]*(" + needsSubtasks + "|" + needsPerson + ")(?:[*_`]*:[*_`]*|[*_`]*$)\\s*")

const (
	mostRefusals = 2
	refusal      = "That help cannot be had here. Do the task yourself as far as you can, and say what you assumed or left undone."
)

func (s *pass) jobOf(n *node) job {
	j := s.specOf(n).job
	if j.Recipe == "" {
		j.Recipe = s.workers[0]
	}
	return j
}

// canPlead reports whether a recipe can take up its task again after an answer.
func canPlead(recipe *recipes.Recipe) bool { return recipe.Engine.Value == "ford" }

func (s *pass) work(n *node) engines.Effect {
	if n.Worker != "" {
		return engines.Steer{Key: n.key(), Child: n.Worker, Messages: engines.Briefing(s.notes.Read(n.Note))}
	}
	j := s.jobOf(n)
	recipe, start := s.recipe(j.Recipe), engines.Start{Key: n.key(), Recipe: j.Recipe, Goal: s.notes.Read(n.Goal), Params: j.Params, Origin: recipes.Model}
	// Below the root, a model or a document that one may have written had a hand in the task.
	if n == s.Root && s.process.Recipe.Origin.Trusted() {
		start.Origin = s.process.OriginOf("goal")
	}
	if recipe.SeesThread() {
		start.Context = s.notes.Opening(s.Context)
	}
	start.Context = append(start.Context, s.briefing(n, s.notes.Read(n.Note), s.helpOnOffer(n, recipe))...)
	return start
}

func (s *pass) helpOnOffer(n *node, recipe *recipes.Recipe) string {
	var offers []string
	if canPlead(recipe) && s.mayDelegate(n) {
		offers = append(offers, "If your task is too large for one answer, reply only with "+needsSubtasks+": and the parts that others should do first.")
	}
	if canPlead(recipe) && s.allows(questionTask, n.depth()) {
		offers = append(offers, "If you cannot go on without something that only the requester knows, reply only with "+needsPerson+": and your question.")
	}
	return strings.Join(offers, "\n")
}

func (s *pass) mayDelegate(n *node) bool { return s.allows(planTask, n.depth()) && s.canSplit(n) }

func (s *pass) worked(n *node, e engines.ChildEnded) {
	at := plea.FindStringSubmatchIndex(e.Text)
	if at == nil || !canPlead(s.recipe(s.jobOf(n).Recipe)) {
		s.complete(n, e.Text)
		return
	}
	request := strings.TrimSpace(e.Text[:at[0]] + e.Text[at[1]:])
	n.Worker, n.Note = e.Child, s.notes.Keep(cmp.Or(request, s.notes.Read(n.Goal)))
	switch need := e.Text[at[2]:at[3]]; {
	case need == needsSubtasks && s.mayDelegate(n):
		n.Stage = planning
	case need == needsPerson && s.allows(questionTask, n.depth()):
		n.Stage = asking
	default:
		s.refuse(n)
	}
}

func (s *pass) refuse(n *node) {
	n.Stage, n.Note = working, s.notes.Keep(refusal)
	if n.Refusals++; n.Refusals > mostRefusals {
		s.fail(n, "Its worker keeps asking for help that the recipe's limits do not allow.")
	}
}

// gathered goes on from a node whose children are done.
func (s *pass) gathered(n *node) {
	if n.Kind != workerTask {
		n.Stage = done
		return
	}
	results := s.quote(unmerged(n.Children[n.Reported:]))
	n.Stage, n.Note = working, s.notes.Keep("Your task's subtasks are done. Finish it with their results:\n\n"+results)
}

func (s *pass) ask(n *node) engines.Ask {
	card := engines.Card{Type: engines.Feedback, Title: s.process.Recipe.Name + " has a question", Body: s.notes.Read(n.Note)}
	if n.Kind == questionTask {
		card.Body, card.Options = s.notes.Read(n.Goal), s.specOf(n).Options
	}
	if len(card.Options) > 0 {
		card.Type, card.FreeText = engines.Decision, true
	}
	return engines.Ask{Key: n.key(), Card: card}
}

// heard passes on any answer, since not knowing is something to plan around too.
func (s *pass) heard(n *node, answer engines.Answer) {
	who := cmp.Or(answer.By.Name, "The requester")
	said := fmt.Sprintf("%s answered: %s\n%s", who, answer.Value, answer.Reason)
	if answer.Outcome != engines.Decided {
		said = fmt.Sprintf("%s could not answer: %s", who, answer.Reason)
	}
	if said = strings.TrimSpace(said); n.Kind == questionTask {
		s.complete(n, said)
	} else {
		n.Stage, n.Note = working, s.notes.Keep(said)
	}
}

func (s *pass) merge(n *node) engines.Start {
	start := engines.Start{Key: n.key(), Recipe: mergerRecipe, Goal: s.notes.Read(n.Goal), Context: append(s.notes.Opening(s.Context), s.briefing(n)...)}
	if model := s.process.Params.Get("model"); model != nil {
		start.Params = map[string]any{"model": model.Value()}
	}
	return start
}
