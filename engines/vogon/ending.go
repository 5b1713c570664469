package vogon

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"towel/engines"
	"towel/internal/codec"
	"towel/internal/markdown"
	"towel/strategies"
)

// ending is how a run ends, once what it owes is undone.
type ending struct {
	Outcome engines.Outcome `json:"outcome"`
	Text    string          `json:"text,omitempty"`
	Data    json.RawMessage `json:"data,omitempty"`
	Stuck   bool            `json:"stuck,omitempty"`

	// Restart is where a retry begins, if anything was to be undone.
	Restart *int `json:"restart,omitempty"`
	// Undone and Abandoned name the phases whose undo worked, and was given up.
	Undone    []string `json:"undone,omitempty"`
	Abandoned []string `json:"abandoned,omitempty"`
}

// fail ends the run. A retry begins the strand's stage again.
func (r *run) fail(s *strand, reason string) {
	r.endBadly(r.node(s), reason, ending{Outcome: engines.Failed})
}

// failStuck is fail for a plan that has no way on.
func (r *run) failStuck(s *strand, reason string) {
	r.endBadly(r.node(s), reason, ending{Outcome: engines.Failed, Stuck: true})
}

func (r *run) reject(s *strand, reason string) {
	r.endBadly(r.node(s), reason, ending{Outcome: engines.Rejected})
}

func (r *run) endBadly(n *strategies.Node, reason string, e ending) {
	r.setFlag(n, strategies.FailureReason, reason, r.newMark())
	r.record(entry{Kind: left, Node: n.Index, Bad: true})
	verb := "failed"
	if e.Outcome == engines.Rejected {
		verb = "ends"
	}
	e.Text = joined(fmt.Sprintf("The plan %s at %s.", verb, bold(n)), reason)
	r.end(e)
}

func (r *run) end(e ending) {
	for _, s := range r.Strands {
		r.interrupt(s)
	}
	// What an earlier attempt left cannot be undone without the concurrency key.
	if r.Ending, r.Allowance.Asking = &e, false; e.Outcome == engines.Done || len(r.debts) == 0 || r.Claiming {
		r.finish()
		return
	}
	// A jump may have led behind the oldest debt, and made the gates there stale.
	restart := r.plan.Nodes[min(r.debts[0].node, slices.Min(r.path[r.debts[0].since:]))]
	for restart.Parent != nil {
		restart = restart.Parent
	}
	e.Restart = new(restart.Index)
	r.effects = append(r.effects, engines.Cancel{Key: boundsKey}, engines.Cancel{Key: deadlineKey})
	r.undoNext()
}

func (r *run) stop(e engines.Stop) {
	if r.Ending != nil {
		r.finish() // the stop withdrew a card about an undo, so nobody wants to go on with that
		return
	}
	for _, s := range r.Strands {
		if child, stopped := e.Children[r.node(s).Path]; stopped && s.Stage == working {
			s.Child = child
		}
	}
	r.end(ending{Outcome: engines.Stopped})
}

func (r *run) retry() {
	switch previous := r.Ending; {
	case previous != nil && (previous.Outcome == engines.Rejected || previous.Outcome == engines.Done):
		r.finish()
		return
	case len(r.Strands) == 0:
		r.Ending = nil
		r.start(nil)
		return
	case previous != nil && previous.Restart != nil:
		r.record(entry{Kind: rewound, Node: *previous.Restart, Number: len(r.plan.Nodes) - 1})
		r.Strands = []*strand{{Node: *previous.Restart, Stage: entering}}
	}
	for _, s := range r.Strands {
		s.Waiting = false
	}
	r.Ending, r.Allowance.Asking = nil, false
	r.setLimit()
	r.claim()
}

func (r *run) finish() {
	e := r.Ending
	result := engines.Result{Outcome: e.Outcome, Text: e.Text, Data: e.Data, Stuck: e.Stuck}
	if e.Outcome == engines.Done && e.Text == "" {
		result.Text, _ = r.reader().results(r.plan.Nodes)
	}
	if declared := r.plan.Result; declared != nil && e.Outcome == engines.Done {
		r.report(&declared.Report, &result)
	} else if declared != nil && declared.OnFailure != nil && e.Outcome != engines.Stopped {
		r.report(declared.OnFailure, &result)
	}
	if e.Outcome != engines.Done {
		result.Text = strings.TrimSpace(result.Text + r.undoSummary())
	}
	r.emit(engines.Finish{Result: result})
}

// report leaves the result as it is if the plan's own cannot be made, since a
// broken report must not spoil a run.
func (r *run) report(declared *strategies.Report, result *engines.Result) {
	rd := r.reader()
	fields, fieldsErr := declared.Fields.Map(rd.lookup)
	rd.result = fields
	text, textErr := declared.Text.Require(rd.lookup)
	if err := cmp.Or(fieldsErr, textErr); err != nil {
		r.emit(engines.Say{Aside: true, Text: "The plan's result block was not used: " + markdown.Escape(err.Error()) + "."})
		return
	}
	if result.Text = cmp.Or(strings.TrimSpace(text), result.Text); len(fields) > 0 {
		result.Data = codec.Encode(fields)
	}
}
