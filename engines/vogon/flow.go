package vogon

import (
	"fmt"
	"slices"

	"towel/engines"
	"towel/internal/markdown"
	"towel/strategies"
)

// The most backward jumps of a run. A workflow has no other way to loop.
const (
	mostJumps         = 100
	mostWorkflowJumps = 1000
)

func (s *strand) moveTo(n *strategies.Node, next stage) { *s = strand{Node: n.Index, Stage: next} }

func (r *run) enter(s *strand, n *strategies.Node) {
	r.record(entry{Kind: entered, Node: n.Index})
	for _, counter := range n.ResetCounters {
		r.setFlag(n, counter, 0)
	}
	if n.EnterCounter != "" {
		count, _ := strategies.Number(r.current(n.EnterCounter))
		r.setFlag(n, n.EnterCounter, count+1)
	}
	s.moveTo(n, working)
}

// enterGroup hands the strand to the group's members. The last to end brings it back.
func (r *run) enterGroup(s *strand, n *strategies.Node) {
	if n.Loop != nil {
		r.iterate(s, n)
		return
	}
	if s.moveTo(n.Members[0], entering); n.Parallel {
		for _, member := range n.Members[1:] {
			r.Strands = append(r.Strands, &strand{Node: member.Index, Stage: entering})
		}
	}
}

func (r *run) gate(s *strand, n *strategies.Node) {
	if !n.HasTask() && !r.holds(strategies.Key(n.Path)+strategies.Completed) {
		r.record(entry{Kind: worked, Node: n.Index})
	}
	if n.Gate == nil || n.Gate.Lacks(r.holds) == nil {
		s.Stage = forking
	} else if s.Waiting = true; n.Gate.Timeout.Duration > 0 {
		r.emit(engines.SetTimer{Key: timeoutPrefix + n.Path, At: r.p.Now.Add(n.Gate.Timeout.Duration)})
	}
}

// failIfStuck ends a run in which only closed gates are left.
func (r *run) failIfStuck() {
	if r.find(func(s *strand) bool { return s.Stage != gating || r.node(s).Gate.Timeout.Duration > 0 }) != nil {
		return
	}
	s := r.Strands[0]
	n := r.node(s)
	r.interrupt(s)
	if n.Checkpoint != nil || n.Scorer != nil || n.Decider != nil {
		s.Stage = anew(n)
	}
	r.failStuck(s, r.gateLacks(n)+", and nothing is left that could set that.")
}

func (r *run) gateLacks(n *strategies.Node) string {
	return "Its gate needs " + markdown.Escape(n.Gate.Lacks(r.holds).String())
}

// anew is the stage from which a node's verdict is sought again.
func anew(n *strategies.Node) stage {
	if n.Checkpoint != nil && n.Scorer == nil && n.Decider == nil {
		return asking
	}
	return entering
}

// fork lets a person's answer overrule the move that a model's verdict deferred.
func (r *run) fork(s *strand, n *strategies.Node) {
	switch b := r.choose(n); {
	case b != nil && (s.Deferred == 0 || n.Checkpoint != nil):
		r.takeBranch(s, b, forked, leaving)
	case r.plan.Workflow:
		r.failStuck(s, "None of its transitions matches.")
	default:
		s.Stage = leaving
	}
}

func (r *run) choose(n *strategies.Node) *strategies.Branch {
	if n.ForkOn != "" {
		return strategies.Taking(n.Fork, strategies.Format(r.current(n.ForkOn)))
	}
	rd := r.freshReader()
	if i := slices.IndexFunc(n.Fork, func(b *strategies.Branch) bool { return b.Default || b.When.Holds(rd.lookup) }); i >= 0 {
		return n.Fork[i]
	}
	return nil
}

func (r *run) leave(s *strand, n *strategies.Node) {
	if s.Deferred != 0 {
		r.move(s, r.plan.Branch(s.Deferred).Move())
		return
	}
	r.close(n)
	switch group := n.Parent; {
	case n.Next != nil:
		s.moveTo(n.Next, entering)
	case group == nil:
		r.end(ending{Outcome: engines.Done})
	case group.Loop != nil:
		r.endIteration(s, group, true)
	case r.find(func(other *strand) bool { return other != s && group.Contains(r.node(other)) }) != nil:
		r.Strands = slices.DeleteFunc(r.Strands, func(other *strand) bool { return other == s })
	default:
		r.endGroup(s, group)
	}
}

// close ends a node, as failed if its task did or its checkpoint said no.
func (r *run) close(n *strategies.Node) {
	r.record(entry{Kind: left, Node: n.Index, Bad: r.phases[n.Index].rejected || r.holds(strategies.Key(n.Path)+strategies.Failed)})
}

func (r *run) endGroup(s *strand, group *strategies.Node) {
	r.record(entry{Kind: worked, Node: group.Index})
	s.moveTo(group, finishing)
}

