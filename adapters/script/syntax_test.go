package script

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/recipes"
)

func sourceOf(text string) *recipes.Source { return &recipes.Source{Path: "s.js", Text: text} }

// endlessToParse doubles the parser's work with each level.
var endlessToParse = strings.Repeat("(a = ", 60) + "1" + strings.Repeat(") => 1", 60)

func TestASyntaxErrorIsFoundWithItsPlace(t *testing.T) {
	runner := NewRunner()
	for text, want := range map[string]string{
		"1\nconst é = ;":             "s.js:2:11: not valid JavaScript: Unexpected token ;",
		"let a;\nlet a;":             "s.js:2:5: not valid JavaScript: Identifier 'a' has already been declared",
		strings.Repeat("(", 100_000): "nesting depth",
		endlessToParse:               "s.js:1:1: the script takes too much time or memory to parse",
	} {
		require.ErrorContains(t, runner.CheckSyntax(t.Context(), sourceOf(text)).Err(), want)
	}
}

func TestACheckRunsNothingAndReadsNoSourceMap(t *testing.T) {
	require.Empty(t, NewRunner().CheckSyntax(t.Context(), sourceOf("for (;;);\n//# sourceMappingURL=missing.map")))
}

func TestAVerdictIsKeptButAnInterruptedCheckIsNot(t *testing.T) {
	runner := NewRunner()
	stopped, stop := context.WithCancel(t.Context())
	stop()
	require.ErrorContains(t, runner.CheckSyntax(stopped, sourceOf("1")).Err(), "could not be checked")
	require.Empty(t, runner.CheckSyntax(t.Context(), sourceOf("1")))
	require.Empty(t, runner.CheckSyntax(stopped, sourceOf("1")))
}

func TestAScriptThatWasNotCheckedFailsBeforeItsFirstCall(t *testing.T) {
	require.Equal(t, "Line 2: not valid JavaScript: Unexpected token ;", newRig(t, "vance.tools.call('a')\nlet b = ;", ample).next().Error)
	require.Contains(t, newRig(t, endlessToParse, 1).next().Error, "compute budget")
}
