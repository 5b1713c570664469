package documents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"towel/bot/port"
	"towel/bot/session"
	"towel/bot/tools"
	"towel/internal/codec"
	"towel/internal/prose"
	"towel/store"
)

const (
	mostHits    = 20
	longestLine = 200
)

// Tools returns the tools that work on the documents of a run's own channel.
func Tools(db store.Store, mayWrite func(port.Person, port.Place) bool) []tools.Tool {
	const aPath = `"path":{"type":"string"}`
	writer := tools.Tool{
		Tool: &port.Tool{
			ToolSpec: tools.Spec("doc_write", "Saves a document of this channel and, unless quiet, posts it as a file.",
				aPath+`,"text":{"type":"string"},"append":{"type":"boolean"},"quiet":{"type":"boolean"}`, "path", "text"),
			ToolPolicy: port.ToolPolicy{PreApproved: true, Labels: []string{tools.Worker, tools.Conversation}},
			Run:        tools.Typed(onShelf(db, Shelf.writeTool)),
		},
		Idempotent: true,
		Grant:      func(person port.Person, place port.Place, _ string) bool { return mayWrite(person, place) },
	}
	return []tools.Tool{
		tools.Reader(tools.Spec("doc_list", "Lists this channel's documents.", `"prefix":{"type":"string"}`), onShelf(db, Shelf.listTool)),
		tools.Reader(tools.Spec("doc_search", "Finds documents that hold each word.", `"query":{"type":"string"}`, "query"), onShelf(db, Shelf.searchTool)),
		tools.Reader(tools.Spec("doc_read", "Reads a document.", aPath+`,"version":{"type":"integer"},"offset":{"type":"integer"}`, "path"), onShelf(db, Shelf.readTool)),
		writer,
	}
}

// arguments are those of all the tools.
type arguments struct {
	Path, Prefix, Query, Text string
	Version, Offset           int
	Append, Quiet             bool
}

type shelfTool func(Shelf, context.Context, port.ToolCall, arguments) (port.ToolResult, error)

func onShelf(db store.Store, do shelfTool) func(context.Context, port.ToolCall, arguments) (port.ToolResult, error) {
	return func(ctx context.Context, call port.ToolCall, args arguments) (port.ToolResult, error) {
		result, err := do(In(db, call.Place), ctx, call, args)
		if refusal, ok := errors.AsType[Refusal](err); ok {
			return tools.Failure("%s", refusal), nil
		}
		return result, err
	}
}

func (s Shelf) listTool(ctx context.Context, _ port.ToolCall, args arguments) (port.ToolResult, error) {
	versions, err := s.List(ctx, args.Prefix)
	var text strings.Builder
	for _, v := range versions {
		fmt.Fprintf(&text, "%s (version %d, %d bytes)\n", v.Path, v.Number, v.Size)
	}
	return port.ToolResult{Text: cmp.Or(text.String(), "There are none."), Data: codec.Encode(versions)}, err
}

func (s Shelf) searchTool(ctx context.Context, _ port.ToolCall, args arguments) (port.ToolResult, error) {
	hits, err := s.Search(ctx, args.Query, mostHits)
	var text strings.Builder
	for _, hit := range hits {
		fmt.Fprintf(&text, "%s: %s\n", hit.Path, prose.Shorten(hit.Line, longestLine))
	}
	if len(hits) == mostHits {
		text.WriteString("There may be more; add a word.")
	}
	return port.ToolResult{Text: cmp.Or(text.String(), "No document holds all of those words.")}, err
}

func (s Shelf) readTool(ctx context.Context, call port.ToolCall, args arguments) (port.ToolResult, error) {
	d, err := s.Read(ctx, args.Path, args.Version)
	if err != nil {
		return port.ToolResult{}, err
	}
	return tools.Page(call, d.Text, args.Offset), nil
}

// Receipt names the receipt for a tool call's edit. It lies with the session's
// records, and so goes when they do.
func Receipt(call port.ToolCall) store.Key {
	sessionID, _ := session.IDIn(call.ID)
	return store.Key{Scope: sessionID, Name: "wrote/" + call.ID}
}

func (s Shelf) writeTool(ctx context.Context, call port.ToolCall, args arguments) (port.ToolResult, error) {
	v, err := s.Write(ctx, Edit{Path: args.Path, Text: args.Text, Append: args.Append, By: call.Requester, Receipt: Receipt(call)})
	if err != nil {
		return port.ToolResult{}, err
	}
	result := port.ToolResult{Text: fmt.Sprintf("Saved %s as version %d.", v.Path, v.Number), Data: codec.Encode(v)}
	if !args.Quiet && v.Size > 0 {
		result.Offer = &port.Offer{Path: v.Path, Version: v.Number}
	}
	return result, nil
}

// Offers implements session.Documents.
type Offers struct{ Store store.Store }

// Offered implements session.Documents.
func (o Offers) Offered(ctx context.Context, place port.Place, offer port.Offer) (*port.File, error) {
	d, err := In(o.Store, place).Read(ctx, offer.Path, offer.Version)
	if _, gone := errors.AsType[Refusal](err); gone {
		return nil, nil
	}
	return d.File(), err
}
