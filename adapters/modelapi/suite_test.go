package modelapi_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"towel/adapters/anthropic"
	"towel/adapters/gemini"
	"towel/adapters/openai"
	"towel/bot/port"
	"towel/engines"
	"towel/internal/codec"
	"towel/internal/fakemodel"
	"towel/recipes"
)

var (
	png    = []byte("\x89PNG\r\n\x1a\npixels")
	pdf    = []byte("%PDF-1.7 pages")
	lookUp = port.ToolSpec{Name: "look_up", Description: "Looks up.", Schema: json.RawMessage(`{"type":"object","properties":{"key":{"type":"string"}}}`)}
)

// endpoint is a real adapter, with its SDK, before the fake of its service.
type endpoint struct {
	*testing.T
	*fakemodel.Server
	kind     string
	streamed bool
	provider port.Provider
}

// forEach runs a test against each provider, streamed and not.
func forEach(t *testing.T, test func(e *endpoint)) {
	for _, kind := range []string{"openai", "gemini", "anthropic"} {
		for mode, streamed := range map[string]bool{"whole": false, "streamed": true} {
			t.Run(kind+"/"+mode, func(t *testing.T) {
				e := &endpoint{T: t, Server: fakemodel.New(t), kind: kind, streamed: streamed}
				e.connect(e.URL(kind), fakemodel.Key)
				test(e)
			})
		}
	}
}

func (e *endpoint) connect(url, key string) {
	var err error
	switch e.kind {
	case "openai":
		e.provider = openai.New(url, key, http.DefaultClient)
	case "anthropic":
		e.provider = anthropic.New(url, key, http.DefaultClient)
	default:
		e.provider, err = gemini.New(url, key, http.DefaultClient)
	}
	require.NoError(e, err)
}

// standIn connects to a server that is no model.
func (e *endpoint) standIn(key string, handle http.HandlerFunc) {
	server := httptest.NewServer(handle)
	e.Cleanup(server.Close)
	e.connect(server.URL, key)
}

func ask(messages ...engines.Message) port.Request {
	messages = append([]engines.Message{engines.UserText("Hello")}, messages...)
	return port.Request{Model: "fake", System: "Be brief.", Messages: messages, Sampling: recipes.Sampling{MaxTokens: 32_000}}
}

func (e *endpoint) try(ctx context.Context, r port.Request) (port.Reply, error) {
	if !e.streamed {
		return e.provider.Generate(ctx, r, nil)
	}
	var shown strings.Builder
	reply, err := e.provider.Generate(ctx, r, func(piece string) { shown.WriteString(piece) })
	if err == nil {
		require.Equal(e, reply.Message.Text, shown.String())
	}
	return reply, err
}

func (e *endpoint) generate(r port.Request) port.Reply {
	reply, err := e.try(e.Context(), r)
	require.NoError(e, err)
	return reply
}

func (e *endpoint) failure() *port.Failure {
	_, err := e.try(e.Context(), ask())
	require.Error(e, err)
	return port.FailureOf(err)
}

func (e *endpoint) last() fakemodel.Request { return e.Requests()[len(e.Requests())-1] }

func result(call engines.ToolCall, text string) engines.Message {
	return engines.Message{Role: engines.Tool, Answers: &engines.ToolCall{ID: call.ID, Name: call.Name}, Text: text}
}

func TestTextAndUsage(t *testing.T) {
	forEach(t, func(e *endpoint) {
		const text = "Grüße, <b>\"42\"</b> & 🎉\n\ndata: [DONE]"
		e.Script(fakemodel.Reply{Text: text, Usage: fakemodel.Usage{Input: 100, Cached: 60, Output: 21}})
		r := ask(engines.UserText(text))
		r.Temperature, r.TopP, r.Seed, r.StopSequences, r.Thinking = new(0.5), new(0.9), new(int64(7)), []string{"END"}, recipes.ThinkingLow
		require.Equal(e, port.Reply{
			Message: engines.Message{Role: engines.Assistant, Text: text}, Usage: port.Usage{Input: 100, Cached: 60, Output: 21},
		}, e.generate(r))
		require.Equal(e, "Be brief.\nHello\n"+text, e.last().Text())
		require.Equal(e, 32_000, e.last().MaxTokens)
		require.Equal(e, e.streamed, e.last().Stream)
	})
}

