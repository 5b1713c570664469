package strategies

import (
	"maps"
	"slices"
	"strings"
	"time"

	"towel/internal/diag"
	"towel/internal/yamldoc"
	"towel/recipes"
)

// The outcomes of a workflow's tasks, besides options and errors.
const (
	Success  = "success"
	Failure  = "failure"
	Approved = "approved"
	Rejected = "rejected"
	Fired    = "fired"
)

// ErrorKind is why a task did not succeed.
type ErrorKind string

// The kinds of error. A tool's failures have the same names.
const (
	TechnicalError  ErrorKind = "technical_error"
	BusinessError   ErrorKind = "business_error"
	AgentError      ErrorKind = "agent_error"
	TimedOut        ErrorKind = "timeout"
	PermissionError ErrorKind = "permission_error"
	HumanRejected   ErrorKind = "human_rejected"
	Cancelled       ErrorKind = "cancelled"
)

// Choices implements yamldoc.Enum.
func (ErrorKind) Choices() []string {
	return []string{"technical_error", "business_error", "agent_error", "timeout", "permission_error", "human_rejected", "cancelled"}
}

// Retry repeats a task that ends in an error.
type Retry struct {
	// MaxAttempts counts the first.
	MaxAttempts    Positive[int] `yaml:"maxAttempts"`
	On             []ErrorKind   `yaml:"on"`
	BackoffSeconds float64       `yaml:"backoffSeconds"`
}

// Covers reports whether a kind of error is retried. A refusal is only if named.
func (r Retry) Covers(kind ErrorKind) bool {
	if len(r.On) > 0 {
		return slices.Contains(r.On, kind)
	}
	return kind == TechnicalError || kind == BusinessError || kind == AgentError || kind == TimedOut
}

// Backoff is the wait between attempts.
func (r Retry) Backoff() time.Duration {
	return time.Duration(min(r.BackoffSeconds, longestWait.Seconds()) * float64(time.Second))
}

type workflowBlock struct {
	Header
	Start        yamldoc.At[string] `yaml:"start"`
	States       *yamldoc.Node      `yaml:"states,required"`
	AllowedTools []string           `yaml:"allowedTools"`
}

type stateBlock struct {
	Type        stateType     `yaml:"type,required"`
	Description string        `yaml:"description"`
	Timeout     Seconds       `yaml:"timeoutSeconds"`
	On          *yamldoc.Node `yaml:"on"`
	Catch       *yamldoc.Node `yaml:"catch"`
	State
}

type stateType string

// stateTypes compile the keys of each type of state, and return its outcomes.
var stateTypes = map[stateType]func(*compiler, *Node, *yamldoc.Node) []string{
	"agent_task": (*compiler).agentTask, "tool_task": (*compiler).toolTask, "shell_task": (*compiler).shellTask,
	"script_task": (*compiler).scriptTask, "gate_task": (*compiler).gateTask, "timer_task": (*compiler).timerTask,
	"condition_task": (*compiler).conditionTask, "workflow_task": (*compiler).workflowTask, "terminal": (*compiler).terminal,
}

func (stateType) Choices() (names []string) {
	for _, name := range slices.Sorted(maps.Keys(stateTypes)) {
		names = append(names, string(name))
	}
	return names
}

func (c *compiler) workflow(root *yamldoc.Node) {
	block := decoded[workflowBlock](root, &c.List)
	c.plan.Header, c.plan.Workflow, c.plan.AllowedTools = block.Header, true, block.AllowedTools
	for _, field := range fieldsOf(block.States, &c.List) {
		c.state(c.node(yamldoc.At[string]{Value: field.Key, Pos: field.Pos, Set: true}, nil, field.Pos), field.Value)
	}
	switch {
	case len(c.plan.Nodes) == 0:
		c.Errorf(root.Pos, "a workflow needs at least one state")
	case block.Start.Set:
		c.plan.Start = c.find(block.Start.Value, nil, block.Start.Pos)
	default:
		c.plan.Start = c.plan.Nodes[0]
	}
	recipes.CheckAllowList(root, "allowedTools", &c.List)
	for _, call := range c.plan.Tools {
		if !recipes.ToolPatterns(block.AllowedTools).Allow(call.Name.Value) {
			c.Errorf(call.Name.Pos, "%s is not among the workflow's allowedTools; add it there", call.Name.Value)
		}
	}
}

func (c *compiler) state(n *Node, written *yamldoc.Node) {
	block := decoded[struct {
		yamldoc.Open
		stateBlock
	}](written, &c.List).stateBlock
	if written.Is(yamldoc.Null) {
		c.Errorf(n.Pos, "this state is empty; give it a type")
	}
	if block.Type == "" {
		return
	}
	n.Description, n.Timeout, n.State = block.Description, block.Timeout.Duration, block.State
	n.StoreAs, n.EnterCounter = Key(n.StoreAs), Key(n.EnterCounter)
	for i, counter := range n.ResetCounters {
		n.ResetCounters[i] = Key(counter)
	}
	outcomes := stateTypes[block.Type](c, n, written)
	if n.Fork != nil && (block.On != nil || block.Catch != nil) {
		c.Errorf(n.Pos, "a %s has no outcomes, so it takes no on or catch", block.Type)
		return
	}
	possible := slices.Concat(outcomes, ErrorKind("").Choices())
	if n.Checkpoint != nil {
		possible = append(possible, "insufficient_info", "undecidable")
	}
	n.Routes = append(c.routes(n, block.On, possible), c.routes(n, block.Catch, ErrorKind("").Choices())...)
	// An approval that is not given ends the run as rejected, which needs no route.
	rest := slices.DeleteFunc(uncovered(n.Routes, outcomes), func(outcome string) bool { return outcome == Rejected || outcome == Failure })
	if len(rest) > 0 {
		c.Warnf(n.Pos, "the run fails when this state ends in %s; add that under on:", strings.Join(rest, " or "))
	}
}

func (c *compiler) routes(n *Node, written *yamldoc.Node, possible []string) (routes []*Branch) {
	for _, field := range fieldsOf(written, &c.List) {
		b := c.branch(Branch{Pos: field.Pos, Label: field.Key, Value: field.Key, Actions: c.jump(n, field.Value)})
		if routes = append(routes, b); indexFolded(possible, field.Key) < 0 {
			c.Errorf(field.Pos, "this state never ends in %.40q%s", field.Key, diag.Suggest(field.Key, possible))
		}
	}
	return routes
}

func (c *compiler) jump(from *Node, target *yamldoc.Node) []*Action {
	return []*Action{{Kind: JumpToPhase, Pos: target.Pos, owner: from, targetName: decoded[string](target, &c.List)}}
}
