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

// heapGrowth, in percent, trades some megabytes for time: the live heap is small, so Go's default collects often.
const heapGrowth = 400

// tuneMemory lets the heap grow while there is work, and gives it back in the
// first quiet second after a burst. Go's runtime would keep it for minutes.
func tuneMemory(ctx context.Context) {
	const burst, quiet = 32 << 20, 1 << 20 // bytes allocated
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(heapGrowth)
	}
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	for lastSecond, lastRelease := uint64(0), uint64(0); wait.For(ctx, time.Second); {
		metrics.Read(allocated)
		now := allocated[0].Value.Uint64()
		if now-lastSecond < quiet && now-lastRelease > burst {
			debug.FreeOSMemory()
			lastRelease = now
		}
		lastSecond = now
	}
}

// newTransport keeps a connection for each call that may be in flight, and
// sends a usual request in one write.
func newTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost, transport.WriteBufferSize = 0, 512, 8<<10
	return transport
}
