package markdown

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark/ast"
	"pgregory.net/rapid"

	"towel/internal/property"
)

func within(limit int) func(string) bool {
	return func(piece string) bool { return len(piece) <= limit }
}

func TestSplit(t *testing.T) {
	for name, c := range map[string]struct {
		limit int
		text  string
		want  []string
	}{
		"what fits is untouched": {20, "\n short \n", []string{"\n short \n"}},
		"nothing but space":      {4, strings.Repeat("\n", 50), []string{""}},
		"blocks before lines":    {24, "the first block\n\nsecond\nthird line", []string{"the first block", "second\nthird line"}},
		"lines before words":     {24, "the first of lines\nand the second", []string{"the first of lines", "and the second"}},
		"words before letters":   {12, "alpha beta gamma delta", []string{"alpha beta", "gamma delta"}},
		"whole characters":       {7, "日本語の文", []string{"日本", "語の", "文"}},
		"a heading stays with its text": {
			40, "The first block is long.\n\n# Next\n\nIts own text.", []string{"The first block is long.", "# Next\n\nIts own text."},
		},
		"a dash does not become a bullet": {13, "alpha beta x - gamma", []string{"alpha beta", "x - gamma"}},
		"code is opened again": {
			30, "```go\nfirst()\nsecond()\n\tthird()\n```\nend", []string{"```go\nfirst()\nsecond()\n```", "```go\n\tthird()\n```\nend"},
		},
		"a longer fence holds a shorter": {
			26, "````\n```\ninner one\n```\ninner two\n````", []string{"````\n```\ninner one\n````", "````\n```\ninner two\n````"},
		},
		"code leaves its list": {
			48, "10. Run:\n    ```\n    first\n    second\n    third\n    fourth\n    ```",
			[]string{"10. Run:\n    ```\n    first\n    second\n    ```", "```\nthird\nfourth\n```"},
		},
		"a table repeats its head": {
			37, "a | b\n--|--\none | first\ntwo | second\nsix | sixth",
			[]string{"a | b\n--|--\none | first\ntwo | second", "a | b\n--|--\nsix | sixth"},
		},
	} {
		t.Run(name, func(t *testing.T) { require.Equal(t, c.want, Split(c.text, within(c.limit))) })
	}
}

// noise is any text, rich in what looks like markup.
var noise = rapid.Map(rapid.SliceOfN(rapid.OneOf(
	rapid.SampledFrom([]string{
		"```", "````", "~~~", "`", "\n", "\n", "\n\n", "\r\n", " ", "    ", "\t", "> ", "- ", "1. ", "# ", "|", "-|-", "---", "*", "**", "_", "~~",
		"[", "](", ")", "[x] ", "<", ">", "&", "&lt;", `\`, "<@U1>", "<!here>", "@here", "https://example.com/", "www.example.com", "word", "日本", "😀", "\xff",
	}),
	rapid.StringN(0, 8, -1),
), 0, 200), func(parts []string) string { return strings.Join(parts, "") })

func TestAnyTextIsSplitIntoPiecesThatFitAndLoseNothing(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		text, limit := noise.Draw(t, "text"), rapid.IntRange(8, 200).Draw(t, "limit")
		fits := within(limit)
		if rapid.Bool().Draw(t, "rendered") {
			fits = func(piece string) bool { return len(entities.Render(piece)) <= limit+32 }
		}
		pieces := Split(text, fits)
		for _, piece := range pieces {
			require.True(t, fits(piece), "%q", piece)
			require.True(t, utf8.ValidString(piece) || !utf8.ValidString(text))
			require.True(t, len(pieces) == 1 || strings.TrimSpace(piece) != "")
		}
		rest := strings.Join(pieces, " ")
		for _, c := range []byte(strings.Join(strings.Fields(strings.ReplaceAll(text, ">", "")), "")) {
			i := strings.IndexByte(rest, c)
			require.GreaterOrEqual(t, i, 0, "lost %q in %q", c, pieces)
			rest = rest[i+1:]
		}
	})
}

func TestALongTextThatFitsIsOnePiece(t *testing.T) {
	for size := likelyToFit; size < 2*likelyToFit+300; size += 25 {
		require.Len(t, Split(strings.Repeat("word ", size/5), within(16<<10)), 1, size)
	}
}

// document is Markdown as a model writes it.
var document = rapid.Custom(func(t *rapid.T) string {
	words := rapid.StringMatching(`[a-z]{1,9}( [a-z]{1,9}){0,25}`)
	var blocks []string
	for range rapid.IntRange(1, 8).Draw(t, "blocks") {
		lines := rapid.SliceOfN(words, 1, 10).Draw(t, "lines")
		code := "```go\n" + strings.ToUpper(strings.Join(lines, "\n")) + "\n```"
		blocks = append(blocks, rapid.SampledFrom([]string{
			strings.Join(lines, "\n"), "- " + strings.Join(lines, "\n- "), "# " + lines[0], code,
			strings.ReplaceAll(code, "```", "~~~~"),
			"> " + strings.ReplaceAll(code, "\n", "\n> "),
			"1. step\n   " + strings.ReplaceAll(code, "\n", "\n   "),
		}).Draw(t, "block"))
	}
	return strings.Join(blocks, "\n\n")
})

