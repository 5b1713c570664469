package strategies

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"towel/internal/diag"
	"towel/internal/yamldoc"
)

func (c *compiler) agentTask(n *Node, written *yamldoc.Node) (outcomes []string) {
	task := decoded[struct {
		stateBlock
		Recipe Text          `yaml:"recipe,required"`
		Params *yamldoc.Node `yaml:"params"`
		Score  *bandsBlock   `yaml:"score"`
		Decide *struct {
			Options        []string        `yaml:"options"`
			MaxCorrections yamldoc.At[int] `yaml:"maxCorrections"`
		} `yaml:"decide"`
	}](written, &c.List)
	w := Worker{Recipe: task.Recipe, Input: decoded[Text](task.Params.Get("prompt"), &c.List)}
	if len(fieldsOf(task.Params, &c.List)) > 0 {
		task.Params.Without(func(key string) bool { return key == "prompt" || key == "schema" }).Decode(&w.Params, &c.List)
	}
	n.Worker = c.worker(w)
	output := object{}
	if schema := task.Params.Get("schema"); schema != nil {
		output = c.schema(schema)
		n.Shape = shapeOf(output, defaultCorrections)
	}
	switch {
	case task.Score != nil && task.Decide != nil:
		c.Errorf(n.Pos, "a state cannot have both score and decide; make them two states")
	case task.Score != nil:
		return c.bands(n, task.Score, output)
	case task.Decide != nil:
		c.decider(n, &deciderBlock{Pos: n.Pos, Options: task.Decide.Options, MaxCorrections: task.Decide.MaxCorrections})
		return n.Decider.Options
	}
	return []string{Success}
}

type bandsBlock struct {
	Pos   diag.Pos
	Bands []struct {
		Pos     diag.Pos
		AtLeast *float64 `yaml:"atLeast"`
		Below   *float64 `yaml:"below"`
		Default bool     `yaml:"default"`
		Outcome string   `yaml:"outcome,required"`
	} `yaml:"bands,required"`
	MaxCorrections yamldoc.At[int] `yaml:"maxCorrections"`
}

func (c *compiler) bands(n *Node, block *bandsBlock, output object) (outcomes []string) {
	c.scorer(n, &scorerBlock{Pos: block.Pos, MaxCorrections: block.MaxCorrections}, output)
	for _, band := range block.Bands {
		c.scoreCase(n, scoreMatch{Pos: band.Pos, AtLeast: band.AtLeast, Below: band.Below, Default: band.Default}).Value = band.Outcome
		outcomes = append(outcomes, band.Outcome)
	}
	if !coverAllScores(n.Cases) {
		c.Warnf(block.Pos, "the run fails on a score that is in no band; add one with default: true")
	}
	return outcomes
}

func (c *compiler) toolTask(n *Node, written *yamldoc.Node) []string {
	task := decoded[struct {
		stateBlock
		Tool   yamldoc.At[string] `yaml:"tool,required"`
		Params Data               `yaml:"params"`
	}](written, &c.List)
	n.Tool = c.tool(&ToolCall{Name: task.Tool, Args: task.Params})
	return []string{Success}
}

func (c *compiler) shellTask(n *Node, written *yamldoc.Node) []string {
	task := decoded[struct {
		stateBlock
		Run yamldoc.At[string] `yaml:"run,required"`
		Dir yamldoc.At[string] `yaml:"dirName"`
	}](written, &c.List)
	args := &yamldoc.Node{Kind: yamldoc.Map}
	add := func(key string, text yamldoc.At[string]) {
		if text.Set {
			args.Fields = append(args.Fields, yamldoc.Field{Key: key, Value: &yamldoc.Node{Kind: yamldoc.String, Text: text.Value, Pos: text.Pos}})
		}
	}
	add("command", task.Run)
	add("dir", task.Dir)
	n.Tool = c.tool(&ToolCall{Name: yamldoc.At[string]{Value: shellTool, Pos: n.Pos, Set: true}, Args: decoded[Data](args, &c.List)})
	return []string{Success}
}

func (c *compiler) scriptTask(n *Node, written *yamldoc.Node) []string {
	task := decoded[struct {
		stateBlock
		Path   *yamldoc.Node `yaml:"path,required"`
		Params *yamldoc.Node `yaml:"params"`
	}](written, &c.List)
	params := &yamldoc.Node{Kind: yamldoc.Map, Pos: n.Pos}
	if task.Path != nil {
		params.Fields = append(params.Fields, yamldoc.Field{Key: "scriptRef", Value: task.Path})
	}
	if len(fieldsOf(task.Params, &c.List)) > 0 {
		params.Fields = append(params.Fields, yamldoc.Field{Key: "scriptParams", Value: task.Params})
	}
	n.Worker = c.worker(Worker{Recipe: literal("hactar", n.Pos), Params: decoded[Data](params, &c.List)})
	return []string{Success}
}

