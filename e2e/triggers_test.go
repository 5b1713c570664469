package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"towel/adapters/discord/discordtest"
	"towel/adapters/slack/slacktest"
	"towel/internal/fakechat"
	"towel/internal/fakemodel"
	"towel/store/redis/redistest"
)

const (
	ciSecret     = "ci-0123456789abcdef"
	alertsSecret = "alerts-0123456789abcdef"

	alertsHook = `
hooks:
  alerts:
    secretEnv: ALERTS_SECRET
    recipe: triage
    channel: CHANNEL_ID
    approvers: [deployers]
    params: { service: "${body.commonLabels.service}" }
    threadKey: ${body.groupKey}
    repeat: Still firing.
    until: { status: resolved }
  frugal: { secretEnv: ALERTS_SECRET, recipe: analyze, channel: CHANNEL_ID, params: { goal: "${body.text}" }, budget: { usd: 0.000001, tokens: 1 } }
`
	triagePlan = `
parameters: { service: { type: string, required: true } }
phases:
  - name: look
    worker: analyze
    workerInput: Why is ${params.service} failing?
    checkpoint: { type: approval, message: "Restart ${params.service}?" }
result: { text: Triage is finished. }
`
)

// TestTriggers plays each scene against the deploy example.
func TestTriggers(t *testing.T) {
	t.Parallel()
	for platform, newChat := range map[string]func(*testing.T) fakechat.Platform{
		"slack":   func(t *testing.T) fakechat.Platform { return slacktest.New(t, slacktest.SocketMode) },
		"discord": func(t *testing.T) fakechat.Platform { return discordtest.New(t) },
	} {
		for _, store := range []string{"sqlite", "redis"} {
			for name, play := range triggerScenes {
				t.Run(platform+"/"+store+"/"+name, func(t *testing.T) {
					t.Parallel()
					play(t, newPipeline(t, newChat(t), store))
				})
			}
		}
	}
}

var triggerScenes = map[string]func(*testing.T, *pipeline){
	"a deploy needs two approvers other than the requester, through a restart": func(t *testing.T, p *pipeline) {
		job := p.deploy("4f2a9c1", "DEPLOY_ID=7")
		th := p.opened(1)
		card := th.awaitCard("Approve")
		th.click(card, "Approve")
		th.awaitPrivate("someone other than")
		th.as(p.approvers[0]).click(card, "Approve")
		card = th.await("1 of 2")
		job.awaitProgress("Deploy 4f2a9c1 to prod?")

		p.restart()
		require.Zero(t, th.count("is live"))
		th.as(p.approvers[1]).click(card, "Approve")
		first := job.wait()
		require.Equal(t, 0, first.code, first.stderr)
		require.Equal(t, "4f2a9c1 is live on prod, and all 12 checks passed on prod\n", first.stdout)

		require.Equal(t, first.stdout, p.deploy("4f2a9c1", "DEPLOY_ID=7").wait().stdout)
		reused := p.deploy("5e3b0d2", "DEPLOY_ID=7").wait()
		require.Equal(t, 2, reused.code)
		require.Contains(t, reused.stderr, "used for a different request")
		require.Len(t, p.roots(), 1)
	},

	"the script fails when the deploy is rolled back": func(t *testing.T, p *pipeline) {
		job := p.deploy("bad0bad")
		th := p.opened(1)
		card := th.awaitCard("Approve")
		for _, approver := range p.approvers {
			th.as(approver).click(card, "Approve")
		}
		ended := job.wait()
		require.Equal(t, 1, ended.code, ended.stderr)
		require.Contains(t, ended.stdout, "returned 503")
		require.Equal(t, "changes deploy smoke rollback", p.operations())
	},

	"a cancelled job stops its run": func(t *testing.T, p *pipeline) {
		job := p.deploy("4f2a9c1")
		th := p.opened(1)
		th.awaitCard("Approve")
		require.NoError(t, job.cmd.Process.Signal(syscall.SIGTERM))
		ended := job.wait()
		require.Equal(t, 1, ended.code)
		require.Contains(t, ended.stderr, ": stopped")
		eventually(t, "the card is withdrawn", func() bool { return !slices.ContainsFunc(th.messages(), offering("Approve")) })
		require.Equal(t, "changes", p.operations())
	},

	"a token starts only what it may, and only what can run": func(t *testing.T, p *pipeline) {
		const release = "release env=prod sha=4f2a9c1"
		for words, reason := range map[string]string{
			"analyze Why?":                      "choose from release",
			release + " --channel elsewhere":    "its own channels",
			release:                             "onBehalfOf",
			release + " --on-behalf-of a-login": "user id",
			"release env=prod --on-behalf-of " + p.requester: "needs sha",
		} {
			refused := p.towel("", slices.Concat([]string{"run", "--server", p.url()}, strings.Fields(words))...)
			require.Equal(t, 2, refused.code, words)
			require.Contains(t, refused.stderr, reason)
		}
		require.Contains(t, p.deploy("4f2a9c1", "TOWEL_TOKEN="+alertsSecret).wait().stderr, "bearer token")
		require.Empty(t, p.roots())
	},

	"a repeating alert has one thread until it is resolved": func(t *testing.T, p *pipeline) {
		alert := func(status string) string { return p.alert(status, "orders @everyone") }
		require.Equal(t, "started", alert("firing"))
		th := p.opened(1)
		card := th.awaitCard("Approve")
		require.NotContains(t, card.Pinged, "everyone")
		require.Equal(t, "joined", alert("firing"))
		th.await("Still firing.")
		th.as(p.approvers[0]).click(card, "Approve")
		th.await("Triage is finished.")

		p.restart()
		require.Equal(t, "joined", alert("firing"))
		require.Equal(t, "closed", alert("resolved"))
		th.await("Reported as over")
		require.Equal(t, 2, th.count("Still firing."))
		require.Len(t, p.roots(), 1)

		require.Equal(t, "started", alert("firing"))
		p.opened(2).awaitCard("Approve")
	},

	"a hook spends only its own budget": func(_ *testing.T, p *pipeline) {
		p.deliver("frugal", alertsSecret, `{"text": "Why?"}`)
		p.opened(1).await("hooks.frugal.budget")
	},
}

