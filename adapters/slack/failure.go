package slack

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"github.com/slack-go/slack"

	"towel/bot/port"
)

const (
	botTokenHelp = "at api.slack.com/apps, copy the Bot User OAuth Token (xoxb-…) from OAuth & Permissions"
	appTokenHelp = "at api.slack.com/apps, make an app-level token (xapp-…) with connections:write under Basic Information"
	unreachable  = "Slack could not be reached"
	notInvited   = "I am not in that conversation; add me with /invite, or write to me directly"
	tokenGone    = "my Slack token is no longer valid; an operator can run towel doctor"
)

// reasons explains the error codes that people can do something about.
var reasons = map[string]string{
	"not_in_channel":    notInvited,
	"channel_not_found": notInvited,
	"is_archived":       "the channel is archived",
	"restricted_action": "the workspace does not let me post there",
	"message_not_found": "the message was deleted",
	"thread_not_found":  "the thread was deleted",
	"invalid_auth":      tokenGone,
	"token_revoked":     tokenGone,
	"token_expired":     tokenGone,
	"account_inactive":  tokenGone,
}

// failure tells the bot whether to try a call again.
func failure(err error) error {
	if _, judged := errors.AsType[*port.Failure](err); judged || err == nil {
		return err
	}
	if limited, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		return &port.Failure{Kind: port.RateLimited, Reason: "Slack asks me to slow down", RetryAfter: limited.RetryAfter}
	}
	if refused, ok := errors.AsType[slack.SlackErrorResponse](err); ok {
		return refusal(refused)
	}
	if status, ok := errors.AsType[slack.StatusCodeError](err); ok {
		f := &port.Failure{Reason: "Slack answered " + status.Status}
		if status.Code == http.StatusTooManyRequests {
			f.Kind = port.RateLimited
		} else if status.Code < http.StatusInternalServerError && status.Code != http.StatusRequestTimeout {
			f.Kind = port.Permanent
		}
		return f
	}
	return &port.Failure{Reason: unreachable, Cause: port.WithoutURL(err)}
}

func refusal(refused slack.SlackErrorResponse) *port.Failure {
	f := &port.Failure{Kind: port.Permanent, Reason: cmp.Or(reasons[refused.Err], "Slack refused with "+refused.Err), Cause: refused}
	switch refused.Err {
	case "ratelimited", "rate_limited":
		f.Kind = port.RateLimited
	case "internal_error", "fatal_error", "service_unavailable", "request_timeout", "team_added_to_org", "org_login_required":
		f.Kind = port.Passing
	case "missing_scope":
		f.Reason = fmt.Sprintf("the Slack app lacks the scope %s; an operator can run towel doctor", refused.Needed)
	}
	return f
}

// codeOf returns Slack's error code, or "" if err is no refusal.
func codeOf(err error) string {
	refused, _ := errors.AsType[slack.SlackErrorResponse](err)
	return refused.Err
}

// unless drops a refusal which says that there was nothing to do.
func unless(code string, err error) error {
	if codeOf(err) == code {
		return nil
	}
	return failure(err)
}

// tokenError explains the failure of a call that checks a token.
func tokenError(variable, help string, err error) error {
	if code := codeOf(err); code != "" && port.IsPermanent(failure(err)) {
		return notAccepted(variable, code, help)
	}
	return fmt.Errorf("cannot check %s: %w; look at the network, and at SLACK_API_URL if it is set", variable, failure(err))
}

func notAccepted(variable, why, help string) error {
	return &port.Failure{Kind: port.Permanent, Reason: fmt.Sprintf("%s is not accepted by Slack (%s): %s", variable, why, help)}
}