func (c *compiler) gateTask(n *Node, written *yamldoc.Node) []string {
	inbox := decoded[struct {
		stateBlock
		Inbox struct {
			Pos   diag.Pos
			Kind  CheckpointType `yaml:"kind"`
			Title Text           `yaml:"title"`
			Question
		} `yaml:"inbox,required"`
	}](written, &c.List).Inbox
	c.refuseEmptyKeys(written.Get("inbox"))
	c.checkpoint(n, &Checkpoint{
		Pos: inbox.Pos, Type: cmp.Or(inbox.Kind, Approval), Message: inbox.Title, Question: inbox.Question,
		StoreAs: yamldoc.At[string]{Value: n.StoreAs, Pos: n.Pos, Set: n.StoreAs != ""}, Timeout: Seconds{n.Timeout},
	})
	switch n.Timeout = 0; {
	case n.Checkpoint.Type == Approval:
		return []string{Approved, Rejected}
	case n.Checkpoint.Type == Feedback || inbox.FreeText:
		return append(slices.Clip(inbox.Options), Success)
	}
	return inbox.Options
}

func (c *compiler) timerTask(n *Node, written *yamldoc.Node) []string {
	duration := decoded[struct {
		stateBlock
		Duration yamldoc.At[string] `yaml:"duration,required"`
	}](written, &c.List).Duration
	if n.Wait = parseDuration(duration.Value); n.Wait <= 0 && duration.Set {
		c.Errorf(duration.Pos, "expected a duration of up to ten years, such as 30m, 7d or P7D, found %.40q", duration.Value)
	}
	return []string{Fired}
}

// The groups of both forms are weeks, days, hours, minutes and seconds.
var (
	shortDuration = regexp.MustCompile(`^(?:([\d.]+)w)?(?:([\d.]+)d)?(?:([\d.]+)h)?(?:([\d.]+)m)?(?:([\d.]+)s)?$`)
	isoDuration   = regexp.MustCompile(`^p(?:([\d.]+)w)?(?:([\d.]+)d)?(?:t(?:([\d.]+)h)?(?:([\d.]+)m)?(?:([\d.]+)s)?)?$`)
	unitSeconds   = []float64{7 * 86400, 86400, 3600, 60, 1}
)

// parseDuration returns 0 for what is no duration.
func parseDuration(written string) time.Duration {
	written = strings.ToLower(strings.ReplaceAll(written, " ", ""))
	groups := append(shortDuration.FindStringSubmatch(written), isoDuration.FindStringSubmatch(written)...)
	if groups == nil {
		return 0
	}
	var seconds float64
	for i, unit := range unitSeconds {
		count, err := strconv.ParseFloat(cmp.Or(groups[i+1], "0"), 64)
		if seconds += count * unit; err != nil || seconds > longestWait.Seconds() {
			return 0
		}
	}
	return time.Duration(seconds * float64(time.Second))
}

func (c *compiler) conditionTask(n *Node, written *yamldoc.Node) []string {
	transitions := decoded[struct {
		stateBlock
		Transitions []struct {
			Pos  diag.Pos
			If   *Condition    `yaml:"if"`
			To   *yamldoc.Node `yaml:"to"`
			Else *yamldoc.Node `yaml:"else"`
		} `yaml:"transitions,required"`
	}](written, &c.List).Transitions
	for i, t := range transitions {
		switch target := cmp.Or(t.To, t.Else); {
		case t.If != nil && t.To != nil && t.Else == nil:
			n.Fork = append(n.Fork, c.branch(Branch{Pos: t.Pos, Label: t.If.Written, When: t.If, Actions: c.jump(n, target)}))
		case t.If == nil && target != nil && i == len(transitions)-1:
			n.Fork = append(n.Fork, c.branch(Branch{Pos: t.Pos, Label: "otherwise", Default: true, Actions: c.jump(n, target)}))
		default:
			c.Errorf(t.Pos, `a transition has if and to, and only the last can be else; a condition that starts with # needs quotes`)
		}
	}
	if !exhaustive(n.Fork, nil) {
		c.Warnf(n.Pos, "the run fails when no transition matches; end them with else: STATE")
	}
	return nil
}

func (c *compiler) workflowTask(n *Node, written *yamldoc.Node) []string {
	task := decoded[struct {
		stateBlock
		Workflow Text `yaml:"workflow,required"`
		Params   Data `yaml:"params"`
	}](written, &c.List)
	n.Worker = c.worker(Worker{Recipe: task.Workflow.after("workflows/"), Params: task.Params})
	return []string{Success, Failure}
}

type ending string

func (ending) Choices() []string { return []string{Success, Failure} }

func (c *compiler) terminal(n *Node, written *yamldoc.Node) []string {
	task := decoded[struct {
		stateBlock
		Outcome ending `yaml:"outcome"`
		Result  Data   `yaml:"result"`
	}](written, &c.List)
	end := &Action{Kind: ExitStrategy, Pos: n.Pos, OK: task.Outcome != Failure, Result: task.Result, owner: n}
	n.Fork = []*Branch{c.branch(Branch{Pos: n.Pos, Default: true, Actions: []*Action{end}})}
	return nil
}
