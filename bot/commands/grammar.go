// Package commands is the one grammar of chat commands, and what each verb does.
package commands

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"towel/bot/port"
	"towel/internal/prose"
)

// Command is a verb, in lower case, and the text after it.
type Command struct {
	Verb, Text string
}

// Parse returns the command in a slash command or a message, if it holds one.
// "// like this" is left alone: it is more often a line of code.
func Parse(in port.Inbound) (Command, bool) {
	text, marked := strings.CutPrefix(strings.TrimSpace(in.Text), "//")
	if !in.Slash && (!marked || strings.IndexFunc(text, unicode.IsLetter) != 0) {
		return Command{}, false
	}
	verb, rest := prose.CutWord(text)
	if verb == "" {
		verb = "help"
	}
	return Command{strings.ToLower(verb), rest}, true
}

// bare strips the quotes or backticks that people put around a name.
func bare(word string) string { return strings.Trim(word, "`\"'“”‘’") }

var (
	assignment = regexp.MustCompile(`^([A-Za-z_][\w-]*(?:\.[\w-]+)*)=`)
	// quoted ends at a closing quote that ends a word, so "it's" may be inside.
	quoted = regexp.MustCompile("(?s)^(?:[\"“”„](.*?)[\"“”]|['‘’](.*?)['‘’]|`(.*?)`)(?:\\s+|$)")
)

// Invocation is NAME [key=value…] GOAL.
type Invocation struct {
	Name string
	// Params holds text; a dotted key makes nested mappings. GOAL is "goal".
	Params map[string]any
}

// ParseInvocation reads the text of the run command.
func ParseInvocation(text string) (Invocation, error) {
	name, rest := prose.CutWord(text)
	inv := Invocation{Name: bare(name), Params: map[string]any{}}
	for match := assignment.FindStringSubmatch(rest); match != nil; match = assignment.FindStringSubmatch(rest) {
		key, value := match[1], ""
		switch rest = rest[len(match[0]):]; {
		case strings.IndexAny(rest, "\"“”„'‘’`") == 0:
			inner := quoted.FindStringSubmatch(rest)
			if inner == nil {
				return inv, fmt.Errorf("the quote after %s= is not closed", key)
			}
			value, rest = inner[1]+inner[2]+inner[3], rest[len(inner[0]):]
		case strings.IndexFunc(rest, unicode.IsSpace) == 0:
			rest = strings.TrimSpace(rest)
		default:
			value, rest = prose.CutWord(rest)
		}
		if err := inv.Set(key, value); err != nil {
			return inv, err
		}
	}
	if rest == "" {
		return inv, nil
	}
	return inv, inv.Set("goal", rest)
}

// ParseArguments reads [key=value…] GOAL from words that a shell has already
// split. The result is for Inbound.Values.
func ParseArguments(words []string) (map[string]string, error) {
	values := map[string]string{}
	for len(words) > 0 {
		key, value := "goal", strings.Join(words, " ")
		if match := assignment.FindStringSubmatch(words[0]); match != nil {
			key, value, words = match[1], words[0][len(match[0]):], words[1:]
		} else {
			words = nil
		}
		if _, twice := values[key]; twice {
			return nil, fmt.Errorf("%s is given twice; keep one", key)
		}
		values[key] = value
	}
	return values, nil
}

// Set adds a param. It refuses to replace one, which would lose what was typed.
func (inv Invocation) Set(key, value string) error {
	params, path := inv.Params, strings.Split(key, ".")
	for _, step := range path[:len(path)-1] {
		if params[step] == nil {
			params[step] = map[string]any{}
		}
		inner, isMapping := params[step].(map[string]any)
		if !isMapping {
			return fmt.Errorf("%s is given twice; keep one", step)
		}
		params = inner
	}
	last := path[len(path)-1]
	if params[last] != nil {
		return fmt.Errorf("%s is given twice; keep one", key)
	}
	params[last] = value
	return nil
}
