// Package subject starts the program that a benchmark measures, and reads what
// it uses. The readings need Linux.
package subject

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"towel/store/redis/redistest"
)

const startTime = time.Minute

// AmpleLimits is a towel.yaml that keeps every limit in force, and out of reach.
const AmpleLimits = `
budget:
  run: &ample { usd: 1000000, tokens: 1000000000000 }
  user: *ample
  channel: *ample
  total: *ample
access: { limits: { perMinute: 1000000 } }
`

// Build compiles the command in a folder, as a release is compiled.
func Build(folder, binary string, flags ...string) error {
	build := exec.Command("go", slices.Concat([]string{"build", "-C", folder, "-o", binary}, flags)...)
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	return build.Run()
}

// Home is a TOWEL_HOME, with the environment that its commands get.
type Home struct {
	Dir string
	Env []string
}

// Write makes files, by their paths in the home.
func (h Home) Write(files map[string]string) error {
	for name, text := range files {
		path := filepath.Join(h.Dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			return err
		}
	}
	return nil
}

// Command returns one that sees none of the caller's own tokens.
func (h Home) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = h.Dir, os.Stderr
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + h.Dir, "TOWEL_HOME=" + h.Dir, "TOWEL_LOG=warn"}, h.Env...)
	return cmd
}

// Server is a bot that listens on loopback.
type Server struct {
	URL string
	// Startup is how long it took until /readyz gave an answer other than 503.
	Startup time.Duration

	cmd    *exec.Cmd
	exited chan struct{}
}

// Serve starts a command with TOWEL_LISTEN set, and waits until it is ready.
func Serve(cmd *exec.Cmd) (*Server, error) {
	address := fmt.Sprint("127.0.0.1:", redistest.FreePort())
	s := &Server{URL: "http://" + address, cmd: cmd, exited: make(chan struct{})}
	cmd.Env = append(cmd.Env, "TOWEL_LISTEN="+address)
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // a signal ends it
		close(s.exited)
	}()
	for !s.ready() {
		select {
		case <-s.exited:
			return nil, fmt.Errorf("%s ended before it was ready: %s", cmd.Path, cmd.ProcessState)
		case <-time.After(time.Millisecond):
		}
		if time.Since(began) > startTime {
			s.Kill()
			return nil, fmt.Errorf("%s was not ready in %s", cmd.Path, startTime)
		}
	}
	s.Startup = time.Since(began)
	return s, nil
}

// ready takes any answer of a peer, which has no such route.
func (s *Server) ready() bool {
	response, err := http.Get(s.URL + "/readyz")
	return err == nil && response.Body.Close() == nil && response.StatusCode != http.StatusServiceUnavailable
}

// Usage is what a running process has taken, without its children.
type Usage struct {
	CPU time.Duration
	MiB float64 // resident
}

// Usage reads the scheduler's count, since that of /proc/PID/stat is in steps of 10 ms.
func (s *Server) Usage() (u Usage, err error) {
	threads, err := procfs.AllThreads(s.cmd.Process.Pid)
	if err != nil {
		return u, err
	}
	for _, thread := range threads {
		scheduled, _ := thread.Schedstat() // it may have just ended
		u.CPU += time.Duration(scheduled.RunningNanoseconds)
	}
	stat, err := threads[0].Stat()
	u.MiB = float64(stat.ResidentMemory()) / (1 << 20)
	return u, err
}

// Stop asks for an orderly end, and returns the processor time of the whole life.
func (s *Server) Stop() time.Duration {
	s.end(syscall.SIGTERM)
	return CPUOf(s.cmd)
}

// Kill is kill -9.
func (s *Server) Kill() { s.end(syscall.SIGKILL) }

func (s *Server) end(signal os.Signal) {
	_ = s.cmd.Process.Signal(signal) // it may have ended
	<-s.exited
}

// CPUOf returns the processor time of a command that has ended, with its children's.
func CPUOf(cmd *exec.Cmd) time.Duration {
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}
