package script

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	mostMemory = 256 << 20
	// largestValue bounds a result and a call's arguments, as JSON.
	largestValue = 1 << 20
	// deepestValue spares the bot's own decoders, which recurse.
	deepestValue = 64
	deepestCall  = 2000

	// The interpreter counts no statements, so the budget is kept in processor time.
	perStatement = time.Microsecond
	leastCompute = time.Second

	watchEvery = 10 * time.Millisecond
)

// The exit codes of a child that gives no report.
const (
	exitFatal   = 2 // the Go runtime's, as when the system refuses an allocation
	exitMemory  = 10
	exitCompute = 11
)

// limit tells a script's author which limit it passed.
type limit string

func (l limit) Error() string { return string(l) }

var exitReasons = map[int]limit{
	exitFatal:   "It asked for more memory than it can have, or broke the interpreter.",
	exitMemory:  "It used more than 256 MiB of memory. Have it work on less at a time.",
	exitCompute: "It used up its compute budget. Look for an endless loop or a slow regular expression, or raise @statements.",
}

// watch ends this process once it passes a limit, whatever the interpreter is in
// the middle of. It looks on each tick of the ticker that it returns.
func watch(statements int64) *time.Ticker {
	// One for the script, and one so that the watch never waits for it.
	runtime.GOMAXPROCS(2)
	// The collector is to clear garbage away before it counts against the script.
	debug.SetMemoryLimit(mostMemory * 3 / 4)

	budget := time.Duration(min(statements, int64(time.Hour/perStatement))) * perStatement
	deadline := processorTime() + max(budget, leastCompute)
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	ticker := time.NewTicker(watchEvery)
	go func() {
		for range ticker.C {
			if metrics.Read(memory); memory[0].Value.Uint64()-memory[1].Value.Uint64() > mostMemory {
				os.Exit(exitMemory)
			}
			if processorTime() > deadline {
				os.Exit(exitCompute)
			}
		}
	}()
	return ticker
}
