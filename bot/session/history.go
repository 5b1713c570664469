package session

import (
	"math"
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"towel/engines"
)

// history is a process's log from its last compaction on, in memory.
type history struct {
	// from is where it begins in the log, and sum the process's Sum at its end.
	from     int
	sum      uint32
	messages []engines.Message
	memo     engines.Memo
	bytes    int
}

func (h *history) add(messages []engines.Message) {
	const perMessage = 256 // itself, and its share of a memo
	h.messages, h.bytes = append(h.messages, messages...), h.bytes+Size(messages)+perMessage*len(messages)
}

func sumOf(sum uint32, messages []engines.Message) uint32 {
	for _, m := range messages {
		if sum = 31*sum + uint32(xxhash.Sum64String(m.Text)); m.Opaque != nil {
			sum += uint32(xxhash.Sum64(m.Opaque.Data))
		}
	}
	return sum
}

// History returns what a process remembers. The caller may keep it.
func (s *Session) History(p *Process) []engines.Message {
	return slices.Clip(s.open(p).history.messages)
}

// readHistory reads only what a cached history lacks. The sums differ if the log
// is not the one that was cached, as after a failover that lost commits.
func (s *Session) readHistory(p *Process) *history {
	if h := s.Cache.take(s.ID, p.ID); h != nil && h.from == p.Compacted && h.from+len(h.messages) <= p.Log.Len() {
		if added := p.Log.since(s, historyName(p.ID), h.from+len(h.messages)); sumOf(h.sum, added) == p.Sum {
			h.add(added)
			return h
		}
	}
	h := &history{from: p.Compacted}
	h.add(p.Log.since(s, historyName(p.ID), p.Compacted))
	return h
}

func (s *Session) remember(p *Process, messages []engines.Message) {
	s.open(p).history.add(messages)
	p.shareReplies(messages)
	p.Log.Tail, p.Sum = append(p.Log.Tail, messages...), sumOf(p.Sum, messages)
}

// compact starts the history afresh further down the log, which stays whole.
func (s *Session) compact(p *Process, c engines.Compact) {
	old := s.History(p)
	p.Compacted, p.opened.history = p.Log.Len(), &history{from: p.Log.Len()}
	s.remember(p, append([]engines.Message{c.Summary}, old[len(old)-min(c.Keep, len(old)):]...))
}

// The bounds of a Cache, in bytes. A short history is as quickly read again.
const leastCached, mostCached = 32 << 10, 32 << 20

// Cache keeps the long histories that were used last, from one owner of their
// session to the next. Without it, each click on a long plan would cost as much
// as all the plan's past. A nil Cache keeps nothing.
type Cache struct {
	mu        sync.Mutex
	histories *simplelru.LRU[cacheKey, *history]
	bytes     int
}

type cacheKey struct{ session, process string }

// NewCache returns an empty cache.
func NewCache() *Cache {
	c := new(Cache)
	c.histories, _ = simplelru.NewLRU(math.MaxInt, func(_ cacheKey, h *history) { c.bytes -= h.bytes }) // fails only for a size below 1
	return c
}

// take removes a history, since it changes with steps that may never be committed.
func (c *Cache) take(session, process string) *history {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	h, _ := c.histories.Peek(cacheKey{session, process})
	c.histories.Remove(cacheKey{session, process})
	return h
}

func (c *Cache) keep(session, process string, h *history) {
	if h.bytes < leastCached || h.bytes > mostCached {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.histories.Remove(cacheKey{session, process})
	c.histories.Add(cacheKey{session, process}, h)
	for c.bytes += h.bytes; c.bytes > mostCached; {
		c.histories.RemoveOldest()
	}
}

// Leave gives the Cache the histories of open runs and of the thread's host. All
// steps must be committed, and the session is not used again.
func (s *Session) Leave() {
	for _, p := range s.processes {
		if p.opened != nil && (s.liveRun(p.Run) != nil || p.Run == s.ID+"-"+s.Thread.Host) {
			p.opened.history.sum = p.Sum
			s.Cache.keep(s.ID, p.ID, p.opened.history)
		}
	}
}
