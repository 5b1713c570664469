// Package api lets programs start runs over HTTP: with a token, which can also
// wait for its runs and stop them, or through a hook, which takes any JSON.
package api

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"towel/bot"
	"towel/bot/port"
	"towel/bot/session"
	"towel/internal/diag"
	"towel/internal/markdown"
	"towel/internal/yamldoc"
	"towel/store"
)

const (
	mostBodyBytes    = 1 << 20
	shortestSecret   = 16
	defaultPerMinute = 30

	idempotencyHeader = "Idempotency-Key"
)

// Bot is the runtime as triggers see it.
type Bot interface {
	Trigger(ctx context.Context, key string, in port.Inbound) (id string, err error)
	Triggered(ctx context.Context, id string) (bot.Triggered, error)
	StopTriggered(ctx context.Context, id, source string) error
}

// Server answers tokens and hooks.
type Server struct {
	Bot   Bot
	Store store.Store
	// Platforms holds those that are on, by name.
	Platforms map[string]port.Directory
	// Draining ends all waiting, so that callers turn to the next replica.
	Draining <-chan struct{}
	Log      *slog.Logger

	bearers   []*bearer
	receivers map[string]*receiver
}

// Routes adds the routes, unless a secret is missing or a channel is on no platform.
func (s *Server) Routes(mux *http.ServeMux, c Config, getenv func(string) string) error {
	var problems diag.List
	for _, name := range slices.Sorted(maps.Keys(c.Tokens)) {
		t := c.Tokens[name]
		b := &bearer{caller: newCaller(tokenSource(name), t.grant, getenv, &problems), recipes: t.Recipes}
		for _, channel := range t.Channels {
			b.places = append(b.places, s.placeOf(channel, &problems))
		}
		if twin := s.bearerOf(b.secret); twin != nil && b.secret != "" {
			problems.Errorf(t.SecretEnv.Pos, "%s has the same secret as %s; give each its own", b.source, twin.source)
		}
		s.bearers = append(s.bearers, b)
	}
	s.receivers = map[string]*receiver{}
	for name, h := range c.Hooks {
		s.receivers[name] = &receiver{newCaller(hookSource(name), h.grant, getenv, &problems), &h, s.placeOf(h.Channel, &problems)}
	}
	mux.Handle("POST /api/runs", s.forBearers(s.startRun))
	mux.Handle("GET /api/runs/{id}", s.forBearers(s.awaitRun))
	mux.Handle("POST /api/runs/{id}/stop", s.forBearers(s.stopRun))
	mux.Handle("POST /hooks/{name}", s.handle(s.receive))
	return problems.Sorted().Err()
}

func (s *Server) placeOf(channel yamldoc.At[string], problems *diag.List) port.Place {
	platforms := slices.Sorted(maps.Keys(s.Platforms))
	platform, id := splitChannel(channel.Value)
	// The console is on beside any platform, so its channels must say that they are its own.
	workspaces := slices.DeleteFunc(slices.Clone(platforms), func(name string) bool {
		_, is := s.Platforms[name].(port.Workspace)
		return !is
	})
	if platform == "" && len(workspaces) == 1 {
		platform = workspaces[0]
	}
	if s.Platforms[platform] == nil {
		problems.Errorf(channel.Pos, "a channel must say which of the platforms that are on it belongs to; write %s:%s", strings.Join(platforms, ":"+id+" or "), id)
	}
	return port.Place{Platform: platform, Channel: id}
}

// caller is a token or a hook, with its secret.
type caller struct {
	source, secret string
	approvers      []string
	pace           *rate.Limiter
}

func newCaller(source string, g grant, getenv func(string) string, problems *diag.List) caller {
	secret, perMinute := strings.TrimSpace(getenv(g.SecretEnv.Value)), g.PerMinute.or(defaultPerMinute)
	if len(secret) < shortestSecret {
		problems.Errorf(g.SecretEnv.Pos, "set %s to the secret of %s: at least %d characters, as from `openssl rand -hex 32`", g.SecretEnv.Value, source, shortestSecret)
	}
	return caller{source, secret, g.Approvers, rate.NewLimiter(rate.Limit(perMinute)*rate.Every(time.Minute), perMinute)}
}

// admit counts a request. It comes after authentication, so that strangers use up nothing.
func (c caller) admit() error {
	if c.pace.Allow() {
		return nil
	}
	refusal := refuse(http.StatusTooManyRequests, "%s is past its limit of %d requests a minute; wait, or raise its perMinute in towel.yaml", c.source, c.pace.Burst())
	refusal.retryAfter = int(math.Ceil(1 / float64(c.pace.Limit())))
	return refusal
}

func bearerToken(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return token
	}
	return ""
}

// sameSecret compares digests, so that its time does not even tell a length.
func sameSecret(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}

func digest(text []byte) string { return fmt.Sprintf("%x", sha256.Sum256(text)) }

// Error is the body of every response that is no success.
type Error struct {
	Status     int    `json:"-"`
	Reason     string `json:"error"`
	retryAfter int    // seconds
}

func (e *Error) Error() string { return e.Reason }

func refuse(status int, format string, args ...any) *Error {
	return &Error{Status: status, Reason: fmt.Sprintf(format, args...)}
}

// handle answers with JSON: 200 to a GET, and 202 to the rest, whose work is only stored.
func (s *Server) handle(answer func(*http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, mostBodyBytes)
		body, err := answer(r)
		status := http.StatusOK
		if err != nil {
			refusal := s.explain(r, err)
			if body, status = refusal, refusal.Status; status == http.StatusUnauthorized {
				w.Header().Set("WWW-Authenticate", "Bearer")
			} else if refusal.retryAfter > 0 {
				w.Header().Set("Retry-After", strconv.Itoa(refusal.retryAfter))
			}
		} else if r.Method == http.MethodPost {
			status = http.StatusAccepted
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body) // the caller may have gone
	}
}

func (s *Server) explain(r *http.Request, err error) *Error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal
	}
	if refusal, ok := errors.AsType[*session.Refusal](err); ok {
		return refuse(http.StatusUnprocessableEntity, "%s", markdown.PlainText(refusal.Reason))
	}
	if r.Context().Err() == nil {
		s.Log.Error("cannot answer a trigger", "route", r.Pattern, "error", err)
	}
	return refuse(http.StatusServiceUnavailable, "Towel cannot reach its store or the chat platform; send the same request again")
}

func readBody(r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(r.Body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, refuse(http.StatusRequestEntityTooLarge, "the body is larger than the limit of 1 MiB")
	} else if err != nil {
		return nil, refuse(http.StatusRequestTimeout, "the body did not arrive whole; send it again")
	}
	return body, nil
}
