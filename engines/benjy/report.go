package benjy

import (
	"fmt"
	"strings"

	"towel/engines"
	"towel/internal/codec"
	"towel/internal/markdown"
	"towel/internal/prose"
)

// Limits in characters.
const (
	longestLabel = 80
	longestLine  = 300
)

// outcome is the result's Data.
type outcome struct {
	TaskType taskType      `json:"taskType"`
	Criteria []string      `json:"criteria"`
	Items    []itemOutcome `json:"items"`
	// CheckPassed and Achieved are left out if there was no check, or no reflection.
	CheckPassed *bool `json:"checkPassed,omitempty"`
	Achieved    *bool `json:"achieved,omitempty"`
}

type itemOutcome struct {
	Task     string         `json:"task"`
	Status   engines.Status `json:"status"`
	Attempts int            `json:"attempts"`
}

func (r *run) conclude() {
	if r.countDone() == 0 {
		r.halt(engines.Failed, "Every item was skipped.")
		return
	}
	data := outcome{TaskType: r.Type, Criteria: r.readAll(r.Criteria)}
	for _, it := range r.Items {
		data.Items = append(data.Items, itemOutcome{r.notes.Read(it.Task), it.Status, it.Attempts})
	}
	if r.LastCheck != "" {
		data.CheckPassed = new(r.LastCheck == engines.StepDone)
	}
	var verdict string
	if r.Judgement != 0 {
		if data.Achieved, verdict = new(r.Achieved), "**The goal is not fully reached.** "; r.Achieved {
			verdict = "**The goal is reached.** "
		}
		verdict += line(r.notes.Read(r.Judgement))
	}
	r.do(engines.Finish{Result: engines.Result{Outcome: engines.Done, Text: r.report(verdict), Data: codec.Encode(data)}})
}

// halt ends the run in a state from which a retry goes on. The reason is Markdown.
func (r *run) halt(outcome engines.Outcome, reason string) {
	r.Halted = true
	r.do(engines.Finish{Result: engines.Result{Outcome: outcome, Text: r.report(reason)}})
}

var shortfalls = map[engines.Status]string{engines.StepPending: "not done", engines.StepSkipped: "skipped"}

// report holds the result of every item that is done, so that none is lost.
func (r *run) report(opening string) string {
	parts := []string{opening, r.tally()}
	for i, it := range r.Items {
		heading := fmt.Sprintf("**%d. %s**", i+1, markdown.Escape(r.label(it)))
		if remarks := it.remarks(shortfalls[it.Status]); remarks != "" {
			heading += " (" + remarks + ")"
		}
		if parts = append(parts, heading); it.Status == engines.StepDone {
			parts = append(parts, r.notes.Read(it.Result))
		}
	}
	if criteria := r.readAll(r.Criteria); len(criteria) > 0 {
		for i := range criteria {
			criteria[i] = line(criteria[i])
		}
		parts = append(parts, "**Criteria**", bullets(criteria))
	}
	return prose.Paragraphs(parts...)
}

func (r *run) tally() string {
	if len(r.Items) == 0 {
		return ""
	}
	return strings.TrimSpace(fmt.Sprintf("Items done: %d of %d. %s", r.countDone(), len(r.Items), r.checkLine()))
}

func (r *run) checkLine() string {
	return map[engines.Status]string{
		engines.StepDone: "The check command passed on its last run.", engines.StepFailed: "The check command failed on its last run.",
	}[r.LastCheck]
}

// standing tells someone who has to decide how far the work has come.
func (r *run) standing() string {
	parts := []string{"Goal: " + line(r.process.Goal()), r.tally()}
	if r.At < len(r.Items) {
		parts = append(parts, "At work on: "+line(r.notes.Read(r.item().Task)))
	}
	return prose.Paragraphs(parts...)
}

func (r *run) label(it item) string { return prose.Shorten(r.notes.Read(it.Task), longestLabel) }

func (it item) remarks(first string) string {
	var remarks []string
	if first != "" {
		remarks = append(remarks, first)
	}
	if it.Attempts > 1 {
		remarks = append(remarks, fmt.Sprintf("%d attempts", it.Attempts))
	}
	if it.Escalated {
		remarks = append(remarks, "escalated")
	}
	if it.Waived {
		remarks = append(remarks, "taken without passing")
	}
	return strings.Join(remarks, ", ")
}

var activities = map[stage]string{doing: "working", escalating: "working", checking: "checking", evaluating: "evaluating", routing: "choosing what to do"}

// Progress implements engines.Reporter.
func (m *machine) Progress(p *engines.Process) engines.Progress {
	r := m.open(p)
	active := engines.StepRunning
	if r.Halted {
		active = engines.StepFailed
	} else if r.Hold != nil || r.Allowance.Asking {
		active = engines.StepWaiting
	}
	steps := []engines.Step{{Label: "Plan", Note: string(r.Type), Status: engines.StepDone}}
	if r.Stage == interpreting {
		steps[0].Status = active
	}
	for i, it := range r.Items {
		step := engines.Step{Label: r.label(it), Note: it.remarks(""), Status: it.Status}
		if i == r.At {
			if step.Status = active; active == engines.StepRunning {
				step.Note = it.remarks(activities[r.Stage])
			}
		}
		steps = append(steps, step)
	}
	if r.Features.Reflect.isOn() {
		review := engines.Step{Label: "Review", Status: engines.StepPending}
		switch {
		case r.Stage == reflecting:
			review.Status = active
		case r.Achieved:
			review.Status = engines.StepDone
		case r.Stage == reporting:
			review.Status = engines.StepSkipped
		}
		steps = append(steps, review)
	}
	return engines.Progress{Steps: steps}
}

// note tells the thread quietly how things are going.
func (r *run) note(format string, args ...any) {
	r.do(engines.Say{Text: fmt.Sprintf(format, args...), Aside: true})
}

// line makes a line of Markdown of a model's or a person's words.
func line(words string) string { return markdown.Escape(prose.Shorten(words, longestLine)) }
