package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"towel/adapters/web/webtest"
	"towel/bot/session"
	"towel/engines"
	"towel/internal/codec"
	"towel/internal/fakemodel"
	"towel/store"
	"towel/store/sqlite"
)

// startChromium returns a context whose children are tabs. It has its sandbox unless root runs it.
func startChromium(t *testing.T) context.Context {
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("TOWEL_TEST_NO_SKIP") == "" {
		t.Skip("chromium is not installed")
	}
	require.NoError(t, err)
	allocator, release := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))...)
	t.Cleanup(release)
	browser, quit := chromedp.NewContext(allocator)
	t.Cleanup(quit)
	require.NoError(t, chromedp.Do(browser))
	return browser
}

// tab is a page of the console. Any error that it logs fails the test: a script's, a failed request, or a breach of the policy.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(t *testing.T, browser context.Context, link string) tab {
	ctx, closeTab := chromedp.NewContext(browser)
	b := tab{t, ctx}
	require.NoError(t, chromedp.Do(ctx))
	var listening sync.WaitGroup
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			assert.NotContains(t, []chromedp.ConsoleType{chromedp.ConsoleError, chromedp.ConsoleException}, message.Type, message.Text)
		}
	})
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("the page reads:\n" + evaluate[string](b, `location.hash + "\n" + document.querySelector("main").innerText + document.activeElement.value`))
		}
		closeTab()
		listening.Wait()
	})
	b.do(chromedp.EmulateViewport(1280, 800), chromedp.Navigate(link))
	b.await("h1", "Don’t panic.")
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	require.NoError(b.t, chromedp.Do(ctx, steps...))
}

func evaluate[T any](b tab, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	require.NoError(b.t, err)
	return value
}

// lastWith is JavaScript for the last element that matches a selector and holds a text.
func lastWith(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].findLast((e) => e.textContent.includes(%q))", selector, text)
}

func (b tab) await(selector, text string) {
	b.t.Helper()
	eventually(b.t, selector+" holds "+text, func() bool { return evaluate[bool](b, "!!"+lastWith(selector, text)) })
}

func (b tab) click(selector, text string) {
	b.t.Helper()
	b.await(selector, text)
	b.do(chromedp.Click(chromedp.JSPath(lastWith(selector, text))))
}

// press sends Enter as a keyboard does, in one event that a page can keep from typing a line break.
func (b tab) press(keys string) {
	b.t.Helper()
	for _, key := range keys {
		if string(key) != kb.Enter {
			b.do(chromedp.KeyEvent(string(key)))
			continue
		}
		_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{
			Type: input.DispatchKeyEventTypeKeyDown, Key: "Enter", Text: kb.Enter, WindowsVirtualKeyCode: '\r',
		})
		require.NoError(b.t, err)
	}
}

func (b tab) typeIn(selector, keys string) {
	b.t.Helper()
	b.do(chromedp.Focus(chromedp.CSS(selector)))
	b.press(keys)
}

func (b tab) texts(selector string) []string {
	return evaluate[[]string](b, fmt.Sprintf("[...document.querySelectorAll(%q)].map((e) => e.textContent)", selector))
}

// tabTo presses Tab, or Shift and Tab, until the focus is on an element with a text.
func (b tab) tabTo(text string, modifiers ...chromedp.Modifier) {
	b.t.Helper()
	for presses := 0; evaluate[string](b, "document.activeElement.textContent") != text; presses++ {
		require.Less(b.t, presses, 40, "the keyboard does not reach %s", text)
		b.do(chromedp.KeyEvent(kb.Tab, chromedp.KeyModifiers(modifiers...)))
	}
}

// listRuns fills a home's list with runs that are done.
func listRuns(t *testing.T, h *home, count int) {
	db, err := sqlite.Open(t.Context(), filepath.Join(h.dir, "towel.db"))
	require.NoError(t, err)
	var batch store.Batch
	for i := range count {
		listing := session.Listing{Run: session.Run{ID: fmt.Sprint("run-", i), Goal: fmt.Sprint("goal-", i, "."), Outcome: engines.Done}}
		batch.Put = append(batch.Put, store.Record{Key: store.Key{Scope: session.RunsScope, Name: fmt.Sprintf("%013d", i)}, Value: codec.Encode(listing)})
	}
	require.NoError(t, errors.Join(db.Write(t.Context(), batch), db.Close()))
}

