package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"towel/bench/subject"
	"towel/store/redis/redistest"
)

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
	b.redis = redis.NewClient(&redis.Options{Addr: "127.0.0.1:" + port, DialerRetries: 50})
	b.onClose(b.redis.Close)
	return "redis://127.0.0.1:" + port, b.redis.Ping(context.Background()).Err()
}

// redisUsage is zero for a bot that has no Redis.
func (b *bot) redisUsage() (subject.Usage, error) {
	if b.redis == nil {
		return subject.Usage{}, nil
	}
	info := b.redis.InfoMap(context.Background())
	number := func(section, key string) float64 {
		value, _ := strconv.ParseFloat(info.Item(section, key), 64) // Redis writes them
		return value
	}
	seconds := number("CPU", "used_cpu_sys") + number("CPU", "used_cpu_user")
	return subject.Usage{CPU: time.Duration(seconds * float64(time.Second)), MiB: number("Memory", "used_memory") / (1 << 20)}, info.Err()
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
