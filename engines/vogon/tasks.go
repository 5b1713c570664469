package vogon

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"towel/engines"
	"towel/internal/codec"
	"towel/internal/markdown"
	"towel/recipes"
	"towel/strategies"
)

func (r *run) work(s *strand, n *strategies.Node) {
	switch {
	case n.Worker != nil:
		r.startWorker(s, n)
	case n.Tool != nil:
		r.callTool(s, n)
	case n.Wait > 0:
		r.await(s, engines.SetTimer{Key: n.Path, At: r.p.Now.Add(n.Wait)})
	case len(n.Members) > 0:
		r.owe(s, n)
		r.enterGroup(s, n)
	default:
		r.owe(s, n)
		s.Stage = finishing
	}
}

// launch starts a node's worker or tool, if the bounds allow one more.
func (r *run) launch(s *strand, n *strategies.Node, effect engines.Effect) {
	if !r.admit(s, n) {
		return
	}
	r.owe(s, n)
	if r.await(s, effect); n.Timeout > 0 {
		r.emit(engines.SetTimer{Key: timeoutPrefix + n.Path, At: r.p.Now.Add(n.Timeout)})
	}
}

func (r *run) startWorker(s *strand, n *strategies.Node) {
	if s.Child != "" {
		r.launch(s, n, engines.RetryChild{Key: n.Path, Child: s.Child})
		return
	}
	rd, recipe := r.reader(), n.Worker.Recipe
	params, _ := n.Worker.Params.Map(rd.lookup)
	if s.Substitute != 0 {
		substitute := r.plan.Branch(s.Substitute).Terminal().Worker
		changed, _ := substitute.Params.Map(rd.lookup)
		if maps.Copy(params, changed); !substitute.Recipe.IsZero() {
			recipe = substitute.Recipe
		}
	}
	name, err := recipe.Require(rd.lookup)
	if err != nil {
		r.taskFailed(s, strategies.TechnicalError, "Its worker has no name: "+markdown.Escape(err.Error())+".")
		return
	}
	task := rd.task(n, params)
	if shape := wantedOf(n); shape != nil && r.takesSchema(name) {
		params["schema"] = shape.Schema
	} else {
		task += formatRequest(n)
	}
	r.launch(s, n, engines.Start{
		Key: n.Path, Recipe: name, Goal: task, Params: params, Origin: rd.author(), SeesThread: true, Context: r.brief(n),
	})
}

// task returns what a worker is to do. A plan with no input gets the run's goal.
func (rd *reader) task(n *strategies.Node, params map[string]any) string {
	if task := cmp.Or(n.Worker.Input.Render(rd.lookup), strategies.Format(params["goal"])); task != "" {
		return task
	}
	rd.note(rd.paramMark([]string{"goal"}))
	return cmp.Or(rd.goal(), n.Description, "Carry out the phase "+n.Name+".")
}

func (r *run) goal() string { return strategies.Format(r.params["goal"]) }

// author says who wrote what was read. It is never the operator, whose trust
// must not pass to a plan that a parameter holds.
func (rd *reader) author() recipes.Origin {
	if rd.origin == recipes.Model || rd.unreviewed(rd.marks) {
		return recipes.Model
	}
	return recipes.Person
}

func wantedOf(n *strategies.Node) *strategies.Shape {
	if n.Shape == nil && n.Decider != nil {
		return n.Decider.Shape
	}
	return n.Shape
}

// takesSchema reports whether a recipe can have its provider constrain the reply.
func (r *run) takesSchema(name string) bool {
	recipe := recipes.Runnable(r.p.Library, name)
	return recipe != nil && recipe.Engine.Value == corrector && !recipe.Locked && recipe.Params.Get("schema") == nil
}

func formatRequest(n *strategies.Node) (request string) {
	if n.Decider != nil {
		request += "\n\nBegin your answer with exactly one of these, alone on its line: " + strings.Join(n.Decider.Options, ", ")
	}
	if n.Shape != nil {
		request += "\n\nEnd your answer with one JSON object that fits this JSON Schema:\n" + n.Shape.Schema
	}
	return request
}

// What a worker is told of earlier phases is the newest within these limits.
const (
	briefingParts = 50
	briefingBytes = 100 << 10
)

// brief tells a worker what its input leaves out: the goal, and what came before.
func (r *run) brief(n *strategies.Node) []engines.Message {
	var parts []string
	input := n.Worker.Input
	if r.briefing != "" {
		parts = append(parts, r.briefing)
	}
	hasGoal := slices.ContainsFunc(input.Refs, func(ref *strategies.Ref) bool { return ref.Source == strategies.FromParams && ref.Path[0] == "goal" })
	if r.goal() != "" && !hasGoal && !input.IsZero() {
		parts = append(parts, "The goal of "+r.plan.Name+":\n"+r.goal())
	}
	if !r.plan.Workflow && !input.Reads(strategies.FromPhases) {
		parts = append(parts, r.earlier()...)
	}
	if len(parts) == 0 {
		return nil
	}
	return engines.Briefing(strings.Join(parts, "\n\n"))
}

