package strategies

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"towel/internal/diag"
	"towel/internal/yamldoc"
)

// Parameters are what a plan declares, in the order written. Callers may pass others.
type Parameters []Parameter

// Parameter describes one.
type Parameter struct {
	Name        string
	Description string        `yaml:"description"`
	Type        ParameterType `yaml:"type"`
	Required    Requirement   `yaml:"required"`
	Default     *yamldoc.Node `yaml:"default"`
	Enum        []string      `yaml:"enum"`
}

// ParameterType is what a parameter is converted to. Empty leaves it as it comes.
type ParameterType string

// Choices implements yamldoc.Enum.
func (ParameterType) Choices() []string {
	return []string{"string", "number", "float", "integer", "int", "boolean", "bool", "list", "array", "map", "object"}
}

// Requirement is true, false, or the keys that a mapping must have.
type Requirement struct {
	Set  bool
	Keys []string
}

// DecodeYAML implements yamldoc.Decoder.
func (r *Requirement) DecodeYAML(n *yamldoc.Node, problems *diag.List) {
	if n.Is(yamldoc.List) {
		n.Decode(&r.Keys, problems)
	} else {
		n.Decode(&r.Set, problems)
	}
}

// DecodeYAML implements yamldoc.Decoder.
func (ps *Parameters) DecodeYAML(n *yamldoc.Node, problems *diag.List) {
	for _, field := range fieldsOf(n, problems) {
		p := Parameter{Name: field.Key}
		if field.Value.Decode(&p, problems); !p.Default.Is(yamldoc.Null) {
			p.convert(p.Default, problems)
		}
		*ps = append(*ps, p)
	}
}

// fieldsOf returns the entries of what must be a mapping, in order.
func fieldsOf(n *yamldoc.Node, problems *diag.List) []yamldoc.Field {
	if n == nil {
		return nil
	}
	n.Decode(&struct{ yamldoc.Open }{}, problems)
	return n.Fields
}

// Bind lays params over the plan's defaults, key by key at every depth, and
// converts them. Missing has what is required and absent; a key of a mapping is
// named as in "workerRecipes.review".
func (p *Plan) Bind(problems *diag.List, params ...*yamldoc.Node) (values map[string]any, missing []Parameter) {
	values = map[string]any{}
	for _, declared := range p.Parameters {
		if !declared.Default.Is(yamldoc.Null) {
			values[declared.Name] = declared.convert(declared.Default, problems)
		}
	}
	for _, layer := range append([]*yamldoc.Node{p.ParamDefaults}, params...) {
		for _, field := range fieldsOf(layer, problems) {
			if !field.Value.Is(yamldoc.Null) {
				values[field.Key] = overlay(values[field.Key], p.Parameter(field.Key).convert(field.Value, problems))
			}
		}
	}
	for _, declared := range p.Parameters {
		if declared.Required.Set && Format(values[declared.Name]) == "" {
			missing = append(missing, declared)
		}
		for _, key := range declared.Required.Keys {
			if value, _ := Dig(values, []string{declared.Name, key}); Format(value) == "" {
				missing = append(missing, Parameter{Name: declared.Name + "." + key, Description: declared.Description})
			}
		}
	}
	return values, missing
}

// Parameter returns a declaration, which is empty for an undeclared name.
func (p *Plan) Parameter(name string) Parameter {
	if i := slices.IndexFunc(p.Parameters, func(each Parameter) bool { return each.Name == name }); i >= 0 {
		return p.Parameters[i]
	}
	return Parameter{Name: name}
}

func overlay(under, over any) any {
	below, isMap := under.(map[string]any)
	above, isMapToo := over.(map[string]any)
	if !isMap || !isMapToo {
		return over
	}
	merged := maps.Clone(below)
	for key, value := range above {
		merged[key] = overlay(below[key], value)
	}
	return merged
}

func (p Parameter) convert(n *yamldoc.Node, problems *diag.List) any {
	var wrong diag.List
	value := p.Type.convert(n, &wrong)
	if len(p.Enum) > 0 && len(wrong) == 0 {
		i := indexFolded(p.Enum, n.Text)
		if i < 0 {
			wrong.Errorf(n.Pos, "expected one of %s, found %.40q", strings.Join(p.Enum, ", "), n.Text)
		} else if _, isText := value.(string); isText {
			value = p.Enum[i]
		}
	}
	for _, problem := range wrong {
		problems.Errorf(n.Pos, "parameter %s: %s", p.Name, problem.Message)
	}
	return value
}

func (t ParameterType) convert(n *yamldoc.Node, problems *diag.List) any {
	switch t {
	case "string":
		return decoded[string](n, problems)
	case "number", "float":
		return decoded[float64](n, problems)
	case "integer", "int":
		return float64(decoded[int64](n, problems))
	case "boolean", "bool":
		if answer, ok := approvalWord(n.Text); ok {
			return answer
		}
		return decoded[bool](n, problems)
	case "list", "array":
		if n.Is(yamldoc.String) && !strings.HasPrefix(n.Text, "[") {
			var items []any
			for item := range strings.SplitSeq(n.Text, ",") {
				items = append(items, strings.TrimSpace(item))
			}
			return items
		}
		return decoded[[]any](reread(n, problems), problems)
	case "map", "object":
		return decoded[map[string]any](reread(n, problems), problems)
	}
	return n.Value()
}

// reread takes a text for the YAML or JSON that it holds.
func reread(n *yamldoc.Node, problems *diag.List) *yamldoc.Node {
	if !n.Is(yamldoc.String) {
		return n
	}
	return cmp.Or(yamldoc.ParseInline(n, problems), &yamldoc.Node{})
}

func decoded[T any](n *yamldoc.Node, problems *diag.List) (value T) {
	n.Decode(&value, problems)
	return value
}
