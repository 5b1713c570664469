// Package e2e tests the built binary against strict fakes of the services that it talks to.
package e2e

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"towel/internal/fakechat"
	"towel/internal/fakemodel"
)

// patience is how long a test waits for what should come at once. It only
// bounds a failure; nothing is timed.
const patience = 60 * time.Second

var binary string

func TestMain(m *testing.M) {
	// These tests mostly wait. The command line, which is parsed later, can still say otherwise.
	_ = flag.Set("test.parallel", strconv.Itoa(3*runtime.GOMAXPROCS(0)))
	dir, err := os.MkdirTemp("", "towel-e2e")
	if err == nil {
		binary = filepath.Join(dir, "towel")
		build := exec.Command("go", slices.Concat([]string{"build", "-ldflags=-s -w", "-overlay=testdata/overlay.json", "-o", binary}, raceFlag, []string{"towel/cmd/towel"})...)
		build.Stderr = os.Stderr
		err = build.Run()
	}
	code := 1
	if err == nil {
		code = m.Run()
	}
	if err = errors.Join(err, os.RemoveAll(dir)); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(code)
}

// home is a TOWEL_HOME, with the environment that its commands get.
type home struct {
	t   *testing.T
	dir string
	env []string
}

// newHome writes files, by their paths inside it.
func newHome(t *testing.T, files map[string]string, env ...string) *home {
	h := &home{t: t, dir: t.TempDir(), env: env}
	for name, text := range files {
		h.write(name, text)
	}
	return h
}

// write makes a file, which can be run if it starts with #!.
func (h *home) write(name, text string) {
	h.t.Helper()
	path, mode := filepath.Join(h.dir, name), os.FileMode(0o600)
	if strings.HasPrefix(text, "#!") {
		mode = 0o700
	}
	require.NoError(h.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(h.t, os.WriteFile(path, []byte(text), mode))
}

// command returns a towel command that sees none of the tester's own tokens.
func (h *home) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Dir = h.dir
	cmd.Env = slices.Concat([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + h.dir, "TOWEL_HOME=" + h.dir, "GORACE=atexit_sleep_ms=0"}, h.env)
	return cmd
}

// fakeClock moves the time of every server that has its variable.
type fakeClock struct {
	t     *testing.T
	file  string
	ahead time.Duration
}

func newFakeClock(t *testing.T) *fakeClock {
	return &fakeClock{t: t, file: filepath.Join(t.TempDir(), "clock")}
}

func (c *fakeClock) env() string { return "TEST_CLOCK=" + c.file }

func (c *fakeClock) advance(d time.Duration) {
	c.ahead += d
	require.NoError(c.t, os.WriteFile(c.file+".new", []byte(c.ahead.String()), 0o600))
	require.NoError(c.t, os.Rename(c.file+".new", c.file))
}

func (c *fakeClock) advanceTo(moment string) {
	at, err := time.Parse(time.RFC3339, moment)
	require.NoError(c.t, err)
	c.advance(time.Until(at) - c.ahead)
}

// outcome is what a command left behind.
type outcome struct {
	stdout, stderr string
	code           int
}

// towel runs a command to its end.
func (h *home) towel(stdin string, args ...string) outcome {
	h.t.Helper()
	var stdout, stderr strings.Builder
	cmd := h.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	require.NoError(h.t, cmd.Start())
	defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Wait() // the exit code is the caller's to judge
	require.NotContains(h.t, stderr.String(), "DATA RACE")
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// server is a towel serve. It keeps its address across restarts.
type server struct {
	*home
	address string
	chat    fakechat.Platform
	cmd     *exec.Cmd
	exited  chan struct{}
	log     lockedBuffer
	stdout  lockedBuffer
}

// serve starts a server, or one more replica, that is killed when the test ends.
func (h *home) serve(chat fakechat.Platform) *server {
	h.t.Helper()
	s := &server{home: h, address: freeAddress(h.t), chat: chat}
	h.t.Cleanup(func() {
		if s.kill(); strings.Contains(s.log.String(), "DATA RACE") {
			h.t.Error("the server had a data race")
		}
		if h.t.Failed() {
			h.t.Logf("the log of %s:\n%s", s.address, s.log.String())
		}
	})
	s.start()
	return s
}

var addressesTaken sync.Map

func freeAddress(t *testing.T) string {
	for {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		require.NoError(t, listener.Close())
		// Below the ephemeral range, so that no other socket takes it during a restart.
		address := fmt.Sprintf("127.0.0.1:%d", 10_000+listener.Addr().(*net.TCPAddr).Port%20_000)
		if _, taken := addressesTaken.LoadOrStore(address, true); !taken {
			if listener, err = net.Listen("tcp", address); err == nil {
				require.NoError(t, listener.Close())
				return address
			}
		}
	}
}

func (s *server) url() string { return "http://" + s.address }

func (s *server) start() {
	s.t.Helper()
	cmd, exited := s.command("serve"), make(chan struct{})
	cmd.Env = slices.Concat(cmd.Env, s.chat.Env(), []string{"TOWEL_LISTEN=" + s.address})
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &s.stdout, &s.log, time.Second
	require.NoError(s.t, cmd.Start())
	s.cmd, s.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // it is usually killed
		close(exited)
	}()
	eventually(s.t, "the server listens", func() bool {
		select {
		case <-exited:
			s.t.Fatalf("the server exited:\n%s", s.log.String())
		default:
		}
		response, err := http.Get(s.url() + "/healthz")
		return err == nil && response.Body.Close() == nil
	})
	s.chat.Attach(s.url())
}

