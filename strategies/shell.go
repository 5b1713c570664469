package strategies

import (
	"fmt"
	"slices"
	"strings"

	"towel/internal/yamldoc"
)

const shellTool = "shell"

// separateCommand moves the references in a shell call's command to its args,
// so that the shell never parses a value.
func (d *Data) separateCommand() {
	written := d.Node.Get("command")
	text := d.texts[written]
	if len(text.Refs) == 0 {
		return
	}
	args := &yamldoc.Node{Kind: yamldoc.List}
	if given := d.Node.Get("args"); given != nil {
		args.Items = slices.Clone(given.Items)
	}
	var command strings.Builder
	var quote rune
	for i, ref := range text.Refs {
		arg := &yamldoc.Node{Kind: yamldoc.String}
		args.Items, quote = append(args.Items, arg), quoteAfter(quote, text.between[i], i == 0)
		d.texts[arg] = Text{Refs: []*Ref{ref}, between: []string{"", ""}, alwaysText: true}
		command.WriteString(text.between[i])
		fmt.Fprintf(&command, expansions[quote], len(args.Items))
	}
	command.WriteString(text.between[len(text.Refs)])
	d.Node = d.Node.With(&yamldoc.Node{Kind: yamldoc.Map, Fields: []yamldoc.Field{
		{Key: "command", Value: yamldoc.From(command.String())}, {Key: "args", Value: args},
	}})
}

// expansions yield an argument as one word, by the quote or comment that is open.
var expansions = map[rune]string{0: `"${%d}"`, '#': `${%d}`, '"': `${%d}`, '\'': `'"${%d}"'`}

// quoteAfter counts a comment as quoted by #, since an apostrophe there opens nothing.
func quoteAfter(open rune, text string, startsWord bool) rune {
	escaped := false
	for _, r := range text {
		separates := !escaped && strings.ContainsRune(" \t\n;&|(", r)
		switch {
		case open == '#':
			if r == '\n' {
				open = 0
			}
		case escaped:
			escaped = false
		case r == '\\' && open != '\'':
			escaped = true
		case r == open:
			open = 0
		case open == 0 && (r == '"' || r == '\'' || r == '#' && startsWord):
			open = r
		}
		startsWord = separates
	}
	return open
}
