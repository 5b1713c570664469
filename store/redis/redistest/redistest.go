// Package redistest runs real Redis servers for tests, on loopback.
package redistest

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// patience only bounds a failure.
const patience = time.Minute

// Server is a redis-server that keeps its port and its data across restarts.
type Server struct {
	Port int
	t    testing.TB
	dir  string
	args []string
	cmd  *exec.Cmd
}

// Start runs a server that syncs each write, until the test ends. Each setting
// is a line of redis.conf, in which PORT stands for the server's port.
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	return start(t, append([]string{"appendonly yes", "appendfsync always", `save ""`}, settings...))
}

// StartSentinel runs a master, its replica, and a Sentinel that is ready to
// promote the replica. The URL leads to whichever is the master.
func StartSentinel(t testing.TB) (url string, master, replica *Server) {
	t.Helper()
	master = Start(t, "repl-diskless-sync-delay 0")
	replica = Start(t, fmt.Sprint("replicaof 127.0.0.1 ", master.Port))
	replica.AwaitLog("Finished with success")
	sentinel := start(t, []string{
		fmt.Sprintf("sentinel monitor towel 127.0.0.1 %d 1", master.Port),
		"sentinel down-after-milliseconds towel 2000",
		"sentinel failover-timeout towel 5000",
	}, "--sentinel")
	sentinel.AwaitLog("+slave")
	return "redis://" + sentinel.Address() + "?master_name=towel", master, replica
}

func start(t testing.TB, settings []string, args ...string) *Server {
	t.Helper()
	if _, err := exec.LookPath("redis-server"); err != nil {
		if os.Getenv("TOWEL_TEST_NO_SKIP") != "" {
			t.Fatal(err)
		}
		t.Skip("redis-server is not installed")
	}
	s := &Server{Port: FreePort(), t: t, dir: t.TempDir()}
	s.args = append([]string{filepath.Join(s.dir, "redis.conf")}, args...)
	conf := strings.Join(append([]string{"bind 127.0.0.1", "port PORT", "logfile redis.log"}, settings...), "\n")
	require.NoError(t, os.WriteFile(s.args[0], []byte(strings.ReplaceAll(conf, "PORT", strconv.Itoa(s.Port))), 0o600))
	t.Cleanup(s.Kill)
	s.Restart()
	return s
}

// reservations keeps the sockets of FreePort open until the process ends.
var reservations sync.Map

// FreePort is below the ephemeral range, so that no client takes it during a restart.
// Nor does another test, in any process, since the UDP port of that number stays taken.
func FreePort() int {
	for {
		port := 30_000 + rand.N(2_700)
		address := "127.0.0.1:" + strconv.Itoa(port)
		reservation, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		reservations.Store(port, reservation)
		if listener, err := net.Listen("tcp", address); err == nil && listener.Close() == nil {
			return port
		}
	}
}

// Address is the server's host and port.
func (s *Server) Address() string { return "127.0.0.1:" + strconv.Itoa(s.Port) }

// URL names an installation on the server.
func (s *Server) URL(prefix string) string { return "redis://" + s.Address() + "?prefix=" + prefix }

// Kill is kill -9.
func (s *Server) Kill() {
	if s.cmd != nil {
		_ = s.cmd.Process.Kill() // it may have exited
		_ = s.cmd.Wait()
		s.cmd = nil
	}
}

// Restart kills the server if it runs, and waits until it has loaded its data.
func (s *Server) Restart() {
	s.t.Helper()
	s.Kill()
	log := filepath.Join(s.dir, "redis.log")
	require.NoError(s.t, os.WriteFile(log, nil, 0o600))
	s.cmd = exec.Command("redis-server", s.args...)
	s.cmd.Dir = s.dir
	require.NoError(s.t, s.cmd.Start())
	s.AwaitLog("Ready to accept connections", "+monitor")
}

// AwaitLog waits until the server has logged one of some texts.
func (s *Server) AwaitLog(texts ...string) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		log, err := os.ReadFile(filepath.Join(s.dir, "redis.log"))
		require.NoError(s.t, err)
		for _, text := range texts {
			if strings.Contains(string(log), text) {
				return
			}
		}
		require.True(s.t, time.Now().Before(deadline), "Redis did not log %q:\n%s", texts, log)
	}
}
