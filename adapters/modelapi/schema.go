package modelapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// mostNodes stops a small schema from unfolding into a huge one.
const mostNodes = 5000

// Schema is a plain JSON Schema: it has no references, its only choice is anyOf,
// and each array has items. It accepts at least what its source does, and
// arguments and replies are still validated against that source.
type Schema map[string]any

// refinements are the keywords that say more about a value than its shape.
var refinements = []string{
	"default", "format", "pattern", "minLength", "maxLength",
	"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minItems", "maxItems", "uniqueItems",
}

// Plain simplifies a JSON Schema.
func Plain(text []byte) (Schema, error) {
	var u unfolding
	if err := json.Unmarshal(text, &u.root); err != nil {
		return nil, err
	}
	return u.plain(u.root, []string{"#"}), u.err
}

type unfolding struct {
	root  any
	nodes int
	err   error
}

// plain takes the references that led to the node, to notice recursion.
func (u *unfolding) plain(node any, within []string) Schema {
	source, _ := node.(map[string]any)
	s := Schema{}
	if u.nodes++; u.nodes > mostNodes {
		u.err = errors.New("its references unfold into too large a schema")
		return s
	}
	if ref, ok := source["$ref"].(string); ok {
		if target := u.resolve(ref); !slices.Contains(within, ref) {
			s.Merge(u.plain(target, append(within, ref)))
		} else if target["type"] != nil {
			s["type"] = target["type"]
		}
	}
	for _, part := range u.each(source["allOf"], within) {
		s.Merge(part)
	}
	s.Merge(u.own(source, within))
	if s.Is("array") && s["items"] == nil {
		s["items"] = Schema{}
	}
	return s
}

func (u *unfolding) own(source map[string]any, within []string) Schema {
	s := Schema{}
	for key, value := range source {
		switch key {
		case "properties":
			properties := map[string]Schema{}
			named, _ := value.(map[string]any)
			for name, property := range named {
				properties[name] = u.plain(property, within)
			}
			s[key] = properties
		case "items":
			s[key] = u.plain(value, within)
		case "additionalProperties":
			if _, isFlag := value.(bool); !isFlag {
				value = u.plain(value, within)
			}
			s[key] = value
		case "required":
			var required []string
			names, _ := value.([]any)
			for _, name := range names {
				required = append(required, fmt.Sprint(name))
			}
			s[key] = required
		case "type", "description", "enum":
			s[key] = value
		default:
			if slices.Contains(refinements, key) {
				s[key] = value
			}
		}
	}
	if only, ok := source["const"]; ok {
		s["enum"] = []any{only}
	}
	if choices := append(u.each(source["anyOf"], within), u.each(source["oneOf"], within)...); len(choices) > 0 {
		s["anyOf"] = choices
	}
	if source["patternProperties"] != nil {
		delete(s, "additionalProperties")
	}
	if source["prefixItems"] != nil {
		delete(s, "items")
	}
	return s
}

func (u *unfolding) each(list any, within []string) (all []Schema) {
	nodes, _ := list.([]any)
	for _, node := range nodes {
		all = append(all, u.plain(node, within))
	}
	return all
}

var unescapeStep = strings.NewReplacer("~1", "/", "~0", "~").Replace

func (u *unfolding) resolve(ref string) map[string]any {
	pointer, _ := url.PathUnescape(ref)
	steps, node := strings.Split(pointer, "/"), u.root
	for _, step := range steps[1:] {
		node = child(node, unescapeStep(step))
	}
	target, found := node.(map[string]any)
	if steps[0] != "#" || !found {
		u.err = fmt.Errorf("its schema refers to %q, which is not one of its definitions", ref)
	}
	return target
}

// child returns a member of an object, an element of a list, or nil.
func child(node any, step string) any {
	list, _ := node.([]any)
	if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < len(list) {
		return list[i]
	}
	object, _ := node.(map[string]any)
	return object[step]
}

// Merge adds the rules of another schema. It changes nothing that s shares with a copy.
func (s Schema) Merge(other Schema) {
	for key, value := range other {
		switch key {
		case "properties":
			properties := map[string]Schema{}
			maps.Copy(properties, s.Properties())
			for name, property := range other.Properties() {
				both := Schema{}
				maps.Copy(both, properties[name])
				both.Merge(property)
				properties[name] = both
			}
			s[key] = properties
		case "required":
			if required := slices.Concat(s.Required(), other.Required()); len(required) > 0 {
				slices.Sort(required)
				s[key] = slices.Compact(required)
			}
		default:
			s[key] = value
		}
	}
}

// Is reports whether the schema names a type, alone or among others.
func (s Schema) Is(kind string) bool {
	several, _ := s["type"].([]any)
	return s["type"] == kind || slices.Contains(several, any(kind))
}

// Properties may be nil, as may Required, Items and Choices.
func (s Schema) Properties() map[string]Schema { return get[map[string]Schema](s, "properties") }

// Required lists names of properties.
func (s Schema) Required() []string { return get[[]string](s, "required") }

// Items is the schema of an array's elements.
func (s Schema) Items() Schema { return get[Schema](s, "items") }

// Choices is anyOf.
func (s Schema) Choices() []Schema { return get[[]Schema](s, "anyOf") }

func get[T any](s Schema, key string) T {
	value, _ := s[key].(T)
	return value
}

func (s Schema) walk(visit func(Schema)) {
	if s == nil {
		return
	}
	visit(s)
	s.Items().walk(visit)
	get[Schema](s, "additionalProperties").walk(visit)
	for _, part := range slices.Concat(s.Choices(), slices.Collect(maps.Values(s.Properties()))) {
		part.walk(visit)
	}
}

// describe moves keywords into descriptions, where the model still reads them.
func (s Schema) describe(keywords []string) {
	s.walk(func(s Schema) {
		for _, key := range keywords {
			if value, ok := s[key]; ok {
				s["description"] = strings.TrimSpace(fmt.Sprintf("%s (%s: %v)", get[string](s, "description"), key, value))
				delete(s, key)
			}
		}
	})
}