func TestAHookWhoseStartWasRefusedLateRunsForARepeatAndNotForTheEnd(t *testing.T) {
	t.Parallel()
	chat := slacktest.New(t, slacktest.SocketMode)
	p := newPipelineIn(t, chat, "sqlite", fakechat.Channel{Shared: true})
	for _, service := range []string{"ending", "lasting"} {
		require.Equal(t, "started", p.alert("firing", service))
	}
	eventually(t, "both are refused", func() bool { return strings.Count(p.log.String(), "a trigger was refused") == 2 })
	p.end(syscall.SIGTERM)
	p.addSetting("access: { sharedChannels: [" + p.channel + "] }")
	p.start()

	require.Equal(t, "closed", p.alert("resolved", "ending"))
	require.Equal(t, "started", p.alert("firing", "lasting"))
	p.opened(1).await("Restart lasting?")
	p.end(syscall.SIGTERM)
	require.Len(t, p.roots(), 1)
}

func TestTriggersAreTheSameOnEitherReplica(t *testing.T) {
	t.Parallel()
	first := newPipeline(t, slacktest.New(t, slacktest.SocketMode), "redis")
	second := &pipeline{&world{server: first.serve(first.chat), channel: first.channel, requester: first.requester}, first.approvers}

	jobs := []*ciJob{first.deploy("4f2a9c1", "DEPLOY_ID=7"), second.deploy("4f2a9c1", "DEPLOY_ID=7")}
	th := first.opened(1)
	card := th.awaitCard("Approve")
	for _, job := range jobs {
		job.awaitProgress("Deploy 4f2a9c1 to prod?")
	}
	for _, approver := range first.approvers {
		th.as(approver).click(card, "Approve")
	}
	for _, job := range jobs {
		require.Contains(t, job.wait().stdout, "4f2a9c1 is live")
	}
	require.Equal(t, "changes deploy smoke", first.operations())

	var senders sync.WaitGroup
	for _, replica := range []*pipeline{first, second, first, second} {
		senders.Go(func() { replica.alert("firing", "orders") })
	}
	senders.Wait()
	require.Equal(t, "closed", second.alert("resolved", "orders"))
	th = first.opened(2)
	th.await("Reported as over")
	require.Equal(t, 3, th.count("Still firing."))
	require.Len(t, first.roots(), 2)
}

func TestAKeyWhoseRunIsPastItsRetentionStartsNothing(t *testing.T) {
	t.Parallel()
	clock := newFakeClock(t)
	clock.advance(-48 * time.Hour)
	p := newPipeline(t, slacktest.New(t, slacktest.SocketMode), "sqlite", clock.env())
	job := p.deploy("4f2a9c1", "DEPLOY_ID=7")
	th := p.opened(1)
	th.as(p.approvers[0]).click(th.awaitCard("Approve"), "Reject")
	require.Equal(t, 1, job.wait().code)

	p.end(syscall.SIGTERM)
	p.addSetting("retention: { days: 1 }")
	clock.advance(48 * time.Hour)
	p.start()
	eventually(t, "the run is forgotten", func() bool { return !strings.Contains(p.towel("", "runs").stdout, "release") })
	again := p.deploy("4f2a9c1", "DEPLOY_ID=7").wait()
	require.Equal(t, 2, again.code)
	require.Contains(t, again.stderr, "is past its retention; to run again, use a new idempotency key")
	require.Equal(t, "changes", p.operations())
}

