package outbox

import (
	"strconv"

	"towel/bot/port"
	"towel/bot/session"
	"towel/internal/markdown"
)

const (
	// mostPieces is the most messages that a text may fill before it becomes a file.
	mostPieces = 4
	fileName   = "full-text.md"
	fileNote   = "*That is the beginning. The whole text is in the file.*"
)

// piece is one message on the platform.
type piece struct {
	key     string
	message port.Message
	// overflow says that its file is the item's text, which is to be posted
	// instead if the file is refused.
	overflow bool
}

// layOut makes messages of an item. It makes the same ones each time, so that
// after a crash each can be looked for, and a revision changes only its own text.
//
// The piece with the item's own key is the one that may be edited: the last of a
// card, which has the buttons, and else the first, which takes a draft's place.
func layOut(item session.Item, fits func(string) bool) []piece {
	m, revisable := item.Message, item.Keep || item.Kind == session.Revise
	texts := markdown.SplitFirst(m.Text, fits, mostPieces+1)
	overflows := len(texts) > mostPieces
	if overflows {
		if texts = []string{texts[0], fileNote}; revisable || m.File != nil {
			texts = append(texts, "")
		}
	}
	pieces := spread(m, item.Key, texts)
	if overflows {
		pieces[1].message.File, pieces[1].overflow = &port.File{Name: fileName, Text: m.Text}, true
	}
	first, last := &pieces[0], &pieces[len(pieces)-1]
	if !revisable {
		last.message.Title = ""
		first.key, first.message.Title = item.Key, m.Title
		return pieces
	}
	if last.key = item.Key; item.Kind == session.Revise {
		return []piece{*last}
	}
	return pieces
}

// spread gives each text a piece, and the last piece the rest of the message.
func spread(m port.Message, key string, texts []string) []piece {
	pieces := make([]piece, len(texts))
	for i, text := range texts {
		pieces[i] = piece{key: key + "_" + strconv.Itoa(i), message: port.Message{As: m.As, Text: text}}
	}
	m.Text = texts[len(texts)-1]
	pieces[len(texts)-1].message = m
	return pieces
}

func (p piece) withoutFile(fits func(string) bool) []piece {
	rest := markdown.Split(p.message.File.Text, fits)[1:]
	p.message.File = nil
	return spread(p.message, p.key, rest)
}
