package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"towel/bench/subject"
	"towel/store/redis/redistest"
)

// contender is a bot with its store.
type contender string

const (
	towel        contender = "towel"
	towelOnRedis contender = "towel-redis"
	nodePeer     contender = "bolt-langgraph"
	dbosPeer     contender = "slack-go-dbos"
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
	if c == towelOnRedis {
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

// startRedis runs an empty server that syncs each write, until the bot is closed.
func (b *bot) startRedis() (url string, err error) {
	port := fmt.Sprint(redistest.FreePort())
	server := exec.Command("redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", b.home.Dir,
		"--appendonly", "yes", "--appendfsync", "always", "--save", "")
	if err := server.Start(); err != nil {
		return "", err
	}
	b.onClose(func() error {
		err := server.Process.Kill()
		_ = server.Wait() // it reports the kill
		return err
	})
	for range 100 {
		if err = execute("redis-cli", "-e", "-p", port, "ping"); err == nil {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	return "redis://127.0.0.1:" + port, err
}

// startPostgres runs an empty server with default settings, until the bot is closed.
func (b *bot) startPostgres() (url string, err error) {
	programs, err := exec.Command("pg_config", "--bindir").Output()
	if err != nil {
		return "", fmt.Errorf("the DBOS peer needs PostgreSQL's server programs: %w", err)
	}
	data, err := os.MkdirTemp("", "chatbench-postgres")
	if err != nil {
		return "", err
	}
	b.onClose(func() error { return os.RemoveAll(data) })
	var as []string
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		as = []string{"runuser", "-u", "postgres", "--"}
		if err := execute("chown", "postgres", data); err != nil {
			return "", err
		}
	}
	postgres := func(program string, args ...string) error {
		return execute(slices.Concat(as, []string{filepath.Join(strings.TrimSpace(string(programs)), program), "-D", data}, args)...)
	}
	if err := postgres("initdb", "-A", "trust", "-U", "bench", "-N"); err != nil {
		return "", err
	}
	port := redistest.FreePort()
	if err := postgres("pg_ctl", "-w", "-l", filepath.Join(data, "log"), "-o", fmt.Sprintf("-h 127.0.0.1 -p %d -k ''", port), "start"); err != nil {
		return "", err
	}
	b.onClose(func() error { return postgres("pg_ctl", "-m", "immediate", "stop") })
	return fmt.Sprintf("postgres://bench@127.0.0.1:%d/postgres?sslmode=disable", port), nil
}
