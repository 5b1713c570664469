package slartibartfast

import (
	"fmt"
	"slices"
	"strings"

	"towel/internal/markdown"
	"towel/internal/prose"
	"towel/recipes"
)

// inWords describes a draft. All but its description is read from what its
// loader made of it, so a model cannot say one thing and have written another.
func (s *step) inWords() string {
	o := s.shape().outline(s.document())
	paragraphs := []string{fmt.Sprintf("**%s**, a %s. %s", s.Draft.Name, s.shape().noun, markdown.Escape(strings.TrimSpace(o.description))), strings.Join(o.steps, "\n")}
	add := func(heading, text string) {
		if text != "" {
			paragraphs = append(paragraphs, strings.Replace("**"+heading+"** "+text, " \n", "\n", 1))
		}
	}
	add("Gates:", o.gates)
	slices.Sort(o.tools)
	add("Tools:", prose.Join(". ", joined(slices.Compact(o.tools), func(tool string) string {
		if slices.Contains(s.Asking, tool) {
			return markdown.CodeSpan(tool) + " (asks before each call)"
		}
		return markdown.CodeSpan(tool)
	}), "Its workers have their usual ones, with their usual cards."))
	add("The request, as understood:", markdown.Escape(s.Goal.Framed))
	add("It assumes:", s.assumptions(true))
	add("It does not assume:", s.assumptions(false))
	if s.Rehearsed > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("Rehearsed on %s, without effects.", counted(s.Rehearsed, "path")))
	}
	if s.p.Root && (s.SavedAs != "" || len(s.Needs) > 0) {
		paragraphs = append(paragraphs, s.howToUse())
	}
	return strings.Join(paragraphs, "\n\n")
}

// assumptions lists those that were accepted, with the guesses among the subgoals, or those that were not.
func (s *step) assumptions(accepted bool) (list string) {
	for _, c := range s.Goal.Assumed {
		if slices.Contains(s.AcceptanceCriteria, c) == accepted {
			list += "\n- " + markdown.Escape(c.Text)
		}
	}
	for _, g := range s.Subgoals {
		if g.Speculative && accepted {
			list += "\n- That this is wanted: " + markdown.Escape(g.Text)
		}
	}
	return list
}

func (s *step) howToUse() string {
	arguments := " GOAL"
	for _, name := range slices.Backward(s.Needs) {
		arguments = " " + name + "=…" + arguments
	}
	if s.SavedAs == "" {
		return "Run it with " + markdown.CodeSpan("//run "+s.Recipe+arguments) + "."
	}
	saved := fmt.Sprintf("Saved as **%s** in this channel. Run it with %s, ask Arthur for it, or use %s.",
		s.SavedAs, markdown.CodeSpan("//run "+s.SavedAs+arguments), markdown.CodeSpan("//schedule WHEN "+s.SavedAs+arguments))
	if strings.Contains(s.Draft.Text, recipes.Buckets+"/") {
		return saved + " It names recipes that were written for it, which only this channel has."
	}
	return saved + " The file can go in the operator's " + markdown.CodeSpan(string(s.shape().kind)+"/") + "."
}

func joined[T any](items []T, word func(T) string) string {
	return strings.ReplaceAll(lines(items, word), "\n", ", ")
}

func listed(ids []string) string {
	if len(ids) == 0 {
		return "nothing"
	}
	return strings.Join(ids, ", ")
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
