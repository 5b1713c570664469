// Package webtest uses the console as its page does, so that the tests which
// every platform passes can run against it.
//
// People are played as in a demo, and get their rights from towel.yaml alone. The
// console has one channel and no slash command: here a channel is the threads
// that were begun in its name, and a slash command is the same command typed.
package webtest

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"towel/adapters/web"
	"towel/bot/port"
	"towel/bot/present"
	"towel/internal/fakechat"
)

// Token is the console's token under Env.
const Token = "a-token-for-tests-only"

// Client implements fakechat.Platform.
type Client struct {
	t testing.TB

	mu  sync.Mutex
	url string
	// begun holds threads by channel, and visited by person.
	begun, visited map[string][]string
	said           map[string]act // by the id that Say gave
	forms          map[string]openForm
	seen           map[string]threadView
}

type act struct {
	Key    string            `json:"key"`
	Thread string            `json:"thread"`
	As     string            `json:"as"`
	Text   string            `json:"text"`
	Files  []fakechat.File   `json:"files"`
	Button string            `json:"button"`
	Values map[string]string `json:"values"`
}

type openForm struct {
	*port.Form
	thread string
}

type post struct {
	ID, Key, From, To, HTML, Emoji string
	port.Message
}

type threadView struct {
	Items            []post
	Deleted          []string
	Changes          int
	Partial, Working bool
}

// New returns a client that has yet to be attached.
func New(t testing.TB) *Client {
	return &Client{
		t: t, begun: map[string][]string{}, visited: map[string][]string{},
		said: map[string]act{}, forms: map[string]openForm{}, seen: map[string]threadView{},
	}
}

// Env implements fakechat.Platform.
func (*Client) Env() []string { return []string{"TOWEL_CONSOLE_TOKEN=" + Token, "TOWEL_DEMO=true"} }

// Attach implements fakechat.Platform. The replica that was attached last gets all requests.
func (c *Client) Attach(botURL string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.url = botURL + web.Path + "api/"
}

// Call reads a view or, given a body, sends it. It decodes a success into result.
func (c *Client) Call(path string, body, result any) error {
	method, data := http.MethodGet, []byte(nil)
	if body != nil {
		method = http.MethodPost
		data, _ = json.Marshal(body) // it is plain data
	}
	c.mu.Lock()
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, bytes.NewReader(data))
	c.mu.Unlock()
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(response.Body)
		return fmt.Errorf("%s: %s", response.Status, reason)
	}
	return json.NewDecoder(response.Body).Decode(result)
}

// AddUser implements fakechat.Platform.
func (*Client) AddUser(u fakechat.User) string { return u.Name }

// AddChannel implements fakechat.Platform.
func (*Client) AddChannel(fakechat.Channel) string { return rand.Text() }

// DM implements fakechat.Platform.
func (*Client) DM(userID string) string { return userID }

// Say implements fakechat.Platform.
func (c *Client) Say(p fakechat.Post) string {
	a := act{Key: rand.Text(), Thread: p.Thread, As: p.User, Text: p.Text, Files: p.Files}
	id, thread := a.Key, c.send("say", a)
	c.mu.Lock()
	defer c.mu.Unlock()
	if p.Thread == "" {
		id, c.begun[p.Channel] = thread, append(c.begun[p.Channel], thread)
	}
	c.said[id] = a
	return id
}

// Redeliver implements fakechat.Platform, as a page that got no answer does.
func (c *Client) Redeliver(id string) {
	c.mu.Lock()
	a := c.said[id]
	c.mu.Unlock()
	c.send("say", a)
}

// Slash implements fakechat.Platform.
func (c *Client) Slash(channelID, userID, text string) {
	c.Say(fakechat.Post{Channel: channelID, User: userID, Text: "//" + text})
}

// Click implements fakechat.Platform. On a card that has lost its buttons, it
// approves, as a page that is behind would.
func (c *Client) Click(userID string, m fakechat.Message, label string) {
	for _, p := range c.lastSeen(m.Thread).Items {
		if p.ID != m.ID {
			continue
		}
		id, buttons := present.ButtonID(p.Key, present.Approve), slices.Concat(p.Choices, p.Buttons)
		if i := slices.IndexFunc(buttons, func(b port.Button) bool { return b.Label == label }); i >= 0 {
			id = buttons[i].ID
		}
		c.send("press", act{Key: rand.Text(), Thread: m.Thread, As: userID, Button: id})
	}
}

