package discord

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"towel/bot/port"
	"towel/internal/wait"
)

func TestAnswersFromDiscordsEdge(t *testing.T) {
	for name, c := range map[string]struct {
		status int
		body   string
		kind   port.FailureKind
		// requests is how many of two posts to different channels go out.
		requests int64
	}{
		"a bad gateway is not tried again": {http.StatusBadGateway, "<html>", port.Passing, 2},
		"a route's limit holds that route": {http.StatusTooManyRequests, `{"retry_after": 600.5}`, port.RateLimited, 2},
		"the global limit holds all":       {http.StatusTooManyRequests, `{"retry_after": 600.5, "global": true}`, port.RateLimited, 1},
		"a ban by the proxy holds all":     {http.StatusTooManyRequests, "error code: 1015", port.RateLimited, 1},
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int64
			edge := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				requests.Add(1)
				w.Header().Set("Retry-After", "601")
				w.WriteHeader(c.status)
				fmt.Fprint(w, c.body)
			}))
			defer edge.Close()
			api, err := newREST(Config{APIURL: edge.URL, HTTPClient: edge.Client()})
			require.NoError(t, err)
			for _, path := range []string{"/channels/1/messages", "/channels/2/messages"} {
				err := api.do(t.Context(), http.MethodPost, path, payload{}, nil)
				require.Error(t, err)
				require.Equal(t, c.kind, port.FailureOf(err).Kind)
				require.NotContains(t, err.Error(), c.body)
			}
			require.Equal(t, c.requests, requests.Load())
		})
	}
}

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) { return t(r) }

func TestAQueuedRequestIsNeverLeftInDoubt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api, err := newREST(Config{HTTPClient: &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
			if !wait.For(r.Context(), 5*time.Second) {
				return nil, r.Context().Err()
			}
			return &http.Response{StatusCode: http.StatusNoContent, Body: http.NoBody}, nil
		})}})
		require.NoError(t, err)
		var posting sync.WaitGroup
		for range 1500 {
			posting.Go(func() {
				if err := api.do(t.Context(), http.MethodPost, "/channels/1/messages", nil, nil); err != nil {
					assert.Equal(t, port.RateLimited, port.FailureOf(err).Kind)
				}
			})
		}
		posting.Wait()
	})
}
