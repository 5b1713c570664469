package slartibartfast

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"towel/engines"
)

const (
	// mostPassages bounds what one run pays to have read.
	mostPassages = 300
	// mostClaims bounds what a model is shown. Those nearest to the request are kept.
	mostClaims = 120
)

// The kinds of claim that a subgoal can rest on. The others are OPINION and OUTDATED.
const (
	fact    = "FACT"
	example = "EXAMPLE"
)

var findingsSchema = anObject("claims", aList(
	anObject("text", aText, "classification", oneOf(fact, example, "OPINION", "OUTDATED"), "rationale", anyText), 0, 20))

func (s *step) gather() { s.call(gatherKey, GatherTool, Selection{First: s.shape().manualName()}) }

// gathered has all unread passages classified at once. Their findings go to the
// store and are gathered again, so the state never holds them all.
func (s *step) gathered(passages []Passage) {
	leftOut := max(len(passages)-mostPassages, 0)
	passages = passages[:len(passages)-leftOut]
	if s.Status == Gathering {
		s.Status, s.At, s.Iterations = Classifying, Gathering, append(s.Iterations, Iteration{Phase: Classifying, At: s.p.Now})
		if s.classify(passages); len(s.Reading) > 0 {
			return
		}
	}
	if leftOut += s.takeEvidence(passages); leftOut > 0 {
		s.aside(fmt.Sprintf("%s could not be read and had no say in this plan. manualPaths narrows them.", counted(leftOut, "manual")))
	}
	s.enter(Decomposing)
}

func (s *step) classify(passages []Passage) {
	s.Reading = map[string]string{}
	for _, passage := range passages {
		if passage.Findings == nil {
			var b brief
			b.add("manual", passage.Text)
			s.emit(engines.Start{Key: classifyKey + "/" + passage.Path, Recipe: Classifier, Goal: b.text(), Params: map[string]any{"schema": findingsSchema}})
			s.Reading[passage.Path] = passage.Hash
		}
	}
}

func (s *step) classified(path string, e engines.ChildEnded) {
	if e.Outcome != engines.Done {
		s.doneWith(path)
		return
	}
	s.call(keepKey+"/"+path, KeepTool, Passage{Hash: s.Reading[path], Findings: append([]Finding{}, decode[Passage](e.Data).Findings...)})
}

func (s *step) doneWith(path string) {
	if delete(s.Reading, path); len(s.Reading) == 0 {
		s.gather()
	}
}

// takeEvidence counts the request as a source, so that doing as asked is no guess.
func (s *step) takeEvidence(passages []Passage) (unread int) {
	s.Sources, s.Claims = nil, nil
	request := s.addSource(Passage{Path: "the request"}, "It says what is wanted.")
	for _, c := range s.wanted() {
		s.addClaim(request, Finding{Text: "The requester wants this: " + c.Text, Kind: fact})
	}
	type candidate struct {
		Finding
		source string
		shared int
	}
	var candidates []candidate
	topic := keywords(s.UserDescription + " " + s.Goal.Framed + " " + lines(s.AcceptanceCriteria, Criterion.line))
	for i, passage := range passages {
		if passage.Findings == nil {
			unread++
			continue
		}
		why := "It is one of the team's manuals."
		if i == 0 {
			why = "It says what a " + s.shape().noun + " can do."
		}
		source := s.addSource(passage, why)
		for _, finding := range passage.Findings {
			candidates = append(candidates, candidate{finding, source, relevance(topic, finding.Text)})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return b.shared - a.shared })
	for _, c := range candidates[:min(len(candidates), mostClaims)] {
		s.addClaim(c.source, c.Finding)
	}
	return unread
}

func (s *step) addSource(passage Passage, why string) (id string) {
	i := slices.IndexFunc(s.Rationales, func(r Rationale) bool { return r.Text == why })
	if i < 0 {
		i = len(s.Rationales)
		s.because(why)
	}
	id = nextID("ev", s.Sources)
	s.Sources = append(s.Sources, Source{ID: id, Path: passage.Path, Hash: passage.Hash, RationaleID: s.Rationales[i].ID})
	return id
}

func (s *step) addClaim(source string, f Finding) {
	claim := Claim{ID: nextID("cl", s.Claims), SourceID: source, Text: f.Text, Kind: f.Kind}
	if f.Kind != fact {
		claim.RationaleID = s.because(cmp.Or(f.Rationale, "No reason was given."))
	}
	s.Claims = append(s.Claims, claim)
}

// keywords returns the beginnings of a text's longer words, which do for stems.
func keywords(text string) []string {
	const shortest, stem = 4, 5
	var stems []string
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if len(word) >= shortest {
			stems = append(stems, fmt.Sprintf("%.*s", stem, word))
		}
	}
	slices.Sort(stems)
	return slices.Compact(stems)
}

// relevance counts the keywords that a text shares with a topic.
func relevance(topic []string, text string) (shared int) {
	for _, word := range keywords(text) {
		if _, found := slices.BinarySearch(topic, word); found {
			shared++
		}
	}
	return shared
}
