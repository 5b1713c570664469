package vogon

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"towel/engines"
	"towel/internal/codec"
	"towel/internal/markdown"
	"towel/strategies"
)

// occasion is why a branch is taken, which decides what follows it.
type occasion string

const (
	judged    occasion = "judged"
	finished  occasion = "finished"
	forked    occasion = "forked"
	rejection occasion = "rejection"

	workerFailed  occasion = "workerFailed"
	cardTimedOut  occasion = "cardTimedOut"
	gateTimedOut  occasion = "gateTimedOut"
	lackedInfo    occasion = "lackedInfo"
	undecidable   occasion = "undecidable"
	loopExhausted occasion = "loopExhausted"
	loopFailed    occasion = "loopFailed"
	overBound     occasion = "overBound"
)

var triggers = map[occasion]strategies.Trigger{
	workerFailed: strategies.WorkerFailed, overBound: strategies.BoundExceeded,
	cardTimedOut: strategies.GateTimedOut, gateTimedOut: strategies.GateTimedOut,
	lackedInfo: strategies.InsufficientInfo, undecidable: strategies.Undecidable,
	loopExhausted: strategies.LoopExhausted, loopFailed: strategies.LoopExhausted,
}

const (
	mostEscalations = 5
	depthParam      = "escalationDepth"
	reasonParam     = "escalationReason"
)

func (r *run) takeBranch(s *strand, b *strategies.Branch, o occasion, back stage) {
	s.Stage, s.Branch, s.Action, s.Occasion, s.Back = acting, b.ID, 0, o, back
}

// trouble fires the nearest escalation rule, or does what goes without one.
func (r *run) trouble(s *strand, o occasion, reason string) {
	s.Occasion, s.Back, s.Reason = o, s.Stage, reason
	rule := r.ruleFor(s, o)
	if rule == nil {
		r.unresolved(s, r.node(s))
		return
	}
	if last := rule.Terminal(); last != nil && last.Worker != nil {
		s.Spent = append(s.Spent, rule.ID)
	}
	r.takeBranch(s, rule, o, s.Back)
}

func (r *run) ruleFor(s *strand, o occasion) *strategies.Branch {
	n := r.node(s)
	for _, rule := range r.plan.Rules(n) {
		last := rule.Terminal()
		inapplicable := last != nil && last.Kind == strategies.RetryWith && n.Worker == nil
		if rule.Value == string(triggers[o]) && !slices.Contains(s.Spent, rule.ID) && !inapplicable {
			return rule
		}
	}
	return nil
}

// unresolved goes on after a branch that led nowhere, or a trouble with no rule.
func (r *run) unresolved(s *strand, n *strategies.Node) {
	switch s.Occasion {
	case rejection:
		r.reviseOrReject(s, n)
	case workerFailed:
		r.giveUp(s, n)
	case undecidable, loopFailed:
		s.Stage = s.Back
		r.fail(s, s.Reason)
	case cardTimedOut, gateTimedOut, loopExhausted:
		s.Stage = stalled
	default:
		s.Stage = s.Back
	}
}

// act takes the next action of a branch.
func (r *run) act(s *strand, n *strategies.Node) {
	actions := r.plan.Branch(s.Branch).Actions
	if s.Action == len(actions) {
		r.unresolved(s, n)
		return
	}
	switch a := actions[s.Action]; a.Kind {
	case strategies.SetFlag, strategies.Notify:
		r.perform(n, a)
		s.Action++
	case strategies.Write:
		r.writeDocument(s, n, a.Document)
	case strategies.Block:
		s.Stage, s.Reason = stalled, strings.TrimSpace(r.render(a.Text)+"\n\n"+s.Reason)
	case strategies.Pause:
		r.await(s, engines.Pause{Key: n.Path, Reason: cmp.Or(r.render(a.Text), s.Reason, "The plan pauses at "+bold(n)+".")})
	case strategies.RetryWith:
		r.record(entry{Kind: entered, Node: n.Index})
		*s = strand{Node: n.Index, Stage: working, Owes: s.Owes, Spent: s.Spent, Substitute: s.Branch}
	case strategies.EscalateTo:
		r.escalate(s, n, a.Worker)
	default:
		if leadsOn(n, a) && (s.Occasion == judged || s.Occasion == finished) {
			s.Deferred, s.Stage = cmp.Or(s.Deferred, s.Branch), s.Back
		} else {
			r.move(s, a)
		}
	}
}

// leadsOn reports whether a move would carry the run past the node's checkpoint.
func leadsOn(n *strategies.Node, a *strategies.Action) bool {
	return a.OK || a.Kind == strategies.JumpToPhase && a.Target.Index > n.Index
}

// perform takes an action that waits for nothing.
func (r *run) perform(n *strategies.Node, a *strategies.Action) {
	if text := r.render(a.Text); text != "" {
		r.notify(text)
	}
	for _, assignment := range a.Flags {
		rd := r.reader()
		value, _ := assignment.Value.Value(rd.lookup)
		r.setFlag(n, assignment.Flag.Value, value, rd.derived()...)
	}
}

func (r *run) notify(text string) {
	if r.Notices++; r.Notices <= mostNotices {
		r.emit(engines.Say{Text: text})
	} else if r.Notices == mostNotices+1 {
		r.emit(engines.Say{Aside: true, Text: "The plan has posted " + counted(mostNotices, "notice") + ". Further ones are left out."})
	}
}

