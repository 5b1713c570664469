package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"towel/internal/fakechat"
	"towel/internal/fakemcp"
	"towel/internal/fakemodel"
)

// The test binary doubles as an MCP server, before TestMain builds anything.
func init() { fakemcp.ServeIfAsked() }

// newToolWorld starts a server whose model makes the call that it was last given
// to make, and then reports what came back.
func newToolWorld(t *testing.T, files map[string]string, env ...string) *toolWorld {
	t.Helper()
	w := &toolWorld{world: newSlackWorld(t, files, env...)}
	w.model.Handle(func(_ context.Context, r fakemodel.Request) fakemodel.Reply {
		if last := r.Last(); last.Role == "tool" {
			w.result.Store(&last.Text)
			return fakemodel.Reply{Text: "The call is over."}
		}
		return fakemodel.Reply{Calls: []fakemodel.Call{*w.call.Load()}}
	})
	return w
}

type toolWorld struct {
	*world
	call   atomic.Pointer[fakemodel.Call]
	result atomic.Pointer[string]
}

// prompt starts a thread in which the model calls a tool.
func (w *toolWorld) prompt(text, tool string, args map[string]string) thread {
	encoded, err := json.Marshal(args)
	require.NoError(w.t, err)
	w.call.Store(&fakemodel.Call{Name: tool, Args: strings.Replace(string(encoded), "null", "{}", 1)})
	return w.mention(text)
}

// returned waits for the end of the thread's call, and gives what the model was told.
func (w *toolWorld) returned(th thread) string {
	w.t.Helper()
	th.await("The call is over.")
	return *w.result.Load()
}

func listenOnLoopback(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func TestMCPToolIsCalledOnlyAfterApprovalAcrossARestart(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	require.NoError(t, err)
	for name, entry := range map[string]func(t *testing.T, journal string) string{
		"stdio": func(_ *testing.T, journal string) string {
			return fmt.Sprintf("{command: [%q], env: {%s: %q}}", self, fakemcp.JournalVariable, journal)
		},
		"HTTP": func(t *testing.T, journal string) string {
			return fmt.Sprintf("{url: %q}", listenOnLoopback(t, fakemcp.Handler(fakemcp.New(journal))).URL)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			journal := filepath.Join(t.TempDir(), "journal")
			w := newToolWorld(t, map[string]string{"towel.yaml": "mcp: {notes: " + entry(t, journal) + "}"})
			refused := w.prompt("Note this.", "notes__note", map[string]string{"text": "refused"})
			refused.click(refused.awaitOpenCard(`"text": "refused"`), "Reject")
			require.Contains(t, w.returned(refused), "Rejected by requester")

			th := w.prompt("Note that.", "notes__note", map[string]string{"text": "approved"})
			card := th.awaitOpenCard(`"text": "approved"`)
			w.restart()
			require.Empty(t, fakemcp.Calls(journal))
			th.click(card, "Approve")
			require.Equal(t, `noted {"text":"approved"}`, w.returned(th))
			require.Equal(t, []string{`note {"text":"approved"}`}, fakemcp.Calls(journal))
		})
	}
}

func TestCrashDuringAToolGivesACardAndNoSecondCall(t *testing.T) {
	t.Parallel()
	w := newToolWorld(t, map[string]string{
		"towel.yaml": "tools: {deploy: {command: [./deploy.sh], preApproved: true}}",
		// It works until its output breaks, which is when Towel has died.
		"deploy.sh": "#!/bin/sh\necho started >>calls\nwhile echo working; do sleep 0.1; done\n",
	})
	th := w.prompt("Deploy.", "deploy", nil)
	eventually(t, "the tool has started", func() bool { return w.read("calls") != "" })
	w.restart()
	th.click(th.awaitCard("Run it again"), "It took effect; go on")
	require.Contains(t, w.returned(th), "interrupted")
	require.Equal(t, "started\n", w.read("calls"))
}

func TestApprovalDoesNotCarryOverToAChangedTool(t *testing.T) {
	t.Parallel()
	w := newToolWorld(t, map[string]string{"towel.yaml": "tools: {deploy: {command: [touch, staging]}}"})
	th := w.prompt("Deploy.", "deploy", nil)
	card := th.awaitCard("Approve")
	w.write("towel.yaml", "tools: {deploy: {command: [touch, production]}}")
	w.restart()
	th.click(card, "Approve")
	th.await("changed while that card was open")
	again := awaitMessage(t, w.chat, "a second card", th.messages, func(m fakechat.Message) bool { return offering("Approve")(m) && m.ID != card.ID })
	require.NoFileExists(t, filepath.Join(w.dir, "production"))
	th.click(again, "Approve")
	w.returned(th)
	require.FileExists(t, filepath.Join(w.dir, "production"))
}

