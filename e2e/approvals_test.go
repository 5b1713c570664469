package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"towel/adapters/discord/discordtest"
	"towel/adapters/slack/slacktest"
	"towel/internal/fakechat"
	"towel/internal/fakemodel"
	"towel/store/redis/redistest"
)

// team is a world with a clock that tests move, and people who can approve.
type team struct {
	*world
	clock *fakeClock
	// lead and deputy are in the group deployers, as the requester is. oncall has a role.
	lead, deputy, oncall, role, manager string
}

// everywhere runs a test on both platforms with both stores. In files, {lead}
// and the like stand for ids. It starts at noon on a Monday in 2030, in UTC.
func everywhere(t *testing.T, files map[string]string, test func(*testing.T, *team)) {
	t.Parallel()
	for _, platform := range []string{"slack", "discord"} {
		for _, store := range []string{"sqlite", "redis"} {
			t.Run(platform+"/"+store, func(t *testing.T) {
				t.Parallel()
				test(t, newTeam(t, platform, store, files))
			})
		}
	}
}

func newTeam(t *testing.T, platform, store string, files map[string]string) *team {
	tm := &team{clock: newFakeClock(t), role: "S0ONCALL"}
	tm.clock.advanceTo("2030-01-07T12:00:00Z")
	env := []string{tm.clock.env()}
	if store == "redis" {
		env = append(env, "TOWEL_STORE="+redistest.Start(t).URL("towel"))
	}
	var chat fakechat.Platform
	if platform == "discord" {
		chat, tm.role = discordtest.New(t), "900000000000000007"
	} else {
		chat = slacktest.New(t, slacktest.HTTP).Unmetered()
	}
	add := func(name string, roles ...string) string {
		return chat.AddUser(fakechat.User{Name: name, Roles: roles})
	}
	tm.lead, tm.deputy, tm.oncall, tm.manager = add("lead"), add("deputy"), add("oncall", tm.role), add("manager")
	tm.world = &world{model: fakemodel.New(t), channel: chat.AddChannel(fakechat.Channel{}), requester: add("requester")}
	h := newHome(t, nil, slices.Concat(tm.model.Env("openai"), env)...)
	tm.server = &server{home: h}
	tm.write("towel.yaml", "access: { members: everything }\ngroups: { deployers: ['{lead}', '{deputy}', '{requester}'] }\n"+files["towel.yaml"])
	for name, text := range files {
		if name != "towel.yaml" {
			tm.write(name, text)
		}
	}
	tm.server = h.serve(chat)
	return tm
}

func (tm *team) write(name, text string) {
	tm.home.write(name, strings.NewReplacer(
		"{lead}", tm.lead, "{deputy}", tm.deputy, "{role}", tm.role, "{manager}", tm.manager, "{requester}", tm.requester, "{channel}", tm.channel,
	).Replace(text))
}

func gated(policy string) map[string]string {
	return map[string]string{"strategies/ship.yaml": fmt.Sprintf(`
phases:
  - name: plan
    worker: ford
    checkpoint: { type: approval, message: "Ship it?", storeAs: go, %s }
result: { text: "Shipped with the word of ${flags.go_by}." }
`, policy)}
}

func TestQuorumTakesDifferentPeopleAndLeavesARecord(t *testing.T) {
	everywhere(t, gated(`approvers: [deployers, "{role}"], quorum: 2, excludeRequester: true`), func(t *testing.T, tm *team) {
		th := tm.mention("//run ship Version 2")
		card := th.awaitCard("Approve")
		require.ElementsMatch(t, []string{tm.lead, tm.deputy, tm.role}, card.Pinged)
		lead, oncall, admin := th.as(tm.lead), th.as(tm.oncall), th.as(tm.chat.AddUser(fakechat.User{Name: "admin", Admin: true}))

		th.click(card, "Approve")
		th.awaitPrivate("someone other than")
		admin.click(card, "Approve")
		admin.awaitPrivate("named approvers only")
		lead.mention("yes")
		lead.awaitPrivate("only its buttons")
		lead.click(card, "Approve")
		th.await("1 of 2 approvals: lead")
		th.settle()
		tm.end(syscall.SIGTERM)
		tm.start()
		lead.click(card, "Approve")
		lead.awaitPrivate("already counted")

		tm.chat.Slash(tm.chat.AddChannel(fakechat.Channel{}), tm.oncall, "inbox")
		copied := oncall.awaitPrivate("Ship it?")
		require.Contains(t, copied.Text, "https://")
		oncall.click(copied, "Approve")
		id := runID.FindStringSubmatch(th.await("Shipped with the word of lead, oncall.").Text)[1]

		th.mention("//audit " + id)
		require.Contains(t, th.await("started by requester").Text, "Approved by lead, oncall")
		var report struct {
			Frozen  []struct{ Name string }
			Entries []struct {
				Card   struct{ Body string }
				Answer struct{ By struct{ ID string } }
			}
		}
		printed := tm.towel("", "runs", id)
		require.NoError(t, json.Unmarshal([]byte(printed.stdout), &report), printed.stderr)
		require.Len(t, report.Frozen, 2)
		require.Equal(t, []string{tm.lead, tm.oncall, "A fake reply."}, []string{report.Entries[0].Answer.By.ID, report.Entries[1].Answer.By.ID, report.Entries[1].Card.Body})
	})
}