func (r *run) escalate(s *strand, n *strategies.Node, w *strategies.Worker) {
	rd := r.reader()
	depth, _ := strategies.Number(r.params[depthParam])
	name, err := w.Recipe.Require(rd.lookup)
	if err == nil && depth >= mostEscalations {
		err = fmt.Errorf("it would nest more than %d deep", mostEscalations)
	}
	if err != nil {
		r.escalationFailed(s, n, "It was not started: "+markdown.Escape(err.Error())+".")
		return
	}
	params, _ := w.Params.Map(rd.lookup)
	reason := fmt.Sprintf("%s: %s", n.Name, cmp.Or(s.Reason, r.plan.Branch(s.Branch).Label))
	params[depthParam], params[reasonParam] = depth+1, reason
	rd.note(r.paramMark([]string{"goal"}))
	r.await(s, engines.Start{
		Key: n.Path, Recipe: name, Goal: cmp.Or(strategies.Format(params["goal"]), r.goal()), Params: params, Origin: rd.author(), SeesThread: true,
		Context: engines.Briefing(strings.Join(append(r.earlier(), "Escalated from "+reason), "\n\n")),
	})
}

func (r *run) escalationEnded(s *strand, e engines.ChildEnded) {
	n := r.node(s)
	if e.Outcome == engines.Rejected {
		r.reject(s, e.Text)
		return
	}
	if e.Outcome != engines.Done {
		r.escalationFailed(s, n, cmp.Or(e.Text, "It was stopped."))
		return
	}
	r.setFlag(n, strategies.EscalationResult, e.Text, r.newMark())
	switch s.Stage = s.Back; s.Occasion {
	case judged:
		s.Stage = asking
	case workerFailed, overBound, loopExhausted, loopFailed:
		r.produce(s, e.Text, e.Data, r.newMark())
		r.record(entry{Kind: worked, Node: n.Index})
		s.Stage, s.Child = asking, ""
	}
}

func (r *run) escalationFailed(s *strand, n *strategies.Node, reason string) {
	r.record(entry{Kind: worked, Node: n.Index, Bad: true})
	s.Reason = joined(s.Reason, joined("Its escalation failed.", reason))
	if s.Occasion == workerFailed {
		r.giveUp(s, n)
		return
	}
	r.failBranch(s, s.Reason)
}

// failBranch fails the run so that a retry seeks again what led to the branch,
// and does not go on from behind it.
func (r *run) failBranch(s *strand, reason string) {
	s.Stage = r.beforeBranch(s)
	r.fail(s, reason)
}

func (r *run) beforeBranch(s *strand) stage {
	switch s.Occasion {
	case judged, finished:
		return entering
	case forked:
		return anew(r.node(s))
	}
	return s.Back
}

func (r *run) exit(s *strand, a *strategies.Action) {
	n := r.node(s)
	value, _ := a.Result.Value(r.reader().lookup)
	end := ending{Outcome: engines.Done, Text: strategies.Format(value)}
	if _, isText := value.(string); !isText && value != nil {
		end.Text, end.Data = markdown.CodeBlock("json", end.Text), codec.Encode(value)
	}
	switch {
	case a.OK:
		r.climb(s, nil)
		r.end(end)
	case s.Occasion == rejection:
		r.reject(s, s.Reason)
	default:
		s.Stage = r.beforeBranch(s)
		r.endBadly(n, cmp.Or(end.Text, s.Reason, r.exitReason(s)), ending{Outcome: engines.Failed, Data: end.Data})
	}
}

func (r *run) exitReason(s *strand) string {
	if reason := r.current(strategies.FailureReason); r.plan.Workflow && reason != nil {
		return strategies.Format(reason)
	}
	if label := r.plan.Branch(s.Branch).Label; label != "" {
		return "The plan ends here on " + markdown.Escape(label) + "."
	}
	return "The plan ends here."
}

// writeDocument reads the sources that are still missing, one a call, and then writes.
func (r *run) writeDocument(s *strand, n *strategies.Node, d *strategies.Document) {
	rd := r.reader()
	path, pathErr := d.Path.Require(rd.lookup)
	text, textErr := d.Text.Require(rd.lookup)
	items, itemsErr := d.Items.Value(rd.lookup)
	sources, sourcesErr := d.Sources.Value(rd.lookup)
	if err := cmp.Or(pathErr, textErr, itemsErr, sourcesErr); err != nil {
		r.fail(s, "A document was not written: "+markdown.Escape(err.Error())+".")
		return
	}
	if unread := listOf(sources)[len(s.Read):]; len(unread) > 0 {
		r.await(s, r.toolCall(n.Path, strategies.ReadTool, codec.Encode(map[string]any{"path": unread[0]}), rd.marks))
		return
	}
	for _, item := range listOf(items) {
		text += "- " + strategies.Format(item) + "\n"
	}
	args := struct {
		Path   string `json:"path"`
		Text   string `json:"text"`
		Append bool   `json:"append,omitempty"`
	}{path, text + strings.Join(s.Read, d.Separator), d.Append}
	r.await(s, r.toolCall(n.Path, strategies.WriteTool, codec.Encode(args), rd.marks))
}

func listOf(value any) []any {
	if list, isList := value.([]any); isList || value == nil {
		return list
	}
	return []any{value}
}

func (r *run) documentReturned(s *strand, e engines.ToolReturned) {
	rd, d := r.reader(), r.plan.Branch(s.Branch).Actions[s.Action].Document
	switch sources, _ := d.Sources.Value(rd.lookup); {
	case e.Failure != "":
		r.fail(s, joined("A document was not written.", quoted(e.Text)))
	case len(s.Read) < len(listOf(sources)):
		s.Read = append(s.Read, e.Text)
	default:
		if path := d.Path.Render(rd.lookup); d.StoreAs.Set {
			r.setFlag(r.node(s), d.StoreAs.Value, path, rd.derived()...)
		}
		s.Action, s.Read = s.Action+1, nil
	}
}
