package scenario

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"towel/bot/cards"
	"towel/bot/port"
	"towel/bot/session"
	"towel/bot/sim"
	"towel/engines"
	"towel/internal/diag"
	"towel/internal/markdown"
	"towel/recipes"
	"towel/strategies"
)

// Tracer reads a plan's path and flags out of its process.
type Tracer func(engines.Spec, []engines.Message) (path []string, flags map[string]json.RawMessage)

type player struct {
	*sim.Sim
	diag.List
	person port.Person
}

// Play runs a scenario in an empty simulation, and returns where the run
// departed from it. It stops at the first step that does not fit.
func (sc Scenario) Play(simulation *sim.Sim, trace Tracer) diag.List {
	id := cmp.Or(sc.As, sim.Requester.ID)
	p := &player{Sim: simulation, person: port.Person{ID: id, Name: id}}
	p.Reloads = false
	if refusal := p.start(sc); refusal != nil {
		p.expectEnd(sc.Expect, refused, engines.Result{Text: markdown.PlainText(refusal.Reason)})
		return p.List
	}
	for _, step := range sc.Steps {
		if p.take(step); len(p.List) > 0 {
			return p.List
		}
	}
	p.saveDocuments(sc.Pos)
	p.expect(sc.Expect, trace)
	return p.List
}

func (p *player) start(sc Scenario) (refusal *session.Refusal) {
	params := map[string]any{}
	if maps.Copy(params, sc.Params); sc.Goal != "" {
		params["goal"] = sc.Goal
	}
	p.check(sc.Pos, p.Do(func(s *session.Session) {
		s.Place.Channel = cmp.Or(sc.Channel, s.Place.Channel)
		_, refusal = s.StartRun(session.Request{Recipe: sc.Run, Params: params, Caller: recipes.Person, Requester: p.person})
	}))
	return refusal
}

func (p *player) check(at diag.Pos, err error) {
	if err != nil {
		p.Errorf(at, "%v", err)
	}
}

func (p *player) take(step Step) {
	if step.Tool.Value != strategies.WriteTool {
		p.saveDocuments(step.Pos)
	}
	switch step.move {
	case "wait":
		p.check(step.Pos, p.Wait(step.Wait))
	case "do":
		p.command(step)
	case "answer":
		p.answer(step)
	default:
		p.endCall(step)
	}
}

// saveDocuments lets writes of documents succeed, unless a step scripts one.
func (p *player) saveDocuments(at diag.Pos) {
	for len(p.List) == 0 {
		calls := p.Calls()
		i := slices.IndexFunc(calls, func(w *session.Work) bool { return w.Tool != nil && w.Tool.Tool == strategies.WriteTool })
		if i < 0 {
			return
		}
		p.check(at, p.Perform(calls[i], engines.ToolReturned{Key: calls[i].Key, Text: "Saved."}, session.Spend{}))
	}
}

// target returns the oldest work of some kind that a step can be for.
func (p *player) target(step Step, kind string, is func(*session.Work) bool) *session.Work {
	for _, w := range p.Session().Work {
		keys := "/" + strings.ReplaceAll(p.Label(w), ":", "/") + "/"
		if is(w) && (step.To == "" || strings.Contains(strings.ToLower(keys), "/"+strings.ToLower(step.To)+"/")) {
			return w
		}
	}
	if step.To != "" {
		kind += " for " + step.To
	}
	p.Errorf(step.Pos, "there is no %s at this step: %s", kind, p.standing())
	return nil
}

func (p *player) endCall(step Step) {
	kind := map[string]string{"reply": "model call", "result": "tool call", "fail": "call"}[step.move]
	w := p.target(step, kind, func(w *session.Work) bool {
		return w.Going && (w.Model != nil && step.move != "result" && !step.Tool.Set || w.Tool != nil && step.move != "reply")
	})
	if w == nil {
		return
	}
	var event engines.Event
	if w.Tool != nil {
		event = p.toolResult(step, w)
	} else {
		event = p.modelReply(step, w)
	}
	p.check(step.Pos, p.Perform(w, event, session.Spend{USD: step.Cost}))
}

