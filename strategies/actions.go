package strategies

import (
	"regexp"
	"slices"
	"strings"

	"towel/internal/diag"
	"towel/internal/yamldoc"
)

// Action is one step of a branch.
type Action struct {
	Kind ActionKind
	Pos  diag.Pos

	Flags []Assignment // SetFlag
	Text  Text         // Notify, Block, Pause
	// Target is where a jump leads, or the loop that is left or continued.
	Target *Node
	OK     bool // ExitLoop, ExitStrategy
	// Result is what a workflow's terminal state ends the run with.
	Result   Data
	Worker   *Worker   // EscalateTo, RetryWith
	Document *Document // Write

	owner      *Node
	targetName string
}

// ActionKind is what an action does.
type ActionKind string

// The kinds of action. All but the first three are terminal.
const (
	SetFlag      ActionKind = "setFlag"
	Notify       ActionKind = "notifyParent"
	Write        ActionKind = "write"
	Block        ActionKind = "block" // notifyParent as an escalation: a card to go on or stop
	Pause        ActionKind = "pause"
	EscalateTo   ActionKind = "escalateTo"
	RetryWith    ActionKind = "retryWith"
	JumpToPhase  ActionKind = "jumpToPhase"
	ContinueLoop ActionKind = "continueLoop"
	ExitLoop     ActionKind = "exitLoop"
	ExitStrategy ActionKind = "exitStrategy"
)

func (a *Action) isTerminal() bool { return a.Kind != SetFlag && a.Kind != Notify && a.Kind != Write }

// IsMove reports whether the action leaves its node.
func (a *Action) IsMove() bool {
	return a.Kind == JumpToPhase || a.Kind == ContinueLoop || a.Kind == ExitLoop || a.Kind == ExitStrategy
}

// Assignment gives a flag a value.
type Assignment struct {
	Flag  yamldoc.At[string]
	Value Data
}

// place is where a list of actions stands, which decides what it may hold.
type place int

const (
	inBranch place = iota
	inRule
	inPostActions
)

var (
	branchActions = []string{"setFlag", "setFlags", "notifyParent", "escalateTo", "jumpToPhase", "pause", "exitLoop", "continueLoop", "exitStrategy"}
	actionsIn     = map[place][]string{
		inBranch:      branchActions,
		inRule:        append([]string{"retryWith"}, branchActions...),
		inPostActions: append([]string{"doc_create_text", "doc_create_kind", "list_append", "doc_concat", "inbox_post"}, branchActions...),
	}
	callForm = regexp.MustCompile(`^\s*([\w-]+)\s*\(\s*(.*?)\s*\)\s*$`)
)

// actions compiles one action or a list, and drops what can never run.
func (c *compiler) actions(owner *Node, written *yamldoc.Node, where place) (actions []*Action) {
	if written.Is(yamldoc.Null) {
		return nil
	}
	items := written.Items
	if !written.Is(yamldoc.List) {
		items = []*yamldoc.Node{written}
	}
	for _, item := range items {
		a := c.action(owner, item, where)
		switch last := len(actions) - 1; {
		case a == nil:
		case last >= 0 && actions[last].isTerminal():
			c.Warnf(a.Pos, "this never runs, because the action on line %d ends the list; move it above that one", actions[last].Pos.Line)
		default:
			actions = append(actions, a)
		}
	}
	return actions
}

// nameAndArgument reads the three forms: exit_loop, jumpToPhase(x) and setFlag: x.
func (c *compiler) nameAndArgument(item *yamldoc.Node) (string, *yamldoc.Node) {
	if len(item.Fields) == 1 {
		return item.Fields[0].Key, item.Fields[0].Value
	}
	if call := callForm.FindStringSubmatch(item.Text); call != nil {
		return call[1], &yamldoc.Node{Kind: yamldoc.String, Pos: item.Pos, Text: strings.Trim(call[2], `"'`)}
	}
	if item.String() == "" {
		c.Errorf(item.Pos, "expected one action; write several as a list, each starting with -")
	}
	return item.String(), &yamldoc.Node{Pos: item.Pos}
}

