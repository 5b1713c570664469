package yamldoc_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"towel/internal/diag"
	"towel/internal/yamldoc"
)

func parse(text string) (root *yamldoc.Node, problems diag.List) {
	return yamldoc.Parse(yamldoc.NewFile("f.yaml", []byte(text)), &problems), problems
}

func TestFilesLoadAsEditorsSaveThem(t *testing.T) {
	const text = "name: Größe\nnote: |\n  one\n  two\n"
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	utf16 := func(order unicode.Endianness) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(windows)
		require.NoError(t, err)
		return encoded
	}
	for name, saved := range map[string]string{
		"UTF-8 with a mark": "\uFEFF" + text, "CRLF": windows, "document markers": "---\n" + text + "...\n---\n",
		"UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
	} {
		root, problems := parse(saved)
		require.Empty(t, problems, name)
		require.Equal(t, map[string]any{"name": "Größe", "note": "one\ntwo\n"}, root.Value(), name)
	}
}

func TestScalarsMeanWhatTheyLookLike(t *testing.T) {
	root, problems := parse(`[yes, no, on, True, 010, 0x1F, 1_000, 2030-01-07, 12345678901234567890, 1700000000.000100, 12, -1.5, "12", ~]`)
	require.Empty(t, problems)
	require.Equal(t, "1700000000.000100", root.Items[9].String(), "a field that takes text gets it as written")
	require.Equal(t, []any{
		"yes", "no", "on", true, "010", "0x1F", "1_000", "2030-01-07", "12345678901234567890", 1700000000.0001, 12.0, -1.5, "12", nil,
	}, root.Value())
}

func TestOwnKeysWinOverMergedOnes(t *testing.T) {
	root, problems := parse("_a: &a {x: 1, y: 1}\n$b: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}\n")
	require.Empty(t, problems)
	require.Equal(t, map[string]any{"c": map[string]any{"x": 3.0, "y": 1.0, "z": 2.0}}, root.WithoutMetadata().Value())
}

func TestSyntaxErrorsSayWhereAndWhatToDo(t *testing.T) {
	const quoteAll, quoteReference = `not valid YAML: a value that contains ": " needs quotes around all of it`,
		`not valid YAML: inside { } or [ ], write ${…} in quotes: "${…}"`
	for text, want := range map[string]string{
		"- name: plan\n  description: Three steps: plan → build → review\n": "2:27: " + quoteAll,
		"description: Steps: plan\n": "1:19: " + quoteAll,
		"description: Größe: groß\n": "1:19: " + quoteAll,
		"a:\n  - escalateTo: { strategy: deep,\n      params: { issues: ${flags.found} } }\n": "3:25: " + quoteReference,
		"a: { title: \"Sure?\", message: Go ahead? }\n":                                       `1:39: not valid YAML: inside { } or [ ], a value that contains "?" needs quotes around all of it`,
		"a: 1\nb: [Now, Why not?]\n":                                                          `2:17: not valid YAML: inside { } or [ ], a value that contains "?" needs quotes around all of it`,
		"a:\u00a01\nb: 2\n":                                                                   "1:3: not valid YAML: this is a no-break space; type an ordinary one",
		"```yaml\na: 1\n```\n":                                                                "1:1: not valid YAML: remove this Markdown fence, and its twin",
		"a:\n\tb: 1\n":                                                                        "2:1: not valid YAML: indent with spaces, not tabs",
		"a: 1\npersona: @x/y\n":                                                               "2:10: not valid YAML: a value that starts with this character needs quotes",
		"a: 1\ngoal: {{ x }}\n":                                                               "2:8: a key must be plain text; if this is a {{ … }} template, put the whole value in quotes",
		"a: 1\nb: 2\na: 3\n":                                                                  `3:1: "a" is already set on line 1; keep one`,
		"a: 1\n---\nb: 2\n":                                                                   "3:1: a file holds one YAML document; move this one to its own file, or write a list",
		"a: {<<: 1}\n":                                                                        "1:9: << merges mappings, and this is a number",
		"a: 1\nb: 2\nc: Gr\xf6\xdfe\n":                                                        "3:6: not valid YAML: this is not UTF-8 text; save the file as UTF-8",
	} {
		_, problems := parse(text)
		require.EqualError(t, problems.Err(), "f.yaml:"+want, text)
	}
}

func aliasBomb(first, repeat string) string {
	text := "a0: &a0 " + first + "\n"
	for i := range 12 {
		text += fmt.Sprintf("a%d: &a%[1]d ", i+1) + fmt.Sprintf(repeat, strings.Repeat(fmt.Sprintf("*a%d,", i), 9)) + "\n"
	}
	return text
}

func TestLimitsAreRefusedWithOneError(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for text, want := range map[string]string{
		strings.Repeat("#", yamldoc.MaxBytes+1):                      "larger than 1 MiB",
		nested(yamldoc.MaxDepth + 1):                                 "more than 64 levels",
		nested(100_000):                                              "max depth",
		"a: &a [*a]":                                                 "the alias that contains itself",
		aliasBomb(strings.Repeat("x", 640), "[%s]"):                  "aliases expand",
		aliasBomb("{x: "+strings.Repeat("x", 640)+"}", "{<<: [%s]}"): "aliases expand",
		"a: &a\n  ? " + strings.Repeat("k", 50_000) + "\n  : 1\nb: [" + strings.Repeat("*a,", 1000) + "]": "aliases expand",
	} {
		root, problems := parse(text)
		require.True(t, root == nil, want)
		require.Len(t, problems, 1, want)
		require.Contains(t, problems[0].Message, want)
	}
	_, problems := parse(nested(yamldoc.MaxDepth))
	require.Empty(t, problems)

	_, err := yamldoc.ReadLimited(strings.NewReader(strings.Repeat("#", yamldoc.MaxBytes+1)))
	require.ErrorContains(t, err, "larger than 1 MiB")
}

func TestInlineYAMLPointsIntoItsFile(t *testing.T) {
	root, problems := parse("params:\n  block: |\n\n    a: 1\n    b: [x, y]\n  quoted: \"a: 1\\na: 2\"\n")
	require.Equal(t, "f.yaml:5:12", yamldoc.ParseInline(root.Get("params").Get("block"), &problems).Get("b").Items[1].Pos.String())
	require.Empty(t, problems)

	yamldoc.ParseInline(root.Get("params").Get("quoted"), &problems)
	yamldoc.ParseInline(yamldoc.From("a: 1\nb: c: d"), &problems)
	require.Equal(t, []string{"f.yaml:6:11", "inline:2:5"}, []string{problems[0].Pos.String(), problems[1].Pos.String()})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a: &a {b: [1, .5, ~]}\nc: {<<: *a}\n", "- |\n  a: b: c\n", "\xff\xfea\x00:\x00", "a: { b: ${c} }", "? [a]\n: !!int 1e99\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		root, problems := parse(string(data))
		for _, problem := range problems {
			require.Positive(t, problem.Pos.Line)
			require.Positive(t, problem.Pos.Col)
		}
		root.Decode(new(plan), &problems)
		if root.Is(yamldoc.List) && len(root.Items) > 0 {
			yamldoc.ParseInline(root.Items[0], &problems)
		}
		problems.Print(new(strings.Builder))

		_, err := json.Marshal(root.Value())
		require.NoError(t, err)
		require.Equal(t, root.Value(), yamldoc.From(root.Value()).Value())
	})
}
