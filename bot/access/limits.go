package access

import (
	"cmp"
	"fmt"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"towel/bot/port"
	"towel/bot/session"
	"towel/internal/cache"
	"towel/store"
)

// Limits caps what one person can set going. Zero is the default.
type Limits struct {
	// PerMinute counts turns and runs, on each replica.
	PerMinute int `yaml:"perMinute"`
	OpenRuns  int `yaml:"openRuns"`
}

const (
	defaultPerMinute = 30
	defaultOpenRuns  = 100
	peopleTracked    = 10_000
)

// Limiter applies Limits. A nil Limiter allows everything.
type Limiter struct {
	Limits
	store store.Reader
	paces *lru.Cache[string, *rate.Limiter]
}

// NewLimiter returns a limiter that counts open runs in a store.
func NewLimiter(limits Limits, reader store.Reader) *Limiter {
	limits = Limits{cmp.Or(limits.PerMinute, defaultPerMinute), cmp.Or(limits.OpenRuns, defaultOpenRuns)}
	return &Limiter{limits, reader, cache.NewLRU[string, *rate.Limiter](peopleTracked)}
}

// Turn counts a turn, and says why it must be refused, if it must.
func (l *Limiter) Turn(s *session.Session, person port.Person) (refusal string) {
	if l == nil {
		return ""
	}
	key := s.Place.Platform + "/" + person.ID
	l.paces.ContainsOrAdd(key, rate.NewLimiter(rate.Limit(l.PerMinute)*rate.Every(time.Minute), l.PerMinute))
	if pace, ok := l.paces.Get(key); ok && !pace.AllowN(s.Now, 1) {
		return fmt.Sprintf("That is more than %d requests in a minute. Wait a little, then ask again.", l.PerMinute)
	}
	return ""
}

// Run is Turn for a run, which also needs room in the person's backlog.
func (l *Limiter) Run(s *session.Session, person port.Person) (refusal string) {
	if l == nil {
		return ""
	}
	want := session.OpenRunsOf(s.Place.Platform, person.ID)
	want.Limit = l.OpenRuns
	open, err := l.store.List(s.Context(), want)
	if session.Must(err); len(open) >= l.OpenRuns {
		return fmt.Sprintf("You have reached the limit of %d open runs. Finish or stop one first; `inbox` lists those that wait for you.", len(open))
	}
	return l.Turn(s, person)
}
