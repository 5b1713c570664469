package strategies

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"

	"towel/internal/diag"
	"towel/internal/yamldoc"
)

// Condition is a fork's when, or a transition's if. It cannot fail or call
// anything: a comparison with what is not set is false.
type Condition struct {
	Written string
	Refs    []*Ref
	value   term
}

type term func(Scope) any

// Holds evaluates the condition.
func (c *Condition) Holds(scope Scope) bool { return Holds(c.value(scope)) }

// Reads reports whether the condition looks at a flag.
func (c *Condition) Reads(flag string) bool {
	return c != nil && slices.ContainsFunc(c.Refs, func(ref *Ref) bool { return ref.Source == FromFlags && ref.Path[0] == flag })
}

// foreign finds what plans write and the parser would misread. It matches
// strings, and numbers such as 1e-3, only to step over them.
var foreign = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\d[\d.]*[eE]-\d+|\$\{[^{}]*\}|\.?[\pL_][\pL\pN_]*(?:[-/][\pL\pN_]+)+|[#{}]`)

func translate(written string) string {
	return foreign.ReplaceAllStringFunc(written, func(token string) string {
		switch token[0] {
		case '"', '\'':
			// A backslash stands for itself, as patterns need.
			return strings.NewReplacer(`\\`, `\\`, `\'`, `\'`, `\"`, `\"`, `\`, `\\`).Replace(token)
		case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
			return token
		case '#':
			return ""
		case '{':
			return "["
		case '}':
			return "]"
		case '$':
			return translate(strings.Trim(token, "${}"))
		case '.':
			// Only flags and phases take - for _; a param or a field keeps its spelling.
			return `["` + token[1:] + `"]`
		}
		return Key(token)
	})
}

// DecodeYAML implements yamldoc.Decoder.
func (c *Condition) DecodeYAML(n *yamldoc.Node, problems *diag.List) {
	n.Decode(&c.Written, problems)
	tree, err := parser.Parse(translate(c.Written))
	if err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		problems.Errorf(n.Pos, `not a condition: %s; write one such as size == "large" && !urgent`, first)
		return
	}
	c.value = conditionCompiler{c, n.Pos, problems}.term(tree.Node)
}

type conditionCompiler struct {
	*Condition
	at       diag.Pos
	problems *diag.List
}

func constant(value any) term { return func(Scope) any { return value } }

func (c conditionCompiler) term(node ast.Node) term {
	switch n := node.(type) {
	case *ast.NilNode:
		return constant(nil)
	case *ast.BoolNode:
		return constant(n.Value)
	case *ast.StringNode:
		return constant(n.Value)
	case *ast.IntegerNode:
		return constant(float64(n.Value))
	case *ast.FloatNode:
		return constant(n.Value)
	case *ast.IdentifierNode, *ast.MemberNode:
		return c.reference(node)
	case *ast.ArrayNode:
		return c.list(n)
	case *ast.UnaryNode:
		if operand := c.term(n.Node); n.Operator == "!" || n.Operator == "not" {
			return func(s Scope) any { return !Holds(operand(s)) }
		} else if n.Operator == "-" {
			return func(s Scope) any { number, _ := Number(operand(s)); return -number }
		}
	case *ast.BinaryNode:
		if n.Operator == "matches" {
			return c.match(n)
		}
		if apply, known := operators[n.Operator]; known {
			left, right := c.term(n.Left), c.term(n.Right)
			return func(s Scope) any { return apply(left(s), right(s)) }
		}
	}
	return c.unsupported(node)
}

func (c conditionCompiler) unsupported(node ast.Node) term {
	c.problems.Errorf(c.at, "a condition cannot hold %.60q; it has names, values, comparisons, &&, ||, !, in and matches", node.String())
	return nil
}

func (c conditionCompiler) list(n *ast.ArrayNode) term {
	terms := make([]term, len(n.Nodes))
	for i, item := range n.Nodes {
		terms[i] = c.term(item)
	}
	return func(s Scope) any {
		items := make([]any, len(terms))
		for i, item := range terms {
			items[i] = item(s)
		}
		return items
	}
}

func (c conditionCompiler) match(n *ast.BinaryNode) term {
	written, isText := n.Right.(*ast.StringNode)
	if !isText {
		c.problems.Errorf(c.at, "matches needs a pattern in quotes")
		return nil
	}
	pattern, err := regexp.Compile("^(?s:" + written.Value + ")$")
	if err != nil {
		c.problems.Errorf(c.at, "the pattern after matches is not valid: %v", err)
	}
	subject := c.term(n.Left)
	return func(s Scope) any {
		value := subject(s)
		return value != nil && pattern.MatchString(Format(value))
	}
}

func (c conditionCompiler) reference(node ast.Node) term {
	path := pathOf(node)
	switch {
	case path == nil:
		return c.unsupported(node)
	case slices.Equal(path, []string{"null"}):
		return constant(nil)
	}
	ref := &Ref{Written: strings.Join(path, "."), Pos: c.at, Source: FromFlags, Path: path}
	if len(path) > 1 && slices.Contains(sources, path[0]) {
		ref.Source, ref.Path = Source(path[0]), path[1:]
	}
	c.Refs = append(c.Refs, ref)
	return func(s Scope) any {
		value, _ := s(ref)
		return value
	}
}

func pathOf(node ast.Node) []string {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return []string{n.Value}
	case *ast.MemberNode:
		path := pathOf(n.Node)
		if key, ok := n.Property.(*ast.StringNode); ok && path != nil {
			return append(path, key.Value)
		}
		if index, ok := n.Property.(*ast.IntegerNode); ok && path != nil {
			return append(path, fmt.Sprint(index.Value))
		}
	}
	return nil
}

var operators = map[string]func(a, b any) bool{
	"&&": both, "and": both,
	"||": either, "or": either,
	"==": equal,
	"!=": func(a, b any) bool { return !equal(a, b) },
	"<":  ordered(-1, -1),
	"<=": ordered(-1, 0),
	">":  ordered(1, 1),
	">=": ordered(0, 1),
	"in": contained,
}

func both(a, b any) bool   { return Holds(a) && Holds(b) }
func either(a, b any) bool { return Holds(a) || Holds(b) }

// equal looks past types, since parameters from chat are all text.
func equal(a, b any) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	_, aIsBool := a.(bool)
	_, bIsBool := b.(bool)
	if aIsBool || bIsBool {
		x, xOK := approvalWord(Format(a))
		y, yOK := approvalWord(Format(b))
		return xOK && yOK && x == y
	}
	_, aIsText := a.(string)
	_, bIsText := b.(string)
	return Format(a) == Format(b) || (!aIsText || !bIsText) && ordered(0, 0)(a, b)
}

func ordered(least, most int) func(a, b any) bool {
	return func(a, b any) bool {
		x, xOK := Number(a)
		y, yOK := Number(b)
		return xOK && yOK && least <= cmp.Compare(x, y) && cmp.Compare(x, y) <= most
	}
}

func contained(item, in any) bool {
	switch container := in.(type) {
	case []any:
		return slices.ContainsFunc(container, func(each any) bool { return equal(each, item) })
	case map[string]any:
		_, found := container[Format(item)]
		return found
	case string:
		return item != nil && strings.Contains(container, Format(item))
	}
	return false
}
