package strategies

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"towel/internal/diag"
	"towel/internal/property"
	"towel/internal/yamldoc"
)

func mustDecode[T any](t require.TestingT, written any) T {
	var problems diag.List
	value := decoded[T](yamldoc.From(written), &problems)
	require.Empty(t, problems)
	return value
}

func scopeOf(values map[string]any) Scope {
	return func(ref *Ref) (any, bool) { return Dig(values, ref.Path) }
}

func TestATextKeepsItsOwnWordsAndItsValuesAsTheyAre(t *testing.T) {
	words := rapid.StringOf(rapid.SampledFrom([]rune("${}a. \n")))
	property.Check(t, func(t *rapid.T) {
		before, value, after := words.Draw(t, "before")+" ", words.Draw(t, "value"), words.Draw(t, "after")
		escape := strings.NewReplacer("${", "$${").Replace
		text := mustDecode[Text](t, escape(before)+"${params.x}"+escape(after))
		require.Equal(t, before+value+after, text.Render(scopeOf(map[string]any{"x": value})))
	})
}

func TestConditions(t *testing.T) {
	scope := scopeOf(map[string]any{
		"style": "custom", "plan_ok": true, "token": "no", "count": "3", "score": 0.5, "id": "007", "tags": []any{"a", 2.0},
		"dry-run": true, "review": map[string]any{"risk-level": "high"},
	})
	for written, holds := range map[string]bool{
		`style == "custom"`: true, `style != 'custom'`: false, `${flags.style} == "custom"`: true,
		`plan-ok`: true, `!plan_ok`: false, `plan_ok == "yes"`: true, `token`: false, `token == false`: true,
		`count > 2 && score <= 0.5`: true, `count == 3`: true, `id == "7"`: false, `score > -1`: true, `score > 1e-3`: true,
		`unset`: false, `unset < 1`: false, `unset >= 1`: false, `unset == null`: true, `not unset or unset`: true,
		`style in {'custom', 'sun'}`: true, `2 in tags`: true, `"b" not in tags`: true, `tags[0] == "a"`: true,
		`#state['style'] matches 'c\w+'`: true, `style matches "cust"`: false, `unset matches ".*"`: false,
		`"a-b" == 'a_b'`: false,
		`params.dry-run`: true, `${params.dry-run}`: true, `review.risk-level == "high"`: true, `${plan-ok}`: true,
	} {
		condition := mustDecode[Condition](t, written)
		require.Equal(t, holds, condition.Holds(scope), written)
	}
}

func TestDurations(t *testing.T) {
	const day = 24 * time.Hour
	for written, want := range map[string]time.Duration{
		"30m": 30 * time.Minute, "7d": 7 * day, "P7D": 7 * day, "1w 1.5d": 8*day + 12*time.Hour, "PT1H30M": 90 * time.Minute,
		"P1M": 0, "soon": 0, "30": 0, "-5m": 0, "1..2s": 0, "99999999999d": 0,
	} {
		require.Equal(t, want, parseDuration(written), written)
	}
}

func TestAShellGetsEachValueAsOneUnparsedWord(t *testing.T) {
	const value = `it's "two" $(echo words); *`
	args := mustDecode[Data](t, map[string]any{
		"command": "# Don't mind ${params.n}'s comment's quotes.\n" + `printf '%s|' "$1" ${params.x} "<${params.x}>" '<${params.x}>' \'${params.n} a#'${params.n}' ${params.n}#'${params.n}'` +
			` "$(printf %s ${params.x})"` + "\ncat <<END\nit's ${params.x}\nEND\nshift; f() { echo ${params.n}; }; f",
		"args": []any{"first"},
	})
	var problems diag.List
	args.separateCommand(&problems)
	require.Empty(t, problems)
	call, err := args.Map(scopeOf(map[string]any{"x": value, "n": 7.0}))
	require.NoError(t, err)
	argv := []string{"-c", call["command"].(string), "sh"}
	for _, arg := range call["args"].([]any) {
		argv = append(argv, arg.(string))
	}
	output, err := exec.Command("sh", argv...).Output()
	require.NoError(t, err)
	require.Equal(t, "first|"+value+"|<"+value+">|<"+value+">|'7|a#7|7#7|"+value+"|it's "+value+"\n7\n", string(output))
}

func TestAShellCommandThatCannotTakeItsValuesIsAMistake(t *testing.T) {
	for command, want := range map[string]string{
		"echo $((${params.n} + 1))":     "a reference cannot stand in",
		"[[ ${params.n} -gt 1 ]]":       "a reference cannot stand in",
		"cat <<'END'\n${params.n}\nEND": "a reference cannot stand in",
		`echo "${params.n}`:             "without closing quote",
	} {
		var problems diag.List
		args := mustDecode[Data](t, map[string]any{"command": command})
		args.separateCommand(&problems)
		require.ErrorContains(t, problems.Err(), want)
	}
}
