package api_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"towel/adapters/api"
	"towel/bot"
	"towel/bot/port"
	"towel/bot/session"
	"towel/engines"
	"towel/internal/diag"
	"towel/internal/yamldoc"
	"towel/store/sqlite"
)

const (
	ciSecret     = "ci-0123456789abcdef"
	otherSecret  = "other-0123456789abcdef"
	alertsSecret = "It's a Secret to Everybody"
)

var secrets = map[string]string{"CI": ciSecret, "OTHER": otherSecret, "ALERTS": alertsSecret, "SHORT": "secret"}

// runtime keeps what it is given, as the bot would.
type runtime struct {
	port.Directory
	port.Workspace

	mu      sync.Mutex
	inputs  map[string][]port.Inbound
	results map[string]*engines.Result
	// refused holds the sessions whose run was refused after it had been accepted.
	refused map[string]bool
}

func (r *runtime) Trigger(_ context.Context, key string, in port.Inbound) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if in.Trigger.Params["sha"] == "" {
		return "", &session.Refusal{Reason: "release needs sha"}
	}
	id := bot.TriggeredID(key, in.Place)
	for _, earlier := range r.inputs[id] {
		if earlier.Key == in.Key {
			return id, nil
		}
	}
	r.inputs[id] = append(r.inputs[id], in)
	return id, nil
}

func (r *runtime) Triggered(_ context.Context, id string) (bot.Triggered, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.refused[id] {
		return bot.Triggered{Found: true, State: "failed", Result: &engines.Result{Outcome: engines.Failed}}, nil
	}
	return bot.Triggered{Found: true, Run: id + "-1", State: "waiting", Result: r.results[id]}, nil
}

func (r *runtime) StopTriggered(_ context.Context, id, _ string) error {
	r.end(id, engines.Stopped)
	return nil
}

func (r *runtime) end(id string, outcome engines.Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.results[id] = &engines.Result{Outcome: outcome}
}

func (r *runtime) Person(_ context.Context, _ port.Place, id string) (port.Person, error) {
	if id == "unreachable" {
		return port.Person{}, errors.New("no answer")
	}
	return port.Person{ID: id, Outsider: id != "requester"}, nil
}

func (r *runtime) routes(mux *http.ServeMux, server *api.Server, config string) error {
	var (
		c        api.Config
		problems diag.List
	)
	if yamldoc.Parse(yamldoc.NewFile("towel.yaml", []byte(config)), &problems).Decode(&c, &problems); len(problems) > 0 {
		return problems.Err()
	}
	server.Bot, server.Platforms, server.Log = r, map[string]port.Directory{"slack": r, "console": struct{ port.Directory }{r}}, slog.New(slog.DiscardHandler)
	return server.Routes(mux, c, func(name string) string { return secrets[name] })
}

type rig struct {
	*runtime
	t      *testing.T
	server *api.Server
	mux    *http.ServeMux
	drain  context.CancelFunc
}

func withRig(t *testing.T, config string, test func(r *rig)) {
	synctest.Test(t, func(t *testing.T) {
		s, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "towel.db"))
		require.NoError(t, err)
		defer s.Close()
		serving, drain := context.WithCancel(t.Context())
		r := &rig{
			runtime: &runtime{inputs: map[string][]port.Inbound{}, results: map[string]*engines.Result{}},
			t:       t, server: &api.Server{Store: s, Draining: serving.Done()}, mux: http.NewServeMux(), drain: drain,
		}
		require.NoError(t, r.routes(r.mux, r.server, config))
		test(r)
	})
}

type answer struct {
	code                       int
	header                     http.Header
	ID, Action, Outcome, Error string
}

// send takes a request line, and headers as names and values in turn.
func (r *rig) send(line, secret, body string, headers ...string) (a answer) {
	method, target, _ := strings.Cut(line, " ")
	request, recorder := httptest.NewRequest(method, target, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+secret)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	r.mux.ServeHTTP(recorder, request)
	_ = json.Unmarshal(recorder.Body.Bytes(), &a) // the router's own answers are text
	a.code, a.header = recorder.Code, recorder.Header()
	return a
}

