package strategies

import (
	"maps"
	"slices"
	"strings"

	"towel/internal/diag"
	"towel/internal/yamldoc"
)

// link resolves every name in the plan, now that all nodes are known.
func (c *compiler) link() {
	c.collectFlags()
	for _, n := range c.plan.Nodes {
		c.linkNode(n)
	}
	for _, b := range c.plan.branches {
		for _, a := range b.Actions {
			c.linkAction(a)
		}
	}
	if key := c.plan.Concurrency; key != nil {
		for _, ref := range key.Key.Refs {
			if ref.Source != FromParams {
				c.refErrorf(ref, "a concurrency key is taken before the first phase, so it can read only params")
			}
		}
	}
	if result := c.plan.Result; result != nil {
		c.linkReport(&result.Report)
		c.linkReport(result.OnFailure)
	}
	if defaults := c.plan.ParamDefaults; defaults != nil {
		c.plan.Bind(&c.List)
	}
}

// use says where references stand.
type use struct {
	node *Node
	// needed says that a flag that is not set does harm, and is not just empty text.
	needed bool
	// result is the fields of the report whose text this is.
	result *Data
}

func (c *compiler) linkNode(n *Node) {
	c.linkWorker(n, n.Worker)
	for _, call := range []*ToolCall{n.Tool, n.Undo} {
		if call != nil {
			c.linkRefs(use{node: n, needed: true}, call.Args.Refs)
		}
	}
	if cp := n.Checkpoint; cp != nil {
		c.linkRefs(use{node: n}, cp.Message.Refs, cp.Body.Refs)
		for _, text := range cp.People() {
			c.linkRefs(use{node: n, needed: true}, text.Refs)
		}
	}
	for _, b := range n.Fork {
		if b.When != nil {
			c.linkRefs(use{node: n, needed: true}, b.When.Refs)
		}
	}
	flags := n.Gate.flags()
	if n.Loop != nil {
		flags = append(flags, n.Loop.Until.flags()...)
	}
	for _, flag := range flags {
		if _, set := c.setters[flag.Value]; !set {
			c.Errorf(flag.Pos, "nothing sets the flag %q, so this can never be met%s", flag.Value, c.suggestFlag(flag.Value))
		}
	}
}

func (c *compiler) linkWorker(n *Node, w *Worker) {
	if w != nil {
		c.linkRefs(use{node: n, needed: true}, w.Recipe.Refs)
		c.linkRefs(use{node: n}, w.Input.Refs, w.Params.Refs)
	}
}

func (c *compiler) linkAction(a *Action) {
	c.linkWorker(a.owner, a.Worker)
	c.linkRefs(use{node: a.owner}, a.Text.Refs, a.Result.Refs)
	for _, assignment := range a.Flags {
		c.linkRefs(use{node: a.owner}, assignment.Value.Refs)
	}
	if d := a.Document; d != nil {
		c.linkRefs(use{node: a.owner, needed: true}, d.Path.Refs, d.Text.Refs, d.Items.Refs, d.Sources.Refs)
	}
	switch a.Kind {
	case JumpToPhase:
		a.Target = c.find(a.targetName, a.owner, a.Pos)
		if a.Target != nil && a.Target.Parent != nil && (a.owner == nil || !a.Target.Parent.Contains(a.owner)) {
			c.Errorf(a.Pos, "%s is inside %s; jump to that, since a group is entered at its start", a.Target.Name, a.Target.Parent.Name)
		}
	case ExitLoop, ContinueLoop:
		if a.Target = c.loopLeftBy(a); a.Target == nil {
			c.Errorf(a.Pos, "there is no loop around this; use jumpToPhase or exitStrategy")
		}
	}
	for lane := a.owner; a.Target != nil && lane != nil && lane.Parent != nil; lane = lane.Parent {
		if lane.Parent.Parallel && !lane.Contains(a.Target) {
			c.Errorf(a.Pos, "this would leave %s while the rest of %s is still running; set a flag, and fork on it there", lane.Name, lane.Parent.Name)
			return
		}
	}
}

// loopLeftBy returns the loop that an action means. In a loop's escalation,
// that is the loop itself; in its fork, the one around it.
func (c *compiler) loopLeftBy(a *Action) *Node {
	n := a.owner
	if n != nil && !slices.ContainsFunc(n.Escalation, func(rule *Branch) bool { return rule.Terminal() == a }) {
		n = n.Parent
	}
	for n != nil && n.Loop == nil {
		n = n.Parent
	}
	return n
}

// find returns the node that a name means at a place: the nearest that has it.
func (c *compiler) find(name string, from *Node, at diag.Pos) *Node {
	candidates := c.named[Key(name)]
	for ; from != nil; from = from.Parent {
		if sibling := first(candidates, func(n *Node) bool { return n.Parent == from.Parent }); sibling != nil {
			return sibling
		}
	}
	if exact := first(candidates, func(n *Node) bool { return Key(n.Path) == Key(name) }); exact != nil {
		return exact
	}
	if len(candidates) == 1 {
		return candidates[0]
	}
	if len(candidates) > 1 {
		c.Errorf(at, "several phases are named %s; write %s or %s", name, candidates[0].Path, candidates[1].Path)
		return nil
	}
	names := make([]string, len(c.plan.Nodes))
	for i, n := range c.plan.Nodes {
		names[i] = n.Name
	}
	c.Errorf(at, "no %s %.40q%s", c.plan.nodeWord(), name, c.suggest(name, names))
	return nil
}

func (p *Plan) nodeWord() string {
	if p.Workflow {
		return "state"
	}
	return "phase"
}

// mostExplained bounds the work of explaining a file that is wrong throughout.
const mostExplained = 100

