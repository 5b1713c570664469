// Package e2e tests the built binary against strict fakes of the services that it talks to.
package e2e

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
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

// read returns nothing for a file that a tool has yet to write.
func (h *home) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(h.dir, name))
	return string(data)
}

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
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

func (o outcome) is(t *testing.T, code int, texts ...string) {
	t.Helper()
	require.Equal(t, code, o.code, o.stdout+o.stderr)
	for _, text := range texts {
		require.Contains(t, o.stdout+o.stderr, text)
	}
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

func awaitClosed(t *testing.T, what string, done <-chan struct{}) {
	t.Helper()
	select {
	case <-done:
	case <-time.After(patience):
		t.Fatalf("gave up waiting until %s", what)
	}
}
