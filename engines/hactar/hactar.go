// Package hactar runs a JavaScript file whose calls are durable.
//
// The engine runs no JavaScript. Its history is a journal: the Program, and then
// an Entry for each call. It has StepTool run the script against that journal
// until the script ends or makes a call that is not in it, and then makes that
// call as any engine would.
package hactar

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"towel/engines"
	"towel/internal/diag"
	"towel/internal/yamldoc"
	"towel/recipes"
)

// Engine is Hactar. Its result is the script's last value.
var Engine = &engines.Engine{
	Name:  "hactar",
	Tools: append([]string{"@worker"}, ownTools...),
	Fixed: fixedParams,
	Check: check,
	New:   func() engines.Machine { return &machine{} },
}

const (
	defaultTimeout    = 5 * time.Minute
	defaultStatements = 10_000_000

	reviewer = "hactar-review"
	answerer = "jeltz"
)

var fixedParams = []string{"scriptRef", "scriptAllowedTools", "timeout", "validateBeforeRun"}

type params struct {
	yamldoc.Open
	Ref      yamldoc.At[string]    `yaml:"scriptRef"`
	Values   map[string]any        `yaml:"scriptParams"`
	Allowed  recipes.ToolPatterns  `yaml:"scriptAllowedTools"`
	Timeout  recipes.ScriptTimeout `yaml:"timeout"`
	Validate bool                  `yaml:"validateBeforeRun"`

	// document is nil if Ref names no script.
	document *recipes.Document
	header   *recipes.Script
}

func paramsOf(spec engines.Spec, problems *diag.List) *params {
	p := new(params)
	spec.Params.Decode(p, problems)
	recipes.CheckAllowList(spec.Params, "scriptAllowedTools", problems)
	if p.document = spec.Library.Find(recipes.Scripts, p.Ref.Value); p.document != nil {
		p.header = recipes.ScriptOf(p.document)
	}
	return p
}

func (p *params) path() string { return "scripts/" + p.document.Name + ".js" }

func (p *params) timeout() time.Duration {
	return cmp.Or(time.Duration(p.Timeout), time.Duration(p.header.Timeout), defaultTimeout)
}

func (p *params) allows(tool string) bool {
	return p.Allowed.Allow(tool) && p.header.AllowTools.Allow(tool)
}

// scriptParams lets a caller change one of the recipe's, also as key=value in chat.
func scriptParams(spec engines.Spec) map[string]any {
	values := map[string]any{}
	for _, layer := range []*yamldoc.Node{spec.Recipe.Params.Get("scriptParams"), spec.Params.Get("scriptParams"), spec.Params} {
		given, _ := layer.Value().(map[string]any)
		maps.Copy(values, given)
	}
	maps.DeleteFunc(values, func(key string, _ any) bool {
		return spec.Params.Get(key) != nil && (key == "scriptParams" || slices.Contains(fixedParams, key))
	})
	return values
}

// Source returns the frozen text of the script that a process runs.
func Source(spec engines.Spec) string {
	return spec.Library.Find(recipes.Scripts, spec.Params.Get("scriptRef").String()).Source.Text
}

func check(spec engines.Spec) (report engines.Report) {
	p := paramsOf(spec, &report.Problems)
	switch {
	case p.Ref.Value == "":
		report.Missing = []engines.Parameter{{Name: "scriptRef", Description: "The script to run", Options: spec.Library.Names(recipes.Scripts)}}
		return report
	case p.document == nil:
		name := recipes.NewRef(recipes.Scripts, p.Ref.Value).Name
		report.Problems.Errorf(p.Ref.Pos, "no script %.80q under scripts/%s", p.Ref.Value, diag.Suggest(name, spec.Library.Names(recipes.Scripts)))
		return report
	}
	report.Problems = append(report.Problems, p.document.Problems...)
	// A name among these may be a pattern, for a server whose tools are not known yet.
	known := recipes.ToolPatterns(slices.Concat(spec.Library.ToolNames(), ownTools))
	for _, tool := range p.header.RequiresTools {
		if !known.Allow(tool.Value) {
			report.Problems.Errorf(tool.Pos, "no tool %.80q among those that towel.yaml enables%s", tool.Value, diag.Suggest(tool.Value, known))
		} else if !p.allows(tool.Value) {
			report.Problems.Errorf(tool.Pos, "%s is required, but @allowTools or scriptAllowedTools leaves it out; add it there", tool.Value)
		}
	}
	if p.allows(ModelTool) {
		report.Uses = append(report.Uses, engines.Use{Recipe: answerer, Pos: p.Ref.Pos})
	}
	if p.Validate {
		report.Uses = append(report.Uses, engines.Use{Recipe: reviewer, Pos: p.Ref.Pos})
	}
	return report
}