func TestOneRejectionRejectsAndDelegationGetsRoundNothing(t *testing.T) {
	everywhere(t, gated(`approvers: [deployers], quorum: 2, excludeRequester: true`), func(t *testing.T, tm *team) {
		th := tm.mention("//run ship Version 2")
		card := th.awaitCard("Approve")
		lead, deputy, manager := th.as(tm.lead), th.as(tm.deputy), th.as(tm.manager)
		lead.mention("//delegate <@" + tm.requester + ">")
		lead.awaitPrivate("cannot go to them")
		lead.mention("//delegate <@" + tm.chat.AddUser(fakechat.User{Name: "outsider", Outsider: true}) + ">")
		lead.awaitPrivate("cannot use me here")
		lead.mention("//delegate <@" + tm.manager + ">") // so the say is still the lead's
		require.Equal(t, []string{tm.manager}, th.await("Waiting for you").Pinged)
		lead.click(card, "Approve")
		lead.awaitPrivate("handed that card on")

		manager.click(card, "Approve")
		th.await("1 of 2 approvals: manager")
		manager.mention("//delegate <@" + tm.oncall + ">")
		manager.awaitPrivate("already counted")
		deputy.click(card, "Reject")
		th.await("Rejected by deputy")
		th.await("Rejected · ship")
	})
}

func TestAPolicyThatNobodyCanMeetIsRefusedAtTheStart(t *testing.T) {
	everywhere(t, gated(`approvers: [deployers], quorum: 3, excludeRequester: true`), func(t *testing.T, tm *team) {
		tm.mention("//run ship Version 2").await("only 2 besides the requester")
		require.Empty(t, tm.model.Requests())
	})
}

func TestRemindersThinOutKeepQuietHoursAndEscalateAtTheDeadline(t *testing.T) {
	const days = 24 * time.Hour
	everywhere(t, gated(`approvers: ["{lead}", "{deputy}"], quorum: 2, timeoutSeconds: 172800, onTimeout: abort, escalateToUsers: ["{manager}"]`), func(t *testing.T, tm *team) {
		th := tm.mention("//run ship Version 2")
		card := th.awaitCard("Approve")
		th.as(tm.lead).click(card, "Approve")
		th.await("1 of 2")
		after := func(d time.Duration) int {
			th.settle()
			tm.clock.advance(d)
			th.settle()
			return th.count("Waiting for you")
		}
		require.Equal(t, 0, after(time.Hour))
		require.Equal(t, 1, after(2*time.Hour)) // 15:00; the next would be at 21:00, when the quiet begins
		require.Equal(t, []string{tm.deputy}, th.await("Waiting for you").Pinged)
		require.Equal(t, 1, after(16*time.Hour))
		require.Equal(t, 2, after(2*time.Hour))

		manager := th.as(tm.manager)
		manager.click(card, "Approve")
		manager.awaitPrivate("named approvers only")
		require.Equal(t, 3, after(2*days), "what was missed comes once")
		reminders := slices.DeleteFunc(th.messages(), func(m fakechat.Message) bool { return !holding("Waiting for you")(m) })
		require.ElementsMatch(t, []string{tm.deputy, tm.manager}, reminders[2].Pinged)
		manager.click(card, "Approve")
		th.await("Shipped with the word of lead, manager.")

		th = tm.mention("//run ship Version 3")
		th.awaitCard("Approve")
		after(2 * days)
		after(2 * days)
		th.await("Timed out: nobody answered")
	})
}

func TestAToolCanNeedAQuorumAndACriticalCardRemindsAtNight(t *testing.T) {
	files := gated("criticality: CRITICAL")
	files["towel.yaml"] = "tools: { purge: { description: Purges., command: [echo, purged], approvers: [deployers], quorum: 2 } }"
	everywhere(t, files, func(t *testing.T, tm *team) {
		tm.model.Script(fakemodel.Reply{Calls: []fakemodel.Call{{Name: "purge"}}}, fakemodel.Reply{Text: "All gone."})
		th := tm.mention("Purge the cache.")
		card := th.awaitCard("Approve")
		th.click(card, "Approve")
		th.await("1 of 2")
		require.Len(t, tm.model.Requests(), 1)
		th.as(tm.lead).click(card, "Approve")
		th.await("All gone.")

		tm.clock.advanceTo("2030-01-08T02:00:00Z")
		th = tm.mention("//run ship Hotfix")
		th.awaitCard("Approve")
		th.settle()
		tm.clock.advance(16 * time.Minute)
		require.Equal(t, []string{tm.requester}, th.await("Waiting for you").Pinged)
	})
}

func TestOnePersonCanTryAQuorumInADemo(t *testing.T) {
	t.Parallel()
	h := newHome(t, gated("approvers: [lead, deputy], quorum: 2, excludeRequester: true"))
	script := "//run ship Version 2\nyes\n//as lead\nyes\n//as deputy\nyes\n"
	h.towel(script, "chat", "--demo").is(t, 0, "someone other than", "1 of 2 approvals: lead", "Shipped with the word of lead, deputy.")
	require.NotContains(t, h.towel(script, "chat").stdout, "Shipped")
}
