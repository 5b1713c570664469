package toolbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"towel/internal/diag"
)

// grace is how long a program has between being asked to end and being killed,
// and how long its children may keep its output open after it.
const grace = 2 * time.Second

// inherited is all that a program gets of Towel's environment unasked.
var inherited = []string{
	"PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TMPDIR",
	"SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP", "USERPROFILE", "APPDATA", "LOCALAPPDATA",
}

// program is an argument list, with where and how it runs.
type program struct {
	Command []template          `yaml:"command"`
	Dir     string              `yaml:"dir"`
	Env     map[string]template `yaml:"env"`
}

func (p program) templates() []template {
	return slices.AppendSeq(slices.Clone(p.Command), maps.Values(p.Env))
}

// interpreters maps a program to the option after which comes text that it runs.
var interpreters = map[string]string{
	`(ba|da|a|z|k|fi)?sh|python[\d.]*`: `-[a-zA-Z]*c`,
	`node|perl|ruby|osascript`:         `-[a-zA-Z]*[eE]|--eval`,
	`pwsh|powershell|cmd`:              `(?i:[-/]c(ommand)?)`,
}

func (p program) check(at diag.Pos, problems *diag.List) {
	checkNoVariables(slices.Collect(maps.Values(p.Env)), problems)
	if len(p.Command) == 0 {
		if p.Dir != "" || len(p.Env) > 0 {
			problems.Errorf(at, "dir and env go with a command; remove them")
		}
		return
	}
	switch first := p.Command[0]; {
	case first.uses(argsSpace):
		problems.Errorf(first.pos, "an argument cannot choose the program; name the program here and pass the argument after it")
	case len(p.Command) == 1 && strings.Contains(first.literal(), " ") && !filepath.IsAbs(first.literal()):
		problems.Errorf(first.pos, "no shell splits this into words; write a list, as in [git, status]")
	}
	for i, word := range p.Command {
		if word.uses(argsSpace) && runsNextWord(p.Command[:i]) {
			problems.Errorf(word.pos, `a value here would become program text; pass it after the script, as in [sh, -c, 'echo "$1"', --, "${args.text}"]`)
		}
	}
}

func runsNextWord(words []template) bool {
	if last := len(words) - 1; last > 0 && words[last].literal() == "--" {
		words = words[:last] // it ends the options, and the script is still to come
	}
	is := func(pattern, text string) bool { return regexp.MustCompile(`^(` + pattern + `)$`).MatchString(text) }
	for name, option := range interpreters {
		named := func(word template) bool { return is(name, strings.TrimSuffix(filepath.Base(word.literal()), ".exe")) }
		if slices.ContainsFunc(words, named) && is(option, words[len(words)-1].literal()) {
			return true
		}
	}
	return false
}

// words returns the argument list. A word that needs a missing argument is left
// out if it is an option or the last; otherwise it keeps its place.
func (p program) words(v values) (words []string) {
	for i, word := range p.Command {
		if !v.lacks(word) || i < len(p.Command)-1 && !strings.HasPrefix(word.literal(), "-") {
			words = append(words, v.texts(word)...)
		}
	}
	return words
}

// command returns a command that leads a group of its own, which is asked to
// end when ctx does.
func (p program) command(ctx context.Context, home string, v values, more ...string) *exec.Cmd {
	words := append(p.words(v), more...)
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = under(home, p.Dir), []string{}, grace
	for _, name := range inherited {
		if value, set := os.LookupEnv(name); set {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	for name, value := range p.Env {
		if !v.lacks(value) {
			cmd.Env = append(cmd.Env, name+"="+v.text(value))
		}
	}
	leadGroup(cmd)
	return cmd
}

// ending is how a program ended. As JSON it is the shell's data.
type ending struct {
	ExitCode int    `json:"exitCode"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
}

// status is empty for success.
func (e ending) status() string {
	switch {
	case e.ExitCode < 0:
		return "It was ended by a signal."
	case e.ExitCode > 0:
		return fmt.Sprintf("It exited with code %d.", e.ExitCode)
	}
	return ""
}

// execute returns an error if the program did not start, or was cut off.
func execute(ctx context.Context, cmd *exec.Cmd, s *secrets) (ending, error) {
	var stdout, stderr output
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if err != nil && ctx.Err() != nil {
		sweep(cmd)
		err = ctx.Err()
	} else if _, exited := errors.AsType[*exec.ExitError](err); exited || errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	return ending{cmd.ProcessState.ExitCode(), s.hide(stdout.String()), s.hide(stderr.String())}, s.hideIn(err)
}
