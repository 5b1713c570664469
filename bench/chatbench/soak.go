package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"
)

type soakCommand struct {
	Bot     contender `default:"towel" enum:"towel,towel-redis" help:"One of ${enum}."`
	Minutes int       `default:"15" help:"How long to go on."`
	Rate    uint      `default:"20" help:"Runs started each second."`
}

// soakMix leaves a quarter of its runs waiting for good.
var soakMix = []string{"chat", "waterfall", "council3", "parked"}

// Run uses a model that is slow enough for progress messages to be shown.
func (c soakCommand) Run(w *workshop) error {
	const modelTime, seats = 800 * time.Millisecond, 64
	return w.withBot(c.Bot, modelTime, func(b *bot) error {
		runs, failed := errgroup.WithContext(context.Background())
		pace, minutes := time.Tick(time.Second/time.Duration(max(c.Rate, 1))), time.Tick(time.Minute)
		fmt.Println("| Minute | Runs | Resident MiB | Heap in use, MiB | Goroutines | Open files |\n|---|---|---|---|---|---|")
		for started, minute := 0, 0; minute < c.Minutes && failed.Err() == nil; {
			select {
			case <-pace:
				work, seat := workloads[soakMix[started%len(soakMix)]], started%seats
				started++
				runs.Go(func() error {
					_, err := b.do(work, seat)
					return err
				})
			case <-minutes:
				minute++
				number, soFar := minute, started
				runs.Go(func() error { return b.printHoldings(number, soFar) })
			}
		}
		return runs.Wait()
	})
}

func (b *bot) printHoldings(minute, runs int) error {
	response, err := http.Get(b.URL + "/metrics")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	metrics, err := parser.TextToMetricFamilies(response.Body)
	if err != nil {
		return err
	}
	gauge := func(name string) float64 { return metrics[name].GetMetric()[0].GetGauge().GetValue() }
	_, err = fmt.Printf("| %d | %d | %.0f | %.0f | %.0f | %.0f |\n", minute, runs,
		gauge("process_resident_memory_bytes")/(1<<20), gauge("go_memstats_heap_inuse_bytes")/(1<<20), gauge("go_goroutines"), gauge("process_open_fds"))
	return err
}
