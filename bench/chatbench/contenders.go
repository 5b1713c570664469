package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"towel/bench/subject"
)

// contender is a bot with its store.
type contender string

const (
	towel         contender = "towel"
	towelOnRedis  contender = "towel-redis"
	towelOnBudget contender = "towel-budget"
	nodePeer      contender = "bolt-langgraph"
	dbosPeer      contender = "slack-go-dbos"
)

// workshop builds each contender once.
type workshop struct {
	// cache keeps the peers between sittings, and scratch the homes during one.
	cache, scratch string
	programs       map[contender][]string
}

func openWorkshop(towelBinary string) (*workshop, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	w := &workshop{cache: filepath.Join(cache, "towel-bench"), programs: map[contender][]string{}}
	if towelBinary != "" {
		w.programs[towel] = []string{towelBinary, "serve"}
	}
	w.scratch, err = os.MkdirTemp("", "chatbench")
	return w, errors.Join(err, os.MkdirAll(w.cache, 0o700))
}

func (w *workshop) close() error { return os.RemoveAll(w.scratch) }

// program returns the command that runs a contender.
func (w *workshop) program(c contender) (_ []string, err error) {
	if c == towelOnRedis || c == towelOnBudget {
		c = towel
	}
	if w.programs[c] == nil {
		if w.programs[c], err = w.build(c); err != nil {
			return nil, fmt.Errorf("cannot build %s; is this the top of the repository? %w", c, err)
		}
	}
	return slices.Clone(w.programs[c]), nil
}

func (w *workshop) build(c contender) ([]string, error) {
	binary := filepath.Join(w.scratch, string(c))
	switch c {
	case towel:
		return []string{binary, "serve"}, subject.Build("cmd/towel", binary)
	case dbosPeer:
		return []string{binary}, subject.Build("bench/peers/dbos", binary)
	}
	for _, name := range []string{"bot.js", "package.json"} {
		text, err := os.ReadFile(filepath.Join("bench/peers/node", name))
		if err != nil {
			return nil, err
		}
		if err := os.WriteFile(filepath.Join(w.cache, name), text, 0o600); err != nil {
			return nil, err
		}
	}
	return []string{"node", filepath.Join(w.cache, "bot.js")}, execute("npm", "--prefix", w.cache, "install", "--no-audit", "--no-fund")
}

func execute(words ...string) error {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = os.TempDir() // any user may be there
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(words, " "), err, output)
	}
	return nil
}