func (r *run) earlier() (parts []string) {
	size, seen := 0, map[int]bool{}
	for _, i := range slices.Backward(r.spoke) {
		ph := r.phases[i]
		if seen[i] || ph.result+ph.comment == "" {
			continue
		}
		if len(parts) == briefingParts || size > briefingBytes {
			parts = append(parts, "Still earlier results are left out.")
			break
		}
		heading := "From the phase " + r.plan.Nodes[i].Name
		if ph.stale {
			heading += ", the last time round"
		}
		part := heading + ":\n" + strings.TrimSpace(ph.result+"\n\n"+ph.comment)
		parts, size, seen[i] = append(parts, part), size+len(part), true
	}
	r.read += size
	slices.Reverse(parts)
	return parts
}

func (r *run) callTool(s *strand, n *strategies.Node) {
	rd := r.reader()
	args, err := n.Tool.Args.Map(rd.lookup)
	if err != nil {
		r.taskFailed(s, strategies.TechnicalError, markdown.Escape(n.Tool.Name.Value+" was not called: "+err.Error()+"."))
		return
	}
	s.Shown = rd.marks
	r.launch(s, n, r.toolCall(n.Path, n.Tool.Name.Value, codec.Encode(args), rd.marks))
}

func (r *run) toolCall(key, tool string, args json.RawMessage, marks []mark) engines.CallTool {
	step := &engines.PlanStep{Plan: r.plan.Name, Origin: r.origin, Unreviewed: r.unreviewed(marks)}
	return engines.CallTool{Key: key, Tool: tool, Args: string(args), Step: step}
}

func (r *run) toolReturned(s *strand, e engines.ToolReturned) {
	n := r.node(s)
	if s.Stage == acting {
		r.documentReturned(s, e)
		return
	}
	// A document may be a model's, and a tool may echo what a model gave it.
	marks := (&reader{run: r, marks: s.Shown}).derived()
	if n.Tool.Name.Value == strategies.ReadTool {
		marks = []mark{r.newMark()}
	}
	if e.Failure == engines.ToolDenied || e.Failure == engines.ToolRejected {
		r.forgive(s, n)
	} else {
		r.produce(s, e.Text, e.Data, marks...)
	}
	if e.Failure != "" {
		r.taskFailed(s, strategies.ErrorKind(e.Failure), quoted(e.Text))
		return
	}
	s.Stage = checking
}

func (r *run) produce(s *strand, text string, data json.RawMessage, marks ...mark) {
	r.record(entry{Kind: produced, Node: s.Node, Text: text, Data: data, Marks: marks})
	r.store(r.node(s))
	r.fixUndo(s, r.reader())
}

// store puts a task's output in its workflow variable.
func (r *run) store(n *strategies.Node) {
	switch ph := r.phases[n.Index]; {
	case n.StoreAs == "":
	case ph.output != nil:
		r.setFlag(n, n.StoreAs, ph.output, ph.mark.within("output"))
	default:
		r.setFlag(n, n.StoreAs, ph.result, ph.mark.within("result"))
	}
}

func (r *run) childEnded(s *strand, e engines.ChildEnded) {
	switch {
	case s.Stage == acting:
		r.escalationEnded(s, e)
	case s.Stage != working:
		r.corrected(s, e)
	case e.Outcome == engines.Done:
		r.produce(s, e.Text, e.Data, r.newMark())
		s.Stage, s.Child = checking, ""
	case e.Outcome == engines.Rejected:
		r.taskFailed(s, strategies.HumanRejected, e.Text)
	case e.Outcome == engines.Stopped:
		s.Child = e.Child
		r.taskFailed(s, strategies.Cancelled, cmp.Or(e.Text, "Its worker was stopped."))
	default:
		s.Child = e.Child
		r.taskFailed(s, strategies.AgentError, e.Text)
	}
}

func (r *run) taskFailed(s *strand, kind strategies.ErrorKind, reason string) {
	n := r.node(s)
	r.record(entry{Kind: worked, Node: n.Index, Bad: true})
	switch {
	case r.plan.Workflow && n.Worker != nil && strings.HasPrefix(n.Worker.Recipe.Written, "workflows/") && kind != strategies.TimedOut:
		r.route(s, strategies.Failure, kind, reason)
	case r.plan.Workflow:
		r.route(s, string(kind), kind, reason)
	case kind == strategies.HumanRejected:
		r.reject(s, reason)
	default:
		r.trouble(s, workerFailed, reason)
	}
}

// giveUp ends the run for a task that failed, unless the task is optional. Its
// checkpoint and gate apply even then.
func (r *run) giveUp(s *strand, n *strategies.Node) {
	if s.Stage = s.Back; !n.Optional {
		r.fail(s, s.Reason)
		return
	}
	r.record(entry{Kind: produced, Node: n.Index, Text: joined("This phase failed.", s.Reason), Marks: []mark{r.newMark()}})
	s.Stage, s.Child = asking, ""
}
