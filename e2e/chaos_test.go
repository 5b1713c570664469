package e2e

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"towel/adapters/slack/slacktest"
	"towel/bot/session"
	"towel/internal/codec"
	"towel/internal/fakechat"
	"towel/internal/fakemodel"
	"towel/store"
	"towel/store/redis"
	"towel/store/redis/redistest"
	"towel/store/sqlite"
)

var (
	chaosRuns     = flag.Int("chaos.runs", 40, "how many runs TestChaos starts on each store")
	chaosKills    = flag.Int("chaos.kills", 4, "how often it kills a server")
	chaosSeed     = flag.Uint64("chaos.seed", 1, "seeds its choice of faults")
	chaosFailover = flag.Bool("chaos.failover", false, "fail Redis over through a Sentinel, in place of restarting it")
)

const (
	chaosPace = 80 * time.Millisecond
	// A replica stays frozen until it has been taken over; a lone server, until
	// Slack has given up on it.
	replicaFreeze, serverFreeze = 12 * time.Second, 4 * time.Second

	chaosReply     = "A steady reply."
	unknownOutcome = "Did it take effect?"
)

// chaosKinds are what the requester asks for, each with what its last message matches.
var chaosKinds = []struct {
	text    string
	endings []string
}{
	{"Hello from", []string{chaosReply}},
	{"//council What about", []string{"Done · "}},
	{"//run release", []string{"Done · ", "Rejected · "}},
	{"//run waterfall", []string{"Done · ", "Rejected · "}},
	{"//run lapse", []string{"Nobody answered within"}},
}

// harm is what must not happen.
type harm struct {
	LostInputs, DuplicateMessages, CardsDecidedTwice, StuckRuns, WrongToolCalls int
}

func TestChaos(t *testing.T) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		c := newChaos(t, 1)
		c.rage(func() {})
		archive, err := sqlite.OpenReader(t.Context(), filepath.Join(c.dir, "towel.db"))
		require.NoError(t, err)
		c.judge(archive)
	})
	t.Run("redis", func(t *testing.T) {
		t.Parallel()
		url, outage := chaosRedis(t)
		c := newChaos(t, 3, "TOWEL_STORE="+url)
		c.rage(outage)
		archive, err := redis.OpenReader(t.Context(), url)
		require.NoError(t, err)
		c.judge(archive)
	})
}

func chaosRedis(t *testing.T) (url string, outage func()) {
	if *chaosFailover {
		url, master, replica := redistest.StartSentinel(t)
		return url, func() {
			master.Kill()
			replica.AwaitLog("MASTER MODE enabled")
			time.Sleep(2 * time.Second) // until the Sentinel names it, no server can start
		}
	}
	db := redistest.Start(t)
	return db.URL("towel"), func() {
		db.Kill()
		time.Sleep(2 * time.Second)
		db.Restart()
	}
}

type chaos struct {
	*world
	replicas []*server
	people   sync.WaitGroup

	mu   sync.Mutex
	runs []*chaosRun
	// excused counts the duplicates that appeared as a frozen replica woke.
	excused int
}

type chaosRun struct {
	thread
	goal    string
	endings []string
}

func newChaos(t *testing.T, replicas int, env ...string) *chaos {
	c := &chaos{world: newWorld(t, slacktest.New(t, slacktest.HTTP).Unmetered(), releaseLibrary, env...)}
	c.model.Tolerate() // a kill cuts requests short
	c.model.Handle(func(context.Context, fakemodel.Request) fakemodel.Reply {
		time.Sleep(rand.N(300 * time.Millisecond))
		return fakemodel.Reply{Text: chaosReply}
	})
	for c.replicas = []*server{c.server}; len(c.replicas) < replicas; {
		c.replicas = append(c.replicas, c.serve(c.chat))
	}
	return c
}

// rage starts runs at a steady pace, with the kills spread evenly among them, a
// freeze after a third and the outage after two.
func (c *chaos) rage(outage func()) {
	random, runs, kills := rand.New(rand.NewPCG(*chaosSeed, 0)), *chaosRuns, *chaosKills
	var thaw time.Time
	for n := range runs {
		if random.IntN(5) == 0 {
			c.chat.Inject(c.channel, fakechat.LostResponse)
		}
		redelivered := random.IntN(3) == 0
		c.people.Go(func() { c.attend(n, redelivered) })
		time.Sleep(time.Duration(random.Int64N(int64(2 * chaosPace))))

		switch {
		case n == runs/3 && len(c.replicas) == 1:
			c.freeze(serverFreeze)()
		case n == runs/3:
			thaw = time.Now().Add(replicaFreeze + time.Second)
			c.people.Go(c.freeze(replicaFreeze))
		case n == runs*2/3:
			outage()
		}
		for range (n+1)*kills/runs - n*kills/runs {
			victims := c.replicas
			if time.Now().Before(thaw) {
				victims = victims[1:]
			}
			victims[random.IntN(len(victims))].restart()
		}
	}
	c.people.Wait()
}

