// Package openai speaks Chat Completions: to OpenAI, and to the many servers
// that imitate it.
//
// The SDK makes the request and splits the stream. The bodies are this package's
// own types, which cost a fraction of the SDK's to encode and decode.
package openai

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/segmentio/encoding/json"

	"towel/adapters/modelapi"
	"towel/bot/port"
)

const (
	officialURL = "https://api.openai.com/v1"
	mostBytes   = 16 << 20
)

type provider struct {
	// post hides the SDK's client from reflection, so that the linker can drop
	// its other services.
	post    func(ctx context.Context, body []byte) (*http.Response, error)
	dialect *modelapi.Dialect
	// newLimit says that the server wants max_completion_tokens. Imitations may
	// ignore that name, which would leave a reply unbounded.
	newLimit atomic.Bool
}

// New returns an endpoint. An empty URL is OpenAI's, and the key may be empty.
func New(baseURL, key string, client *http.Client) port.Provider {
	baseURL = cmp.Or(baseURL, officialURL)
	direct := *client
	direct.Transport = inOnePiece{cmp.Or(client.Transport, http.DefaultTransport)}
	// Not sdk.NewClient, which would send the environment's key and headers to any URL.
	api := sdk.Client{Options: []option.RequestOption{
		option.WithBaseURL(baseURL), option.WithAPIKey(key), option.WithHTTPClient(&direct), option.WithMaxRetries(0),
	}}
	p := &provider{dialect: modelapi.NewDialect(), post: func(ctx context.Context, body []byte) (response *http.Response, err error) {
		err = api.Post(ctx, "chat/completions", body, &response)
		return response, err
	}}
	p.newLimit.Store(strings.HasPrefix(baseURL, officialURL))
	return modelapi.Lenient(p)
}

// inOnePiece takes the SDK's wrapper off a body. Unless net/http can see that a
// body is in memory, it sends the header ahead in a packet of its own.
type inOnePiece struct{ http.RoundTripper }

func (t inOnePiece) RoundTrip(r *http.Request) (_ *http.Response, err error) {
	bare := *r
	if r.Body != nil && r.GetBody != nil {
		defer r.Body.Close()
		if bare.Body, err = r.GetBody(); err != nil {
			return nil, err
		}
	}
	return t.RoundTripper.RoundTrip(&bare)
}

func (p *provider) Generate(ctx context.Context, r port.Request, onText func(string)) (port.Reply, error) {
	request := p.request(r, onText != nil)
	reply, err := p.complete(ctx, request, onText)
	if refusal := modelapi.BadRequest(err); refusal != nil && request.MaxTokens > 0 && refusal.Mentions("max_completion_tokens") {
		p.newLimit.Store(true)
		return p.Generate(ctx, r, onText)
	}
	return reply, err
}

func (p *provider) complete(ctx context.Context, r request, onText func(string)) (port.Reply, error) {
	body, err := json.Append(make([]byte, 0, r.size()), &r, json.TrustRawMessage)
	if err != nil {
		return port.Reply{}, err
	}
	response, err := p.post(ctx, body)
	if err != nil {
		return port.Reply{}, modelapi.Failure(response, err)
	}
	defer response.Body.Close()
	a := answer{onText: onText}
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		err = a.readStream(response)
	} else {
		err = a.readWhole(response)
	}
	return a.reply(), err
}

func (a *answer) readWhole(response *http.Response) error {
	body, err := io.ReadAll(io.LimitReader(response.Body, mostBytes))
	if err != nil {
		return err
	}
	return a.add(body)
}

// readStream reads past [DONE] to the end, so that the connection is used again.
func (a *answer) readStream(response *http.Response) error {
	events, done := ssestream.NewDecoder(response), false
	for events.Next() {
		if data := events.Event().Data; bytes.HasPrefix(data, []byte("[DONE]")) {
			done = true
		} else if err := a.add(data); err != nil {
			return err
		}
	}
	if done || a.finish != "" {
		return nil
	}
	return cmp.Or[error](events.Err(), modelapi.ErrSevered)
}
