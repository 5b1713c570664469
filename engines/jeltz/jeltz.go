// Package jeltz gets one JSON object out of a model, correcting it until it fits
// a schema. Every structured call of every engine goes through this loop.
package jeltz

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"towel/engines"
	"towel/internal/codec"
	"towel/internal/diag"
	"towel/internal/markdown"
	"towel/internal/schema"
	"towel/internal/yamldoc"
)

// Engine is Jeltz. Its result's Data is the object.
var Engine = &engines.Engine{
	Name:   "jeltz",
	Prompt: "You answer with exactly one JSON object that fits the schema given, and with nothing else.",
	Check:  check,
	New:    func() engines.Machine { return &machine{} },
}

const (
	defaultAttempts = 3
	key             = "answer"
)

type params struct {
	yamldoc.Open
	// Prompt is the question; the goal stands in for it.
	Prompt string `yaml:"prompt"`
	// Schema is a JSON Schema, as a mapping or as JSON text.
	Schema *yamldoc.Node `yaml:"schema"`
	// MaxAttempts counts model calls.
	MaxAttempts yamldoc.At[int] `yaml:"maxAttempts"`
	// Draft is an answer that already exists. If it fits, no model is called.
	Draft string `yaml:"draft"`

	schemaText []byte
	schema     *schema.Schema
}

func paramsOf(spec engines.Spec, problems *diag.List) params {
	p := params{MaxAttempts: yamldoc.At[int]{Value: defaultAttempts}, schemaText: []byte(`{"type":"object"}`)}
	if spec.Params.Decode(&p, problems); p.MaxAttempts.Value < 1 && p.Draft == "" {
		problems.Errorf(p.MaxAttempts.Pos, "maxAttempts must be at least 1")
	}
	p.Prompt = cmp.Or(p.Prompt, spec.Goal())
	if p.Schema.Is(yamldoc.String) {
		p.schemaText = []byte(p.Schema.Text)
	} else if p.Schema != nil {
		p.schemaText = codec.Encode(p.Schema.Value())
	}
	var err error
	if p.schema, err = schema.Compile(p.schemaText); err != nil {
		problems.Errorf(p.Schema.Pos, "not a valid JSON Schema: %v", err)
	}
	return p
}

func check(spec engines.Spec) (report engines.Report) {
	if paramsOf(spec, &report.Problems).Prompt == "" {
		report.Missing = []engines.Parameter{{Name: "goal", Description: "The question to answer"}}
	}
	return report
}

type machine struct {
	Attempts int `json:"attempts"`
}

func (m *machine) Step(p *engines.Process, event engines.Event) []engines.Effect {
	params := paramsOf(p.Spec, new(diag.List))
	switch e := event.(type) {
	case engines.Started:
		question := fmt.Sprintf("%s\n\nAnswer with one JSON object that fits this JSON Schema:\n%s", params.Prompt, params.schemaText)
		opening := append(e.Context, engines.UserText(question))
		if params.Draft != "" {
			return m.judge(params, opening, engines.Message{Role: engines.Assistant, Text: params.Draft})
		}
		return m.ask(params, opening)
	case engines.ModelReplied:
		return m.judge(params, nil, e.Message)
	case engines.ModelFailed:
		return []engines.Effect{m.counted(engines.Fail(e.Reason))}
	case engines.Retry:
		if m.Attempts = 0; len(p.History) == 0 {
			return m.Step(p, engines.Started{})
		}
		return m.ask(params, nil)
	}
	return nil
}

func (m *machine) ask(params params, added []engines.Message) []engines.Effect {
	m.Attempts++
	return []engines.Effect{engines.Remember{Messages: added}, engines.CallModel{Key: key, Schema: params.schemaText}}
}

func (m *machine) judge(params params, before []engines.Message, reply engines.Message) []engines.Effect {
	object, err := lastObject(reply.Text)
	if err == nil {
		err = params.schema.Validate(object)
	}
	if err == nil {
		return []engines.Effect{engines.Finish{Result: engines.Result{
			Outcome: engines.Done, Text: markdown.CodeBlock("json", string(object)), Data: object, Calls: m.Attempts,
		}}}
	}
	added := append(before, reply, engines.UserText(fmt.Sprintf("That does not fit the schema: %v\nSend the corrected JSON object alone.", err)))
	if m.Attempts < params.MaxAttempts.Value {
		return m.ask(params, added)
	}
	return []engines.Effect{
		engines.Remember{Messages: added},
		m.counted(engines.Fail(fmt.Sprintf("The answer did not fit its schema after %d attempts: %s", m.Attempts, markdown.Escape(err.Error())))),
	}
}

func (m *machine) counted(finish engines.Finish) engines.Finish {
	finish.Calls = m.Attempts
	return finish
}

// lastObject returns the last top-level JSON object in a text. What lies inside
// a malformed object is not top-level.
func lastObject(text string) (json.RawMessage, error) {
	var last json.RawMessage
	for {
		start := strings.IndexByte(text, '{')
		if start < 0 {
			break
		}
		var object json.RawMessage
		decoder := json.NewDecoder(strings.NewReader(text[start:]))
		err := decoder.Decode(&object)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			text = text[start+max(int(syntax.Offset)-1, 1):]
		} else if err == nil {
			last, text = object, text[start+int(decoder.InputOffset()):]
		} else {
			break
		}
	}
	if last == nil {
		return nil, errors.New("it holds no complete JSON object")
	}
	return last, nil
}
