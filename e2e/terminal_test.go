package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/internal/fakemodel"
)

func TestTerminalChat(t *testing.T) {
	t.Parallel()
	t.Run("each piped line is answered before the next is read", func(t *testing.T) {
		model := fakemodel.New(t)
		model.Script(fakemodel.Reply{Text: "**One** \x1b[2J"}, fakemodel.Reply{Text: "Two"})
		got := newHome(t, nil, model.Env("openai")...).towel("Hello\n\nAgain", "chat")
		require.Equal(t, outcome{stdout: "One ␛[2J\n\nTwo\n\n"}, got)
		require.Contains(t, model.Requests()[1].Text(), "Hello")
	})
	t.Run("heads speak under their names", func(t *testing.T) {
		got := newHome(t, nil).towel("//council Should we?\n", "chat")
		require.Zero(t, got.code, got.stderr)
		require.Equal(t, 3, strings.Count(got.stdout, "── "), got.stdout)
		require.Contains(t, got.stdout, "✓ Done")
	})
	t.Run("cards and forms are answered by typing", func(t *testing.T) {
		got := newHome(t, cardPlans).towel(strings.Join([]string{
			"//run critical Ship it", "What would it do?", "yes",
			"//run critical Ship it", "3", "Not on a Friday",
			"//run choose Pick", "LINE0007",
			"//run feedback Ask", "2",
			"//run targeted Deploy", "staging",
		}, "\n"), "chat")
		require.Zero(t, got.code, got.stderr)
		require.Regexp(t, `(?s)! Go ahead\?.*1  Approve.*Shipped.*Rejected by \S+: Not on a Friday.*Chose line0007.*Noted: 2.*Aimed at staging`, got.stdout)
	})
}

func TestTerminalRun(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		command, stdin string
		want           outcome // its stderr is a part of what is printed
	}{
		"spare answers are ignored":       {"critical Ship --answer yes --answer no", "", outcome{"Shipped\n", "Approved by", 0}},
		"answers are taken in order":      {"pair Ship --answer right --answer 1", "", outcome{"Shipped\n", "answered: Right", 0}},
		"feedback is any text":            {"feedback Ask --answer yes", "", outcome{"Noted: yes\n", "Thoughts?", 0}},
		"stdin is asked until it answers": {"critical Ship", "perhaps\napprove\n", outcome{"Shipped\n", "Choose from", 0}},
		"an answer must fit":              {"critical Ship --answer perhaps", "", outcome{"", `"perhaps" is no answer to "Go ahead?"`, 2}},
		"nobody is there to ask":          {"critical Ship", "", outcome{"", "give --answer", 1}},
		"an unknown name":                 {"criticl Ship", "", outcome{"", "critical", 2}},
		"a missing parameter":             {"targeted Deploy", "", outcome{"", "needs target", 2}},
	} {
		t.Run(name, func(t *testing.T) {
			got := newHome(t, cardPlans).towel(c.stdin, strings.Fields("run "+c.command)...)
			require.Contains(t, got.stderr, c.want.stderr)
			got.stderr = c.want.stderr
			require.Equal(t, c.want, got)
		})
	}
	t.Run("a form takes the next answer", func(t *testing.T) {
		got := newHome(t, cardPlans).towel("", "run", "critical", "Ship", "--answer", "Reject with reason", "--answer", "Too late")
		require.Equal(t, 1, got.code)
		require.Contains(t, got.stderr, ": Too late")
	})
	t.Run("a card times out while stdin is silent", func(t *testing.T) {
		cmd := newHome(t, cardPlans).command("run", "hurry", "Ship")
		_, err := cmd.StdinPipe()
		require.NoError(t, err)
		output, err := cmd.CombinedOutput()
		require.EqualError(t, err, "exit status 1")
		require.Contains(t, string(output), "nobody answered")
	})
	t.Run("an interrupt stops the run", func(t *testing.T) {
		model := fakemodel.New(t)
		model.Script(fakemodel.Reply{Hang: true})
		var output lockedBuffer
		cmd := newHome(t, cardPlans, model.Env("openai")...).command("run", "approve", "Ship")
		cmd.Stdout, cmd.Stderr = &output, &output
		require.NoError(t, cmd.Start())
		t.Cleanup(func() { _ = cmd.Process.Kill() })
		eventually(t, "progress is shown", func() bool { return strings.Contains(output.String(), "⏳ prepare") })
		require.NoError(t, cmd.Process.Signal(os.Interrupt))
		require.EqualError(t, cmd.Wait(), "exit status 1")
		require.Contains(t, output.String(), "Stopped")
	})
}
