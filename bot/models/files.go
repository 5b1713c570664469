package models

import (
	"fmt"
	"slices"
	"strings"

	"towel/engines"
	"towel/internal/markdown"
)

const (
	// mostText is how much of one text file a model gets.
	mostText = 200 << 10
	// mostFileBytes, once in base64, is inside every provider's limit for a request.
	mostFileBytes = 14 << 20

	imageTokens, pdfBytesPerToken, mostPDFTokens = 2000, 20, 100_000
)

func isText(file engines.File) bool { return strings.HasPrefix(file.MIME, "text/") }

// fileTokens is a guess: what a page or a picture costs only the provider knows.
func fileTokens(file engines.File) int {
	if strings.HasPrefix(file.MIME, "image/") {
		return imageTokens
	}
	return min(imageTokens+len(file.Data)/pdfBytesPerToken, mostPDFTokens)
}

// attach puts text files into their messages and loads the other files, newest
// first. The model is told of whatever it does not get.
func (q *question) attach(read func(engines.File) ([]byte, error)) error {
	// At about three bytes a token, one file takes at most a third of the window.
	room, textRoom := mostFileBytes, int(min(mostText, q.chain[0].window()))
	for i, m := range slices.Backward(q.Messages) {
		var loaded []engines.File
		for _, file := range m.Files {
			data, err := read(file)
			switch {
			case err != nil:
				return err
			case data == nil || !isText(file) && len(data) > room:
				m.Text += fmt.Sprintf("\n\n[The attached file %q is left out: there is no room for it. Say so if it matters.]", file.Name)
			case isText(file):
				m.Text += inline(file.Name, data, textRoom)
			default:
				file.Data, room = data, room-len(data)
				loaded, m.Text = append(loaded, file), m.Text+fmt.Sprintf("\n\n[Attached: %q]", file.Name)
			}
		}
		m.Files = loaded
		q.Messages[i] = m
	}
	return nil
}

func inline(name string, data []byte, room int) string {
	text := fmt.Sprintf("\n\n[Attached: %q]\n%s", name, markdown.CodeBlock("", strings.ToValidUTF8(string(data[:min(len(data), room)]), "")))
	if len(data) > room {
		text += fmt.Sprintf("\n[That is only the first %d of its %d bytes. Say so in your answer.]", room, len(data))
	}
	return text
}
