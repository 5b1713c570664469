package strategies

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"towel/internal/diag"
	"towel/internal/yamldoc"
)

const shellTool = "shell"

// separateCommand moves the references in a shell call's command to its args,
// so that the shell never parses a value.
func (d *Data) separateCommand(problems *diag.List) {
	written := d.Node.Get("command")
	text := d.texts[written]
	if len(text.Refs) == 0 {
		return
	}
	args := &yamldoc.Node{Kind: yamldoc.List}
	if given := d.Node.Get("args"); given != nil {
		args.Items = slices.Clone(given.Items)
	}
	command, err := commandReading(text.between, len(args.Items)+1)
	if err != nil {
		problems.Errorf(written.Pos, "in the command, %v", err)
	}
	for _, ref := range text.Refs {
		arg := &yamldoc.Node{Kind: yamldoc.String}
		args.Items, d.texts[arg] = append(args.Items, arg), Text{Refs: []*Ref{ref}, between: []string{"", ""}, alwaysText: true}
	}
	d.Node = d.Node.With(&yamldoc.Node{Kind: yamldoc.Map, Fields: []yamldoc.Field{
		{Key: "command", Value: yamldoc.From(command)}, {Key: "args", Value: args},
	}})
}

// standIn takes a reference's place while a command is parsed.
const standIn = "${0}"

// commandReading joins the pieces of a command with expansions of its arguments,
// from the one numbered first on. Each yields its value whole, as the quotes around
// it need. They are copied to variables, since a function or a shift hides them.
func commandReading(pieces []string, first int) (string, error) {
	parsed, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(strings.Join(pieces, standIn)), "")
	if err != nil {
		return "", err
	}
	var copies []byte
	forms, command, offset := expansionsIn(parsed), []byte(pieces[0]), len(pieces[0])
	for i, piece := range pieces[1:] {
		if forms[offset] == "" {
			return "", errors.New("a reference cannot stand in arithmetic, [[ ]], $'…' or a here-document whose end is quoted, or after a backslash; move it")
		}
		copies = fmt.Appendf(copies, "_arg%d=${%[1]d}; ", first+i)
		command, offset = append(fmt.Appendf(command, forms[offset], first+i), piece...), offset+len(standIn)+len(piece)
	}
	return string(copies) + string(command), nil
}

// expansionsIn returns, by offset, how an argument can be expanded there. The
// outermost node that has a say decides.
func expansionsIn(command syntax.Node) map[int]string {
	forms := map[int]string{}
	at := func(offset uint, form string) {
		if _, decided := forms[int(offset)]; !decided {
			forms[int(offset)] = form
		}
	}
	throughout := func(node syntax.Node, form string) {
		for offset := node.Pos().Offset(); offset < node.End().Offset(); offset++ {
			at(offset, form)
		}
	}
	quoted := func(parts []syntax.WordPart) {
		for _, part := range parts {
			if _, expands := part.(*syntax.ParamExp); expands {
				at(part.Pos().Offset(), `${_arg%d}`)
			}
		}
	}
	for node := range syntax.Preorder(command) {
		switch n := node.(type) {
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop, *syntax.TestClause:
			throughout(n, "") // some shells would run what a value holds
		case *syntax.Comment:
			throughout(n, `${_arg%d}`)
		case *syntax.SglQuoted:
			if n.Dollar {
				throughout(n, "")
			}
			throughout(n, `'"${_arg%d}"'`)
		case *syntax.DblQuoted:
			quoted(n.Parts)
		case *syntax.Redirect:
			if n.Hdoc != nil {
				quoted(n.Hdoc.Parts)
			}
		case *syntax.ParamExp:
			at(n.Pos().Offset(), `"${_arg%d}"`)
		}
	}
	return forms
}