const twoTokens = `
api:
  ci: {secretEnv: CI, recipes: release, channels: C1, approvers: deployers}
  other: {secretEnv: OTHER, recipes: release, channels: [C1, "slack:C2"], perMinute: 2}`

const release = `{"recipe": "release", "params": {"sha": "4f2a9c1"}}`

func TestMistakesInTheConfigurationAreRefusedWithTheirPlace(t *testing.T) {
	const token, hook = "api:\n  ci: {recipes: r, ", "hooks:\n  h: {secretEnv: CI, recipe: r, channel: C1, "
	for config, want := range map[string]string{
		token + "channels: C1}":                       `2:7: "secretEnv" is missing`,
		token + "channels: C1, secretEnv: UNSET}":     "2:45: set UNSET to the secret of token ci",
		token + "channels: C1, secretEnv: SHORT}":     "at least 16 characters",
		token + "channels: C1, secretEnv: s3cret-x}":  "the secret itself does not belong in this file",
		token + "channels: [], secretEnv: CI}":        "2:30: an empty list allows nothing",
		token + "channels: discord:1, secretEnv: CI}": "write console:1 or slack:1",
		strings.Replace(twoTokens, "OTHER", "CI", 1):  "token other has the same secret as token ci",
		"api: {ci: }":      "ci has no settings",
		"hooks: {a/b: {}}": `"a/b" cannot be a name`,
		"hooks: {" + strings.Repeat("a", 65) + ": {}}": "use up to 64 letters",
		hook + "perMinute: 0}":                         "expected a number from 1",
		hook + "budget: {usd: 0}}":                     "usd must be above 0",
		hook + "until: {status: resolved}}":            "until needs a threadKey",
		hook + `params: {key: "${env.OPENAI_KEY}"}}`:   "write ${body.PATH}",
		hook + `threadKey: "${body.unclosed", only: }`: "write ${body.PATH}",
	} {
		require.ErrorContains(t, new(runtime).routes(http.NewServeMux(), new(api.Server), config), want)
	}
}

func TestBadRequestsStartNothing(t *testing.T) {
	withRig(t, twoTokens, func(r *rig) {
		for _, c := range []struct {
			line, secret, body string
			code               int
			reason             string
		}{
			{"POST /api/runs", "", release, 401, "bearer token"},
			{"POST /api/runs", ciSecret + "0", release, 401, "bearer token"},
			{"GET /api/runs", ciSecret, release, 405, ""},
			{"POST /api/runs", ciSecret, `{"recipe": "wipe"}`, 403, "choose from release"},
			{"POST /api/runs", ciSecret, `{"recipe": "release", "channel": "C2"}`, 403, "its own channels: C1"},
			{"POST /api/runs", otherSecret, release, 403, "its own channels: C1, C2"},
			{"POST /api/runs", ciSecret, `{"recipe": "release", "approvers": ["stranger"]}`, 400, `unknown field "approvers"`},
			{"POST /api/runs", ciSecret, release + release, 400, "more follows"},
			{"POST /api/runs", ciSecret, "", 400, "expected a JSON object"},
			{"POST /api/runs", ciSecret, strings.Repeat(" ", 1<<20) + release, 413, "1 MiB"},
			{"POST /api/runs", ciSecret, `{"recipe": "release", "onBehalfOf": "a-login"}`, 422, "a member's user id on slack"},
			{"POST /api/runs", ciSecret, `{"recipe": "release", "onBehalfOf": "unreachable"}`, 503, "send the same request again"},
			{"GET /api/runs/%00", ciSecret, "", 404, "no run"},
			{"GET /api/runs/x?wait=2h", ciSecret, "", 400, "at most an hour"},
		} {
			a := r.send(c.line, c.secret, c.body)
			require.Equal(r.t, c.code, a.code, "%s %.80s", c.line, c.body)
			require.Contains(r.t, a.Error, c.reason)
		}
		require.Empty(r.t, r.inputs)
	})
}

