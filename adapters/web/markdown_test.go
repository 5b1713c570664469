package web

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"towel/internal/property"
)

func TestMarkdownBecomesHTMLThatLoadsAndRunsNothing(t *testing.T) {
	const opens = ` target="_blank" rel="noreferrer">`
	for text, want := range map[string]string{
		"**bold** ~~gone~~ `a<b`\nnext":       "<p><strong>bold</strong> <del>gone</del> <code>a&lt;b</code><br>\nnext</p>",
		"<script>alert(1)</script>":           "<p>&lt;script&gt;alert(1)&lt;/script&gt;</p>",
		"[docs](https://example.com/?a=1&b)":  `<p><a href="https://example.com/?a=1&amp;b"` + opens + "docs</a></p>",
		"see https://example.com":             `<p>see <a href="https://example.com"` + opens + "https://example.com</a></p>",
		"![chart](https://example.com/c.png)": `<p><a href="https://example.com/c.png"` + opens + "chart</a></p>",
		"![](https://example.com/c.png)":      `<p><a href="https://example.com/c.png"` + opens + "https://example.com/c.png</a></p>",
		"[run](javascript:alert(1)) me":       "<p>run (javascript:alert(1)) me</p>",
		"[*in*side](#/cards)":                 "<p><em>in</em>side (#/cards)</p>",
		"<javascript:alert(1)>":               "<p>javascript:alert(1)</p>",
		"```go&#32;framed\nx\n```":            "<pre><code>x\n</code></pre>",
		"| n |\n|--:|":                        "<table>\n<thead>\n<tr>\n<th align=\"right\">n</th>\n</tr>\n</thead>\n</table>",
	} {
		require.Equal(t, want, strings.TrimSpace(htmlOf(text)), text)
	}
}

func TestNoTextYieldsAnElementOrAnAddressBeyondTheKnown(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"<img src=x onerror=y>", "<script>", "<", ">", `"`, "&lt;", "&#106;", "[", "]", "](", ")", "![", "javascript:", "data:", "https://a.b", "www.a.b",
		"a@b.cd", "//", "`", "```", "*", "\n", "\n\n", " ", "| a |\n|:-:|\n", "- [x] ", "1. ", "# ", "> ", "{.class}", "word",
	})
	property.Check(t, func(t *rapid.T) {
		tokens := html.NewTokenizer(strings.NewReader(htmlOf(strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), ""))))
		for tokens.Next() != html.ErrorToken {
			token := tokens.Token()
			if token.Type == html.TextToken {
				continue
			}
			require.Regexp(t, `^(p|br|hr|a|em|strong|del|code|pre|[uo]l|li|input|h\d|blockquote|table|thead|tbody|t[rhd])$`, token.Data)
			for _, a := range token.Attr {
				require.Regexp(t, `^(href=(https?://|mailto:)|(target|rel|align|start|checked|disabled)=|type=checkbox)`, a.Key+"="+a.Val)
			}
		}
	})
}
