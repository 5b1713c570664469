package web

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"

	"towel/bot/audit"
	"towel/bot/present"
	"towel/bot/session"
	"towel/engines"
)

// mostGraphs bounds the page of a run that starts plan after plan.
const mostGraphs = 8

var errNoRun = refuse(http.StatusNotFound, "There is no such run. It may have passed the retention period.")

// runView is all that the page of a run shows.
type runView struct {
	waitingRun
	Params map[string]any `json:"params,omitempty"`
	// Result is HTML.
	Result    string         `json:"result,omitempty"`
	Steps     []engines.Step `json:"steps,omitempty"`
	Graphs    []*graph       `json:"graphs,omitempty"`
	Chains    []*chain       `json:"chains,omitempty"`
	Processes []processRow   `json:"processes"`
	Events    []event        `json:"events"`
}

// processRow is a line of the tree, and of the timeline.
type processRow struct {
	ID      string          `json:"id"`
	Depth   int             `json:"depth"`
	Key     string          `json:"key,omitempty"`
	Recipe  string          `json:"recipe"`
	Outcome engines.Outcome `json:"outcome,omitempty"`
	// Cost is that of the process and all below it.
	Cost string `json:"cost"`
	period
	Spans []span `json:"spans"`
}

// period has no end while it lasts.
type period struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to,omitzero"`
}

func endingAt(end time.Time, took time.Duration) period { return period{end.Add(-took), end} }

// span is a model call, a tool call or the wait for a person.
type span struct {
	Kind  string `json:"kind"`
	Label string `json:"label"`
	period
}

// event is an entry of the audit.
type event struct {
	At   time.Time `json:"at"`
	Text string    `json:"text"`
	// Shown is, as HTML, what a card put before those who decided it.
	Shown string `json:"shown,omitempty"`
	Args  string `json:"args,omitempty"`
}

func (s *Server) run(r *http.Request) (any, error) {
	var view runView
	found, err := s.visit(r.Context(), r.PathValue("run"), func(its *session.Session, run *session.Run) { view = viewOfRun(its, run) })
	if !found && err == nil {
		return nil, errNoRun
	}
	return view, err
}

func viewOfRun(its *session.Session, run *session.Run) runView {
	root, entries := its.Process(run.Root()), its.AuditOf(run)
	view := runView{Params: root.Params, Steps: its.Progress(run).Steps, Events: each(entries, eventOf)}
	if view.waitingRun, _ = waitingOf(its, run); root.Result != nil {
		view.Result = htmlOf(root.Result.Text)
	}
	t := tree{Session: its, children: map[string][]*session.Process{}, spans: spansOf(its.WorkOf(run), entries)}
	for _, p := range its.Processes() {
		t.children[p.Parent] = append(t.children[p.Parent], p)
	}
	t.add(&view, root, 0)
	return view
}

// tree is the processes of a session, by their parents' ids, and their spans by their own.
type tree struct {
	*session.Session
	children map[string][]*session.Process
	spans    map[string][]span
}

// add gives a view the rows of a process and of all below it, and returns what they spent.
func (t tree) add(view *runView, p *session.Process, depth int) (spent session.Spend) {
	row := processRow{ID: p.ID, Depth: depth, Key: p.Key, Recipe: nameOf(p), period: period{p.Began, p.Finished}, Spans: append([]span{}, t.spans[p.ID]...)}
	if p.Result != nil {
		row.Outcome = p.Result.Outcome
	}
	for _, call := range t.CallsOf(p) {
		spent, row.Spans = spent.Plus(call.Spent), append(row.Spans, span{"model", call.Model, endingAt(call.Ended, call.Took)})
	}
	if len(view.Graphs) < mostGraphs {
		if g := graphOf(t.Session, p); g != nil {
			view.Graphs = append(view.Graphs, g)
		}
	}
	if c := chainOf(t.Session, p); c != nil {
		view.Chains = append(view.Chains, c)
	}
	at := len(view.Processes)
	view.Processes = append(view.Processes, row)
	for _, child := range slices.SortedFunc(slices.Values(t.children[p.ID]), inOrderOfStart) {
		spent = spent.Plus(t.add(view, child, depth+1))
	}
	view.Processes[at].Cost = present.Cost(spent)
	return spent
}

func inOrderOfStart(a, b *session.Process) int {
	first, _ := strconv.Atoi(a.ID) // ids are numbers
	second, _ := strconv.Atoi(b.ID)
	return cmp.Compare(first, second)
}

func spansOf(work []*session.Work, entries []session.Entry) map[string][]span {
	spans := map[string][]span{}
	for _, e := range entries {
		if e.Card != nil {
			spans[e.Process] = append(spans[e.Process], span{"card", e.Card.Title, endingAt(e.At, e.Took)})
		} else if e.Tool != "" {
			spans[e.Process] = append(spans[e.Process], span{"tool", e.Tool, endingAt(e.At, e.Took)})
		}
	}
	for _, w := range work {
		if w.Card != nil {
			spans[w.Process] = append(spans[w.Process], span{"card", w.Card.Title, period{From: w.Card.Asked}})
		}
	}
	return spans
}

func eventOf(e session.Entry) event {
	view := event{At: e.At, Text: audit.Describe(e)}
	if e.Card != nil {
		view.Shown = htmlOf(e.Card.Body)
	} else if e.Tool != "" {
		view.Text, view.Args = "Tool "+e.Tool+": "+cmp.Or(string(e.Failure), "ok"), string(e.Args)
	}
	return view
}
