package strategies_test

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"towel/internal/diag"
	"towel/internal/yamldoc"
	"towel/recipes"
	"towel/strategies"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func load(file, text string) (*strategies.Plan, diag.List) {
	source := recipes.Source{Kind: recipes.Kind(path.Dir(file)), Name: "plan", Path: file, Origin: recipes.Operator, Text: text}
	return strategies.Load(source.Documents()[0])
}

// golden compares an archive's comment with what describe makes of its files.
func golden(t *testing.T, file string, describe func(*strategies.Plan, diag.List) []string) {
	archive, err := txtar.ParseFile(filepath.Join("testdata", file))
	require.NoError(t, err)
	var got strings.Builder
	for _, f := range archive.Files {
		fmt.Fprintf(&got, "%s\n\n", strings.Join(describe(load(f.Name, string(f.Data))), "\n"))
	}
	if *update {
		archive.Comment = []byte(got.String())
		require.NoError(t, os.WriteFile(filepath.Join("testdata", file), txtar.Format(archive), 0o600))
	}
	require.Equal(t, string(archive.Comment), got.String())
}

func TestMistakesAreAllReportedInPlace(t *testing.T) {
	for _, file := range []string{"strategies.txtar", "workflows.txtar"} {
		golden(t, file, func(_ *strategies.Plan, problems diag.List) (lines []string) {
			require.NotEmpty(t, problems)
			for _, problem := range problems {
				lines = append(lines, problem.String())
			}
			return lines
		})
	}
}

func TestEdges(t *testing.T) {
	golden(t, "edges.txtar", func(plan *strategies.Plan, problems diag.List) (lines []string) {
		require.Empty(t, problems)
		for _, n := range plan.Nodes {
			for _, edge := range plan.Edges(n) {
				to := "the end"
				if edge.To != nil {
					to = edge.To.Path
				}
				lines = append(lines, fmt.Sprintf("%s → %s: %s %q", n.Path, to, edge.Kind, edge.Label))
			}
		}
		return lines
	})
}

func bundledPlans(t testing.TB) map[string]string {
	files, err := fs.Glob(strategies.Files, "bundled/strategies/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	plans := map[string]string{}
	for _, file := range slices.DeleteFunc(files, func(file string) bool { return !recipes.Strategies.Holds(file) }) {
		text, err := strategies.Files.ReadFile(file)
		require.NoError(t, err)
		plans[strings.TrimPrefix(file, "bundled/")] = string(text)
	}
	return plans
}

func TestBundledPlansHaveNotEvenWarnings(t *testing.T) {
	for file, text := range bundledPlans(t) {
		_, problems := load(file, text)
		require.Empty(t, problems)
	}
}

func TestAPlanHasAtMostAThousandPhases(t *testing.T) {
	plan := func(phases int) string {
		var text strings.Builder
		text.WriteString("phases:\n- name: group\n  subPhases:\n")
		for i := range phases - 1 {
			fmt.Fprintf(&text, "  - {name: p%d, worker: ford}\n", i)
		}
		return text.String()
	}
	_, problems := load("strategies/long.yaml", plan(strategies.MaxNodes))
	require.Empty(t, problems)
	_, problems = load("strategies/long.yaml", plan(strategies.MaxNodes+1))
	require.ErrorContains(t, problems.Err(), "at most 1,000 phases")
}

func TestAnInlinePlansMistakesPointIntoItsRecipe(t *testing.T) {
	source := recipes.Source{Kind: recipes.Recipes, Name: "inline", Path: "inline.yaml", Text: `engine: vogon
params:
  strategyPlanYaml: |
    phases:
      - name: one
        worker: ford
        workerInput: Use ${phases.two.result}
        checkpont: { type: approval }
`}
	_, problems := strategies.LoadInline(source.Documents()[0].Node.Get("params").Get("strategyPlanYaml"), "inline")
	require.EqualError(t, problems.Err(), `inline.yaml:7:26: no phase "two"; choose from one
inline.yaml:8:9: unknown key "checkpont"; did you mean "checkpoint"?`)
}

func TestAnEmptyInlinePlanIsNotTakenForAnEarlierMapping(t *testing.T) {
	mapping := yamldoc.From(map[string]any{"phases": []any{map[string]any{"name": "one", "worker": "ford"}}})
	_, problems := strategies.LoadInline(mapping, "inline")
	require.Empty(t, problems)
	_, problems = strategies.LoadInline(yamldoc.From(""), "inline")
	require.ErrorContains(t, problems.Err(), "must hold one plan")
}

// FuzzLoad takes any text as both kinds of plan. One that loads has whole edges.
func FuzzLoad(f *testing.F) {
	for _, text := range bundledPlans(f) {
		f.Add(text)
	}
	for _, file := range []string{"strategies.txtar", "workflows.txtar", "edges.txtar"} {
		archive, err := txtar.ParseFile(filepath.Join("testdata", file))
		require.NoError(f, err)
		for _, each := range archive.Files {
			f.Add(string(each.Data))
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, file := range []string{"strategies/plan.yaml", "workflows/plan.yaml"} {
			if plan, problems := load(file, text); problems.Err() == nil {
				requireWholeEdges(t, plan)
			}
		}
	})
}

func requireWholeEdges(t require.TestingT, plan *strategies.Plan) {
	require.NotNil(t, plan.Start)
	for _, n := range plan.Nodes {
		for _, edge := range plan.Edges(n) {
			require.Equal(t, edge.Kind == strategies.Succeeds || edge.Kind == strategies.Fails, edge.To == nil)
		}
	}
}
