package authoring

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"towel/adapters/rehearsal"
	"towel/bot/documents"
	"towel/bot/library"
	"towel/bot/port"
	"towel/bot/scenario"
	"towel/bot/session"
	"towel/engines/slartibartfast"
	"towel/engines/vogon"
	"towel/internal/diag"
	"towel/internal/markdown"
	"towel/recipes"
	"towel/store"
)

// rehearsalTime bounds the wait. What is not proven by then passes.
const rehearsalTime = 15 * time.Second

// withDraft is a shelf with one more document, which is not stored.
type withDraft struct {
	library.Shelf
	ref  recipes.Ref
	text string
}

func (s withDraft) Source(ctx context.Context, place port.Place, ref recipes.Ref) (*recipes.Source, error) {
	if ref.GeneratedPath() == s.ref.GeneratedPath() {
		return ref.Generated(s.text), nil
	}
	return s.Shelf.Source(ctx, place, ref)
}

// forgetful is a store in which a draft leaves nothing.
type forgetful struct{ library.Store }

func (forgetful) Write(context.Context, store.Batch) error { return nil }

// vet has no rules of its own. It puts the draft in a copy of the library, and
// checks and starts it there as towel check and a person would.
func (j *job) vet(ctx context.Context, t slartibartfast.Trial) (v slartibartfast.Verdict, err error) {
	if t.Saving {
		if v, err = j.vetName(ctx, t); err != nil || v.Refusal != "" {
			return v, err
		}
	}
	trial := j.Library.Fork(func(c *library.Config) {
		c.Shelf, c.Store, c.ToolNames = withDraft{c.Shelf, t.Ref, t.Text}, forgetful{c.Store}, j.planToolNames
	})
	inventory := trial.At(ctx, j.Place)
	problems := trial.Check(inventory, recipes.FindRunnable(inventory, t.Ref.Name))
	// A warning would reach nobody later, and a model can mend one now.
	ownWarning := func(p diag.Problem) bool { return p.Pos.File != nil && p.Pos.File.Path == t.Ref.GeneratedPath() }
	if inventory.Err() != nil || problems.Err() != nil || slices.ContainsFunc(problems, ownWarning) {
		var report strings.Builder
		problems.Print(&report)
		v.Mistakes = report.String()
		return v, inventory.Err()
	}
	r := scenario.Rehearsal{Library: trial, Tools: j.Tools, Model: rehearsal.New(), PlanOf: vogon.PlanIn, Request: session.Request{
		Recipe: t.Ref.Name, Params: map[string]any{"goal": t.Goal}, Caller: recipes.Model,
		Place: j.Place, Requester: j.Requester, OnBehalfOf: j.run.OnBehalfOf, StandIns: j.run.StandIns,
	}}
	_, err = trial.Resolve(ctx, r.Request)
	switch refusal, refused := errors.AsType[*session.Refusal](err); {
	case refused && len(refusal.Missing) == 0:
		v.Refusal = markdown.PlainText(refusal.Reason)
		return v, nil
	case refused && !t.MayLack:
		v.Refusal = markdown.PlainText(refusal.Reason) + " It is started with its goal alone, so give each other param a default, or write the value in."
		return v, nil
	case refused:
		for _, p := range refusal.Missing {
			// A 1 can be read as a text, a number or a list.
			v.Needs, r.Request.Params[p.Name], r.MadeUpParams = append(v.Needs, p.Name), append(p.Options, "1")[0], true
		}
	case err != nil:
		return v, err
	}
	if !t.Saving {
		ctx, cancel := context.WithTimeout(ctx, rehearsalTime)
		defer cancel()
		v.Paths, v.DeadEnd = r.DeadEnd(ctx)
	}
	return v, nil
}

func (j *job) planToolNames() (names []string) {
	for _, each := range j.planTools() {
		names = append(names, each.Name)
	}
	return names
}

// vetName says whether the requester can save under a name, and what that would replace.
func (j *job) vetName(ctx context.Context, t slartibartfast.Trial) (v slartibartfast.Verdict, _ error) {
	inventory, path := j.Library.At(ctx, j.Place), t.Ref.GeneratedPath()
	earlier, err := j.shelf().Read(ctx, path, 0)
	if _, missing := errors.AsType[documents.Refusal](err); err != nil && !missing {
		return v, err
	}
	switch taken := recipes.FindRunnable(inventory, t.Ref.Name) != nil; {
	case !j.MaySave(j.Requester, j.Place):
		v.Refusal = mayNotSave
	case inventory.Reserves(t.Ref) || inventory.Reserves(recipes.Ref{Kind: recipes.Recipes, Name: t.Ref.Name}):
		v.Refusal = fmt.Sprintf("%s is the name of a bundled or an operator's file. Choose another.", t.Ref.Name)
	case taken && earlier.Number == 0:
		v.Refusal = fmt.Sprintf("%s is the name of another kind of plan in this channel. Choose another.", t.Ref.Name)
	}
	v.Version, v.Author, v.Diff = earlier.Number, earlier.Author, udiff.Unified(path, path, earlier.Text, t.Text)
	return v, inventory.Err()
}
