package toolbox

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"towel/bot/port"
	"towel/internal/prose"
)

// option matches what programs take for one, and neither "-5" nor "- a bullet".
var option = regexp.MustCompile(`^-[\d.]*[^\d.\s]`)

// vetCommand refuses a value that the program would take for an option, unless
// the operator has provided for it: with "--" before it, an enum or a pattern.
func (d *definition) vetCommand(args map[string]any) error {
	v := values{args: args}
	for _, word := range d.Command {
		if word.literal() == "--" && !word.uses(argsSpace) {
			break
		}
		// What is empty or left out lets the next part begin the word.
		at := slices.IndexFunc(word.parts, func(p part) bool { return p.space != argsSpace || textOf(v.of(p)) != "" })
		if at < 0 || word.parts[at].space != argsSpace || d.Args[word.parts[at].text].constrained() {
			continue
		}
		if slices.ContainsFunc(v.texts(word), option.MatchString) {
			return fmt.Errorf("%s starts with -, so the program would take it for an option", word.parts[at].text)
		}
	}
	return nil
}

func (a *argument) constrained() bool {
	return a != nil && (len(a.Enum) > 0 || strings.HasPrefix(a.Pattern, "^") || a.Items.constrained())
}

func (d *definition) runCommand(home string) func(context.Context, port.ToolCall) (port.ToolResult, error) {
	return func(ctx context.Context, call port.ToolCall) (port.ToolResult, error) {
		if err := d.secrets.missing(); err != nil {
			return port.ToolResult{}, err
		}
		end, err := execute(ctx, d.command(ctx, home, valuesOf(call)), d.secrets)
		result := resultOf(end.Stdout)
		// A plan passes the result on, so it gets no progress chatter from stderr.
		if result.Failed = end.ExitCode != 0; result.Failed || !call.ByPlan {
			result.Text = end.text(err)
		}
		return result, err
	}
}

func (e ending) text(cutOff error) string {
	text := prose.Lines(strings.TrimRight(e.Stdout, "\r\n"), strings.TrimRight(e.Stderr, "\r\n"))
	if cutOff != nil {
		return text
	}
	return prose.Lines(e.status(), text)
}