// codeAndProse returns the letters in a text's code blocks, and those outside.
func codeAndProse(markdown string) (code, prose string) {
	root, source := Parse(markdown)
	_ = ast.Walk(root, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if words, ok := n.(*ast.Text); ok && entering {
			prose += string(words.Value(source))
		} else if n.IsRaw() && entering {
			code += string(n.Lines().Value(source))
		}
		return ast.WalkContinue, nil
	})
	return strings.Join(strings.Fields(code), ""), strings.Join(strings.Fields(prose), "")
}

func TestCodeStaysCodeAndFencesBalance(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		text := document.Draw(t, "text")
		var code, prose string
		for _, piece := range Split(text, within(rapid.IntRange(60, 400).Draw(t, "limit"))) {
			require.Zero(t, (strings.Count(piece, "```")+strings.Count(piece, "~~~~"))%2, "%q", piece)
			c, p := codeAndProse(piece)
			code, prose = code+c, prose+p
		}
		wantCode, wantProse := codeAndProse(text)
		require.Equal(t, wantCode, code)
		require.Equal(t, wantProse, prose)
	})
}

func megabyteOf(unit string) string { return strings.Repeat(unit, 1<<20/len(unit)) }

var hardTexts = map[string]string{
	"prose":      megabyteOf("Some words of prose.\n\n"),
	"one word":   megabyteOf("x"),
	"one block":  "```\n" + megabyteOf("code()\n"),
	"fences":     megabyteOf("```\n"),
	"one fence":  megabyteOf("`"),
	"one table":  "a | b\n-|-\n" + megabyteOf("1 | 2\n"),
	"blank":      megabyteOf("\n") + "x",
	"bad UTF-8":  megabyteOf("\x80"),
	"long title": "```" + megabyteOf("x") + "\ncode\n```",
}

func TestSplittingReadsAMegabyteAFewTimesOver(t *testing.T) {
	for name, text := range hardTexts {
		read := 0
		pieces := Split(text, func(piece string) bool {
			read += len(piece)
			return len(piece) <= 2000
		})
		require.Less(t, read, 16*len(text), name)
		require.Less(t, len(pieces), len(text)/900, name)
	}
}

func TestLeadIsTheFirstPiece(t *testing.T) {
	require.Equal(t, "```\nfirst line\n```", Lead("```\nfirst line\nsecond line\n", within(22)))
}

func BenchmarkSplit(b *testing.B) {
	for name, text := range hardTexts {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Split(text, func(piece string) bool { return len(entities.Render(piece)) <= 2000 })
			}
		})
	}
}
