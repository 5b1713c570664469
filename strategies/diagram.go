package strategies

import (
	"fmt"
	"slices"
	"strings"
)

// Diagram is a plan as boxes and arrows, in the order written.
type Diagram struct {
	Boxes  []Box   `json:"boxes"`
	Arrows []Arrow `json:"arrows"`
}

// The ids at which arrows begin and end that belong to no box.
const (
	AtStart  = "start"
	AtDone   = "done"
	AtFailed = "failed"
)

// Box is a node, or the frame around a group. A frame's last member is where
// the others come out, and stands for the group's own node.
type Box struct {
	ID   string  `json:"id"`
	Form BoxForm `json:"form"`
	// Lines holds a title, and then what happens there.
	Lines   []string `json:"lines"`
	Members []Box    `json:"members,omitempty"`
}

// BoxForm is the sort of thing that a Box shows.
type BoxForm string

// The forms.
const (
	PlainBox      BoxForm = "plain"
	WorkerBox     BoxForm = "worker"
	ToolBox       BoxForm = "tool"
	CheckpointBox BoxForm = "checkpoint"
	SequenceFrame BoxForm = "sequence"
	ParallelFrame BoxForm = "parallel"
)

// Arrow leads to one box, or to all that begin at once.
type Arrow struct {
	From    string   `json:"from"`
	To      []string `json:"to"`
	Label   string   `json:"label,omitempty"`
	Repeats bool     `json:"repeats,omitempty"`
}

// Diagram draws the plan.
func (p *Plan) Diagram() Diagram {
	d := Diagram{Arrows: []Arrow{{From: AtStart, To: entries(p.Start)}}}
	for _, n := range p.Nodes {
		if n.Parent == nil {
			d.Boxes = append(d.Boxes, p.box(n))
		}
		for _, e := range p.Edges(n) {
			if e.Kind != Enters {
				d.Arrows = append(d.Arrows, Arrow{From: n.BoxID(), To: e.targets(), Label: e.Label, Repeats: e.Kind == Repeats})
			}
		}
	}
	return d
}

// BoxID names the node's box. For a group, that is where its members come out.
func (n *Node) BoxID() string { return fmt.Sprint("n", n.Index) }

func (e Edge) targets() []string {
	switch e.Kind {
	case Returns:
		return []string{e.To.BoxID()}
	case Fails:
		return []string{AtFailed}
	case Succeeds:
		return []string{AtDone}
	}
	return entries(e.To)
}

// entries returns the boxes at which work on a node begins.
func entries(n *Node) (ids []string) {
	if len(n.Members) == 0 {
		return []string{n.BoxID()}
	}
	for i, member := range n.Members {
		if i == 0 || n.Parallel {
			ids = append(ids, entries(member)...)
		}
	}
	return ids
}

func (p *Plan) box(n *Node) Box {
	if len(n.Members) == 0 {
		return p.boxNamed(n, n.Name)
	}
	frame := Box{ID: fmt.Sprint("g", n.Index), Form: SequenceFrame, Lines: []string{n.Name}}
	if n.Loop != nil {
		frame.Lines[0] += fmt.Sprintf(", up to %d times", n.Loop.MaxIterations)
	} else if n.Parallel {
		frame.Form, frame.Lines[0] = ParallelFrame, n.Name+", all at once"
	}
	for _, member := range n.Members {
		frame.Members = append(frame.Members, p.box(member))
	}
	frame.Members = append(frame.Members, p.boxNamed(n, "end of "+n.Name))
	return frame
}

func (p *Plan) boxNamed(n *Node, name string) Box {
	lines, form := []string{name}, PlainBox
	switch {
	case n.Worker != nil:
		lines, form = append(lines, "worker "+n.Worker.Recipe.Written), WorkerBox
	case n.Tool != nil:
		lines, form = append(lines, "tool "+n.Tool.Name.Value), ToolBox
	case n.Wait > 0:
		lines = append(lines, "wait "+n.Wait.String())
	}
	if n.Checkpoint != nil {
		lines, form = append(lines, string(n.Checkpoint.Type)+" by a person"), CheckpointBox
	}
	if n.Gate != nil {
		lines = append(lines, "gate "+n.Gate.String())
	}
	if n.Undo != nil {
		lines = append(lines, "undo "+n.Undo.Name.Value)
	}
	for _, b := range slices.Concat(n.Branches(), p.inheritedRules(n)) {
		if a := b.Terminal(); a != nil && !a.IsMove() {
			lines = append(lines, strings.TrimPrefix(b.Label+": "+a.summary(), ": "))
		}
	}
	return Box{ID: n.BoxID(), Form: form, Lines: lines}
}

func (a *Action) summary() string {
	switch {
	case a.Kind == Block:
		return "ask a person"
	case a.Worker != nil:
		return strings.TrimSpace(string(a.Kind) + " " + strings.TrimPrefix(a.Worker.Recipe.Written, "strategies/"))
	}
	return string(a.Kind)
}
