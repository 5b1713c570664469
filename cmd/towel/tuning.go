package main

import (
	"context"
	"net/http"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"towel/internal/wait"
)

// Sizes of the heap, in bytes.
const (
	// headroom is added to what Go lets the heap grow by between collections. The
	// live heap is usually small, so on its own it would collect very often.
	headroom = 96 << 20
	// usualHeap is the least that counts as live, which bounds the percentage.
	usualHeap = 16 << 20
	// After a burst of allocation, the first quiet second returns memory to the
	// system. Go's runtime would keep it for minutes.
	burst, quiet = 32 << 20, 1 << 20
)

// tuneMemory trades memory for time while there is work, and only then.
func tuneMemory(ctx context.Context) {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	var percent, lastSecond, lastRelease uint64
	for ; ctx.Err() == nil; wait.For(ctx, time.Second) {
		metrics.Read(heap)
		live, allocated := heap[0].Value.Uint64(), heap[1].Value.Uint64()
		if wanted := 100 + 100*headroom/max(live, usualHeap); wanted != percent && os.Getenv("GOGC") == "" {
			percent = wanted
			debug.SetGCPercent(int(percent))
		}
		if allocated-lastSecond < quiet && allocated-lastRelease > burst {
			debug.FreeOSMemory()
			lastRelease = allocated
		}
		lastSecond = allocated
	}
}

// newTransport keeps a connection for each call that may be in flight, and
// sends a usual request in one write.
func newTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost, transport.WriteBufferSize = 0, 512, 8<<10
	return transport
}
