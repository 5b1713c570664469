package library

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"towel/bot/session"
	"towel/engines"
	"towel/internal/diag"
	"towel/internal/markdown"
	"towel/internal/yamldoc"
	"towel/recipes"
)

// Resolve implements session.Library.
func (l *Library) Resolve(ctx context.Context, r session.Request) (session.Launch, error) {
	inventory, err := l.pinned(ctx, l.At(ctx, r.Place), r.Pins)
	if err != nil {
		return session.Launch{}, err
	}
	launch, err := l.resolve(ctx, r, l.newCheck(inventory))
	return launch, cmp.Or(inventory.Err(), err)
}

func (l *Library) resolve(ctx context.Context, r session.Request, c *check) (_ session.Launch, err error) {
	d := recipes.FindRunnable(c, r.Recipe)
	if d == nil {
		return session.Launch{}, refuse("There is nothing to run named %s%s",
			markdown.Escape(fmt.Sprintf("%.80q", r.Recipe)), markdown.Escape(diag.Suggest(r.Recipe, recipes.RunnableNames(c))))
	}
	recipe, report := c.visit(d, yamldoc.From(r.Params), r.Caller, diag.Pos{})
	l.checkScripts(ctx, c, r.Pins)
	refusal := c.refusal(r, recipe, report)
	if refusal != nil && refusal.Missing == nil {
		return session.Launch{}, refusal
	}
	if chosen := l.forbiddenChoice(r, d, c); chosen != nil {
		return session.Launch{}, refuse("You may not use %s here. An operator can grant it under access in towel.yaml.", markdown.Escape(chosen.Name))
	}
	if refusal != nil {
		return session.Launch{}, refusal
	}
	if l.CheckPolicy != nil && !r.Builtin {
		for _, policy := range c.policies {
			if why := l.CheckPolicy(ctx, r, policy); why != "" {
				return session.Launch{}, refuse("%s cannot be started. %s", markdown.Escape(recipe.Name), why)
			}
		}
	}
	launch := session.Launch{Recipe: refOf(d).String(), Params: r.Params, Caller: r.Caller, Pins: map[string]string{}}
	for ref, found := range c.found {
		if name := ref.String(); r.Pins[name] == "" {
			launch.Pins[name] = found.Hash
			err = errors.Join(err, l.freeze(ctx, found))
		}
	}
	return launch, err
}

func (c *check) refusal(r session.Request, recipe *recipes.Recipe, report engines.Report) *session.Refusal {
	name := markdown.Escape(recipe.Name)
	switch err := c.problems.Err(); {
	case recipe.Internal && r.Pins == nil && !r.Builtin:
		return refuse("%s is internal: only other recipes can start it.", name)
	case !Admits(recipe.Audience, r.Requester, r.Place) || !Admits(report.Audience, r.Requester, r.Place):
		return NotAdmitted(recipe)
	case err != nil:
		return refuse("%s cannot be started:\n%s", name, markdown.CodeBlock("", err.Error()))
	case len(report.Missing) > 0:
		refusal := refuse("%s needs %s.", name, markdown.Escape(describe(report.Missing)))
		refusal.Missing = report.Missing
		return refusal
	}
	return nil
}

func describe(missing []engines.Parameter) string {
	parts := make([]string, len(missing))
	for i, p := range missing {
		if parts[i] = p.Name + "=…"; p.Name == "goal" {
			parts[i] = "a goal, written after its name"
		}
	}
	return strings.Join(parts, " and ")
}

func refuse(format string, args ...any) *session.Refusal {
	return &session.Refusal{Reason: fmt.Sprintf(format, args...)}
}

func refOf(d *recipes.Document) recipes.Ref { return recipes.NewRef(d.Source.Kind, d.Name) }
