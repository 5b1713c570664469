package vogon

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"

	"towel/engines"
	"towel/internal/codec"
	"towel/recipes"
	"towel/strategies"
)

// entry is a fact about a run. Facts are kept in the process's history, which
// is only appended to, so a commit costs the same however long the run has been.
type entry struct {
	Kind entryKind `json:"kind"`
	Node int       `json:"node,omitempty"`

	Flag   string          `json:"flag,omitempty"`
	Data   json.RawMessage `json:"data,omitempty"`
	Marks  []mark          `json:"marks,omitempty"`
	Number int             `json:"number,omitempty"`
	Bad    bool            `json:"bad,omitempty"`
	Text   string          `json:"-"` // travels as the message's
}

type entryKind string

const (
	briefed  entryKind = "briefed"  // Text is what the plan above this one told it
	entered  entryKind = "entered"  // the node begins, and what it had set goes stale
	iterated entryKind = "iterated" // the loop begins iteration Number
	rewound  entryKind = "rewound"  // the nodes from Node to Number go stale
	produced entryKind = "produced" // Text and Data are the task's result
	parsed   entryKind = "parsed"   // Data is the object in that result
	worked   entryKind = "worked"   // the task is over, and failed if Bad
	flagged  entryKind = "flagged"  // the node sets Flag to Data
	answered entryKind = "answered" // the checkpoint is decided, Bad for a no; Text is what the person added
	shown    entryKind = "shown"    // a person decided a card that showed Marks
	left     entryKind = "left"     // the node is over, and failed if Bad
	owed     entryKind = "owed"     // the node has started something to undo
	fixed    entryKind = "fixed"    // Data and Marks are the arguments to undo it with
	cleared  entryKind = "cleared"  // the node's newest undo is no longer owed
)

// mark names text that a model wrote: the entry or the param that holds it, and
// the path within that, each followed by a slash. Empty is anyone else's text.
type mark string

func (m mark) within(path ...string) mark {
	for _, key := range path {
		if m != "" {
			m += mark(key + "/")
		}
	}
	return m
}

func markOf(marks []mark) mark {
	if len(marks) == 0 {
		return ""
	}
	return marks[0]
}

// ledger is what the entries so far add up to.
type ledger struct {
	plan *strategies.Plan
	// origin is who wrote the plan, and params are the run's.
	origin recipes.Origin
	params map[string]any

	entries int
	bytes   int

	briefing string
	phases   []phase
	flags    map[string]*flag
	// path lists the nodes as they were entered; spoke, as they gave a result or an answer.
	path, spoke []int
	scores      []json.RawMessage
	shown       []mark
	debts       []debt
	lastFailed  string
}

type phase struct {
	status    engines.Status
	stale     bool
	iteration int

	hasResult bool
	result    string
	output    json.RawMessage
	mark      mark

	rejected bool
	comment  string
	flags    []*flag
}

type flag struct {
	value json.RawMessage
	mark  mark
	stale bool
}

// debt is an undo that is owed. Args is nil while they cannot be made.
type debt struct {
	node int
	// since is the place in the path at which the node was entered.
	since int
	args  json.RawMessage
	marks []mark
}

func newLedger(plan *strategies.Plan) *ledger {
	return &ledger{plan: plan, phases: make([]phase, len(plan.Nodes)), flags: map[string]*flag{}}
}

// message returns an entry as the history holds it.
func (l *ledger) message(e entry) engines.Message {
	m := engines.Message{Role: engines.Assistant, Text: e.Text, Opaque: &engines.Opaque{Model: "vogon", Data: codec.Encode(e)}}
	if e.Text != "" {
		m.Speaker = l.plan.Nodes[e.Node].Path
	}
	return m
}

// catchUp applies the part of a history that the ledger has not seen.
func (l *ledger) catchUp(history []engines.Message) {
	for _, m := range history[l.entries:] {
		e := entry{Text: m.Text}
		if err := codec.Decode(m.Opaque.Data, &e); err != nil {
			panic(err)
		}
		l.apply(e)
	}
}