// freeze stops the first server, and returns what waits and then wakes it.
func (c *chaos) freeze(d time.Duration) (thaw func()) {
	frozen := c.cmd.Process
	c.signal(syscall.SIGSTOP)
	c.mu.Lock()
	defer c.mu.Unlock()
	exposed := slices.Clone(c.runs)
	return func() {
		time.Sleep(d)
		before := duplicatesIn(exposed)
		if err := frozen.Signal(syscall.SIGCONT); err != nil {
			c.t.Error(err)
		}
		if time.Sleep(time.Second); len(c.replicas) > 1 {
			c.excused = duplicatesIn(exposed) - before
		}
	}
}

// attend is one person, who clicks twice at once, and again if nothing happens.
func (c *chaos) attend(n int, redelivered bool) {
	kind, goal := chaosKinds[n%len(chaosKinds)], fmt.Sprint("run", n)
	run := &chaosRun{c.mention(kind.text + " " + goal), goal, kind.endings}
	c.mu.Lock()
	c.runs = append(c.runs, run)
	c.mu.Unlock()
	if redelivered {
		c.chat.Redeliver(run.id)
		defer c.chat.Redeliver(run.id)
	}
	clicked := map[string]time.Time{}
	for deadline := time.Now().Add(2 * patience); !run.over() && time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		for _, m := range run.messages() {
			labels := []string{"Approve", []string{"Approve", "Reject"}[n%2]}
			if holding(unknownOutcome)(m) {
				labels = []string{"It took effect; go on"}
			}
			if offering(labels[0])(m) && !holding("Leave this open")(m) && time.Since(clicked[m.ID]) > 2*time.Second {
				clicked[m.ID] = time.Now()
				for _, label := range labels {
					c.people.Go(func() { run.click(m, label) })
				}
			}
		}
	}
}

// over reports whether the run has ended as it should, and left no button behind.
func (r *chaosRun) over() bool {
	return slices.ContainsFunc(r.endings, func(ending string) bool { return r.count(ending) > 0 }) &&
		!slices.ContainsFunc(r.messages(), func(m fakechat.Message) bool { return len(m.Buttons) > 0 })
}

// duplicatesIn lets a tool's outcome be in doubt more than once.
func duplicatesIn(runs []*chaosRun) (duplicates int) {
	for _, run := range runs {
		seen := map[string]bool{}
		for _, m := range run.messages() {
			// A run's cost and id follow the first of these marks, and a second run would differ in them.
			content, _, _ := strings.Cut(m.As+" "+m.Text, " · ")
			if seen[content] && !holding(unknownOutcome)(m) {
				duplicates++
			}
			seen[content] = true
		}
	}
	return duplicates
}

func (c *chaos) judge(archive store.Archive) {
	defer archive.Close()
	for _, replica := range c.replicas {
		require.Zero(c.t, replica.end(syscall.SIGTERM))
	}
	done, doubts := harm{DuplicateMessages: duplicatesIn(c.runs) - c.excused}, 0
	deploys, messages := map[string]int{}, 0
	for _, goal := range c.deployed() {
		deploys[goal]++
	}
	for _, run := range c.runs {
		before, shipped, doubted := done, run.count("It has shipped."), run.count(unknownOutcome)
		switch {
		case len(run.messages()) == 0:
			done.LostInputs++
		case !run.over():
			done.StuckRuns++
		case deploys[run.goal] > shipped, deploys[run.goal] < shipped && doubted == 0:
			done.WrongToolCalls++
		}
		if doubts, messages = doubts+doubted, messages+len(run.messages()); done != before || duplicatesIn([]*chaosRun{run}) > 0 {
			c.t.Logf("%s: %+v", run.goal, run.messages())
		}
	}

	decided := map[string]bool{}
	require.NoError(c.t, archive.Snapshot(c.t.Context(), func(e store.Entry) error {
		if e.Record == nil {
			return nil
		}
		records, err := session.Unpack(*e.Record)
		for _, record := range records {
			var entry session.Entry
			if strings.HasPrefix(record.Name, "audit/") {
				require.NoError(c.t, codec.Decode(record.Value, &entry))
			}
			if decided[entry.CardID] {
				done.CardsDecidedTwice++
			}
			if entry.CardID != "" {
				decided[entry.CardID] = true
			}
		}
		return err
	}))

	c.t.Logf("%d runs, %d kills, %d messages, %d cards, %d tool calls, %d of them in doubt, %d duplicates from the frozen replica: %+v",
		len(c.runs), *chaosKills, messages, len(decided), len(c.deployed()), doubts, c.excused, done)
	require.NotEmpty(c.t, decided)
	require.Zero(c.t, done)
}
