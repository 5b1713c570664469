package api

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"net/http"

	"towel/bot/port"
	"towel/internal/markdown"
	"towel/internal/prose"
	"towel/store"
)

// quotedLength is the most of one value that a repeat shows.
const quotedLength = 300

// receiver is a hook with its secret.
type receiver struct {
	caller
	*hook
	place port.Place
}

// delivered says what became of a delivery.
type delivered struct {
	Action string `json:"action"`
	ID     string `json:"id,omitempty"`
}

const (
	started = "started"
	joined  = "joined"
	closed  = "closed"
	ignored = "ignored"
)

func (s *Server) receive(r *http.Request) (any, error) {
	body, err := readBody(r)
	if err != nil {
		return nil, err
	}
	h := s.receivers[r.PathValue("name")]
	if h == nil || !h.recognises(r, body) {
		return nil, refuse(http.StatusUnauthorized, "no hook has this name and secret; send the secret as a bearer token, or sign with it in X-Hub-Signature-256")
	}
	answer, err := s.deliver(r, h, body)
	if err != nil {
		// Few senders show anyone their answers. The reason may quote the body.
		refusal := s.explain(r, err)
		s.Log.Warn("a delivery was refused", "source", h.source, "status", http.StatusText(refusal.Status))
		return nil, refusal
	}
	return answer, nil
}

func (h *receiver) recognises(r *http.Request, body []byte) bool {
	mac := hmac.New(sha256.New, []byte(h.secret))
	mac.Write(body)
	return sameSecret(bearerToken(r), h.secret) || sameSecret(r.Header.Get("X-Hub-Signature-256"), "sha256="+hex.EncodeToString(mac.Sum(nil)))
}

func (s *Server) deliver(r *http.Request, h *receiver, body []byte) (delivered, error) {
	if !json.Valid(body) {
		return delivered{}, refuse(http.StatusBadRequest, "the body is not JSON; on GitHub, set the content type to application/json")
	}
	p := payload(body)
	closes := len(h.Until) > 0 && h.Until.holds(p)
	if r.Header.Get("X-GitHub-Event") == "ping" || !closes && !h.Only.holds(p) {
		return delivered{Action: ignored}, nil
	}
	if lacking := h.ThreadKey.lacking(p); lacking != "" {
		return delivered{}, refuse(http.StatusUnprocessableEntity, "the body has nothing at %s, which the threadKey needs", lacking)
	}
	// An end is never turned away, or the next alert would start no run.
	if err := h.admit(); err != nil && !closes {
		return delivered{}, err
	}
	in := h.inbound(p, cmp.Or(r.Header.Get(idempotencyHeader), r.Header.Get("X-GitHub-Delivery"), rand.Text()))
	if h.ThreadKey == "" {
		id, err := s.Bot.Trigger(r.Context(), in.Key, in)
		return delivered{started, id}, err
	}
	if in.Trigger.Repeat = h.repeat(p); closes {
		in.Trigger = &port.Trigger{Source: h.source, Repeat: "Reported as over by " + markdown.Escape(h.source) + "."}
	}
	key := topicKey(h.source, h.place.Channel+"/"+h.ThreadKey.fill(p.at))
	for {
		// Not cut short, since a topic must not miss a run that was started for it.
		answer, err := s.join(context.WithoutCancel(r.Context()), key, in, h.quiet(), closes)
		if !errors.Is(err, store.ErrConflict) {
			return answer, err
		}
	}
}

// inbound leaves out a param that comes out empty, so that its default applies.
func (h *receiver) inbound(p payload, delivery string) port.Inbound {
	params := map[string]any{}
	for name, t := range h.Params {
		if value := t.fill(p.at); value != "" {
			params[name] = value
		}
	}
	return port.Inbound{
		Key: h.source + "/" + digest([]byte(delivery)), Place: h.place,
		Trigger: &port.Trigger{Source: h.source, Recipe: h.Recipe.Value, Params: params, Approvers: h.approvers},
	}
}

func (h *receiver) repeat(p payload) string {
	text := h.Repeat.fill(func(path string) string { return markdown.Escape(prose.Shorten(p.at(path), quotedLength)) })
	return cmp.Or(text, "Reported again by "+markdown.Escape(h.source)+".")
}
