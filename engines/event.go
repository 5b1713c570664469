package engines

import (
	"encoding/json"
	"time"
)

// Event is something that happened to a process. One that answers an effect
// carries that effect's Key.
type Event interface{ isEvent() }

// Started is the first event, and the task is Process.Goal. A process that is
// stopped at once gets Stop in its place, and may then get Retry.
type Started struct {
	// Context is what was said before, unless the recipe withholds it.
	Context []Message
}

// Input continues a finished process of an engine that Converses. It holds all
// that was said since the last Input. A process that hosts a thread gets Input
// in place of Started, unless it is opened without a message.
type Input struct {
	Messages []Message
}

// ModelReplied answers CallModel. Message has text, tool calls or both.
type ModelReplied struct {
	Key     string
	Message Message
	// Crowded says that the call filled 90% of the model's context window.
	Crowded bool
}

// ModelFailed answers CallModel once retries and fallbacks are exhausted.
type ModelFailed struct {
	Key    string
	Reason string // for people: what happened, and what would help
	// TooLong says that the request did not fit the context window.
	TooLong bool
}

// ToolReturned answers CallTool.
type ToolReturned struct {
	Key  string
	Text string
	// Data is the result as JSON, if the tool gave any.
	Data    json.RawMessage
	Failure ToolFailure
	// Took is how long the tool ran, without any wait for approval.
	Took time.Duration
}

// ToolFailure says why a tool call did not succeed. It is empty if it did.
type ToolFailure string

// The ways in which a tool call fails.
const (
	ToolBroke    ToolFailure = "technical_error"  // could not be run, or its outcome is unknown
	ToolFailed   ToolFailure = "business_error"   // ran and reported failure
	ToolTimedOut ToolFailure = "timeout"          // was cut off
	ToolDenied   ToolFailure = "permission_error" // not allowed here
	ToolRejected ToolFailure = "human_rejected"   // a person said no
)

// ChildEnded answers Start, Steer and RetryChild.
type ChildEnded struct {
	Key   string
	Child string // its id; empty if it could not be started
	Result
}

// Answered answers Ask.
type Answered struct {
	Key string
	Answer
}

// TimerFired answers SetTimer.
type TimerFired struct{ Key string }

// Resumed answers Pause.
type Resumed struct {
	Key string
	By  Actor
}

// LimitReached says that a model call at or below the process is held back by
// its Limit. Calls go on once the process sets a higher one.
type LimitReached struct {
	SpentUSD    float64
	SpentTokens int64
	Starts      int
}

// Claimed answers Claim. A process that is Refused should finish.
type Claimed struct {
	Key     string
	Refused bool
}

// Stop arrives once everything that the process was waiting for has been
// cancelled and its children have ended. It may clean up; if it returns nothing
// to wait for, it ends as Stopped.
type Stop struct {
	By Actor
	// Children holds the ids of those that were stopped, by key.
	Children map[string]string
}

// Retry asks a process that failed or was stopped to go on from where it was.
type Retry struct{ By Actor }

// Command is the text after the engine's verb in chat, or an Action. It may
// reach a finished process, which stays finished unless it starts to wait.
type Command struct {
	Text string
	By   Actor
	// MayControl says that the sender may change the run, not only look.
	MayControl bool
}

func (Started) isEvent()      {}
func (Input) isEvent()        {}
func (ModelReplied) isEvent() {}
func (ModelFailed) isEvent()  {}
func (ToolReturned) isEvent() {}
func (ChildEnded) isEvent()   {}
func (Answered) isEvent()     {}
func (TimerFired) isEvent()   {}
func (Resumed) isEvent()      {}
func (LimitReached) isEvent() {}
func (Claimed) isEvent()      {}
func (Stop) isEvent()         {}
func (Retry) isEvent()        {}
func (Command) isEvent()      {}
