package slack

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"towel/bot/port"
)

// identity is whose the bot token is, and what it may do.
type identity struct {
	slack.AuthTestResponse
	scopes []string
}

// nobody stands in until Slack has been reached. No call succeeds before then.
var nobody = &identity{AuthTestResponse: slack.AuthTestResponse{URL: "https://slack.com/"}}

func (a *Adapter) self() *identity { return a.identity.Load() }

func (a *Adapter) may(scope string) bool { return slices.Contains(a.self().scopes, scope) }

// identify asks Slack, unless it has answered before.
func (a *Adapter) identify(ctx context.Context) error {
	if a.self() != nobody {
		return nil
	}
	self, err := a.newClient(a.config.HTTPClient).AuthTestContext(ctx)
	if err != nil {
		return tokenError("SLACK_BOT_TOKEN", botTokenHelp, err)
	}
	if self.BotID == "" {
		return notAccepted("SLACK_BOT_TOKEN", "it is a person's", botTokenHelp)
	}
	a.identity.Store(&identity{*self, strings.FieldsFunc(self.Header.Get("X-OAuth-Scopes"), func(r rune) bool { return r == ',' || r == ' ' })})
	return nil
}

// identified makes requests once the adapter knows who it is.
type identified struct{ *Adapter }

func (a identified) Do(r *http.Request) (*http.Response, error) {
	if err := a.identify(r.Context()); err != nil {
		// A refusal ends the server. What waits to be sent must outlast that.
		return nil, &port.Failure{Reason: unreachable, Cause: err}
	}
	return a.config.HTTPClient.Do(r)
}
