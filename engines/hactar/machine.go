package hactar

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"towel/engines"
	"towel/internal/codec"
	"towel/internal/diag"
	"towel/internal/markdown"
)

// The keys of effects.
const (
	surveyKey = "survey"
	reviewKey = "review"
	stepKey   = "step"
	callKey   = "call"
	againKey  = "again"
)

type machine struct {
	// Heard is what was said before the start, until the Program holds it.
	Heard    []said `json:"heard,omitempty"`
	Reviewed bool   `json:"reviewed,omitempty"`

	// Calls counts the calls that are answered, and Bytes the journal's size.
	Calls int `json:"calls,omitempty"`
	Bytes int `json:"bytes,omitempty"`
	// Latest is the newest call, answered or not.
	Latest *latest `json:"latest,omitempty"`
	// Spent is the time that the script and its tools have run.
	Spent time.Duration   `json:"spent,omitempty"`
	Notes Notes           `json:"notes,omitzero"`
	Ended engines.Outcome `json:"ended,omitempty"`

	params  *params
	program *Program
}

type said struct {
	Speaker string `json:"speaker,omitempty"`
	Text    string `json:"text"`
}

// run is a machine during one step.
type run struct {
	*machine
	p *engines.Process
}

func (m *machine) during(p *engines.Process) run {
	if m.params == nil {
		m.params = paramsOf(p.Spec, new(diag.List))
	}
	if m.program == nil && len(p.History) > 0 {
		m.program = decoded[*Program](p.History[0].Text)
	}
	return run{m, p}
}

// decoded reads JSON that Towel has written or checked itself.
func decoded[T any](text string) (value T) {
	if err := codec.Decode([]byte(text), &value); err != nil {
		panic(err)
	}
	return value
}

func effects(all ...engines.Effect) []engines.Effect { return all }

func (m *machine) Step(p *engines.Process, event engines.Event) []engines.Effect {
	r := m.during(p)
	switch e := event.(type) {
	case engines.Started:
		for _, message := range e.Context {
			m.Heard = append(m.Heard, said{message.Speaker, message.Text})
		}
		return r.goOn()
	case engines.Retry:
		m.Spent, m.Ended = 0, ""
		return r.goOn()
	case engines.Stop:
		if m.Ended = engines.Stopped; e.Children[callKey] != "" {
			m.Latest.Child = e.Children[callKey]
		}
	case engines.ToolReturned:
		return r.toolReturned(e)
	case engines.ChildEnded:
		if e.Key == reviewKey {
			return r.reviewed(e.Result)
		}
		return r.childEnded(e)
	case engines.Answered:
		if e.Key == againKey {
			return r.repeatDecided(e.Answer)
		}
		return r.cardAnswered(e.Answer)
	}
	return nil
}

// goOn does the first thing that is not done yet.
func (r run) goOn() []engines.Effect {
	switch left := r.params.timeout() - r.Spent; {
	case r.program == nil:
		return effects(engines.Limit{Tools: r.params.Allowed}, engines.CallTool{Key: surveyKey, Tool: SurveyTool})
	case r.params.Validate && !r.Reviewed:
		task := fmt.Sprintf("Should this script run?\n\n%s", markdown.CodeBlock("js", r.params.document.Source.Text))
		return effects(engines.Start{Key: reviewKey, Recipe: reviewer, Goal: task})
	case r.Latest != nil && !r.Latest.Answered:
		return r.resumeCall()
	case left <= 0:
		return r.timedOut()
	default:
		return effects(engines.CallTool{Key: stepKey, Tool: StepTool, Args: string(codec.Encode(Step{Within: left}))})
	}
}

func (r run) toolReturned(e engines.ToolReturned) []engines.Effect {
	switch {
	case e.Key == callKey:
		return r.callReturned(e)
	case e.Failure != "":
		return r.fail(markdown.Escape(e.Text))
	case e.Key == surveyKey:
		return r.begin(decoded[[]Tool](e.Text))
	default:
		return r.stepped(decoded[Report](e.Text))
	}
}

