package toolbox

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"towel/bot/port"
	"towel/bot/session"
	"towel/bot/tools"
	"towel/internal/codec"
	"towel/internal/diag"
	"towel/internal/yamldoc"
)

const (
	shellName = "shell"
	// keptUnused is how long a run's working directory outlasts its last command.
	keptUnused = 30 * 24 * time.Hour
	// enterAndRun changes directory inside the wrapper, which may have its own files.
	enterAndRun = `mkdir -p "./$1" && cd "./$1" && script=$2 && shift 2 && exec sh -c -- "$script" sh "$@"`
)

// shell is the section that turns the shell tool on.
type shell struct {
	Wrapper     []template          `yaml:"wrapper"`
	Unsandboxed bool                `yaml:"unsandboxed"`
	Dir         string              `yaml:"dir"`
	Env         map[string]template `yaml:"env"`
	port.ToolPolicy

	source  string
	secrets *secrets
	// tidying spares each run a look at the directories of all the others.
	tidying rate.Sometimes
}

// DecodeYAML implements yamldoc.Decoder.
func (s *shell) DecodeYAML(n *yamldoc.Node, problems *diag.List) {
	type fields shell
	if n.Is(yamldoc.Map) {
		n.Decode((*fields)(s), problems)
	}
	if (len(s.Wrapper) > 0) == s.Unsandboxed {
		problems.Errorf(n.Pos, "the shell is no sandbox: give it either a wrapper, such as a container or another user, or unsandboxed: true; to keep it off, remove this section")
	}
	if s.ReadOnly {
		problems.Errorf(n.Get("readOnly").Pos, "a shell can change things; to do without approval, write preApproved")
	}
	p := s.wrapper()
	s.source, s.secrets, s.tidying.Interval = sourceOf(n), secretsIn(p.templates()), time.Hour
	checkPolicy(s.ToolPolicy, n, n.Pos, problems)
	checkReferences(p.templates(), map[string][]string{callSpace: slices.Concat(callFacts, []string{"dir"})}, problems)
	if len(s.Wrapper) > 0 {
		p.check(n.Pos, problems)
	}
}

func (s *shell) wrapper() program { return program{Command: s.Wrapper, Env: s.Env} }

type shellArgs struct {
	Command, Dir string
	Args         []string
}

func (s *shell) tool(home string) *port.Tool {
	return &port.Tool{
		ToolSpec: tools.Spec(shellName, `Runs a sh command in this run's own directory, or in dir below it. args are "$1" and so on.`,
			`"command":{"type":"string"},"args":{"type":"array","items":{"type":"string"}},"dir":{"type":"string"}`, "command"),
		ToolPolicy: labelled(s.ToolPolicy, tools.Worker),
		Definition: s.source,
		Vet: func(args map[string]any) error {
			if dir, _ := args["dir"].(string); dir != "" && !filepath.IsLocal(dir) {
				return errors.New("dir must be a relative path below the run's directory")
			}
			return nil
		},
		Run: tools.Typed(func(ctx context.Context, call port.ToolCall, args shellArgs) (port.ToolResult, error) {
			return s.run(ctx, home, call, args)
		}),
	}
}

func (s *shell) run(ctx context.Context, home string, call port.ToolCall, args shellArgs) (port.ToolResult, error) {
	dir := filepath.Join(under(home, cmp.Or(s.Dir, "work")), call.Run)
	if err := errors.Join(s.secrets.missing(), prepare(dir)); err != nil {
		return port.ToolResult{}, err
	}
	s.tidying.Do(func() { removeUnused(filepath.Dir(dir)) })
	v := valuesOf(call)
	v.call["dir"] = dir
	words := append([]string{"sh", "-c", enterAndRun, "sh", args.Dir, args.Command}, args.Args...)
	cmd := s.wrapper().command(ctx, dir, v, words...)
	cmd.Path = under(home, cmd.Path) // the wrapper must not come from where a model can write
	end, err := execute(ctx, cmd, s.secrets)
	return port.ToolResult{
		Text: end.text(err), Failed: end.ExitCode != 0,
		Data: codec.Encode(ending{end.ExitCode, tools.Capped(end.Stdout), tools.Capped(end.Stderr)}),
	}, err
}

// prepare makes a run's directory, open to a wrapper's user in the same group,
// and marks it as used.
func prepare(dir string) error {
	if _, err := os.Stat(dir); err == nil {
		return os.Chtimes(dir, time.Time{}, time.Now())
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	return os.Chmod(dir, 0o770)
}

func removeUnused(root string) {
	siblings, _ := os.ReadDir(root) // what cannot be listed stays
	for _, sibling := range siblings {
		_, ofRun := session.IDIn(sibling.Name())
		if info, err := sibling.Info(); ofRun && err == nil && info.IsDir() && time.Since(info.ModTime()) > keptUnused {
			_ = os.RemoveAll(filepath.Join(root, sibling.Name())) // a later run tries again
		}
	}
}
