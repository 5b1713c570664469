// Package prose joins, cuts and shortens plain text.
package prose

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Join joins the parts that are not empty.
func Join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

// Lines puts each part that is not empty on a line of its own.
func Lines(parts ...string) string { return Join("\n", parts...) }

// Paragraphs puts a blank line between the parts that are not empty.
func Paragraphs(parts ...string) string { return Join("\n\n", parts...) }

// CutWord returns the first word and the rest, without the space around them.
func CutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}

// Shorten makes text one line of at most limit characters.
func Shorten(text string, limit int) string {
	if strings.ContainsAny(text, "\r\n\t") {
		text = strings.Join(strings.Fields(text), " ")
	}
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return fmt.Sprintf("%.*s…", limit-1, text)
}
