//go:build unix

package toolbox

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"towel/bot/port"
	"towel/bot/session"
	"towel/bot/tools"
)

func TestValuesReachACommandAsData(t *testing.T) {
	t.Setenv("API_TOKEN", "secret-token")
	result, err := use(t, `tools: {t: {command: [sh, -c, 'printf "[%s]" "$@" "${NOTE}"', --, "${args.text}", "x=${args.text}", "$${args.text}"], env: {NOTE: "${args.text}"}, args: {text: string}}}`,
		args{"text": awkward})
	require.NoError(t, err)
	require.Equal(t, "["+awkward+"][x="+awkward+"][${args.text}]["+awkward+"]", result.Text)
}

func TestListsDefaultsAndMissingArguments(t *testing.T) {
	result, err := use(t, `
tools:
  t:
    command: [printf, "[%s]", "${args.sha}", "${args.n}", "${args.files}", "--tag=${args.tag}", "${args.tag}", "${call.requester}", "${args.tag}"]
    args: { sha: string, n: { type: integer, default: 3 }, files: array, tag: { required: false } }`,
		args{"sha": json.Number("12345678901234567890"), "files": []any{"a b", "c"}, "tag": nil})
	require.NoError(t, err)
	require.Equal(t, "[12345678901234567890][3][a b][c][][requester]", result.Text)
}

func TestAValueCannotBecomeAnOption(t *testing.T) {
	for _, c := range []struct {
		words, arg string
		value      any
		refused    bool
	}{
		{`"${args.a}"`, "string", "--output=x", true},
		{`"${args.a}.txt"`, "string", "-1e", true},
		{`"${args.a}"`, "array", []any{"fine", "-r"}, true},
		{`"${args.folder}${args.a}", last`, "string, folder: {enum: [docs/], required: false}", "--output=x", true},
		{`"${args.a}"`, "string", "- a bullet", false},
		{`"${args.a}"`, "number", "-1.5", false},
		{`--, "${args.a}"`, "string", "--output=x", false},
		{`"--name=${args.a}"`, "string", "--output=x", false},
		{`"${args.a}"`, "{enum: [--force]}", "--force", false},
	} {
		tool := load(t, `tools: {t: {command: [x, `+c.words+`], args: {a: `+c.arg+`}}}`).OperatorTools("")[0]
		require.Equal(t, c.refused, tool.Vet(args{"a": c.value}) != nil, c)
	}
}

func TestACommandSeesOnlyTheSecretsItIsGivenAndEchoesNone(t *testing.T) {
	t.Setenv("SLACK_BOT_TOKEN", "xoxb-secret")
	t.Setenv("API_TOKEN", "secret-token")
	result, err := use(t, `tools: {t: {command: [env], env: {KEY: "${env.API_TOKEN}"}}}`, nil)
	require.NoError(t, err)
	require.Contains(t, result.Text, "KEY=[env.API_TOKEN]")
	require.NotContains(t, result.Text, "secret")

	_, err = use(t, `tools: {t: {command: [env], env: {KEY: "${env.NEVER_SET}"}}}`, nil)
	require.ErrorContains(t, err, "NEVER_SET is not set")
}

func TestHowACommandEnds(t *testing.T) {
	script := func(text string) port.ToolResult {
		result, err := use(t, `tools: {t: {command: [sh, -c, '`+text+`']}}`, nil)
		require.NoError(t, err)
		return result
	}
	require.Equal(t, port.ToolResult{Text: "[1]", Data: []byte("[1]")}, script("echo [1]; echo chatter >&2"))
	require.Equal(t, port.ToolResult{Text: "It exited with code 3.\nout\nerr", Failed: true}, script("echo out; echo err >&2; exit 3"))
	flood := script("echo first; yes | head -c 5000000; echo last").Text
	require.LessOrEqual(t, len(flood), 3*keptAtEachEnd)
	require.Regexp(t, `(?s)^first.*last$`, tools.Capped(flood))

	_, err := use(t, `tools: {t: {command: [./absent.sh]}}`, nil)
	require.ErrorContains(t, err, "absent.sh")
}

func TestStoppingKillsTheWholeGroup(t *testing.T) {
	home := t.TempDir()
	require.NoError(t, syscall.Mkfifo(filepath.Join(home, "held"), 0o600))
	// The grandchild ignores the polite signal, and holds the pipe open while it lives.
	tool := load(t, `tools: {t: {command: [sh, -c, 'echo begun; (trap "" TERM; exec sleep 600 >held 2>&1) & wait']}}`).OperatorTools(home)[0]
	ctx, stop := context.WithCancel(t.Context())
	released := make(chan error)
	go func() {
		held, err := os.Open(filepath.Join(home, "held"))
		if stop(); err == nil {
			defer held.Close()
			_, err = io.ReadAll(held)
		}
		released <- err
	}()
	result, err := tool.Run(ctx, port.ToolCall{})
	require.Error(t, err)
	require.Equal(t, "begun", result.Text)
	require.NoError(t, <-released)
}

func TestTheShellHasADirectoryForEachRun(t *testing.T) {
	home := t.TempDir()
	env, err := exec.LookPath("env")
	require.NoError(t, err)
	require.NoError(t, os.Symlink(env, filepath.Join(home, "env")))
	run := func(id, args string) string {
		tool := load(t, `shell: {wrapper: [./env, "RUN_DIR=${call.dir}"]}`).OperatorTools(home)[0]
		result, err := tool.Run(t.Context(), port.ToolCall{Run: id, Args: []byte(args)})
		require.NoError(t, err)
		return string(result.Data)
	}
	first, second := session.NewID()+"-1", session.NewID()+"-2"
	run(first, `{"command":"echo \"$1\" >note","args":["$(kept); as *"],"dir":"-sub dir"}`)
	require.JSONEq(t, `{"exitCode":4,"stdout":"$(kept); as *\n","stderr":"`+filepath.Join(home, "work", first)+`\n"}`,
		run(first, `{"command":"cat ./-sub*/note; echo $RUN_DIR >&2; exit 4"}`))

	longAgo, foreign := time.Now().Add(-2*keptUnused), filepath.Join(home, "work", "my-files")
	require.NoError(t, os.Mkdir(foreign, 0o700))
	for _, dir := range []string{foreign, filepath.Join(home, "work", first)} {
		require.NoError(t, os.Chtimes(dir, longAgo, longAgo))
	}
	require.JSONEq(t, `{"exitCode":0,"stdout":"","stderr":""}`, run(second, `{"command":"ls"}`))
	require.NoDirExists(t, filepath.Join(home, "work", first))
	require.DirExists(t, foreign)

	tool := load(t, `shell: {unsandboxed: true}`).OperatorTools(home)[0]
	for dir := range strings.FieldsSeq("/srv ../other") {
		require.Error(t, tool.Vet(args{"dir": dir}))
	}
}
