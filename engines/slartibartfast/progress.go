package slartibartfast

import (
	"fmt"
	"slices"

	"towel/engines"
	"towel/internal/diag"
)

type phaseLine struct {
	phase Phase
	label string
}

// runningPhases counts the last lines, which only a draft that is run has.
const runningPhases = 2

var checklist = []phaseLine{
	{LoadingExisting, "See what there is"},
	{Framing, "Understand the request"},
	{Confirming, "Settle assumptions"},
	{Gathering, "Gather manuals"},
	{Classifying, "Read them"},
	{Decomposing, "Break it down"},
	{Binding, "Check the reasoning"},
	{Proposing, "Write it"},
	{Validating, "Check and rehearse it"},
	{Persisting, "Keep it"},
	{Executing, "Run it"},
	{ExecutionValidating, "Check the result"},
}

// Progress implements engines.Reporter.
func (m *machine) Progress(p *engines.Process) (progress engines.Progress) {
	s := &step{machine: m, params: paramsOf(p.Spec, new(diag.List)), p: p}
	at := slices.IndexFunc(checklist, func(each phaseLine) bool { return each.phase == m.At })
	if m.Status == Classifying {
		at++
	}
	shown := checklist
	if written := len(checklist) - runningPhases; at < written && (s.params.PlanOnly || s.shape() != nil && !s.runs()) {
		shown = checklist[:written]
	} else if m.Status == Done {
		shown = checklist[:at+1]
	}
	for i, line := range shown {
		entry := engines.Step{Label: line.label, Status: engines.StepPending, Note: m.noteOn(line.phase)}
		if i < at {
			entry.Status = engines.StepDone
		} else if i == at {
			entry.Status, entry.Child = s.standing(), executeKey
		}
		progress.Steps = append(progress.Steps, entry)
	}
	return progress
}

func (s *step) standing() engines.Status {
	switch s.Status {
	case Done:
		return engines.StepDone
	case Failed, Escalated:
		return engines.StepFailed
	case Confirming, Escalating:
		return engines.StepWaiting
	}
	return engines.StepRunning
}

func (m *machine) noteOn(phase Phase) string {
	sentBack := len(slices.DeleteFunc(slices.Clone(m.Iterations), func(i Iteration) bool { return i.Phase != phase || i.SentBack == "" }))
	switch {
	case sentBack > 0:
		return counted(sentBack, "correction")
	case phase == Classifying && m.Status == Classifying:
		return fmt.Sprintf("%d to go", len(m.Reading))
	case phase == Proposing && m.Status == Proposing && m.Pending > 0:
		return "writing " + counted(m.Pending, "recipe") + " for it"
	}
	return ""
}
