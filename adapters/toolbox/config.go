// Package toolbox makes tools of what the operator writes in towel.yaml:
// commands, HTTP calls, MCP servers and the shell.
package toolbox

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"towel/adapters/webfetch"
	"towel/bot/port"
	"towel/bot/tools"
	"towel/internal/diag"
	"towel/internal/yamldoc"
	"towel/recipes"
)

// Config is the part of towel.yaml about tools.
type Config struct {
	Tools          definitions     `yaml:"tools"`
	MCP            servers         `yaml:"mcp"`
	Shell          *shell          `yaml:"shell"`
	WebFetch       webfetch.Config `yaml:"webFetch"`
	ChannelHistory bool            `yaml:"channelHistory"`
}

// OperatorTools returns the commands, the HTTP calls and the shell. Relative
// paths start from the home.
func (c Config) OperatorTools(home string) (all []*port.Tool) {
	for _, d := range c.Tools {
		all = append(all, d.tool(home))
	}
	if c.Shell != nil {
		all = append(all, c.Shell.tool(home))
	}
	return all
}

// definition is an entry under tools.
type definition struct {
	Description string    `yaml:"description"`
	Args        arguments `yaml:"args"`
	program
	HTTP *request `yaml:"http"`
	port.ToolPolicy

	name, source string
	pos          diag.Pos
	secrets      *secrets
}

type definitions []*definition

// DecodeYAML implements yamldoc.Decoder.
func (all *definitions) DecodeYAML(n *yamldoc.Node, problems *diag.List) {
	for _, field := range entries(n, "tool", problems) {
		d := &definition{name: field.Key, pos: field.Pos, source: sourceOf(field.Value)}
		field.Value.Decode(d, problems)
		templates := slices.Concat(d.templates(), d.HTTP.templates())
		d.secrets = secretsIn(templates)
		*all = append(*all, d)

		if (len(d.Command) > 0) == (d.HTTP != nil) {
			problems.Errorf(field.Pos, "%s needs either command or http", d.name)
		}
		checkPolicy(d.ToolPolicy, field.Value, field.Pos, problems)
		checkReferences(templates, map[string][]string{argsSpace: d.Args.names(), callSpace: callFacts}, problems)
		d.check(field.Pos, problems)
		d.HTTP.check(problems)
	}
}

// CheckNames reports each tool whose name is that of a built-in one.
func (c Config) CheckNames(isBuiltIn func(name string) bool) (problems diag.List) {
	for _, d := range c.Tools {
		if d.name == shellName || isBuiltIn(d.name) {
			problems.Errorf(d.pos, "the name %q is kept for a built-in tool; choose another", d.name)
		}
	}
	return problems
}

// validName is what every provider accepts. Two underscores are kept for
// parting a server's name from its tool's.
var validName = regexp.MustCompile(`^[A-Za-z](_?[A-Za-z0-9-])*$`)

// entries returns the fields of a section that maps names to definitions.
func entries(n *yamldoc.Node, what string, problems *diag.List) []yamldoc.Field {
	const longestName = 64
	if !n.Is(yamldoc.Map) {
		problems.Errorf(n.Pos, "expected a mapping from each %s's name to its definition", what)
	}
	for _, field := range n.Fields {
		if !validName.MatchString(field.Key) || len(field.Key) > longestName {
			problems.Errorf(field.Pos, "%.70q cannot name a %s; start with a letter, and use up to %d letters, digits, - and single _", field.Key, what, longestName)
		}
	}
	return n.Fields
}

// sourceOf is a definition without what cannot change the effect of a call.
func sourceOf(n *yamldoc.Node) string {
	source, _ := json.Marshal(n.Without(func(key string) bool { return key == "description" }).Value()) // plain data
	return string(source)
}

func checkPolicy(p port.ToolPolicy, written *yamldoc.Node, at diag.Pos, problems *diag.List) {
	recipes.RefuseEmpty(written, problems, "approvers", "allowedUsers", "allowedChannels", "onlyFrom", "only")
	if p.Restricts() && (p.ReadOnly || p.PreApproved) {
		problems.Errorf(at, "approvers would never be asked, since readOnly and preApproved need no approval; remove one or the other")
	}
}

func (d *definition) tool(home string) *port.Tool {
	tool := &port.Tool{
		ToolSpec:   port.ToolSpec{Name: d.name, Description: d.Description, Schema: d.Args.schema()},
		ToolPolicy: labelled(d.ToolPolicy, tools.Worker, tools.Conversation),
		Definition: d.source,
	}
	tool.Vet = func(args map[string]any) error {
		d.Args.complete(args)
		if d.HTTP != nil {
			return d.vetRequest(args)
		}
		return d.vetCommand(args)
	}
	if tool.Run = d.runCommand(home); d.HTTP != nil {
		tool.Run = d.runRequest
	}
	return tool
}

func labelled(p port.ToolPolicy, labels ...string) port.ToolPolicy {
	p.Labels = slices.Concat(labels, p.Labels)
	return p
}

// resultOf gives an output to programs too, if it is JSON.
func resultOf(output string) port.ToolResult {
	result := port.ToolResult{Text: strings.TrimRight(output, "\r\n")}
	if data := []byte(result.Text); json.Valid(data) {
		result.Data = data
	}
	return result
}

func under(home, dir string) string {
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(home, dir)
}
