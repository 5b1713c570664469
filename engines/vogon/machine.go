package vogon

import (
	"cmp"
	"slices"
	"strings"

	"towel/engines"
	"towel/internal/codec"
	"towel/internal/diag"
	"towel/strategies"
)

// machine is where a run stands. What it has done is in its ledger.
type machine struct {
	Strands []*strand `json:"strands,omitempty"`
	// Jumps counts those that led backward.
	Jumps     int       `json:"jumps,omitempty"`
	Allowance allowance `json:"allowance,omitzero"`
	Notices   int       `json:"notices,omitempty"`
	// Claiming says that the run waits for its concurrency key.
	Claiming bool    `json:"claiming,omitempty"`
	Ending   *ending `json:"ending,omitempty"`
}

// strand is a line of work through the plan. There are several only inside a
// parallel group. All but Node and Stage is forgotten when it moves on.
type strand struct {
	Node  int   `json:"node"`
	Stage stage `json:"stage"`
	// Waiting says that the stage has begun. Any stage can be begun again.
	Waiting bool `json:"waiting,omitempty"`

	// Child is a worker that failed or was stopped, and can go on from there.
	Child    string `json:"child,omitempty"`
	Attempts int    `json:"attempts,omitempty"`
	Owes     bool   `json:"owes,omitempty"`
	// Shown is what the open card shows, or what the tool in flight was given.
	Shown []mark `json:"shown,omitempty"`

	// Branch is being taken, on an Occasion, and has come to Action.
	Branch   int      `json:"branch,omitempty"`
	Action   int      `json:"action,omitempty"`
	Occasion occasion `json:"occasion,omitempty"`
	// Back is the stage to go on from after the branch, and Reason the trouble it answers.
	Back   stage  `json:"back,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Read holds the documents that a doc_concat has so far.
	Read []string `json:"read,omitempty"`

	// Deferred is a branch whose move waits for the checkpoint and the gate.
	Deferred int `json:"deferred,omitempty"`
	// Spent lists the rules that fire only once; Substitute is the retryWith in force.
	Spent      []int `json:"spent,omitempty"`
	Substitute int   `json:"substitute,omitempty"`
}

type stage string

// The stages of a node in their order, and then those that lie off that way.
const (
	entering  stage = "entering"
	working   stage = "working"
	checking  stage = "checking"
	judging   stage = "judging"
	finishing stage = "finishing"
	asking    stage = "asking"
	gating    stage = "gating"
	forking   stage = "forking"
	leaving   stage = "leaving"

	acting     stage = "acting"     // taking a branch
	stalled    stage = "stalled"    // asking whether to go on
	extending  stage = "extending"  // a loop is given more iterations
	backingOff stage = "backingOff" // between the attempts of a task
	bounded    stage = "bounded"    // may start nothing more
)

// A node's path is the key of what it waits for. No path has a colon.
const (
	timeoutPrefix = "timeout:"
	boundsKey     = ":bounds"
	deadlineKey   = ":deadline"
	claimKey      = ":claim"
	undoPrefix    = "undo:"
)

// Limits that keep a plan with no model calls, and so no cost, from running wild.
const (
	mostStages  = 50_000 // without waiting for anything
	mostBytes   = 32 << 20
	mostNotices = 200
)

// run is a machine during one step.
type run struct {
	*machine
	*ledger
	p       *engines.Process
	journal []engines.Message
	effects []engines.Effect
	// read counts the bytes that references have stood for.
	read int
}

func (m *machine) open(p *engines.Process) *run {
	l := engines.Derived(p, func() *ledger {
		var checked diag.List
		plan, origin := PlanOf(p.Spec, &checked)
		l := newLedger(plan)
		l.origin = origin
		l.params, _ = bind(plan, p.Spec, &checked)
		return l
	})
	l.catchUp(p.History)
	return &run{machine: m, ledger: l, p: p}
}

func (m *machine) Step(p *engines.Process, event engines.Event) []engines.Effect {
	r := m.open(p)
	r.take(event)
	r.advance()
	if len(r.journal) == 0 {
		return r.effects
	}
	return append([]engines.Effect{engines.Remember{Messages: r.journal}}, r.effects...)
}

func (r *run) take(event engines.Event) {
	switch e := event.(type) {
	case engines.Started:
		r.start(e.Context)
	case engines.Stop:
		r.stop(e)
	case engines.Retry:
		r.retry()
	case engines.LimitReached:
		r.limitReached(e)
	case engines.Claimed:
		r.claimed(e.Refused)
	case engines.ChildEnded:
		r.childEnded(r.answer(e.Key), e)
	case engines.Resumed:
		s := r.answer(e.Key)
		s.Stage = s.Back
	case engines.ToolReturned:
		if r.Ending != nil {
			r.undoReturned(e)
		} else {
			r.toolReturned(r.answer(e.Key), e)
		}
	case engines.Answered:
		switch {
		case r.Ending != nil:
			r.undoAnswered(e.Answer)
		case e.Key == boundsKey:
			r.boundsAnswered(e.Answer)
		default:
			r.cardAnswered(r.answer(e.Key), e.Answer)
		}
	case engines.TimerFired:
		r.timerFired(e.Key)
	}
}

func (r *run) start(context []engines.Message) {
	var briefings []string
	for _, m := range context {
		if m.IsBriefing() {
			briefings = append(briefings, m.Text)
		}
	}
	if briefings != nil {
		r.record(entry{Kind: briefed, Text: strings.Join(briefings, "\n\n")})
	}
	r.Strands = []*strand{{Node: r.plan.Start.Index, Stage: entering}}
	r.allow()
	r.claim()
}

// answer returns the strand that was waiting under a key.
func (r *run) answer(key string) *strand {
	s := r.strandAt(key)
	if s.Waiting = false; s.Stage == working && r.node(s).Timeout > 0 {
		r.emit(engines.Cancel{Key: timeoutPrefix + key})
	}
	return s
}

func (r *run) strandAt(path string) *strand {
	return r.find(func(s *strand) bool { return r.node(s).Path == path })
}

func (r *run) find(match func(*strand) bool) *strand {
	if i := slices.IndexFunc(r.Strands, match); i >= 0 {
		return r.Strands[i]
	}
	return nil
}

func (r *run) timerFired(key string) {
	if key == deadlineKey {
		r.fail(r.Strands[0], r.tooLong())
		return
	}
	path, isTimeout := strings.CutPrefix(key, timeoutPrefix)
	s := r.strandAt(path)
	r.interrupt(s)
	switch n := r.node(s); {
	case s.Stage == backingOff:
		s.Stage = working
	case s.Stage == gating:
		r.trouble(s, gateTimedOut, r.gateLacks(n)+", and its time ran out.")
	case isTimeout:
		r.taskFailed(s, strategies.TimedOut, "It was cut off after "+spell(n.Timeout)+".")
	default:
		r.record(entry{Kind: worked, Node: s.Node})
		r.route(s, strategies.Fired, "", "")
	}
}

// advance moves the strands until all of them wait.
func (r *run) advance() {
	for count := 0; r.Ending == nil && !r.Claiming && len(r.Strands) > 0; count++ {
		s := r.find(func(s *strand) bool { return !s.Waiting || s.Stage == gating && r.node(s).Gate.Lacks(r.holds) == nil })
		switch {
		case r.tooLarge():
			r.fail(cmp.Or(s, r.Strands[0]), "The run has gathered more than 32 MiB of text. Keep large results in documents.")
		case s == nil:
			r.failIfStuck()
			return
		case count > mostStages:
			r.fail(s, "The plan keeps going round without waiting for anything. Lower its maxIterations.")
		default:
			r.interrupt(s)
			r.begin(s, r.node(s))
		}
	}
}

func (r *run) tooLarge() bool { return r.bytes+r.read > mostBytes }

func (r *run) begin(s *strand, n *strategies.Node) {
	switch s.Stage {
	case entering:
		r.enter(s, n)
	case working:
		r.work(s, n)
	case checking:
		r.checkShape(s, n)
	case judging:
		r.judge(s, n)
	case finishing:
		r.finishTask(s, n)
	case asking:
		r.ask(s, n)
	case gating:
		r.gate(s, n)
	case forking:
		r.fork(s, n)
	case leaving:
		r.leave(s, n)
	case acting:
		r.act(s, n)
	case stalled:
		r.stall(s, n)
	case extending:
		r.iterate(s, n)
	case backingOff:
		r.await(s, engines.SetTimer{Key: n.Path, At: r.p.Now.Add(n.Retry.Backoff())})
	case bounded:
		s.Stage = working
	}
}

func (r *run) node(s *strand) *strategies.Node { return r.plan.Nodes[s.Node] }

func (r *run) emit(effect engines.Effect) { r.effects = append(r.effects, effect) }

func (r *run) await(s *strand, effect engines.Effect) {
	s.Waiting = true
	r.emit(effect)
}

// interrupt cancels what a strand is waiting for.
func (r *run) interrupt(s *strand) {
	if path := r.node(s).Path; s.Waiting {
		s.Waiting = false
		r.effects = append(r.effects, engines.Cancel{Key: path}, engines.Cancel{Key: timeoutPrefix + path})
	}
}

func (r *run) record(e entry) {
	r.journal = append(r.journal, r.message(e))
	r.apply(e)
}

func (r *run) setFlag(owner *strategies.Node, name string, value any, marks ...mark) {
	r.record(entry{Kind: flagged, Node: owner.Index, Flag: name, Data: codec.Encode(value), Marks: marks})
}
