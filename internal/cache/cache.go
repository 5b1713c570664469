// Package cache keeps a bounded number of values in memory.
package cache

import (
	"context"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// NewLRU returns a cache that drops what was used least recently.
func NewLRU[K comparable, V any](size int) *lru.Cache[K, V] {
	entries, _ := lru.New[K, V](max(size, 1)) // fails only for a size below 1
	return entries
}

// Expiring is an LRU cache whose values also grow stale. The library's own
// would start a goroutine that ticks for ever.
type Expiring[K comparable, V any] struct {
	entries *lru.Cache[K, entry[V]]
	life    time.Duration
	// fetching holds, by key, a channel that is closed when its fetch has ended.
	fetching sync.Map
}

type entry[V any] struct {
	value V
	added time.Time
}

// NewExpiring returns a cache whose values last for life from when they are added.
func NewExpiring[K comparable, V any](size int, life time.Duration) *Expiring[K, V] {
	return &Expiring[K, V]{entries: NewLRU[K, entry[V]](size), life: life}
}

// Get returns a value unless it is missing or stale.
func (c *Expiring[K, V]) Get(key K) (value V, ok bool) {
	if e, ok := c.entries.Get(key); ok && time.Since(e.added) < c.life {
		return e.value, true
	}
	return value, false
}

// Add keeps a value.
func (c *Expiring[K, V]) Add(key K, value V) { c.entries.Add(key, entry[V]{value, time.Now()}) }

// Remove forgets a value.
func (c *Expiring[K, V]) Remove(key K) { c.entries.Remove(key) }

// Fetch returns the value that is kept, or else fetches and keeps it. Callers
// with the same key take turns, and wait no longer than their own context lasts.
// A failure is not shared, since it may come of its caller's context.
func (c *Expiring[K, V]) Fetch(ctx context.Context, key K, fetch func() (V, error)) (V, error) {
	for {
		value, ok := c.Get(key)
		if ok {
			return value, nil
		}
		turn, taken := c.fetching.LoadOrStore(key, make(chan struct{}))
		if !taken {
			return c.fill(key, turn.(chan struct{}), fetch)
		}
		select {
		case <-turn.(chan struct{}):
		case <-ctx.Done():
			return value, ctx.Err()
		}
	}
}

func (c *Expiring[K, V]) fill(key K, turn chan struct{}, fetch func() (V, error)) (V, error) {
	defer close(turn)
	defer c.fetching.Delete(key)
	if value, ok := c.Get(key); ok { // the turn before may just have ended
		return value, nil
	}
	value, err := fetch()
	if err == nil {
		c.Add(key, value)
	}
	return value, err
}
