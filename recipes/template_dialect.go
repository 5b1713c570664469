package recipes

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	structures "github.com/nikolalohinski/gonja/v2/builtins/control_structures"
	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/nodes"

	"towel/internal/codec"
)

// Gonja speaks Jinja. This file has the parts in which Pebble differs.

var templateFilters = map[string]exec.FilterFunction{
	"default": func(_ *exec.Evaluator, in *exec.Value, args *exec.VarArgs) *exec.Value {
		if in.IsError() || isEmpty(in) {
			return args.First()
		}
		return in
	},
	"join": func(e *exec.Evaluator, in *exec.Value, args *exec.VarArgs) *exec.Value {
		if !in.IsList() {
			return in
		}
		separator, parts := textOf(args.First()), make([]string, in.Len())
		if err := renderingOf(e.Environment.Context).allow(len(separator) * len(parts)); err != nil {
			return exec.AsValue(err)
		}
		for i := range parts {
			parts[i] = textOf(exec.ToValue(in.Index(i).Interface()))
		}
		return exec.AsValue(strings.Join(parts, separator))
	},
	"slug": textFilter(func(text string) string {
		words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		return strings.ToLower(strings.Join(words, "-"))
	}),
	"lower": textFilter(strings.ToLower),
	"upper": textFilter(strings.ToUpper),
}

// Implied filters are put into a template after it is parsed.
const printFilter, ownerFilter = "print", "owner"

var impliedFilters = map[string]exec.FilterFunction{
	printFilter: textFilter(func(text string) string { return text }),
	ownerFilter: func(_ *exec.Evaluator, in *exec.Value, _ *exec.VarArgs) *exec.Value {
		if in.IsNil() {
			return exec.AsValue(map[string]any{})
		}
		return in
	},
}

func textFilter(change func(string) string) exec.FilterFunction {
	return func(e *exec.Evaluator, in *exec.Value, _ *exec.VarArgs) *exec.Value {
		if in.IsError() {
			return in
		}
		if err := renderingOf(e.Environment.Context).allow(0); err != nil {
			return exec.AsValue(err)
		}
		return exec.AsValue(change(textOf(in)))
	}
}

// templateTests are what may follow "is".
var templateTests = map[string]exec.TestFunction{
	"empty":    testOf(func(in, _ *exec.Value) bool { return isEmpty(in) }),
	"null":     testOf(func(in, _ *exec.Value) bool { return in.IsNil() }),
	"defined":  testOf(func(in, _ *exec.Value) bool { return !in.IsNil() }),
	"matching": matching,
}

// templateOperators are tests too, as gonja sees them.
var templateOperators = map[string]exec.TestFunction{
	"in": testOf(func(a, b *exec.Value) bool { return b.Contains(a) }),
	"<":  testOf(func(a, b *exec.Value) bool { return a.Float() < b.Float() }),
	"<=": testOf(func(a, b *exec.Value) bool { return a.Float() <= b.Float() }),
	">":  testOf(func(a, b *exec.Value) bool { return a.Float() > b.Float() }),
	">=": testOf(func(a, b *exec.Value) bool { return a.Float() >= b.Float() }),
}

func testOf(holds func(in, argument *exec.Value) bool) exec.TestFunction {
	return func(context *exec.Context, in *exec.Value, args *exec.VarArgs) (bool, error) {
		return holds(in, args.First()), renderingOf(context).allow(0)
	}
}

// mostMatching bounds text length times pattern length, since a match cannot be interrupted.
const mostMatching = 16 << 20

func matching(context *exec.Context, in *exec.Value, args *exec.VarArgs) (bool, error) {
	text, pattern := textOf(in), textOf(args.First())
	if len(text)*len(pattern) > mostMatching {
		return false, errors.New("the text is too long to match against that pattern")
	}
	if err := renderingOf(context).allow(0); err != nil {
		return false, err
	}
	return regexp.MatchString(pattern, text)
}

func isEmpty(v *exec.Value) bool {
	return v.IsNil() || v.IsString() && strings.TrimSpace(v.String()) == "" || (v.IsList() || v.IsDict()) && v.Len() == 0
}

func textOf(v *exec.Value) string {
	switch {
	case v.IsNil():
		return ""
	case v.IsList(), v.IsDict():
		return string(codec.Encode(v.ToGoSimpleType(false)))
	}
	return fmt.Sprint(v.Interface())
}

// loop is a for that counts its passes, and its index from 0.
type loop struct {
	*structures.ForControlStructure
}

func (l loop) Execute(r *exec.Renderer, _ *nodes.ControlStructureBlock) error {
	over := r.Eval(l.ObjectEvaluator)
	if over.IsError() {
		return over
	}
	// Each loop could otherwise multiply a text for the next, and print nothing.
	limits := renderingOf(r.Environment.Context)
	if err := limits.allow(len(textOf(over))); err != nil {
		return err
	}
	passes := l.passesOver(over)
	if len(passes) == 0 && l.EmptyWrapper != nil {
		return r.ExecuteWrapper(l.EmptyWrapper)
	}
	last := len(passes) - 1
	for i, variables := range passes {
		limits.passes++
		if err := limits.allow(0); err != nil {
			return err
		}
		variables["loop"] = map[string]any{"index": i, "revindex": last - i, "length": len(passes), "first": i == 0, "last": i == last}
		pass := r.Inherit()
		pass.Environment.Context.Update(exec.NewContext(variables))
		if err := pass.ExecuteWrapper(l.BodyWrapper); err != nil {
			return err
		}
	}
	return nil
}

// passesOver returns the variables of each pass. One value is a list of one.
func (l loop) passesOver(over *exec.Value) (passes []map[string]any) {
	switch v := over.ToGoSimpleType(false).(type) {
	case nil:
	case []any:
		for _, item := range v {
			passes = append(passes, map[string]any{l.Key: item})
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			variables := map[string]any{l.Key: key, l.Value: v[key]}
			if l.Value == "" {
				variables = map[string]any{l.Key: map[string]any{"key": key, "value": v[key]}}
			}
			passes = append(passes, variables)
		}
	default:
		passes = append(passes, map[string]any{l.Key: v})
	}
	return passes
}

// allowAbsent makes a field of nothing be nothing, where gonja would fail.
func allowAbsent(expressions ...nodes.Expression) {
	for _, expression := range expressions {
		switch e := expression.(type) {
		case *nodes.GetAttribute:
			allowAbsent(e.Node)
			e.Node = through(ownerFilter, e.Node)
		case *nodes.GetItem:
			allowAbsent(e.Node, e.Arg)
			e.Node = through(ownerFilter, e.Node)
		case *nodes.Negation:
			allowAbsent(e.Term)
		case *nodes.BinaryExpression:
			allowAbsent(e.Left, e.Right)
		case *nodes.TestExpression:
			allowAbsent(e.Expression)
			allowAbsent(e.Test.Args...)
		case *nodes.FilteredExpression:
			allowAbsent(e.Expression)
			for _, filter := range e.Filters {
				allowAbsent(filter.Args...)
			}
		}
	}
}

func through(filter string, value nodes.Expression) nodes.Expression {
	return &nodes.FilteredExpression{Expression: value, Filters: []*nodes.FilterCall{{Token: value.Position(), Name: filter}}}
}
