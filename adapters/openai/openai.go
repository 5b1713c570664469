// Package openai speaks Chat Completions: to OpenAI, and to the many servers
// that imitate it.
//
// Of the SDK it takes only the reader of streams. The SDK's types cost many times
// as much to encode, and its client would be a fifth of the program.
package openai

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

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
	address, key string
	client       *http.Client
	dialect      *modelapi.Dialect
	// newLimit says that the server wants max_completion_tokens. Imitations may
	// ignore that name, which would leave a reply unbounded.
	newLimit atomic.Bool
}

// New returns an endpoint. An empty URL is OpenAI's, and the key may be empty.
func New(baseURL, key string, client *http.Client) port.Provider {
	baseURL = cmp.Or(baseURL, officialURL)
	address, _ := url.JoinPath(baseURL, "chat/completions") // a bad one fails each call
	p := &provider{address: address, key: key, client: modelapi.StayingAtEndpoint(client), dialect: modelapi.NewDialect()}
	p.newLimit.Store(strings.HasPrefix(baseURL, officialURL))
	return modelapi.Lenient(p)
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
		return port.Reply{}, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return port.Reply{}, modelapi.Failure(response, nil)
	}
	a := answer{onText: onText}
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		err = a.readStream(response)
	} else {
		err = a.readWhole(response)
	}
	return a.reply(), err
}

func (p *provider) post(ctx context.Context, body []byte) (*http.Response, error) {
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, p.address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if r.Header.Set("Content-Type", "application/json"); p.key != "" {
		r.Header.Set("Authorization", "Bearer "+p.key)
	}
	return p.client.Do(r)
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
