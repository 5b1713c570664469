package library_test

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"towel/bot/library"
	"towel/bot/port"
	"towel/bot/session"
	"towel/engines"
	"towel/engines/ford"
	"towel/engines/jeltz"
	"towel/engines/vogon"
	"towel/engines/zaphod"
	"towel/recipes"
	"towel/store"
)

type memory map[store.Key][]byte

func (m memory) Get(_ context.Context, key store.Key) ([]byte, error) { return m[key], nil }

func (m memory) Write(_ context.Context, b store.Batch) error {
	for _, record := range b.Put {
		m[record.Key] = record.Value
	}
	return nil
}

func tree(files map[string]string) fstest.MapFS {
	all := fstest.MapFS{}
	for name, text := range files {
		all[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return all
}

func open(db memory, folders ...fs.FS) *library.Library {
	config := library.Config{
		Engines: engines.NewRegistry(ford.Engine, jeltz.Engine, zaphod.Engine, vogon.Engine),
		Bundled: []fs.FS{recipes.Files}, Store: db, ToolNames: func() []string { return nil },
	}
	for _, folder := range folders {
		config.Folders = append(config.Folders, library.Folder{FS: folder})
	}
	return library.New(config)
}

func with(files map[string]string) *library.Library { return open(memory{}, tree(files)) }

func request(recipe, channel string) session.Request {
	return session.Request{
		Recipe: recipe, Params: map[string]any{"goal": "Do it."}, Caller: recipes.Person,
		Place: port.Place{Channel: channel}, Requester: port.Person{ID: "requester"},
	}
}

func launch(t *testing.T, l *library.Library, r session.Request) (session.Launch, engines.Spec) {
	t.Helper()
	launched, err := l.Resolve(t.Context(), r)
	require.NoError(t, err)
	_, spec, err := l.Open(t.Context(), r.Place.Channel, launched)
	require.NoError(t, err)
	return launched, spec
}

func description(t *testing.T, l *library.Library, recipe, channel string) string {
	t.Helper()
	_, spec := launch(t, l, request(recipe, channel))
	return spec.Recipe.Description
}

func refusal(t *testing.T, l *library.Library, r session.Request) string {
	t.Helper()
	_, err := l.Resolve(t.Context(), r)
	var refused *session.Refusal
	require.ErrorAs(t, err, &refused)
	return refused.Reason
}

func worker(description string) string { return "engine: ford\ndescription: " + description }

func councilOf(head string) string {
	return "engine: zaphod\nparams: {pattern: council, heads: [{name: solo, recipe: " + head + ", persona: '@personas/skeptic'}]}"
}

func TestTheNearestFileWinsWhole(t *testing.T) {
	l := open(memory{},
		tree(map[string]string{"recipes/analyze.yaml": worker("home"), "recipes/review.yml": worker("home")}),
		tree(map[string]string{"recipes/review.yaml": worker("checkout"), "channels/C1/recipes/review.yaml": worker("channel"), "channels/C1/recipes/own.yaml": worker("own")}),
	)
	require.Equal(t, "channel", description(t, l, "review", "C1"))
	require.Equal(t, "home", description(t, l, "review", "C2"))
	require.Equal(t, `There is nothing to run named "own"`, refusal(t, l, request("own", "C2")))

	_, overridden := launch(t, l, request("analyze", "C2"))
	require.Equal(t, recipes.Operator, overridden.Recipe.Origin)
	require.Nil(t, overridden.Params.Get("model"), "nothing of the bundled recipe shows through")
	_, bundled := launch(t, l, request("ford", "C2"))
	require.Equal(t, recipes.Bundled, bundled.Recipe.Origin)
}

func TestABrokenFileReportsItselfAndNeverFallsBack(t *testing.T) {
	for name, text := range map[string]string{
		"syntax": "description: a: b", "unknown key": "engine: ford\nlokced: true", "unknown engine": "engine: frod",
		"empty": "", "too large": string(make([]byte, 2<<20)), "template": "engine: ford\npromptPrefix: '{% if %}'",
	} {
		l := with(map[string]string{"recipes/analyze.yaml": text, "recipes/panel.yaml": councilOf("analyze")})
		require.Contains(t, refusal(t, l, request("analyze", "C1")), "recipes/analyze.yaml:", name)
		require.Contains(t, refusal(t, l, request("panel", "C1")), "recipes/analyze.yaml:", name)
		require.NotEmpty(t, description(t, l, "ford", "C1"), "other names still work")
	}
}

func TestTheNamesInsideABrokenFileDoNotFallBackEither(t *testing.T) {
	for _, text := range []string{
		"# Ours.\n- name: analyze\n  description: a: b\n  params:\n    name: ford\n",
		"name: 'analyze'\nengine: ford\ndescription: a: b\ntags:\n- name: ford\n",
	} {
		l := with(map[string]string{"recipes/team.yaml": text})
		require.Contains(t, refusal(t, l, request("analyze", "C1")), "recipes/team.yaml:3:")
		require.NotEmpty(t, description(t, l, "ford", "C1"), "a nested name is no recipe's")
	}
}

func TestANameDefinedTwiceIsRefused(t *testing.T) {
	l := with(map[string]string{"recipes/all.yaml": "- {name: Review, engine: ford}\n- {name: other, engine: ford}", "recipes/review.yaml": worker("x")})
	require.Contains(t, refusal(t, l, request("review", "C1")), `recipes/review.yaml:1:1: "review" is also defined in recipes/all.yaml; rename one`)
	launch(t, l, request("other", "C1"))
}

func TestEditorsLeftoversAndScenariosAreNoRecipes(t *testing.T) {
	l := with(map[string]string{"recipes/.#a.yaml": "[", "recipes/a.yaml~": "[", "recipes/.git/a.yaml": "[", "recipes/a.test.yaml": "[", "recipes/README.md": "["})
	require.Empty(t, l.CheckAll())
}

func TestEditsApplyToTheNextRunAndNotToOneThatHasBegun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, files := memory{}, tree(map[string]string{
			"recipes/panel.yaml": councilOf("member"), "recipes/member.yaml": worker("before"), "personas/skeptic.md": "Doubt.",
		})
		l := open(db, files)
		begun, _ := launch(t, l, request("panel", "C1"))

		files["recipes/member.yaml"] = &fstest.MapFile{Data: []byte(worker("after!")), ModTime: time.Now()}
		delete(files, "recipes/panel.yaml")
		delete(files, "personas/skeptic.md")
		time.Sleep(time.Second)
		require.Equal(t, "after!", description(t, l, "member", "C1"))
		require.Contains(t, refusal(t, l, request("panel", "C1")), "nothing to run")

		restarted := open(db, files)
		_, spec, err := restarted.Open(t.Context(), "C1", begun)
		require.NoError(t, err)
		require.Equal(t, "Doubt.", spec.Library.Find(recipes.Personas, "skeptic").Source.Text)
		child := request("member", "C1")
		child.Pins = begun.Pins
		head, err := restarted.Resolve(t.Context(), child)
		require.NoError(t, err)
		require.Empty(t, head.Pins, "it adds nothing to what its parent froze")
		head.Pins = begun.Pins
		_, spec, err = restarted.Open(t.Context(), "C1", head)
		require.NoError(t, err)
		require.Equal(t, "before", spec.Recipe.Description)
	})
}

