// Package modelapi is what the adapters of model providers have in common:
// reading refusals, fitting schemas, and doing without what a server lacks.
package modelapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"towel/bot/port"
)

// ErrSevered is a stream that ended before the model had finished.
var ErrSevered = &port.Failure{Reason: "its reply broke off"}

// Refusal is a provider's error. It is the Cause of a port.Failure.
type Refusal struct {
	Status int
	// Message may quote the request, so Error leaves it out.
	Message    string
	RetryAfter time.Duration
}

func (r *Refusal) Error() string { return "HTTP " + strconv.Itoa(r.Status) }

// Mentions reports whether the message holds any of some lower-case phrases.
func (r *Refusal) Mentions(phrases ...string) bool {
	message := strings.ToLower(r.Message)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
}

// Failure says what the refusal means. Providers agree on statuses, but tell
// some cases apart only in words.
func (r *Refusal) Failure() *port.Failure {
	f := &port.Failure{Kind: port.Permanent, RetryAfter: r.RetryAfter, Cause: r}
	switch {
	case r.Status == http.StatusUnauthorized || r.Mentions("api key not valid", "api key expired"):
		f.Reason = "the provider does not accept the API key; an operator must replace it"
	case r.Status == http.StatusForbidden:
		f.Reason = "the API key may not use this model; an operator must check its permissions"
	case r.Status == http.StatusPaymentRequired || r.Mentions("insufficient_quota", "credit balance"):
		f.Reason = "the account with the provider has no credit left; an operator must add some"
	case r.Status == http.StatusNotFound:
		f.Reason = "the endpoint knows no such model (HTTP 404); an operator must check its name and the base URL"
	case r.Status == http.StatusTooManyRequests:
		f.Kind, f.Reason = port.RateLimited, "the provider is limiting the rate of requests (HTTP 429)"
	case r.Status == http.StatusRequestEntityTooLarge ||
		r.Mentions("context length", "context_length", "context window", "context size", "context limit", "prompt is too long", "input token count"):
		f.Kind, f.Reason = port.TooLong, "the request does not fit its context window; send less text, or start a new thread"
	case r.Status >= 500 || r.Status == http.StatusRequestTimeout || r.Status == http.StatusConflict:
		f.Kind, f.Reason = port.Passing, fmt.Sprintf("the provider is overloaded or has a fault (HTTP %d)", r.Status)
	default:
		f.Reason = fmt.Sprintf("the provider refused the request (HTTP %d: %.300s)", r.Status, strings.Join(strings.Fields(r.Message), " "))
	}
	return f
}

// Failure explains the error of a request, whose response may be nil.
func Failure(response *http.Response, err error) error {
	if response == nil || response.StatusCode < 400 {
		return err
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // the status says enough without it
	return (&Refusal{response.StatusCode, messageIn(body), retryAfter(response.Header)}).Failure()
}

// InStream explains an error that came as an event, after the status was sent.
func InStream(event []byte) error {
	return (&Refusal{Status: http.StatusBadGateway, Message: messageIn(event)}).Failure()
}

func messageIn(body []byte) string {
	var envelope struct {
		Error struct{ Message, Type string }
	}
	_ = json.Unmarshal(body, &envelope) // proxies and local servers have shapes of their own
	if envelope.Error.Type == "insufficient_quota" {
		return envelope.Error.Type
	}
	return cmp.Or(envelope.Error.Message, string(body))
}

// retryAfter returns how long a response asks its client to wait, or 0.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if at, err := http.ParseTime(value); err == nil {
		return max(time.Until(at), 0)
	}
	wait, _ := time.ParseDuration(value + "s")
	return max(wait, 0)
}
