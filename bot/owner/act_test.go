package owner

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestCallsThatEndTogetherShareAStep(t *testing.T) {
	const moment = gathering / 4
	for name, c := range map[string]struct {
		take    []time.Duration
		stepAt  time.Duration
		results int
	}{
		"one alone does not wait":    {[]time.Duration{moment}, moment, 1},
		"the last one does not":      {[]time.Duration{moment, 2 * moment, 3 * moment}, 3 * moment, 3},
		"a slow one holds up no one": {[]time.Duration{moment, time.Minute}, moment + gathering, 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				o, out, began := &owner{ctx: t.Context(), nudge: make(chan struct{}, 1)}, new(atomic.Int32), time.Now()
				var results int
				for _, d := range c.take {
					o.spawnAmong(out, func() func() {
						time.Sleep(d)
						return func() { results++ }
					})
				}
				<-o.nudge
				o.takeResults()
				require.Equal(t, c.stepAt, time.Since(began))
				require.Equal(t, c.results, results)
				time.Sleep(time.Hour)
			})
		})
	}
}
