package strategies

import (
	"cmp"
	"slices"
	"strings"

	"towel/internal/diag"
	"towel/internal/yamldoc"
	"towel/recipes"
)

// Checkpoint puts a card before a person.
type Checkpoint struct {
	Pos     diag.Pos
	Type    CheckpointType `yaml:"type,required"`
	Message Text           `yaml:"message"`
	Question
	// StoreAs is the flag that gets the answer.
	StoreAs yamldoc.At[string] `yaml:"storeAs"`
	// Default is "yes" or "no", an option, or a text.
	Default   yamldoc.At[string] `yaml:"default"`
	Timeout   Seconds            `yaml:"timeoutSeconds"`
	OnTimeout OnTimeout          `yaml:"onTimeout"`
}

// Question is what a checkpoint and a workflow's inbox have in common.
type Question struct {
	// Body is shown in place of the phase's result.
	Body        Text        `yaml:"body"`
	Options     []string    `yaml:"options"`
	FreeText    bool        `yaml:"freeText"`
	Criticality Criticality `yaml:"criticality"`
	Tags        []string    `yaml:"tags"`

	Approvers []Text `yaml:"approvers"`
	// AssignedTo is a workflow's word for Approvers.
	AssignedTo []Text `yaml:"assignedTo"`
	EscalateTo []Text `yaml:"escalateToUsers"`
	recipes.Terms
}

// People returns the texts that name someone.
func (q *Question) People() []Text { return slices.Concat(q.Approvers, q.AssignedTo, q.EscalateTo) }

func (q *Question) restricts() bool {
	return q.Approvers != nil || q.AssignedTo != nil || recipes.Policy{Terms: q.Terms}.Restricts()
}

// CheckpointType is the kind of answer that a checkpoint takes.
type CheckpointType string

// The checkpoint types.
const (
	Approval CheckpointType = "approval"
	Decision CheckpointType = "decision"
	Feedback CheckpointType = "feedback"
)

// Choices implements yamldoc.Enum.
func (CheckpointType) Choices() []string { return []string{"approval", "decision", "feedback"} }

// Criticality is how much a card matters. Empty is NORMAL.
type Criticality string

// Choices implements yamldoc.Enum.
func (Criticality) Choices() []string { return []string{"LOW", "NORMAL", "CRITICAL"} }

// OnTimeout is what an unanswered checkpoint does. Empty is escalate.
type OnTimeout string

// The values of onTimeout, besides escalate.
const (
	AdoptDefault OnTimeout = "default"
	Abort        OnTimeout = "abort"
)

// Choices implements yamldoc.Enum.
func (OnTimeout) Choices() []string { return []string{"escalate", "default", "abort"} }

const mostOptions = 25

var defaultMessages = map[CheckpointType]string{Approval: "Approval needed: ", Decision: "Decision needed: ", Feedback: "Feedback needed: "}

func (c *compiler) checkpoint(n *Node, cp *Checkpoint) {
	if n.Checkpoint = cp; cp == nil {
		return
	}
	cp.StoreAs = c.flagName(cp.StoreAs, n.Name+"_answer", cp.Pos)
	if cp.Message.IsZero() {
		cp.Message = literal(defaultMessages[cp.Type]+n.Name, cp.Pos)
	}
	if n.Gate != nil {
		cp.Timeout = cmp.Or(cp.Timeout, n.Gate.Timeout)
	}
	switch {
	case cp.Type == Decision:
		c.options(cp.Options, cp.Pos)
	case cp.Type != "" && (len(cp.Options) > 0 || cp.FreeText):
		c.Errorf(cp.Pos, "only a decision has options; remove them, or make this a decision")
	}
	if cp.OnTimeout != "" && cp.Timeout.Duration == 0 {
		c.Warnf(cp.Pos, "onTimeout has no effect without timeoutSeconds")
	}
	c.defaultAnswer(cp)
	c.policy(cp)
}

func (c *compiler) policy(cp *Checkpoint) {
	for _, list := range [][]Text{cp.Approvers, cp.AssignedTo, cp.EscalateTo} {
		if list != nil && len(list) == 0 {
			c.Errorf(cp.Pos, "an empty list of people names nobody; fill it in, or remove it")
		}
	}
	if cp.Quorum > 1 && cp.Type != Approval {
		c.Errorf(cp.Pos, "only an approval has a quorum; remove it, or make this an approval")
	}
	if cp.EscalateTo != nil && cp.Timeout.Duration == 0 {
		c.Errorf(cp.Pos, "escalateToUsers are asked at the deadline; add timeoutSeconds")
	}
}

func (c *compiler) options(options []string, at diag.Pos) {
	if len(options) == 0 || len(options) > mostOptions {
		c.Errorf(at, "expected 1 to %d options, found %d; write them as options: [a, b]", mostOptions, len(options))
		return
	}
	for i, option := range options {
		switch {
		case strings.TrimSpace(option) == "" || strings.Contains(option, "${"):
			c.Errorf(at, "an option must be plain text, and %q is not", option)
		case indexFolded(options, option) < i:
			c.Errorf(at, "the option %q is there twice; keep one", option)
		}
	}
}

func indexFolded(words []string, word string) int {
	return slices.IndexFunc(words, func(each string) bool { return yamldoc.Fold(each) == yamldoc.Fold(word) })
}

func (c *compiler) defaultAnswer(cp *Checkpoint) {
	answer := &cp.Default
	switch {
	case answer.Value == "":
		if cp.OnTimeout == AdoptDefault {
			c.Errorf(cp.Pos, "onTimeout: default needs a default; add one")
		}
	case cp.Criticality == "CRITICAL":
		c.Errorf(answer.Pos, "a CRITICAL checkpoint never takes a default; remove one of the two")
	case cp.restricts():
		c.Errorf(answer.Pos, "a default would get round approvers, quorum and excludeRequester; remove it")
	case cp.Type == Approval:
		approved, ok := approvalWord(answer.Value)
		if !ok {
			c.Errorf(answer.Pos, "an approval's default is yes or no, not %.40q", answer.Value)
		}
		if answer.Value = "no"; approved {
			answer.Value = "yes"
		}
	case cp.Type == Decision:
		if i := indexFolded(cp.Options, answer.Value); i >= 0 {
			answer.Value = cp.Options[i]
		} else if !cp.FreeText {
			c.Errorf(answer.Pos, "the default %.40q is not an option%s", answer.Value, diag.Suggest(answer.Value, cp.Options))
		}
	}
}
