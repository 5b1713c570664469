package e2e

import (
	"bufio"
	"cmp"
	"net/http"
	"net/http/cookiejar"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/adapters/web/webtest"
	"towel/internal/fakechat"
	"towel/internal/fakemodel"
	"towel/store/redis/redistest"
)

// consoleWith is a client of a console that is started with these variables alone.
type consoleWith struct {
	*webtest.Client
	env []string
}

func (c consoleWith) Env() []string { return c.env }

const consoleToken = "TOWEL_CONSOLE_TOKEN=" + webtest.Token

// serveBare starts a server with no platform, no model and no setting but its address.
func (h *home) serveBare() *server { return h.serve(consoleWith{Client: webtest.New(h.t)}) }

// consoleLink returns the link that a server printed last.
func (s *server) consoleLink() string {
	s.t.Helper()
	var links []string
	eventually(s.t, "the link is printed", func() bool {
		links = regexp.MustCompile(`http://\S+`).FindAllString(s.stdout.String(), -1)
		return links != nil
	})
	return links[len(links)-1]
}

// consoleOf returns a client of a server that has consoleToken.
func consoleOf(s *server) *webtest.Client {
	client := webtest.New(s.t)
	client.Attach(s.url())
	return client
}

// beginInConsole starts a thread as the operator.
func beginInConsole(t *testing.T, client *webtest.Client, text string) thread {
	return thread{t, client, "", client.Say(fakechat.Post{User: "operator", Text: text}), "operator"}
}

func TestConsoleOpensOnlyWithItsLinkAndOutlivesARestart(t *testing.T) {
	t.Parallel()
	s := newHome(t, nil).serveBare()
	link, api := s.consoleLink(), s.url()+"/console/api/"
	_, token, _ := strings.Cut(link, "?token=")
	const hello = `{"key": "the-first-key", "text": "Hello there"}`

	for _, path := range []string{"/", "/console/", "/console/?token=", "/console/js/main.js", "/console/api/runs", "/console/live/runs", "/console/api/say"} {
		for _, offered := range []string{"", "Bearer " + token[1:]} {
			status, _, text := request(t, http.DefaultClient, http.MethodGet, s.url()+path, "", "Authorization", offered)
			require.Equal(t, http.StatusUnauthorized, status, path)
			require.Contains(t, text, "the link that `towel serve` printed")
		}
	}
	status, _, _ := request(t, http.DefaultClient, http.MethodPost, api+"say", hello)
	require.Equal(t, http.StatusUnauthorized, status)

	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar}
	status, header, _ := request(t, browser, http.MethodGet, link, "")
	require.Equal(t, http.StatusOK, status)
	require.Contains(t, header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';")
	status, _, _ = request(t, browser, http.MethodPost, api+"say", hello, "Origin", "http://127.0.0.1:1")
	require.Equal(t, http.StatusForbidden, status)
	status, _, _ = request(t, browser, http.MethodPost, api+"say", hello, "Origin", s.url())
	require.Equal(t, http.StatusOK, status)

	s.restart()
	_, _, threads := request(t, browser, http.MethodGet, api+"threads", "")
	require.Equal(t, 1, strings.Count(threads, "Hello there"))
	require.NotContains(t, s.log.String(), token)
}

func TestConsoleRefusesBadInputAndSaysWhy(t *testing.T) {
	t.Parallel()
	client := consoleWith{webtest.New(t), []string{consoleToken}}
	s := newHome(t, nil).serve(client)
	require.NotContains(t, s.consoleLink(), webtest.Token)
	for why, act := range map[string]map[string]any{
		"Write something":    {"text": " "},
		"no such thread":     {"text": "Hello", "thread": "missing"},
		"1 MiB":              {"text": strings.Repeat("a", 1<<20+1)},
		"10 MiB":             {"files": []fakechat.File{{Data: make([]byte, 10<<20)}, {Data: []byte("more")}}},
		"8 to 64 letters":    {"text": "Hello", "key": "a key/with more"},
		"empty.txt is empty": {"files": []fakechat.File{{Name: "empty.txt"}}},
		"--demo":             {"text": "Hello", "as": "lead"},
	} {
		act["key"] = cmp.Or[any](act["key"], "a-valid-key")
		require.ErrorContains(t, client.Call("say", act, nil), why)
	}
	for _, path := range []string{"runs/nonsense", "runs/0000000000000-1", "runs/0000000000000-1/2", "threads/missing", "library/recipes/missing"} {
		require.ErrorContains(t, client.Call(path, nil, nil), "404", path)
	}
	beginInConsole(t, client.Client, "//as lead").await("There is no command")
}

