// Package slartibartfast writes a plan from a sentence, checks it, and runs it.
//
// Models propose and code disposes. Each question goes to Jeltz; each answer must
// pass a gate, which sends it back with what is wrong. A draft is checked by the
// loader of the engine that is to run it, and has its requester's rights alone.
package slartibartfast

import (
	"towel/engines"
	"towel/recipes"
)

// Engine is Slartibartfast. Its result's Data is an Audit.
var Engine = &engines.Engine{
	Name: "slartibartfast",
	// Its own models get no tools. These are what it tells them that a plan can call.
	Tools: []string{"@worker"},
	Fixed: append([]string{
		"outputSchemaType", "planOnly", "proposingHints", "confirmationMode", "confirmationThreshold", "escalationMode",
		"maxSpeculativeRatio", "maxRecoveries", "maxLlmCallsPerSpawn", "maxNewRecipes", "auditLlmCalls", "manualPaths",
	}, policyKeys...),
	Check: check,
	New:   func() engines.Machine { return &machine{} },
}

// The recipes that it starts, besides Classifier.
const (
	framer     = "slartibartfast-frame"
	decomposer = "slartibartfast-decompose"
	proposer   = "slartibartfast-propose"
	judge      = "slartibartfast-judge"
	partWriter = "slartibartfast-part"
)

func check(spec engines.Spec) (report engines.Report) {
	p := paramsOf(spec, &report.Problems)
	if p.Description == "" {
		report.Missing = append(report.Missing, engines.Parameter{Name: "goal", Description: "What the plan is to get done"})
	}
	if p.Mode == Update && p.Script == "" {
		report.Missing = append(report.Missing, engines.Parameter{Name: "existingScriptRef", Description: "The script to improve", Options: spec.Library.Names(recipes.Scripts)})
	}
	helpers := []string{framer, Classifier, decomposer, proposer, judge}
	if p.MaxNewRecipes.Value > 0 {
		helpers = append(helpers, partWriter)
	}
	for _, name := range helpers {
		report.Uses = append(report.Uses, engines.Use{Recipe: name, Pos: spec.Recipe.Pos})
	}
	for _, s := range shapes {
		s.manual(spec.Library) // so that the run freezes it
	}
	if p.policy().Restricts() {
		report.Policies = append(report.Policies, p.policy())
	}
	return report
}
