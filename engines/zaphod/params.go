package zaphod

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"towel/engines"
	"towel/internal/diag"
	"towel/internal/yamldoc"
	"towel/recipes"
)

const (
	mostHeads       = 10
	mostRounds      = 10
	longestName     = 40
	longestTimeout  = 365 * 24 * 60 * 60
	defaultRounds   = 3
	defaultWords    = 150
	defaultPrompt   = "zaphod-synthesis"
	personaFromFile = "@personas/"
)

type params struct {
	yamldoc.Open
	Pattern        patternName        `yaml:"pattern"`
	Seats          yamldoc.At[[]seat] `yaml:"heads"`
	MaxRounds      yamldoc.At[int]    `yaml:"maxRounds"`
	SessionMode    yamldoc.At[bool]   `yaml:"sessionMode"`
	VotingStrategy votingStrategy     `yaml:"votingStrategy"`
	// HeadWords is how long heads are asked to be. Zero asks nothing.
	HeadWords          yamldoc.At[int] `yaml:"headWords"`
	HeadTimeoutSeconds yamldoc.At[int] `yaml:"headTimeoutSeconds"`
	Drafts             bool            `yaml:"drafts"`

	SynthesisPrompt   string             `yaml:"synthesisPrompt"`
	PromptDocument    yamldoc.At[string] `yaml:"promptDocument"`
	ValidateSynthesis bool               `yaml:"validateSynthesis"`

	systemPrompt string
}

// seat is a head as it is declared.
type seat struct {
	Name           string             `yaml:"name"`
	Recipe         yamldoc.At[string] `yaml:"recipe"`
	Title          string             `yaml:"title"`
	Icon           yamldoc.At[string] `yaml:"icon"`
	Persona        yamldoc.At[string] `yaml:"persona"`
	Model          *yamldoc.Node      `yaml:"model"`
	Params         *yamldoc.Node      `yaml:"params"`
	TimeoutSeconds yamldoc.At[int]    `yaml:"timeoutSeconds"`
	Pos            diag.Pos
}

// paramsOf returns the params with defaults filled in and documents looked up.
// Its warnings say what was cut down to a limit.
func paramsOf(spec engines.Spec, problems *diag.List) *params {
	p := &params{Drafts: true}
	p.MaxRounds.Value, p.HeadWords.Value, p.PromptDocument.Value = defaultRounds, defaultWords, defaultPrompt
	spec.Params.Decode(p, problems)
	p.checkRounds(problems)
	p.checkHeads(spec.Library, problems)
	if p.SessionMode.Value && p.Pattern != council && p.Pattern != "" {
		problems.Errorf(p.SessionMode.Pos, "sessionMode works only with pattern: council")
	}
	if p.HeadWords.Value < 0 {
		problems.Errorf(p.HeadWords.Pos, "headWords must be above 0, or 0 for no limit")
	}
	checkTimeout(p.HeadTimeoutSeconds, problems)
	p.systemPrompt = documentText(spec.Library, recipes.Prompts, p.PromptDocument, problems)
	return p
}

func (p *params) pattern() pattern { return patterns[p.Pattern] }

func (p *params) checkRounds(problems *diag.List) {
	switch rounds := &p.MaxRounds; {
	case p.pattern().check == nil:
		rounds.Value = 1
	case rounds.Value < 1:
		problems.Errorf(rounds.Pos, "maxRounds must be at least 1")
	case rounds.Value > mostRounds:
		problems.Warnf(rounds.Pos, "maxRounds is %d, but at most %d rounds are held", rounds.Value, mostRounds)
		rounds.Value = mostRounds
	}
}

func (p *params) checkHeads(library recipes.Finder, problems *diag.List) {
	heads := &p.Seats
	switch count, fewest := len(heads.Value), p.pattern().fewestHeads; {
	case heads.Set && count == 0:
		problems.Errorf(heads.Pos, "heads is empty; list at least one, with a name and a recipe")
	case heads.Set && count < fewest:
		problems.Errorf(heads.Pos, "%s needs at least %d heads; add one", p.Pattern, fewest)
	case count > mostHeads:
		problems.Warnf(heads.Value[mostHeads].Pos, "there are %d heads, but only the first %d take part", count, mostHeads)
		heads.Value = heads.Value[:mostHeads]
	}
	for i := range heads.Value {
		s := &heads.Value[i]
		s.check(library, problems)
		if s.Name != "" && slices.ContainsFunc(heads.Value[:i], s.clashes) {
			problems.Errorf(s.Pos, "another head is already called %q; rename one", s.Title)
		}
	}
	for i := range heads.Value {
		if s := &heads.Value[i]; s.Icon.Value == "" {
			s.Icon.Value = freeIcon(heads.Value)
		}
	}
}

