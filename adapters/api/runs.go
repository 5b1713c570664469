package api

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"towel/bot"
	"towel/bot/port"
	"towel/bot/session"
	"towel/engines"
	"towel/internal/codec"
	"towel/internal/yamldoc"
	"towel/store"
)

const (
	longestWait = time.Hour
	lookAgain   = 250 * time.Millisecond
)

// Request is the body that starts a run.
type Request struct {
	Recipe string `json:"recipe"`
	// Channel may be left out if the token has only one.
	Channel    string         `json:"channel,omitempty"`
	Params     yamldoc.Values `json:"params,omitempty"`
	OnBehalfOf string         `json:"onBehalfOf,omitempty"`
}

// Status is a run as its token sees it.
type Status struct {
	// ID names it in the API. Run, once it has begun, names it in chat.
	ID    string   `json:"id"`
	Run   string   `json:"run,omitempty"`
	State string   `json:"state"`
	Cards []string `json:"cards,omitempty"`
	// Result is nil until it has ended.
	*engines.Result
}

// bearer is a token with its secret.
type bearer struct {
	caller
	recipes []yamldoc.At[string]
	places  []port.Place
}

func (s *Server) bearerOf(secret string) (found *bearer) {
	for _, b := range s.bearers {
		if sameSecret(secret, b.secret) {
			found = b
		}
	}
	return found
}

func (s *Server) forBearers(answer func(*http.Request, *bearer) (Status, error)) http.Handler {
	return s.handle(func(r *http.Request) (any, error) {
		if b := s.bearerOf(bearerToken(r)); b != nil {
			return answer(r, b)
		}
		return nil, refuse(http.StatusUnauthorized, "the bearer token is missing, or is none of those under api in towel.yaml")
	})
}

func (s *Server) startRun(r *http.Request, b *bearer) (Status, error) {
	request, err := readRequest(r)
	if err := cmp.Or(err, b.admit()); err != nil {
		return Status{}, err
	}
	place, err := b.permit(request)
	if err != nil {
		return Status{}, err
	}
	ctx := r.Context()
	if err := s.checkPerson(ctx, place, request.OnBehalfOf); err != nil {
		return Status{}, err
	}
	key := b.source + "/" + digest([]byte(cmp.Or(r.Header.Get(idempotencyHeader), rand.Text())))
	in := port.Inbound{Key: key, Place: place, Trigger: &port.Trigger{
		Source: b.source, Recipe: request.Recipe, Params: request.Params, OnBehalfOf: request.OnBehalfOf, Approvers: b.approvers,
	}}
	id := bot.TriggeredID(key, place)
	request.Channel = place.Channel
	isFirst, err := s.keepReceipt(ctx, id, b, request)
	if err != nil {
		return Status{}, err
	}
	if _, err := s.Bot.Trigger(ctx, key, in); err != nil {
		// Nothing was started, so the key is free for a corrected request.
		if _, refused := errors.AsType[*session.Refusal](err); refused && isFirst {
			err = cmp.Or(s.Store.Write(context.WithoutCancel(ctx), store.Batch{Put: []store.Record{{Key: receiptKey(id)}}}), err)
		}
		return Status{}, err
	}
	return s.status(ctx, id)
}

func readRequest(r *http.Request) (request Request, err error) {
	body, err := readBody(r)
	if err != nil {
		return request, err
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&request); err == nil && decoder.More() {
		err = errors.New("more follows it")
	}
	if err != nil {
		return request, refuse(http.StatusBadRequest, "expected a JSON object with recipe, channel, params and onBehalfOf: %.200v", err)
	}
	return request, nil
}

// permit returns where a request is to run, if the token allows it.
func (b *bearer) permit(r Request) (port.Place, error) {
	var recipes, channels []string
	for _, recipe := range b.recipes {
		recipes = append(recipes, recipe.Value)
	}
	if !slices.Contains(recipes, r.Recipe) {
		return port.Place{}, refuse(http.StatusForbidden, "%s may not run %.80q; choose from %s", b.source, r.Recipe, strings.Join(recipes, ", "))
	}
	for _, place := range b.places {
		if r.Channel == place.Channel || r.Channel == place.Platform+":"+place.Channel || r.Channel == "" && len(b.places) == 1 {
			return place, nil
		}
		channels = append(channels, place.Channel)
	}
	return port.Place{}, refuse(http.StatusForbidden, "%s needs one of its own channels: %s", b.source, strings.Join(channels, ", "))
}

