package rehearsal

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"towel/adapters/modelapi"
	"towel/bot/port"
	"towel/internal/codec"
	"towel/internal/schema"
)

const (
	variants   = 8
	wholeReply = "reply"
	// mostValues bounds an example whose schema asks for millions of items or characters.
	mostValues = 10_000
)

// example returns JSON that fits a schema. It leans to examples, the first choice, true and
// the highest score, which take most plans down their main path. The schema's
// finer rules are met by trying variants until one passes.
func example(text []byte) (string, error) {
	validator, err := schema.Compile(text)
	for _, source := range [][]byte{heldToExamples(text), text} {
		plain, unfolding := modelapi.Plain(source)
		for variant := 0; variant < variants && validator != nil && unfolding == nil; variant++ {
			w := writer{sparse: variant%2 == 1, left: mostValues}
			candidate := codec.Encode(w.value(plain, wholeReply, variant/2))
			if err = validator.Validate(candidate); err == nil {
				return string(candidate), nil
			}
		}
		err = cmp.Or(err, unfolding)
	}
	return "", &port.Failure{Kind: port.Permanent, Reason: fmt.Sprintf("it cannot make up a reply for this schema (%v); try a real model", err)}
}

// heldToExamples makes each value that a schema gives examples of one of those.
func heldToExamples(text []byte) []byte {
	var hold func(node any)
	hold = func(node any) {
		s, _ := node.(map[string]any)
		if examples, given := s["examples"].([]any); given {
			s["enum"] = examples
		}
		for _, part := range s {
			hold(part)
		}
	}
	var root any
	_ = codec.Decode(text, &root) // the validator reports what is no JSON
	hold(root)
	return codec.Encode(root)
}

type writer struct {
	// sparse leaves out all that is optional.
	sparse bool
	left   int
}

// value returns the nth example, so that the items of a list differ.
func (w *writer) value(s modelapi.Schema, name string, n int) any {
	w.left--
	if choices := s.Choices(); choices != nil {
		chosen := maps.Clone(s)
		delete(chosen, "anyOf")
		chosen.Merge(choices[n%len(choices)])
		return w.value(chosen, name, n)
	}
	switch options, _ := s["enum"].([]any); {
	case len(options) > 0:
		return options[n%len(options)]
	case s.Is("object") || s["type"] == nil && (s.Properties() != nil || s.Required() != nil):
		return w.object(s, name, n)
	case s.Is("array"):
		return w.array(s, name, n)
	case s.Is("integer"):
		return number(s, 1, n)
	case s.Is("number"):
		return number(s, 0, n)
	case s.Is("boolean"):
		return n%2 == 0
	case s["type"] == "null":
		return nil
	}
	return w.text(s, name, n)
}

func (w *writer) object(s modelapi.Schema, name string, n int) map[string]any {
	object, keys := map[string]any{}, s.Required()
	if !w.sparse {
		keys = slices.AppendSeq(slices.Clone(keys), maps.Keys(s.Properties()))
	}
	for _, key := range keys {
		if _, done := object[key]; !done {
			called := key
			if key == "text" && name != wholeReply {
				called = name // which says more
			}
			object[key] = w.value(s.Properties()[key], called, n)
		}
	}
	return object
}

func (w *writer) array(s modelapi.Schema, name string, n int) []any {
	count := rule(s, "minItems", 0)
	if !w.sparse {
		count = min(max(count, 1), rule(s, "maxItems", math.Inf(1)))
	}
	items := []any{}
	for i := 0; float64(i) < count && w.left > 0; i++ {
		items = append(items, w.value(s.Items(), name, n+i))
	}
	return items
}

func number(s modelapi.Schema, step float64, n int) float64 {
	step = rule(s, "multipleOf", step)
	margin := cmp.Or(step, 1.0/1024)
	lowest := rule(s, "minimum", rule(s, "exclusiveMinimum", math.Inf(-1))+margin)
	highest := rule(s, "maximum", rule(s, "exclusiveMaximum", math.Inf(1))-margin)
	if math.IsInf(highest, 1) {
		highest = (math.Ceil(max(lowest, 1)/margin) + float64(n)) * margin
	} else {
		highest -= float64(n) * margin
	}
	if step > 0 {
		return math.Floor(highest/step) * step
	}
	return highest
}

func (w *writer) text(s modelapi.Schema, name string, n int) string {
	text := "Rehearsal: " + name
	if n > 0 {
		text += fmt.Sprint(" ", n+1)
	}
	shortest := int(min(rule(s, "minLength", 0), float64(max(w.left, 0))))
	w.left -= shortest
	if pattern, ok := s["pattern"].(string); ok {
		if fits, _ := regexp.MatchString(pattern, text); !fits {
			tree, _ := syntax.Parse(pattern, syntax.Perl) // the validator has compiled it
			return matching(tree, max(shortest, 1), n)
		}
	}
	letters := []rune(text + strings.Repeat(".", max(0, shortest-len([]rune(text)))))
	return string(letters[:int(min(float64(len(letters)), rule(s, "maxLength", math.Inf(1))))])
}

// matching returns a text that a pattern matches, repeating what may be repeated.
func matching(re *syntax.Regexp, times, n int) string {
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "r"
	case syntax.OpCharClass:
		for i := len(re.Rune) - 2; i >= 0; i -= 2 {
			if low, high := max(re.Rune[i], '!'), min(re.Rune[i+1], '~'); low <= high {
				return string(min(max(low, 'a')+rune(n), high))
			}
		}
		return string(re.Rune[:min(1, len(re.Rune))])
	case syntax.OpAlternate:
		return matching(re.Sub[n%len(re.Sub)], times, n)
	case syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
		if re.Op == syntax.OpRepeat && re.Max >= 0 {
			times = min(times, re.Max)
		}
		return strings.Repeat(matching(re.Sub[0], 1, n), max(times, re.Min))
	}
	var text strings.Builder
	for _, part := range re.Sub {
		text.WriteString(matching(part, times, n))
	}
	return text.String()
}

func rule(s modelapi.Schema, key string, otherwise float64) float64 {
	if value, ok := s[key].(float64); ok {
		return value
	}
	return otherwise
}
