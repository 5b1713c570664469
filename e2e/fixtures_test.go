package e2e

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"towel/adapters/slack/slacktest"
	"towel/internal/fakechat"
	"towel/internal/fakemodel"
	"towel/store/redis/redistest"
)

var writeFixtures = flag.Bool("fixtures.write", false, "write this version's fixtures anew; only until it is released")

// fixtures has a folder for each release: its data file, its backup, and what Slack showed then.
const fixtures = "testdata/releases"

// What the requester says to begin each thread of a fixture.
const (
	fixtureChat    = "The code word is marmalade"
	fixtureCouncil = "//council Should we deploy on Fridays?"
	fixtureCard    = "//run waterfall-feature Add CSV export"
)

// workspace is the one that fixtures are written and opened in, always on the
// same day. Its server has yet to start.
type workspace struct {
	*world
	slack *slacktest.Server
	clock *fakeClock
}

func newWorkspace(t *testing.T) *workspace {
	w := &workspace{slack: slacktest.New(t, slacktest.HTTP).Unmetered(), clock: newFakeClock(t)}
	w.clock.advanceTo("2030-01-07T12:00:00Z")
	w.world = &world{
		server: &server{home: newHome(t, nil, w.clock.env())}, model: fakemodel.New(t),
		channel: w.slack.AddChannel(fakechat.Channel{}), requester: w.slack.AddUser(fakechat.User{Name: "requester"}),
	}
	return w
}

func (w *workspace) open(env ...string) {
	w.env = append(w.env, env...)
	w.server = w.serve(w.slack)
}

// threadOf returns the thread that the requester began with a text.
func (w *workspace) threadOf(text string) thread {
	history := w.slack.History()
	i := slices.IndexFunc(history, func(m slacktest.Kept) bool { return strings.HasSuffix(m.Text, text) })
	require.GreaterOrEqual(w.t, i, 0, "no thread began with %q", text)
	return w.inChannel().under(history[i].TS)
}

func TestEveryReleasesDataOpensAndItsWorkGoesOn(t *testing.T) {
	t.Parallel()
	current := filepath.Join(fixtures, newestRelease(t))
	if *writeFixtures {
		writeFixture(t, current)
	}
	releases, _ := filepath.Glob(fixtures + "/*")
	require.Contains(t, releases, current, "run this test with -fixtures.write")

	restore := func(w *workspace) { w.towel("", "restore", "towel.backup").is(w.t, 0, "Restored") }
	for _, release := range releases {
		for way, prepare := range map[string]func(*workspace){
			"data file": func(*workspace) {},
			"backup into SQLite": func(w *workspace) {
				require.NoError(w.t, os.Remove(filepath.Join(w.dir, "towel.db")))
				restore(w)
			},
			"backup into Redis": func(w *workspace) {
				w.env = append(w.env, "TOWEL_STORE="+redistest.Start(w.t).URL("towel"))
				restore(w)
			},
		} {
			t.Run(filepath.Base(release)+"/"+way, func(t *testing.T) {
				t.Parallel()
				w := newWorkspace(t)
				require.NoError(t, os.CopyFS(w.dir, os.DirFS(release)))
				var history []slacktest.Kept
				require.NoError(t, json.Unmarshal([]byte(readText(t, filepath.Join(release, "slack.json"))), &history))
				w.slack.Recall(history)
				prepare(w)
				w.clock.advance(time.Hour)
				w.open(w.model.Env("openai")...)
				carryOn(t, w)
			})
		}
	}
}

// writeFixture uses no file of the home, since a run would keep its path.
func writeFixture(t *testing.T, folder string) {
	w := newWorkspace(t)
	w.open("TOWEL_MODEL=rehearsal")
	w.mention(fixtureChat).await("Rehearsal")
	w.mention(fixtureCouncil).await("Done")
	w.mention(fixtureCard).awaitCard("Approve")
	draft := w.mention("//draft Report on a topic")
	draft.fill(draft.awaitCard("Save as"), "Save as", "saved-report")
	draft.click(draft.awaitCard("Save"), "Save")
	draft.await("Saved as")
	w.slack.Slash(w.channel, w.requester, "schedule every day at 9:00 ford Sum up the night")
	eventually(t, "the schedule is stored", func() bool { return strings.Contains(w.towel("", "runs", "--open").stdout, "schedule") })
	require.Zero(t, w.end(syscall.SIGTERM))
	w.towel("", "backup", "towel.backup").is(t, 0)

	history, err := json.MarshalIndent(w.slack.History(), "", " ")
	require.NoError(t, err)
	w.write("slack.json", string(history)+"\n")
	require.NoFileExists(t, filepath.Join(w.dir, "towel.db-wal"))
	require.NoError(t, os.MkdirAll(folder, 0o755))
	for _, name := range []string{"towel.db", "towel.backup", "slack.json"} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(readText(t, filepath.Join(w.dir, name))), 0o644))
	}
}

// carryOn finds a finished run and its document, and goes on with a
// conversation, an open card, a saved plan and a schedule.
func carryOn(t *testing.T, w *workspace) {
	type run struct{ ID, Recipe, State string }
	var runs []run
	listing := w.towel("", "runs", "--json")
	require.NoError(t, json.Unmarshal([]byte(listing.stdout), &runs), listing.stderr)
	council := runs[slices.IndexFunc(runs, func(r run) bool { return strings.HasPrefix(r.Recipe, "council") })]
	require.Equal(t, "done", council.State)
	w.towel("", "runs", council.ID).is(t, 0, "Should we deploy on Fridays?")

	drafts := w.threadOf(fixtureCouncil)
	drafts.mention("//docs councils/" + council.ID + "/round-1.md")
	drafts.await("## Skeptic")

	chat := w.threadOf(fixtureChat)
	chat.say("What was it again?")
	chat.await("A fake reply.")
	require.Len(t, w.model.Requests(), 1, "finished work is not done again")
	require.Contains(t, w.model.Requests()[0].Text(), fixtureChat)

	plan := w.threadOf(fixtureCard)
	plan.click(plan.awaitCard("Approve"), "Approve")
	plan.await("Approved by")
	plan.click(plan.awaitCard("Approve"), "Approve")
	plan.await("Done")
	require.Contains(t, w.model.Requests()[1].Text(), "Rehearsal", "the next phase gets the stored result")

	w.mention("//run saved-report The queue").await("Done · saved-report")

	w.clock.advanceTo("2030-01-08T09:00:30Z")
	w.inChannel().opened("started ford").await("Done")
}