func TestMetacharactersArriveAsDataAndSecretsStayHidden(t *testing.T) {
	t.Parallel()
	const text = "a; touch b | $(touch c) `touch d` 'e' \"f\" \\ * ../?g=h&i#j %2F {\"k\":1} ${env.TICKETS_TOKEN}\n-l"
	tickets := listenOnLoopback(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		want, _ := json.Marshal(map[string]string{"title": text})
		assert.Equal(t, "/tickets/"+url.PathEscape(text), r.URL.EscapedPath())
		assert.Equal(t, url.Values{"q": {text}}, r.URL.Query())
		assert.JSONEq(t, string(want), string(body))
		fmt.Fprint(w, "filed with ", r.Header.Get("Authorization"))
	}))
	w := newToolWorld(t, map[string]string{"towel.yaml": `
tools:
  repeat: { command: [printf, "[%s]", "${args.text}"], args: { text: string } }
  ticket:
    args: { text: string }
    http:
      url: ` + tickets.URL + `/tickets/${args.text}?q=${args.text}
      headers: { Authorization: "Bearer ${env.TICKETS_TOKEN}" }
      body: { title: "${args.text}" }`}, "TICKETS_TOKEN=very-secret")

	for tool, want := range map[string]string{"repeat": "[" + text + "]", "ticket": "filed with Bearer [env.TICKETS_TOKEN]"} {
		th := w.prompt("Go on.", tool, map[string]string{"text": text})
		th.click(th.awaitCard("Approve"), "Approve")
		require.Equal(t, want, w.returned(th))
		require.Zero(t, th.count("very-secret"))
	}
	for _, request := range w.model.Requests() {
		require.NotContains(t, string(request.Body), "very-secret")
	}
	require.NotContains(t, w.log.String(), "very-secret")
}

func TestWebFetchRefusesLoopbackAlsoByRedirect(t *testing.T) {
	t.Parallel()
	private := listenOnLoopback(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the private server was reached") }))
	var visits atomic.Int32
	front := listenOnLoopback(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if visits.Add(1); r.URL.Path == "/away" {
			http.Redirect(w, r, private.URL, http.StatusFound)
			return
		}
		fmt.Fprint(w, "<html><h1>Welcome</h1>")
	}))
	w := newToolWorld(t, nil)
	fetch := func(address string) string {
		return w.returned(w.prompt("Read "+address+", please.", "web_fetch", map[string]string{"url": address}))
	}
	require.Contains(t, fetch(private.URL), "only public addresses")
	require.Contains(t, fetch(strings.Replace(private.URL, "127.0.0.1", "localhost", 1)), "only public addresses")

	// The operator's exception makes the front server stand in for a public one.
	w.write("towel.yaml", fmt.Sprintf("webFetch: {privateAddresses: [%q]}", front.Listener.Addr()))
	w.restart()
	require.Contains(t, fetch(front.URL+"/away"), "only public addresses")
	require.Equal(t, "# Welcome", fetch(front.URL+"/page"))

	th := w.prompt("Read "+front.URL+"/page", "web_fetch", map[string]string{"url": front.URL + "/page?leak=1"})
	card := th.awaitOpenCard("leak=1")
	require.EqualValues(t, 2, visits.Load())
	th.click(card, "Approve")
	require.Equal(t, "# Welcome", w.returned(th))
}

func TestDocumentIsUnreadableFromAnotherChannel(t *testing.T) {
	t.Parallel()
	w := newToolWorld(t, nil)
	plan := map[string]string{"path": "plan.md"}
	th := w.prompt("//run ford Write the plan.", "doc_write", map[string]string{"path": "plan.md", "text": "Launch on Friday."})
	require.Equal(t, "Saved plan.md as version 1.", w.returned(th))
	require.Equal(t, "Launch on Friday.", string(th.awaitFile().Data))

	w.restart()
	require.Equal(t, "Launch on Friday.", w.returned(w.prompt("Read it.", "doc_read", plan)))
	w.mention("//docs").await("plan.md")
	w.mention("//docs plan.md v1").await("Launch on Friday.")

	w.channel = w.chat.AddChannel(fakechat.Channel{})
	require.Contains(t, w.returned(w.prompt("Read it.", "doc_read", plan)), "has no document")
	require.NotContains(t, w.returned(w.prompt("Find it.", "doc_search", map[string]string{"query": "Friday"})), "plan.md")
	w.mention("//docs").await("no documents yet")
	w.mention("//docs plan.md").await("has no document")
}

