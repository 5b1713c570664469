package e2e

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/adapters/discord/discordtest"
	"towel/adapters/slack/slacktest"
	"towel/internal/fakechat"
	"towel/internal/fakemodel"
	"towel/store/redis/redistest"
)

// releaseLibrary has a plan with a gate before a tool, and one with a timer.
var releaseLibrary = map[string]string{
	"towel.yaml": `
budget: unlimited
tools:
  deploy:
    description: Rolls out.
    command: [./deploy.sh, "${args.what}"]
    args: { what: { type: string } }
    onlyFrom: [release]
`,
	"deploy.sh": "#!/bin/sh\necho \"$1\" >> deployed\nwhile [ -e slow ]; do sleep 0.05; done\n",
	"strategies/release.yaml": `
description: Asks, and then deploys.
phases:
  - name: ask
    checkpoint: { type: approval, message: "Ship it?" }
  - name: ship
    tool: deploy
    args: { what: "${params.goal}" }
result: { text: It has shipped. }
`,
	"strategies/lapse.yaml": `
description: Asks what nobody answers.
phases:
  - name: ask
    checkpoint: { type: approval, message: Leave this open, timeoutSeconds: 1, onTimeout: abort }
`,
}

// deployed returns what the tool has been called with.
func (h *home) deployed() []string { return strings.Fields(h.read("deployed")) }

// onRedis starts the first replica.
func onRedis(t *testing.T, chat fakechat.Platform) (*world, *redistest.Server) {
	t.Parallel()
	db := redistest.Start(t)
	return newWorld(t, chat, releaseLibrary, "TOWEL_STORE="+db.URL("towel")), db
}

// holdFirstCall makes the model answer its first call only once that is released,
// and waits until a mention has led to it.
func (w *world) holdFirstCall() (th thread, release func()) {
	var calls atomic.Int32
	released := make(chan struct{})
	w.model.Handle(func(ctx context.Context, _ fakemodel.Request) fakemodel.Reply {
		if calls.Add(1) > 1 {
			return fakemodel.Reply{Text: "The second answer."}
		}
		select {
		case <-released:
		case <-ctx.Done():
		}
		return fakemodel.Reply{Text: "The first answer."}
	})
	th = w.mention("Take your time.")
	eventually(w.t, "the model is called", func() bool { return calls.Load() == 1 })
	return th, func() { close(released) }
}

func TestAnotherReplicaTakesTheClick(t *testing.T) {
	w, _ := onRedis(t, slacktest.New(t, slacktest.HTTP))
	th := w.mention("//run release v1")
	card := th.awaitCard("Approve")
	w.serve(w.chat)
	require.Zero(t, w.end(syscall.SIGTERM))

	th.click(card, "Approve")
	th.await("It has shipped.")
	require.Equal(t, []string{"v1"}, w.deployed())
}

func TestACommandReachesTheOwnerThroughAnotherReplica(t *testing.T) {
	w, _ := onRedis(t, slacktest.New(t, slacktest.HTTP))
	th, _ := w.holdFirstCall()
	other := w.serve(w.chat)
	// The replicas get events in turn, but the echoes of Towel's own posts take turns too.
	for asked := 2; strings.Contains(other.fetch("/metrics"), "towel_store_write_seconds_count 0\n"); asked += 2 {
		require.Less(t, asked, 20, "the other replica passes no command on")
		th.say("//status")
		th.say("//status")
		eventually(t, "all are answered", func() bool { return len(th.messages())+len(w.chat.Private(w.requester)) == asked })
	}
	require.Contains(t, other.fetch("/metrics"), "towel_sessions_active 0\n")
	th.say("//stop")
	th.await("Stopped")
	require.Len(t, w.model.Requests(), 1)
}

func TestADeadReplicasWorkIsTakenOver(t *testing.T) {
	w, _ := onRedis(t, slacktest.New(t, slacktest.HTTP))
	th, _ := w.holdFirstCall()
	w.serve(w.chat)
	w.kill()
	th.await("The second answer.")
	require.Len(t, th.messages(), 1)
}

func TestAFrozenReplicaIsTakenOverAndThenSaysNothing(t *testing.T) {
	w, _ := onRedis(t, slacktest.New(t, slacktest.HTTP))
	th, release := w.holdFirstCall()
	other := w.serve(w.chat)
	w.signal(syscall.SIGSTOP)
	th.await("The second answer.")

	release()
	w.signal(syscall.SIGCONT)
	w.awaitPage("/metrics", "towel_sessions_active 0")
	require.Len(t, th.messages(), 1)
	require.Zero(t, th.count("The first answer."))

	require.Zero(t, other.end(syscall.SIGTERM))
	w.mention("Are you back?").await("The second answer.")
}

func TestEachTimerFiresOnce(t *testing.T) {
	w, _ := onRedis(t, slacktest.New(t, slacktest.HTTP))
	replicas := []*server{w.server, w.serve(w.chat), w.serve(w.chat)}
	var threads []thread
	for range 10 {
		threads = append(threads, w.mention("//run lapse now"))
	}
	for _, th := range threads {
		th.await("Nobody answered within")
	}
	for _, replica := range replicas {
		require.Zero(t, replica.end(syscall.SIGTERM))
	}
	for _, th := range threads {
		require.Equal(t, 1, th.count("Nobody answered within"))
	}
}

func TestDiscordsEventsCountOnceThoughEveryReplicaGetsThem(t *testing.T) {
	w, _ := onRedis(t, discordtest.New(t))
	other := w.serve(w.chat)
	w.numberReplies()
	th := w.mention("Hello.")
	th.await("Reply 1.")
	th.say("And then?")
	th.await("Reply 2.")

	require.Zero(t, w.end(syscall.SIGTERM)+other.end(syscall.SIGTERM))
	require.Len(t, th.messages(), 2)
	require.Len(t, w.model.Requests(), 2)
}

func TestSIGTERMLetsAToolFinishAndHandsOverTheRest(t *testing.T) {
	w, _ := onRedis(t, slacktest.New(t, slacktest.HTTP))
	talk, _ := w.holdFirstCall()
	w.write("slow", "")
	release := w.mention("//run release v1")
	release.click(release.awaitCard("Approve"), "Approve")
	eventually(t, "the tool runs", func() bool { return len(w.deployed()) == 1 })
	w.serve(w.chat)

	w.signal(syscall.SIGTERM)
	w.awaitPage("/readyz", "draining")
	talk.await("The second answer.")
	require.NoError(t, os.Remove(filepath.Join(w.dir, "slow")))
	release.await("It has shipped.")
	awaitClosed(t, "the server exits", w.exited)
	require.Zero(t, w.cmd.ProcessState.ExitCode())
	require.Equal(t, []string{"v1"}, w.deployed())
}

func TestWorkResumesWhenRedisIsBack(t *testing.T) {
	w, db := onRedis(t, slacktest.New(t, slacktest.HTTP))
	before, release := w.holdFirstCall()
	db.Kill()
	release()
	during := w.mention("Is anybody there?")
	w.awaitPage("/readyz", "the store takes no writes")
	require.Empty(t, append(before.messages(), during.messages()...))

	db.Restart()
	before.await("The first answer.")
	during.await("The second answer.")
	w.awaitPage("/readyz", "ok")
}

func TestASecondServerOnOneSQLiteFileIsRefused(t *testing.T) {
	t.Parallel()
	w := newSlackWorld(t, nil)
	second := w.towel("", "serve")
	require.Equal(t, 1, second.code)
	require.Contains(t, second.stderr, "another Towel is using it; stop that one, or set TOWEL_STORE")
	w.mention("Are you still there?").await("A fake reply.")
}