var quorumHome = map[string]string{
	"towel.yaml": "admins: [someone-else]\naccess: {members: talk}\ngroups: {deployers: [lead, oncall]}",
	"strategies/pair.yaml": `
phases: [{name: ask, checkpoint: {type: approval, message: "Go ahead?", approvers: [deployers], quorum: 2, excludeRequester: true}}]
result: {text: Shipped}`,
}

func TestOnePersonTriesAQuorumInTheConsolesDemo(t *testing.T) {
	t.Parallel()
	client := webtest.New(t)
	newHome(t, quorumHome).serve(client)
	th := beginInConsole(t, client, "//run pair Ship it")
	card := th.awaitCard("Approve")
	th.click(card, "Approve")
	th.awaitPrivate("other than the run's requester")

	for _, name := range []string{"-lead", "le/ad", strings.Repeat("é", 65)} {
		require.ErrorContains(t, client.Call("say", map[string]string{"key": "a-valid-key", "text": "//as " + name}, nil), "A name has")
	}
	var receipt struct{ As string }
	require.NoError(t, client.Call("say", map[string]string{"key": "a-valid-key", "thread": th.id, "text": "//AS  lead"}, &receipt))
	th.await("You are now lead.")
	th.as(receipt.As).click(card, "Approve")
	th.await("1 of 2 approvals: lead")
	th.as("oncall").click(card, "Approve")
	th.await("Shipped")
}

func TestConsoleSeesAChatUsersCardAndCannotAnswerIt(t *testing.T) {
	t.Parallel()
	w := newSlackWorld(t, cardPlans, webtest.New(t).Env()...)
	th, console := w.mention("//run critical Ship it"), consoleOf(w.server)
	card := th.awaitCard("Approve")

	var open struct {
		Items []struct {
			Row struct {
				ID    string
				Cards []struct {
					Key, Title string
					Buttons    []any
				}
			}
		}
	}
	require.NoError(t, console.Call("cards", nil, &open))
	run := open.Items[0].Row
	require.Equal(t, "Go ahead?", run.Cards[0].Title)
	require.Empty(t, run.Cards[0].Buttons)

	for _, person := range []string{"operator", w.requester} {
		own := beginInConsole(t, console, "//help").as(person)
		for _, button := range []string{run.Cards[0].Key + ":yes", run.ID + ":stop"} {
			act := map[string]string{"key": "a-valid-key", "thread": own.id, "as": person, "button": button}
			require.ErrorContains(t, console.Call("press", act, nil), "answers only its own cards")
		}
		own.say("//stop " + run.ID)
		own.await("There is no run")
		own.say("//inbox")
		own.awaitPrivate("No card is waiting")
	}
	th.click(card, "Reject")
	require.Contains(t, th.awaitSettled(card).Text, "Rejected by requester")
}

func TestAChatRunNeverGoesOnWithTheRehearsalModel(t *testing.T) {
	t.Parallel()
	w := newSlackWorld(t, nil)
	w.model.Script(fakemodel.Reply{Hang: true})
	w.mention("//run analyze The logs")
	eventually(t, "the model is asked", func() bool { return len(w.model.Requests()) == 1 })
	w.kill()

	client := webtest.New(t)
	w.env = nil
	w.serve(client)
	var failed struct {
		Items []struct{ Row struct{ ID string } }
	}
	eventually(t, "the run fails", func() bool { return client.Call("runs?state=failed", nil, &failed) == nil && len(failed.Items) == 1 })
	var run struct{ Result string }
	require.NoError(t, client.Call("runs/"+failed.Items[0].Row.ID, nil, &run))
	require.Contains(t, run.Result, "no model is configured")
	beginInConsole(t, client, "Hello").await("Rehearsal")
}

