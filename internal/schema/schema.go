// Package schema validates JSON against JSON Schemas that come from users,
// models and tool servers.
package schema

import (
	"encoding/json"
	"errors"
	"fmt"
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

// decode reads numbers as float64. The validator's own decoder keeps one such as
// 1e9999999, on which the validator then panics.
func decode(text []byte) (value any, err error) {
	err = json.Unmarshal(text, &value)
	return value, err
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
