package web

import (
	"regexp"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"

	"towel/internal/markdown"
)

var htmlRenderer = sync.OnceValue(func() renderer.Renderer {
	return renderer.NewRenderer(html.WithHardWraps(), renderer.WithNodeRenderers(
		util.Prioritized(html.NewRenderer(), 0),
		util.Prioritized(extension.NewStrikethroughHTMLRenderer(), 0),
		util.Prioritized(extension.NewTaskCheckBoxHTMLRenderer(), 0),
		util.Prioritized(extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), 0),
	))
})

// htmlOf renders Markdown that anyone may have written. The parser knows no
// HTML, so tags stay text; what is left to do is that nothing loads or runs.
func htmlOf(text string) string {
	document, source := markdown.Parse(text)
	var nodes []ast.Node
	_ = ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // it returns no error
		if entering {
			nodes = append(nodes, n)
		}
		return ast.WalkContinue, nil
	})
	for _, n := range nodes {
		switch n := n.(type) {
		case *ast.Image:
			relink(n, n.Destination)
		case *ast.Link:
			relink(n, n.Destination)
		case *ast.AutoLink:
			n.AppendChild(n, verbatim(n.Label(source)))
			relink(n, n.URL(source))
		case *ast.FencedCodeBlock:
			n.Info = nil // it would become a class
		}
	}
	var out strings.Builder
	_ = htmlRenderer().Render(&out, source, document) // a Builder takes everything
	return out.String()
}

var followable = regexp.MustCompile(`^(?i:https?://|mailto:)`)

// relink puts a link to another site in a node's place, or else its words with
// the address spelt out.
func relink(n ast.Node, address []byte) {
	parent := n.Parent()
	defer parent.RemoveChild(parent, n)
	if !n.HasChildren() {
		n.AppendChild(n, verbatim(address))
	} else if n.Kind() != ast.KindAutoLink && !followable.Match(address) {
		n.AppendChild(n, verbatim([]byte(" ("+string(address)+")")))
	}
	if !followable.Match(address) {
		for n.HasChildren() {
			parent.InsertBefore(parent, n, n.FirstChild())
		}
		return
	}
	link := ast.NewLink()
	link.Destination = address
	link.SetAttributeString("target", "_blank")
	link.SetAttributeString("rel", "noreferrer")
	for n.HasChildren() {
		link.AppendChild(link, n.FirstChild())
	}
	parent.InsertBefore(parent, n, link)
}

func verbatim(text []byte) ast.Node {
	n := ast.NewString(text)
	n.SetRaw(true) // which is escaped, but has no entities resolved
	return n
}
