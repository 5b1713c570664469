package models

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"towel/bot/port"
	"towel/bot/session"
	"towel/engines"
	"towel/internal/yamldoc"
	"towel/recipes"
)

// bytesPerToken is low for prose, so that an estimate is seldom too small.
const bytesPerToken = 3

// question is all that a call needs from its session, for any model of its chain.
type question struct {
	port.Request
	chain  []Model
	prompt string
	spec   engines.Spec
	engine string
}

// briefOf returns a question that has only what its system prompt is made of,
// and the settings that go with that.
func briefOf(s *session.Session, p *session.Process, prompt string) (question, recipes.Settings) {
	engine, spec := s.Engine(p)
	prompt, settings := cmp.Or(prompt, engine.Prompt), s.Settings(p)
	if settings.InheritPrompt && p.Parent != "" {
		parent := s.Process(p.Parent)
		engine, spec = s.Engine(parent)
		settings = s.Settings(parent)
	}
	return question{spec: spec, engine: engine.Name, prompt: prompt}, settings
}

// SystemPrompt returns the system prompt of a call that a process has made.
// Without a catalog, a prompt that differs by tier is given as for a large model.
func SystemPrompt(catalog *Catalog, s *session.Session, p *session.Process, call session.Call) (string, error) {
	q, settings := briefOf(s, p, call.Prompt)
	var model Model
	model.Endpoint, model.Name, _ = strings.Cut(call.Model, ":")
	if catalog != nil {
		model.fast = slices.ContainsFunc(catalog.Chain(settings.Models()), func(m Model) bool { return m.fast && m.is(model) })
	}
	request, err := q.requestFor(model)
	return request.System, err
}

func (c *Caller) question(s *session.Session, w *session.Work) (question, error) {
	p := s.Process(w.Process)
	q, settings := briefOf(s, p, w.Model.Prompt)
	history := s.History(p)
	q.Request = port.Request{
		Messages: slices.Concat(history[:len(history)-w.Model.Skip], w.Model.Messages),
		Schema:   w.Model.Schema, Sampling: settings.Sampling, ForbidTools: w.Model.Tools == engines.ToolsDescribed,
	}
	if w.Model.Tools != engines.NoTools {
		q.Tools = c.Tools(s, p)
	}
	for i, m := range q.Messages {
		if m.Speaker != "" {
			q.Messages[i].Text = "[" + m.Speaker + "] " + m.Text
		}
	}
	if c.Catalog == nil {
		q.chain = []Model{{}}
		return q, nil
	}
	names := settings.Models()
	if q.chain = c.Catalog.Chain(names); names != nil {
		for _, model := range q.chain {
			if !c.mayUse(s, p, model) {
				return q, fmt.Errorf("the model %.100s is not on offer here; an operator can give it an alias or a price under models in towel.yaml", model)
			}
		}
	}
	return q, nil
}

// mayUse keeps people and models from choosing a model that the operator has not:
// with no price known, a limit in tokens says nothing about the bill.
func (c *Caller) mayUse(s *session.Session, p *session.Process, model Model) bool {
	if model.Price != nil || slices.ContainsFunc(c.Catalog.Named, model.is) {
		return true
	}
	for _, each := range s.Lineage(p) {
		_, spec := s.Engine(each)
		if spec.Recipe.Origin.Trusted() && mentions(spec.Recipe.Params, model.String()) || spec.Caller.Trusted() && mentions(spec.Params, model.String()) {
			return true
		}
	}
	return false
}

// mentions reports whether params name a model, for the process or for one that it starts.
func mentions(n *yamldoc.Node, model string) bool {
	return n != nil && (slices.Contains(split(n.Text), model) ||
		slices.ContainsFunc(n.Items, func(item *yamldoc.Node) bool { return mentions(item, model) }) ||
		slices.ContainsFunc(n.Fields, func(f yamldoc.Field) bool { return f.Key != "goal" && mentions(f.Value, model) }))
}

// Request returns a call as the first model of its chain is to get it, attachments aside.
func (c *Caller) Request(s *session.Session, w *session.Work) (port.Request, error) {
	q, err := c.question(s, w)
	if err != nil {
		return port.Request{}, err
	}
	return q.requestFor(q.chain[0])
}

// requestFor puts nothing in the system prompt that changes from call to call,
// such as the time, so that providers' caches hit.
func (q *question) requestFor(model Model) (port.Request, error) {
	r, tier := q.Request, "LARGE"
	if r.Model, r.MaxTokens = model.Name, cmp.Or(r.MaxTokens, model.maxTokens()); model.fast {
		tier = "SMALL"
	}
	foreign := func(m engines.Message) bool { return m.Opaque != nil && m.Opaque.Model != model.String() }
	if slices.ContainsFunc(r.Messages, foreign) {
		r.Messages = slices.Clone(r.Messages)
		for i, m := range r.Messages {
			if foreign(m) {
				r.Messages[i].Opaque = nil
			}
		}
	}
	recipe := q.spec.Recipe
	prefix, err := recipe.PromptPrefix.Render(recipes.TemplateData{
		Params: q.spec.Params, Recipe: recipe.Name, Engine: q.engine,
		Model: model.Name, Provider: model.Endpoint, Tier: tier, Lang: cmp.Or(q.spec.Params.Get("lang").String(), "en"),
	})
	if err != nil {
		return r, fmt.Errorf("the promptPrefix of %s cannot be filled in: %w", recipe.Name, err)
	}
	if r.System = prefix; recipe.PromptMode != recipes.Overwrite {
		r.System = strings.TrimSpace(q.prompt + "\n\n" + prefix)
	}
	return r, nil
}

// Estimate returns the most that a call can cost, whichever model of its chain answers.
func (c *Caller) Estimate(s *session.Session, w *session.Work) (most session.Spend) {
	q, err := c.question(s, w)
	if err != nil {
		return most // the call will fail before it costs anything
	}
	session.Must(q.attach(func(file engines.File) ([]byte, error) { return s.Attachment(file), nil }))
	for _, model := range q.chain {
		r, _ := q.requestFor(model) // likewise
		cost := model.cost(port.Usage{Input: inputTokens(r), Output: int64(r.MaxTokens)})
		most = session.Spend{USD: max(most.USD, cost.USD), Tokens: max(most.Tokens, cost.Tokens), Unpriced: max(most.Unpriced, cost.Unpriced)}
	}
	return most
}

func inputTokens(r port.Request) int64 {
	size := len(r.System) + len(r.Schema) + session.Size(r.Messages)
	for _, tool := range r.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
	tokens := size / bytesPerToken
	for _, m := range r.Messages {
		for _, file := range m.Files {
			tokens += fileTokens(file)
		}
	}
	return int64(tokens)
}