// Form implements fakechat.Platform.
func (c *Client) Form(userID string) (fields []string, open bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	form := c.forms[userID]
	if form.Form == nil {
		return nil, false
	}
	for _, field := range form.Fields {
		fields = append(fields, field.Name)
	}
	return fields, true
}

// Submit implements fakechat.Platform.
func (c *Client) Submit(userID string, values map[string]string) {
	c.mu.Lock()
	form := c.forms[userID]
	c.mu.Unlock()
	c.send("press", act{Key: rand.Text(), Thread: form.thread, As: userID, Button: form.ID, Values: values})
}

func (c *Client) send(path string, a act) (thread string) {
	receipt := struct {
		Thread string
		Form   *port.Form
	}{Thread: a.Thread}
	assert.NoError(c.t, c.Call(path, a, &receipt))
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.forms[a.As] = (openForm{receipt.Form, a.Thread}); !slices.Contains(c.visited[a.As], receipt.Thread) {
		c.visited[a.As] = append(c.visited[a.As], receipt.Thread)
	}
	return receipt.Thread
}

func (c *Client) lastSeen(thread string) threadView {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.seen[thread]
}

// read asks only for what has changed since it last read the thread.
func (c *Client) read(thread string) (view threadView) {
	seen := c.lastSeen(thread)
	if assert.NoError(c.t, c.Call(fmt.Sprintf("threads/%s?since=%d", thread, seen.Changes), nil, &view)); view.Partial {
		all := slices.Concat(view.Items, seen.Items)
		slices.SortStableFunc(all, func(a, b post) int { return strings.Compare(a.ID, b.ID) })
		all = slices.CompactFunc(all, func(a, b post) bool { return a.ID == b.ID })
		view.Items = slices.DeleteFunc(all, func(p post) bool { return slices.Contains(view.Deleted, p.ID) })
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seen[thread] = view
	return view
}

// Working reports whether a thread shows that an answer is under way.
func (c *Client) Working(thread string) bool { return c.read(thread).Working }

// Thread implements fakechat.Platform. A channel shows what began each of its threads.
func (c *Client) Thread(channelID, threadID string) []fakechat.Message {
	if threadID != "" {
		return c.messages([]string{threadID}, func(_ string, p post) bool { return p.From == "" && p.To == "" })
	}
	return c.messages(c.threadsOf(c.begun, channelID), func(thread string, p post) bool { return p.ID == thread })
}

// Private implements fakechat.Platform.
func (c *Client) Private(userID string) []fakechat.Message {
	return c.messages(c.threadsOf(c.visited, userID), func(_ string, p post) bool { return p.To == userID })
}

func (c *Client) threadsOf(lists map[string][]string, name string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(lists[name])
}

func (c *Client) messages(threads []string, wanted func(thread string, p post) bool) (messages []fakechat.Message) {
	for _, thread := range threads {
		for _, p := range c.read(thread).Items {
			if wanted(thread, p) {
				messages = append(messages, p.in(thread))
			}
		}
	}
	return messages
}

func (p post) in(thread string) fakechat.Message {
	texts := []string{p.From, p.Title, p.Text, p.HTML}
	for _, step := range p.Steps {
		texts = append(texts, step.Label)
	}
	m := fakechat.Message{ID: p.ID, Thread: thread, Icon: p.Emoji, Text: strings.Join(append(texts, p.Footer), "\n"), Pinged: p.Mentions}
	if p.As != nil {
		m.As = p.As.Name
	}
	if p.File != nil {
		m.Files = []fakechat.File{{Name: p.File.Name, Data: []byte(p.File.Text)}}
	}
	for _, b := range slices.Concat(p.Choices, p.Buttons) {
		m.Buttons = append(m.Buttons, fakechat.Button{Label: b.Label, Primary: b.Style == port.Primary})
	}
	return m
}

// Changed implements fakechat.Platform. Nothing tells a client, so it looks again soon.
func (*Client) Changed() <-chan struct{} {
	soon := make(chan struct{})
	time.AfterFunc(20*time.Millisecond, func() { close(soon) })
	return soon
}

// Inject implements fakechat.Platform.
func (c *Client) Inject(string, fakechat.Fault) {
	c.t.Error("the console posts to the store, so there is no service to fail")
}
