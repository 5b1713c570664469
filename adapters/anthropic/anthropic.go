// Package anthropic speaks to Anthropic's Messages API.
package anthropic

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"

	"towel/adapters/modelapi"
	"towel/bot/port"
	"towel/engines"
	"towel/internal/codec"
)

const officialURL = "https://api.anthropic.com"

type provider struct {
	// Functions, not the SDK's service, so that the linker can drop the rest of it.
	whole    func(context.Context, sdk.MessageNewParams, ...option.RequestOption) (*sdk.Message, error)
	streamed func(context.Context, sdk.MessageNewParams, ...option.RequestOption) *ssestream.Stream[sdk.MessageStreamEventUnion]
	dialect  *modelapi.Dialect
}

// New returns an endpoint. An empty URL is Anthropic's, and the key may be empty.
func New(baseURL, key string, client *http.Client) port.Provider {
	// Not sdk.NewClient, which would send the environment's credentials to any URL.
	messages := sdk.NewMessageService(
		option.WithBaseURL(cmp.Or(baseURL, officialURL)), option.WithAPIKey(key), option.WithMaxRetries(0),
		option.WithHTTPClient(modelapi.StayingAtEndpoint(client)),
		// The caller's context is the real bound. With no timeout of its own the SDK refuses long replies.
		option.WithRequestTimeout(time.Hour),
	)
	return modelapi.Lenient(&provider{messages.New, messages.NewStreaming, modelapi.NewDialect()})
}

func (p *provider) Generate(ctx context.Context, r port.Request, onText func(string)) (port.Reply, error) {
	message, err := p.send(ctx, p.params(r), onText)
	if refused, ok := errors.AsType[*sdk.Error](err); ok {
		if refused.StatusCode < 400 {
			return port.Reply{}, modelapi.InStream([]byte(refused.RawJSON()))
		}
		return port.Reply{}, modelapi.Failure(refused.Response, err)
	}
	if err != nil {
		return port.Reply{}, err
	}
	if message.StopReason == "" {
		err = modelapi.ErrSevered
	}
	return replyOf(message), err
}

func (p *provider) send(ctx context.Context, params sdk.MessageNewParams, onText func(string)) (*sdk.Message, error) {
	if onText == nil {
		return p.whole(ctx, params)
	}
	var message sdk.Message
	stream := p.streamed(ctx, params)
	defer stream.Close()
	for event := range stream.All() {
		if err := message.Accumulate(event); err != nil {
			return nil, modelapi.ErrSevered
		}
		if event.Delta.Text != "" {
			onText(event.Delta.Text)
		}
	}
	return &message, stream.Err()
}

// block is an entry of a message's Opaque, which lists the blocks of a reply in
// their order: thinking must go back unchanged and in its place.
type block struct {
	Type      string `json:"type"`
	Thinking  string `json:"thinking,omitempty"`
	Signature string `json:"signature,omitempty"`
	Data      string `json:"data,omitempty"`
	// Length is how many bytes of the message's text a text block held.
	Length int `json:"length,omitempty"`
}

func replyOf(message *sdk.Message) port.Reply {
	var (
		text   strings.Builder
		calls  []engines.ToolCall
		blocks []block
	)
	for _, b := range message.Content {
		text.WriteString(b.Text)
		if blocks = append(blocks, block{b.Type, b.Thinking, b.Signature, b.Data, len(b.Text)}); b.Type == "tool_use" {
			calls = append(calls, engines.ToolCall{ID: b.ID, Name: b.Name, Args: string(b.Input)})
		}
	}
	u := message.Usage
	reply := port.Reply{
		Message: engines.Message{Role: engines.Assistant, Text: text.String(), Calls: calls},
		Usage:   port.Usage{Input: u.InputTokens + u.CacheCreationInputTokens + u.CacheReadInputTokens, Cached: u.CacheReadInputTokens, Output: u.OutputTokens},
	}
	if calls != nil {
		reply.Message.Opaque = &engines.Opaque{Data: codec.Encode(blocks)}
	}
	switch message.StopReason {
	case sdk.StopReasonRefusal:
		reply.Finish = port.Blocked
	case sdk.StopReasonMaxTokens, sdk.StopReasonModelContextWindowExceeded, sdk.StopReasonPauseTurn:
		reply.Finish = port.CutOff
	}
	return reply
}
