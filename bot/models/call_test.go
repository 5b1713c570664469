package models_test

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"towel/bot/budget"
	"towel/bot/models"
	"towel/bot/port"
	"towel/bot/session"
	"towel/bot/sim"
	"towel/bot/sim/simtest"
	"towel/engines"
	"towel/engines/ford"
	"towel/store"
)

// turn is what a provider does with one request.
type turn struct {
	port.Reply
	err   error
	hangs bool
}

func says(text string) turn {
	return turn{Reply: port.Reply{Message: engines.Message{Role: engines.Assistant, Text: text}, Usage: port.Usage{Input: 100, Output: 10}}}
}

func (t turn) ending(finish port.FinishReason) turn {
	t.Finish = finish
	return t
}

func fails(kind port.FailureKind, wait time.Duration) turn {
	return turn{err: &port.Failure{Kind: kind, Reason: "it failed", RetryAfter: wait}}
}

// provider plays its turns in order, and then repeats the last.
type provider struct {
	turns    []turn
	requests []port.Request
}

func (p *provider) Generate(ctx context.Context, r port.Request, _ func(string)) (port.Reply, error) {
	next := p.turns[min(len(p.requests), len(p.turns)-1)]
	if p.requests = append(p.requests, r); next.hangs {
		<-ctx.Done()
		return port.Reply{}, ctx.Err()
	}
	return next.Reply, next.err
}

type files struct {
	store.Reader
	byName map[string]string
}

func (f files) Get(_ context.Context, key store.Key) ([]byte, error) {
	return []byte(f.byName[key.Name]), nil
}

// scene is a worker's first model call, under a fake clock.
type scene struct {
	config, recipe string
	params         map[string]any
	turns          []turn
	files          map[string]string
	// adjust changes the call before it is made.
	adjust func(*session.Session, *session.Work)

	session.Outcome
	provider
	estimate session.Spend
	took     time.Duration
}

func (c *scene) play(t *testing.T) *scene {
	synctest.Test(t, func(t *testing.T) {
		c.provider.turns = c.turns
		catalog, err := catalogOf(t, cmp.Or(c.config, "default: openai:main"), "OPENAI_API_KEY=k",
			func(string, string, *http.Client) (port.Provider, error) { return &c.provider, nil })
		require.NoError(t, err)
		caller := &models.Caller{
			Catalog: catalog, Ledger: budget.NewLedger(budget.Config{Unlimited: true}, nil), Log: slog.New(slog.DiscardHandler),
			Files: files{byName: c.files}, Tools: func(*session.Session, *session.Process) []port.ToolSpec { return nil },
		}
		thread := c.start(t)
		s, w := thread.Session(), thread.Calls()[0]
		for name, content := range c.files { // the estimate is made in the step that brings them
			s.Write(store.Batch{Put: []store.Record{{Key: store.Key{Scope: s.ID, Name: name}, Value: []byte(content)}}})
		}
		if c.adjust != nil {
			c.adjust(s, w)
		}
		began := time.Now()
		c.estimate = caller.Estimate(s, w)
		c.Outcome = caller.Prepare(s, w)(t.Context(), nil)
		c.took = time.Since(began)
	})
	return c
}

func (c *scene) start(t *testing.T) *sim.Sim {
	thread := simtest.New(engines.NewRegistry(ford.Engine), fstest.MapFS{"recipes/worker.yaml": {Data: []byte("engine: ford\n" + c.recipe)}})
	if c.params == nil {
		c.params = map[string]any{}
	}
	c.params["goal"] = "Count the towels."
	require.NoError(t, thread.Start("worker", c.params))
	return thread
}

func (c *scene) reply(t *testing.T) engines.ModelReplied {
	require.IsType(t, engines.ModelReplied{}, c.Event, c.Event)
	return c.Event.(engines.ModelReplied)
}

func (c *scene) failure(t *testing.T) engines.ModelFailed {
	require.IsType(t, engines.ModelFailed{}, c.Event)
	return c.Event.(engines.ModelFailed)
}

func (c *scene) asked() (names []string) {
	for _, r := range c.requests {
		names = append(names, r.Model)
	}
	return names
}