// checkPerson refuses a name that is nobody's id, since it would keep nobody from approving.
func (s *Server) checkPerson(ctx context.Context, place port.Place, id string) error {
	if id == "" {
		return nil
	}
	person, err := s.Platforms[place.Platform].Person(ctx, place, id)
	if err != nil && port.FailureOf(err).Kind != port.Permanent {
		return err
	}
	if err != nil || person.Outsider {
		return refuse(http.StatusUnprocessableEntity, "onBehalfOf must be a member's user id on %s, and %.80q is not", place.Platform, id)
	}
	return nil
}

// receipt says whose a run is and what was asked for. It is written first, so that
// of two requests with one key only the one that it names can start a run.
type receipt struct {
	Source  string `json:"source"`
	Request string `json:"request"` // a digest
}

// receiptKey is in the session's scope, so that retention takes it with the run.
func receiptKey(id string) store.Key { return store.Key{Scope: id, Name: "receipt"} }

// keepReceipt refuses a key that was first used for another request, whose
// result the caller would take for its own.
func (s *Server) keepReceipt(ctx context.Context, id string, b *bearer, request Request) (isFirst bool, _ error) {
	canonical, _ := json.Marshal(request) // it came from JSON
	key, ours := receiptKey(id), receipt{b.source, digest(canonical)}
	err := s.Store.Write(ctx, store.Batch{Expect: []store.Record{{Key: key}}, Put: []store.Record{{Key: key, Value: codec.Encode(ours)}}})
	if !errors.Is(err, store.ErrConflict) {
		return true, err
	}
	var first receipt
	if _, err = s.read(ctx, key, &first); err == nil && first != ours {
		err = refuse(http.StatusConflict, "this idempotency key was used for a different request; use a new key")
	}
	return false, err
}

// read decodes a record if there is one, and returns it as it is stored.
func (s *Server) read(ctx context.Context, key store.Key, into any) ([]byte, error) {
	data, err := s.Store.Get(ctx, key)
	if data == nil {
		return nil, err
	}
	return data, codec.Decode(data, into)
}

// ownRun returns the id in the path. Another's run looks like none at all.
func (s *Server) ownRun(r *http.Request, b *bearer) (string, error) {
	var kept receipt
	id, wellFormed := session.IDIn(r.PathValue("id") + "-")
	if wellFormed {
		if _, err := s.read(r.Context(), receiptKey(id), &kept); err != nil {
			return "", err
		}
	}
	if kept.Source != b.source {
		return "", refuse(http.StatusNotFound, "%s has no run with this id", b.source)
	}
	return id, nil
}

func (s *Server) status(ctx context.Context, id string) (Status, error) {
	t, err := s.Bot.Triggered(ctx, id)
	if err == nil && t.Run != "" && !t.Found {
		err = refuse(http.StatusGone, "run %s is past its retention; to run again, use a new idempotency key", t.Run)
	}
	return Status{ID: id, Run: t.Run, State: cmp.Or(t.State, "starting"), Cards: t.Cards, Result: t.Result}, err
}

func (s *Server) awaitRun(r *http.Request, b *bearer) (Status, error) {
	wait, badWait := parseWait(r.URL.Query().Get("wait"))
	id, err := s.ownRun(r, b)
	if err := cmp.Or(badWait, err); err != nil {
		return Status{}, err
	}
	for over := time.After(wait); ; {
		status, err := s.status(r.Context(), id)
		if err != nil || status.Result != nil {
			return status, err
		}
		select {
		case <-time.After(lookAgain):
			continue
		case <-over:
		case <-s.Draining:
		case <-r.Context().Done():
		}
		return status, nil
	}
}

func parseWait(text string) (time.Duration, error) {
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	wait, err := time.ParseDuration(cmp.Or(text, "0"))
	if err != nil || wait < 0 || wait > longestWait {
		return 0, refuse(http.StatusBadRequest, "wait must be seconds, or a duration such as 5m, of at most an hour")
	}
	return wait, nil
}

func (s *Server) stopRun(r *http.Request, b *bearer) (Status, error) {
	id, err := s.ownRun(r, b)
	if err != nil {
		return Status{}, err
	}
	if err := s.Bot.StopTriggered(r.Context(), id, b.source); err != nil {
		return Status{}, err
	}
	return s.status(r.Context(), id)
}
