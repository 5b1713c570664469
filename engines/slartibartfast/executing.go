package slartibartfast

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"towel/engines"
	"towel/internal/markdown"
	"towel/recipes"
)

// execute runs a draft that nobody has seen yet, and so shows it.
func (s *step) execute() {
	if !s.Acted {
		s.emit(engines.Say{Text: s.inWords()})
		s.offerFile(s.Draft.Name)
		s.launch()
		return
	}
	s.offerFile(s.Draft.Name)
	s.card(againKey, engines.Card{
		Type: engines.Approval, Title: "The last try has already had effects or answers. Run the corrected version too?",
		Body: s.inWords(), Yes: "Run it", No: "Don't run it", ButtonsOnly: true,
	})
}

func (s *step) againAnswered(a engines.Answer) {
	if a.Approved() {
		s.launch()
	} else {
		s.finish(Failed, engines.Rejected, "The corrected version was not run.")
	}
}

func (s *step) launch() {
	s.Child, s.ChildOutcome = "", ""
	s.emit(engines.Start{Key: executeKey, Recipe: s.Recipe, Goal: s.task(), Origin: recipes.Model, SeesThread: true, Fresh: true})
}

func (s *step) executed(e engines.ChildEnded) {
	switch s.Child, s.ChildOutcome, s.Outcome = e.Child, e.Outcome, s.notes.Keep(e.Text); {
	case e.Outcome != engines.Done:
		s.FailureReason = markdown.PlainText(e.Text)
		s.finish(Failed, e.Outcome, e.Text)
	case s.shape().authorOnly:
		s.conclude(e.Text)
	default:
		s.enter(ExecutionValidating)
	}
}

func (s *step) expectedDocuments() (paths []string) {
	for _, g := range s.Subgoals {
		if !g.Speculative {
			paths = append(paths, g.Writes...)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// inspect is the third gate: the promised documents exist, and the result is what was asked for.
func (s *step) inspect() { s.call(inspectKey, ReadTool, Reading{Paths: s.expectedDocuments()}) }

const shortestDocument = 200

func (s *step) inspected(reading Reading) {
	g, b := newGate("documents"), s.newBrief()
	criteria := s.wanted()
	b.add("criteria", lines(criteria, Criterion.line))
	b.add("plan-that-ran", s.Draft.Text)
	b.add("result", cmp.Or(excerpt(s.notes.Read(s.Outcome)), "(none)"))
	for _, path := range reading.Paths {
		text, exists := reading.Texts[path]
		if length := utf8.RuneCountInString(strings.TrimSpace(text)); !exists {
			g.fail("documents", "The run did not save %s. Have a step save it under exactly that path.", path)
		} else if length < shortestDocument {
			g.fail("documents", "%s has only %d characters, and needs %d or more. Have its step write it in full.", path, length, shortestDocument)
		}
		b.add("document", path+"\n\n"+excerpt(text))
	}
	if s.Acted = reading.Acted; g.problems() != "" {
		s.sendBack(g)
		return
	}
	if s.callsLeft() == 0 {
		s.judged(engines.ChildEnded{Result: engines.Fail("The run has no model call left.").Result})
		return
	}
	unmet := anObject("criterion", oneOf(idsOf(criteria)...), "reason", aText)
	s.ask(engines.Start{Key: judgeKey, Recipe: judge, Goal: b.text()}, anObject("findings", aText, "unmet", suchAs(aList(unmet, 0, len(criteria)), none)))
}

func excerpt(text string) string {
	const most = 20_000
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	return fmt.Sprintf("%.*s\n[The rest is left out here, and is not missing.]", most, text)
}

type judgement struct {
	Unmet []struct {
		Criterion string `json:"criterion"`
		Reason    string `json:"reason"`
	} `json:"unmet"`
}

func (s *step) judged(e engines.ChildEnded) {
	if e.Outcome != engines.Done {
		s.aside("The result could not be held against the request. " + e.Text)
		s.conclude(s.notes.Read(s.Outcome))
		return
	}
	g := newGate("documents", "content")
	for _, unmet := range decode[judgement](e.Data).Unmet {
		g.fail("content", "The plan ran, and %s is not met: %s", unmet.Criterion, unmet.Reason)
	}
	if s.Report = g; g.problems() == "" {
		s.conclude(s.notes.Read(s.Outcome))
	} else {
		s.sendBack(g)
	}
}

// sendBack posts the result first, since a model's verdict on it may be wrong.
func (s *step) sendBack(g gate) {
	if result := s.notes.Read(s.Outcome); result != "" {
		s.emit(engines.Say{Text: result})
	}
	s.aside("That falls short of the request. " + markdown.Escape(g.problems()))
	s.passes(g, Proposing)
}
