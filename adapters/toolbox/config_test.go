package toolbox

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/bot/port"
	"towel/internal/diag"
	"towel/internal/yamldoc"
)

var update = flag.Bool("update", false, "rewrite the expected diagnostics")

func decode(text string) (config Config, problems diag.List) {
	yamldoc.Parse(&diag.File{Path: "towel.yaml", Text: text}, &problems).Decode(&config, &problems)
	return config, append(problems, config.CheckNames(func(name string) bool { return name == "doc_write" })...)
}

func load(t *testing.T, text string) Config {
	config, problems := decode(text)
	require.Empty(t, problems)
	return config
}

func TestEveryMistakeIsReportedInPlace(t *testing.T) {
	text, err := os.ReadFile("testdata/mistakes.yaml")
	require.NoError(t, err)
	_, problems := decode(string(text))
	got := fmt.Sprintln(problems.Err())
	if *update {
		require.NoError(t, os.WriteFile("testdata/mistakes.txt", []byte(got), 0o600))
	}
	want, err := os.ReadFile("testdata/mistakes.txt")
	require.NoError(t, err)
	require.Equal(t, string(want), got)
}

func TestEmptyEntriesAreMistakesToo(t *testing.T) {
	for _, text := range []string{"tools: {a: }", "tools: [a]", "tools: {a: {command: [x, ~], args: {b: }}}", "mcp: {a: }", "mcp: {a: 3}", "shell: {}"} {
		_, problems := decode(text)
		require.Error(t, problems.Err(), text)
	}
}

func TestALimitThatNamesNothingIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"tools: {a: {command: [x], onlyFrom: []}}":                     "1:37: onlyFrom is empty",
		"tools:\n  a:\n    command: [x]\n    allowedChannels: #deploy": "allowedChannels is empty",
		"shell: {unsandboxed: true, approvers: []}":                    "approvers is empty",
		"mcp: {a: {command: [x], only: []}}":                           "only is empty",
		"mcp: {a: {command: [x], tools: {drop: {allowedUsers: }}}}":    "allowedUsers is empty",
	} {
		_, problems := decode(text)
		require.ErrorContains(t, problems.Err(), want)
	}
}

func TestArgumentsBecomeASchema(t *testing.T) {
	tool := load(t, `tools: {t: {command: [x], args: {env: {enum: [prod, 1]}, n: {type: integer, default: 3}, tags: {type: array, required: false}}}}`).OperatorTools("")[0]
	require.JSONEq(t, `{"type":"object","additionalProperties":false,"required":["env"],"properties":{
		"env":{"type":"string","enum":["prod","1"]},"n":{"type":"integer","default":3},"tags":{"type":"array","items":{"type":"string"}}}}`, string(tool.Schema))
}

func TestTheDefinitionChangesWithTheCommandAndNotItsDescription(t *testing.T) {
	of := func(entry string) string { return load(t, "tools: {t: "+entry+"}").OperatorTools("")[0].Definition }
	require.Equal(t, of("{command: [a], description: old}"), of("{description: new, command: [a]}"))
	require.NotEqual(t, of("{command: [a]}"), of("{command: [a, --force]}"))
}

func TestThePolicyOfAServersTools(t *testing.T) {
	servers := load(t, `
mcp:
  wary: { command: [x] }
  trusted: { command: [x], trustHints: true, only: [read*], tools: { read_secret: {} } }
  open:
    command: [x]
    preApproved: true
    allowedChannels: [C1]
    tools: { drop: { approvers: [dba] }, "d*": { readOnly: true } }
`).Servers("")
	policy := func(server int, tool string) port.ToolPolicy {
		p, wanted := servers[server].Policy(tool, true)
		require.True(t, wanted)
		return p
	}
	require.False(t, policy(0, "read").ReadOnly)
	require.True(t, policy(1, "read").ReadOnly)
	require.False(t, policy(1, "read_secret").ReadOnly)
	_, wanted := servers[1].Policy("write", false)
	require.False(t, wanted)

	require.True(t, policy(2, "insert").PreApproved)
	require.True(t, policy(2, "describe").ReadOnly)
	drop := policy(2, "drop")
	require.False(t, drop.PreApproved || drop.ReadOnly)
	require.Equal(t, [][]string{{"dba"}, {"C1"}}, [][]string{drop.Approvers, drop.AllowedChannels})
}