func TestConsoleThreadIsTheSameOnEveryReplica(t *testing.T) {
	t.Parallel()
	h, client := newHome(t, cardPlans, "TOWEL_STORE="+redistest.Start(t).URL("console")), webtest.New(t)
	watched, first := h.serve(client), h.serve(client)
	th := beginInConsole(t, client, "//run critical Ship it")
	card := th.awaitCard("Approve")

	watch, err := http.NewRequestWithContext(t.Context(), http.MethodGet, watched.url()+"/console/live/threads/"+th.id, nil)
	require.NoError(t, err)
	watch.Header.Set("Authorization", "Bearer "+webtest.Token)
	response, err := (&http.Client{Timeout: patience}).Do(watch)
	require.NoError(t, err)
	defer response.Body.Close()
	events := bufio.NewScanner(response.Body)
	awaitEvent := func(text string) {
		for !strings.Contains(events.Text(), text) {
			require.True(t, events.Scan(), "no event holds %q", text)
		}
	}
	awaitEvent("Go ahead?")
	th.click(card, "Approve")
	awaitEvent("Shipped")
	require.NotContains(t, events.Text(), `"from":"operator"`, "what has not changed is not sent again")

	require.Zero(t, first.end(syscall.SIGTERM))
	client.Attach(watched.url())
	require.Equal(t, 1, th.count("Shipped"))
	require.Zero(t, watched.end(syscall.SIGTERM), "a watcher does not hold up the end")
}

func TestConsoleShowsPromptsAndSpending(t *testing.T) {
	t.Parallel()
	client := webtest.New(t)
	w := newWorld(t, client, map[string]string{"towel.yaml": `models: {prices: {"openai:fake": {input: 1000, output: 1000}}}
budget: unlimited`})
	w.numberReplies()
	th := beginInConsole(t, client, "First question")
	th.await("Reply 1.")
	th.say("Second question")
	th.await("Reply 2.")

	var posts struct {
		Items []struct{ Ending struct{ Run string } }
	}
	require.NoError(t, client.Call("threads/"+th.id, nil, &posts))
	run := posts.Items[1].Ending.Run
	var process struct {
		Calls []struct {
			System, Cost string
			Repeated     int
			Messages     []struct{ Text string }
			Reply        struct{ Text string }
		}
	}
	require.NoError(t, client.Call("runs/"+run+"/"+run[strings.Index(run, "-")+1:], nil, &process))
	require.Len(t, process.Calls, 2)
	first, second := process.Calls[0], process.Calls[1]
	require.Equal(t, w.model.Requests()[0].System, first.System)
	require.Contains(t, first.Cost, "$")
	require.Equal(t, []any{"", 2, "Second question", "Reply 2."}, []any{second.System, second.Repeated, second.Messages[0].Text, second.Reply.Text})

	type account struct {
		Name  string
		Month struct{ USD float64 }
	}
	var spending struct {
		Total            account
		Channels, People []account
	}
	require.NoError(t, client.Call("spending", nil, &spending))
	require.Positive(t, spending.Total.Month.USD)
	require.Equal(t, []account{{"console/console", spending.Total.Month}}, spending.Channels)
	require.Equal(t, []account{{"console/operator", spending.Total.Month}}, spending.People)
}

func TestAHookPostsInTheConsoleAndItsChannelsFilesAreListed(t *testing.T) {
	t.Parallel()
	const secret = "the-secret-of-a-hook"
	client := webtest.New(t)
	s := newHome(t, map[string]string{
		"towel.yaml":                             "hooks: {alerts: {secretEnv: HOOK, recipe: triage, channel: 'console:alerts'}}",
		"channels/alerts/strategies/triage.yaml": cardPlans["strategies/critical.yaml"],
	}, "HOOK="+secret).serve(client)
	require.Equal(t, "started", s.deliver("alerts", secret, "{}"))

	var threads struct{ Items []struct{ ID, Title string } }
	eventually(t, "a thread opens", func() bool { return client.Call("threads", nil, &threads) == nil && len(threads.Items) == 1 })
	require.Equal(t, "hook alerts started triage", threads.Items[0].Title)
	th := thread{t, client, "", threads.Items[0].ID, "operator"}
	th.click(th.awaitCard("Approve"), "Approve")
	th.await("Shipped")

	type entry struct{ Name, Channel string }
	var library struct{ Entries []entry }
	require.NoError(t, client.Call("library", nil, &library))
	require.Contains(t, library.Entries, entry{"triage", "alerts"})
	require.NotContains(t, library.Entries, entry{"arthur", "alerts"})
}