func (r run) begin(usable []Tool) []engines.Effect {
	program := &Program{
		Path: r.params.path(), Params: codec.Encode(scriptParams(r.p.Spec)),
		Tools: slices.DeleteFunc(usable, func(tool Tool) bool { return !r.params.allows(tool.Name) }),
		Seed:  fmt.Sprint(r.p.Run, " ", r.p.ID, " ", r.p.Now.UnixNano()), Began: r.p.Now,
		Statements: cmp.Or(r.params.header.Statements, defaultStatements),
		Context: codec.Encode(struct {
			Run       string        `json:"run"`
			Recipe    string        `json:"recipe"`
			Requester engines.Actor `json:"requester"`
			Messages  []said        `json:"messages"`
		}{r.p.Run, r.p.Recipe.Name, r.p.Requester, append([]said{}, r.Heard...)}),
	}
	for _, required := range r.params.header.RequiresTools {
		if _, has := program.tool(required.Value); !has {
			return r.fail(fmt.Sprintf("It requires %s, which this run may not use. An operator can allow it in towel.yaml or in the recipe.", markdown.Escape(required.Value)))
		}
	}
	r.program, r.Heard = program, nil
	return r.record(program)
}

func (p *Program) tool(name string) (Tool, bool) {
	if i := slices.IndexFunc(p.Tools, func(tool Tool) bool { return tool.Name == name }); i >= 0 {
		return p.Tools[i], true
	}
	return Tool{}, false
}

// record appends to the journal and goes on.
func (r run) record(line any) []engines.Effect {
	message := engines.Message{Role: engines.Tool, Text: string(codec.Encode(line))}
	r.Bytes += len(message.Text)
	return append(effects(engines.Remember{Messages: []engines.Message{message}}), r.goOn()...)
}

func (r run) reviewed(result engines.Result) []engines.Effect {
	if result.Outcome != engines.Done {
		return r.fail("It could not be reviewed, so it was not run: " + result.Text)
	}
	var verdict struct {
		Sound  bool
		Reason string
	}
	// An operator's own reviewer may answer in another shape, which is no approval.
	if err := codec.Decode(result.Data, &verdict); err != nil || !verdict.Sound {
		return r.fail("Its review found against it, so it was not run: " + markdown.Escape(verdict.Reason))
	}
	r.Reviewed = true
	return r.goOn()
}

func (r run) stepped(report Report) []engines.Effect {
	// A script that was cut off has no notes to give.
	if r.Spent += report.Took; report.Progress != "" || report.Log != nil {
		r.Notes = report.Notes
	}
	switch {
	case report.TimedOut:
		return r.timedOut()
	case report.Call != nil:
		return r.newCall(*report.Call)
	case report.Uncaught && r.Latest.Failure == engines.ToolRejected:
		return r.finish(engines.Result{Outcome: engines.Rejected, Text: markdown.Escape(r.params.path() + " ends here. " + report.Error)})
	case report.Uncaught:
		// A retry takes this call up again, since its answer would only end the script again.
		r.Calls, r.Latest.Answered = r.Calls-1, false
		fallthrough
	case report.Error != "":
		return r.fail(markdown.Escape(report.Error))
	}
	result := engines.Result{Outcome: engines.Done, Text: "The script has run."}
	if strings.HasPrefix(report.Result, `"`) {
		result.Text = cmp.Or(decoded[string](report.Result), result.Text)
	} else if report.Result != "" {
		result.Text, result.Data = markdown.CodeBlock("json", report.Result), []byte(report.Result)
	}
	return r.finish(result)
}

func (r run) timedOut() []engines.Effect {
	return r.fail(fmt.Sprintf("It ran for longer than %s. Retry to go on, or raise its timeout.", r.params.timeout()))
}

func (r run) fail(reason string) []engines.Effect {
	text := markdown.Escape(r.params.path()) + " failed. " + reason
	if len(r.Notes.Log) > 0 {
		text += "\n\nIts log ends with:\n" + markdown.CodeBlock("", strings.Join(r.Notes.Log, "\n"))
	}
	return r.finish(engines.Fail(text).Result)
}

func (r run) finish(result engines.Result) []engines.Effect {
	r.Ended = result.Outcome
	return effects(engines.Finish{Result: result})
}
