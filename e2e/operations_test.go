package e2e

import (
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/adapters/slack/slacktest"
	"towel/store/redis/redistest"
)

func TestAWaitingRunMovesFromSQLiteToRedis(t *testing.T) {
	t.Parallel()
	url := redistest.Start(t).URL("towel")
	w := newSlackWorld(t, releaseLibrary)
	th := w.mention("//run release v1")
	card := th.awaitCard("Approve")

	require.Regexp(t, `waiting .* release +requester .* v1\n$`, w.towel("", "runs", "--open").stdout)
	require.Regexp(t, `ok +store +SQLite .* running Towel`, w.towel("", "doctor").stdout)
	require.Zero(t, w.towel("", "backup", "towel.backup").code)
	require.Contains(t, w.towel("", "backup", "towel.db").stderr, "towel.db exists")
	require.Zero(t, w.end(syscall.SIGTERM))

	w.env = slices.Concat(w.env, []string{"TOWEL_STORE=" + url})
	require.Contains(t, w.towel("", "restore", "towel.backup").stdout, "Restored")
	require.Contains(t, w.towel("", "restore", "towel.backup").stderr, "not empty")
	w.start()
	th.click(card, "Approve")
	th.await("It has shipped.")
	require.Equal(t, 1, th.count("Ship it?"))
	w.awaitPage("/metrics", `towel_runs_ended_total{outcome="done"} 1`)
	require.Contains(t, w.towel("", "runs", "--json").stdout, `"state":"done"`)
}

func TestMetricsAndLogsNameRunsAndHoldNoText(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacktest.New(t, slacktest.SocketMode), nil)
	w.awaitPage("/readyz", "ok")
	w.mention("//run ford Something confidential").await("A fake reply.")
	w.awaitPage("/metrics", `towel_runs_ended_total{outcome="done"} 1`)

	metrics := w.fetch("/metrics")
	require.Contains(t, metrics, `towel_model_call_seconds_count{model="openai:fake",result="ok"} 1`)
	require.Contains(t, metrics, `towel_request_seconds_count{code="200"`)
	require.Zero(t, w.end(syscall.SIGTERM))
	require.Regexp(t, `msg="run ended" run=\w+-1 outcome=done`, w.log.String())
	require.NotRegexp(t, "confidential|A fake reply", metrics+w.log.String())
}

func TestAStoreThatIsUnfitIsExplained(t *testing.T) {
	t.Parallel()
	using := func(url string) *home { return newHome(t, nil, "TOWEL_STORE="+url, "TOWEL_CONSOLE=false") }

	evicting := using(redistest.Start(t, "maxmemory-policy volatile-lru").URL("towel"))
	require.Regexp(t, `FAIL store .* set maxmemory-policy noeviction`, evicting.towel("", "doctor").stdout)
	require.Contains(t, evicting.towel("", "serve").stderr, "set maxmemory-policy noeviction")

	lax := using(redistest.Start(t, "appendfsync everysec").URL("towel"))
	require.Regexp(t, `ok +store .* set appendfsync always`, lax.towel("", "doctor").stdout)
	require.Regexp(t, `level=WARN .* set appendfsync always`, lax.towel("", "serve").stderr)

	mistyped := using("postgres://towel:sesame@127.0.0.1/towel").towel("", "runs")
	require.Equal(t, 2, mistyped.code)
	require.Contains(t, mistyped.stderr, "TOWEL_STORE is not a Redis URL")
	require.NotContains(t, mistyped.stderr, "sesame")

	require.Contains(t, using("").towel("", "backup", "towel.backup").stderr, "set TOWEL_HOME or TOWEL_STORE")
}
