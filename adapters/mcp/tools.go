package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"towel/bot/port"
	"towel/internal/codec"
	"towel/internal/prose"
	"towel/internal/schema"
)

// Separator stands between a server's name and its own name for a tool.
const Separator = "__"

// listing is what Towel uses of a tool's description.
type listing struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
	ReadOnly    bool            `json:"readOnly,omitempty"`
}

func (s *Server) listingOf(tool *sdk.Tool) listing {
	l := listing{tool.Name, s.Hide(tool.Description), codec.Encode(tool.InputSchema), tool.Annotations != nil && tool.Annotations.ReadOnlyHint}
	// A default may echo a secret. Hiding a value such as "true" would break the schema.
	if hidden := []byte(s.Hide(string(l.Schema))); json.Valid(hidden) {
		l.Schema = hidden
	}
	return l
}

// adopt makes tools of a list. They are sorted, so that prompts stay the same.
func (s *Server) adopt(record []byte) error {
	const longestDescription = 2000
	var listings []listing
	if err := codec.Decode(record, &listings); err != nil {
		return err
	}
	slices.SortStableFunc(listings, func(a, b listing) int { return cmp.Compare(a.Name, b.Name) })
	var all []*port.Tool
	for _, l := range listings {
		policy, wanted := s.Policy(l.Name, l.ReadOnly)
		if !wanted {
			continue
		}
		if _, err := schema.Compile(l.Schema); err != nil {
			s.log.Warn("left out an MCP tool whose schema is not valid", "tool", l.Name, "error", err)
			continue
		}
		tool := &port.Tool{
			ToolSpec:   port.ToolSpec{Name: s.nameOf(l.Name), Description: fmt.Sprintf("%.*s", longestDescription, l.Description), Schema: l.Schema},
			ToolPolicy: policy, Definition: s.Definition + l.Description,
		}
		tool.Run = func(ctx context.Context, call port.ToolCall) (port.ToolResult, error) {
			return s.call(ctx, tool, l.Name, call.Args)
		}
		all = append(all, tool)
	}
	s.listed = string(record)
	s.tools.Store(&all)
	return nil
}

var unusable = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// nameOf returns a name that every provider accepts. One that had to be changed
// ends in a hash, so that it stays unique.
func (s *Server) nameOf(own string) string {
	const longest, suffix = 64, 7
	name := s.Name + Separator + own
	if len(name) <= longest && !unusable.MatchString(name) {
		return name
	}
	return fmt.Sprintf("%.*s_%.3x", longest-suffix, unusable.ReplaceAllString(name, "_"), sha256.Sum256([]byte(own)))
}

func (s *Server) call(ctx context.Context, admitted *port.Tool, name string, args json.RawMessage) (port.ToolResult, error) {
	c, err := s.live(ctx)
	if err != nil {
		return port.ToolResult{}, fmt.Errorf("the call was not made: %w", err)
	}
	// The call may have been admitted by a remembered list.
	if !slices.ContainsFunc(s.Tools(), func(now *port.Tool) bool {
		return now.Name == admitted.Name && now.Definition == admitted.Definition &&
			slices.Equal(now.Schema, admitted.Schema) && now.ReadOnly == admitted.ReadOnly
	}) {
		return port.ToolResult{}, errors.New("the call was not made: the server has changed or dropped this tool")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.alive, cancel)()
	reply, err := c.CallTool(ctx, &sdk.CallToolParams{Name: name, Arguments: args})
	if err != nil {
		return port.ToolResult{}, fmt.Errorf("%w; the call may have taken effect", s.plainly(err))
	}
	return s.resultOf(reply), nil
}

func (s *Server) resultOf(reply *sdk.CallToolResult) port.ToolResult {
	texts := make([]string, len(reply.Content))
	for i, content := range reply.Content {
		texts[i] = textOf(content)
	}
	result := port.ToolResult{Text: s.Hide(prose.Lines(texts...)), Failed: reply.IsError}
	data := result.Text
	if reply.StructuredContent != nil {
		data = s.Hide(string(codec.Encode(reply.StructuredContent)))
		result.Text = cmp.Or(result.Text, data)
	}
	if json.Valid([]byte(data)) {
		result.Data = []byte(data)
	}
	return result
}

func textOf(content sdk.Content) string {
	switch c := content.(type) {
	case *sdk.TextContent:
		return c.Text
	case *sdk.ResourceLink:
		return fmt.Sprintf("[%s](%s)", c.Name, c.URI)
	case *sdk.EmbeddedResource:
		if c.Resource != nil && c.Resource.Text != "" {
			return c.Resource.Text
		}
	}
	return "[content that is not text is left out]"
}
