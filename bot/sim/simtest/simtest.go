// Package simtest runs transcript tests: conversations with engines, written as
// txtar archives. The files of an archive are the operator's library. Its
// comment is the script: each line that starts with "> " is a command, and the
// lines after it are what came of it. go test -update rewrites those; lines
// that start with # stay.
//
//	run NAME [JSON] GOAL    start a run; JSON is an object of params
//	thread                  go on in an empty thread
//	chat NAME               make a recipe the thread's host
//	say WHO TEXT            write to the host; "note" only adds to the thread
//	reply CALL TEXT         answer a model call; "crowded" and "costly" ($1) likewise
//	calls CALL TOOL JSON…   answer a model call with tool calls, parted by " | "
//	fail CALL REASON        fail a model call or a tool call; "toolong" too
//	result CALL TEXT        answer a tool call
//	answer VALUE [-- WHY]   decide the oldest card; "unsure WHY" and "undecidable WHY" too
//	type WHO TEXT           write a message that may be an answer to the open card
//	wait DURATION, stop, resume, retry, crash
//	command TEXT            send the newest run's engine a command; "peek" sends it with no rights
//	press LABEL [-- TEXT]   press a button under the newest result that has it
//	prompt CALL             show a model call's messages; "system" its system prompt
//	progress                show the checklist
//
// CALL is the start of a call's label, or * for the oldest. \n in TEXT is a line
// break, and "@FILE" that file of the archive as a JSON string. The tools are lookup (read-only), deploy, notify and shell (which need
// approval), and doc_read and doc_write; they take any arguments.
package simtest

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"towel/bot/library"
	"towel/bot/port"
	"towel/bot/sim"
	"towel/bot/tools"
	"towel/engines"
	"towel/internal/codec"
	"towel/recipes"
)

var update = flag.Bool("update", false, "rewrite the expected output of transcript tests")

// Run runs each testdata/*.txtar, with the bundled recipes and any more trees.
func Run(t *testing.T, registry engines.Registry, bundled ...fs.FS) {
	t.Helper()
	RunWith(t, registry, func(*tools.Registry) {}, bundled...)
}

// RunWith is Run with more tools, which are added for each transcript.
func RunWith(t *testing.T, registry engines.Registry, more func(*tools.Registry), bundled ...fs.FS) {
	t.Helper()
	RunOn(t, func(_ *testing.T, files fs.FS) (*sim.Sim, func()) {
		return newWith(registry, files, more, bundled), func() {}
	})
}

// RunOn is Run on simulations of the caller's making, each with what is to be
// done after every command.
func RunOn(t *testing.T, open func(*testing.T, fs.FS) (s *sim.Sim, afterwards func())) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("testdata", "*.txtar"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			require.NoError(t, err)
			files, err := txtar.FS(archive)
			require.NoError(t, err)
			simulation, afterwards := open(t, files)
			got := play(t, simulation, afterwards, archive)
			if *update {
				archive.Comment = []byte(got)
				require.NoError(t, os.WriteFile(path, txtar.Format(archive), 0o600))
			}
			require.Equal(t, string(archive.Comment), got)
		})
	}
}

// New returns a simulation with an operator's files and the tools above.
func New(registry engines.Registry, files fs.FS, bundled ...fs.FS) *sim.Sim {
	return newWith(registry, files, func(*tools.Registry) {}, bundled)
}

func newWith(registry engines.Registry, files fs.FS, more func(*tools.Registry), bundled []fs.FS) *sim.Sim {
	toolbox := new(tools.Registry)
	more(toolbox)
	for _, name := range []string{"lookup", "deploy", "notify", "shell", "doc_read", "doc_write"} {
		toolbox.Add(tools.Tool{Tool: &port.Tool{
			ToolSpec: port.ToolSpec{Name: name, Schema: []byte(`{"type":"object"}`)},
			ToolPolicy: port.ToolPolicy{
				ReadOnly: name == "lookup" || name == "doc_read", PreApproved: name == "doc_write", Labels: []string{tools.Worker},
			},
		}})
	}
	return sim.New(library.Config{
		Engines: registry, Folders: []library.Folder{{FS: files}}, Bundled: slices.Concat([]fs.FS{recipes.Files}, bundled),
	}, toolbox)
}

func play(t *testing.T, s *sim.Sim, afterwards func(), archive *txtar.Archive) string {
	t.Helper()
	substitutes := []string{`\n`, "\n"}
	for _, file := range archive.Files {
		substitutes = append(substitutes, `"@`+file.Name+`"`, string(codec.Encode(string(file.Data))))
	}
	p, expand := &player{T: t, Sim: s}, strings.NewReplacer(substitutes...)
	for line := range strings.Lines(string(archive.Comment)) {
		command, isCommand := strings.CutPrefix(line, "> ")
		if isCommand || strings.HasPrefix(line, "#") || line == "\n" {
			p.out.WriteString(line)
		}
		if isCommand {
			verb, rest := cut(strings.TrimSpace(command))
			p.do(verb, expand.Replace(rest))
			afterwards()
			p.report()
		}
	}
	return p.out.String()
}

func cut(text string) (first, rest string) {
	first, rest, _ = strings.Cut(text, " ")
	return first, strings.TrimSpace(rest)
}