func TestFailuresAreRetriedWithinBoundsAndExplained(t *testing.T) {
	for name, c := range map[string]struct {
		turn     turn
		attempts int
		want     string
	}{
		"a fault":       {fails(port.Passing, 0), 3, "in 3 attempts: it failed. That often passes"},
		"a rate limit":  {fails(port.RateLimited, 20*time.Second), 3, "It asks to wait 20s."},
		"a long wait":   {fails(port.RateLimited, time.Hour), 1, "It asks to wait 1h0m0s."},
		"a refusal":     {fails(port.Permanent, 0), 1, "The model openai:main gave no answer: it failed."},
		"silence":       {turn{hangs: true}, 3, "longer than 5m0s"},
		"a blank reply": {says(" \n"), 3, "its reply was empty"},
		"a block":       {says("Sure, here").ending(port.Blocked), 1, "blocked"},
		"a cut":         {says("Step one, ").ending(port.CutOff), 1, "cut off at 8192 tokens; ask for less, or raise maxTokens"},
	} {
		t.Run(name, func(t *testing.T) {
			s := (&scene{turns: []turn{c.turn}}).play(t)
			require.Contains(t, s.failure(t).Reason, c.want)
			require.Len(t, s.requests, c.attempts)
		})
	}
}

func TestRetryAfterIsObeyed(t *testing.T) {
	s := (&scene{turns: []turn{fails(port.RateLimited, 42*time.Second), says("Seven.")}}).play(t)
	require.Equal(t, "Seven.", s.reply(t).Message.Text)
	require.Equal(t, 42*time.Second, s.took)
}

func TestAChainMovesOnInsteadOfWaiting(t *testing.T) {
	s := (&scene{config: "default: openai:a, openai:b, openai:c", turns: []turn{fails(port.RateLimited, 42*time.Second), fails(port.TooLong, 0), says("Seven.")}}).play(t)
	require.Equal(t, "Seven.", s.reply(t).Message.Text)
	require.Equal(t, []string{"a", "b", "c"}, s.asked())
	require.Zero(t, s.took)
}

func TestTooLongAnywhereInAChainAsksForCompaction(t *testing.T) {
	s := (&scene{config: "default: openai:a, openai:b", turns: []turn{fails(port.TooLong, 0), fails(port.Permanent, 0)}}).play(t)
	require.True(t, s.failure(t).TooLong)
	require.Regexp(t, `(?s)openai:a.*openai:b`, s.failure(t).Reason)
}

func TestAConversationGetsACutAnswerMarkedAsSuch(t *testing.T) {
	inConversation := func(s *session.Session, w *session.Work) { s.Run(w.Run).Turn = true }
	s := (&scene{turns: []turn{says("Step one, ").ending(port.CutOff)}, adjust: inConversation}).play(t)
	require.Regexp(t, `(?s)^Step one, .*cut off`, s.reply(t).Message.Text)
}

func TestCallsThatWereForbiddenAreDropped(t *testing.T) {
	stubborn := says("Seven so far.")
	stubborn.Message.Calls = []engines.ToolCall{{ID: "1", Name: "count"}}
	s := (&scene{turns: []turn{stubborn}, adjust: func(_ *session.Session, w *session.Work) { w.Model.Tools = engines.ToolsDescribed }}).play(t)
	require.Empty(t, s.reply(t).Message.Calls)
}

func TestCrowdedAtNineTenthsOfTheWindow(t *testing.T) {
	for window, crowded := range map[string]bool{"122": true, "123": false} {
		s := (&scene{config: "default: openai:a\ncontextWindows: {'openai:a': " + window + "}", turns: []turn{says("Seven.")}}).play(t)
		require.Equal(t, crowded, s.reply(t).Crowded)
	}
}

func TestEveryAttemptIsPaidFor(t *testing.T) {
	cached := says("Seven.")
	cached.Usage.Cached = 50
	s := (&scene{
		config: "default: openai:free, openai:paid\nprices: {'openai:paid': {input: 2000, output: 10000, cached: 200}}",
		turns:  []turn{says(""), says(""), says(""), cached},
	}).play(t)
	require.Equal(t, session.Spend{USD: 0.21, Tokens: 440, Unpriced: 330}, s.Spent)
	require.Greater(t, s.estimate.USD, 81.92, "the whole of maxTokens, at the dearer model's price")
	require.Greater(t, s.estimate.Unpriced, int64(8192))
}

