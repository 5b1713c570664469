// Package audit tells the whole story of a run: who started it, what it was
// made of, what it did and cost, and who decided what on which content.
package audit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"towel/bot/port"
	"towel/bot/present"
	"towel/bot/session"
	"towel/engines"
	"towel/internal/markdown"
	"towel/internal/prose"
	"towel/recipes"
)

// Report is a run's record.
type Report struct {
	session.Listing
	Params map[string]any `json:"params,omitempty"`
	// Frozen holds the recipes and plans as the run used them.
	Frozen    []*recipes.Source `json:"frozen"`
	Phases    []engines.Step    `json:"phases,omitempty"`
	Processes []Process         `json:"processes"`
	Entries   []session.Entry   `json:"entries"`
}

// Process is a worker of the run, or its root.
type Process struct {
	ID     int             `json:"id"`
	Parent string          `json:"parent,omitempty"`
	Key    string          `json:"key,omitempty"`
	Recipe string          `json:"recipe"`
	USD    float64         `json:"usd,omitempty"` // with all below it
	Result *engines.Result `json:"result,omitempty"`
}

// Of returns the record of a run, as last committed.
func Of(s *session.Session, run *session.Run) Report {
	root := s.Process(run.Root())
	r := Report{Listing: session.Listing{Place: s.Place, Run: *run}, Params: root.Params, Phases: s.Progress(run).Steps, Entries: s.AuditOf(run)}
	for _, p := range s.Processes() {
		if p.Run != run.ID {
			continue
		}
		id, _ := strconv.Atoi(p.ID) // ids are numbers
		r.Processes = append(r.Processes, Process{id, p.Parent, p.Key, p.Recipe, p.SpentUSD, p.Result})
		for _, ref := range slices.Sorted(maps.Keys(p.Pins)) {
			_, spec := s.Engine(p)
			kind, name, _ := strings.Cut(ref, "/")
			if source := spec.Library.Find(recipes.Kind(kind), name).Source; !slices.Contains(r.Frozen, source) {
				r.Frozen = append(r.Frozen, source)
			}
		}
	}
	slices.SortFunc(r.Processes, func(a, b Process) int { return a.ID - b.ID })
	return r
}

// JSON returns the report whole.
func (r Report) JSON() string {
	data, _ := json.MarshalIndent(r, "", "  ") // it is plain data
	return string(data) + "\n"
}

// Message sums the report up for a reader in a time zone, with all of it as a file.
func (r Report) Message(zone *time.Location) port.Message {
	const mostLines = 40
	var text strings.Builder
	line := func(at time.Time, format string, args ...any) {
		fmt.Fprintf(&text, "- %s: %s\n", at.In(zone).Format("2 Jan 15:04:05 MST"), markdown.Escape(fmt.Sprintf(format, args...)))
	}
	starter := r.Requester.Name
	if r.OnBehalfOf != "" {
		starter += " on behalf of " + r.OnBehalfOf
	}
	line(r.Started, "started by %s", starter)
	for _, e := range r.Entries[:min(len(r.Entries), mostLines)] {
		line(e.At, "%s", Describe(e))
	}
	if more := len(r.Entries) - mostLines; more > 0 {
		fmt.Fprintf(&text, "- and %d more, in the file\n", more)
	}
	if r.Outcome != "" {
		line(r.Ended, "%s", r.Outcome)
	}
	m := present.Presenter{}.Progress(&r.Run, engines.Progress{Steps: r.Phases})
	m.Tone, m.Buttons, m.Title, m.Text = port.Plain, nil, "Audit of "+prose.Shorten(r.Recipe, port.MaxLabel), text.String()
	m.File = &port.File{Name: "audit-" + r.ID + ".json", Text: r.JSON()}
	return m
}

// Describe says in a line what an entry records.
func Describe(e session.Entry) string {
	const mostShown = 120
	switch {
	case e.Card != nil:
		return fmt.Sprintf("“%s” %s", prose.Shorten(e.Card.Title, mostShown), present.Verdict(*e.Card, *e.Answer))
	case e.Answer != nil:
		return "approval counted from " + e.Answer.By.Name
	case e.Delegation != nil:
		return fmt.Sprintf("%s handed a card to %s", e.Delegation.From.Name, e.Delegation.To)
	case e.EscalatedTo != nil:
		return "a card was escalated to " + strings.Join(e.EscalatedTo, ", ")
	}
	return fmt.Sprintf("tool %s %s: %s", e.Tool, prose.Shorten(string(e.Args), mostShown), cmp.Or(string(e.Failure), "ok"))
}
