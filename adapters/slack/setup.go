package slack

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"text/template"
)

const (
	councilShortcut = "council"
	groupsScope     = "usergroups:read"
)

// purposes holds each scope that Towel asks for, and what it cannot do without.
var purposes = map[string]string{
	"app_mentions:read":    "hear mentions",
	"channels:history":     "follow threads in public channels",
	"channels:read":        "tell whether a public channel is shared",
	"chat:write":           "post",
	"chat:write.customize": "post under a head's own name",
	"commands":             "offer /towel and the shortcut",
	"files:read":           "read attachments",
	"files:write":          "send long replies as files",
	"groups:history":       "follow threads in private channels",
	"groups:read":          "tell whether a private channel is shared",
	"im:history":           "hear DMs",
	"im:read":              "tell whether a DM is its own",
	"im:write":             "open a DM for a reminder",
	"mpim:history":         "follow threads in group DMs",
	"mpim:read":            "tell whether a group DM is shared",
	"reactions:write":      "show that it is working",
	groupsScope:            "let user groups approve and be granted access",
	"users:read":           "tell members from outsiders",
}

// Scopes returns the bot scopes of the manifest.
func Scopes() []string { return slices.Sorted(maps.Keys(purposes)) }

//go:embed manifest.yaml.tmpl
var manifest string

// Manifest writes the YAML from which Slack creates the app. With the address
// at which Slack can reach Towel it is for HTTP, and without for Socket Mode.
func Manifest(to io.Writer, name, publicURL string) error {
	const longestAppName = 35
	if n := len([]rune(name)); n == 0 || n > longestAppName {
		return fmt.Errorf("an app's name has 1 to %d characters, not %d", longestAppName, n)
	}
	var requests string
	if publicURL != "" {
		if u, err := url.Parse(publicURL); err != nil || u.Scheme != "https" || u.Host == "" {
			return fmt.Errorf("%q is no address that Slack sends to; give one like https://towel.example.com", publicURL)
		}
		requests = strings.TrimSuffix(strings.TrimSuffix(publicURL, "/"), Path) + Path
	}
	return template.Must(template.New("manifest").Parse(manifest)).Execute(to, struct {
		Name, URL, Shortcut string
		Scopes              []string
	}{name, requests, councilShortcut, Scopes()})
}

// Examine checks the scopes and the app token. It returns what it found or, as
// an error, what is wrong and how to mend it.
func (a *Adapter) Examine(ctx context.Context) (string, error) {
	if err := a.identify(ctx); err != nil {
		return "", err
	}
	var problems []error
	for _, scope := range Scopes() {
		if !a.may(scope) && scope != groupsScope {
			problems = append(problems, fmt.Errorf("without the scope %s, Towel cannot %s", scope, purposes[scope]))
		}
	}
	if problems != nil {
		problems = append(problems, errors.New("at api.slack.com/apps, add what is missing under OAuth & Permissions, reinstall the app, and restart Towel"))
	}
	finding := fmt.Sprintf("@%s in %s, by HTTP at %s (only a request from Slack can test the signing secret)", a.self().User, a.self().Team, Path)
	if a.config.AppToken != "" {
		finding = fmt.Sprintf("@%s in %s, by Socket Mode", a.self().User, a.self().Team)
		problems = append(problems, a.checkTokens(ctx))
	}
	if !a.may(groupsScope) {
		finding += fmt.Sprintf("; add the scope %s to %s", groupsScope, purposes[groupsScope])
	}
	return finding, errors.Join(problems...)
}