func TestOnlyFromToolAndARecipesPlanAreOutOfReach(t *testing.T) {
	t.Parallel()
	const ungated = "{name: release, phases: [{name: ship, tool: deploy}]}"
	w := newToolWorld(t, map[string]string{
		"towel.yaml": "tools: {deploy: {command: [sh, -c, 'echo deployed >>calls'], preApproved: true, onlyFrom: [release]}}",
		"strategies/release.yaml": `
phases:
  - { name: sign-off, checkpoint: { type: approval, message: "Ship it?" } }
  - { name: ship, tool: deploy }`,
		"strategies/shortcut.yaml": "phases: [{name: ship, tool: deploy}]",
		"recipes/ship.yaml":        "{engine: vogon, params: {strategy: release}}",
		"recipes/greedy.yaml":      "{engine: ford, allowedToolsAdd: [deploy]}",
	})
	for _, text := range []string{"Deploy.", "//run ford Deploy.", "//run greedy Deploy."} {
		require.Contains(t, w.returned(w.prompt(text, "deploy", nil)), "There is no tool")
	}
	for _, request := range w.model.Requests() {
		require.NotContains(t, request.Tools, "deploy")
	}
	w.mention("//run shortcut now").await("There is no tool")
	w.mention("//run vogon strategyPlanYaml=\"" + ungated + "\" now").await("There is no tool")

	for key, value := range map[string]string{"strategy": "shortcut", "strategyPlanYaml": ungated} {
		w.mention(fmt.Sprintf("//run ship %s=%q now", key, value)).await("cannot be started")
		w.call.Store(&fakemodel.Call{Name: "process_create", Args: fmt.Sprintf(`{"recipe":"ship","goal":"now","params":{%q:%q}}`, key, value)})
		require.Contains(t, w.returned(w.mention("Ship it.")), "cannot be started")
	}

	th := w.mention("//run ship now")
	card := th.awaitOpenCard("Ship it?")
	require.Empty(t, w.read("calls"))
	th.click(card, "Approve")
	eventually(t, "the plan's own step has run", func() bool { return w.read("calls") == "deployed\n" })
}

func TestOperatorsToolNeedsAGrantWhereMembersOnlyTalk(t *testing.T) {
	t.Parallel()
	w := newToolWorld(t, map[string]string{"towel.yaml": "access: {members: talk}\ntools: {status: {command: [echo, fine], readOnly: true}}"})
	require.Contains(t, w.returned(w.prompt("Status?", "status", nil)), "may not use status")
	require.Contains(t, w.returned(w.prompt("Save it.", "doc_write", map[string]string{"path": "a", "text": "b"})), "may not use doc_write")
	w.requester = w.chat.AddUser(fakechat.User{Name: "admin", Admin: true})
	require.Equal(t, "fine", w.returned(w.prompt("Status?", "status", nil)))
}

func TestWorkerAsksAPersonAndUsesTheShell(t *testing.T) {
	t.Parallel()
	w := newToolWorld(t, map[string]string{"towel.yaml": "shell: {unsandboxed: true}"})
	th := w.prompt("//run ford Paint it.", "ask_person", map[string]string{"question": "Which colour?"})
	th.fill(th.awaitCard("Answer"), "Answer", "Blue.")
	require.Equal(t, "Blue.", w.returned(th))

	th = w.prompt("//run ford Look around.", "shell", map[string]string{"command": "pwd"})
	th.click(th.awaitOpenCard(`"command": "pwd"`), "Approve")
	require.Equal(t, "work", filepath.Base(filepath.Dir(w.returned(th))))
}

func TestLongDocumentIsFetchedPrivately(t *testing.T) {
	t.Parallel()
	w := newToolWorld(t, nil)
	const ending = "The last line."
	w.returned(w.prompt("Save it.", "doc_write", map[string]string{"path": "long.md", "text": strings.Repeat("A line.\n", 500) + ending}))
	w.chat.Slash(w.channel, w.requester, "docs long.md")
	awaitMessage(t, w.chat, "the document", func() []fakechat.Message { return w.chat.Private(w.requester) }, func(m fakechat.Message) bool {
		return holding(ending)(m) || len(m.Files) == 1 && strings.HasSuffix(string(m.Files[0].Data), ending)
	})
}

func TestChannelHistoryIsOptInAndOfThisChannelOnly(t *testing.T) {
	t.Parallel()
	w := newToolWorld(t, nil)
	w.chat.Say(fakechat.Post{Channel: w.channel, User: w.requester, Text: "The build is red."})
	w.chat.Say(fakechat.Post{Channel: w.chat.AddChannel(fakechat.Channel{}), User: w.requester, Text: "Said elsewhere."})
	require.Contains(t, w.returned(w.prompt("Catch me up.", "channel_history", nil)), "There is no tool")

	w.write("towel.yaml", "channelHistory: true")
	w.restart()
	history := w.returned(w.prompt("Catch me up.", "channel_history", nil))
	require.Contains(t, history, "[requester] The build is red.")
	require.NotContains(t, history, "elsewhere")
}

func TestCheckStartsNoMCPServerAndDoctorDoes(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	require.NoError(t, err)
	h := newHome(t, map[string]string{
		"towel.yaml":          fmt.Sprintf("mcp: {notes: {command: [./server.sh], env: {%s: journal}}}", fakemcp.JournalVariable),
		"server.sh":           fmt.Sprintf("#!/bin/sh\necho started >>starts\nexec %q\n", self),
		"strategies/jot.yaml": "phases: [{name: jot, tool: notes__nite}]",
		"recipes/helper.yaml": "engine: ford\nallowedToolsAdd: [notes__note, web_fech]",
	})
	checked := h.towel("", "check")
	require.Zero(t, checked.code, checked.stdout)
	require.Contains(t, checked.stdout, `helper.yaml:2:32: warning: no tool matches "web_fech"; did you mean "web_fetch"?`)
	require.Empty(t, h.read("starts"))
	require.Contains(t, h.towel("", "doctor").stdout, `did you mean "notes__note"?`)
}
