package wide

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"towel/bench/subject"
	"towel/internal/fakechat"
	"towel/internal/fakemodel"
)

const (
	// patience only bounds a failure.
	patience = 2 * time.Minute
	apiToken = "wide-0123456789abcdef"

	triggerSettings = `
api:
  wide: { secretEnv: API_TOKEN, recipes: [job], channels: [%[1]s] }
hooks:
  wide: { secretEnv: API_TOKEN, recipe: job, channel: %[1]s, params: { goal: "${body.alerts.#.summary}" } }
`
)

// rig is one job, at one size, through one way in.
type rig struct {
	t     testing.TB
	size  int
	way   *way
	home  subject.Home
	model *fakemodel.Server

	// The command line has none of these.
	server             *subject.Server
	chat               fakechat.Platform
	channel, requester string

	// began and cost leave out what came before the last call of begin.
	began time.Time
	cost  cost
}

// measure does a job, and fails unless it made just the model calls that it should.
func measure(t testing.TB, j *job, w *way, size int) cost {
	r := &rig{t: t, size: size, way: w, model: fakemodel.New(t), began: time.Now()}
	r.home = subject.Home{Dir: t.TempDir(), Env: r.model.Env("openai")}
	r.model.Handle(func(_ context.Context, request fakemodel.Request) fakemodel.Reply {
		if j.model == nil || asksForNotes(request) {
			return fakemodel.Reply{Text: answer}
		}
		return j.model(size, request)
	})
	require.NoError(t, r.home.Write(map[string]string{"towel.yaml": subject.AmpleLimits}))
	if j.library != nil {
		require.NoError(t, r.home.Write(j.library(size)))
	}
	if w.platform != nil {
		r.serve(w.platform(t))
		if !j.withStartup {
			r.begin()
		}
	}
	calls := j.do(r)
	if r.cost.wall = time.Since(r.began); r.server != nil {
		r.stop()
	}
	requests := r.model.Requests()
	for _, request := range requests {
		r.cost.prompted += len(request.Body)
	}
	require.Equal(t, calls, len(slices.DeleteFunc(requests, asksForNotes)), "model calls")
	return r.cost
}

// asksForNotes tells the calls that summarise a long history from those of the job itself.
func asksForNotes(r fakemodel.Request) bool { return strings.HasPrefix(r.Last().Text, "Write notes") }

func (r *rig) serve(chat fakechat.Platform) {
	r.chat, r.channel = chat, chat.AddChannel(fakechat.Channel{})
	r.newRequester()
	if r.way == viaAPI {
		require.NoError(r.t, r.home.Write(map[string]string{"towel.yaml": subject.AmpleLimits + fmt.Sprintf(triggerSettings, r.channel)}))
	}
	r.home.Env = slices.Concat(r.home.Env, chat.Env(), []string{"API_TOKEN=" + apiToken})
	r.start()
}

func (r *rig) start(env ...string) {
	cmd := r.home.Command(*binary, "serve")
	cmd.Env = append(cmd.Env, env...)
	server, err := subject.Serve(cmd)
	require.NoError(r.t, err)
	r.t.Cleanup(server.Kill)
	r.server = server
	r.chat.Attach(server.URL)
}

func (r *rig) stop() {
	r.cost.cpu += r.server.Stop()
	r.server = nil
}

// startLater starts a stopped server after some time has passed, and measures from there.
func (r *rig) startLater(d time.Duration) {
	clock := filepath.Join(r.t.TempDir(), "clock")
	require.NoError(r.t, os.WriteFile(clock, []byte(d.String()), 0o600))
	r.begin()
	r.start("TEST_CLOCK=" + clock)
}

// begin counts all that has been done so far as preparation.
func (r *rig) begin() {
	if r.began, r.cost = time.Now(), (cost{}); r.server != nil {
		used, err := r.server.Usage()
		require.NoError(r.t, err)
		r.cost.cpu = -used.CPU
	}
}

// towel runs a command, which must succeed, and returns what it printed.
func (r *rig) towel(stdin string, args ...string) string {
	var stdout, stderr strings.Builder
	cmd := r.home.Command(*binary, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	require.NoError(r.t, cmd.Start())
	defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
	err := cmd.Wait()
	require.NoError(r.t, err, "%.2000s\n%.2000s", stdout.String(), stderr.String())
	r.cost.cpu += subject.CPUOf(cmd)
	return stdout.String()
}

func (r *rig) expect(output, text string) {
	require.True(r.t, strings.Contains(output, text), "no %q in:\n%.2000s", text, output)
}
