// Package slack connects Towel to one Slack workspace, by Socket Mode or by HTTP.
package slack

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/slack-go/slack"

	"towel/adapters/chatapi"
	"towel/bot/port"
	"towel/internal/cache"
)

const (
	platform    = "slack"
	callTimeout = 30 * time.Second
	// mostWorking bounds the signs of work that another replica has taken away.
	mostWorking = 4096
)

// Config is how to reach Slack. Only BotToken is needed to post.
type Config struct {
	BotToken string
	// AppToken is for Listen, and SigningSecret for Handler.
	AppToken      string
	SigningSecret string
	APIURL        string
	// Silence is how long a socket may go without a ping; zero is 30 seconds.
	Silence    time.Duration
	HTTPClient *http.Client
	Log        *slog.Logger
}

// Adapter implements port.Chat.
type Adapter struct {
	config Config
	api    *slack.Client
	log    *slog.Logger

	identity  atomic.Pointer[identity]
	connected atomic.Bool
	groups    *cache.Expiring[struct{}, groupsByMember]
	// working holds the messages that bear the sign of work.
	working *lru.Cache[slack.ItemRef, struct{}]
}

var _ port.Chat = (*Adapter)(nil)

// New asks Slack whose the bot token is. If Slack is out of reach for now, the
// adapter asks again whenever it is used.
func New(ctx context.Context, c Config) (*Adapter, error) {
	client := *cmp.Or(c.HTTPClient, http.DefaultClient)
	client.Timeout = cmp.Or(client.Timeout, callTimeout)
	c.HTTPClient, c.APIURL = &client, strings.TrimSuffix(cmp.Or(c.APIURL, slack.APIURL), "/")+"/"
	a := &Adapter{
		config: c, log: cmp.Or(c.Log, slog.Default()).With("platform", platform),
		groups: cache.NewExpiring[struct{}, groupsByMember](1, groupsLife), working: cache.NewLRU[slack.ItemRef, struct{}](mostWorking),
	}
	a.api = a.newClient(identified{a})
	a.identity.Store(nobody)
	if err := chatapi.Contact(a.identify).Try(ctx, a.log); err != nil {
		return nil, err
	}
	return a, nil
}

type requester interface {
	Do(*http.Request) (*http.Response, error)
}

func (a *Adapter) newClient(through requester) *slack.Client {
	c := a.config
	return slack.New(c.BotToken, slack.OptionAPIURL(c.APIURL), slack.OptionHTTPClient(through), slack.OptionAppLevelToken(c.AppToken))
}

// Name implements port.Chat.
func (*Adapter) Name() string { return platform }

// Connected reports whether events can be taken.
func (a *Adapter) Connected() bool {
	return a.self() != nobody && (a.config.AppToken == "" || a.connected.Load())
}
