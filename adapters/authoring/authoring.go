// Package authoring is Slartibartfast's hands: the tools with which it reads the
// library, has a draft checked and rehearsed, and writes it.
package authoring

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/cenkalti/backoff/v5"

	"towel/bot/documents"
	"towel/bot/library"
	"towel/bot/port"
	"towel/bot/session"
	"towel/bot/tools"
	"towel/engines"
	"towel/engines/slartibartfast"
	"towel/internal/codec"
	"towel/recipes"
	"towel/store"
)

// Workshop is what the tools work with.
type Workshop struct {
	Store   store.Store
	Library *library.Library
	Tools   *tools.Registry
	// MaySave decides on plain names, which the whole channel sees.
	MaySave func(port.Person, port.Place) bool
	// Model names the model that some settings choose. What one model has read
	// out of a manual is not passed off as another's.
	Model func(recipes.Settings) string
}

// job is one call, with what its session knew when it began.
type job struct {
	*Workshop
	port.ToolCall
	spec   engines.Spec
	run    session.Run
	usable []tools.Tool
	// answered says that a person has answered a card of a plan in the run.
	answered bool
}

// Register adds the tools to the workshop's registry.
func (w *Workshop) Register() {
	w.Tools.Add(
		tool(w, slartibartfast.SurveyTool, (*job).survey),
		tool(w, slartibartfast.GatherTool, (*job).gather),
		tool(w, slartibartfast.KeepTool, (*job).keep),
		tool(w, slartibartfast.ReadTool, (*job).read),
		tool(w, slartibartfast.VetTool, (*job).vet),
		tool(w, slartibartfast.WriteTool, (*job).write),
	)
}

func tool[Args, Result any](w *Workshop, name string, do func(*job, context.Context, Args) (Result, error)) tools.Tool {
	t := tools.Tool{
		Tool:   &port.Tool{ToolSpec: port.ToolSpec{Name: name, Schema: json.RawMessage(`{"type":"object"}`)}, ToolPolicy: port.ToolPolicy{PreApproved: true}},
		Engine: slartibartfast.Engine.Name, Internal: true, Idempotent: true,
	}
	t.Bind = func(s *session.Session, work *session.Work) func(context.Context, port.ToolCall) (port.ToolResult, error) {
		j := w.jobFor(s, work)
		return tools.Typed(func(ctx context.Context, call port.ToolCall, args Args) (port.ToolResult, error) {
			j.ToolCall = call
			// Only the store fails here, and each tool can be repeated, so an outage is waited out.
			return backoff.Retry(ctx, func() (port.ToolResult, error) {
				result, err := do(j, ctx, args)
				if refusal, refused := errors.AsType[documents.Refusal](err); refused {
					return tools.Failure("%s", refusal), nil
				} else if err != nil {
					return port.ToolResult{}, err
				}
				return port.ToolResult{Text: string(codec.Encode(result)), Whole: true}, nil
			})
		})
	}
	return t
}

func (w *Workshop) jobFor(s *session.Session, work *session.Work) *job {
	p := s.Process(work.Process)
	j := &job{Workshop: w, run: *s.Run(work.Run)}
	_, j.spec = s.Engine(p)
	for each := range w.Tools.Usable(s, p) {
		j.usable = append(j.usable, each)
	}
	j.answered = work.Tool.Tool == slartibartfast.ReadTool && slices.ContainsFunc(s.AuditOf(&j.run), func(e session.Entry) bool {
		return e.Card != nil && e.Process != p.ID && e.Answer.By != engines.Actor{}
	})
	return j
}

func (j *job) shelf() documents.Shelf { return documents.In(j.Store, j.Place) }

func (j *job) read(ctx context.Context, r slartibartfast.Reading) (slartibartfast.Reading, error) {
	r.Texts, r.Acted = map[string]string{}, j.run.Acted || j.answered
	inventory := j.Library.At(ctx, j.Place)
	for _, each := range r.Paths {
		d, err := j.shelf().Read(ctx, each, 0)
		switch _, missing := errors.AsType[documents.Refusal](err); {
		case err == nil:
			r.Texts[each] = d.Text
		case !missing:
			return r, err
		case strings.HasPrefix(each, string(recipes.Scripts)+"/"):
			if script := inventory.Find(recipes.Scripts, each); script != nil {
				r.Texts[each] = script.Source.Text
			}
		}
	}
	return r, inventory.Err()
}

const mayNotSave = "You may not write documents here. An operator can grant writeDocuments under access in towel.yaml."

func (j *job) write(ctx context.Context, w slartibartfast.Writing) (documents.Version, error) {
	if inBucket := path.Base(path.Dir(path.Dir(w.Path))) == recipes.Buckets; !inBucket && !j.MaySave(j.Requester, j.Place) {
		return documents.Version{}, documents.Refusal(mayNotSave)
	}
	return j.shelf().Write(ctx, documents.Edit{
		Path: w.Path, Text: w.Text, By: j.Requester, Generated: true, Replaces: w.Replaces, Receipt: documents.Receipt(j.ToolCall),
	})
}
