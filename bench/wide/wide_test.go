// Package wide times each feature of the built binary through each way in, at
// its usual size and at ten and a hundred times that.
//
//	go test ./bench/wide -run - -bench . -benchtime 1x -timeout 30m
package wide

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"towel/bench/subject"
)

var (
	binary  = flag.String("towel", "", "the binary to measure; by default it is built, with the clock that e2e can move")
	scale   = flag.Int("scale", 1, "multiplies every size")
	patient = flag.Bool("patient", false, "also measure what Discord's rate limit stretches over minutes")
)

func TestMain(m *testing.M) {
	flag.Parse()
	dir, err := os.MkdirTemp("", "towel-wide")
	if err == nil && *binary == "" {
		*binary = filepath.Join(dir, "towel")
		err = subject.Build("../../e2e", *binary, "-overlay=testdata/overlay.json", "towel/cmd/towel")
	}
	code := 1
	if err == nil {
		code = m.Run()
	}
	if err = errors.Join(err, results.print(os.Stdout), os.RemoveAll(dir)); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(code)
}

var results table

func Benchmark(b *testing.B) {
	for _, j := range jobs {
		for _, w := range j.ways() {
			for _, size := range j.sizes() {
				if w == discord && size*j.posts > mostDiscordPosts && !*patient {
					continue
				}
				b.Run(fmt.Sprintf("%s/%s/%d", j.name, w.name, size), func(b *testing.B) {
					var total cost
					for b.Loop() {
						total = total.plus(measure(b, j, w, size))
					}
					mean := total.over(b.N)
					b.ReportMetric(float64(mean.wall), "ns/op")
					b.ReportMetric(float64(mean.cpu), "cpu-ns/op")
					b.ReportMetric(float64(mean.prompted), "prompt-B/op")
					results.add(j, w, size, mean)
				})
			}
		}
	}
}

// TestEveryJobGetsDone keeps the benchmarks working. The ways in take turns.
func TestEveryJobGetsDone(t *testing.T) {
	for i, j := range jobs {
		ways := slices.DeleteFunc(j.ways(), func(w *way) bool { return w == discord && j.posts > 0 })
		w := ways[i%len(ways)]
		t.Run(j.name+"/"+w.name, func(t *testing.T) { measure(t, j, w, j.usual) })
	}
}
