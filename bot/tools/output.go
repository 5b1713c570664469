package tools

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"towel/bot/port"
)

const (
	// MaxOutput is the most bytes of a result that a model is given.
	MaxOutput = 32 << 10
	// maxData has room for two capped texts, however they are escaped.
	maxData = 16 * MaxOutput
)

// Capped keeps both ends of a long output, since errors tend to come last.
func Capped(text string) string {
	if len(text) > MaxOutput {
		const gap, kept = "\n[the middle is left out]\n", MaxOutput/2 - 16
		text = text[:kept] + gap + text[len(text)-kept:]
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// Page returns as much of a text as a model is given at once, from a byte
// offset, and says how to get the rest. A plan gets all of it.
func Page(call port.ToolCall, text string, offset int) port.ToolResult {
	if offset < 0 || offset > len(text) {
		return Failure("The offset must be between 0 and %d.", len(text))
	}
	for offset > 0 && offset < len(text) && !utf8.RuneStart(text[offset]) {
		offset--
	}
	end := offset + MaxOutput
	if call.ByPlan || end >= len(text) {
		return port.ToolResult{Text: text[offset:], Whole: true}
	}
	for end > offset && !utf8.RuneStart(text[end]) {
		end--
	}
	return port.ToolResult{Text: fmt.Sprintf("%s\n[%d more bytes; go on with offset %d]", text[offset:end], len(text)-end, end), Whole: true}
}

// Failure returns the result of a tool that ran and could not do what was asked.
func Failure(format string, args ...any) port.ToolResult {
	return port.ToolResult{Text: fmt.Sprintf(format, args...), Failed: true}
}
