package yamldoc

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"towel/internal/diag"
)

// At is a decoded value with its position. Set tells a zero from an absent key.
type At[T any] struct {
	Value T
	Pos   diag.Pos
	Set   bool
}

// DecodeYAML implements Decoder.
func (a *At[T]) DecodeYAML(n *Node, problems *diag.List) {
	a.Pos, a.Set = n.Pos, true
	n.Decode(&a.Value, problems)
}

// CheckRange reports the number under a key if it lies outside its bounds.
func CheckRange[T int | float64](key string, n At[T], least, most T, problems *diag.List) {
	if n.Value < least || n.Value > most {
		problems.Errorf(n.Pos, "%s must be from %v to %v", key, least, most)
	}
}

// CheckMap returns the value of a key if it is a mapping. Any other is reported,
// and then counts as absent.
func CheckMap(key string, n *Node, problems *diag.List) *Node {
	if n != nil && !n.Is(Map) {
		problems.Errorf(n.Pos, "%s must be a mapping of names and values", key)
		return nil
	}
	return n
}

// Decoder is a type that reads itself, usually because it has several forms.
type Decoder interface {
	DecodeYAML(n *Node, problems *diag.List)
}

// Enum is a string type with fixed values. They are matched by Fold.
type Enum interface {
	Choices() []string
}

// Decode fills the value that into points to and reports what does not fit.
//
// Struct fields are named by `yaml:"key"`; `yaml:"key,required"` must be given;
// an embedded struct adds its fields; an untagged diag.Pos field named Pos gets
// the mapping's position. Other keys are errors, unless the struct embeds Open.
// A *Node field takes the value as it is. Quoted numbers and booleans count,
// and one scalar stands for a list of one. Null leaves a value untouched.
func (n *Node) Decode(into any, problems *diag.List) {
	decode(n, reflect.ValueOf(into).Elem(), problems)
}

// Open is embedded in a struct to let its mapping hold other keys too.
type Open struct{}

func decode(n *Node, v reflect.Value, problems *diag.List) {
	if n.Is(Null) {
		return
	}
	switch target := v.Addr().Interface().(type) {
	case **Node:
		*target = n
	case *any:
		*target = n.Value()
	case Decoder:
		target.DecodeYAML(n, problems)
	case Enum:
		decodeEnum(n, v, target.Choices(), problems)
	case *time.Duration:
		duration, err := time.ParseDuration(strings.ToLower(strings.TrimSpace(n.Text)))
		if *target = duration; err != nil || duration < 0 {
			mismatch(n, "a duration such as 30s, 5m or 2h", problems)
		}
	default:
		decodeByKind(n, v, problems)
	}
}

func decodeByKind(n *Node, v reflect.Value, problems *diag.List) {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		decode(n, v.Elem(), problems)
	case reflect.Struct:
		if expect(n, Map, problems) {
			decodeStruct(n, v, problems)
		}
	case reflect.Map:
		if expect(n, Map, problems) {
			decodeMap(n, v, problems)
		}
	case reflect.Slice:
		decodeSlice(n, v, problems)
	default:
		decodeScalar(n, v, problems)
	}
}

func decodeScalar(n *Node, v reflect.Value, problems *diag.List) {
	text := strings.ToLower(strings.TrimSpace(n.Text))
	switch v.Kind() {
	case reflect.String:
		if v.SetString(n.Text); n.Is(List) || n.Is(Map) {
			mismatch(n, "text", problems)
		}
	case reflect.Bool:
		if v.SetBool(text == "true"); text != "true" && text != "false" {
			mismatch(n, "true or false", problems)
		}
	default:
		number, err := strconv.ParseFloat(text, 64)
		switch {
		case err != nil || math.IsNaN(number) || math.IsInf(number, 0):
			mismatch(n, "a number", problems)
		case v.CanFloat():
			v.SetFloat(number)
		case number != math.Trunc(number) || math.Abs(number) > 1<<53:
			mismatch(n, "a whole number", problems)
		default:
			v.SetInt(int64(number))
		}
	}
}

func decodeEnum(n *Node, v reflect.Value, choices []string, problems *diag.List) {
	if i := slices.IndexFunc(choices, func(c string) bool { return Fold(c) == Fold(n.Text) }); i >= 0 {
		v.SetString(choices[i])
		return
	}
	mismatch(n, "one of "+strings.Join(choices, ", "), problems)
}

func decodeSlice(n *Node, v reflect.Value, problems *diag.List) {
	items := n.Items
	if n.Is(Map) {
		mismatch(n, "a list, each item starting with -", problems)
	} else if !n.Is(List) {
		items = []*Node{n}
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if item.Is(Null) {
			problems.Errorf(item.Pos, "this list item is empty; remove it, or quote a value that starts with #")
		}
		decode(item, v.Index(i), problems)
	}
}

func decodeMap(n *Node, v reflect.Value, problems *diag.List) {
	v.Set(reflect.MakeMapWithSize(v.Type(), len(n.Fields)))
	for _, field := range n.Fields {
		value := reflect.New(v.Type().Elem()).Elem()
		decode(field.Value, value, problems)
		v.SetMapIndex(reflect.ValueOf(field.Key).Convert(v.Type().Key()), value)
	}
}

func decodeStruct(n *Node, v reflect.Value, problems *diag.List) {
	shape := shapeOf(v.Type())
	if shape.pos != nil {
		v.FieldByIndex(shape.pos).Set(reflect.ValueOf(n.Pos))
	}
	for _, field := range n.Fields {
		if index, known := shape.fields[field.Key]; known {
			decode(field.Value, v.FieldByIndex(index), problems)
		} else if !shape.open {
			problems.Errorf(field.Pos, "unknown key %q%s", field.Key, diag.Suggest(field.Key, shape.keys))
		}
	}
	for _, key := range shape.required {
		if n.Get(key).Is(Null) {
			problems.Errorf(n.Pos, "%q is missing; add it here", key)
		}
	}
}

type shape struct {
	keys, required []string
	fields         map[string][]int
	pos            []int
	open           bool
}

var shapes sync.Map // reflect.Type to *shape

func shapeOf(t reflect.Type) *shape {
	if known, ok := shapes.Load(t); ok {
		return known.(*shape)
	}
	s := &shape{fields: map[string][]int{}}
	for _, field := range reflect.VisibleFields(t) {
		key, option, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		switch {
		case field.Type == reflect.TypeFor[Open]():
			s.open = true
		case field.Name == "Pos" && field.Type == reflect.TypeFor[diag.Pos]():
			s.pos = field.Index
		case key != "":
			s.keys, s.fields[key] = append(s.keys, key), field.Index
			if option == "required" {
				s.required = append(s.required, key)
			}
		}
	}
	shapes.Store(t, s)
	return s
}

func expect(n *Node, kind Kind, problems *diag.List) bool {
	if !n.Is(kind) {
		mismatch(n, kind.String(), problems)
	}
	return n.Is(kind)
}

func mismatch(n *Node, want string, problems *diag.List) {
	if n.Is(List) || n.Is(Map) {
		problems.Errorf(n.Pos, "expected %s, found %s", want, n.Kind)
		return
	}
	problems.Errorf(n.Pos, "expected %s, found %.40q", want, n.Text)
}
