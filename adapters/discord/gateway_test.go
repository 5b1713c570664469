package discord

import (
	"errors"
	"net/http"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"towel/adapters/discord/discordtest"
	"towel/bot/port"
	"towel/internal/fakechat"
	"towel/store"
)

func TestSessionIsResumed(t *testing.T) {
	for name, upset := range map[string]func(*discordtest.Server){
		"a closed socket": func(s *discordtest.Server) { s.Disconnect(4000) },
		"a request to go": (*discordtest.Server).AskToReconnect,
		"a silent socket": (*discordtest.Server).Silence,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.fake.Configure(func(s *discordtest.Settings) { s.Heartbeat = 200 * time.Millisecond })
			r.listen()
			upset(r.fake)
			r.mention("", "meanwhile")
			r.await(func() bool { return !r.Connected() })
			require.Equal(t, "meanwhile", r.next().Text)
			r.await(r.Connected)
			require.Equal(t, 1, r.fake.Counts().Identifies)
			require.Positive(t, r.fake.Counts().Resumes)
		})
	}
}

func TestFatalCloseEndsListen(t *testing.T) {
	for code, advice := range map[int]string{4004: "DISCORD_BOT_TOKEN", 4011: "too many servers", 4013: "upgrade Towel"} {
		t.Run(strconv.Itoa(code), func(t *testing.T) {
			r := newRig(t)
			_, ended := r.run()
			r.fake.Attach("")
			r.fake.Disconnect(code)
			require.ErrorContains(t, <-ended, advice)
			require.False(t, r.Connected())
		})
	}
}

func TestIntentThatIsWithdrawnIsDoneWithout(t *testing.T) {
	r := newRig(t)
	r.listen()
	r.fake.Disconnect(closeDisallowedIntents)
	r.fake.Attach("")
	require.True(t, r.mentionsOnly.Load())
	r.mention("", "still there?")
	require.Equal(t, "still there?", r.next().Text)
}

func TestIdentifiesAreRationed(t *testing.T) {
	r := newRig(t)
	connect := func() *port.Failure {
		return port.FailureOf((&gateway{Adapter: r.another().Adapter}).connect(t.Context()))
	}

	r.fake.Configure(func(s *discordtest.Settings) { s.IdentifiesLeft = spareIdentifies })
	require.Equal(t, time.Hour, connect().RetryAfter, "by Discord's count")

	r.fake.Configure(func(s *discordtest.Settings) { s.IdentifiesLeft = 1000 })
	now := time.Now()
	for _, today := range []time.Time{now, now.Add(day)} { // midnight may pass
		require.NoError(t, r.config.Store.Write(t.Context(), store.Batch{Add: []store.Add{{Key: identifyCounter(today), Delta: identifiesPerDay - 1}}}))
		require.NoError(t, countIdentify(t.Context(), r.config.Store, today))
	}
	require.Contains(t, connect().Reason, "restart loop", "by the store's count")
	require.Zero(t, r.fake.Counts().Identifies)
	require.NoError(t, countIdentify(t.Context(), r.config.Store, now.Add(2*day)))
}

func TestCatchingUp(t *testing.T) {
	for name, interrupt := range map[string]func(r *rig, stop, meanwhile func()){
		"after a lost session": func(r *rig, _, meanwhile func()) {
			r.fake.EndSessions()
			meanwhile()
			r.fake.Attach("")
		},
		"after a restart": func(r *rig, stop, meanwhile func()) {
			stop()
			meanwhile()
			r.another().listen()
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.fake.Advance(-time.Minute)
			r.mention("", "before Towel was installed")
			r.fake.Advance(time.Minute)
			stop := r.listen()
			inDM := fakechat.Post{Channel: r.fake.DM(r.requester), User: r.requester, Text: "hello"}
			r.fake.Say(inDM)
			r.next()
			place := r.thread()
			require.Equal(t, "a question", r.next().Text)
			r.post(place, "reply", text("An answer."))

			var want []string
			var dm, root string
			interrupt(r, stop, func() {
				for i := range pageSize + 5 {
					want = append(want, r.say(place.Thread, strconv.Itoa(i)))
				}
				r.fake.Say(fakechat.Post{Channel: r.channel, Thread: place.Thread, Text: "beep", FromBot: true})
				dm, root = r.fake.Say(inDM), r.mention("", "new")
			})
			want = append(want, r.say(place.Thread, "live"))
			got := map[string][]string{}
			for range len(want) + 2 {
				in := r.next()
				got[flowOf(in.Place)] = append(got[flowOf(in.Place)], in.Key)
			}
			require.Equal(t, map[string][]string{place.Thread: want, inDM.Channel: {dm}, root: {root}}, got)
		})
	}
}

func TestCatchingUpStartsWhereTowelWasBroughtIn(t *testing.T) {
	r := newRig(t)
	thread := r.say("", "among ourselves")
	r.say(thread, "//run release")
	first := r.mention(thread, "//listen")
	second := r.say(thread, "and this")
	missed, err := (&listener{Adapter: r.Adapter}).missedIn(t.Context(), thread, timeOf(thread))
	require.NoError(t, err)
	require.Len(t, missed, 2)
	require.Equal(t, []string{first, second}, []string{missed[0].ID, missed[1].ID})
}

func TestMarkStaysBehindWhatIsNotStored(t *testing.T) {
	r := newRig(t)
	l := &listener{Adapter: r.Adapter, gateway: new(gateway)}
	l.lanes = newLanes(&l.running)
	mark := func() time.Time {
		require.NoError(t, l.advanceMark(t.Context()))
		value, err := r.config.Store.Get(t.Context(), markKey)
		require.NoError(t, err)
		return stamped(value)
	}
	heard := time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	l.gateway.heardAt.Store(&heard)
	l.gap.Store(new(gap))
	require.Zero(t, mark())

	l.gap.Store(nil)
	stored := make(chan struct{})
	l.lanes.add(t.Context(), "thread", heard.Add(-time.Hour), func() { <-stored })
	require.Equal(t, heard.Add(-time.Hour-markLag), mark())

	close(stored)
	l.running.Wait()
	require.Equal(t, heard.Add(-markLag), mark())
}

func TestAnOutageOfDiscordAtTheStartIsOutlasted(t *testing.T) {
	r := newRig(t)
	config, network := r.config, new(flakyNetwork)
	config.HTTPClient = &http.Client{Transport: network}
	start := func() {
		var err error
		network.failures.Store(2)
		r.Adapter, err = New(t.Context(), config)
		require.NoError(t, err)
		require.False(t, r.Connected())
	}
	start()
	stop := r.listen()
	r.mention("", "hello")
	require.Equal(t, "hello", r.next().Text)
	stop()

	config.Token = "stale"
	start()
	require.ErrorContains(t, r.Listen(t.Context(), r.bot), "does not accept DISCORD_BOT_TOKEN")
}

// flakyNetwork fails a number of requests.
type flakyNetwork struct{ failures atomic.Int64 }

func (n *flakyNetwork) RoundTrip(r *http.Request) (*http.Response, error) {
	if n.failures.Add(-1) >= 0 {
		return nil, errors.New("no route")
	}
	return http.DefaultTransport.RoundTrip(r)
}
