package engines

import (
	"encoding/json"
	"time"

	"towel/recipes"
)

// Effect is something that a process wants done.
//
// An effect with a Key is answered by exactly one event with that Key, unless
// it is cancelled. Keys are the process's own; reusing one that is still
// pending cancels the earlier effect and drops its result.
type Effect interface{ isEffect() }

// CallModel sends the process's history, and then Messages, to the model that
// its params choose.
type CallModel struct {
	Key string `json:"-"`
	// Prompt, if set, replaces the engine's.
	Prompt   string    `json:"prompt,omitempty"`
	Messages []Message `json:"messages,omitempty"`
	// Skip leaves out that many of the newest history messages.
	Skip  int     `json:"skip,omitempty"`
	Tools ToolUse `json:"tools,omitempty"`
	// Schema is a JSON Schema to constrain the reply with, where the provider can.
	Schema json.RawMessage `json:"schema,omitempty"`
	// Stream shows the reply in the thread as it is written. The message that
	// the process posts on receiving the reply takes the draft's place.
	Stream bool `json:"stream,omitempty"`
}

// ToolUse says whether a model call may ask for tools.
type ToolUse string

// A history that holds tool calls needs its tools described even when no more
// may be called.
const (
	NoTools        ToolUse = ""
	ToolsOffered   ToolUse = "offered"
	ToolsDescribed ToolUse = "described"
)

// CallTool takes a call down the one tool path: schema, permission, approval,
// timeout and audit.
type CallTool struct {
	Key  string `json:"-"`
	Tool string `json:"tool"`
	// Args should be a JSON object. From a model it may be anything.
	Args string `json:"args,omitempty"`
	// Whole says that a program reads the result, which is therefore not paged.
	Whole bool `json:"whole,omitempty"`
	// Step is set if a plan, not a model, chose the call.
	Step *PlanStep `json:"step,omitempty"`
}

// PlanStep tells the tool path who stands behind a call.
type PlanStep struct {
	Plan   string         `json:"plan"`
	Origin recipes.Origin `json:"origin"`
	// Unreviewed says that an argument holds model text that no card showed.
	Unreviewed bool `json:"unreviewed,omitempty"`
	// Undo marks a call that cleans up. Stopping the run does not cut it off.
	Undo bool `json:"undo,omitempty"`
}

// Start runs a recipe, a strategy or a workflow as a child.
type Start struct {
	Key    string
	Recipe string
	Goal   string
	// Params are plain data, laid over the recipe's.
	Params map[string]any
	// Origin is who wrote Goal and Params. Empty counts as a model.
	Origin recipes.Origin
	// SeesThread gives the child the thread as it stood when the run began,
	// unless its recipe or one above it withholds that.
	SeesThread bool
	// Context reaches the child whatever its recipe says.
	Context []Message
	// Fresh starts the child as its requester could have: from the library as it
	// is now, and with no right to what was frozen for the processes above it.
	Fresh bool
}

// Steer sends Input to a child that has ended and whose engine Converses. A
// child of another engine is started afresh, with the last message as its goal.
type Steer struct {
	Key      string
	Child    string
	Messages []Message
}

// RetryChild sends Retry to a child that failed or was stopped.
type RetryChild struct {
	Key   string
	Child string
}

// Dispatch starts a run of its own for the same requester, in a new thread of
// the channel. It is answered by ChildEnded; cancelling it only stops waiting.
type Dispatch struct {
	Key    string
	Recipe string
	Params map[string]any
	Origin recipes.Origin
	// Builtin marks an internal recipe that needs no grant.
	Builtin bool
	// Private puts the run in the requester's DM.
	Private bool
}

// Recall stops a dispatched run, unless it has had a side effect.
type Recall struct{ Key string }

// Ask puts a card before people. A LOW card with a default is answered at once.
type Ask struct {
	Key  string
	Card Card
}

// SetTimer waits until a time.
type SetTimer struct {
	Key string
	At  time.Time
}

