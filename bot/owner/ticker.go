package owner

import (
	"time"

	"towel/internal/clock"
)

// longestRest bounds how late a timer is if the wall clock jumps.
const longestRest = time.Minute

// ticker has an owner look at its session when nothing has happened: to show
// work under way, to commit receipts and to fire timers. It rests while only
// sends wait, which a rate limit can make hundreds of owners do for hours.
type ticker struct {
	*time.Timer
	resting bool
}

func newTicker() *ticker { return &ticker{Timer: time.NewTimer(firstLook)} }

// wind follows each turn of the owner's.
func (t *ticker) wind(rung, working bool, nextDue func() time.Time) {
	switch {
	case rung && working:
		t.Reset(time.Second)
	case rung:
		rest := longestRest
		if due := nextDue(); !due.IsZero() {
			rest = min(rest, due.Sub(clock.Now()))
		}
		t.Reset(rest)
	case t.resting:
		t.Reset(firstLook)
	}
	t.resting = rung && !working
}