func TestSignedCallsGoBackUnchangedAfterBeingStored(t *testing.T) {
	forEach(t, func(e *endpoint) {
		e.Script(fakemodel.Reply{Text: "Looking.", Calls: []fakemodel.Call{{Name: "look_up", Args: `{"key":"a \"b\""}`}, {Name: "look_up"}}}, fakemodel.Reply{Text: "Found."})
		r := ask()
		r.Tools = []port.ToolSpec{lookUp}
		var stored engines.Message
		require.NoError(e, codec.Decode(codec.Encode(e.generate(r).Message), &stored))
		require.Len(e, stored.Calls, 2)
		require.JSONEq(e, `{"key":"a \"b\""}`, stored.Calls[0].Args)
		require.NotEqual(e, stored.Calls[0].ID, stored.Calls[1].ID)

		failed := result(stored.Calls[1], "")
		failed.Failed, r.ForbidTools = true, true
		r.Messages = append(r.Messages, stored, result(stored.Calls[0], "first"), failed, engines.UserText("Sum up."))
		require.Equal(e, "Found.", e.generate(r).Message.Text)
		sent := e.last()
		require.True(e, sent.ToolsForbidden)
		require.Equal(e, "Looking.", sent.Messages[1].Text)
		require.Equal(e, "first", sent.Messages[2].Text)
		require.Contains(e, string(sent.Body), fakemodel.Signature("fake", sent.Messages[1].Calls[0]))
	})
}

func TestAHistoryFromAnotherModelIsAccepted(t *testing.T) {
	forEach(t, func(e *endpoint) {
		call := engines.ToolCall{ID: "functions.look_up:0/" + strings.Repeat("x", 60), Name: "look_up", Args: `{"key": broken`}
		r := ask(engines.Message{Role: engines.Assistant, Calls: []engines.ToolCall{call}}, result(call, "not valid JSON"), engines.UserText(" "))
		r.Messages[0], r.Tools = engines.Message{Role: engines.Assistant, Text: "An earlier post."}, []port.ToolSpec{lookUp}
		e.generate(r)
		require.Contains(e, e.last().Text(), "not valid JSON")
	})
}

func TestASignatureThatIsNoLongerValidDoesNotEndTheConversation(t *testing.T) {
	forEach(t, func(e *endpoint) {
		e.Tolerate()
		e.Script(fakemodel.Reply{Calls: []fakemodel.Call{{Name: "look_up"}}}, fakemodel.Reply{Text: "Found."})
		signed := e.generate(ask()).Message
		r := ask(signed, result(signed.Calls[0], "first"))
		r.Model = "fake-successor"
		require.Equal(e, "Found.", e.generate(r).Message.Text)
		require.NotContains(e, string(e.last().Body), fakemodel.Signature("fake", fakemodel.Call{Name: "look_up"}))
	})
}

func TestAnUnexpectedRefusalIsPassedOnInTheProvidersWords(t *testing.T) {
	forEach(t, func(e *endpoint) {
		e.Tolerate()
		unanswered := engines.Message{Role: engines.Assistant, Calls: []engines.ToolCall{{ID: "1", Name: "look_up"}}}
		_, err := e.try(e.Context(), ask(unanswered, engines.UserText("Well?")))
		require.Regexp(e, "HTTP 400: .*(not followed by its result|as many function responses)", port.FailureOf(err).Reason)
	})
}

func TestBlockedAndCutOffAreToldFromComplete(t *testing.T) {
	forEach(t, func(e *endpoint) {
		e.Script(fakemodel.Reply{Blocked: true}, fakemodel.Reply{Text: "Half", CutOff: true}, fakemodel.Reply{})
		require.Equal(e, port.Blocked, e.generate(ask()).Finish)
		require.Equal(e, port.CutOff, e.generate(ask()).Finish)
		require.Empty(e, e.generate(ask()).Message.Text)
	})
}

func TestAStreamThatIsCutOffInsideACallIsNotTakenForBroken(t *testing.T) {
	forEach(t, func(e *endpoint) {
		if e.streamed && e.kind != "gemini" { // whose calls come in one piece
			e.Script(fakemodel.Reply{Text: "Looking.", Calls: []fakemodel.Call{{Name: "look_up", Args: `{"key":"a long`}}, CutOff: true})
			require.Equal(e, port.CutOff, e.generate(ask()).Finish)
		}
	})
}

func TestAReplyThatBreaksOffIsAPassingFailure(t *testing.T) {
	forEach(t, func(e *endpoint) {
		e.Script(fakemodel.Reply{Text: "Half an ans", Severed: true})
		require.Equal(e, port.Passing, e.failure().Kind)
	})
}

