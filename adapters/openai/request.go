package openai

import (
	"encoding/base64"
	"encoding/json"

	"towel/adapters/modelapi"
	"towel/bot/port"
	"towel/engines"
	"towel/recipes"
)

type request struct {
	Model      string    `json:"model"`
	Messages   []message `json:"messages"`
	Tools      []tool    `json:"tools,omitempty"`
	ToolChoice string    `json:"tool_choice,omitempty"`
	Format     *format   `json:"response_format,omitempty"`

	MaxTokens           int      `json:"max_tokens,omitempty"`
	MaxCompletionTokens int      `json:"max_completion_tokens,omitempty"`
	Temperature         *float64 `json:"temperature,omitempty"`
	TopP                *float64 `json:"top_p,omitempty"`
	Seed                *int64   `json:"seed,omitempty"`
	Stop                []string `json:"stop,omitempty"`
	Effort              string   `json:"reasoning_effort,omitempty"`

	Stream        bool            `json:"stream,omitempty"`
	StreamOptions json.RawMessage `json:"stream_options,omitempty"`
}

type message struct {
	Role string `json:"role"`
	// Content is a string, or parts if there are files.
	Content   any    `json:"content"`
	Calls     []call `json:"tool_calls,omitempty"`
	Answers   string `json:"tool_call_id,omitempty"`
	Reasoning string `json:"reasoning_content,omitempty"`
}

type part struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitempty"`
	Image *image `json:"image_url,omitempty"`
	File  *file  `json:"file,omitempty"`
}

type image struct {
	URL string `json:"url"`
}

type file struct {
	Name string `json:"filename"`
	Data string `json:"file_data"`
}

type call struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

type tool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
}

type format struct {
	Type   string      `json:"type"`
	Schema namedSchema `json:"json_schema"`
}

type namedSchema struct {
	Name   string          `json:"name"`
	Schema json.RawMessage `json:"schema"`
	Strict bool            `json:"strict"`
}

// opaque is what some servers want back with their tool calls: DeepSeek its
// reasoning, and Gemini a signature for each call.
type opaque struct {
	Reasoning string                     `json:"reasoning,omitempty"`
	Extras    map[string]json.RawMessage `json:"extras,omitempty"`
}

func (p *provider) request(r port.Request, stream bool) request {
	out := request{
		Model: r.Model, Messages: make([]message, 0, len(r.Messages)+1), Tools: make([]tool, 0, len(r.Tools)),
		MaxTokens: r.MaxTokens, Temperature: r.Temperature, TopP: r.TopP, Seed: r.Seed, Stop: r.StopSequences, Effort: string(r.Thinking),
	}
	if p.newLimit.Load() {
		out.MaxTokens, out.MaxCompletionTokens = 0, r.MaxTokens
	}
	if r.Thinking == recipes.ThinkingOff {
		out.Effort = "none"
	}
	if stream {
		out.Stream, out.StreamOptions = true, json.RawMessage(`{"include_usage":true}`)
	}
	if r.System != "" {
		out.Messages = append(out.Messages, message{Role: "system", Content: r.System})
	}
	for _, m := range r.Messages {
		out.Messages = append(out.Messages, messageOf(m))
	}
	for _, t := range p.dialect.Tools(r.Tools) {
		out.Tools = append(out.Tools, tool{"function", function{t.Name, t.Description, t.Schema}})
	}
	if r.ForbidTools && len(out.Tools) > 0 {
		out.ToolChoice = "none"
	}
	if c := modelapi.Constrain(r.Schema); c != nil {
		out.Format = &format{"json_schema", namedSchema{"reply", c.Schema, c.AllRequired}}
	}
	return out
}

// size is roughly that of the request as JSON, files aside.
func (r *request) size() int {
	const framing = 128
	size := 2 * framing
	for _, m := range r.Messages {
		text, _ := m.Content.(string)
		size += framing + len(text)
	}
	for _, t := range r.Tools {
		size += framing + len(t.Function.Description) + len(t.Function.Parameters)
	}
	return size
}

func messageOf(m engines.Message) message {
	out := message{Role: string(m.Role), Content: contentOf(m)}
	if m.Answers != nil {
		out.Answers = modelapi.CallID(m.Answers.ID)
	}
	kept := modelapi.Kept[opaque](m)
	for _, c := range m.Calls {
		sent := call{ID: modelapi.CallID(c.ID), Type: "function", Extra: kept.Extras[c.ID]}
		sent.Function.Name, sent.Function.Arguments = c.Name, string(modelapi.Arguments(c))
		out.Calls = append(out.Calls, sent)
	}
	out.Reasoning = kept.Reasoning
	return out
}

func contentOf(m engines.Message) any {
	text := modelapi.Text(m)
	if m.Failed {
		text = "Error: " + text
	}
	if len(m.Files) == 0 {
		return text
	}
	var parts []part
	for _, f := range m.Files {
		url := "data:" + f.MIME + ";base64," + base64.StdEncoding.EncodeToString(f.Data)
		if modelapi.IsImage(f) {
			parts = append(parts, part{Type: "image_url", Image: &image{url}})
		} else {
			parts = append(parts, part{Type: "file", File: &file{f.Name, url}})
		}
	}
	if text != "" {
		parts = append(parts, part{Type: "text", Text: text})
	}
	return parts
}
