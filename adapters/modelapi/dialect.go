package modelapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"towel/bot/port"
	"towel/internal/cache"
	"towel/internal/codec"
)

// Dialect is the part of JSON Schema that a provider takes. The same schema
// always comes out as the same bytes, so that providers' caches hit.
type Dialect struct {
	lacks []string
	tools *lru.Cache[string, adaptation] // by name
}

type adaptation struct{ from, to json.RawMessage }

// NewDialect takes the keywords that the provider does not know.
func NewDialect(lacks ...string) *Dialect {
	return &Dialect{lacks, cache.NewLRU[string, adaptation](2048)}
}

// Tools adapts the schemas of tools. One that cannot be expressed is left out
// with a warning, since it would have every request refused.
func (d *Dialect) Tools(tools []port.ToolSpec) []port.ToolSpec {
	adapted := make([]port.ToolSpec, 0, len(tools))
	for _, tool := range tools {
		schema, known := d.tools.Peek(tool.Name)
		if !known || !bytes.Equal(schema.from, tool.Schema) {
			var err error
			if schema.to, err = d.parameters(tool); err != nil {
				slog.Warn("a tool is hidden from models", "tool", tool.Name, "reason", err)
			}
			d.tools.Add(tool.Name, adaptation{tool.Schema, schema.to})
		}
		if tool.Schema = schema.to; schema.to != nil {
			adapted = append(adapted, tool)
		}
	}
	return adapted
}

func (d *Dialect) parameters(tool port.ToolSpec) (json.RawMessage, error) {
	if len(tool.Schema) == 0 {
		tool.Schema = json.RawMessage("{}")
	}
	s, err := Plain(tool.Schema)
	switch {
	case err != nil:
		return nil, err
	case !isWord(tool.Name, 64):
		return nil, errors.New("its name is not 1 to 64 letters, digits, _ and -")
	case s["type"] != nil && !s.Is("object"):
		return nil, errors.New("its arguments are not an object")
	}
	s.Merge(Schema{"type": "object", "properties": propertiesOfAny(s.Choices())})
	delete(s, "anyOf")
	delete(s, "enum")
	s.describe(d.lacks)
	return codec.Encode(s), nil
}

// propertiesOfAny stands in for a choice at the top, which providers refuse.
func propertiesOfAny(choices []Schema) map[string]Schema {
	variants := map[string][]Schema{}
	for _, choice := range choices {
		for name, property := range choice.Properties() {
			variants[name] = append(variants[name], property)
		}
	}
	properties := map[string]Schema{}
	for name, all := range variants {
		if properties[name] = all[0]; len(all) > 1 {
			properties[name] = Schema{"anyOf": all}
		}
	}
	return properties
}

// Constraint is a schema for a reply, cut down to what every constrained decoder takes.
type Constraint struct {
	Schema json.RawMessage
	// AllRequired says that no property is optional.
	AllRequired bool
}

// Constrain returns nil if there is no schema, or if it leaves part of the reply
// free in form: a decoder would then force that part to be empty.
func Constrain(text json.RawMessage) *Constraint {
	if text == nil {
		return nil
	}
	s, err := Plain(text)
	if err != nil || s["type"] != "object" || s.Choices() != nil {
		return nil
	}
	c, free := Constraint{AllRequired: true}, false
	s.describe(refinements)
	s.walk(func(s Schema) {
		if s.Is("object") {
			properties, more := s.Properties(), s["additionalProperties"]
			unnamed := func(name string) bool { return properties[name] == nil }
			free = free || len(properties) == 0 || more != nil && more != false || slices.ContainsFunc(s.Required(), unnamed)
			c.AllRequired = c.AllRequired && len(s.Required()) == len(properties)
			s["additionalProperties"] = false
		}
		free = free || s["type"] == nil && s["enum"] == nil && s["anyOf"] == nil
	})
	if free {
		return nil
	}
	c.Schema = codec.Encode(s)
	return &c
}
