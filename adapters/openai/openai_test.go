package openai_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/adapters/openai"
	"towel/bot/port"
	"towel/engines"
	"towel/internal/fakemodel"
	"towel/recipes"
)

var hello = port.Request{Model: "o9", Messages: []engines.Message{engines.UserText("Hello")}, Sampling: recipes.Sampling{MaxTokens: 100}}

// canned is a server that always sends the same body, with no network between.
type canned struct{ contentType, body string }

func (c canned) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {c.contentType}}, Body: io.NopCloser(strings.NewReader(c.body))}, nil
}

func (c canned) provider() port.Provider {
	return openai.New("http://models.example/v1", "", &http.Client{Transport: c})
}

func events(data ...string) canned {
	return canned{"text/event-stream", "data: " + strings.Join(data, "\n\ndata: ") + "\n\n"}
}

func TestAReasoningModelGetsWhatItTakes(t *testing.T) {
	server := fakemodel.New(t)
	server.Tolerate()
	r := hello
	r.Temperature = new(0.2)
	_, err := openai.New(server.URL("openai"), fakemodel.Key, http.DefaultClient).Generate(t.Context(), r, nil)
	require.NoError(t, err)
	require.JSONEq(t, `{"model":"o9","messages":[{"role":"user","content":"Hello"}],"max_completion_tokens":100}`, string(server.Requests()[0].Body))
}

func TestCallsAreToldApartWhenTheServerNumbersThemAlike(t *testing.T) {
	const call = `{"choices":[{"delta":{"tool_calls":[{"index":0,"id":%q,"function":{"name":"count","arguments":%q}}]}}]}`
	server := events(fmt.Sprintf(call, "a", "{}"), fmt.Sprintf(call, "b", `{"n"`), fmt.Sprintf(call, "", ":1}"), `{"choices":null}`, "[DONE]")
	reply, err := server.provider().Generate(t.Context(), hello, func(string) {})
	require.NoError(t, err)
	require.Equal(t, []engines.ToolCall{{ID: "a", Name: "count", Args: "{}"}, {ID: "b", Name: "count", Args: `{"n":1}`}}, reply.Message.Calls)
}

func TestAFailureWithStatus200IsAFailure(t *testing.T) {
	for _, server := range []canned{
		events(`{"choices":[{"delta":{"content":"Half"}}]}`, `{"error":{"message":"upstream gone"}}`, "[DONE]"),
		{"application/json", `{"error":"upstream gone"}`},
		{"text/html", "<html>Sign in</html>"},
	} {
		_, err := server.provider().Generate(t.Context(), hello, func(string) {})
		require.Error(t, err, server.body)
	}
}

func TestARedirectWithinTheEndpointIsFollowed(t *testing.T) {
	routes := http.NewServeMux()
	routes.Handle("/moved/", http.RedirectHandler("/here", http.StatusTemporaryRedirect))
	routes.HandleFunc("POST /here", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"choices":[{"message":{"content":"Hi"}}]}`)
	})
	endpoint := httptest.NewServer(routes)
	defer endpoint.Close()

	reply, err := openai.New(endpoint.URL+"/moved/", "", http.DefaultClient).Generate(t.Context(), hello, nil)
	require.NoError(t, err)
	require.Equal(t, "Hi", reply.Message.Text)
}

// BenchmarkTurn is a conversation's turn: 16 tools, and a reply of 1 KB in ten chunks.
func BenchmarkTurn(b *testing.B) {
	const chunk = `{"id":"c","object":"chat.completion.chunk","choices":[{"index":0,"delta":{"content":%q},"finish_reason":null}]}`
	var chunks []string
	r := hello
	for i := range 16 {
		schema := json.RawMessage(`{"type":"object","properties":{"run":{"type":"string"},"text":{"type":"string"}},"required":["run"]}`)
		r.Tools = append(r.Tools, port.ToolSpec{Name: fmt.Sprint("tool", i), Description: "Sends a follow-up to a run that has answered.", Schema: schema})
		chunks = append(chunks, fmt.Sprintf(chunk, strings.Repeat("plain words of it ", 6)))
	}
	r.System = strings.Repeat("Answer small things yourself. ", 30)
	provider := events(append(chunks[:10], "[DONE]")...).provider()
	b.ReportAllocs()
	for b.Loop() {
		if _, err := provider.Generate(b.Context(), r, func(string) {}); err != nil {
			b.Fatal(err)
		}
	}
}
