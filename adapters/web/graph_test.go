package web

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/engines"
	"towel/recipes"
	"towel/strategies"
)

func TestTheWayThatARunTookIsMarked(t *testing.T) {
	source := recipes.Source{Kind: recipes.Strategies, Name: "plan", Text: `
phases:
  - name: checks
    parallel: [{ name: lint, worker: ford }, { name: review, worker: ford }]
  - name: polish
    loop:
      maxIterations: 3
      until: { requires: [good] }
      subPhases: [{ name: write, checkpoint: { type: approval, storeAs: good } }]
  - { name: ship, checkpoint: { type: approval } }
`}
	plan, problems := strategies.Load(source.Documents()[0])
	require.Empty(t, problems)
	names := map[string]string{"start": "start", "done": "done", "failed": "failed"}
	for _, n := range plan.Nodes {
		names[n.BoxID()] = n.Name
	}
	const checks = "checks checks/lint checks/review"
	const checked = "start>lint checks>write lint>checks review>checks"
	for name, c := range map[string]struct {
		path    string
		steps   []engines.Step
		outcome engines.Outcome
		taken   string
	}{
		"one member is ahead": {
			path: checks, taken: "start>lint lint>checks",
			steps: []engines.Step{
				{Label: "checks", Status: engines.StepRunning},
				{Label: "lint", Depth: 1, Status: engines.StepDone}, {Label: "review", Depth: 1, Status: engines.StepRunning},
			},
		},
		"a task fails":      {path: checks, outcome: engines.Failed, taken: "start>lint"},
		"a loop goes round": {path: checks + " polish polish/write polish/write", taken: checked + " write>write"},
		"a rejection":       {path: checks + " polish polish/write ship", outcome: engines.Rejected, taken: checked + " polish>ship write>polish ship>failed"},
		"all goes well":     {path: checks + " polish polish/write ship", outcome: engines.Done, taken: checked + " polish>ship write>polish ship>done"},
	} {
		g := traced(plan, strings.Fields(c.path), c.steps, c.outcome)
		var taken []string
		for i, arrow := range g.Arrows {
			if g.Taken[i] {
				taken = append(taken, names[arrow.From]+">"+names[arrow.To[0]])
			}
		}
		require.ElementsMatch(t, strings.Fields(c.taken), taken, name)
	}
}
