package main

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"towel/bench/subject"
)

const (
	signingSecret = "bench-secret"
	// ackTime is what Slack allows.
	ackTime = 3 * time.Second
	// mostSeats is how many people, each in a channel of their own, can be at work.
	mostSeats = 256
)

// bot is a contender at work, reached as Slack reaches it over HTTP.
type bot struct {
	*subject.Server
	world   *world
	home    subject.Home
	program []string
	redis   *redis.Client // or nil
	// lines holds a client, and so a connection, for each seat.
	lines   [mostSeats]http.Client
	closers []func() error
}

// withBot gives use a contender that has an empty store, and a model that takes some time.
func (w *workshop) withBot(c contender, delay time.Duration, use func(*bot) error) (err error) {
	b := &bot{world: newWorld(delay)}
	defer func() { err = errors.Join(err, b.close()) }()
	if b.program, err = w.program(c); err != nil {
		return err
	}
	if b.home.Dir, err = os.MkdirTemp(w.scratch, "home"); err != nil {
		return err
	}
	b.onClose(func() error { return os.RemoveAll(b.home.Dir) })
	if err := b.furnish(c); err != nil {
		return err
	}
	if err := b.start(); err != nil {
		return err
	}
	return use(b)
}

// furnish gives a contender its library, its variables and its database.
func (b *bot) furnish(c contender) (err error) {
	b.home.Env = []string{
		"SLACK_BOT_TOKEN=xoxb-bench", "SLACK_SIGNING_SECRET=" + signingSecret, "SLACK_API_URL=" + b.world.server.URL + "/api/",
		"TOWEL_MODEL=openai:bench", "OPENAI_API_KEY=bench", "OPENAI_BASE_URL=" + b.world.server.URL + "/v1",
	}
	database, settings := "", "budget: unlimited"
	switch c {
	case towelOnBudget:
		settings = subject.AmpleLimits
	case towelOnRedis:
		database, err = b.startRedis()
		b.home.Env = append(b.home.Env, "TOWEL_STORE="+database)
	case dbosPeer:
		database, err = b.startPostgres()
		b.program = append(b.program, database)
	}
	return errors.Join(err, b.home.Write(library), b.home.Write(map[string]string{"towel.yaml": settings}))
}

func (b *bot) start() (err error) {
	if b.Server, err = subject.Serve(b.home.Command(b.program[0], b.program[1:]...)); err != nil {
		return err
	}
	for seat := range b.lines {
		b.lines[seat] = http.Client{Timeout: ackTime, Transport: new(http.Transport)}
	}
	return nil
}

// connect opens the connections of some seats while the bot is idle. With one
// pool for all, some would lie unused until Node closes them, after five seconds,
// and it is slow to accept new ones while it is busy.
func (b *bot) connect(seats int) error {
	if seats < 1 || seats > mostSeats {
		return fmt.Errorf("from 1 to %d runs can go at once", mostSeats)
	}
	for seat := range seats {
		if err := b.post(seat, "application/json", encode(object{"type": "url_verification", "challenge": "c"})); err != nil {
			return err
		}
	}
	return nil
}

func (b *bot) onClose(closer func() error) { b.closers = append(b.closers, closer) }

func (b *bot) close() (err error) {
	if b.Server != nil {
		b.Kill()
	}
	b.world.server.Close()
	for _, closer := range slices.Backward(b.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

func (b *bot) mention(th *thread, text string) (ack time.Duration, err error) {
	start := time.Now()
	err = b.post(th.seat, "application/json", encode(object{
		"type": "event_callback", "team_id": "T1", "api_app_id": "A1", "event_id": "Ev" + th.goal,
		"event": object{"type": "app_mention", "team": "T1", "channel": th.channel, "user": th.user,
			"ts": th.ts, "event_ts": th.ts, "text": "<@UBOT> " + text},
	}))
	return time.Since(start), err
}

func (b *bot) click(th *thread, c card) error {
	c.button["action_ts"] = c.ts
	payload := encode(object{
		"type": "block_actions", "api_app_id": "A1", "trigger_id": c.ts, "response_url": b.world.server.URL + "/api/response",
		"team": object{"id": "T1"}, "user": object{"id": th.user, "team_id": "T1"}, "channel": object{"id": th.channel},
		"container": object{"type": "message", "message_ts": c.ts, "thread_ts": th.ts, "channel_id": th.channel},
		"message":   object{"type": "message", "ts": c.ts, "thread_ts": th.ts, "blocks": json.RawMessage(c.blocks)},
		"actions":   []object{c.button},
	})
	return b.post(th.seat, "application/x-www-form-urlencoded", []byte("payload="+url.QueryEscape(string(payload))))
}

func (b *bot) post(seat int, contentType string, body []byte) error {
	request, err := http.NewRequest(http.MethodPost, b.URL+"/slack/events", bytes.NewReader(body))
	if err != nil {
		return err
	}
	now := strconv.FormatInt(time.Now().Unix(), 10)
	mac := hmac.New(sha256.New, []byte(signingSecret))
	fmt.Fprintf(mac, "v0:%s:%s", now, body)
	request.Header.Set("Content-Type", contentType)
	request.Header.Set("X-Slack-Request-Timestamp", now)
	request.Header.Set("X-Slack-Signature", fmt.Sprintf("v0=%x", mac.Sum(nil)))
	response, err := b.lines[seat].Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the bot answered %s", response.Status)
	}
	return nil
}
