package outbox_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"

	"towel/bot/owner"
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
		scenario(t, name+" is refused at most twice for each message", newSlowRig, func(t *testing.T, r *rig) {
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
	for name, refusals := range map[string]int{"": 0, " and was refused once": 1} {
		scenario(t, "that is being paced"+name+" lets a reply through", newSlowRig, func(t *testing.T, r *rig) {
			r.pacer = rate.NewLimiter(40, 1)
			r.fail("post", refusals, rateLimited(time.Second))
			go r.timeOfReply()
			synctest.Wait()
			defer r.flood(100, false)()
			for range 10 {
				time.Sleep(time.Second / 2)
				require.Less(t, r.timeOfReply(), 2*time.Second)
			}
		})
	}
}

// recall delivers an item for an owner that will not wait for it.
func (r *rig) recall(m port.Message) error {
	d := delivery("main", "key", m)
	waiting, cancel := context.WithCancel(r.t.Context())
	cancel()
	d.Waiting, d.Posting = waiting, r.posting
	receipt, err := r.courier.Deliver(r.t.Context(), d)
	r.posting = receipt.Posting
	return err
}

func TestARecall(t *testing.T) {
	each, text := paragraphs(3)
	for kind, m := range map[string]port.Message{"reply": {Text: text}, "card": {Text: text, Buttons: []port.Button{{ID: "yes"}}}} {
		for name, fault := range map[string]error{"a lost response": lost, "a rate limit": rateLimited(time.Minute)} {
			scenario(t, "of a "+kind+" after "+name+" repeats nothing", newRig, func(t *testing.T, r *rig) {
				r.fail("post", 1, fault)
				require.ErrorIs(t, r.recall(m), owner.ErrRecalled)
				require.Nil(t, r.deliver(session.Item{Message: m}))
				require.Equal(t, each, r.texts())
				require.Equal(t, errors.Is(fault, lost), slices.Contains(r.requests, "find"))
			})
		}
	}
	scenario(t, "keeps a draft to be finished", newRig, func(t *testing.T, r *rig) {
		r.draft("Half")
		r.fail("edit", 1, rateLimited(time.Minute))
		require.ErrorIs(t, r.recall(port.Message{Text: "Whole"}), owner.ErrRecalled)
		require.Nil(t, r.reply("Whole"))
		require.Equal(t, []string{"Whole"}, r.texts())
	})
	scenario(t, "does not stop a message that need not wait, or is half sent", newRig, func(t *testing.T, r *rig) {
		r.fail("post", 1, nil)
		r.fail("post", 1, rateLimited(time.Minute))
		require.NoError(t, r.recall(port.Message{Text: text}))
		require.Equal(t, each, r.texts())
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
