package commands

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"towel/bot/documents"
	"towel/bot/port"
	"towel/bot/session"
	"towel/internal/markdown"
)

// Docs lists and fetches the documents of the channel.
var Docs = Verb{
	Verb:  port.Verb{Name: "docs", Argument: "path", Summary: "List this channel's documents, or fetch one"},
	Basic: true, Do: docs,
}

var pathAndVersion = regexp.MustCompile(`^(.+?)\s+[vV](\d{1,9})$`)

func docs(c *Call) {
	shelf, path, number := documents.In(c.Store, c.S.Place), c.Text, 0
	if match := pathAndVersion.FindStringSubmatch(path); match != nil {
		path = match[1]
		number, _ = strconv.Atoi(match[2]) // nine digits fit
	}
	path = strings.Trim(path, "`\"“”")
	d, err := shelf.Read(c.S.Context(), path, number)
	refusal, refused := errors.AsType[documents.Refusal](err)
	if !refused {
		session.Must(err)
		c.showDocument(d)
		return
	}
	versions, err := shelf.List(c.S.Context(), path)
	switch session.Must(err); {
	case len(versions) > 0 && number == 0:
		c.listDocuments(versions)
	case path == "":
		c.Sayf("This channel has no documents yet. Ask me to write one.")
	default:
		c.Sayf("%s `//docs` lists them all.", markdown.Escape(string(refusal)))
	}
}

func (c *Call) showDocument(d documents.Document) {
	const longestInline = 1500
	m := port.Message{Title: d.Path, Footer: describeVersion(d.Version)}
	if len(d.Text) > longestInline || d.InLibrary() {
		m.File = d.File()
	} else {
		m.Text = markdown.CodeBlock("", d.Text)
	}
	c.Reply(m)
}

func (c *Call) listDocuments(versions []documents.Version) {
	const mostListed = 50
	var text strings.Builder
	for _, v := range versions[:min(len(versions), mostListed)] {
		fmt.Fprintf(&text, "- **%s** %s\n", markdown.Escape(v.Path), markdown.Escape(describeVersion(v)))
	}
	if more := len(versions) - mostListed; more > 0 {
		fmt.Fprintf(&text, "\nAnd %d more; add the start of a path to narrow the list.", more)
	}
	c.Reply(port.Message{Text: text.String(), Footer: "Fetch one with //docs PATH, or an earlier version with //docs PATH v1"})
}

func describeVersion(v documents.Version) string {
	return fmt.Sprintf("version %d · %d bytes · written for %s on %s", v.Number, v.Size, v.By, v.At.UTC().Format("2 Jan 2006"))
}
