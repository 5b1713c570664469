package recipes

import (
	"slices"

	"towel/internal/diag"
	"towel/internal/yamldoc"
)

// Recipe configures an engine for one job.
type Recipe struct {
	Name        string             `yaml:"name"`
	Title       string             `yaml:"title"`
	Description string             `yaml:"description"`
	Category    string             `yaml:"category"`
	Tags        []string           `yaml:"tags"`
	Engine      yamldoc.At[string] `yaml:"engine,required"`
	Params      *yamldoc.Node      `yaml:"params"`

	PromptPrefix Template   `yaml:"promptPrefix"`
	PromptMode   PromptMode `yaml:"promptMode"`

	AllowedToolsAdd    []yamldoc.At[string] `yaml:"allowedToolsAdd"`
	AllowedToolsRemove []yamldoc.At[string] `yaml:"allowedToolsRemove"`
	Audience

	Locked   bool `yaml:"locked"`   // callers' params are ignored
	Internal bool `yaml:"internal"` // only engines may start it
	Listed   bool `yaml:"listed"`   // shown by the recipes command; true unless set

	Origin Origin
	Pos    diag.Pos
}

// Audience limits who starts a recipe or a plan, and where. Empty means no limit.
type Audience struct {
	AllowedUsers    []string `yaml:"allowedUsers"`
	AllowedChannels []string `yaml:"allowedChannels"`
}

// CheckAudience reports an Audience that is written but empty, which would admit everyone.
func CheckAudience(mapping *yamldoc.Node, problems *diag.List) {
	RefuseEmpty(mapping, problems, "allowedUsers", "allowedChannels")
}

// Placement is the part of a schedule's file that says where and as whom it runs.
type Placement struct {
	// Channel is an id, after "slack:" or "discord:" if both are connected.
	Channel string `yaml:"channel"`
	RunAs   string `yaml:"runAs"`
	Enabled *bool  `yaml:"enabled"`
}

// PromptMode says how promptPrefix meets the engine's own prompt.
type PromptMode string

// The prompt modes.
const (
	Append    PromptMode = "APPEND"
	Overwrite PromptMode = "OVERWRITE"
)

// Choices implements yamldoc.Enum.
func (PromptMode) Choices() []string { return []string{string(Append), string(Overwrite)} }

// foreignKeys are Vancetope's. They load, so that its files do, and do nothing.
var foreignKeys = []string{
	"profiles", "modes", "roles", "triggers", "dataRelayCorrection",
	"allowedToolsDefer", "allowedToolsKeep", "allowedToolsDropFirst",
}

type loaded struct {
	recipe   *Recipe
	problems diag.List
}

// Load reads a recipe. A strategy, a workflow or a schedule loads as the recipe that runs it.
func Load(d *Document) (*Recipe, diag.List) {
	if d.Source.Kind != Recipes {
		return runnerOf(d), d.Problems
	}
	result := Compiled(d, load)
	return result.recipe, result.problems
}

// Runnable returns the recipe by which a name is run, or nil if that is missing or broken.
func Runnable(f Finder, name string) *Recipe {
	if d := FindRunnable(f, name); d != nil {
		if recipe, problems := Load(d); problems.Err() == nil {
			return recipe
		}
	}
	return nil
}

// SeesThread reports whether the recipe's own params let it read the thread.
func (r *Recipe) SeesThread() bool { return SettingsOf(r.Params, new(diag.List)).SeesThread() }

func load(d *Document) loaded {
	r, problems := &Recipe{Listed: true, Origin: d.Source.Origin}, slices.Clone(d.Problems)
	if d.Node != nil {
		for _, field := range d.Node.Fields {
			if slices.Contains(foreignKeys, field.Key) {
				problems.Warnf(field.Pos, "%q has no meaning in Towel and is ignored", field.Key)
			}
		}
		d.Node.Without(func(key string) bool { return slices.Contains(foreignKeys, key) }).Decode(r, &problems)
	}
	r.Name, r.Engine.Value = d.Name, yamldoc.Fold(r.Engine.Value)
	if r.Engine.Set && r.Engine.Value == "" {
		problems.Errorf(r.Engine.Pos, "engine is empty; name one, such as ford")
	}
	CheckAudience(d.Node, &problems)
	if len(r.AllowedToolsAdd) > 0 && !r.Origin.Trusted() {
		problems.Errorf(r.AllowedToolsAdd[0].Pos, "only the operator's recipes can add tools; remove allowedToolsAdd")
	}
	r.Params = yamldoc.CheckMap("params", r.Params, &problems)
	SettingsOf(r.Params, &problems)
	return loaded{r, slices.Clip(problems)}
}

func runnerOf(plan *Document) *Recipe {
	r := &Recipe{
		Name: plan.Name, Description: plan.Node.Get("description").String(),
		Engine: yamldoc.At[string]{Value: "vogon"}, Listed: true, Origin: plan.Source.Origin,
	}
	if plan.Node != nil {
		r.Pos = plan.Node.Pos
	}
	if plan.Source.Kind == Schedules {
		r.Engine.Value, r.Params, r.Internal = "schedule", plan.Node, true
		return r
	}
	key := "strategy"
	if plan.Source.Kind == Workflows {
		key = "workflow"
	}
	name := &yamldoc.Node{Kind: yamldoc.String, Pos: r.Pos, Text: plan.Name}
	r.Params = &yamldoc.Node{Kind: yamldoc.Map, Pos: r.Pos, Fields: []yamldoc.Field{{Key: key, Pos: r.Pos, Value: name}}}
	return r
}
