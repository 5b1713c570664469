package e2e

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"towel/internal/fakechat"
	"towel/internal/fakemodel"
)

var scheduleID = regexp.MustCompile(`//unschedule (\w+-\d+)`)

// listed waits until the requester's list of schedules holds a text.
func (tm *team) listed(text string) {
	tm.t.Helper()
	eventually(tm.t, "the schedules show "+text, func() bool {
		before := len(tm.chat.Private(tm.requester))
		tm.chat.Slash(tm.channel, tm.requester, "schedules")
		fresh := func() []fakechat.Message { return tm.chat.Private(tm.requester)[before:] }
		isList := func(m fakechat.Message) bool { return holding("): ")(m) || holding("Nothing is scheduled")(m) }
		return holding(text)(awaitMessage(tm.t, tm.chat, "the list", fresh, isList))
	})
}

func TestAReminderIsPrivateSurvivesARestartAndSnoozes(t *testing.T) {
	everywhere(t, nil, func(t *testing.T, tm *team) {
		channel, dm := tm.inChannel(), tm.in(tm.chat.DM(tm.requester))
		tm.chat.Slash(tm.channel, tm.requester, "remind tomorrow 9 water the plants")
		channel.awaitPrivate("morning or evening")
		tm.chat.Slash(tm.channel, tm.requester, "remind me tomorrow 9am to water the plants")
		channel.awaitPrivate("I will remind you on Tuesday 8 January 2030, 09:00")
		tm.listed("water the plants")
		tm.chat.Slash(tm.channel, tm.lead, "schedules")
		channel.as(tm.lead).awaitPrivate("Nothing is scheduled")

		tm.end(syscall.SIGTERM)
		tm.clock.advance(3 * 24 * time.Hour)
		tm.start()
		card := dm.awaitCard("Snooze 1 hour")
		require.Contains(t, card.Text, "water the plants")
		dm.click(card, "Snooze 1 hour")
		dm.await("answered: Snooze 1 hour")
		tm.clock.advance(time.Hour + time.Minute)
		dm.click(dm.awaitCard("Done"), "Done")
		dm.await("answered: Done")
		require.Equal(t, 2, dm.count("water the plants"))
		require.Empty(t, channel.messages())
		tm.listed("Nothing is scheduled")
	})
}

func TestAChannelReminderRepeatsUntilItsOwnerEndsIt(t *testing.T) {
	everywhere(t, nil, func(t *testing.T, tm *team) {
		channel := tm.inChannel()
		tm.chat.Slash(tm.channel, tm.requester, "remind here every 2 minutes stand-up")
		channel.awaitPrivate("at least five minutes")
		tm.chat.Slash(tm.channel, tm.requester, "remind here every weekday at 9:00 stand-up")
		confirmation := channel.awaitPrivate("then on Wednesday 9 January 2030, 09:00")
		tm.listed("next Tuesday")
		tm.clock.advance(24 * time.Hour)
		require.Contains(t, channel.awaitCard("Done").Text, "stand-up")
		tm.clock.advance(24 * time.Hour)
		channel.await("Withdrawn")
		eventually(t, "the second reminder comes", func() bool { return channel.count("stand-up") == 2 })

		id := scheduleID.FindStringSubmatch(confirmation.Text)[1]
		tm.chat.Slash(tm.channel, tm.lead, "unschedule "+id)
		channel.as(tm.lead).awaitPrivate("Only requester and the admins")
		tm.chat.Slash(tm.channel, tm.requester, "unschedule "+id)
		tm.listed("Nothing is scheduled")
	})
}

var digest = map[string]string{"strategies/digest.yaml": `phases: [{ name: sum, worker: ford, workerInput: "${params.goal} since <${params.lastRunAt}>" }]`}

