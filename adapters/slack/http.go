package slack

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/slack-go/slack"

	"towel/bot/port"
)

// Path is where Slack is told to send events, commands and clicks.
const Path = "/slack/events"

const (
	longestRequest = 1 << 20
	// usualRequest is the most room that is made on a sender's word alone.
	usualRequest = 16 << 10
)

// Handler takes Slack's signed requests.
func (a *Adapter) Handler(bot port.Bot) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := a.verified(w, r)
		if err != nil {
			a.log.Debug("refusing a request", "error", err)
			http.Error(w, "this needs a fresh signature, made with SLACK_SIGNING_SECRET", http.StatusUnauthorized)
			return
		}
		p := a.decodeRequest(r.Header.Get("Content-Type"), body)
		if p.Type == "url_verification" {
			w.Header().Set("Content-Type", "text/plain")
			_, _ = io.WriteString(w, p.Challenge)
		} else if !a.accept(r.Context(), bot, p) {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
}

func (a *Adapter) verified(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	verifier, err := slack.NewSecretsVerifier(r.Header, a.config.SigningSecret)
	if err != nil {
		return nil, err
	}
	body := bytes.NewBuffer(make([]byte, 0, min(r.ContentLength, usualRequest)+bytes.MinRead))
	if _, err := body.ReadFrom(io.TeeReader(http.MaxBytesReader(w, r.Body, longestRequest), &verifier)); err != nil {
		return nil, err
	}
	return body.Bytes(), verifier.Ensure()
}

func (a *Adapter) decodeRequest(contentType string, body []byte) *payload {
	if strings.HasPrefix(contentType, "application/json") {
		return a.decode(body)
	}
	form, _ := url.ParseQuery(string(body)) // what is malformed reads as empty, and is ignored
	if form.Has("payload") {
		return a.decode([]byte(form.Get("payload")))
	}
	return &payload{
		Command: form.Get("command"), Text: form.Get("text"), UserID: form.Get("user_id"), ChannelID: form.Get("channel_id"),
		TriggerID: form.Get("trigger_id"), ResponseURL: form.Get("response_url"),
	}
}
