package benjy

import (
	"cmp"
	"strings"

	"towel/engines"
	"towel/internal/diag"
	"towel/internal/yamldoc"
	"towel/recipes"
)

// highestCap keeps minutes and sums far from overflowing.
const highestCap = 1_000_000

type params struct {
	yamldoc.Open
	DoRecipe   yamldoc.At[string]     `yaml:"doRecipe"`
	TaskTypes  yamldoc.At[[]taskType] `yaml:"taskTypes"`
	Features   features               `yaml:"features"`
	WorkTarget struct {
		Kind workKind `yaml:"kind"`
	} `yaml:"workTarget"`

	MaxInitialItems     bound `yaml:"maxInitialItems"`
	MaxItemAttempts     bound `yaml:"maxItemAttempts"`
	MaxReflectNo        bound `yaml:"maxReflectNo"`
	MaxStagnation       bound `yaml:"maxStagnation"`
	MaxWallclockMinutes bound `yaml:"maxWallclockMinutes"`
	MaxToolCalls        bound `yaml:"maxToolCalls"`
	// MaxTokens is for the whole run. Zero is no cap.
	MaxTokens int64 `yaml:"maxTokens"`
}

func paramsOf(spec engines.Spec, problems *diag.List) *params {
	p := &params{MaxInitialItems: 5, MaxItemAttempts: 3, MaxReflectNo: 3, MaxStagnation: 15, MaxWallclockMinutes: 30, MaxToolCalls: 15}
	spec.Params.Decode(p, problems)
	if !p.TaskTypes.Set {
		p.TaskTypes.Value = []taskType{info, coding, planning, analysis}
	} else if len(p.TaskTypes.Value) == 0 {
		problems.Errorf(p.TaskTypes.Pos, "taskTypes is empty; list some, or remove the key to allow all")
	}
	if p.DoRecipe.Value == "" {
		problems.Errorf(cmp.Or(p.DoRecipe.Pos, spec.Recipe.Pos), "params.doRecipe is missing; name the worker for each item, such as benjy-do-coding")
	}
	if !p.Features.Interpret.isOn() {
		problems.Errorf(cmp.Or(p.Features.Pos, spec.Recipe.Pos), "params.features needs interpret, as in interpret: { recipe: benjy-interpret }")
	}
	return p
}

// bound is a cap that is counted.
type bound int

// DecodeYAML implements yamldoc.Decoder.
func (b *bound) DecodeYAML(n *yamldoc.Node, problems *diag.List) {
	if n.Decode((*int)(b), problems); *b < 1 || *b > highestCap {
		problems.Errorf(n.Pos, "a cap is a number from 1 to %d", highestCap)
	}
}

// taskType chooses what follows each doer.
type taskType string

const (
	info     taskType = "info"     // nothing
	coding   taskType = "coding"   // the check command, and an evaluation
	planning taskType = "planning" // an evaluation
	analysis taskType = "analysis" // an evaluation
)

// Choices implements yamldoc.Enum.
func (taskType) Choices() []string {
	return []string{string(info), string(coding), string(planning), string(analysis)}
}

// workKind is where the work is done. There is only the run's working directory.
type workKind string

// Choices implements yamldoc.Enum.
func (workKind) Choices() []string { return []string{"WORK"} }

type features struct {
	Interpret  helper  `yaml:"interpret"`
	Route      helper  `yaml:"route"`
	Check      checker `yaml:"check"`
	Evaluate   helper  `yaml:"evaluate"`
	Reflect    helper  `yaml:"reflect"`
	Escalation helper  `yaml:"escalation"`
	Pos        diag.Pos
}

// helper is a recipe that Benjy starts.
type helper struct{ Recipe yamldoc.At[string] }

// DecodeYAML implements yamldoc.Decoder.
func (h *helper) DecodeYAML(n *yamldoc.Node, problems *diag.List) {
	var feature struct {
		Recipe yamldoc.At[string] `yaml:"recipe"`
	}
	decodeFeature(n, "recipe", &feature, problems)
	h.Recipe = feature.Recipe
}

func (h helper) isOn() bool { return h.Recipe.Value != "" }

// load returns nil if the recipe is missing or broken.
func (h helper) load(library recipes.Finder) *recipes.Recipe {
	return recipes.Runnable(library, h.Recipe.Value)
}

type checker struct {
	Command yamldoc.At[string] `yaml:"command"`
}

// DecodeYAML implements yamldoc.Decoder.
func (c *checker) DecodeYAML(n *yamldoc.Node, problems *diag.List) {
	type fields checker
	decodeFeature(n, "command", (*fields)(c), problems)
}

// decodeFeature reads false, or a mapping that has a text under its one key.
func decodeFeature(n *yamldoc.Node, key string, into any, problems *diag.List) {
	if n.Is(yamldoc.Map) {
		n.Decode(into, problems)
	}
	if strings.TrimSpace(n.Get(key).String()) == "" && !strings.EqualFold(n.String(), "false") {
		problems.Errorf(n.Pos, "write { %s: … } to turn this feature on, or false to turn it off", key)
	}
}