func (p *player) modelReply(step Step, w *session.Work) engines.Event {
	request, err := p.Request(w)
	p.check(step.Pos, err)
	prompt := []string{request.System}
	for _, m := range request.Messages {
		prompt = append(prompt, m.Text)
	}
	if p.expectTexts(step.Sees, "the prompt", strings.Join(prompt, "\n\n")); step.move == "fail" {
		return engines.ModelFailed{Key: w.Key, Reason: string(step.Fail)}
	}
	return engines.ModelReplied{Key: w.Key, Message: engines.Message{Role: engines.Assistant, Text: string(step.Reply)}}
}

func (p *player) toolResult(step Step, w *session.Work) engines.Event {
	if step.Tool.Set && step.Tool.Value != w.Tool.Tool {
		p.Errorf(step.Tool.Pos, "the tool called is %s", w.Tool.Tool)
	}
	p.expectFields(step.Args, "the argument", []byte(w.Tool.Args))
	returned := engines.ToolReturned{Key: w.Key, Text: string(step.Result + step.Fail)}
	if json.Valid([]byte(returned.Text)) {
		returned.Data = []byte(returned.Text)
	}
	if step.move == "fail" {
		returned.Failure = engines.ToolFailed
	}
	return returned
}

func (p *player) answer(step Step) {
	w := p.target(step, "open card", func(w *session.Work) bool { return w.Card != nil })
	if w == nil {
		return
	}
	p.expectTexts(step.Sees, "the card", w.Card.Title+"\n"+w.Card.Body)
	answer, fits := cards.Spelled(w.Card.Card, step.Answer)
	switch outcome := engines.AnswerOutcome(step.Answer); {
	case fits:
	case outcome == engines.InsufficientInfo, outcome == engines.Undecidable:
		answer = engines.Answer{Outcome: outcome}
	case w.Card.Type == engines.Feedback, w.Card.FreeText:
		answer = engines.Answer{Outcome: engines.Decided, Value: step.Answer}
	default:
		p.Errorf(step.Pos, "%q is no answer to the card %q; it takes %s", step.Answer, w.Card.Title, cmp.Or(strings.Join(w.Card.Options, " or "), "yes or no"))
		return
	}
	answer.By, answer.Reason = p.person.Actor(), step.Reason
	p.check(step.Pos, p.Do(func(s *session.Session) { s.Decide(w, answer) }))
}

func (p *player) command(step Step) {
	run, by, possible := p.Run(), p.person.Actor(), false
	p.check(step.Pos, p.Do(func(s *session.Session) {
		switch step.Do {
		case "resume":
			possible = s.Resume(run, by)
		case "stop":
			if possible = run.Outcome == ""; possible {
				s.Stop(run, by)
			}
		default:
			if possible = run.Outcome == engines.Failed || run.Outcome == engines.Stopped; possible {
				s.Retry(run, by)
			}
		}
	}))
	if !possible {
		p.Errorf(step.Pos, "%s is not possible at this step: %s", step.Do, p.standing())
	}
}

// standing says what the run has come to, or is waiting for.
func (p *player) standing() string {
	if result := p.Result(); result != nil {
		return fmt.Sprintf("the run has ended as %s, with %.300q", result.Outcome, markdown.PlainText(result.Text))
	}
	var waits []string
	for _, w := range p.Session().Work {
		switch label := p.Label(w); {
		case w.Card != nil:
			waits = append(waits, fmt.Sprintf("the card %q", w.Card.Title))
		case w.Model != nil:
			waits = append(waits, "a reply to "+strings.TrimSuffix(label, "/"+w.Key))
		case w.Tool != nil:
			waits = append(waits, fmt.Sprintf("a result of %s %s for %s", w.Tool.Tool, w.Tool.Args, label))
		case w.Paused:
			waits = append(waits, "resume")
		case !w.Due.IsZero():
			waits = append(waits, fmt.Sprintf("%s to pass", w.Due.Sub(p.Now)))
		}
	}
	return "the run waits for " + strings.Join(waits, ", and ")
}