// climb closes the strand's node and the groups around it, up to but without
// one that it stays in, and cancels their other strands.
func (r *run) climb(s *strand, stay *strategies.Node) (outermost *strategies.Node) {
	for n := r.node(s); n != stay; n = n.Parent {
		r.close(n)
		outermost = n
	}
	r.Strands = slices.DeleteFunc(r.Strands, func(other *strand) bool {
		gone := other != s && outermost != nil && outermost.Contains(r.node(other))
		if gone {
			r.interrupt(other)
		}
		return gone
	})
	return outermost
}

func (r *run) move(s *strand, a *strategies.Action) {
	switch a.Kind {
	case strategies.JumpToPhase:
		r.jump(s, a.Target)
	case strategies.ContinueLoop:
		r.climb(s, a.Target)
		r.endIteration(s, a.Target, false)
	case strategies.ExitLoop:
		if from := r.node(s); a.OK {
			r.climb(s, a.Target)
			r.endGroup(s, a.Target)
		} else if r.climb(s, a.Target); !r.rejectedIn(s, a.Target) {
			s.moveTo(a.Target, entering)
			r.record(entry{Kind: worked, Node: a.Target.Index, Bad: true})
			r.trouble(s, loopFailed, bold(from)+" ended the loop as failed.")
		}
	default:
		r.exit(s, a)
	}
}

func (r *run) jump(s *strand, target *strategies.Node) {
	backward, most := target.Index <= s.Node, mostJumps
	if r.plan.Workflow {
		most = mostWorkflowJumps
	}
	if backward && r.Jumps >= most {
		r.Jumps = 0
		r.fail(s, fmt.Sprintf("The plan has jumped backward %d times, which is the most it may.", most))
		return
	}
	if last := r.climb(s, target.Parent).Last; backward {
		r.Jumps++
		r.record(entry{Kind: rewound, Node: target.Index, Number: last})
	}
	s.moveTo(target, entering)
}

func (r *run) iterate(s *strand, loop *strategies.Node) {
	r.record(entry{Kind: iterated, Node: loop.Index, Number: r.phases[loop.Index].iteration + 1})
	if r.isLastIteration(loop) {
		for _, name := range loop.Flags(strategies.MaxReached) {
			r.setFlag(loop, name, true)
		}
	}
	s.moveTo(loop.Members[0], entering)
}

// isLastIteration counts in rounds, since a person can grant the same number again.
func (r *run) isLastIteration(loop *strategies.Node) bool {
	return r.phases[loop.Index].iteration%loop.Loop.MaxIterations == 0
}

// endIteration decides what a loop does next. It looks at until only if the
// iteration ran to its end.
func (r *run) endIteration(s *strand, loop *strategies.Node, complete bool) {
	until, byCount := loop.Loop.Until, loop.Flags(strategies.MaxReached)
	onMerit := func(flag string) bool { return !slices.Contains(byCount, flag) && r.holds(flag) }
	switch {
	case complete && until != nil && until.Lacks(onMerit) == nil:
		r.endGroup(s, loop)
	case !r.isLastIteration(loop):
		r.iterate(s, loop)
	case r.rejectedIn(s, loop):
	case loop.Loop.OnMaxReached == strategies.ExitOK, loop.Loop.OnMaxReached == "" && until != nil && until.Lacks(r.holds) == nil:
		r.endGroup(s, loop)
	default:
		reason := "It has used its " + counted(r.phases[loop.Index].iteration, "iteration") + "."
		if s.moveTo(loop, extending); loop.Loop.OnMaxReached == strategies.ExitFail {
			r.record(entry{Kind: worked, Node: loop.Index, Bad: true})
			r.fail(s, reason)
		} else {
			r.trouble(s, loopExhausted, reason)
		}
	}
}

// rejectedIn ends the run if a loop's last iteration holds a rejection.
func (r *run) rejectedIn(s *strand, loop *strategies.Node) bool {
	for _, n := range r.plan.Nodes[loop.Index+1 : loop.Last+1] {
		if r.phases[n.Index].rejected {
			s.moveTo(n, asking)
			r.reject(s, r.phases[n.Index].comment)
			return true
		}
	}
	return false
}

// route takes a workflow's state onward: by a retry, by its outcome, or by its
// kind of error.
func (r *run) route(s *strand, outcome string, kind strategies.ErrorKind, reason string) {
	n := r.node(s)
	if s.Attempts++; kind != "" && s.Attempts < n.Retry.MaxAttempts.N && n.Retry.Covers(kind) {
		if s.Stage, s.Child = working, ""; n.Retry.Backoff() > 0 {
			s.Stage = backingOff
		}
		return
	}
	for _, value := range []string{outcome, string(kind)} {
		if b := strategies.Taking(n.Routes, value); b != nil {
			if kind != "" {
				r.setFlag(n, strategies.FailureReason, reason, r.newMark())
			}
			r.takeBranch(s, b, forked, s.Stage)
			return
		}
	}
	deadEnd := joined("It ended in "+markdown.Escape(outcome)+", for which the workflow has no way on.", reason)
	switch s.Attempts = 0; kind {
	case strategies.HumanRejected:
		r.reject(s, reason)
	case "":
		s.Stage = anew(n)
		r.failStuck(s, deadEnd)
	default:
		r.fail(s, deadEnd)
	}
}