func TestCallersSetParamsUnlessFixedOrLocked(t *testing.T) {
	l := with(map[string]string{
		"recipes/open.yaml":   "engine: ford\nparams: {seed: 1, topP: 1}",
		"recipes/locked.yaml": "engine: ford\nlocked: true\nparams: {seed: 1, topP: 1}",
	})
	params := map[string]any{"goal": "Do it.", "seed": 2.0}
	for recipe, seed := range map[string]float64{"open": 2, "locked": 1} {
		r := request(recipe, "C1")
		r.Params = params
		_, spec := launch(t, l, r)
		require.Equal(t, map[string]any{"goal": "Do it.", "seed": seed, "topP": 1.0}, spec.Params.Value())
		require.Equal(t, recipes.Person, spec.OriginOf("goal"))
		require.Equal(t, recipes.Operator, spec.OriginOf("topP"))
	}

	r := request("debate-pro-contra", "C1")
	r.Params["pattern"] = "council"
	require.Contains(t, refusal(t, l, r), "debate-pro-contra sets pattern itself")
}

func TestOnlyOtherRecipesStartAnInternalOne(t *testing.T) {
	l := with(map[string]string{"recipes/hidden.yaml": "engine: ford\ninternal: true", "recipes/panel.yaml": councilOf("hidden")})
	r := request("hidden", "C1")
	require.Contains(t, refusal(t, l, r), "is internal")
	parent, _ := launch(t, l, request("panel", "C1"))
	r.Pins = parent.Pins
	launch(t, l, r)
}

func TestAnAudienceHoldsDirectlyAndForAChild(t *testing.T) {
	l := with(map[string]string{
		"recipes/limited.yaml": "engine: ford\nallowedUsers: [requester]\nallowedChannels: [C1]", "recipes/panel.yaml": councilOf("limited"),
	})
	parent, _ := launch(t, l, request("panel", "C1"))
	launch(t, l, request("limited", "C1"))
	require.Contains(t, refusal(t, l, request("limited", "C2")), "is limited to")

	stranger := request("limited", "C1")
	stranger.Requester.ID = "stranger"
	require.Contains(t, refusal(t, l, stranger), "is limited to")
	stranger.Pins = parent.Pins
	require.Contains(t, refusal(t, l, stranger), "is limited to")

	require.Len(t, l.Search(t.Context(), stranger.Place, port.Person{ID: "requester"}, "limited"), 1)
	require.Empty(t, l.Search(t.Context(), stranger.Place, stranger.Requester, "limited"))
}

func TestRecursionIsFoundBeforeAnythingRuns(t *testing.T) {
	l := with(map[string]string{"recipes/a.yaml": councilOf("b"), "recipes/b.yaml": councilOf("a"), "recipes/c.yaml": councilOf("c, model: default:fast")})
	require.Contains(t, refusal(t, l, request("a", "C1")), `"a" starts itself (a → b → a)`)
	require.Contains(t, refusal(t, l, request("c", "C1")), `"c" starts itself`)
}

func TestSearchLeavesOutWhatIsUnlistedOrInternal(t *testing.T) {
	var names []string
	for _, recipe := range with(nil).Search(t.Context(), port.Place{}, port.Person{}, "debate buy") {
		names = append(names, recipe.Name)
	}
	require.Equal(t, "debate-buy-vs-build", names[0])
	require.NotContains(t, names, "zaphod-consensus")
}

func TestLocateFindsTheLibraryAroundAPath(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, os.CopyFS(root, tree(map[string]string{"home/channels/C1/recipes/a.yaml": worker("a"), "loose/plan.yaml": "phases: []"})))
	for target, want := range map[string][2]string{
		"home":                            {"home", "."},
		"home/channels/C1/recipes/a.yaml": {"home", "channels/C1/recipes/a.yaml"},
		"loose/plan.yaml":                 {"loose", "plan.yaml"},
	} {
		folder, within, err := library.Locate(filepath.Join(root, target))
		require.NoError(t, err)
		require.Equal(t, [2]string{filepath.Join(root, want[0]), want[1]}, [2]string{folder.Path, within})
		require.Equal(t, want[0] == "loose", folder.Loose)
	}
}
