// Package discord connects Towel to Discord.
//
// discordgo makes the REST requests and supplies the types. The gateway
// connection is kept here, because discordgo's cannot be told where to resume,
// and identifies again without asking.
package discord

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"
	lru "github.com/hashicorp/golang-lru/v2"

	"towel/adapters/chatapi"
	"towel/bot/port"
	"towel/internal/cache"
	"towel/store"
)

const (
	platform = "discord"
	// remembered bounds each cache.
	remembered = 8192
)

// Config says how to reach Discord.
type Config struct {
	Token string
	// Guilds holds the ids of the servers that Towel works in.
	Guilds []string
	// APIURL is empty for Discord itself.
	APIURL string
	// Store holds what Listen must know after a restart. Nothing else uses it.
	Store      store.Store
	HTTPClient *http.Client
	Log        *slog.Logger
}

// Adapter implements port.Chat.
type Adapter struct {
	config Config
	rest   *rest
	log    *slog.Logger

	selfID    atomic.Pointer[string]
	connected atomic.Bool
	// mentionsOnly says that Discord withholds the text of other messages.
	mentionsOnly atomic.Bool

	channels *lru.Cache[string, channel]
	// threadNames holds the names for threads that are not open yet, by root.
	threadNames *lru.Cache[string, string]
	// postedByNonce and nonceOfPost hold the messages known to have been posted.
	postedByNonce, nonceOfPost *lru.Cache[string, string]
	guilds                     *cache.Expiring[string, *discordgo.Guild]
	webhooks                   *cache.Expiring[string, *discordgo.Webhook]
	dms, ownRoles              *cache.Expiring[string, string]
}

// New returns an adapter. It fails if Discord refuses the token, but not if
// Discord is out of reach for now.
func New(ctx context.Context, config Config) (*Adapter, error) {
	if len(config.Guilds) == 0 {
		return nil, errors.New("DISCORD_GUILDS is empty; " + howToListGuilds)
	}
	for _, id := range config.Guilds {
		if !isSnowflake(id) {
			return nil, fmt.Errorf("DISCORD_GUILDS holds %.40q, which is no id; %s", id, howToListGuilds)
		}
	}
	a, err := newAdapter(config)
	if err != nil {
		return nil, err
	}
	if err := chatapi.Contact(a.checkToken).Try(ctx, a.log); err != nil {
		return nil, err
	}
	return a, nil
}

const howToListGuilds = "set it to the ids of your servers, with commas between (`towel doctor` lists those that the bot is in)"

func newAdapter(config Config) (*Adapter, error) {
	config.HTTPClient = cmp.Or(config.HTTPClient, http.DefaultClient)
	rest, err := newREST(config)
	return &Adapter{
		config: config, rest: rest, log: cmp.Or(config.Log, slog.Default()).With("platform", platform),
		channels:      cache.NewLRU[string, channel](remembered),
		threadNames:   cache.NewLRU[string, string](remembered),
		postedByNonce: cache.NewLRU[string, string](remembered),
		nonceOfPost:   cache.NewLRU[string, string](remembered),
		guilds:        cache.NewExpiring[string, *discordgo.Guild](remembered, 10*time.Second),
		webhooks:      cache.NewExpiring[string, *discordgo.Webhook](remembered, 10*time.Minute),
		dms:           cache.NewExpiring[string, string](remembered, time.Hour),
		ownRoles:      cache.NewExpiring[string, string](remembered, time.Hour),
	}, err
}

// Name implements port.Chat.
func (*Adapter) Name() string { return platform }

// Quota implements port.Metered: a fifth of what a bot may send.
func (*Adapter) Quota() port.Quota { return port.Quota{Edits: 600} }

// Connected reports whether events are arriving.
func (a *Adapter) Connected() bool { return a.connected.Load() }

// self returns the id of the bot's user.
func (a *Adapter) self(ctx context.Context) (string, error) {
	if id := a.selfID.Load(); id != nil {
		return *id, nil
	}
	user, err := get[discordgo.User](ctx, a.rest, "/users/@me")
	if err == nil {
		a.selfID.Store(&user.ID)
	}
	return user.ID, err
}

func (a *Adapter) checkToken(ctx context.Context) error {
	_, err := a.self(ctx)
	if err == nil || refusesToken(err) {
		return err
	}
	return fmt.Errorf("cannot check DISCORD_BOT_TOKEN: %w; look at the network, and at DISCORD_API_URL if it is set", err)
}

func (a *Adapter) isSelf(userID string) bool {
	id := a.selfID.Load()
	return id != nil && *id == userID
}

func (a *Adapter) serves(guildID string) bool {
	return guildID == "" || slices.Contains(a.config.Guilds, guildID)
}

func isSnowflake(id string) bool {
	_, err := strconv.ParseUint(id, 10, 63)
	return err == nil
}

// timeOf returns when the thing with an id was made, or zero for no id.
func timeOf(id string) time.Time {
	at, _ := discordgo.SnowflakeTimestamp(id)
	return at
}

// idAt returns the lowest id that is made at a time.
func idAt(t time.Time) string {
	return strconv.FormatInt(max(t.Sub(timeOf("0")).Milliseconds(), 0)<<22, 10)
}
