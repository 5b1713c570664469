// Package yamldoc reads YAML into trees that remember their positions, and
// decodes those strictly, reporting every mistake at once.
package yamldoc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"towel/internal/diag"
)

// Kind is the type of a value.
type Kind uint8

// The kinds are JSON's.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Map
)

func (k Kind) String() string {
	return [...]string{"nothing", "true or false", "a number", "text", "a list", "a mapping"}[k]
}

// Node is an immutable value with aliases and merge keys resolved. A nil *Node
// is an absent value, and its methods work.
type Node struct {
	Kind   Kind
	Pos    diag.Pos
	Text   string // a scalar, as written
	Items  []*Node
	Fields []Field

	literal bool // written as a | block, so its lines are the file's lines
}

// Field is an entry of a mapping.
type Field struct {
	Key   string
	Pos   diag.Pos
	Value *Node
}

// Get returns the value of a key, or nil.
func (n *Node) Get(key string) *Node {
	if n == nil {
		return nil
	}
	for _, field := range n.Fields {
		if field.Key == key {
			return field.Value
		}
	}
	return nil
}

// Is reports whether n is of the given kind. An absent value is Null.
func (n *Node) Is(kind Kind) bool {
	if n == nil {
		return kind == Null
	}
	return n.Kind == kind
}

// String returns a scalar's text, and "" for anything else.
func (n *Node) String() string {
	if n.Is(Null) {
		return ""
	}
	return n.Text
}

// With returns a mapping in which the keys of over replace those of n.
func (n *Node) With(over *Node) *Node {
	if over == nil || len(over.Fields) == 0 {
		return n
	}
	if n == nil {
		return over
	}
	kept := n.Without(func(key string) bool { return over.Get(key) != nil })
	kept.Fields = append(kept.Fields, over.Fields...)
	return kept
}

// Without returns a mapping that lacks the keys which drop selects.
func (n *Node) Without(drop func(key string) bool) *Node {
	fields := slices.DeleteFunc(slices.Clone(n.Fields), func(f Field) bool { return drop(f.Key) })
	return &Node{Kind: Map, Pos: n.Pos, Fields: fields}
}

// Value returns n as encoding/json would decode it.
func (n *Node) Value() any {
	if n == nil {
		return nil
	}
	switch n.Kind {
	case Bool:
		return strings.EqualFold(n.Text, "true")
	case Number:
		number, _ := strconv.ParseFloat(n.Text, 64) // Number is only given to text that parses
		return number
	case String:
		return n.Text
	case List:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.Value()
		}
		return items
	case Map:
		fields := make(map[string]any, len(n.Fields))
		for _, field := range n.Fields {
			fields[field.Key] = field.Value.Value()
		}
		return fields
	default:
		return nil
	}
}

// From is the inverse of Value. The nodes have no position.
func From(value any) *Node {
	switch v := value.(type) {
	case nil:
		return &Node{}
	case bool:
		return &Node{Kind: Bool, Text: strconv.FormatBool(v)}
	case float64:
		return &Node{Kind: Number, Text: strconv.FormatFloat(v, 'f', -1, 64)}
	case json.Number:
		if jsonNumber.MatchString(v.String()) {
			return &Node{Kind: Number, Text: v.String()}
		}
		return From(v.String())
	case string:
		return &Node{Kind: String, Text: v}
	case []any:
		list := &Node{Kind: List}
		for _, item := range v {
			list.Items = append(list.Items, From(item))
		}
		return list
	case map[string]any:
		mapping := &Node{Kind: Map}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			mapping.Fields = append(mapping.Fields, Field{Key: key, Value: From(v[key])})
		}
		return mapping
	}
	var plain any
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, &plain)
	}
	if err != nil {
		panic(fmt.Errorf("%T is not plain data: %w", value, err))
	}
	return From(plain)
}

// Values is a mapping of plain data. Read from JSON, it keeps a number that is too
// long for a float64 as text, as a file does.
type Values map[string]any

// UnmarshalJSON implements json.Unmarshaler.
func (v *Values) UnmarshalJSON(data []byte) error {
	var exact map[string]any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err := decoder.Decode(&exact)
	*v = From(exact).Value().(map[string]any)
	return err
}

// Fold normalises an enumerated value: case is ignored, and - equals _.
func Fold(word string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(word)), "-", "_")
}