func TestAKeyStartsOneRunForOneRequestOfOneToken(t *testing.T) {
	withRig(t, twoTokens, func(r *rig) {
		start := func(secret, body string) answer {
			return r.send("POST /api/runs", secret, body, "Idempotency-Key", "job 7")
		}
		require.Equal(r.t, http.StatusUnprocessableEntity, start(ciSecret, `{"recipe": "release", "params": {"sha": ""}}`).code)
		first := start(ciSecret, release)
		require.Equal(r.t, http.StatusAccepted, first.code)
		require.Equal(r.t, first.ID, start(ciSecret, `{"params":{"sha":"4f2a9c1"},"channel":"slack:C1","recipe":"release"}`).ID)
		require.Equal(r.t, http.StatusConflict, start(ciSecret, `{"recipe": "release", "params": {"sha": "bad0bad"}}`).code)
		require.Len(r.t, r.inputs[first.ID], 1)
		require.Equal(r.t, &port.Trigger{Source: "token ci", Recipe: "release", Params: map[string]any{"sha": "4f2a9c1"}, Approvers: []string{"deployers"}}, r.inputs[first.ID][0].Trigger)

		start(otherSecret, `{"recipe": "release", "channel": "C1"}`)
		r.send("POST /api/runs", ciSecret, release)
		r.send("POST /api/runs", ciSecret, release)
		require.Len(r.t, r.inputs, 4, "another token's key, or none, is another run")
	})
}

func TestOfRequestsThatRaceForOneKeyOnlyTheAcceptedOneRuns(t *testing.T) {
	withRig(t, twoTokens, func(r *rig) {
		var senders sync.WaitGroup
		for i := range 8 {
			senders.Go(func() {
				sha := strconv.Itoa(i)
				if a := r.send("POST /api/runs", ciSecret, `{"recipe": "release", "params": {"sha": "`+sha+`"}}`, "Idempotency-Key", "job 7"); a.code != http.StatusConflict {
					assert.Equal(r.t, sha, r.inputs[a.ID][0].Trigger.Params["sha"])
				}
			})
		}
		senders.Wait()
		require.Len(r.t, r.inputs, 1)
	})
}

func TestALongNumberKeepsItsDigits(t *testing.T) {
	withRig(t, twoTokens, func(r *rig) {
		a := r.send("POST /api/runs", ciSecret, `{"recipe": "release", "params": {"builds": [1234567890123456789, 7]}}`)
		require.Equal(r.t, []any{"1234567890123456789", 7.0}, r.inputs[a.ID][0].Trigger.Params["builds"])
	})
}

func TestATokenSeesAndStopsOnlyItsOwnRuns(t *testing.T) {
	withRig(t, twoTokens, func(r *rig) {
		run := "/api/runs/" + r.send("POST /api/runs", ciSecret, release).ID
		require.Equal(r.t, http.StatusNotFound, r.send("GET "+run, otherSecret, "").code)
		require.Equal(r.t, http.StatusNotFound, r.send("POST "+run+"/stop", otherSecret, "").code)
		require.Equal(r.t, http.StatusMethodNotAllowed, r.send("GET "+run+"/stop", ciSecret, "").code)
		require.Empty(r.t, r.results)
		require.Equal(r.t, "stopped", r.send("POST "+run+"/stop", ciSecret, "").Outcome)
	})
}

func TestAWaitLastsUntilTheEndItsLimitOrAShutdown(t *testing.T) {
	withRig(t, twoTokens, func(r *rig) {
		ending, open := r.send("POST /api/runs", ciSecret, release).ID, r.send("POST /api/runs", ciSecret, release).ID
		requireWait := func(id, wait string, lasts time.Duration, outcome string) {
			began := time.Now()
			require.Equal(r.t, outcome, r.send("GET /api/runs/"+id+"?wait="+wait, ciSecret, "").Outcome)
			require.WithinDuration(r.t, began.Add(lasts), time.Now(), time.Second/2)
		}
		requireWait(ending, "", 0, "")
		requireWait(ending, "30", 30*time.Second, "")
		time.AfterFunc(time.Minute, func() { r.end(ending, engines.Done) })
		requireWait(ending, "5m", time.Minute, "done")
		time.AfterFunc(time.Second, r.drain)
		requireWait(open, "5m", time.Second, "")
	})
}
