package wide

import (
	"fmt"
	"path/filepath"
	"time"

	"towel/internal/fakechat"
)

var onlyCommandLine = []*way{commandLine}

var operationJobs = []*job{
	{name: "check", unit: "recipes", usual: 5, through: onlyCommandLine, library: manyRecipes, do: command("", "check")},
	{name: "check-plan", unit: "phases", usual: 10, through: onlyCommandLine, library: longPlan, do: command("", "check")},
	{name: "graph", unit: "phases", usual: 10, through: onlyCommandLine, library: longPlan, do: command("step9", "graph", "job")},
	{
		name: "scenario", unit: "steps", usual: 10, through: onlyCommandLine, do: command("", "test"),
		library: func(size int) files {
			library := longPlan(size)
			library["strategies/job.test.yaml"] = "name: all of it\ngoal: Go.\nexpect: { outcome: done }\nsteps:\n" + numbered(size, "- { reply: Answer#. }\n")
			return library
		},
	},
	{name: "reminding", unit: "set in a channel", usual: 10, through: services, posts: 2, do: (*rig).setReminders},
	{
		name: "reminders", unit: "due at once", usual: 10, through: services, posts: 3,
		do: func(r *rig) int {
			r.setReminders()
			r.stop()
			r.startLater(2 * time.Hour)
			r.awaitAmong(func() []fakechat.Message {
				shown := r.chat.Thread(r.channel, "")
				return shown[min(r.size-1, len(shown)):]
			}, "look at service")
			return 0
		},
	},
	{
		name: "runs", unit: "runs", usual: 10, through: onlyCommandLine, library: lapsingCard,
		do: func(r *rig) int {
			r.fillStore()
			r.expect(r.towel("", "runs", "--open", "--limit=0"), "job")
			return 0
		},
	},
	{
		name: "backup-restore", unit: "runs", usual: 10, through: onlyCommandLine, library: lapsingCard,
		do: func(r *rig) int {
			r.fillStore()
			backup := filepath.Join(r.t.TempDir(), "backup")
			r.towel("", "backup", backup)
			r.home.Dir = r.t.TempDir()
			r.towel("", "restore", backup)
			return 0
		},
	},
}

func (r *rig) setReminders() (calls int) {
	for i := range r.size {
		r.newRequester() // each may have only so many
		r.chat.Slash(r.channel, r.requester, fmt.Sprint("remind here in 1h look at service ", i))
		r.awaitPrivate("unschedule")
	}
	return 0
}

// command runs one that must succeed and print a text.
func command(prints string, args ...string) func(*rig) int {
	return func(r *rig) int {
		r.expect(r.towel("", args...), prints)
		return 0
	}
}

// fillStore leaves runs waiting in the home's store, and does not count that.
func (r *rig) fillStore() {
	r.serve(slackHTTP.platform(r.t))
	r.park(r.size)
	r.stop()
	r.begin()
}
