// Package present puts runs and cards into words and buttons, the same for
// every platform.
package present

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"towel/bot/port"
	"towel/bot/session"
	"towel/engines"
	"towel/internal/markdown"
	"towel/internal/prose"
)

// Presenter implements session.Presenter.
type Presenter struct{}

// Said implements session.Presenter.
func (Presenter) Said(say engines.Say) port.Message {
	m := port.Message{Text: say.Text, As: say.As, File: say.File}
	if say.Aside {
		m.Tone = port.Aside
	}
	return m
}

// Paused implements session.Presenter.
func (Presenter) Paused(run *session.Run, reason string) port.Message {
	return port.Message{
		Title: prose.Shorten(run.Recipe+" is paused", port.MaxTitle), Text: reason,
		Buttons: []port.Button{{ID: ButtonID(run.ID, "resume"), Label: "Resume"}, stopButton(run)},
	}
}

// Refused implements session.Presenter.
func (Presenter) Refused(r *session.Refusal) port.Message {
	return port.Message{Tone: port.Bad, Text: r.Reason}
}

// Undelivered implements session.Presenter. A card keeps its buttons, which
// work from anywhere.
func (Presenter) Undelivered(m port.Message, reason string) port.Message {
	m.As, m.Mentions = nil, nil
	m.Text = strings.TrimSpace(fmt.Sprintf("I could not post in the thread: %s.\n\n%s", markdown.Escape(reason), m.Text))
	return m
}

// Progress implements session.Presenter.
func (Presenter) Progress(run *session.Run, progress engines.Progress) port.Message {
	m := port.Message{Tone: port.Aside, Title: prose.Shorten(run.Recipe, port.MaxTitle), Steps: window(progress.Steps), Footer: footer(run)}
	if run.Outcome != "" {
		m.Title = prose.Shorten(run.Recipe+": "+string(run.Outcome), port.MaxTitle)
		return m
	}
	m.Buttons = append(actionButtons(run, progress.Actions), stopButton(run))
	return m
}

func actionButtons(run *session.Run, actions []engines.Action) (buttons []port.Button) {
	for _, action := range actions {
		id := ActionPrefix + action.Command
		if action.Asks != "" {
			id += AsksMark + action.Asks
		}
		buttons = append(buttons, port.Button{ID: ButtonID(run.ID, id), Label: action.Label})
	}
	return buttons
}

func stopButton(run *session.Run) port.Button {
	return port.Button{ID: ButtonID(run.ID, "stop"), Label: "Stop", Style: port.Danger}
}

// window keeps the part of a long checklist where the work is.
func window(all []engines.Step) []engines.Step {
	const room, lead = port.MaxSteps - 2, 5
	steps := slices.Clone(all)
	if len(all) > port.MaxSteps {
		current := slices.IndexFunc(all, func(s engines.Step) bool { return s.Status != engines.StepDone && s.Status != engines.StepSkipped })
		if current < 0 {
			current = len(all)
		}
		from := min(max(current-lead, 0), len(all)-room)
		steps = steps[from : from+room]
		if from > 0 {
			steps = slices.Insert(steps, 0, engines.Step{Label: fmt.Sprintf("%d earlier", from), Status: engines.StepDone})
		}
		if later := len(all) - from - room; later > 0 {
			steps = append(steps, engines.Step{Label: fmt.Sprintf("%d more", later), Status: engines.StepPending})
		}
	}
	for i, step := range steps {
		steps[i].Label, steps[i].Note = prose.Shorten(step.Label, port.MaxLabel), prose.Shorten(step.Note, port.MaxLabel)
	}
	return steps
}

// Ended implements session.Presenter. A turn that went well is just its answer.
func (Presenter) Ended(run *session.Run, result engines.Result) port.Message {
	m := port.Message{
		Text: result.Text, Buttons: actionButtons(run, result.Actions), Ending: &port.Ending{Run: run.ID, Outcome: result.Outcome, Data: result.Data},
	}
	if run.Turn && result.Outcome == engines.Done {
		return m
	}
	status, next := "Done", ""
	switch m.Tone = port.Bad; result.Outcome {
	case engines.Done:
		m.Tone = port.Good
	case engines.Rejected:
		status = "Rejected"
	case engines.Failed:
		status, next = "Failed", "//retry continues from here"
	case engines.Stopped:
		status, next = "Stopped", "//retry continues from here"
		if m.Tone = port.Plain; run.StoppedBy != "" {
			status += " by " + run.StoppedBy
		}
	}
	if m.Text == "" {
		m.Text, status = markdown.Escape(status)+".", ""
	}
	if m.Footer = joinFacts(status, next); !run.Turn {
		m.Footer = joinFacts(status, run.Recipe, footer(run), next)
	}
	return m
}

func footer(run *session.Run) string { return joinFacts(Cost(run.Spent), "run "+run.ID) }

func joinFacts(facts ...string) string {
	return prose.Shorten(prose.Join(" · ", facts...), port.MaxFooter)
}

// Cost states spending in dollars where prices are known, and else in tokens.
func Cost(spent session.Spend) string {
	var parts []string
	switch {
	case spent.USD >= 0.01:
		parts = append(parts, fmt.Sprintf("$%.2f", spent.USD))
	case spent.USD > 0:
		parts = append(parts, "under $0.01")
	}
	switch tokens := cmp.Or(spent.Unpriced, spent.Tokens); {
	case spent.USD > 0 && spent.Unpriced == 0:
	case tokens >= 10_000:
		parts = append(parts, fmt.Sprintf("%dk tokens", tokens/1000))
	case tokens > 0:
		parts = append(parts, fmt.Sprintf("%d tokens", tokens))
	}
	return strings.Join(parts, " and ")
}
