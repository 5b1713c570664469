package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"towel/bot/port"
	"towel/bot/session"
	"towel/engines"
	"towel/internal/prose"
)

const defaultTimeout = 2 * time.Minute

// Admit implements session.Guard.
func (r *Registry) Admit(s *session.Session, w *session.Work) {
	tool, exists := r.find(w.Tool.Tool)
	switch who := callerOf(s, s.Process(w.Process), w.Tool.Step); {
	case !exists || !who.sees(tool):
		r.conclude(s, w, engines.ToolDenied, fmt.Sprintf("There is no tool %.80q that can be used here.", w.Tool.Tool))
		return
	case !who.mayUse(tool):
		r.conclude(s, w, engines.ToolDenied, fmt.Sprintf("The requester may not use %s here. An operator can allow it in towel.yaml.", tool.Name))
		return
	}
	args, err := settleArgs(tool, argsOf(w))
	if err != nil {
		r.conclude(s, w, engines.ToolBroke, fmt.Sprintf("The arguments do not fit %s: %v", tool.Name, err))
		return
	}
	switch w.Tool.Args = args; {
	case w.Approval == nil && needsApproval(s, w, tool):
		s.Hold(w, approvalCard(w, tool))
	case tool.Ask != nil:
		s.Hold(w, tool.Ask(argsOf(w)))
	default:
		r.letGo(s, w, tool)
	}
}

func (r *Registry) letGo(s *session.Session, w *session.Work, tool Tool) {
	if !tool.ReadOnly && !tool.Internal {
		s.Run(w.Run).Acted = true
	}
	if tool.InStep == nil {
		s.Release(w)
		return
	}
	result := tool.InStep(s, w)
	s.Write(result.Writes)
	r.complete(s, w, eventOf(result))
}

func needsApproval(s *session.Session, w *session.Work, tool Tool) bool {
	if step := w.Tool.Step; step != nil && step.Origin.Trusted() && !step.Unreviewed {
		return false
	}
	if tool.Visits != nil {
		url := tool.Visits(argsOf(w))
		return url != "" && !requesterWrote(s, s.Run(w.Run), url)
	}
	return !tool.ReadOnly && !tool.PreApproved
}

// conclude ends a call that is not made, or not made again.
func (r *Registry) conclude(s *session.Session, w *session.Work, failure engines.ToolFailure, text string) {
	r.complete(s, w, engines.ToolReturned{Text: Capped(text), Failure: failure})
}

func (r *Registry) complete(s *session.Session, w *session.Work, event engines.ToolReturned) {
	event.Key = w.Key
	r.audit(s, w, event)
	s.Complete(w, event)
}

// Ended implements session.Guard.
func (r *Registry) Ended(s *session.Session, w *session.Work, outcome session.Outcome) {
	r.audit(s, w, outcome.Event.(engines.ToolReturned))
}

func (r *Registry) audit(s *session.Session, w *session.Work, returned engines.ToolReturned) {
	if tool, _ := r.find(w.Tool.Tool); tool.Internal && returned.Failure != engines.ToolDenied {
		return
	}
	args := argsOf(w)
	if len(args) > MaxOutput || !json.Valid(args) {
		args = encode(Capped(string(args)))
	}
	s.Audit(s.Run(w.Run), session.Entry{Process: w.Process, Took: returned.Took, Tool: w.Tool.Tool, Args: args, Failure: returned.Failure})
}

// Prepare returns the function that makes an admitted call.
func (r *Registry) Prepare(s *session.Session, w *session.Work) func(context.Context) session.Outcome {
	tool, exists := r.find(w.Tool.Tool)
	key, call := w.Key, port.ToolCall{
		ID: s.WorkID(w), Run: w.Run, Args: argsOf(w), Place: s.Place, ByPlan: w.Tool.Step != nil || w.Tool.Whole,
		Requester: s.Run(w.Run).Requester, Settings: s.Settings(s.Process(w.Process)),
	}
	if tool.Bind != nil {
		bound := *tool.Tool
		bound.Run = tool.Bind(s, w)
		tool.Tool = &bound
	}
	return func(ctx context.Context) session.Outcome {
		result, failure := port.ToolResult{Text: "The call was not made: the tool is gone, or the run was stopped."}, engines.ToolBroke
		began := time.Now()
		if exists && ctx.Err() == nil {
			result, failure = run(ctx, tool, call)
		}
		event := eventOf(result)
		event.Key, event.Failure, event.Took = key, cmp.Or(failure, event.Failure), time.Since(began)
		if event.Text == "" && !call.ByPlan {
			event.Text = "(no output)"
		}
		return session.Outcome{Event: event, Writes: result.Writes, Offer: result.Offer}
	}
}

// run keeps whatever a failing tool had said by then.
func run(ctx context.Context, tool Tool, call port.ToolCall) (port.ToolResult, engines.ToolFailure) {
	timeout := cmp.Or(tool.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	result, err := tool.Run(ctx, call)
	if err == nil {
		return result, ""
	}
	failure, reason := engines.ToolBroke, fmt.Sprintf("%s failed: %v", tool.Name, err)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		if failure, reason = engines.ToolTimedOut, fmt.Sprintf("%s was cut off after %s.", tool.Name, timeout); !tool.ReadOnly {
			reason += " It may have taken effect."
		}
	}
	return port.ToolResult{Text: prose.Lines(reason, result.Text)}, failure
}

func eventOf(result port.ToolResult) engines.ToolReturned {
	event := engines.ToolReturned{Text: result.Text}
	if !result.Whole {
		event.Text = Capped(result.Text)
	}
	if len(result.Data) <= maxData {
		event.Data = result.Data
	}
	if result.Failed {
		event.Failure = engines.ToolFailed
	}
	return event
}
