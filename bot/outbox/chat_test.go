package outbox_test

import (
	"context"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"

	"towel/bot/outbox"
	"towel/bot/owner"
	"towel/bot/port"
	"towel/bot/session"
)

const limit = 100

var (
	passing   = &port.Failure{Kind: port.Passing, Reason: "down"}
	permanent = &port.Failure{Kind: port.Permanent, Reason: "refused"}
	// lost is a post that takes effect and then fails.
	lost = &port.Failure{Kind: port.Passing, Reason: "no response"}
)

func rateLimited(wait time.Duration) error {
	return &port.Failure{Kind: port.RateLimited, RetryAfter: wait}
}

type posted struct {
	port.Message
	id, key   string
	place     port.Place
	streaming bool
}

// chat is a platform in memory whose requests can be made to fail.
type chat struct {
	port.Chat
	mu       sync.Mutex
	messages []*posted
	requests []string
	faults   map[string][]error // by method, in order
	noFiles  bool
	latency  time.Duration
	// quota, if set, refuses what exceeds it. pacer makes that wait.
	quota, pacer *rate.Limiter
}

func (c *chat) fail(method string, times int, err error) {
	c.faults[method] = append(c.faults[method], slices.Repeat([]error{err}, times)...)
}

func (c *chat) request(method string, effect func() error) error {
	if time.Sleep(c.latency); c.pacer != nil {
		time.Sleep(c.pacer.Reserve().Delay())
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.requests = append(c.requests, method)
	if c.quota != nil && !c.quota.Allow() {
		return rateLimited(time.Second)
	}
	if len(c.faults[method]) == 0 {
		return effect()
	}
	fault := c.faults[method][0]
	if c.faults[method] = c.faults[method][1:]; fault == nil {
		return effect()
	} else if port.FailureOf(fault) == lost {
		_ = effect()
	}
	return fault
}

func (c *chat) add(method string, m *posted) (string, error) {
	err := c.request(method, func() error {
		if len(m.Text) > limit || m.File != nil && c.noFiles {
			return permanent
		}
		m.id, c.messages = strconv.Itoa(len(c.requests)), append(c.messages, m)
		return nil
	})
	if err != nil {
		return "", err
	}
	return m.id, nil
}

func (c *chat) alter(method, id string, change func(*posted)) error {
	return c.request(method, func() error {
		i := slices.IndexFunc(c.messages, func(m *posted) bool { return m.id == id })
		if i < 0 {
			return permanent
		}
		change(c.messages[i])
		return nil
	})
}

func (*chat) Name() string          { return "test" }
func (*chat) Fits(text string) bool { return len(text) <= limit }

func (c *chat) Post(_ context.Context, place port.Place, key string, m port.Message) (string, error) {
	return c.add("post", &posted{Message: m, key: key, place: place})
}

func (c *chat) Whisper(_ context.Context, _ port.Recipient, m port.Message) error {
	_, err := c.add("whisper", &posted{Message: m})
	return err
}

func (c *chat) Find(_ context.Context, _ port.Place, key string, _ port.Message, _ time.Time) (id string, err error) {
	err = c.request("find", func() error {
		if i := slices.IndexFunc(c.messages, func(m *posted) bool { return m.key == key }); i >= 0 {
			id = c.messages[i].id
		}
		return nil
	})
	return id, err
}

func (c *chat) Edit(_ context.Context, _ port.Place, id, _ string, m port.Message) error {
	if len(m.Text) > limit {
		return permanent
	}
	return c.alter("edit", id, func(old *posted) { old.Message = m })
}

func (c *chat) Delete(_ context.Context, _ port.Place, id string) error {
	return c.alter("delete", id, func(m *posted) {
		c.messages = slices.DeleteFunc(c.messages, func(each *posted) bool { return each == m })
	})
}

func (c *chat) texts() (texts []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.messages {
		texts = append(texts, m.Text)
	}
	return texts
}

type streamingChat struct{ *chat }

func (c streamingChat) StartStream(_ context.Context, place port.Place, key, _, chunk string) (string, error) {
	return c.add("start", &posted{Message: port.Message{Text: chunk}, key: key, place: place, streaming: true})
}

func (c streamingChat) AppendStream(_ context.Context, _ port.Place, id, chunk string) error {
	return c.alter("append", id, func(m *posted) { m.Text += chunk })
}

func (c streamingChat) StopStream(_ context.Context, _ port.Place, id, _ string) error {
	return c.alter("stop", id, func(m *posted) { m.streaming = false })
}

// rig is a courier with its platform, and an owner's memory of one message.
type rig struct {
	*chat
	t       *testing.T
	courier *outbox.Courier
	posting session.Posting
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, chat: &chat{faults: map[string][]error{}}}
	r.courier = outbox.New([]port.Chat{r.chat}, slog.New(slog.DiscardHandler))
	return r
}

func newStreamingRig(t *testing.T) *rig {
	r := newRig(t)
	r.courier = outbox.New([]port.Chat{streamingChat{r.chat}}, slog.New(slog.DiscardHandler))
	return r
}

func delivery(channel, key string, m port.Message) owner.Delivery {
	return owner.Delivery{
		Item:    session.Item{Key: key, Message: m, Since: time.Now(), Requester: "requester"},
		Place:   port.Place{Platform: "test", Channel: channel, Thread: "thread"},
		Waiting: context.Background(),
		Check:   func(context.Context) error { return nil },
	}
}

func (r *rig) deliver(item session.Item) *port.Failure {
	r.t.Helper()
	d := delivery("main", "key", item.Message)
	d.Kind, d.Keep, d.Timeout, d.To, d.Posting = item.Kind, item.Keep, item.Timeout, item.To, r.posting
	receipt, err := r.courier.Deliver(r.t.Context(), d)
	require.NoError(r.t, err)
	r.posting = receipt.Posting
	return receipt.Failure
}

func (r *rig) reply(text string) *port.Failure {
	return r.deliver(session.Item{Message: port.Message{Text: text}})
}

// crash leaves what a new owner knows of an item that was in the outbox.
func (r *rig) crash() { r.posting = session.Posting{Since: time.Now()} }

// draft shows each text in turn, slowly enough for any quota.
func (r *rig) draft(texts ...string) {
	for _, text := range texts {
		d := delivery("main", "key", port.Message{Text: text})
		d.Posting = r.posting
		r.posting, _ = r.courier.Show(r.t.Context(), d)
		time.Sleep(3 * time.Second)
	}
}

// paragraphs returns n paragraphs that each need a message, and the text of them all.
func paragraphs(n int) (each []string, text string) {
	for i := range n {
		each = append(each, strings.Repeat("word ", 15)+strconv.Itoa(i))
	}
	return each, strings.Join(each, "\n\n")
}