var shortCode = regexp.MustCompile(`^[a-z0-9_+-]*$`)

// check also fills in the title, and a persona that is named by its file.
func (s *seat) check(library recipes.Finder, problems *diag.List) {
	s.Name, s.Icon.Value = strings.TrimSpace(s.Name), strings.Trim(s.Icon.Value, ": ")
	s.Title = cmp.Or(strings.TrimSpace(s.Title), titleOf(s.Name))
	if s.Name == "" || s.Recipe.Value == "" {
		problems.Errorf(s.Pos, "each head needs a name and a recipe, as in { name: skeptic, recipe: council-member }")
	}
	if max(utf8.RuneCountInString(s.Name), utf8.RuneCountInString(s.Title)) > longestName || strings.ContainsFunc(s.Name+s.Title, unicode.IsControl) {
		problems.Errorf(s.Pos, "a head's name is one line of at most %d characters", longestName)
	}
	if s.Icon.Set && !shortCode.MatchString(s.Icon.Value) {
		problems.Errorf(s.Icon.Pos, "an icon is an emoji's short code, such as owl")
	}
	s.Params = yamldoc.CheckMap("params", s.Params, problems)
	checkTimeout(s.TimeoutSeconds, problems)
	s.Persona.Value = strings.TrimSpace(s.Persona.Value)
	if name, isFile := strings.CutPrefix(s.Persona.Value, personaFromFile); isFile {
		s.Persona.Value = documentText(library, recipes.Personas, yamldoc.At[string]{Value: name, Pos: s.Persona.Pos}, problems)
	}
}

func (s *seat) isCalled(name string) bool {
	name = yamldoc.Fold(name)
	return yamldoc.Fold(s.Name) == name || yamldoc.Fold(s.Title) == name
}

// isWorker reports whether the head's process remembers what it was told.
func (s *seat) isWorker(library recipes.Finder) bool {
	recipe := recipes.Runnable(library, s.Recipe.Value) // starting it reports any mistakes
	return recipe != nil && recipe.Engine.Value == "ford"
}

func (s *seat) clashes(other seat) bool { return s.isCalled(other.Name) || s.isCalled(other.Title) }

// params returns what the head's recipe is started with, or nil.
func (s *seat) params() *yamldoc.Node {
	if s.Model == nil {
		return s.Params
	}
	return s.Params.With(&yamldoc.Node{Kind: yamldoc.Map, Fields: []yamldoc.Field{{Key: "model", Value: s.Model}}})
}

func checkTimeout(seconds yamldoc.At[int], problems *diag.List) {
	if seconds.Value < 0 || seconds.Value > longestTimeout {
		problems.Errorf(seconds.Pos, "a timeout is a number of seconds, up to a year; 0 is none")
	}
}

func documentText(library recipes.Finder, kind recipes.Kind, name yamldoc.At[string], problems *diag.List) string {
	document := library.Find(kind, name.Value)
	if document == nil {
		problems.Errorf(name.Pos, "no %q in %s/%s", name.Value, kind, diag.Suggest(name.Value, library.Names(kind)))
		return ""
	}
	*problems = append(*problems, document.Problems...)
	return strings.TrimSpace(document.Source.Text)
}

// titleOf makes "Cost optimizer" of "cost-optimizer".
func titleOf(name string) string {
	letters := []rune(strings.ReplaceAll(name, "-", " "))
	if len(letters) > 0 {
		letters[0] = unicode.ToTitle(letters[0])
	}
	return string(letters)
}

var icons = [mostHeads]string{"owl", "fox_face", "turtle", "octopus", "bee", "elephant", "dolphin", "penguin", "koala", "butterfly"}

// freeIcon finds one because there are as many icons as there can be heads.
func freeIcon(seats []seat) string {
	return icons[slices.IndexFunc(icons[:], func(icon string) bool {
		return !slices.ContainsFunc(seats, func(s seat) bool { return s.Icon.Value == icon })
	})]
}