func TestRefusalsAreSortedAndNotRetried(t *testing.T) {
	refusals := []struct {
		reply fakemodel.Reply
		kind  port.FailureKind
	}{
		{fakemodel.Reply{Status: 429, RetryAfter: 7 * time.Second}, port.RateLimited},
		{fakemodel.Reply{Status: 500}, port.Passing},
		{fakemodel.Reply{Status: 529, Error: "Overloaded"}, port.Passing},
		{fakemodel.Reply{Status: 404}, port.Permanent},
		{fakemodel.Reply{Status: 400, Error: "Your credit balance is too low"}, port.Permanent},
		{fakemodel.Reply{Status: 400, Error: "This model's maximum context length is 8192 tokens"}, port.TooLong},
		{fakemodel.Reply{Status: 400, Error: "prompt is too long: 210000 tokens > 200000 maximum"}, port.TooLong},
		{fakemodel.Reply{Status: 400, Error: "The input token count (2000000) exceeds the maximum"}, port.TooLong},
	}
	forEach(t, func(e *endpoint) {
		for _, refusal := range refusals {
			e.Script(refusal.reply)
			failure := e.failure()
			require.Equal(e, refusal.kind, failure.Kind, failure.Reason)
			require.Equal(e, refusal.reply.RetryAfter, failure.RetryAfter)
		}
		require.Len(e, e.Requests(), len(refusals))
	})
}

func TestAProxysErrorPageIsSortedByItsStatus(t *testing.T) {
	forEach(t, func(e *endpoint) {
		e.standIn("", func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "<html>Nothing here</html>", http.StatusNotFound)
		})
		require.Contains(e, e.failure().Reason, "base URL")
	})
}

func TestAnErrorInMidStreamIsAPassingFailure(t *testing.T) {
	forEach(t, func(e *endpoint) {
		e.standIn("", func(w http.ResponseWriter, _ *http.Request) {
			if w.Header().Set("Content-Type", "text/event-stream"); e.kind == "anthropic" {
				fmt.Fprintln(w, "event: error")
			}
			fmt.Fprint(w, `data: {"type":"error","error":{"code":503,"type":"overloaded_error","message":"Overloaded"}}`+"\n\n")
		})
		e.streamed = true
		require.Contains(e, e.failure().Reason, "overloaded")
		require.Equal(e, port.Passing, e.failure().Kind)
	})
}