// Pause tells the thread why, and waits for the resume command.
type Pause struct {
	Key    string
	Reason string
}

// Cancel withdraws a pending effect. A child is stopped.
type Cancel struct{ Key string }

// Limit bounds the model calls of the process and all below it, replacing any
// earlier Limit. A zero field is no bound.
type Limit struct {
	USD    float64   `json:"usd,omitempty"` // in all, since the process started
	Until  time.Time `json:"until,omitzero"`
	Tokens int64     `json:"tokens,omitempty"` // from the first such Limit on
	// Starts bounds the processes started below it from the first such Limit on.
	Starts int `json:"starts,omitempty"`
	// Tools, unless nil, holds names and globs of the only tools that may be called.
	Tools []string `json:"tools"`
}

// Claim takes a name that one process in the installation can hold at a time.
// The process keeps it, or its place in the queue, until it ends.
type Claim struct {
	Key     string
	Name    string
	Overlap Overlap
}

// Overlap says what a Claim does if the name is taken.
type Overlap string

// CancelPrevious stops the runs ahead that have had no side effect, and queues.
const (
	Skip           Overlap = "skip"
	Queue          Overlap = "queue"
	CancelPrevious Overlap = "cancelPrevious"
)

// Choices implements yamldoc.Enum.
func (Overlap) Choices() []string {
	return []string{string(Skip), string(Queue), string(CancelPrevious)}
}

// Say posts Markdown to the thread. It enters no model's history.
type Say struct {
	Text string
	As   *Persona
	// Aside marks a note on how the run is going, which is shown quietly.
	Aside bool
	File  *Download
}

// Download is a text that is offered as a file.
type Download struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Persona is a name and a face to post under.
type Persona struct {
	Name string `json:"name"`
	Icon string `json:"icon,omitempty"` // an emoji short code, without colons
}

// Remember appends to the process's history.
type Remember struct{ Messages []Message }

// Compact replaces all but the newest Keep messages of the history.
type Compact struct {
	Summary Message
	Keep    int
}

// Finish ends the process and cancels whatever it was still waiting for.
type Finish struct{ Result }

// Result is how a process ended.
type Result struct {
	Outcome Outcome `json:"outcome"`
	// Text is Markdown: the answer, or why there is none.
	Text string `json:"text,omitempty"`
	// Data is the answer as JSON, for programs.
	Data json.RawMessage `json:"data,omitempty"`
	// Actions go on the message that ends a run.
	Actions []Action `json:"actions,omitempty"`
	// Calls counts model calls, for the engines that others keep count of.
	Calls int `json:"calls,omitempty"`
	// Stuck marks a failure that is the plan's own: it had no way on.
	Stuck bool `json:"stuck,omitempty"`
}

// Outcome is the kind of a Result.
type Outcome string

// The ways in which a process ends.
const (
	Done     Outcome = "done"
	Failed   Outcome = "failed"
	Rejected Outcome = "rejected"
	Stopped  Outcome = "stopped"
)

// Succeed returns the effect that ends a process with an answer.
func Succeed(text string) Finish { return Finish{Result{Outcome: Done, Text: text}} }

// Fail returns the effect that ends a process with the reason why it failed.
func Fail(reason string) Finish { return Finish{Result{Outcome: Failed, Text: reason}} }

func (CallModel) isEffect()  {}
func (CallTool) isEffect()   {}
func (Start) isEffect()      {}
func (Steer) isEffect()      {}
func (RetryChild) isEffect() {}
func (Ask) isEffect()        {}
func (SetTimer) isEffect()   {}
func (Pause) isEffect()      {}
func (Cancel) isEffect()     {}
func (Limit) isEffect()      {}
func (Claim) isEffect()      {}
func (Dispatch) isEffect()   {}
func (Recall) isEffect()     {}
func (Say) isEffect()        {}
func (Remember) isEffect()   {}
func (Compact) isEffect()    {}
func (Finish) isEffect()     {}
