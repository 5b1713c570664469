// Package vogon runs plans: the one graph that strategies and workflows compile
// to. No model decides where a run goes, except through a branch that the plan's
// author wrote.
package vogon

import (
	"errors"
	"path"
	"slices"
	"strings"

	"towel/engines"
	"towel/internal/diag"
	"towel/internal/yamldoc"
	"towel/recipes"
	"towel/strategies"
)

// Engine is Vogon.
var Engine = &engines.Engine{
	Name:  "vogon",
	Fixed: planParams,
	Check: check,
	New:   func() engines.Machine { return &machine{} },
}

// The params that choose the plan.
const (
	byStrategy = "strategy"
	byWorkflow = "workflow"
	inline     = "strategyPlanYaml"
)

var planParams = []string{byStrategy, byWorkflow, inline}

// corrector is the recipe that makes a reply fit a schema.
const corrector = "jeltz"

// PlanOf returns the plan that a process runs, and who wrote it. It is nil if
// the params name none.
func PlanOf(spec engines.Spec, problems *diag.List) (*strategies.Plan, recipes.Origin) {
	given := slices.DeleteFunc(slices.Clone(planParams), func(key string) bool { return spec.Params.Get(key).Is(yamldoc.Null) })
	if len(given) == 0 {
		return nil, ""
	}
	key, value := given[0], spec.Params.Get(given[0])
	if len(given) > 1 {
		problems.Errorf(value.Pos, "%s each choose the plan; give only one", strings.Join(given, " and "))
		return nil, ""
	}
	if key == inline {
		plan, found := strategies.LoadInline(value, spec.Recipe.Name)
		*problems = append(*problems, found...)
		return plan, spec.OriginOf(key)
	}
	kind := recipes.Strategies
	if key == byWorkflow {
		kind = recipes.Workflows
	}
	d := spec.Library.Find(kind, value.String())
	if d == nil {
		problems.Errorf(value.Pos, "no %s %.80q%s", key, value.String(), diag.Suggest(value.String(), spec.Library.Names(kind)))
		return nil, ""
	}
	plan, found := strategies.Load(d)
	*problems = append(*problems, found...)
	return plan, d.Source.Origin
}

// PlanIn returns the plan that a process of any engine runs, or nil unless it runs a sound one.
func PlanIn(spec engines.Spec) *strategies.Plan {
	var problems diag.List
	if spec.Recipe.Engine.Value == Engine.Name {
		if plan, _ := PlanOf(spec, &problems); problems.Err() == nil {
			return plan
		}
	}
	return nil
}

// bind lets a caller change one key of a mapping that the recipe sets.
func bind(plan *strategies.Plan, spec engines.Spec, problems *diag.List) (map[string]any, []strategies.Parameter) {
	return plan.Bind(problems, spec.Recipe.Params, spec.Params)
}

func check(spec engines.Spec) (report engines.Report) {
	plan, origin := PlanOf(spec, &report.Problems)
	if plan == nil {
		if len(report.Problems) == 0 {
			report.Missing = []engines.Parameter{{Name: byStrategy, Description: "The plan to run", Options: spec.Library.Names(recipes.Strategies)}}
		}
		return report
	}
	report.Audience = plan.Audience
	params, missing := bind(plan, spec, &report.Problems)
	for _, p := range missing {
		report.Missing = append(report.Missing, engines.Parameter{Name: p.Name, Description: p.Description, Options: p.Enum})
	}
	known := func(ref *strategies.Ref) (any, bool) {
		value, set := strategies.Dig(params, ref.Path)
		return value, set && ref.Source == strategies.FromParams
	}
	checkWorkers(plan, known, &report)
	checkPolicies(plan, origin, spec, known, &report)
	checkTools(plan, spec.Library, &report.Problems)
	if c := plan.Concurrency; c != nil && origin.Trusted() {
		foresee(c.Key, known, "What the run works on", &report)
	} else if c != nil {
		report.Problems.Errorf(c.Pos, "only the operator's plans can have concurrency, because it holds up other people's runs")
	}
	return report
}

// foresee renders a text before the run, if it reads only params. One that is
// not set is reported as missing.
func foresee(t strategies.Text, params strategies.Scope, purpose string, report *engines.Report) (text string, known bool) {
	text, err := t.Require(params)
	if unset, ok := errors.AsType[*strategies.UnsetError](err); ok && unset.Ref.Source == strategies.FromParams {
		needed := strings.Join(unset.Ref.Path, ".")
		if !slices.ContainsFunc(report.Missing, func(p engines.Parameter) bool { return p.Name == needed }) {
			report.Missing = append(report.Missing, engines.Parameter{Name: needed, Description: purpose})
		}
	}
	return text, err == nil
}

func checkWorkers(plan *strategies.Plan, params strategies.Scope, report *engines.Report) {
	for _, w := range plan.Workers {
		if name, known := foresee(w.Recipe, params, "The recipe to use as a worker", report); known && !w.Recipe.IsZero() {
			report.Uses = append(report.Uses, engines.Use{Recipe: name, Params: w.Known, Pos: w.Recipe.Pos, Fallback: w.Fallback})
		}
	}
	if i := slices.IndexFunc(plan.Nodes, func(n *strategies.Node) bool { return n.Shape != nil || n.Decider != nil }); i >= 0 {
		report.Uses = append(report.Uses, engines.Use{Recipe: corrector, Pos: plan.Nodes[i].Pos})
	}
}

func checkTools(plan *strategies.Plan, library engines.Inventory, problems *diag.List) {
	if len(plan.Tools) == 0 {
		return
	}
	// A name may be a pattern, for a server whose tools are not known yet.
	names := library.ToolNames()
	for _, call := range plan.Tools {
		covers := func(pattern string) bool {
			matched, _ := path.Match(pattern, call.Name.Value) // a malformed pattern matches nothing
			return matched
		}
		if call.Name.Set && !slices.ContainsFunc(names, covers) {
			problems.Errorf(call.Name.Pos, "no tool %.80q among those that towel.yaml enables%s", call.Name.Value, diag.Suggest(call.Name.Value, names))
		}
	}
}
