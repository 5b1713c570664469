package api_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"towel/engines"
	"towel/store"
)

const alertsHook = `
hooks:
  alerts:
    secretEnv: ALERTS
    recipe: incident
    channel: C1
    only: { status: firing }
    params:
      service: ${body.labels.service}
      summary: "${body.alerts.#} alerts: ${body.alerts.#.name}"
      id: ${body.id}
      absent: ${body.nothing.here}
    threadKey: ${body.group}
    repeat: "**Still firing:** ${body.labels.service}"
    until: { status: resolved }
    perMinute: 10`

func (r *rig) alert(status, group string) answer {
	return r.send("POST /hooks/alerts", alertsSecret, fmt.Sprintf(`{"status": %q, "group": %q}`, status, group))
}

func TestAHooksValuesStayData(t *testing.T) {
	withRig(t, alertsHook, func(r *rig) {
		a := r.send("POST /hooks/alerts", alertsSecret, `{"status": "firing", "group": "g", "id": 12345678901234567890,
			"labels": {"service": "[x](y) ${body.group}"}, "alerts": [{"name": "a"}, {"name": "b"}]}`)
		trigger := r.inputs[a.ID][0].Trigger
		require.Equal(r.t, map[string]any{"service": "[x](y) ${body.group}", "summary": `2 alerts: ["a","b"]`, "id": "12345678901234567890"}, trigger.Params)
		require.Equal(r.t, `**Still firing:** \[x\](y) ${body.group}`, trigger.Repeat)
	})
}

