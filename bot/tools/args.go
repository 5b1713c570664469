package tools

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"towel/bot/session"
	"towel/internal/markdown"
	"towel/internal/schema"
)

const maxArgs = 2 << 20

func argsOf(w *session.Work) json.RawMessage {
	return json.RawMessage(cmp.Or(strings.TrimSpace(w.Tool.Args), "{}"))
}

// settleArgs returns the one text that the schema checks, the card shows and the
// tool gets. It has each key once, so no two parsers can read it differently,
// and its numbers keep every digit.
func settleArgs(tool Tool, written json.RawMessage) (string, error) {
	if len(written) > maxArgs {
		return "", errors.New("they are larger than 2 MiB")
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(written))
	args, isObject := value.(map[string]any)
	switch {
	case err != nil:
		return "", fmt.Errorf("not valid JSON: %w", err)
	case !isObject:
		return "", errors.New("they must be a JSON object")
	}
	if tool.Vet != nil {
		if err := tool.Vet(args); err != nil {
			return "", err
		}
	}
	shape, err := schema.Compile(tool.Schema)
	if err != nil {
		return "", err
	}
	settled := encode(args)
	return string(settled), shape.Validate(settled)
}

// encode leaves <, > and & as they are, for the sake of whoever reads a card.
func encode(value any) json.RawMessage {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it came from JSON
	return bytes.TrimSpace(text.Bytes())
}

// showArgs spells out each character that would hide or reorder text. The
// result is still the same JSON value.
func showArgs(args json.RawMessage) string {
	var indented bytes.Buffer
	_ = json.Indent(&indented, args, "", "  ") // settled by Admit
	var shown strings.Builder
	for _, r := range indented.String() {
		if r == '\n' || !Invisible(r) {
			shown.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&shown, `\u%04x`, unit)
		}
	}
	return markdown.CodeBlock("json", shown.String())
}

// Invisible reports whether a reader could miss a character, or take it for a space.
func Invisible(r rune) bool {
	const blankBraille = '\u2800'
	return !unicode.IsPrint(r) || r == blankBraille || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}
