package web

import (
	"cmp"
	"slices"

	"towel/bot/session"
	"towel/engines"
	"towel/engines/vogon"
	"towel/strategies"
)

// graph is a plan, with the way that a run has taken through it.
type graph struct {
	Name string `json:"name"`
	strategies.Diagram
	// Reached is by the id of a box or an end.
	Reached map[string]reach `json:"reached"`
	// Taken has an entry for each arrow.
	Taken []bool `json:"taken"`
	// leaving holds the indices of the arrows from each box.
	leaving map[string][]int
}

type reach struct {
	Status engines.Status `json:"status"`
	Note   string         `json:"note,omitempty"`
	Visits int            `json:"visits,omitempty"`
}

// newGraph merges the arrows between the same boxes, since a run does not record which it took.
func newGraph(plan *strategies.Plan) *graph {
	diagram, merged, leaving := plan.Diagram(), []strategies.Arrow{}, map[string][]int{}
	for _, arrow := range diagram.Arrows {
		others := leaving[arrow.From]
		if at := slices.IndexFunc(others, func(i int) bool { return slices.Equal(merged[i].To, arrow.To) }); at >= 0 {
			twin := &merged[others[at]]
			twin.Label = cmp.Or(twin.Label, "otherwise") + ", " + cmp.Or(arrow.Label, "otherwise")
		} else {
			leaving[arrow.From], merged = append(others, len(merged)), append(merged, arrow)
		}
	}
	diagram.Arrows = merged
	return &graph{plan.Name, diagram, map[string]reach{}, make([]bool, len(merged)), leaving}
}

// graphOf returns nil for a process that runs no plan.
func graphOf(s *session.Session, p *session.Process) *graph {
	_, spec := s.Engine(p)
	plan := vogon.PlanIn(spec)
	if plan == nil {
		return nil
	}
	var outcome engines.Outcome
	if p.Result != nil {
		outcome = p.Result.Outcome
	}
	return traced(plan, vogon.TraceOf(plan, s.History(p)).Path, s.Checklist(p).Steps, outcome)
}

// traced marks a plan with the nodes that a run has entered, in order, with its
// checklist, and with its outcome if it has one.
func traced(plan *strategies.Plan, path []string, steps []engines.Step, outcome engines.Outcome) *graph {
	w := walk{newGraph(plan), map[string]*strategies.Node{}}
	byPath := map[string]*strategies.Node{}
	for _, n := range plan.Nodes {
		w.nodes[n.BoxID()], byPath[n.Path] = n, n
	}
	w.takeStatuses(steps, byPath)
	var tasks []*strategies.Node
	for _, name := range path {
		if n := byPath[name]; len(n.Members) == 0 {
			r := w.Reached[n.BoxID()]
			r.Visits++
			w.Reached[n.BoxID()], tasks = r, append(tasks, n)
		}
	}
	end := map[engines.Outcome]string{engines.Done: strategies.AtDone, engines.Failed: strategies.AtFailed, engines.Rejected: strategies.AtFailed}[outcome]
	if end != "" {
		w.Reached[end] = reach{Status: engines.Status(end)}
	}
	w.Reached[strategies.AtStart], w.Taken[0] = reach{Status: engines.StepDone}, len(tasks) > 0
	for i, n := range tasks {
		if next := slices.IndexFunc(tasks[i+1:], func(later *strategies.Node) bool { return !abreast(n, later) }); next >= 0 {
			w.follow(n.BoxID(), tasks[i+1+next].BoxID())
		} else if !w.follow(n.BoxID(), end) {
			w.followToGroup(n)
		}
	}
	return w.graph
}

type walk struct {
	*graph
	nodes map[string]*strategies.Node // by the id of their box
}

// takeStatuses finds each step's node by the names of the steps that it is indented under.
func (w walk) takeStatuses(steps []engines.Step, byPath map[string]*strategies.Node) {
	var paths []string
	for _, step := range steps {
		path := step.Label
		if paths = paths[:min(step.Depth, len(paths))]; len(paths) > 0 {
			path = paths[len(paths)-1] + "/" + path
		}
		paths = append(paths, path)
		// A group's box is its end, which is not reached while the members work.
		if n := byPath[path]; n != nil && (len(n.Members) == 0 || step.Status != engines.StepRunning) {
			w.Reached[n.BoxID()] = reach{Status: step.Status, Note: step.Note}
		}
	}
}

// follow marks the shortest way from one box to another that passes only ends
// of groups. A run records the tasks that it enters, and not how it got there.
func (w walk) follow(from, to string) (found bool) {
	ways := map[string][]int{from: nil}
	for queue := []string{from}; len(queue) > 0; queue = queue[1:] {
		for _, i := range w.leaving[queue[0]] {
			arrow := w.Arrows[i]
			way, next := append(slices.Clip(ways[arrow.From]), i), arrow.To[0]
			if slices.Contains(arrow.To, to) {
				for _, i := range way {
					w.Taken[i] = true
				}
				return true
			}
			if _, seen := ways[next]; !seen && w.nodes[next] != nil && len(w.nodes[next].Members) > 0 {
				ways[next], queue = way, append(queue, next)
			}
		}
	}
	return false
}

// followToGroup leads from the last task of a strand to the group that waits for
// a person, or for its other members.
func (w walk) followToGroup(n *strategies.Node) {
	for group := n.Parent; group != nil && w.Reached[n.BoxID()].Status == engines.StepDone; group = group.Parent {
		if group.Parallel || w.Reached[group.BoxID()].Status == engines.StepWaiting {
			w.follow(n.BoxID(), group.BoxID())
		}
	}
}

// abreast reports whether two nodes are in different members of one parallel group.
func abreast(a, b *strategies.Node) bool {
	for !a.Contains(b) && a.Parent != nil {
		if a = a.Parent; a.Contains(b) {
			return a.Parallel
		}
	}
	return false
}