// kill is kill -9.
func (s *server) kill() { s.end(syscall.SIGKILL) }

// end sends a signal and returns the exit code.
func (s *server) end(signal os.Signal) int {
	if s.cmd == nil {
		return 0
	}
	_ = s.cmd.Process.Signal(signal) // it may have exited
	<-s.exited
	return s.cmd.ProcessState.ExitCode()
}

func (s *server) restart() {
	s.t.Helper()
	s.kill()
	s.start()
}

type lockedBuffer struct {
	mu sync.Mutex
	b  bytes.Buffer
}

func (l *lockedBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.b.Write(p)
}

func (l *lockedBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.b.String()
}

// eventually waits for something in another process that sends no signal.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}

// world is a server with its fakes, a channel, and a person in it.
type world struct {
	*server
	model              *fakemodel.Server
	channel, requester string
}

// newWorld starts a server on a platform, with an OpenAI-compatible model.
func newWorld(t *testing.T, chat fakechat.Platform, files map[string]string, env ...string) *world {
	t.Helper()
	w := &world{model: fakemodel.New(t), channel: chat.AddChannel(fakechat.Channel{}), requester: chat.AddUser(fakechat.User{Name: "requester"})}
	w.server = newHome(t, files, slices.Concat(w.model.Env("openai"), env)...).serve(chat)
	return w
}

// mention starts a thread as the requester.
func (w *world) mention(text string) thread {
	id := w.chat.Say(fakechat.Post{Channel: w.channel, User: w.requester, Text: text, Mention: true})
	return thread{w.t, w.chat, w.channel, id, w.requester}
}

// thread is a conversation as one person sees it. Its id is empty for the channel itself.
type thread struct {
	t                 *testing.T
	chat              fakechat.Platform
	channel, id, user string
}

func (th thread) as(user string) thread {
	th.user = user
	return th
}

func (th thread) say(text string) string {
	return th.chat.Say(fakechat.Post{Channel: th.channel, Thread: th.id, User: th.user, Text: text})
}

func (th thread) mention(text string) string {
	return th.chat.Say(fakechat.Post{Channel: th.channel, Thread: th.id, User: th.user, Text: text, Mention: true})
}

func (th thread) click(m fakechat.Message, label string) { th.chat.Click(th.user, m, label) }

func (th thread) messages() []fakechat.Message { return th.chat.Thread(th.channel, th.id) }

// await returns the first of the bot's messages that holds a text.
func (th thread) await(text string) fakechat.Message {
	th.t.Helper()
	return awaitMessage(th.t, th.chat, text, th.messages, holding(text))
}

// awaitCard returns the first message that has a button with a label.
func (th thread) awaitCard(label string) fakechat.Message {
	th.t.Helper()
	return awaitMessage(th.t, th.chat, "a button "+label, th.messages, offering(label))
}

// awaitPrivate returns the first message to the person alone that holds a text.
func (th thread) awaitPrivate(text string) fakechat.Message {
	th.t.Helper()
	return awaitMessage(th.t, th.chat, text, func() []fakechat.Message { return th.chat.Private(th.user) }, holding(text))
}

// count returns how many of the bot's messages hold a text.
func (th thread) count(text string) (n int) {
	for _, m := range th.messages() {
		if holding(text)(m) {
			n++
		}
	}
	return n
}

func holding(text string) func(fakechat.Message) bool {
	return func(m fakechat.Message) bool { return strings.Contains(m.Text, text) }
}

func offering(label string) func(fakechat.Message) bool {
	return func(m fakechat.Message) bool {
		return slices.ContainsFunc(m.Buttons, func(b fakechat.Button) bool { return b.Label == label })
	}
}

func awaitMessage(t *testing.T, chat fakechat.Platform, what string, list func() []fakechat.Message, match func(fakechat.Message) bool) fakechat.Message {
	t.Helper()
	for timeout := time.After(patience); ; {
		changed, messages := chat.Changed(), list()
		if i := slices.IndexFunc(messages, match); i >= 0 {
			return messages[i]
		}
		select {
		case <-changed:
		case <-timeout:
			t.Fatalf("no message with %q among:\n%+v", what, messages)
		}
	}
}
