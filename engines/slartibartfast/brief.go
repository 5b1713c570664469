package slartibartfast

import (
	"fmt"
	"strings"

	"towel/internal/codec"
)

// brief is the material of a question, in tagged sections.
type brief struct{ strings.Builder }

// add leaves out a section that is empty.
func (b *brief) add(tag, text string) {
	if text = strings.TrimSpace(text); text != "" {
		fmt.Fprintf(b, "<%s>\n%s\n</%[1]s>\n\n", tag, text)
	}
}

func (b *brief) text() string { return strings.TrimSpace(b.String()) }

// newBrief opens with what people have asked for, in their own words.
func (s *step) newBrief() *brief {
	b := new(brief)
	b.add("request", s.UserDescription)
	b.add("later-changes", lines(s.Changes, func(change string) string { return "- " + change }))
	return b
}

func lines[T any](items []T, line func(T) string) string {
	all := make([]string, len(items))
	for i, item := range items {
		all[i] = line(item)
	}
	return strings.Join(all, "\n")
}

func (c Criterion) line() string { return c.ID + ": " + c.Text }

func (c Claim) line() string { return fmt.Sprintf("%s (%s): %s", c.ID, c.Kind, c.Text) }

func (o Offer) line() string {
	line := "- " + o.Name + ": " + o.Description
	if o.Takes != "" {
		line += " Takes: " + o.Takes
	}
	if o.Asks {
		line += " (Towel asks a person before each call.)"
	}
	return line
}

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