func TestACallWithNoCountIsNotFree(t *testing.T) {
	uncounted := says("Seven.")
	uncounted.Usage = port.Usage{}
	require.Positive(t, (&scene{turns: []turn{uncounted}}).play(t).Spent.Unpriced)
	require.Positive(t, (&scene{turns: []turn{{hangs: true}}}).play(t).Spent.Unpriced)
}

func TestRetriesEndWithTheReservation(t *testing.T) {
	reserve := func(_ *session.Session, w *session.Work) { w.Reserved = session.Spend{Tokens: 110, Unpriced: 110} }
	require.Len(t, (&scene{turns: []turn{says("")}, adjust: reserve}).play(t).requests, 1)
}

func TestACallerChoosesOnlyAmongModelsOnOffer(t *testing.T) {
	const config = "default: openai:main\naliases: {deep: 'openai:big'}\nprices: {'openai:priced': {input: 1, output: 1}}"
	choosing := func(model, recipe string) *scene {
		return (&scene{config: config, recipe: recipe, params: map[string]any{"model": model}, turns: []turn{says("Seven.")}}).play(t)
	}
	require.Equal(t, []string{"big"}, choosing("deep", "").asked())
	require.Equal(t, []string{"priced"}, choosing("openai:priced", "").asked())
	require.Equal(t, []string{"dear"}, choosing("openai:dear", "params: {fallbackModels: ['openai:dear']}").asked())

	refused := choosing("openai:main,openai:dear", "")
	require.Contains(t, refused.failure(t).Reason, "openai:dear is not on offer")
	require.Empty(t, refused.requests)
}

func TestEachModelGetsItsOwnPromptAndSignatures(t *testing.T) {
	signed := says("Seven.")
	signed.Message.Opaque = &engines.Opaque{Data: []byte(`"new"`)}
	s := (&scene{
		config: "default: openai:main\naliases: {fast: 'openai:small'}",
		recipe: "promptMode: OVERWRITE\npromptPrefix: '{{ provider }} {{ model }} {{ tier }} {{ lang }}'\nparams: {model: 'default:fast,default'}",
		turns:  []turn{fails(port.Permanent, 0), signed},
		adjust: func(_ *session.Session, w *session.Work) {
			w.Model.Messages = []engines.Message{{Role: engines.Assistant, Text: "Earlier.", Opaque: &engines.Opaque{Model: "openai:main"}}}
		},
	}).play(t)
	require.Equal(t, "openai small SMALL en", s.requests[0].System)
	require.Nil(t, s.requests[0].Messages[1].Opaque)
	require.Equal(t, "openai main LARGE en", s.requests[1].System)
	require.NotNil(t, s.requests[1].Messages[1].Opaque)
	require.Equal(t, "openai:main", s.reply(t).Message.Opaque.Model)
}

func TestAttachments(t *testing.T) {
	large := strings.Repeat("x", 8<<20)
	file := func(name, mime string) engines.File { return engines.File{Name: name, MIME: mime, Hash: name} }
	s := (&scene{
		turns: []turn{says("Seven.")},
		files: map[string]string{"file/old.png": large, "file/new.png": large, "file/notes.txt": "```\nend of fence", "file/huge.log": large},
		adjust: func(_ *session.Session, w *session.Work) {
			w.Model.Messages = []engines.Message{
				{Role: engines.User, Files: []engines.File{file("old.png", "image/png"), file("huge.log", "text/plain")}},
				{Role: engines.User, Speaker: "requester", Text: "See", Files: []engines.File{file("new.png", "image/png"), file("notes.txt", "text/plain")}},
			}
		},
	}).play(t)
	older, newer := s.requests[0].Messages[1], s.requests[0].Messages[2]
	require.Equal(t, "[requester] See\n\n[Attached: \"new.png\"]\n\n[Attached: \"notes.txt\"]\n````\n```\nend of fence\n````", newer.Text)
	require.Len(t, newer.Files, 1)
	require.Len(t, newer.Files[0].Data, len(large))
	require.Empty(t, older.Files)
	require.Greater(t, s.estimate.Tokens, int64(128_000/4+8192))
	require.True(t, strings.Contains(older.Text, `"old.png" is left out`) && strings.Contains(older.Text, "only the first 128000 of its 8388608 bytes"))
}