func TestAHookTakesGitHubsSignatureAndEachDeliveryOnce(t *testing.T) {
	withRig(t, "hooks: {github: {secretEnv: ALERTS, recipe: review, channel: C1, params: {goal: '${body}'}}}", func(r *rig) {
		const body = `{"action": "opened"}`
		mac := hmac.New(sha256.New, []byte(alertsSecret))
		mac.Write([]byte(body))
		deliver := func(body, event string) answer {
			return r.send("POST /hooks/github", "", body, "X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)), "X-GitHub-Event", event, "X-GitHub-Delivery", "1")
		}
		require.Equal(r.t, http.StatusUnauthorized, deliver(`{"action": "closed"}`, "issues").code)
		require.Equal(r.t, "ignored", deliver(body, "ping").Action)
		require.Empty(r.t, r.inputs)

		id := deliver(body, "issues").ID
		require.Equal(r.t, id, deliver(body, "issues").ID)
		require.Len(r.t, r.inputs[id], 1)
		require.Equal(r.t, body, r.inputs[id][0].Trigger.Params["goal"])
	})
}

func TestBadDeliveriesStartNothing(t *testing.T) {
	withRig(t, alertsHook+twoTokens, func(r *rig) {
		require.Equal(r.t, http.StatusUnauthorized, r.send("POST /hooks/alerts", ciSecret, "{}").code)
		require.Equal(r.t, http.StatusUnauthorized, r.send("POST /api/runs", alertsSecret, release).code)
		require.Equal(r.t, http.StatusUnauthorized, r.send("POST /hooks/unknown", alertsSecret, "{}").code)
		require.Equal(r.t, http.StatusMethodNotAllowed, r.send("GET /hooks/alerts", alertsSecret, "").code)
		require.Contains(r.t, r.send("POST /hooks/alerts", alertsSecret, "payload=%7B%7D").Error, "not JSON")
		require.Contains(r.t, r.alert("firing", "").Error, "nothing at ${body.group}")
		require.Equal(r.t, "ignored", r.alert("pending", "g").Action)
		require.Equal(r.t, "ignored", r.alert("resolved", "g").Action)
		require.Empty(r.t, r.inputs)
	})
}

func TestAThreadLastsUntilItIsOverOrQuiet(t *testing.T) {
	withRig(t, alertsHook, func(r *rig) {
		first := r.alert("firing", "g")
		require.NotEqual(r.t, first.ID, r.alert("firing", "another").ID)
		time.Sleep(7 * 24 * time.Hour)
		require.Equal(r.t, first.ID, r.alert("firing", "g").ID, "its run is still open")

		r.end(first.ID, engines.Done)
		for range 3 {
			time.Sleep(23 * time.Hour)
			require.Equal(r.t, "joined", r.alert("firing", "g").Action)
		}
		time.Sleep(25 * time.Hour)
		second := r.alert("firing", "g")
		require.NotEqual(r.t, first.ID, second.ID)

		require.Equal(r.t, "closed", r.alert("resolved", "g").Action)
		require.Equal(r.t, "Reported as over by hook alerts.", r.inputs[second.ID][1].Trigger.Repeat)
		require.NotContains(r.t, []string{first.ID, second.ID}, r.alert("firing", "g").ID)
	})
}

func TestADeliveryThatComesAgainAfterItsThreadHasClosedCountsOnce(t *testing.T) {
	withRig(t, alertsHook, func(r *rig) {
		deliver := func(status, delivery string) string {
			return r.send("POST /hooks/alerts", alertsSecret, fmt.Sprintf(`{"status": %q, "group": "g"}`, status), "Idempotency-Key", delivery).Action
		}
		require.Equal(r.t, "started", deliver("firing", "1"))
		require.Equal(r.t, "closed", deliver("resolved", "2"))
		require.Equal(r.t, "ignored", deliver("firing", "1"))
		require.Equal(r.t, "started", deliver("firing", "3"))
		require.Equal(r.t, "ignored", deliver("resolved", "2"))
	})
}

func TestRetentionTakesTopicsThatAreOverAndNoThreadIsOpenedTwice(t *testing.T) {
	withRig(t, alertsHook+"\n    quietHours: 100", func(r *rig) {
		forgetAfter := func(d time.Duration) (topics int) {
			time.Sleep(d)
			require.NoError(r.t, r.server.Forget(r.t.Context(), time.Now().Add(-48*time.Hour)))
			kept, err := r.server.Store.List(r.t.Context(), store.Range{Scope: "topics", Prefix: "hook "})
			require.NoError(r.t, err)
			return len(kept)
		}
		running := r.alert("firing", "running")
		r.end(r.alert("firing", "ended").ID, engines.Done)
		for range 2 {
			r.alert("firing", "resolved")
			r.alert("resolved", "resolved")
		}
		require.Equal(r.t, 3, forgetAfter(47*time.Hour))
		require.Equal(r.t, 2, forgetAfter(2*time.Hour))
		require.Equal(r.t, 1, forgetAfter(52*time.Hour), "the ended one has now been quiet for long enough")

		require.Equal(r.t, running.ID, r.alert("firing", "running").ID)
		for _, group := range []string{"ended", "resolved"} {
			require.Len(r.t, r.inputs[r.alert("firing", group).ID], 1, "its session is a new one")
		}
	})
}

func TestARefusedStartIsTriedAgainByARepeatAndNeverByAnEnd(t *testing.T) {
	withRig(t, alertsHook, func(r *rig) {
		first := r.alert("firing", "g")
		r.refused = map[string]bool{first.ID: true}
		second := r.alert("firing", "g")
		require.Equal(r.t, "started", second.Action)
		require.NotEqual(r.t, first.ID, second.ID)

		r.refused[second.ID] = true
		require.Equal(r.t, "closed", r.alert("resolved", "g").Action)
		require.Empty(r.t, r.inputs[second.ID][1].Trigger.Recipe)
	})
}

func TestDeliveriesThatRaceOpenOneThread(t *testing.T) {
	withRig(t, alertsHook, func(r *rig) {
		var senders sync.WaitGroup
		for range 8 {
			senders.Go(func() { r.alert("firing", "g") })
		}
		senders.Wait()
		require.Len(r.t, r.inputs[r.alert("firing", "g").ID], 9)
	})
}

func TestOnlyWhatAHookTakesCountsAgainstItsRate(t *testing.T) {
	withRig(t, alertsHook, func(r *rig) {
		for range 10 {
			r.send("POST /hooks/alerts", "a wrong secret", "{}")
			r.alert("pending", "g")
			require.Equal(r.t, http.StatusAccepted, r.alert("firing", "g").code)
		}
		refused := r.alert("firing", "g")
		require.Equal(r.t, http.StatusTooManyRequests, refused.code)
		require.Equal(r.t, "6", refused.header.Get("Retry-After"))
		require.Equal(r.t, "closed", r.alert("resolved", "g").Action)
		time.Sleep(7 * time.Second)
		require.Equal(r.t, "started", r.alert("firing", "g").Action)
	})
}
