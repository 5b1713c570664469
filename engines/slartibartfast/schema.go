package slartibartfast

import (
	"fmt"
	"strings"

	"towel/internal/codec"
)

// Pieces of JSON Schema. Every property is required, which providers enforce best.

const (
	aText     = `{"type":"string","minLength":1,"maxLength":1000}`
	anyText   = `{"type":"string","maxLength":1000}`
	aFraction = `{"type":"number","minimum":0,"maximum":1}`
	aName     = `{"type":"string","pattern":"` + namePattern + `"}`
)

// anObject takes names and their schemas in turn. A name without one is left out.
func anObject(pairs ...string) string {
	var names, properties []string
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			names, properties = append(names, pairs[i]), append(properties, fmt.Sprintf("%q:%s", pairs[i], pairs[i+1]))
		}
	}
	return fmt.Sprintf(`{"type":"object","properties":{%s},"required":%s}`, strings.Join(properties, ","), codec.Encode(names))
}

func aList(item string, least, most int) string {
	return fmt.Sprintf(`{"type":"array","items":%s,"minItems":%d,"maxItems":%d}`, item, least, most)
}

func oneOf(words ...string) string {
	return fmt.Sprintf(`{"type":"string","enum":%s}`, codec.Encode(words))
}

// suchAs adds a value that would do. The rehearsal model answers with it.
func suchAs(schema string, value any) string {
	return fmt.Sprintf(`%s,"examples":[%s]}`, strings.TrimSuffix(schema, "}"), codec.Encode(value))
}

var none = []string{}
