package owner

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAnOwnerWakesOnlyWhenItHasReasonTo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var due time.Time
		var rung bool
		tick := newTicker()
		defer tick.Stop()
		turn := func(working bool) {
			tick.wind(rung, working, func() time.Time { return due })
			rung = false
		}
		sleep := func() time.Duration {
			began := time.Now()
			<-tick.C
			rung = true
			return time.Since(began)
		}

		require.Equal(t, firstLook, sleep())
		turn(true)
		time.Sleep(time.Second / 2)
		turn(true)
		require.Equal(t, time.Second/2, sleep(), "results do not put off what is shown of the work")
		turn(false)
		require.Equal(t, longestRest, sleep(), "only sends wait")
		due = time.Now().Add(10 * time.Second)
		turn(false)
		require.Equal(t, 10*time.Second, sleep(), "a deadline passes while they do")
		due = time.Time{}
		turn(false)
		time.Sleep(5 * time.Second)
		turn(false)
		require.Equal(t, firstLook, sleep(), "a send has returned, and its receipt is to be committed")
	})
}
