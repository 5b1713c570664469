package discord

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/bot/port"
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
