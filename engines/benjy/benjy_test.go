package benjy_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"towel/bot/session"
	"towel/bot/sim"
	"towel/bot/sim/simtest"
	"towel/engines"
	"towel/engines/benjy"
	"towel/engines/ford"
	"towel/engines/jeltz"
	"towel/engines/vogon"
	"towel/engines/zaphod"
)

var registry = engines.NewRegistry(benjy.Engine, ford.Engine, jeltz.Engine, vogon.Engine, zaphod.Engine)

func TestTranscripts(t *testing.T) { simtest.Run(t, registry) }

// brief is the task of whoever is being asked.
func brief(s *sim.Sim) string {
	return s.Session().Process(s.Calls()[0].Process).Params["goal"].(string)
}

func TestADoerLateInALongListIsShownOnlyTheLastItems(t *testing.T) {
	s := simtest.New(registry, fstest.MapFS{})
	require.NoError(t, s.Start("benjy-research", map[string]any{"goal": "Look.", "maxInitialItems": 60}))
	require.NoError(t, s.Reply(s.Calls()[0], `{"taskType": "info", "criteria": ["All seen"], "items": [`+strings.Repeat(`"Look.", `, 59)+`"Look."]}`))
	for range 59 {
		require.NoError(t, s.Reply(s.Calls()[0], "Seen."))
	}
	require.Contains(t, brief(s), "[The items before item 10 are settled, and not shown]\n\n[Item 10: Look.]")
	require.Equal(t, 50, strings.Count(brief(s), "Seen."))

	require.NoError(t, s.Reply(s.Calls()[0], "Seen."))
	require.Equal(t, 60, strings.Count(brief(s), "Seen."), "the reflection sees them all")
}

func TestTheRouterIsShownOnlyTheNextItems(t *testing.T) {
	s := simtest.New(registry, fstest.MapFS{})
	require.NoError(t, s.Start("benjy-research", map[string]any{"goal": "Look.", "maxInitialItems": 60}))
	item := `"Look ` + strings.Repeat("far ", 1000) + `away."`
	require.NoError(t, s.Reply(s.Calls()[0], `{"taskType": "info", "criteria": ["All seen"], "items": ["Begin."`+strings.Repeat(", "+item, 59)+`]}`))
	doer := s.Calls()[0]
	require.NoError(t, s.Perform(doer, engines.ModelFailed{Key: doer.Key, Reason: "Down."}, session.Spend{}))

	require.Equal(t, 50, strings.Count(brief(s), "- Look far"))
	require.Contains(t, brief(s), "- and 9 more")
	require.Less(t, len(brief(s)), 20<<10)
}
