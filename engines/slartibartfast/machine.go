package slartibartfast

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"towel/engines"
	"towel/internal/codec"
	"towel/internal/diag"
	"towel/internal/markdown"
	"towel/recipes"
)

// Phase is where a run stands.
type Phase string

// The twelve phases, in order.
const (
	LoadingExisting     Phase = "LOADING_EXISTING"
	Framing             Phase = "FRAMING"
	Confirming          Phase = "CONFIRMING"
	Gathering           Phase = "GATHERING"
	Classifying         Phase = "CLASSIFYING"
	Decomposing         Phase = "DECOMPOSING"
	Binding             Phase = "BINDING"
	Proposing           Phase = "PROPOSING"
	Validating          Phase = "VALIDATING"
	Persisting          Phase = "PERSISTING"
	Executing           Phase = "EXECUTING"
	ExecutionValidating Phase = "EXECUTION_VALIDATING"
)

// How a run stands outside its phases.
const (
	Escalating Phase = "ESCALATING"
	Escalated  Phase = "ESCALATED"
	Done       Phase = "DONE"
	Failed     Phase = "FAILED"
)

type machine struct {
	Audit
	// At is the phase that a retry enters again.
	At Phase `json:"at"`
	// CallsMade counts toward maxLlmCallsPerSpawn.
	CallsMade int `json:"callsMade,omitempty"`
	// Over says that the process has ended, and takes buttons. Closing is how it
	// did, or is about to.
	Over    bool            `json:"over,omitempty"`
	Closing engines.Outcome `json:"closing,omitempty"`
	// Passed is the audit as it was when a draft last passed, for the buttons to go back to.
	Passed engines.Note `json:"passed,omitempty"`
	// Revision tells the buttons under one draft from those under the next.
	Revision int `json:"revision,omitempty"`

	// Inventory is the Survey in words, and Existing the text that is being changed.
	Inventory engines.Note `json:"inventory,omitempty"`
	Existing  engines.Note `json:"existing,omitempty"`
	Saved     []string     `json:"saved,omitempty"`
	Asking    []string     `json:"asking,omitempty"`   // the tools that need approval
	MayWrite  bool         `json:"mayWrite,omitempty"` // documents
	Target    string       `json:"target,omitempty"`

	// Answers holds what people said of assumptions, by text.
	Answers  map[string]bool `json:"answers,omitempty"`
	OneByOne bool            `json:"oneByOne,omitempty"`
	// Reading holds the hashes of the passages that are being classified, by path.
	Reading map[string]string `json:"reading,omitempty"`
	// Pending counts the parts that are being written.
	Pending int    `json:"pending,omitempty"`
	Parts   []part `json:"parts,omitempty"`

	Rehearsed int      `json:"rehearsed,omitempty"`
	Needs     []string `json:"needs,omitempty"`
	Saving    *saving  `json:"saving,omitempty"`
	SavedAs   string   `json:"savedAs,omitempty"`
	// Outcome is what the draft's last run said, or this one is about to, and Acted is as in Reading.
	Outcome engines.Note `json:"outcome,omitempty"`
	Acted   bool         `json:"acted,omitempty"`
}

// step is a machine while it takes one event.
type step struct {
	*machine
	params  *params
	p       *engines.Process
	notes   engines.Notebook
	effects []engines.Effect
}

// Keys of effects. Some have a slash and more after them.
const (
	surveyKey   = "survey"
	existingKey = "existing"
	frameKey    = "frame"
	confirmKey  = "confirm"
	gatherKey   = "gather"
	classifyKey = "classify"
	keepKey     = "keep"
	splitKey    = "decompose"
	proposeKey  = "propose"
	partKey     = "part"
	vetKey      = "vet"
	escalateKey = "escalate"
	persistKey  = "persist"
	saveKey     = "save"
	replaceKey  = "replace"
	againKey    = "again"
	executeKey  = "execute"
	inspectKey  = "inspect"
	judgeKey    = "judge"
	auditKey    = "audit"
)

func (m *machine) Step(p *engines.Process, event engines.Event) []engines.Effect {
	var problems diag.List
	s := &step{machine: m, params: paramsOf(p.Spec, &problems), p: p, notes: p.Notebook()}
	if m.RunID == "" { // a stop may come first
		s.setUp(problems)
	}
	switch e := event.(type) {
	case engines.Started:
		s.enter(s.At)
	case engines.ChildEnded:
		s.childEnded(e)
	case engines.ToolReturned:
		s.toolReturned(e)
	case engines.Answered:
		s.answered(e)
	case engines.Command:
		s.command(e)
	case engines.Stop:
		s.stop(e)
	case engines.Retry:
		s.retry()
	}
	return s.notes.Close(s.effects)
}

func (s *step) setUp(warnings diag.List) {
	for _, warning := range warnings {
		s.aside(markdown.Escape(warning.Message) + ".")
	}
	sum := sha256.Sum256([]byte(s.p.Run + "/" + s.p.ID))
	s.Audit = Audit{RunID: hex.EncodeToString(sum[:4]), UserDescription: s.params.Description, Schema: s.params.Schema, Mode: s.params.Mode, Rules: s.params.rules}
	s.Target, s.At = s.params.Target, LoadingExisting
}

