// Package script runs Hactar's scripts, each in a child process that has no
// environment and can be killed. The interpreter alone could neither bound its
// memory nor interrupt a built-in or its own parser.
package script

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"towel/engines"
	"towel/engines/hactar"
	"towel/internal/cache"
)

const (
	// mostRunning bounds the scripts that compute at one time.
	mostRunning = 4
	// A child that waits for a call's answer is kept, which saves it a replay.
	mostIdle    = 16
	longestIdle = time.Minute
)

// Runner keeps the child processes.
type Runner struct {
	// Checks have turns of their own, since a script may keep its turn for an hour.
	running, checking *semaphore.Weighted
	// checked holds the verdict on each text that was checked lately.
	checked *lru.Cache[[sha256.Size]byte, *mistake]

	mu   sync.Mutex
	room int      // for idle children
	idle []*child // oldest first
}

// Command is the argument with which a runner starts this program. Given that,
// the program must call Serve.
const Command = "interpret"

// NewRunner returns a runner that has no child yet.
func NewRunner() *Runner {
	return &Runner{
		running: semaphore.NewWeighted(mostRunning), checking: semaphore.NewWeighted(mostChecking), room: mostIdle,
		checked: cache.NewLRU[[sha256.Size]byte, *mistake](verdictsKept),
	}
}

// Close ends the idle children, and from then on each child after its step.
func (r *Runner) Close() error {
	r.mu.Lock()
	idle := r.idle
	r.idle, r.room = nil, 0
	r.mu.Unlock()
	for _, c := range idle {
		c.end()
	}
	return nil
}

// job is one step of one process's script.
type job struct {
	hactar.Step
	source  string
	journal []engines.Message
}

// program opens the journal. Its seed makes it one process's alone.
func (j job) program() string { return j.journal[0].Text }

func (r *Runner) step(ctx context.Context, j job) (hactar.Report, error) {
	if err := r.running.Acquire(ctx, 1); err != nil {
		return hactar.Report{}, err
	}
	defer r.running.Release(1)
	began := time.Now()
	limited, cancel := context.WithTimeout(ctx, j.Within)
	defer cancel()
	report, err := r.advance(limited, j)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		report, err = hactar.Report{TimedOut: true}, nil
	}
	report.Took = time.Since(began)
	return report, err
}

func (r *Runner) advance(ctx context.Context, j job) (report hactar.Report, err error) {
	c := r.take(func(c *child) bool { return c.program == j.program() })
	if c != nil {
		report, err = c.advance(ctx, j)
	}
	// A child that was kept may have been killed from outside in the meantime.
	if c == nil || errors.Is(err, errDied) {
		if c, err = start(); err != nil {
			return report, err
		}
		report, err = c.advance(ctx, j)
	}
	if report.Call != nil {
		r.keep(c)
	} else {
		c.end()
	}
	return report, err
}

// take removes an idle child from the runner's keeping, or returns nil.
func (r *Runner) take(match func(*child) bool) *child {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.idle, match)
	if i < 0 {
		return nil
	}
	c := r.idle[i]
	r.idle = slices.Delete(r.idle, i, i+1)
	c.expiry.Stop()
	return c
}

func (r *Runner) keep(c *child) {
	r.mu.Lock()
	c.expiry = time.AfterFunc(longestIdle, func() { r.dismiss(c) })
	r.idle = append(r.idle, c)
	oldest, crowded := r.idle[0], len(r.idle) > r.room
	r.mu.Unlock()
	if crowded {
		r.dismiss(oldest)
	}
}

func (r *Runner) dismiss(c *child) {
	if r.take(func(idle *child) bool { return idle == c }) != nil {
		c.end()
	}
}