func TestNullsInAReplyArePassedOver(t *testing.T) {
	e := &endpoint{T: t, kind: "gemini"}
	e.standIn("", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"candidates": [null, {"content": {"parts": [null, {"text": "Seven."}]}, "finishReason": "STOP"}]}`)
	})
	require.Equal(t, "Seven.", e.generate(ask(engines.UserText("How many?"))).Message.Text)
}

func TestARedirectDoesNotTakeTheConversationToAnotherServer(t *testing.T) {
	forEach(t, func(e *endpoint) {
		other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { e.Error("the request went to another server") }))
		defer other.Close()
		e.standIn("secret", http.RedirectHandler(other.URL, http.StatusTemporaryRedirect).ServeHTTP)
		failure := e.failure()
		require.Equal(e, port.Permanent, failure.Kind)
		require.Contains(e, failure.Reason, "base URL")
	})
}

func TestAWrongKeyIsExplainedAndNotRepeated(t *testing.T) {
	forEach(t, func(e *endpoint) {
		e.connect(e.URL(e.kind), "wrong-secret")
		failure := e.failure()
		require.Equal(e, port.Permanent, failure.Kind)
		require.Contains(e, failure.Reason, "API key")
		require.NotContains(e, failure.Error(), "wrong-secret")
	})
}

func TestCredentialsInTheEnvironmentAreNotSent(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ORG_ID", "GEMINI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"} {
		t.Setenv(name, "ambient")
	}
	forEach(t, func(e *endpoint) {
		headers := make(chan http.Header, 1)
		e.standIn("", func(w http.ResponseWriter, r *http.Request) {
			headers <- r.Header
			w.WriteHeader(http.StatusUnauthorized)
		})
		require.Equal(e, port.Permanent, e.failure().Kind)
		require.NotContains(e, string(codec.Encode(<-headers)), "ambient")
	})
}

func TestCancellingEndsAHangingCall(t *testing.T) {
	forEach(t, func(e *endpoint) {
		ctx, cancel := context.WithCancel(e.Context())
		e.Handle(func(context.Context, fakemodel.Request) fakemodel.Reply {
			cancel()
			return fakemodel.Reply{Text: "Let me", Hang: true}
		})
		_, err := e.try(ctx, ask())
		require.ErrorIs(e, err, context.Canceled)
	})
}

func TestAwkwardToolSchemasAreAdaptedOrLeftOut(t *testing.T) {
	forEach(t, func(e *endpoint) {
		r := ask()
		for _, tool := range [][2]string{
			{"with_ref", `{"$schema":"x","properties":{"at":{"$ref":"#/$defs/point"}},"$defs":{"point":{"properties":{"x":{"const":1}}}}}`},
			{"recursive", `{"type":"object","properties":{"children":{"type":"array","items":{"$ref":"#"}}}}`},
			{"no_items", `{"type":"object","properties":{"list":{"type":"array"},"sha":{"type":"string","pattern":"^[0-9a-f]+$"}}}`},
			{"choice", `{"oneOf":[{"properties":{"id":{"type":"integer"}}},{"properties":{"name":{"type":"string"}}}]}`},
			{"no_schema", ``},
			{"ref_into_list", `{"properties":{"from":{"anyOf":[{"type":"string"},{"type":"null"}]},"to":{"$ref":"#/properties/from/anyOf/0"}}}`},
			{"ref_past_list", `{"properties":{"from":{"anyOf":[{"type":"string"}]},"to":{"$ref":"#/properties/from/anyOf/1"}}}`},
			{"not_an_object", `{"type":"string"}`},
			{"remote", `{"$ref":"https://schemas.example/x.json"}`},
			{"bad name", `{}`},
		} {
			r.Tools = append(r.Tools, port.ToolSpec{Name: tool[0], Schema: json.RawMessage(tool[1])})
		}
		e.generate(r)
		schemas := e.last().ToolSchemas
		require.Equal(e, []string{"with_ref", "recursive", "no_items", "choice", "no_schema", "ref_into_list"}, e.last().Tools)
		require.JSONEq(e, `{"type":"object","properties":{"at":{"properties":{"x":{"enum":[1]}}}}}`, string(schemas["with_ref"]))
		require.JSONEq(e, `{"type":"object","properties":{"id":{"type":"integer"},"name":{"type":"string"}}}`, string(schemas["choice"]))
		require.Contains(e, string(schemas["ref_into_list"]), `"to":{"type":"string"}`)
		require.Contains(e, string(schemas["no_items"]), "^[0-9a-f]+$")
	})
}

func TestOutputIsConstrainedUnlessPartOfItIsFree(t *testing.T) {
	forEach(t, func(e *endpoint) {
		r := ask()
		for _, required := range []string{`["score"]`, `[]`} {
			r.Schema = json.RawMessage(`{"type":"object","properties":{"score":{"type":"number","maximum":1}},"required":` + required + `}`)
			e.generate(r)
			require.Contains(e, string(e.last().Schema), "(maximum: 1)")
		}
		r.Schema = json.RawMessage(`{"type":"object","properties":{"params":{"type":"object"}}}`)
		e.generate(r)
		require.Nil(e, e.last().Schema)
	})
}

func TestAServerWithoutConstrainedOutputIsAskedWithoutFromThenOn(t *testing.T) {
	forEach(t, func(e *endpoint) {
		e.Handle(func(_ context.Context, r fakemodel.Request) fakemodel.Reply {
			if r.Schema != nil {
				return fakemodel.Reply{Status: 400, Error: "json_schema is not supported"}
			}
			return fakemodel.Reply{Text: `{"ok":true}`}
		})
		r := ask()
		r.Schema = json.RawMessage(`{"type":"object","properties":{"ok":{"type":"boolean"}}}`)
		require.Equal(e, `{"ok":true}`, e.generate(r).Message.Text)
		e.generate(r)
		require.Len(e, e.Requests(), 3)
	})
}

func TestFilesArriveOrTheModelIsToldThatTheyCannot(t *testing.T) {
	forEach(t, func(e *endpoint) {
		r := ask()
		r.Messages[0].Files = []engines.File{{Name: "graph.png", MIME: "image/png", Data: png}, {Name: "report.pdf", MIME: "application/pdf", Data: pdf}}
		e.Script(fakemodel.Reply{Status: 400, Error: "This model does not support image input"}, fakemodel.Reply{Text: "I can't see it."})
		e.generate(r)
		require.Equal(e, []fakemodel.File{{MIME: "image/png", Data: png}, {MIME: "application/pdf", Data: pdf}}, e.Requests()[0].Last().Files)
		require.Empty(e, e.last().Last().Files)
		require.Contains(e, e.last().Text(), `"graph.png" is left out`)
		require.Len(e, r.Messages[0].Files, 2, "the caller's request must stay whole for a fallback model")
	})
}

func TestTheSameRequestIsTheSameBytes(t *testing.T) {
	forEach(t, func(e *endpoint) {
		r := ask()
		r.Tools = []port.ToolSpec{{Name: "many", Schema: json.RawMessage(`{"properties":{"a":{},"b":{},"c":{},"d":{"default":1,"pattern":"x"}}}`)}}
		for range 5 {
			e.connect(e.URL(e.kind), fakemodel.Key)
			e.generate(r)
			require.Equal(e, string(e.Requests()[0].Body), string(e.last().Body))
		}
		if e.kind == "anthropic" {
			require.Equal(e, 2, strings.Count(string(e.last().Body), "cache_control"), "after the system prompt, and at the end")
		}
	})
}
