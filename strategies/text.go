package strategies

import (
	"regexp"
	"slices"
	"strings"

	"towel/internal/diag"
	"towel/internal/yamldoc"
)

// Source is where a reference looks.
type Source string

// The sources.
const (
	FromParams Source = "params"
	FromFlags  Source = "flags"
	FromPhases Source = "phases"
	FromState  Source = "state"
	FromOutput Source = "output"
	FromResult Source = "result"
)

var sources = []string{"params", "flags", "phases", "state", "output", "result"}

// The names under state that are not flags.
const (
	LastFailedPhase = "lastFailedPhase"
	Iterations      = "iterations"
	LoopCounters    = "loopCounters"
	StrategyName    = "strategy"
	StrategyVersion = "strategyVersion"
)

// Ref is a ${…}, or a name in a condition. Loading turns the state's variables
// into flags, and gives output and phases their Node.
type Ref struct {
	Written string
	Pos     diag.Pos
	Source  Source
	// Path holds keys and list indexes. For flags, it starts with the flag's Key.
	Path []string
	Node *Node
	// Parsed selects a node's output as data, and not its reply as text.
	Parsed bool
}

// Scope looks a reference up.
type Scope func(*Ref) (value any, set bool)

// Text is a string with references. What they stand for is never scanned again.
type Text struct {
	Written string
	Pos     diag.Pos
	Refs    []*Ref
	// between has the text before each reference, and after the last.
	between []string
	// alwaysText keeps a lone reference from keeping its type.
	alwaysText bool
}

var (
	placeholder = regexp.MustCompile(`\$\$\{|\$\{[^{}\n]*\}?`)
	refSyntax   = regexp.MustCompile(`^\w+(\.[\pL\pN_/-]+|\[\d+\])*$`)
)

// DecodeYAML implements yamldoc.Decoder.
func (t *Text) DecodeYAML(n *yamldoc.Node, problems *diag.List) {
	n.Decode(&t.Written, problems)
	t.Pos = n.Pos
	var literal strings.Builder
	from := 0
	for _, span := range placeholder.FindAllStringIndex(t.Written, -1) {
		literal.WriteString(t.Written[from:span[0]])
		from = span[1]
		if written := t.Written[span[0]:from]; written == "$${" {
			literal.WriteString("${")
		} else if ref := parseRef(written, n.Pos, problems); ref != nil {
			t.Refs, t.between = append(t.Refs, ref), append(t.between, literal.String())
			literal.Reset()
		}
	}
	t.between = append(t.between, literal.String()+t.Written[from:])
}

func parseRef(written string, at diag.Pos, problems *diag.List) *Ref {
	inner, closed := strings.CutSuffix(written[len("${"):], "}")
	if inner = strings.TrimSpace(inner); !closed || !refSyntax.MatchString(inner) {
		problems.Errorf(within(at, written), "%.40q is not a reference such as ${params.goal}; for the text itself write $${", written)
		return nil
	}
	path := strings.FieldsFunc(inner, func(r rune) bool { return r == '.' || r == '[' || r == ']' })
	if !slices.Contains(sources, path[0]) {
		problems.Errorf(within(at, written), "%s reads from nothing known (for the text itself write $${)%s", written, diag.Suggest(path[0], sources))
		return nil
	}
	return &Ref{Written: written, Pos: at, Source: Source(path[0]), Path: path[1:]}
}

// within narrows the position of a text to where a part of it stands.
func within(at diag.Pos, part string) diag.Pos {
	if at.File == nil {
		return at
	}
	number := 0
	for line := range strings.Lines(at.File.Text) {
		if number++; number < at.Line {
			continue
		}
		if before, _, found := strings.Cut(line, part); found {
			return diag.Pos{File: at.File, Line: number, Col: len([]rune(before)) + 1}
		}
	}
	return at
}

func literal(text string, at diag.Pos) Text {
	return Text{Written: text, Pos: at, between: []string{text}}
}

// IsZero reports whether nothing was written.
func (t Text) IsZero() bool { return t.Written == "" }

// Reads reports whether the text has a reference to the source.
func (t Text) Reads(source Source) bool {
	return slices.ContainsFunc(t.Refs, func(ref *Ref) bool { return ref.Source == source })
}