func (c *compiler) suggest(word string, choices []string) string {
	if len(c.List) > mostExplained {
		return ""
	}
	return diag.Suggest(word, choices)
}

// suggestFlag names only a near miss: a list would be mostly the run's own flags.
func (c *compiler) suggestFlag(flag string) string {
	if len(c.List) <= mostExplained {
		if suggestion := diag.Suggest(flag, slices.Sorted(maps.Keys(c.setters))); strings.HasSuffix(suggestion, "?") {
			return suggestion
		}
	}
	return "; give it a storeAs or a setFlag"
}

func (c *compiler) posOf(ref *Ref) diag.Pos {
	if len(c.List) > mostExplained {
		return ref.Pos
	}
	return within(ref.Pos, ref.Written)
}

func (c *compiler) refErrorf(ref *Ref, format string, args ...any) {
	c.Errorf(c.posOf(ref), format, args...)
}

func (c *compiler) linkReport(r *Report) {
	if r != nil {
		yamldoc.CheckMap("fields", r.Fields.Node, &c.List)
		c.linkRefs(use{needed: true}, r.Fields.Refs)
		c.linkRefs(use{needed: true, result: &r.Fields}, r.Text.Refs)
	}
}

func (c *compiler) linkRefs(u use, lists ...[]*Ref) {
	for _, ref := range slices.Concat(lists...) {
		switch {
		case ref.Source == FromOutput:
			c.linkOutput(ref, u.node)
		case len(ref.Path) == 0:
			c.refErrorf(ref, "%s needs a name after it, as in ${%s.NAME}", ref.Written, ref.Source)
		case ref.Source == FromFlags:
			c.linkFlag(ref, u)
		case ref.Source == FromState:
			c.linkState(ref, u)
		case ref.Source == FromPhases:
			c.linkPhase(ref, u)
		case ref.Source == FromResult:
			c.linkResult(ref, u)
		}
	}
}

func (c *compiler) linkFlag(ref *Ref, u use) {
	ref.Source, ref.Path[0] = FromFlags, Key(ref.Path[0])
	switch _, set := c.setters[ref.Path[0]]; {
	case set:
	case u.needed:
		c.refErrorf(ref, "nothing sets %q%s", ref.Path[0], c.suggestFlag(ref.Path[0]))
	default:
		c.Warnf(c.posOf(ref), "nothing sets %q, so this is always empty%s", ref.Path[0], c.suggestFlag(ref.Path[0]))
	}
}

func (c *compiler) linkState(ref *Ref, u use) {
	_, isFlag := c.setters[Key(ref.Path[0])]
	switch name := ref.Path[0]; {
	case isFlag:
		c.linkFlag(ref, u)
	case name == string(FromFlags) && len(ref.Path) > 1:
		ref.Path = ref.Path[1:]
		c.linkFlag(ref, u)
	case name == LoopCounters && len(ref.Path) == 2:
		if ref.Node = c.find(ref.Path[1], u.node, ref.Pos); ref.Node != nil && ref.Node.Loop == nil {
			c.refErrorf(ref, "%s is not a loop", ref.Node.Name)
		}
	case !slices.Contains([]string{LastFailedPhase, Iterations, StrategyName, StrategyVersion}, name):
		c.linkFlag(ref, u)
	}
}

func (c *compiler) linkPhase(ref *Ref, u use) {
	at := ref.Pos
	if len(c.named[Key(ref.Path[0])]) == 0 {
		at = c.posOf(ref)
	}
	n, part := c.find(ref.Path[0], u.node, at), ref.Path[1:]
	if n == nil {
		return
	}
	if len(part) > 1 && part[0] == "artifacts" {
		switch part = part[1:]; part[0] {
		case "result":
		case "scorerOutput":
			part[0] = "output"
		default:
			part = append([]string{"output"}, part...)
		}
	}
	switch {
	case !n.HasTask():
		c.refErrorf(ref, "%s has no worker or tool, so it has no result; a checkpoint's answer is in its flag", n.Name)
	case len(part) == 0 || slices.Equal(part, []string{"result"}):
		ref.Node, ref.Path = n, nil
	case part[0] == "output" || part[0] == "artifacts":
		ref.Path = part[1:]
		c.linkOutput(ref, n)
	default:
		c.refErrorf(ref, "a phase has result, output, output.KEY and artifacts.KEY, and %s is none of them", ref.Written)
	}
}

func (c *compiler) linkOutput(ref *Ref, n *Node) {
	if n == nil || !n.HasTask() {
		c.refErrorf(ref, "%s is the output of the phase that it stands in, and there is none here; write ${phases.NAME.output}", ref.Written)
		return
	}
	ref.Node, ref.Parsed = n, n.Shape != nil || n.Tool != nil || len(ref.Path) > 0
	if n.Shape == nil || len(ref.Path) == 0 || len(n.Shape.Fields) == 0 {
		return
	}
	fields := n.Shape.Fields
	if n.Scorer != nil {
		fields = slices.Concat(fields, n.Scorer.Fields)
	}
	if !slices.Contains(fields, ref.Path[0]) {
		c.refErrorf(ref, "the schema of %s has no field %q%s", n.Name, ref.Path[0], c.suggest(ref.Path[0], fields))
	}
}

func (c *compiler) linkResult(ref *Ref, u use) {
	if u.result == nil {
		c.refErrorf(ref, "%s can stand only in the text of a result; read what that field reads", ref.Written)
		return
	}
	if u.result.Node.Get(ref.Path[0]).Is(yamldoc.Null) {
		var names []string
		for _, field := range fieldsOf(u.result.Node, new(diag.List)) {
			names = append(names, field.Key)
		}
		c.refErrorf(ref, "this result has no field %q%s", ref.Path[0], c.suggest(ref.Path[0], names))
	}
}