func (c *compiler) action(owner *Node, item *yamldoc.Node, where place) *Action {
	written, argument := c.nameAndArgument(item)
	squeezed := func(name string) string { return strings.ReplaceAll(yamldoc.Fold(name), "_", "") }
	i := slices.IndexFunc(actionsIn[where], func(name string) bool { return squeezed(name) == squeezed(written) })
	if i < 0 {
		if written != "" {
			c.Errorf(item.Pos, "no action %.40q here%s", written, diag.Suggest(written, actionsIn[where]))
		}
		return nil
	}
	name := actionsIn[where][i]
	a := &Action{Kind: ActionKind(name), Pos: item.Pos, owner: owner}
	switch name {
	case "setFlag", "setFlags":
		a.Kind, a.Flags = SetFlag, c.assignments(argument)
	case "notifyParent":
		c.notice(a, argument, where)
	case "pause":
		var pause struct {
			Reason Text `yaml:"reason"`
		}
		c.shortOrLong(argument, &pause.Reason, &pause)
		a.Text = pause.Reason
	case "escalateTo", "retryWith":
		c.substitute(a, argument)
	case "jumpToPhase":
		a.Pos, a.targetName = argument.Pos, decoded[string](argument, &c.List)
	case "continueLoop":
	case "exitLoop", "exitStrategy":
		a.OK = decoded[exit](argument, &c.List) != "fail"
	default:
		c.postAction(a, name, argument)
	}
	return a
}

type exit string

func (exit) Choices() []string { return []string{"ok", "fail"} }

// shortOrLong decodes a mapping, or a text that stands for its main field.
func (c *compiler) shortOrLong(argument *yamldoc.Node, short *Text, long any) {
	if argument.Is(yamldoc.Map) {
		argument.Decode(long, &c.List)
	} else {
		argument.Decode(short, &c.List)
	}
}

func (c *compiler) assignments(argument *yamldoc.Node) (flags []Assignment) {
	if argument.Is(yamldoc.Map) {
		for _, field := range argument.Fields {
			name := yamldoc.At[string]{Value: field.Key, Pos: field.Pos, Set: true}
			flags = append(flags, Assignment{c.flagName(name, "", name.Pos), decoded[Data](field.Value, &c.List)})
		}
	} else {
		for _, name := range decoded[[]yamldoc.At[string]](argument, &c.List) {
			flags = append(flags, Assignment{c.flagName(name, "", name.Pos), Data{Node: yamldoc.From(true)}})
		}
	}
	if len(flags) == 0 {
		c.Errorf(argument.Pos, "name the flag to set, as in setFlag: approved")
	}
	return flags
}

func (c *compiler) notice(a *Action, argument *yamldoc.Node, where place) {
	var notice struct {
		Type    string `yaml:"type"`
		Summary Text   `yaml:"summary"`
	}
	c.shortOrLong(argument, &notice.Summary, &notice)
	if yamldoc.Fold(notice.Summary.Written) == "blocked" {
		notice.Type, notice.Summary = "blocked", Text{}
	}
	a.Text = notice.Summary
	if where == inRule && (yamldoc.Fold(notice.Type) == "blocked" || a.Text.IsZero()) {
		a.Kind = Block
	} else if a.Text.IsZero() {
		c.Errorf(a.Pos, "notifyParent needs a summary here")
	}
}

func (c *compiler) substitute(a *Action, argument *yamldoc.Node) {
	if a.Kind == RetryWith {
		var retry struct {
			Recipe Text `yaml:"recipe"`
			Params Data `yaml:"params"`
		}
		c.shortOrLong(argument, &retry.Recipe, &retry)
		a.Worker = c.worker(Worker{Recipe: retry.Recipe, Params: retry.Params})
		return
	}
	var escalate struct {
		Strategy Text `yaml:"strategy"`
		Params   Data `yaml:"params"`
	}
	if c.shortOrLong(argument, &escalate.Strategy, &escalate); escalate.Strategy.IsZero() {
		c.Errorf(a.Pos, "name the strategy, as in escalateTo: { strategy: deeper-review }")
	}
	a.Worker = c.worker(Worker{Recipe: escalate.Strategy.after("strategies/"), Params: escalate.Params, Fallback: true})
}