func TestConsoleInABrowser(t *testing.T) {
	t.Parallel()
	browser := startChromium(t)
	bare := func(t *testing.T, files map[string]string) tab {
		return openTab(t, browser, newHome(t, files).serveBare().consoleLink())
	}

	t.Run("a starter convenes a council, whose prompts can be read", func(t *testing.T) {
		b := bare(t, nil)
		require.NotContains(t, evaluate[string](b, "location.href"), "token")
		b.click("button", "Convene a council")
		b.await(".good", "Done")
		require.ElementsMatch(t, []string{"Optimist", "Skeptic", "Pragmatist"}, b.texts(".head > header strong"))
		require.ElementsMatch(t, []string{"☀️", "🔍", "🔧"}, b.texts(".head .face"))

		b.click("#sections a", "Runs")
		b.await(".row", "Should we deploy on Fridays?")
		b.typeIn("[name=words]", "zz")
		b.await(".empty", "No run matches")
		b.press(kb.Backspace + kb.Backspace + "frid")
		b.click(".row", "council-three-perspectives")
		b.click(".timeline a", "skeptic")
		b.await(".exchange .assistant", "Rehearsal")
		b.await(".exchange details", "System prompt")
	})

	t.Run("a plan is approved, and its graph follows", func(t *testing.T) {
		b := bare(t, nil)
		b.click("button", "Run a plan")
		b.click(".question .small a", "")
		b.await(".box.waiting", "planning")
		require.Len(t, b.texts(".graph .taken"), 1)
		b.click("button", "Approve")
		b.await(".box.waiting", "review")
		b.click("#sections a", "Cards")
		b.await("h1", "Open cards")
		b.click("button", "Approve")
		b.await(".empty", "Nobody is being waited for")

		b.do(chromedp.NavigateBack())
		b.await(".end.done", "done")
		b.await(".graph .taken", "")
		require.Equal(t, []string{"planning", "implementation", "review"}, b.texts(".box.done strong"))
		require.Len(t, b.texts(".graph .taken"), 4)
		require.Len(t, b.texts(".timeline .bar.card"), 2)
		b.await(".entries", "Approved by operator")
	})

	t.Run("a written plan shows its graph and its reasons", func(t *testing.T) {
		b := bare(t, nil)
		b.click("button", "Have a plan written")
		b.click(".good .small a", "")
		b.await(".end.done", "done")
		b.await(".chain > li", "Criterion")
		require.Subset(t, b.texts(".chain .kind"), []string{"Goal", "Criterion", "Subgoal", "Claim", "Source"})
	})

	t.Run("a saved plan is in the library, and runs from there", func(t *testing.T) {
		b := bare(t, nil)
		b.typeIn("textarea", "//draft Report on a topic"+kb.Enter)
		b.click("button", "Save as")
		b.await("dialog[open]", "Submit")
		b.press("saved-report" + kb.Tab + kb.Enter)
		b.click(".question button.primary", "Save")
		b.await(".message", "Saved as")

		b.click("#sections a", "Library")
		b.await(".shelf a", "saved-report")
		require.Equal(t, []string{"saved in console"}, b.texts(".shelf .badge"), "drafts are not listed")
		b.click(".shelf a", "saved-report")
		b.await(".graph", "start")
		b.await(".source", "engine: vogon")
		b.click("a", "Run it in chat")
		b.await("h1", "panic")
		b.typeIn("textarea", kb.End+"The queue"+kb.Enter)
		b.await(".good", "Done · saved-report")
	})

	t.Run("markup in a reply stays text, as it streams and after", func(t *testing.T) {
		const markup = `<img src=x onerror="document.title='broken'"> <script>document.title='broken'</script> <b>not bold</b>`
		w, pieces := newWorld(t, webtest.New(t), nil), make(chan string, 2)
		w.model.Script(fakemodel.Reply{Pieces: pieces})
		b := openTab(t, browser, w.url()+"/console/?token="+webtest.Token)
		b.typeIn("textarea", "<i>Hello</i>"+kb.Enter)
		pieces <- markup + " "
		b.await(".towel .prose", markup)
		pieces <- "![picture](" + w.url() + "/picture.png) [link](javascript:alert(1)) **bold**"
		close(pieces)
		b.await(".towel .prose strong", "bold")
		require.Equal(t, []string{"<i>Hello</i>"}, b.texts(".typed"))
		b.await("#threads a", "<i>Hello</i>")
		require.Equal(t, []string{"picture"}, b.texts(".prose a"))
		require.Empty(t, b.texts(".content :is(img, script, b, i)"))

		b.click("a", "Prompts and cost")
		b.click(".timeline a", "arthur")
		b.await(".exchange pre", markup)
		require.Equal(t, "Runs · Towel", evaluate[string](b, "document.title"))
	})

	t.Run("the keyboard alone completes a command, fills in a form and answers a card", func(t *testing.T) {
		b := bare(t, cardPlans)
		b.press("/ru")
		b.await("[role=option]", "//run")
		b.press(kb.Enter + "target")
		b.await("[role=option][aria-selected=true]", "targeted")
		b.press(kb.Tab + "Deploy" + kb.Enter)
		b.await("button", "Fill in")
		b.tabTo("Fill in", chromedp.ModifierShift)
		b.press(kb.Enter)
		b.await("dialog[open]", "target")
		b.press("staging" + kb.Tab + kb.Enter)
		b.await(".good", "Aimed at staging")

		b.typeIn(".composer textarea", "//run critical Ship it"+kb.Enter)
		b.await("button", "Approve")
		b.tabTo("Approve", chromedp.ModifierShift)
		b.press(kb.Enter)
		b.await(".good", "Shipped")
		b.tabTo("Library", chromedp.ModifierShift)
		b.press(kb.Enter)
		b.await(".shelf a", "critical")
	})

	t.Run("a long list is paged, and searched to its end", func(t *testing.T) {
		const count = 5200 // more than one request reads
		h := newHome(t, nil)
		listRuns(t, h, count)
		b := openTab(t, browser, h.serveBare().consoleLink())
		b.click("#sections a", "Runs")
		b.click("a", "Next page")
		b.await("a", "First page")
		goals := b.texts(".row .what:nth-child(2) .quiet")
		require.Len(t, goals, 50)
		require.Equal(t, fmt.Sprint("goal-", count-51, "."), goals[0])
		b.typeIn("[name=words]", "goal-7.")
		b.await(".row", "goal-7.")
	})

	t.Run("a long thread shows its end, and redraws only what changes", func(t *testing.T) {
		w := newWorld(t, webtest.New(t), cardPlans)
		b := openTab(t, browser, w.url()+"/console/?token="+webtest.Token)
		th := beginInConsole(t, consoleOf(w.server), "//run critical Ship it")
		b.click("#threads a", "critical")
		b.await("button", "Approve")
		note := func(name string) {
			th.say("//as " + name)
			b.await(".aside", "You are now "+name+".")
		}
		note("first")
		evaluate[string](b, lastWith(".message", "first")+`.title = "kept"`)
		note("second")
		require.Len(t, b.texts("[title=kept]"), 1)

		for i := range 99 {
			th.say(fmt.Sprint("//as ", i))
		}
		note("last")
		require.Len(t, b.texts(".message"), 100)
		b.typeIn("textarea", "//stop "+kb.Enter)
		b.await(".message", "Stopped by")
		require.NotContains(t, strings.Join(b.texts(".message"), ""), "Go ahead?", "an edit brings no earlier message back")
		b.click("button", "Earlier messages")
		b.await(".message", "Withdrawn")
		require.Equal(t, "//run critical Ship it", b.texts(".typed")[0])
	})

	t.Run("an attachment reaches the model", func(t *testing.T) {
		w := newWorld(t, webtest.New(t), map[string]string{"log.txt": "a line of the log"})
		w.numberReplies()
		b := openTab(t, browser, w.url()+"/console/?token="+webtest.Token)
		b.do(chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), []string{filepath.Join(w.dir, "log.txt")}))
		b.await("button", "Remove log.txt")
		b.click("button", "Send")
		b.await(".towel", "Reply 1.")
		require.Contains(t, w.model.Requests()[0].Last().Text, "a line of the log")
	})

	t.Run("every page fits a phone, in light and dark", func(t *testing.T) {
		const width = 360
		b := bare(t, map[string]string{"recipes/broken.yaml": "engine: frod"})
		b.do(chromedp.EmulateViewport(width, 740))
		fits := func(selector, text string) {
			b.await(selector, text)
			require.LessOrEqual(t, evaluate[int](b, `Math.max(...[...document.querySelectorAll("body, main, .scroller")].map((e) => e.scrollWidth))`), width, text)
		}
		fits("h1", "panic")
		b.typeIn("textarea", "//remind in 2h stretch"+kb.Enter)
		b.await(".good", "I will remind you")
		b.typeIn("textarea", "//run waterfall-feature Add a dark mode"+kb.Enter)
		fits(".question", "Approve")
		b.click(".question .small a", "")
		fits(".graph", "planning")
		for _, page := range [][3]string{
			{"Runs", ".row", "dark mode"}, {"Cards", ".question", "Approve"}, {"Schedules", ".row", "stretch"},
			{"Spending", "table", "Each run"}, {"Library", ".entries", `"frod"`},
		} {
			b.click("#sections a", page[0])
			fits(page[1], page[2])
		}
		b.click(".shelf a", "broken")
		fits(".source .wrong", "frod")

		for scheme, isLight := range map[string]bool{"light": true, "dark": false} {
			_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
				Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
			})
			require.NoError(t, err)
			red, err := strconv.Atoi(evaluate[string](b, `getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]`))
			require.NoError(t, err)
			require.Equal(t, isLight, red > 128, scheme)
		}
	})
}
