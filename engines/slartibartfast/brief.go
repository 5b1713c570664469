package slartibartfast

import (
	"fmt"
	"strings"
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