// newMark is the mark for what the next entry holds.
func (l *ledger) newMark() mark { return mark(strconv.Itoa(l.entries) + "/") }

func (l *ledger) apply(e entry) {
	const perEntry = 100
	l.entries++
	l.bytes += perEntry + len(e.Text) + len(e.Data)
	n, ph := l.plan.Nodes[e.Node], &l.phases[e.Node]
	switch e.Kind {
	case briefed:
		l.briefing = e.Text
	case entered:
		l.expire(n.Index, n.Last)
		ph.status, ph.iteration, l.path = engines.StepRunning, 0, append(l.path, n.Index)
	case iterated:
		l.expire(n.Index, n.Last)
		ph.status, ph.iteration = engines.StepRunning, e.Number
	case rewound:
		l.expire(n.Index, e.Number)
	case produced:
		ph.hasResult, ph.result, ph.output, ph.mark, ph.stale = true, e.Text, e.Data, markOf(e.Marks), false
		ph.comment, l.spoke = "", append(l.spoke, n.Index)
	case parsed:
		if ph.output = e.Data; n.Scorer != nil {
			l.scores = append(l.scores, e.Data)
		}
	case worked:
		l.setVerdict(n, e.Bad)
	case flagged:
		l.set(n, e.Flag, e.Data, markOf(e.Marks))
	case answered:
		l.setOwn(n, strategies.Answered)
		ph.stale, ph.rejected, ph.comment, l.spoke = false, e.Bad, e.Text, append(l.spoke, n.Index)
	case shown:
		l.shown = append(l.shown, e.Marks...)
	case left:
		if ph.status = engines.StepDone; e.Bad {
			ph.status, l.lastFailed = engines.StepFailed, n.Name
		}
	case owed:
		l.debts = append(l.debts, debt{node: n.Index, since: len(l.path) - 1})
	case fixed:
		d := &l.debts[l.debtOf(n)]
		d.args, d.marks = e.Data, e.Marks
	case cleared:
		l.debts = slices.Delete(l.debts, l.debtOf(n), l.debtOf(n)+1)
	}
}

func (l *ledger) debtOf(n *strategies.Node) int {
	for i, d := range slices.Backward(l.debts) {
		if d.node == n.Index {
			return i
		}
	}
	return -1
}

// expire makes stale what some nodes have set. A workflow's variables last.
func (l *ledger) expire(from, to int) {
	for i := from; i <= to && !l.plan.Workflow; i++ {
		ph := &l.phases[i]
		for _, f := range ph.flags {
			f.stale = true
		}
		ph.status, ph.stale, ph.rejected, ph.flags = "", true, false, nil
	}
}

func (l *ledger) set(owner *strategies.Node, name string, value json.RawMessage, m mark) {
	f := &flag{value: value, mark: m}
	l.flags[name], l.phases[owner.Index].flags = f, append(l.phases[owner.Index].flags, f)
}

var jsonTrue = json.RawMessage("true")

func (l *ledger) setOwn(n *strategies.Node, ending string) {
	for _, name := range n.Flags(ending) {
		l.set(n, name, jsonTrue, "")
	}
}

func (l *ledger) setVerdict(n *strategies.Node, failed bool) {
	is, isNot := strategies.Completed, strategies.Failed
	if failed {
		is, isNot = isNot, is
	}
	for _, name := range n.Flags(isNot) {
		delete(l.flags, name)
	}
	l.setOwn(n, is)
}

// current returns a flag's value, or nil if it is stale or not set.
func (l *ledger) current(name string) any {
	if f := l.flags[name]; f != nil && !f.stale {
		return decode(f.value)
	}
	return nil
}

func (l *ledger) holds(name string) bool { return strategies.Holds(l.current(name)) }

// decode keeps numbers as they were written, since some are identifiers.
func decode(data json.RawMessage) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // no data is no value
	return value
}
