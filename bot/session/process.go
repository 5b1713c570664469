package session

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"time"

	"towel/bot/port"
	"towel/engines"
	"towel/internal/codec"
	"towel/recipes"
)

// MaxDepth is the most processes in a line from a run's root to a leaf.
const MaxDepth = 8

// Library turns names into processes.
type Library interface {
	// Resolve checks that a recipe can be started and freezes what it needs. An
	// error other than a *Refusal means that the store is unavailable.
	Resolve(ctx context.Context, r Request) (Launch, error)
	// Open returns what a launch stands for. Its pins include its ancestors'.
	Open(ctx context.Context, channel string, l Launch) (*engines.Engine, engines.Spec, error)
}

// Request asks for a process.
type Request struct {
	Recipe    string
	Params    map[string]any
	Caller    recipes.Origin
	Place     port.Place
	Requester port.Person
	// OnBehalfOf and StandIns are as in Run.
	OnBehalfOf string
	StandIns   []string
	// Builtin allows an internal recipe.
	Builtin bool
	// Pins are the ancestors'. A request with none starts a run.
	Pins map[string]string
}

// Refusal says, for people, why something cannot be started.
type Refusal struct {
	Reason string
	// Missing is set if all that is wrong is that these were not supplied.
	Missing []engines.Parameter
}

func (r *Refusal) Error() string { return r.Reason }

// RefusalIn returns the refusal that an error of a Library is, or nil for no
// error. Any other error abandons the step.
func RefusalIn(err error) *Refusal {
	refusal, ok := errors.AsType[*Refusal](err)
	if !ok {
		Must(err)
	}
	return refusal
}

// Launch is a recipe with its caller's params and the documents frozen for it.
type Launch struct {
	Recipe string         `json:"recipe"` // kind/name
	Params map[string]any `json:"params,omitempty"`
	Caller recipes.Origin `json:"caller"`
	// Pins maps kind/name to the hash of a frozen source.
	Pins map[string]string `json:"pins,omitempty"`
}

// Process is one engine at work. It outlives its result, so that it can be
// steered or retried.
type Process struct {
	ID     string `json:"id"`
	Parent string `json:"parent,omitempty"`
	Run    string `json:"run"`
	// Key is what its parent started it under.
	Key string `json:"key,omitempty"`
	Launch
	// Fresh says that it inherits no pins.
	Fresh bool            `json:"fresh,omitempty"`
	State json.RawMessage `json:"state,omitempty"`

	// Began is when it was started, and Finished when it last got a Result.
	Began    time.Time `json:"began"`
	Finished time.Time `json:"finished,omitzero"`

	Calls Log[loggedCall]      `json:"calls"`
	Log   Log[engines.Message] `json:"log"`
	// Compacted is the index in Log at which the history now begins.
	Compacted int `json:"compacted,omitempty"`
	// Sum is a running checksum of Log.
	Sum uint32 `json:"sum,omitempty"`

	Limit engines.Limit `json:"limit,omitzero"`
	// LimitReported says that the engine has been told that Limit is reached.
	LimitReported bool `json:"limitReported,omitempty"`
	// SpentUSD is the cost of the process and all below it.
	SpentUSD float64 `json:"spentUsd,omitempty"`

	SpentTokens int64 `json:"spentTokens,omitempty"`
	Starts      int   `json:"starts,omitempty"`
	// Claims are the names that it holds or waits for.
	Claims []string `json:"claims,omitempty"`

	Stopping *stopping       `json:"stopping,omitempty"`
	Result   *engines.Result `json:"result,omitempty"`
	// Ended is the run, kept by its root process once it is over.
	Ended *Run `json:"ended,omitempty"`

	changed bool
	opened  *opened
}

type stopping struct {
	By       engines.Actor     `json:"by"`
	Children map[string]string `json:"children,omitempty"`
	Told     bool              `json:"told,omitempty"`
}

// opened is a process's engine, brought to life on first use.
type opened struct {
	engine  *engines.Engine
	spec    engines.Spec
	machine engines.Machine
	history *history
}

func processName(id string) string { return "process/" + id }
func historyName(id string) string { return "history/" + id }
func callsName(id string) string   { return "calls/" + id }

// Process returns a process of the session, or nil.
func (s *Session) Process(id string) *Process {
	p, loaded := s.processes[id]
	if !loaded {
		if p = new(Process); !s.read(processName(id), p) {
			return nil
		}
		s.processes[id] = p
	}
	return p
}

// Lineage returns a process and those above it, nearest first.
func (s *Session) Lineage(p *Process) []*Process {
	line := []*Process{p}
	for p.Parent != "" {
		p = s.Process(p.Parent)
		line = append(line, p)
	}
	return line
}

// TouchProcess records that a process has changed.
func (s *Session) TouchProcess(p *Process) {
	if s.changed = true; !p.changed {
		p.changed, s.changedProcesses = true, append(s.changedProcesses, p)
	}
}

func (p *Process) record(s *Session) *Process {
	p.changed = false
	p.Log.spill(s, historyName(p.ID), Size)
	p.Calls.spill(s, callsName(p.ID), sizeOfCalls)
	if p.opened != nil {
		p.State = codec.Encode(p.opened.machine)
	}
	return p
}

func (s *Session) pins(p *Process) map[string]string {
	if p.Parent == "" || p.Fresh {
		return p.Pins
	}
	inherited := s.pins(s.Process(p.Parent))
	if len(p.Pins) > 0 {
		inherited = maps.Clone(inherited)
		maps.Copy(inherited, p.Pins)
	}
	return inherited
}

func (s *Session) open(p *Process) *opened {
	if p.opened != nil {
		return p.opened
	}
	launch := p.Launch
	launch.Pins = s.pins(p)
	engine, spec, err := s.env.Library.Open(s.ctx, s.Place.Channel, launch)
	if refusal := RefusalIn(err); refusal != nil {
		panic(refusal)
	}
	o := &opened{engine: engine, spec: spec, machine: engine.New(), history: s.readHistory(p)}
	if p.State != nil {
		decode(p.State, o.machine)
	}
	p.opened = o
	return o
}

// Engine returns a process's engine and what it was started from.
func (s *Session) Engine(p *Process) (*engines.Engine, engines.Spec) {
	o := s.open(p)
	return o.engine, o.spec
}

func (s *Session) view(p *Process) *engines.Process {
	o := s.open(p)
	return &engines.Process{
		Spec: o.spec, ID: p.ID, Run: p.Run, Root: p.Parent == "",
		Requester: s.Run(p.Run).Requester.Actor(), Now: s.Now, History: s.History(p), Memo: &o.history.memo,
	}
}

// spawn makes a process that has had no event yet. It has a parent or is a root.
func (s *Session) spawn(r Request, parent *Process) (*Process, *Refusal) {
	if r.Place = s.Place; parent != nil && len(s.Lineage(parent)) >= MaxDepth {
		return nil, &Refusal{Reason: fmt.Sprintf("%s was not started: processes may nest only %d deep", r.Recipe, MaxDepth)}
	}
	launch, err := s.env.Library.Resolve(s.ctx, r)
	if refusal := RefusalIn(err); refusal != nil {
		return nil, refusal
	}
	p := &Process{ID: strconv.Itoa(s.next()), Launch: launch, Began: s.Now}
	if p.Run = s.ID + "-" + p.ID; parent != nil {
		p.Parent, p.Run = parent.ID, parent.Run
		s.countStart(parent)
	}
	s.processes[p.ID] = p
	s.TouchProcess(p)
	return p, nil
}
