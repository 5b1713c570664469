package recipes_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"towel/internal/property"
	"towel/recipes"
)

func script(text string) *recipes.Document {
	return (&recipes.Source{Kind: recipes.Scripts, Name: "s", Path: "s.js", Text: text}).Documents()[0]
}

func TestOnlyTheFirstBlockIsAScriptsHeader(t *testing.T) {
	d := script(strings.ReplaceAll(`// A comment.
/**
 * Writes to admin@example.com.
 * @description Sorts mail.
 * @version 2
 * @timeout 90
 * @statements 500k
 * @allowTools mail_*,
 *   lookup,
 * @allowTools notify
 */
/** @timeout never */`, "\n", "\r\n"))
	require.Empty(t, d.Problems)
	require.Equal(t, &recipes.Script{
		Description: "Sorts mail.", Timeout: recipes.ScriptTimeout(90 * time.Second), Statements: 500_000,
		AllowTools: recipes.ToolPatterns{"mail_*", "lookup", "notify"},
	}, recipes.ScriptOf(d))
}

func TestAnEmptyAllowListAllowsNothing(t *testing.T) {
	require.False(t, recipes.ScriptOf(script("/** @allowTools */")).AllowTools.Allow("lookup"))
	require.True(t, recipes.ScriptOf(script("")).AllowTools.Allow("lookup"))
}

func TestAMisspeltTagIsPointedOut(t *testing.T) {
	require.Contains(t, script("/** @allowtool lookup */").Problems[0].String(), `did you mean "allowTools"?`)
}

func TestAHeaderWithoutEndIsRefused(t *testing.T) {
	require.ErrorContains(t, script("/**"+strings.Repeat("@a\n", 300_000)+"*/").Problems.Err(), "s.js:1:1: the first /** block")
}

func TestAnyScriptsMistakesLieWithinIt(t *testing.T) {
	piece := rapid.SampledFrom([]string{"/**", "*/", " * ", "@timeout", "@statements ", "@allowTools ", "1", "M", ",", "\n", "é", "(", ")", "`", "${", "=>", "/"})
	property.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")
		for _, problem := range script(text).Problems {
			require.LessOrEqual(t, problem.Pos.Col, len(problem.Pos.SourceLine())+1)
		}
	})
}
