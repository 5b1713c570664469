package vogon

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"towel/engines"
	"towel/recipes"
	"towel/strategies"
)

// policyOf fills in who answers a checkpoint. A list that comes out empty is an
// error, since it must never mean everyone.
func policyOf(cp *strategies.Checkpoint, scope strategies.Scope) (recipes.Policy, error) {
	approvers, badApprovers := people(slices.Concat(cp.Approvers, cp.AssignedTo), scope)
	escalateTo, badEscalation := people(cp.EscalateTo, scope)
	return recipes.Policy{Approvers: approvers, EscalateTo: escalateTo, Terms: cp.Terms}, cmp.Or(badApprovers, badEscalation)
}

func people(written []strategies.Text, scope strategies.Scope) (ids []string, _ error) {
	for _, text := range written {
		value, err := text.Value(scope)
		if err != nil {
			return nil, err
		}
		before := len(ids)
		for _, item := range listOf(value) {
			ids = append(ids, strings.FieldsFunc(strategies.Format(item), func(r rune) bool { return strings.ContainsRune(", <@!>", r) })...)
		}
		if len(ids) == before {
			return nil, fmt.Errorf("%s names nobody", text.Written)
		}
	}
	return ids, nil
}

var errModelChose = errors.New("a model's text cannot choose them")

func (r *run) policy(cp *strategies.Checkpoint) (recipes.Policy, error) {
	rd := r.freshReader()
	policy, err := policyOf(cp, rd.lookup)
	if err == nil && r.unreviewed(rd.marks) {
		err = errModelChose
	}
	return policy, err
}

// checkPolicies lists those that are known before the run, so that one which
// nobody can meet is refused at the start.
func checkPolicies(plan *strategies.Plan, origin recipes.Origin, spec engines.Spec, known strategies.Scope, report *engines.Report) {
	for _, n := range plan.Nodes {
		cp := n.Checkpoint
		if cp == nil {
			continue
		}
		for _, text := range cp.People() {
			if !origin.Trusted() {
				report.Problems.Errorf(text.Pos, "only the operator's plans can name approvers")
			}
			for _, ref := range text.Refs {
				if ref.Source == strategies.FromParams && overridesChoice(plan, spec, ref.Path[0]) {
					report.Problems.Errorf(text.Pos, "%s chooses approvers and the plan or its recipe sets it, so a caller cannot change it", ref.Path[0])
				}
			}
		}
		if policy, err := policyOf(cp, known); err == nil && policy.Restricts() {
			report.Policies = append(report.Policies, policy)
		}
	}
}

// overridesChoice reports whether a caller gives a param that the operator has given a value already.
func overridesChoice(plan *strategies.Plan, spec engines.Spec, key string) bool {
	own := spec.Recipe.Params.Get(key)
	return spec.Params.Get(key) != own && cmp.Or(own, plan.ParamDefaults.Get(key), plan.Parameter(key).Default) != nil
}
