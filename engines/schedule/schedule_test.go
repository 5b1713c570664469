package schedule_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"towel/engines"
	"towel/engines/schedule"
	"towel/recipes"
)

func TestMistakesInAFile(t *testing.T) {
	const rest = "\nchannel: C1\nrecipe: ford"
	for text, want := range map[string]string{
		"description: Never." + rest:                  "1:1: a schedule needs one of cron, at and every",
		"cron: 0 9 * * *\nevery: 1h" + rest:           "1:1: a schedule needs one of cron, at and every",
		"cron: 0 9 * * *\nevery: 1ms" + rest:          "2:8: every must be a second or more",
		"every: 1h\nremind: Stand up." + rest:         "1:1: a schedule needs one of recipe, workflow and remind",
		"every: 1h\ntimezone: Europe/Atlantis" + rest: `2:11: no time zone "Europe/Atlantis"`,
		"at: tomorrow" + rest:                         "1:5: write the time like 2030-01-31T09:00",
		"every: 1h\nparams: [a]" + rest:               "2:9: params must be a mapping",
		"every: 1h\nrecipe: ford":                     `1:1: "channel" is missing`,
	} {
		source := recipes.Source{Kind: recipes.Schedules, Name: "s", Path: "s.yaml", Origin: recipes.Operator, Text: text}
		recipe, _ := recipes.Load(source.Documents()[0])
		report := schedule.Engine.Check(engines.Spec{Recipe: recipe, Params: recipe.Params})
		require.ErrorContains(t, report.Problems.Err(), "s.yaml:"+want, text)
	}
}
