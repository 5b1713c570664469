// Package engines is the contract between the runtime and the think engines.
//
// An engine decides and does nothing. A Machine takes one Event, changes its
// own state and returns Effects; the runtime commits both together and only
// then performs the effects. Engines do no I/O, read no clock and start no
// goroutines, and they use each other only by starting recipes.
package engines

import (
	"time"

	"towel/internal/diag"
	"towel/internal/yamldoc"
	"towel/recipes"
)

// Engine describes one kind of process.
type Engine struct {
	Name string
	// Prompt is the system prompt of its model calls, ahead of the recipe's.
	Prompt string
	// Tools selects what its models get by default: names, globs and @labels.
	Tools []string
	// Fixed lists params that no caller may override once a recipe sets them.
	Fixed []string
	// Converses says that a finished process takes further Input.
	Converses bool
	// TakesCommands makes the engine's name a chat verb that sends Command.
	TakesCommands bool
	// Check is pure. It must look up every document that a process may need,
	// other than Uses, because a run freezes exactly what its check found.
	Check func(Spec) Report
	// New returns a pointer to an empty state.
	New func() Machine
}

// Registry holds the engines by name.
type Registry map[string]*Engine

// NewRegistry returns a registry of the given engines.
func NewRegistry(all ...*Engine) Registry {
	registry := Registry{}
	for _, engine := range all {
		registry[engine.Name] = engine
	}
	return registry
}

// Machine is an engine's state. It is stored as JSON after each step, and may
// be loaded anew before any step, so unexported fields are only caches.
//
// After a step, a process must have finished or be waiting for some effect.
type Machine interface {
	Step(p *Process, event Event) []Effect
}

// Reporter is a Machine with a checklist. Progress changes nothing; it is
// called only when someone is going to look.
type Reporter interface {
	Progress(p *Process) Progress
}

// Spec is what a process is started from.
type Spec struct {
	Recipe *recipes.Recipe
	// Params are the recipe's, under the caller's. "goal" is the task.
	Params *yamldoc.Node
	// Caller is who supplied the params that the recipe did not.
	Caller recipes.Origin
	// Library is the run's frozen documents, and then the channel's others.
	Library Inventory
}

// Goal returns the task that the process was given.
func (s Spec) Goal() string { return s.Params.Get("goal").String() }

// OriginOf says who wrote a param.
func (s Spec) OriginOf(key string) recipes.Origin {
	if s.Params.Get(key) == s.Recipe.Params.Get(key) {
		return s.Recipe.Origin
	}
	return s.Caller
}

// Inventory is what exists for a process to name.
type Inventory interface {
	recipes.Finder
	// ToolNames lists the tools that plans can call.
	ToolNames() []string
}

// Report is the outcome of a check.
type Report struct {
	Problems diag.List
	// Missing lists what a caller has yet to supply. It fails a start, or opens
	// a form, but is no mistake in a file.
	Missing []Parameter
	// Uses lists the recipes that the process may start. The library checks
	// them in turn, finds recursion, and freezes them with the run.
	Uses []Use
	// Audience is a limit that the process's plan adds to its recipe's.
	Audience recipes.Audience
	// Policies are those of the cards that it may ask, as far as they are known.
	Policies []recipes.Policy
}

// Parameter is a param that a person can be asked for.
type Parameter struct {
	Name        string
	Description string
	Options     []string
}

// Use is a recipe that a process may start, with the params known beforehand.
type Use struct {
	Recipe string
	Params *yamldoc.Node
	Pos    diag.Pos
	// Fallback marks an escalation, which may lead back to a plan above it.
	Fallback bool
}

// Process is what a Machine may know besides its state. It is read-only.
type Process struct {
	Spec
	ID        string
	Run       string // the run's id, as people see it
	Root      bool   // its result goes to the thread, not to a parent
	Requester Actor
	Now       time.Time
	// History is what the process has Remembered since it last Compacted.
	History []Message
	// Memo is for Derived.
	Memo *Memo
}

// Actor is a person as engines know them.
type Actor struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
}

// Progress is a run's checklist.
type Progress struct {
	Steps   []Step
	Actions []Action
}

// Step is a line of a checklist.
type Step struct {
	Label  string `json:"label"`
	Note   string `json:"note,omitempty"`
	Status Status `json:"status"`
	Depth  int    `json:"depth,omitempty"`
	// Child is the key of a running child whose own checklist goes below the step.
	Child string `json:"-"`
}

// Status is the state of a Step.
type Status string

// The states of a step.
const (
	StepPending Status = "pending"
	StepRunning Status = "running"
	StepWaiting Status = "waiting" // for a person
	StepDone    Status = "done"
	StepFailed  Status = "failed"
	StepSkipped Status = "skipped"
)

// Action is a button that sends the process a Command with the given text.
type Action struct {
	Label   string `json:"label"`
	Command string `json:"command"` // a short word
	// Asks, if set, labels a form's one field, in at most 24 ASCII characters.
	// What is written there follows Command, after a space.
	Asks string `json:"asks,omitempty"`
}
