package modelapi

import (
	"net/http"

	"towel/bot/port"
)

const mostRedirects = 5

// StayingAtEndpoint returns a client that lets no redirect take a conversation,
// or the key, to another server.
func StayingAtEndpoint(client *http.Client) *http.Client {
	staying := *client
	staying.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if first := via[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(via) > mostRedirects {
			return &port.Failure{Kind: port.Permanent, Reason: "the endpoint redirects elsewhere; an operator must check the base URL"}
		}
		return nil
	}
	return &staying
}
