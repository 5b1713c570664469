package script

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"towel/engines/hactar"
	"towel/internal/codec"
)

// request is what a child is sent before each step, as a line of JSON. It
// answers with a line that holds a hactar.Report.
type request struct {
	// CompileOnly has it answer with a *mistake instead, and run nothing.
	CompileOnly bool `json:"compileOnly,omitempty"`
	// Source and Program are in the first only.
	Source  string            `json:"source,omitempty"`
	Program json.RawMessage   `json:"program,omitempty"`
	Entries []json.RawMessage `json:"entries,omitempty"`
}

// longestReport has room for the largest value, however it is escaped.
const longestReport = 8 * largestValue

var errDied = errors.New("the script's process died")

// child is a script's process, as the runner sees it.
type child struct {
	program string
	cmd     *exec.Cmd
	in      io.Writer
	out     *bufio.Scanner
	// sent counts the lines of the journal that it has been given.
	sent   int
	expiry *time.Timer
	// end kills it and waits until it is gone.
	end func()
}

func start() (*child, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, Command)
	cmd.Env = []string{}
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	c := &child{cmd: cmd, in: in, out: bufio.NewScanner(out)}
	c.out.Buffer(nil, longestReport)
	c.end = sync.OnceFunc(func() {
		_ = cmd.Process.Kill() // it may have exited
		_ = cmd.Wait()         // exchange reads the exit code
	})
	return c, nil
}

// advance sends what the child has not seen of the journal, and waits for its report.
func (c *child) advance(ctx context.Context, j job) (report hactar.Report, err error) {
	var next request
	if c.sent == 0 {
		c.program, c.sent = j.program(), 1
		next.Source, next.Program = j.source, json.RawMessage(c.program)
	}
	for ; c.sent < len(j.journal); c.sent++ {
		next.Entries = append(next.Entries, json.RawMessage(j.journal[c.sent].Text))
	}
	err = c.exchange(ctx, next, &report)
	if passed, ok := errors.AsType[limit](err); ok {
		return hactar.Report{Error: string(passed)}, nil
	}
	return report, err
}

// exchange sends a request and decodes the answer. If none comes, the child is
// gone, and the error may be the limit that it passed.
func (c *child) exchange(ctx context.Context, r request, answer any) error {
	defer context.AfterFunc(ctx, c.end)()
	if _, err := c.in.Write(append(codec.Encode(r), '\n')); err == nil && c.out.Scan() && codec.Decode(c.out.Bytes(), answer) == nil {
		return nil
	}
	if c.end(); ctx.Err() != nil {
		return ctx.Err()
	}
	if passed, known := exitReasons[c.cmd.ProcessState.ExitCode()]; known {
		return passed
	}
	return fmt.Errorf("%w (%s)", errDied, c.cmd.ProcessState)
}
