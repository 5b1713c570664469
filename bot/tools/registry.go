// Package tools is the one path that every tool call takes, whoever makes it:
// permission, schema, approval, timeout, output cap and audit.
package tools

import (
	"context"
	"encoding/json"
	"iter"
	"slices"
	"sync/atomic"

	"towel/bot/port"
	"towel/bot/session"
	"towel/engines"
)

// Labels that engines select tools by.
const (
	Worker       = "worker"
	Conversation = "conversation"
)

// Tool is a port.Tool with the abilities that only the bot can give one.
type Tool struct {
	*port.Tool
	// Grant, if set, is needed for any call that is no step of a trusted plan.
	Grant Grant
	// Idempotent says that a call takes effect once however often it is run, so
	// that it is simply run again after a crash.
	Idempotent bool
	// Visits, if set, returns a URL that the call would reveal itself to. The
	// call then needs approval unless the requester wrote that URL.
	Visits func(args json.RawMessage) string

	// InStep, if set, runs in place of Run and is committed with the step, so
	// it happens exactly once.
	InStep func(s *session.Session, w *session.Work) port.ToolResult
	// Ask, if set, gives a card in place of Run. The answer is the result.
	Ask func(args json.RawMessage) engines.Card
	// Bind, if set, reads the session once a call is committed, and returns what
	// runs in place of Run.
	Bind func(s *session.Session, w *session.Work) func(context.Context, port.ToolCall) (port.ToolResult, error)

	// Engine, if set, is the only engine for whose processes the tool exists.
	Engine string
	// Internal marks a part of that engine's own workings. It is offered to no
	// one, no list of tools withholds it, and its calls count as no act of the run.
	Internal bool
}

// Grant reports whether a person's runs may use a tool in a place.
type Grant func(person port.Person, place port.Place, tool string) bool

// Registry is all the tools of an installation. It implements session.Guard.
type Registry struct {
	fixed  []Tool
	boxes  []box
	latest atomic.Pointer[catalog]
}

type box struct {
	port.Toolbox
	grant Grant
}

// catalog is the registry as it stood when its boxes gave these lists.
type catalog struct {
	lists  [][]*port.Tool
	tools  []Tool
	byName map[string]Tool
}

// Add registers tools. It is for start-up only.
func (r *Registry) Add(tools ...Tool) {
	r.fixed = append(r.fixed, tools...)
	r.latest.Store(nil)
}

// AddBox registers a source of tools. It is for start-up only.
func (r *Registry) AddBox(source port.Toolbox, grant Grant) {
	r.boxes = append(r.boxes, box{source, grant})
	r.latest.Store(nil)
}

func (r *Registry) catalog() *catalog {
	unchanged := func(b box, list []*port.Tool) bool { return slices.Equal(b.Tools(), list) }
	if c := r.latest.Load(); c != nil && slices.EqualFunc(r.boxes, c.lists, unchanged) {
		return c
	}
	c := &catalog{byName: map[string]Tool{}}
	for _, tool := range r.fixed {
		c.add(tool)
	}
	for i, b := range r.boxes {
		c.lists = append(c.lists, b.Tools())
		for _, tool := range c.lists[i] {
			c.add(Tool{Tool: tool, Grant: b.grant})
		}
	}
	r.latest.Store(c)
	return c
}

// add lets the first tool keep a name, so that no box can stand in for another's.
func (c *catalog) add(tool Tool) {
	if _, taken := c.byName[tool.Name]; !taken {
		c.byName[tool.Name], c.tools = tool, append(c.tools, tool)
	}
}

func (r *Registry) find(name string) (Tool, bool) {
	tool, exists := r.catalog().byName[name]
	return tool, exists
}

// Has reports whether there is a tool of that name, for any engine.
func (r *Registry) Has(name string) bool {
	_, exists := r.find(name)
	return exists
}

// OnlyComputes reports whether a tool is a part of an engine that changes and
// reveals nothing, so that even a rehearsal can run it.
func (r *Registry) OnlyComputes(name string) bool {
	tool, exists := r.find(name)
	return exists && tool.Internal && tool.ReadOnly
}

// Names lists the tools that plans and recipes can name.
func (r *Registry) Names() []string {
	all := r.catalog().tools
	names := make([]string, 0, len(all))
	for _, tool := range all {
		if tool.Engine == "" {
			names = append(names, tool.Name)
		}
	}
	return names
}

// Usable yields the tools that a process's model or script may call, in a stable order.
func (r *Registry) Usable(s *session.Session, p *session.Process) iter.Seq[Tool] {
	return func(yield func(Tool) bool) {
		who := callerOf(s, p, nil)
		for _, tool := range r.catalog().tools {
			if !tool.Internal && who.sees(tool) && who.mayUse(tool) && !yield(tool) {
				return
			}
		}
	}
}

// Offered describes the usable tools to a model.
func (r *Registry) Offered(s *session.Session, p *session.Process) []port.ToolSpec {
	specs := make([]port.ToolSpec, 0, len(r.catalog().tools))
	for tool := range r.Usable(s, p) {
		specs = append(specs, tool.ToolSpec)
	}
	return specs
}
