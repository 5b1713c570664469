package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// trial is a workload, and how hard and long to drive it.
type trial struct {
	Workload string        `arg:"" enum:"chat,waterfall,parked,council3,council7" help:"One of ${enum}."`
	AtOnce   int           `short:"c" default:"64" help:"Runs at once."`
	Runs     int           `short:"n" default:"100000" help:"Stop after this many runs."`
	Time     time.Duration `short:"t" default:"5s" help:"Start no run after this long."`
	Delay    time.Duration `help:"How long the model takes."`
	Restart  bool          `help:"Afterwards, time restarts of Towel and weigh its SQLite file."`
}

// figures is what a trial has found. CPU and memory leave out a database server.
type figures struct {
	Runs             int     `json:"runs"`
	RunsPerSecond    float64 `json:"runs_per_s"`
	CPUPerRun        float64 `json:"cpu_ms_per_run"`
	SlackCallsPerRun float64 `json:"slack_calls_per_run"`
	PromptedPerRun   float64 `json:"prompt_bytes_per_run"`
	Run              float64 `json:"run_p50_ms"`
	Ack              float64 `json:"ack_p99_ms"`
	Resume           float64 `json:"resume_p50_ms"`
	IdleMiB          float64 `json:"rss_idle_mib"`
	EndMiB           float64 `json:"rss_end_mib"`

	RedisCPUPerRun   float64 `json:"redis_cpu_ms_per_run,omitempty"`
	RedisBytesPerRun float64 `json:"redis_bytes_per_run,omitempty"`

	EmptyStart   float64 `json:"start_empty_ms,omitempty"`
	FullStart    float64 `json:"start_full_ms,omitempty"`
	StoredPerRun float64 `json:"stored_bytes_per_run,omitempty"`
}

type onceCommand struct {
	Bot   contender `default:"towel" enum:"towel,towel-redis,towel-budget,bolt-langgraph,slack-go-dbos" help:"One of ${enum}."`
	Trial trial     `embed:""`
}

func (c onceCommand) Run(w *workshop) error {
	found, err := c.Trial.run(w, c.Bot)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(found)
}

func (t trial) run(w *workshop, c contender) (f figures, err error) {
	if t.Restart && c != towel {
		return f, errors.New("only Towel on SQLite can be restarted")
	}
	err = w.withBot(c, t.Delay, func(b *bot) error {
		if t.Restart {
			return t.measureWithRestarts(b, &f)
		}
		return t.measure(b, &f)
	})
	if err != nil {
		err = fmt.Errorf("%s, %s: %w", c, t.Workload, err)
	}
	return f, err
}

func (t trial) measure(b *bot, f *figures) error {
	idle, err := b.Usage()
	if err != nil {
		return err
	}
	if err := b.connect(t.AtOnce); err != nil {
		return err
	}
	warmUp := trial{Workload: t.Workload, AtOnce: t.AtOnce, Runs: 500, Time: time.Second}
	if _, err := warmUp.drive(b); err != nil {
		return fmt.Errorf("warm-up: %w", err)
	}
	b.world.slackCalls.Store(0)
	b.world.prompted.Store(0)
	before, err := b.Usage()
	redisBefore, redisErr := b.redisUsage()
	if err := errors.Join(err, redisErr); err != nil {
		return err
	}
	began := time.Now()
	done, err := t.drive(b)
	if err != nil {
		return err
	}
	elapsed, runs := time.Since(began), float64(len(done))
	if t.Workload == "parked" {
		time.Sleep(3 * time.Second) // for whatever is still being put away
	}
	after, err := b.Usage()
	redisAfter, redisErr := b.redisUsage()
	f.Runs, f.RunsPerSecond, f.CPUPerRun = len(done), round(runs/elapsed.Seconds()), round(ms(after.CPU-before.CPU)/runs)
	f.SlackCallsPerRun, f.PromptedPerRun = round(float64(b.world.slackCalls.Load())/runs), round(float64(b.world.prompted.Load())/runs)
	f.Run = quantile(done, 0.5, func(t timing) float64 { return ms(t.total) })
	f.Ack = quantile(done, 0.99, func(t timing) float64 { return ms(t.ack) })
	f.Resume = quantile(done, 0.5, func(t timing) float64 { return ms(t.resume) })
	f.IdleMiB, f.EndMiB = round(idle.MiB), round(after.MiB)
	f.RedisCPUPerRun, f.RedisBytesPerRun = round(ms(redisAfter.CPU-redisBefore.CPU)/runs), math.Round((redisAfter.MiB-redisBefore.MiB)*(1<<20)/runs)
	return errors.Join(err, redisErr)
}

// measureWithRestarts has one run wait at its card throughout, and finishes that last.
func (t trial) measureWithRestarts(b *bot, f *figures) (err error) {
	if f.EmptyStart, err = b.timeRestarts(); err != nil {
		return err
	}
	witness := b.world.openThread(0)
	first, _, err := plan(b, witness)
	if err != nil {
		return err
	}
	if err := t.measure(b, f); err != nil {
		return err
	}
	if f.FullStart, err = b.timeRestarts(); err != nil {
		return err
	}
	if _, err := carryOut(b, witness, first); err != nil {
		return fmt.Errorf("after a restart: %w", err)
	}
	b.Stop()
	file, err := os.Stat(filepath.Join(b.home.Dir, "towel.db"))
	if err == nil {
		f.StoredPerRun = math.Round(float64(file.Size()) / float64(b.world.opened.Load()))
	}
	return err
}

// timeRestarts returns the median milliseconds from start to ready.
func (b *bot) timeRestarts() (float64, error) {
	times := make([]time.Duration, 5)
	for i := range times {
		b.Stop()
		if err := b.start(); err != nil {
			return 0, err
		}
		times[i] = b.Startup
	}
	return quantile(times, 0.5, ms), nil
}

// drive keeps the bot busy until a limit is reached or a run fails.
func (t trial) drive(b *bot) (done []timing, failure error) {
	var (
		seats   sync.WaitGroup
		mu      sync.Mutex
		started atomic.Int64
	)
	deadline := time.Now().Add(t.Time)
	for seat := range t.AtOnce {
		seats.Go(func() {
			for started.Add(1) <= int64(t.Runs) && time.Now().Before(deadline) {
				took, err := b.do(workloads[t.Workload], seat)
				mu.Lock()
				if done = append(done, took); err != nil && failure == nil {
					failure = err
					started.Store(int64(t.Runs))
				}
				mu.Unlock()
			}
		})
	}
	seats.Wait()
	return done, failure
}

// do runs a workload in a new thread.
func (b *bot) do(work workload, seat int) (timing, error) {
	th, began := b.world.openThread(seat), time.Now()
	defer b.world.closeThread(th)
	t, err := work(b, th)
	if t.total = time.Since(began); err != nil {
		return t, fmt.Errorf("%s: %w", th.goal, err)
	}
	return t, nil
}

func quantile[T any](all []T, q float64, of func(T) float64) float64 {
	values := make([]float64, len(all))
	for i, each := range all {
		values[i] = of(each)
	}
	slices.Sort(values)
	return round(values[int(math.Ceil(q*float64(len(values))))-1])
}

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }
func round(x float64) float64    { return math.Round(x*100) / 100 }
