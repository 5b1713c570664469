package outbox_test

import (
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"

	"towel/bot/port"
	"towel/bot/session"
)

const flood = 500

// flood sends many messages at once, and returns what waits for them all.
func (r *rig) flood(channels int, attended bool) (wait func()) {
	var sending sync.WaitGroup
	for i := range flood {
		d := delivery(fmt.Sprint("channel", i%channels), fmt.Sprint(i), port.Message{Text: "late"})
		d.Attended = attended
		sending.Go(func() {
			receipt, err := r.courier.Deliver(r.t.Context(), d)
			assert.NoError(r.t, err)
			assert.NotEmpty(r.t, receipt.ID)
		})
	}
	synctest.Wait()
	return sending.Wait
}

// timeOfReply returns how long a reply to somebody in the first channel takes.
func (r *rig) timeOfReply() time.Duration {
	d, began := delivery("channel0", "reply", port.Message{Text: "hello"}), time.Now()
	d.Attended = true
	_, err := r.courier.Deliver(r.t.Context(), d)
	require.NoError(r.t, err)
	return time.Since(began)
}

func newSlowRig(t *testing.T) *rig {
	r := newRig(t)
	r.latency = 100 * time.Millisecond
	return r
}

func TestAFlood(t *testing.T) {
	for name, attended := range map[string]bool{"of replies": true, "from the backlog": false} {
		scenario(t, name+" is refused about once for each message", newSlowRig, func(t *testing.T, r *rig) {
			r.quota = rate.NewLimiter(1, 1)
			began := time.Now()
			r.flood(1, attended)()
			require.LessOrEqual(t, len(r.requests), 3*flood)
			require.Less(t, time.Since(began), flood*1300*time.Millisecond)
		})
	}
	scenario(t, "is back at full speed soon after one refusal", newSlowRig, func(t *testing.T, r *rig) {
		r.fail("post", 1, rateLimited(time.Second))
		began := time.Now()
		r.flood(1, false)()
		require.Less(t, time.Since(began), 7*time.Second)
	})
	scenario(t, "that is being refused lets a reply through", newSlowRig, func(t *testing.T, r *rig) {
		r.quota = rate.NewLimiter(1, 1)
		defer r.flood(1, false)()
		time.Sleep(time.Minute)
		require.Less(t, r.timeOfReply(), 3*time.Second)
	})
	scenario(t, "that is being paced lets a reply through", newSlowRig, func(t *testing.T, r *rig) {
		r.pacer = rate.NewLimiter(40, 1)
		defer r.flood(100, false)()
		time.Sleep(time.Second)
		require.Less(t, r.timeOfReply(), time.Second)
	})
}

func TestALimitOnEditsHoldsUpNoReply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		require.Nil(t, r.deliver(session.Item{Keep: true, Message: port.Message{Text: "card"}}))
		r.fail("edit", 1, rateLimited(time.Minute))
		settling := delivery("channel0", "key", port.Message{Text: "settled"})
		settling.Kind, settling.Posting = session.Revise, r.posting
		go func() { _, _ = r.courier.Deliver(t.Context(), settling) }()
		synctest.Wait()
		require.Zero(t, r.timeOfReply())
		time.Sleep(time.Minute)
		synctest.Wait()
		require.Equal(t, []string{"settled", "hello"}, r.texts())
	})
}
