package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"towel/internal/fakechat"
)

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

func (s *server) signal(signal os.Signal) { require.NoError(s.t, s.cmd.Process.Signal(signal)) }

// kill is kill -9.
func (s *server) kill() { s.end(syscall.SIGKILL) }

// end sends a signal and returns the exit code.
func (s *server) end(signal os.Signal) int {
	if s.cmd == nil {
		return 0
	}
	_ = s.cmd.Process.Signal(signal) // it may have exited
	awaitClosed(s.t, "the server exits", s.exited)
	return s.cmd.ProcessState.ExitCode()
}

func (s *server) restart() {
	s.t.Helper()
	s.kill()
	s.start()
}

// request takes headers as names and values in turn.
func request(t *testing.T, client *http.Client, method, url, body string, headers ...string) (status int, header http.Header, text string) {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	require.NoError(t, err)
	r.Close = true // a restart breaks idle connections
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	response, err := client.Do(r)
	require.NoError(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, response.Header, string(data)
}

func (s *server) fetch(path string) string {
	_, _, text := request(s.t, http.DefaultClient, http.MethodGet, s.url()+path, "")
	return text
}

func (s *server) awaitPage(path, text string) {
	s.t.Helper()
	eventually(s.t, path+" says "+text, func() bool { return strings.Contains(s.fetch(path), text) })
}

// deliver posts to a hook, and returns what that did.
func (s *server) deliver(hook, secret, body string) (action string) {
	status, _, text := request(s.t, http.DefaultClient, http.MethodPost, s.url()+"/hooks/"+hook, body, "Authorization", "Bearer "+secret)
	require.Equal(s.t, http.StatusAccepted, status, text)
	var answer struct{ Action string }
	require.NoError(s.t, json.Unmarshal([]byte(text), &answer))
	return answer.Action
}
