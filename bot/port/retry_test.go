package port_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"towel/bot/port"
)

func TestPersist(t *testing.T) {
	outage, refusal := errors.New("no route"), &port.Failure{Kind: port.Permanent}
	slowDown := func(wait time.Duration) error { return &port.Failure{Kind: port.RateLimited, RetryAfter: wait} }
	for name, c := range map[string]struct {
		// results are those of the attempts, of which the last repeats.
		results     []error
		least, most time.Duration
	}{
		"an outage is outlasted":              {[]error{outage, outage, nil}, time.Millisecond, 5 * time.Second},
		"a refusal ends it at once":           {[]error{refusal}, 0, 0},
		"a rate limit is waited out":          {[]error{slowDown(time.Minute), nil}, time.Minute, time.Minute},
		"a wait past the deadline is spared":  {[]error{slowDown(2 * time.Hour)}, 0, 0},
		"an outage is tried until a deadline": {[]error{outage}, 59 * time.Minute, time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
				defer cancel()
				began, attempts, last := time.Now(), 0, len(c.results)-1
				err := port.Persist(ctx, func() error {
					attempts++
					return c.results[min(attempts-1, last)]
				})
				require.Equal(t, c.results[last], err)
				require.WithinRange(t, time.Now(), began.Add(c.least), began.Add(c.most))
			})
		})
	}
}
