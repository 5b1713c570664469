package outbox

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"towel/bot/port"
)

// cautiousQuota leaves room under Slack's limits, which are the tightest.
var cautiousQuota = port.Quota{Edits: 30, Streams: 10, Appends: 80}

// platform is a chat with the shares of its quota that drafts, progress and a backlog get.
type platform struct {
	port.Chat
	streamer       port.Streamer // or nil
	streams        *rate.Limiter
	edits, appends *meter
	backlog        *semaphore.Weighted
}

func newPlatform(chat port.Chat) *platform {
	quota := cautiousQuota
	if metered, ok := chat.(port.Metered); ok {
		quota = metered.Quota()
	}
	streamer, _ := chat.(port.Streamer)
	return &platform{
		Chat: chat, streamer: streamer, backlog: semaphore.NewWeighted(backlogAtOnce),
		streams: perMinute(quota.Streams), edits: newMeter(quota.Edits), appends: newMeter(quota.Appends),
	}
}

func perMinute(n int) *rate.Limiter {
	const burst = 5
	return rate.NewLimiter(rate.Limit(n)/60, max(n/60, burst))
}

// meter shares a quota evenly among the channels that want it, and a channel's
// share among its messages in turn. It never waits: owners ask each second.
type meter struct {
	quota *rate.Limiter

	mu       sync.Mutex
	channels map[string]*demand
	swept    time.Time
}

// lapse is how long a channel or a message that has stopped asking keeps its turn.
const lapse = 2 * time.Second

type demand struct {
	asked, served time.Time
	// next is the first message that was turned away since one was served.
	next      string
	nextAsked time.Time
}

func newMeter(n int) *meter { return &meter{quota: perMinute(n), channels: map[string]*demand{}} }

func (m *meter) allow(channel, key string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	if now.Sub(m.swept) > lapse {
		m.swept = now
		maps.DeleteFunc(m.channels, func(_ string, d *demand) bool { return now.Sub(d.asked) > lapse })
	}
	d := m.channels[channel]
	if d == nil {
		d = &demand{}
		m.channels[channel] = d
	}
	if d.asked = now; d.next != "" && d.next != key && now.Sub(d.nextAsked) <= lapse {
		return false
	}
	share := float64(m.quota.Limit()) / float64(len(m.channels))
	if now.Sub(d.served).Seconds()*share < 1 || !m.quota.AllowN(now, 1) {
		d.next, d.nextAsked = key, now
		return false
	}
	d.served, d.next = now, ""
	return true
}
