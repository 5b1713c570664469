package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/cenkalti/backoff/v5"
	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"towel/bot/port"
	"towel/internal/wait"
)

const (
	opDispatch       = 0
	opHeartbeat      = 1
	opIdentify       = 2
	opResume         = 6
	opReconnect      = 7
	opInvalidSession = 9
	opHello          = 10
	opHeartbeatAck   = 11

	closeInvalidSequence   = 4007
	closeSessionTimedOut   = 4009
	closeDisallowedIntents = 4014

	// mostResumes is how many may fail in a row before the session is given up.
	mostResumes = 5
	// maxFrame has room for the description of a large server.
	maxFrame = 64 << 20
	// steadyAfter is how long a connection must last for the next to need no long pause.
	steadyAfter = 30 * time.Second
)

// fatalCloses are the codes after which connecting again would end the same way.
var fatalCloses = map[websocket.StatusCode]string{
	4004: badToken,
	4010: "Discord refused the connection's shard",
	4011: "the bot is in too many servers for one connection; remove it from those that do not use it",
	4012: "Discord no longer serves this version of its API; upgrade Towel",
	4013: "Discord does not know the intents that Towel asks for; upgrade Towel",
	4014: "Discord does not allow the intents that Towel needs; check them under Bot in the Developer Portal",
}

// gateway keeps a connection to Discord, and resumes its session where it can.
type gateway struct {
	*Adapter
	// dispatch gets each event in order. Nothing is read while it runs.
	dispatch func(event string, data json.RawMessage)

	session  gatewaySession
	sequence atomic.Int64
	resumes  int
	// contentRefused says that Discord has closed a connection over that intent.
	contentRefused bool
	// heardAt is a time up to which all events have been dispatched.
	heardAt atomic.Pointer[time.Time]
}

// gatewaySession is what the READY event says.
type gatewaySession struct {
	ID        string         `json:"session_id"`
	ResumeURL string         `json:"resume_gateway_url"`
	User      discordgo.User `json:"user"`
}

// run returns when ctx ends, or when Discord refuses for good.
func (g *gateway) run(ctx context.Context) error {
	pauses := backoff.NewExponentialBackOff()
	for {
		began := time.Now()
		err := g.connect(ctx)
		if g.connected.Swap(false) && time.Since(began) > steadyAfter {
			pauses.Reset()
		}
		switch code := websocket.CloseStatus(err); {
		case ctx.Err() != nil:
			return ctx.Err()
		case code == closeDisallowedIntents && !g.mentionsOnly.Load():
			g.session, g.contentRefused = gatewaySession{}, true
		case fatalCloses[code] != "":
			return fmt.Errorf("%s (close code %d)", fatalCloses[code], code)
		case refusesToken(err):
			return err
		case code == closeInvalidSequence, code == closeSessionTimedOut, g.resumes >= mostResumes:
			g.session = gatewaySession{}
		}
		pause := max(pauses.NextBackOff(), port.FailureOf(err).RetryAfter)
		g.log.Warn("not connected", "error", err, "retry_in", pause.Round(time.Millisecond))
		wait.For(ctx, pause)
	}
}

type command struct {
	Op   int `json:"op"`
	Data any `json:"d"`
}

type resume struct {
	Token     string `json:"token"`
	SessionID string `json:"session_id"`
	Sequence  int64  `json:"seq"`
}

type identify struct {
	Token      string            `json:"token"`
	Intents    discordgo.Intent  `json:"intents"`
	Properties map[string]string `json:"properties"`
}

// connect serves one connection, and returns why it ended.
func (g *gateway) connect(ctx context.Context) error {
	url := g.session.ResumeURL
	if g.resumes++; g.session.ID == "" {
		var err error
		if url, err = g.prepareIdentify(ctx); err != nil {
			return err
		}
	}
	opening, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	url = strings.TrimSuffix(url, "/") + "/?encoding=json&v=" + apiVersion
	conn, _, err := websocket.Dial(opening, url, &websocket.DialOptions{HTTPClient: g.config.HTTPClient}) //nolint:bodyclose // the connection owns it
	if err != nil {
		return err
	}
	// A closing handshake would end the session.
	defer conn.CloseNow() //nolint:errcheck // it is broken or unwanted
	conn.SetReadLimit(maxFrame)
	var hello struct {
		Op   int `json:"op"`
		Data struct {
			Interval float64 `json:"heartbeat_interval"`
		} `json:"d"`
	}
	if err := wsjson.Read(opening, conn, &hello); err != nil {
		return err
	}
	if hello.Op != opHello || hello.Data.Interval < 1 {
		return fmt.Errorf("the gateway opened with op %d and no greeting", hello.Op)
	}
	greeting, err := g.greeting(opening)
	if err == nil {
		err = wsjson.Write(opening, conn, greeting)
	}
	if err != nil {
		return err
	}
	return g.converse(ctx, conn, time.Duration(hello.Data.Interval)*time.Millisecond)
}

func (g *gateway) greeting(ctx context.Context) (command, error) {
	token := bareToken(g.config.Token)
	if g.session.ID != "" {
		return command{opResume, resume{token, g.session.ID, g.sequence.Load()}}, nil
	}
	intents := discordgo.IntentGuilds | discordgo.IntentGuildMessages | discordgo.IntentDirectMessages
	if !g.mentionsOnly.Load() {
		intents |= discordgo.IntentMessageContent
	}
	g.sequence.Store(0)
	properties := map[string]string{"os": runtime.GOOS, "browser": "towel", "device": "towel"}
	return command{opIdentify, identify{token, intents, properties}}, countIdentify(ctx, g.config.Store, time.Now())
}

func (g *gateway) converse(ctx context.Context, conn *websocket.Conn, interval time.Duration) error {
	var beating sync.WaitGroup
	var unanswered atomic.Bool
	ctx, hangUp := context.WithCancelCause(ctx)
	defer beating.Wait()
	defer hangUp(nil)
	beat := func() {
		var sequence *int64
		if n := g.sequence.Load(); n > 0 {
			sequence = &n
		}
		writing, cancel := context.WithTimeout(ctx, interval)
		defer cancel()
		_ = wsjson.Write(writing, conn, command{opHeartbeat, sequence}) // the reader sees a broken connection
	}
	beating.Go(func() {
		for pause := rand.N(interval); wait.For(ctx, pause); pause = interval {
			if unanswered.Swap(true) {
				hangUp(errors.New("the gateway has gone silent"))
				return
			}
			beat()
		}
	})
	for {
		var event discordgo.Event
		if err := wsjson.Read(ctx, conn, &event); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		switch event.Operation {
		case opDispatch:
			g.take(event)
		case opHeartbeat:
			beat()
		case opHeartbeatAck:
			if unanswered.Store(false); g.connected.Load() {
				g.heardAt.Store(new(time.Now()))
			}
		case opReconnect:
			return errors.New("the gateway asked for a new connection")
		case opInvalidSession:
			if string(event.RawData) != "true" {
				g.session = gatewaySession{}
			}
			return errors.New("the gateway has ended the session")
		}
	}
}

func (g *gateway) take(event discordgo.Event) {
	if event.Type == "READY" && json.Unmarshal(event.RawData, &g.session) == nil {
		g.selfID.Store(new(g.session.User.ID))
	}
	g.dispatch(event.Type, event.RawData)
	g.sequence.Store(event.Sequence)
	if event.Type == "READY" || event.Type == "RESUMED" {
		g.resumes = 0
		g.connected.Store(true)
		g.log.Info("connected", "resumed", event.Type == "RESUMED")
	}
}