func (s *step) enter(phase Phase) {
	s.Status, s.At, s.Iterations = phase, phase, append(s.Iterations, Iteration{Phase: phase, At: s.p.Now})
	map[Phase]func(){
		LoadingExisting: s.survey, Framing: s.frame, Confirming: s.confirm, Gathering: s.gather,
		Decomposing: s.decompose, Binding: s.bind, Proposing: s.propose, Validating: s.validate, Persisting: s.persist,
		Executing: s.execute, ExecutionValidating: s.inspect,
	}[phase]()
}

func (s *step) childEnded(e engines.ChildEnded) {
	kind, rest, _ := strings.Cut(e.Key, "/")
	if kind != executeKey && kind != partKey {
		s.recordCall(e)
	}
	switch {
	case kind == executeKey:
		s.executed(e)
	case kind == classifyKey:
		s.classified(rest, e)
	case kind == partKey:
		s.partWritten(rest, e)
	case kind == judgeKey:
		s.judged(e)
	case e.Outcome != engines.Done:
		s.fail(e.Text)
	case kind == frameKey:
		s.framed(decode[framing](e.Data))
	case kind == splitKey:
		s.decomposed(decode[decomposition](e.Data))
	default:
		s.proposed(decode[proposal](e.Data))
	}
}

func (s *step) toolReturned(e engines.ToolReturned) {
	kind, rest, _ := strings.Cut(e.Key, "/")
	switch result := []byte(e.Text); {
	case kind == keepKey:
		s.doneWith(rest)
	case kind == auditKey:
		s.audited(rest) // a plan is no worse for a missing record
	case kind == saveKey:
		s.saveReturned(rest, e)
	case e.Failure != "":
		s.fail(markdown.Escape(e.Text))
	case kind == surveyKey:
		s.surveyed(decode[Survey](result))
	case kind == existingKey:
		s.loaded(decode[Reading](result))
	case kind == gatherKey:
		s.gathered(decode[[]Passage](result))
	case kind == vetKey:
		s.vetted(decode[Verdict](result))
	case kind == persistKey:
		s.persisted()
	default:
		s.inspected(decode[Reading](result))
	}
}

func (s *step) answered(e engines.Answered) {
	switch e.Key {
	case confirmKey:
		s.confirmed(e.Answer)
	case escalateKey:
		s.escalated(e.Answer)
	case saveKey, replaceKey:
		s.saveAnswered(e)
	default:
		s.againAnswered(e.Answer)
	}
}

// decode reads what a schema or one of the engine's own tools has vouched for.
func decode[T any](data []byte) (value T) {
	_ = codec.Decode(data, &value)
	return value
}

func (s *step) emit(effect engines.Effect) { s.effects = append(s.effects, effect) }

func (s *step) aside(text string) { s.emit(engines.Say{Aside: true, Text: text}) }

func (s *step) call(key, tool string, args any) {
	s.emit(engines.CallTool{Key: key, Tool: tool, Args: string(codec.Encode(args)), Whole: true})
}

// card asks the people whom the recipe names, or else the requester.
func (s *step) card(key string, card engines.Card) {
	card.Policy, card.Timeout = s.params.policy(), s.params.Timeout.Duration
	s.emit(engines.Ask{Key: key, Card: card})
}

// attempts is one answer and two corrections.
const attempts = 3

// ask puts a question to a model, if the run has a call left.
func (s *step) ask(start engines.Start, schema string) {
	if s.callsLeft() == 0 {
		s.fail(fmt.Sprintf("It has made the %d model calls that maxLlmCallsPerSpawn allows. A retry allows as many again.", s.params.MaxCalls.Value))
		return
	}
	start.Params = s.with(map[string]any{"schema": schema, "maxAttempts": float64(min(attempts, s.callsLeft()))}, "model", "proposingHints")
	s.emit(start)
}

func (s *step) callsLeft() int { return max(s.params.MaxCalls.Value-s.CallsMade, 0) }

// with adds some of the run's own params to a child's.
func (s *step) with(params map[string]any, keys ...string) map[string]any {
	for _, key := range keys {
		if value := s.p.Params.Get(key); value != nil {
			params[key] = value.Value()
		}
	}
	return params
}

func (s *step) recordCall(e engines.ChildEnded) {
	if s.Status != Classifying {
		s.CallsMade += e.Calls
	}
	if s.params.AuditCalls {
		call := Call{ID: nextID("call", s.Calls), Phase: s.Status, Process: e.Child, Tries: e.Calls, Outcome: e.Outcome}
		s.Calls, s.Iterations[len(s.Iterations)-1].CallID = append(s.Calls, call), call.ID
	}
}

func (s *step) shape() *shape {
	return shapeWhere(func(each *shape) bool { return each.schema == s.Schema })
}

// ref is where the draft lies, in the run's own bucket.
func (s *step) ref() recipes.Ref {
	return recipes.Ref{Kind: s.shape().kind, Name: recipes.Buckets + "/" + s.RunID + "/" + s.Draft.Name}
}

// runs reports whether a draft is run as soon as it has passed. An edit is not,
// since its request is no goal for it.
func (s *step) runs() bool {
	return !s.params.PlanOnly && !s.shape().authorOnly && len(s.Changes) == 0 && s.Mode != Edit
}

// task is the goal that a draft is run with.
func (s *step) task() string {
	if len(s.Changes) > 0 || s.Mode == Edit {
		return s.Goal.Framed
	}
	return s.UserDescription
}

func (s *step) writesDocuments() bool { return s.shape().writesDocuments && s.MayWrite }
