package slack

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/slack-go/slack"

	"towel/bot/port"
)

func BenchmarkDecodeAMention(b *testing.B) {
	a := new(Adapter)
	a.identity.Store(&identity{AuthTestResponse: slack.AuthTestResponse{UserID: "UBOT"}})
	body := []byte(`{"type":"event_callback","team_id":"T1","event":{"type":"app_mention","channel":"C1","user":"U1","ts":"1800000000.000001",
		"text":"<@UBOT> what is new?","blocks":[{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[{"type":"text","text":"what is new?"}]}]}]}}`)
	for b.Loop() {
		a.message(a.decode(body).Event)
	}
}

func BenchmarkEncodeACard(b *testing.B) {
	m := port.Message{
		Title: "Go ahead?", Text: strings.Repeat("plain words of an answer ", 40) + "end", Footer: "waterfall", Mentions: []string{"U0123"},
		Buttons: []port.Button{{ID: "c:yes", Label: "Approve", Style: port.Primary}, {ID: "c:no", Label: "Reject"}},
	}
	api := slack.New("token", slack.OptionHTTPClient(agreeable{}))
	for b.Loop() {
		_, _, _ = api.PostMessageContext(b.Context(), "C1", render(m), keyed("key"))
	}
}

type agreeable struct{}

func (agreeable) Do(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(`{"ok":true}`))}, nil
}
