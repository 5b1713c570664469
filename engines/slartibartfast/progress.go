package slartibartfast

import (
	"fmt"
	"slices"

	"towel/engines"
	"towel/internal/diag"
)

var checklist = []struct {
	phase Phase
	label string
}{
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
	at, passed := m.At, engines.StepDone
	if m.Status == Classifying {
		at = Classifying
	}
	for _, line := range checklist {
		runsIt := line.phase == Executing || line.phase == ExecutionValidating
		if runsIt && passed != engines.StepDone && line.phase != at && (m.Status == Done || s.shape() != nil && !s.runs() || s.params.PlanOnly) {
			break
		}
		entry := engines.Step{Label: line.label, Status: passed, Note: m.noteOn(line.phase)}
		if line.phase == at {
			entry.Status, passed = s.standing(), engines.StepPending
		}
		if line.phase == Executing {
			entry.Child = executeKey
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
		return "sent back " + counted(sentBack, "time")
	case phase == Classifying && m.Status == Classifying:
		return fmt.Sprintf("%d to go", m.Pending)
	case phase == Proposing && m.Status == Proposing && m.Pending > 0:
		return "writing " + counted(m.Pending, "recipe") + " for it"
	}
	return ""
}
