// Package gemini speaks to Google's Gemini API.
package gemini

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"net"
	"net/http"
	"strings"
	"time"

	"google.golang.org/genai"

	"towel/adapters/modelapi"
	"towel/bot/port"
	"towel/engines"
	"towel/internal/codec"
)

const officialURL = "https://generativelanguage.googleapis.com/"

type provider struct {
	// Functions, not the SDK's service, so that the linker can drop the rest of it.
	whole    func(context.Context, string, []*genai.Content, *genai.GenerateContentConfig) (*genai.GenerateContentResponse, error)
	streamed func(context.Context, string, []*genai.Content, *genai.GenerateContentConfig) iter.Seq2[*genai.GenerateContentResponse, error]
	dialect  *modelapi.Dialect
}

// New returns an endpoint. An empty URL is Google's, and the key may be empty.
func New(baseURL, key string, client *http.Client) (port.Provider, error) {
	// The SDK would fill whatever is left empty from the environment.
	sdk, err := genai.NewClient(context.Background(), &genai.ClientConfig{
		Backend: genai.BackendGeminiAPI, APIKey: cmp.Or(key, "none"), HTTPClient: modelapi.StayingAtEndpoint(client),
		// Preview models and the -latest names exist only in v1beta.
		HTTPOptions: genai.HTTPOptions{BaseURL: cmp.Or(baseURL, officialURL), APIVersion: "v1beta"},
	})
	if err != nil {
		return nil, err
	}
	dialect := modelapi.NewDialect("default", "pattern", "minLength", "maxLength", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "uniqueItems")
	return modelapi.Lenient(&provider{sdk.Models.GenerateContent, sdk.Models.GenerateContentStream, dialect}), nil
}

func (p *provider) Generate(ctx context.Context, r port.Request, onText func(string)) (port.Reply, error) {
	a := answer{onText: onText}
	if onText == nil {
		response, err := p.whole(ctx, r.Model, contentsOf(r.Messages), p.config(r))
		if err != nil {
			return port.Reply{}, failure(err)
		}
		a.add(response)
		a.finish = cmp.Or(a.finish, genai.FinishReasonStop)
		return a.reply()
	}
	for response, err := range p.streamed(ctx, r.Model, contentsOf(r.Messages), p.config(r)) {
		if err != nil {
			return port.Reply{Usage: a.usage}, failure(err)
		}
		a.add(response)
	}
	return a.reply()
}

func failure(err error) error {
	if _, unreachable := errors.AsType[net.Error](err); unreachable || errors.Is(err, context.Canceled) {
		return err
	}
	refused, ok := errors.AsType[genai.APIError](err)
	if !ok {
		return modelapi.ErrSevered // the SDK's own error would quote the reply in the log
	}
	refusal := modelapi.Refusal{Status: refused.Code, Message: refused.Message}
	for _, detail := range refused.Details {
		if delay, ok := detail["retryDelay"].(string); ok {
			refusal.RetryAfter, _ = time.ParseDuration(delay) // if malformed, it is as if not given
		}
	}
	return refusal.Failure()
}

// answer is a reply as it is put together.
type answer struct {
	onText func(string)
	text   strings.Builder
	calls  []engines.ToolCall
	// signatures has an entry for each call, and is the message's Opaque.
	signatures [][]byte
	finish     genai.FinishReason
	usage      port.Usage
}

func (a *answer) add(response *genai.GenerateContentResponse) {
	if u := response.UsageMetadata; u != nil {
		a.usage = port.Usage{
			Input: int64(u.PromptTokenCount + u.ToolUsePromptTokenCount), Cached: int64(u.CachedContentTokenCount),
			Output: int64(u.CandidatesTokenCount + u.ThoughtsTokenCount),
		}
	}
	if feedback := response.PromptFeedback; feedback != nil && feedback.BlockReason != "" {
		a.finish = genai.FinishReasonSafety
	}
	for _, candidate := range response.Candidates {
		candidate = cmp.Or(candidate, new(genai.Candidate)) // a proxy may send null
		if a.finish = cmp.Or(candidate.FinishReason, a.finish); candidate.Content != nil {
			for _, part := range candidate.Content.Parts {
				a.extend(cmp.Or(part, new(genai.Part)))
			}
		}
	}
}

func (a *answer) extend(part *genai.Part) {
	switch call := part.FunctionCall; {
	case call != nil:
		args := "{}"
		if call.Args != nil {
			args = string(codec.Encode(call.Args))
		}
		a.calls = append(a.calls, engines.ToolCall{ID: cmp.Or(call.ID, modelapi.NewCallID()), Name: call.Name, Args: args})
		a.signatures = append(a.signatures, part.ThoughtSignature)
	case part.Text != "" && !part.Thought:
		if a.text.WriteString(part.Text); a.onText != nil {
			a.onText(part.Text)
		}
	}
}

func (a *answer) reply() (port.Reply, error) {
	reply := port.Reply{Message: engines.Message{Role: engines.Assistant, Text: a.text.String(), Calls: a.calls}, Usage: a.usage}
	if a.calls != nil {
		reply.Message.Opaque = &engines.Opaque{Data: codec.Encode(a.signatures)}
	}
	switch a.finish {
	case genai.FinishReasonStop:
	case "":
		return reply, modelapi.ErrSevered
	case genai.FinishReasonMaxTokens, genai.FinishReasonContinuation:
		reply.Finish = port.CutOff
	case genai.FinishReasonMalformedFunctionCall, genai.FinishReasonMalformedResponse, genai.FinishReasonUnexpectedToolCall,
		genai.FinishReasonTooManyToolCalls, genai.FinishReasonMissingThoughtSignature, genai.FinishReasonOther:
		return reply, &port.Failure{Reason: "its reply was unusable (" + string(a.finish) + ")"}
	default:
		reply.Finish = port.Blocked
	}
	return reply, nil
}
