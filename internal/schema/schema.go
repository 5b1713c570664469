// Package schema validates JSON against JSON Schemas that come from users,
// models and tool servers.
package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"towel/internal/cache"
)

// Schema is a compiled JSON Schema.
type Schema struct{ compiled *jsonschema.Schema }

var compiled = cache.NewLRU[string, *Schema](1024)

// Compile reads a schema. It may refer to no file and no URL.
func Compile(text []byte) (*Schema, error) {
	if known, ok := compiled.Get(string(text)); ok {
		return known, nil
	}
	const name = "mem:schema"
	document, err := decode(text)
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(name, document); err != nil {
		return nil, err
	}
	s := &Schema{}
	if s.compiled, err = compiler.Compile(name); err != nil {
		if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
			return nil, plainly(invalid.Err)
		}
		return nil, err
	}
	compiled.Add(string(text), s)
	return s, nil
}

// Validate returns what is wrong with a JSON text, in words that a model can act on.
func (s *Schema) Validate(text []byte) error {
	value, err := decode(text)
	if err != nil {
		return fmt.Errorf("not valid JSON: %w", err)
	}
	return plainly(s.compiled.Validate(value))
}

// decode keeps every digit of a number, since some are identifiers.
func decode(text []byte) (any, error) {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err == nil && holdsVastNumber(value) {
		err = errors.New("a number has too many digits")
	}
	return value, err
}

var vastExponent = regexp.MustCompile(`[eE][-+]?\d{4}`)

// holdsVastNumber finds what the validator's exact arithmetic would choke on.
func holdsVastNumber(value any) bool {
	const mostDigits = 400
	switch v := value.(type) {
	case json.Number:
		return len(v) > mostDigits || vastExponent.MatchString(string(v))
	case []any:
		return slices.ContainsFunc(v, holdsVastNumber)
	case map[string]any:
		return holdsVastNumber(slices.Collect(maps.Values(v)))
	}
	return false
}

// plainly drops the validator's first line, which only names the schema.
func plainly(err error) error {
	if err == nil {
		return nil
	}
	_, findings, _ := strings.Cut(err.Error(), "\n- ")
	each := strings.Split(strings.ReplaceAll(findings, "at '': ", ""), "\n- ")
	slices.Sort(each) // the validator walks maps
	return errors.New(strings.Join(each, "; "))
}
