// Package slacktest is a strict fake of Slack: its Web API, and its events by
// Socket Mode or signed HTTP. A request that Slack would find malformed, or
// would silently drop, fails the test.
package slacktest

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"towel/adapters/slack"
	"towel/internal/fakechat"
)

// Transport is how events reach the bot.
type Transport int

// The transports.
const (
	SocketMode Transport = iota
	HTTP
)

func (t Transport) String() string { return [...]string{"socket", "http"}[t] }

// BotUser is the id under which the bot is mentioned.
const BotUser = "UTOWEL"

const (
	botID         = "BTOWEL"
	teamID        = "TFAKE"
	botToken      = "xoxb-fake"
	appToken      = "xapp-fake"
	signingSecret = "fake-signing-secret"
)

// object is JSON that the fake sends. It shares no types with slack-go, so that
// a mistake in those cannot cancel itself out.
type object = map[string]any

// Server is a workspace in which the app of Towel's manifest is installed.
type Server struct {
	t         testing.TB
	transport Transport
	api       *httptest.Server
	client    *http.Client
	ctx       context.Context
	running   sync.WaitGroup

	mu        sync.Mutex
	serial    int
	lastTS    int64
	skew      time.Duration
	changed   signal
	reachable signal

	revoked   []string
	unmetered bool
	meters    map[string]*rate.Limiter
	calls     map[string]int
	refusals  map[string][]string

	users     map[string]*user
	channels  map[string]*channel
	messages  map[string]*message
	files     map[string]*file
	triggers  map[string]*grant
	responses map[string]*grant

	replicas []string
	sockets  []*socket
	turn     int
}

var _ fakechat.Platform = (*Server)(nil)

type user struct {
	fakechat.User
	id      string
	guest   bool
	dm      *channel
	private []*message
	form    *view
	home    *message
}

type channel struct {
	fakechat.Channel
	id string
	// with is the other party of a DM.
	with *user
	// threads holds the replies to each root, and under "" the roots.
	threads map[string][]*message
	faults  []fakechat.Fault
}

// New starts a fake, which ends with the test.
func New(t testing.TB, transport Transport) *Server {
	ctx, cancel := context.WithCancel(context.Background())
	s := &Server{
		t: t, transport: transport, ctx: ctx, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}},
		meters: map[string]*rate.Limiter{}, calls: map[string]int{}, refusals: map[string][]string{},
		users: map[string]*user{}, channels: map[string]*channel{}, messages: map[string]*message{},
		files: map[string]*file{}, triggers: map[string]*grant{}, responses: map[string]*grant{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", s.serveMethod)
	mux.HandleFunc("POST /respond/{id}", s.serveResponse)
	mux.HandleFunc("POST /upload/{id}", s.serveUpload)
	mux.HandleFunc("GET /files/{id}", s.serveFile)
	mux.HandleFunc("GET /socket", s.serveSocket)
	s.api = httptest.NewServer(mux)
	t.Cleanup(func() {
		cancel()
		s.api.Close()
		s.running.Wait()
		s.client.CloseIdleConnections()
	})
	return s
}

// Config points an adapter in the test's own process at the fake.
func (s *Server) Config() slack.Config {
	c := slack.Config{BotToken: botToken, APIURL: s.api.URL + "/api/"}
	if s.transport == SocketMode {
		c.AppToken = appToken
	} else {
		c.SigningSecret = signingSecret
	}
	return c
}

// Env implements fakechat.Platform.
func (s *Server) Env() []string {
	c := s.Config()
	return []string{"SLACK_BOT_TOKEN=" + c.BotToken, "SLACK_APP_TOKEN=" + c.AppToken, "SLACK_SIGNING_SECRET=" + c.SigningSecret, "SLACK_API_URL=" + c.APIURL}
}

// lock returns the function that unlocks.
func (s *Server) lock() func() {
	s.mu.Lock()
	return s.mu.Unlock
}