// after returns the text with a literal ahead of it.
func (t Text) after(prefix string) Text {
	return join(literal(prefix, t.Pos), t)
}

func join(a, b Text) Text {
	if len(a.between) == 0 {
		return b
	}
	if len(b.between) == 0 {
		return a
	}
	last := len(a.between) - 1
	return Text{
		Written: a.Written + b.Written, Pos: a.Pos, Refs: slices.Concat(a.Refs, b.Refs),
		between: slices.Concat(a.between[:last], []string{a.between[last] + b.between[0]}, b.between[1:]),
	}
}

// Render returns the text, with nothing for what is not set.
func (t Text) Render(scope Scope) string {
	text, _ := t.Require(scope)
	return text
}

// Require is Render with an error for the first reference that is not set.
func (t Text) Require(scope Scope) (_ string, err error) {
	if len(t.Refs) == 0 {
		return strings.Join(t.between, ""), nil
	}
	var out strings.Builder
	for i, ref := range t.Refs {
		value, set := scope(ref)
		if !set && err == nil {
			err = &UnsetError{ref}
		}
		out.WriteString(t.between[i])
		out.WriteString(Format(value))
	}
	out.WriteString(t.between[len(t.Refs)])
	return out.String(), err
}

// Value is Require, except that a reference that stands alone keeps its type.
func (t Text) Value(scope Scope) (any, error) {
	if t.alwaysText || len(t.Refs) != 1 || t.between[0] != "" || t.between[1] != "" {
		return t.Require(scope)
	}
	value, set := scope(t.Refs[0])
	if !set {
		return nil, &UnsetError{t.Refs[0]}
	}
	return value, nil
}

// UnsetError says that a reference has no value where one is needed.
type UnsetError struct{ Ref *Ref }

func (e *UnsetError) Error() string { return e.Ref.Written + " is not set" }

// Data is a YAML value whose strings are Texts.
type Data struct {
	Node  *yamldoc.Node
	Refs  []*Ref
	texts map[*yamldoc.Node]Text
}

// DecodeYAML implements yamldoc.Decoder.
func (d *Data) DecodeYAML(n *yamldoc.Node, problems *diag.List) {
	d.Node, d.texts = n, map[*yamldoc.Node]Text{}
	d.scan(n, problems)
}

func (d *Data) scan(n *yamldoc.Node, problems *diag.List) {
	if n.Is(yamldoc.String) && strings.Contains(n.Text, "${") {
		var t Text
		t.DecodeYAML(n, problems)
		d.texts[n], d.Refs = t, append(d.Refs, t.Refs...)
	}
	for _, item := range n.Items {
		d.scan(item, problems)
	}
	for _, field := range n.Fields {
		d.scan(field.Value, problems)
	}
}

// Value returns the data, and an error for the first reference that is not set.
func (d Data) Value(scope Scope) (value any, err error) {
	value = d.value(d.Node, scope, &err)
	return value, err
}

// Map is Value for a mapping. It is never nil.
func (d Data) Map(scope Scope) (map[string]any, error) {
	value, err := d.Value(scope)
	if fields, ok := value.(map[string]any); ok {
		return fields, err
	}
	return map[string]any{}, err
}

func (d Data) value(n *yamldoc.Node, scope Scope, first *error) any {
	switch text, isText := d.texts[n]; {
	case isText:
		value, err := text.Value(scope)
		if *first == nil {
			*first = err
		}
		return value
	case n.Is(yamldoc.List):
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = d.value(item, scope, first)
		}
		return items
	case n.Is(yamldoc.Map):
		fields := make(map[string]any, len(n.Fields))
		for _, field := range n.Fields {
			fields[field.Key] = d.value(field.Value, scope, first)
		}
		return fields
	}
	return n.Value()
}

func (d Data) known() *yamldoc.Node {
	if !d.Node.Is(yamldoc.Map) {
		return nil
	}
	known := d.Node.Without(func(key string) bool {
		var err error
		d.value(d.Node.Get(key), func(*Ref) (any, bool) { return nil, false }, &err)
		return err != nil
	})
	if len(known.Fields) == 0 {
		return nil
	}
	return known
}