// pipeline is the deploy example, with hooks beside it. The requester is a deployer too.
type pipeline struct {
	*world
	approvers []string
}

func newPipeline(t *testing.T, chat fakechat.Platform, store string, env ...string) *pipeline {
	return newPipelineIn(t, chat, store, fakechat.Channel{}, env...)
}

func newPipelineIn(t *testing.T, chat fakechat.Platform, store string, channel fakechat.Channel, env ...string) *pipeline {
	p := &pipeline{
		world:     &world{model: fakemodel.New(t), channel: chat.AddChannel(channel), requester: chat.AddUser(fakechat.User{Name: "requester"})},
		approvers: []string{chat.AddUser(fakechat.User{Name: "first approver"}), chat.AddUser(fakechat.User{Name: "second approver"})},
	}
	files := map[string]string{"strategies/triage.yaml": triagePlan}
	for _, name := range []string{"towel.yaml", "ops.sh", "deploy.sh", "strategies/release.yaml"} {
		files[name] = readText(t, "../examples/deploy/"+name)
	}
	ids := strings.NewReplacer("CHANNEL_ID", p.channel, "[lead, oncall]", "["+p.requester+", "+strings.Join(p.approvers, ", ")+"]")
	files["towel.yaml"] = ids.Replace(files["towel.yaml"] + alertsHook)
	files["ops.sh"] = "echo $1 >>operations\n" + files["ops.sh"]
	env = append(slices.Concat(env, p.model.Env("openai")), "TOWEL_CI_TOKEN="+ciSecret, "TOWEL_TOKEN="+ciSecret, "ALERTS_SECRET="+alertsSecret)
	if store == "redis" {
		env = append(env, "TOWEL_STORE="+redistest.Start(t).URL("towel"))
	}
	p.server = newHome(t, files, env...).serve(chat)
	return p
}

// operations lists what the example's tools have been asked to do.
func (p *pipeline) operations() string {
	return strings.Join(strings.Fields(p.read("operations")), " ")
}

func (p *pipeline) roots() []fakechat.Message { return p.inChannel().messages() }

// opened returns the channel's nth thread, as the requester sees it.
func (p *pipeline) opened(n int) thread {
	eventually(p.t, "a thread is opened", func() bool { return len(p.roots()) >= n })
	return p.inChannel().under(p.roots()[n-1].ID)
}

func (p *pipeline) addSetting(line string) { p.write("towel.yaml", p.read("towel.yaml")+line+"\n") }

func (p *pipeline) alert(status, service string) string {
	return p.deliver("alerts", alertsSecret, fmt.Sprintf(`{"status": %q, "groupKey": "{}:%s", "commonLabels": {"service": %[2]q}}`, status, service))
}

// ciJob is a run of deploy.sh.
type ciJob struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr lockedBuffer
	exited         chan struct{}
}

func (p *pipeline) deploy(sha string, env ...string) *ciJob {
	j := &ciJob{t: p.t, cmd: exec.CommandContext(p.t.Context(), filepath.Join(p.dir, "deploy.sh"), "prod", sha, p.requester), exited: make(chan struct{})}
	j.cmd.Env = slices.Concat([]string{"PATH=" + filepath.Dir(binary), "HOME=" + p.t.TempDir(), "TOWEL_URL=" + p.url(), "TOWEL_TOKEN=" + ciSecret}, env)
	j.cmd.Stdout, j.cmd.Stderr = &j.stdout, &j.stderr
	require.NoError(p.t, j.cmd.Start())
	go func() {
		_ = j.cmd.Wait() // the exit code is the test's to judge
		close(j.exited)
	}()
	return j
}

func (j *ciJob) awaitProgress(text string) {
	eventually(j.t, "the job says "+text, func() bool { return strings.Contains(j.stderr.String(), text) })
}

func (j *ciJob) wait() outcome {
	select {
	case <-j.exited:
	case <-time.After(patience):
		j.t.Fatalf("the job has not ended:\n%s", j.stderr.String())
	}
	require.NotContains(j.t, j.stderr.String(), "DATA RACE")
	return outcome{j.stdout.String(), j.stderr.String(), j.cmd.ProcessState.ExitCode()}
}