// Unmetered lifts Slack's rate limits, for a test with more traffic than they allow.
func (s *Server) Unmetered() *Server {
	defer s.lock()()
	s.unmetered = true
	return s
}

// Metered puts the limits back.
func (s *Server) Metered() {
	defer s.lock()()
	s.unmetered = false
}

// Revoke takes scopes away from the bot's token.
func (s *Server) Revoke(scopes ...string) {
	defer s.lock()()
	s.revoked = append(s.revoked, scopes...)
}

// Refuse makes the next call of a method fail with one of Slack's error codes.
func (s *Server) Refuse(method, code string) {
	defer s.lock()()
	s.refusals[method] = append(s.refusals[method], code)
}

// Inject implements fakechat.Platform.
func (s *Server) Inject(channelID string, fault fakechat.Fault) {
	defer s.lock()()
	s.channels[channelID].faults = append(s.channels[channelID].faults, fault)
}

// Advance ages every trigger, response URL and stream.
func (s *Server) Advance(d time.Duration) {
	defer s.lock()()
	s.skew += d
}

// Calls returns how often the bot has called a method.
func (s *Server) Calls(method string) int {
	defer s.lock()()
	return s.calls[method]
}

// Changed implements fakechat.Platform.
func (s *Server) Changed() <-chan struct{} {
	defer s.lock()()
	return s.changed.next()
}

// AddUser implements fakechat.Platform. Roles are the ids of user groups.
func (s *Server) AddUser(u fakechat.User) string { return s.addUser(&user{User: u}) }

// AddGuest adds someone who was invited to some channels only.
func (s *Server) AddGuest(name string) string {
	return s.addUser(&user{User: fakechat.User{Name: name}, guest: true})
}

func (s *Server) addUser(u *user) string {
	defer s.lock()()
	u.id, u.dm = s.newID("U"), s.newChannel("D")
	s.users[u.id], u.dm.with = u, u
	return u.id
}

// AddChannel implements fakechat.Platform. A closed one is public, and the bot is no member.
func (s *Server) AddChannel(c fakechat.Channel) string {
	defer s.lock()()
	added := s.newChannel("C")
	added.Channel = c
	return added.id
}

func (s *Server) newChannel(prefix string) *channel {
	c := &channel{id: s.newID(prefix), threads: map[string][]*message{}}
	s.channels[c.id] = c
	return c
}

// DM implements fakechat.Platform.
func (s *Server) DM(userID string) string {
	defer s.lock()()
	return s.users[userID].dm.id
}

// Thread implements fakechat.Platform.
func (s *Server) Thread(channelID, threadID string) []fakechat.Message {
	defer s.lock()()
	c := s.channels[channelID]
	if threadID == "" {
		return seen(c.threads[""])
	}
	return seen(s.withRoot(c, threadID))
}

// Private implements fakechat.Platform. It includes the person's DM.
func (s *Server) Private(userID string) []fakechat.Message {
	defer s.lock()()
	return seen(s.users[userID].private)
}

func (s *Server) withRoot(c *channel, ts string) []*message {
	root := s.messages[ts]
	if root == nil || root.channel != c {
		return nil
	}
	return slices.Concat([]*message{root}, c.threads[ts])
}

func (s *Server) now() time.Time { return time.Now().Add(s.skew) }

func (s *Server) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s%08d", prefix, s.serial)
}

// newTS returns timestamps that sort as text, and are unique across channels.
func (s *Server) newTS() string {
	s.lastTS = max(s.lastTS+1, time.Now().UnixMicro())
	return fmt.Sprintf("%d.%06d", s.lastTS/1e6, s.lastTS%1e6)
}

// signal wakes all who wait for it. The Server's lock guards it.
type signal struct{ waiting chan struct{} }

func (s *signal) next() <-chan struct{} {
	if s.waiting == nil {
		s.waiting = make(chan struct{})
	}
	return s.waiting
}

func (s *signal) raise() {
	if s.waiting != nil {
		close(s.waiting)
		s.waiting = nil
	}
}