func TestAScheduleCatchesUpOnceAndPausesAfterFiveFailures(t *testing.T) {
	everywhere(t, digest, func(t *testing.T, tm *team) {
		channel := tm.inChannel()
		tm.chat.Slash(tm.channel, tm.requester, "schedule every hour digets The news")
		channel.awaitPrivate(`did you mean "digest"`)
		tm.chat.Slash(tm.channel, tm.requester, `schedule "0 * * * *" digest The news`)
		channel.awaitPrivate("I will run digest on Monday 7 January 2030, 13:00")
		tm.listed("13:00")
		tm.end(syscall.SIGTERM)
		tm.clock.advanceTo("2030-01-07T17:30:00Z")
		tm.start()
		channel.opened("started digest").await("Done · digest")
		tm.listed("18:00")
		require.Len(t, tm.model.Requests(), 1)
		require.Equal(t, "The news since <>", tm.model.Requests()[0].Last().Text)

		tm.model.Script(fakemodel.Reply{Status: http.StatusBadRequest})
		for failures := 1; failures <= 5; failures++ {
			tm.clock.advance(time.Hour)
			eventually(t, "the owner hears of a failure", func() bool {
				return tm.in(tm.chat.DM(tm.requester)).count("had a run fail") == failures
			})
		}
		require.Contains(t, tm.model.Requests()[1].Last().Text, "since <2030-01-07T17:30:")
		paused := channel.awaitPrivate("failed 5 times in a row")
		tm.clock.advance(time.Hour)
		tm.listed("paused")
		require.Len(t, tm.model.Requests(), 6)
		channel.click(paused, "Resume")
		tm.listed("next Tuesday")
	})
}

func TestScheduleFilesFollowTheirFolderAndTheirOverlapPolicy(t *testing.T) {
	const nightly = "{ cron: '30 2 * * *', timezone: America/New_York, recipe: ship, initialMessage: Nightly, channel: '{channel}', runAs: '{requester}', overlap: "
	files := gated("remindEverySeconds: 0")
	files["schedules/nightly.yaml"] = nightly + "skip }"
	everywhere(t, files, func(t *testing.T, tm *team) {
		channel := tm.inChannel()
		runs := func(n int) thread {
			eventually(t, "a run starts", func() bool { return channel.count("started ship") == n })
			th := channel.under(channel.messages()[n-1].ID)
			th.awaitCard("Approve")
			return th
		}
		tm.listed("next Tuesday 8 January 2030, 02:30 America/New")
		tm.clock.advanceTo("2030-03-09T12:00:00Z")
		runs(1)
		tm.listed("next Sunday 10 March 2030, 03:00") // 02:30 does not exist that night
		tm.clock.advance(24 * time.Hour)
		channel.awaitPrivate("skipped a firing")

		tm.write("schedules/nightly.yaml", nightly+"queue, description: queued }")
		tm.listed("queued")
		tm.clock.advance(24 * time.Hour)
		second := runs(2)
		tm.clock.advance(24 * time.Hour)
		tm.listed("next Wednesday")
		second.click(second.awaitCard("Approve"), "Approve")
		runs(3)

		tm.write("schedules/nightly.yaml", nightly+"cancelPrevious, description: eager }")
		tm.listed("eager")
		tm.clock.advance(24 * time.Hour)
		fourth := runs(4)
		tm.clock.advance(24 * time.Hour)
		fourth.await("Stopped by a newer run")
		runs(5)

		require.NoError(t, os.Remove(filepath.Join(tm.dir, "schedules", "nightly.yaml")))
		tm.listed("Nothing is scheduled")
	})
}

func TestArthurSchedulesOnlyAfterAConfirmingCard(t *testing.T) {
	everywhere(t, digest, func(_ *testing.T, tm *team) {
		tm.model.Handle(func(_ context.Context, r fakemodel.Request) fakemodel.Reply {
			if r.Last().Role == "tool" {
				return fakemodel.Reply{Text: "All set."}
			}
			return fakemodel.Reply{Calls: []fakemodel.Call{{Name: "schedule_create", Args: `{"when":"friday 14:00","recipe":"digest","text":"The week"}`}}}
		})
		th := tm.mention("Sum the week up on Friday at two.")
		card := th.awaitOpenCard("friday 14:00")
		tm.listed("Nothing is scheduled")
		th.click(card, "Approve")
		th.await("I will run digest on Friday 11 January 2030, 14:00")
		tm.listed("next Friday")
	})
}

func TestCheckReadsSchedules(t *testing.T) {
	t.Parallel()
	newHome(t, map[string]string{"schedules/bad.yaml": "cron: 0 0 30 2 *\ntimezone: Mars/Olympus\nrecipe: analyse\noverlp: queue\n"}).towel("", "check").is(t, 1,
		"bad.yaml:1:7: 0 0 30 2 * never comes", `bad.yaml:2:11: no time zone "Mars/Olympus"`, `did you mean "analyze"`, `did you mean "overlap"`, `"channel" is missing`)
}
