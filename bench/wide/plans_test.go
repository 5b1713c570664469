package wide

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"towel/adapters/slack/slacktest"
	"towel/internal/fakechat"
	"towel/internal/fakemodel"
)

var planJobs = []*job{
	{name: "plan", unit: "phases", usual: 10, library: longPlan, do: runWithCallEach},
	{
		name: "parallel", unit: "phases", usual: 9, do: runWithCallEach,
		library: func(size int) files {
			return strategy("- name: all\n  parallel:\n" + numbered(size, "  - { name: part#, worker: ford, workerInput: Do part#. }\n"))
		},
	},
	{
		name: "loop", unit: "iterations", usual: 10, do: runWithCallEach,
		library: func(size int) files {
			return strategy(fmt.Sprintf(`- name: again
  loop: { until: { requires: [judge] }, maxIterations: %d, onMaxReached: exit_ok }
  subPhases:
  - { name: judge, worker: ford, workerInput: "Better than ${phases.judge.result}?", decider: { options: [no, yes] } }
`, size))
		},
		model: func(int, fakemodel.Request) fakemodel.Reply { return fakemodel.Reply{Text: "no. " + answer} },
	},
	{
		name: "workflow", unit: "states", usual: 10,
		library: func(size int) files {
			const state = "  state#: { type: agent_task, recipe: ford, params: { prompt: Do step#. }, storeAs: said#, on: { success: state~ } }\n"
			return files{"workflows/job.yaml": fmt.Sprintf("states:\n%s  state%d: { type: terminal, result: %s }", numbered(size-1, state), size-1, finished)}
		},
		do: func(r *rig) int {
			r.run(0, finished)
			return r.size - 1
		},
	},
	{
		name: "approvals", unit: "cards", usual: 2, posts: 2,
		library: func(size int) files { return strategy(numbered(size, gate)) },
		do:      approveEach,
	},
	{
		name: "parallel-approvals", unit: "cards open at once", usual: 2, posts: 2,
		library: func(size int) files {
			return strategy("- name: all\n  parallel:\n" + numbered(size, "  "+gate))
		},
		do: approveEach,
	},
	{
		name: "deadlines", unit: "due at once", usual: 100, through: chatWays, posts: 4, library: lapsingCard,
		do: func(r *rig) int {
			threads := r.park(r.size)
			r.stop()
			r.startLater(2 * time.Hour)
			for _, th := range threads {
				th.await(finished)
			}
			return 0
		},
	},
	{
		name: "deadline-behind", unit: "others that Slack's limits hold up", usual: 100, through: []*way{slackSocket, slackHTTP}, library: lapsingCard,
		do: func(r *rig) int {
			r.park(r.size)
			r.channel = r.chat.AddChannel(fakechat.Channel{})
			last := r.park(1)[0]
			r.stop()
			r.chat.(*slacktest.Server).Metered()
			r.startLater(2 * time.Hour)
			last.await(finished)
			return 0
		},
	},
	{
		name: "inbox", unit: "open cards", usual: 1, through: chatWays, posts: 3, library: lapsingCard,
		do: func(r *rig) int {
			r.park(r.size)
			r.begin()
			r.chat.Slash(r.channel, r.requester, "inbox")
			r.awaitPrivate(question(0))
			return 0
		},
	},
	{
		name: "hook", unit: "KB", usual: 10, through: []*way{viaAPI},
		library: func(int) files { return strategy("- { name: look, worker: ford }\n") },
		do: func(r *rig) int {
			alerts := numbered(r.size, `{"summary": "Alert #", "detail": "`+answer+`"},`)
			request, err := http.NewRequest(http.MethodPost, r.server.URL+"/hooks/wide", strings.NewReader(`{"alerts": [`+alerts+`{}]}`))
			require.NoError(r.t, err)
			request.Header.Set("Authorization", "Bearer "+apiToken)
			response, err := http.DefaultClient.Do(request)
			require.NoError(r.t, err)
			require.NoError(r.t, response.Body.Close())
			require.Equal(r.t, http.StatusAccepted, response.StatusCode)
			r.triggered().await(finished)
			return 1
		},
	},
}

func strategy(phases string) files {
	return files{"strategies/job.yaml": "result: { text: " + finished + " }\nphases:\n" + phases}
}

func longPlan(phases int) files {
	return strategy("- { name: step0, worker: ford }\n" + numbered(phases-1, `- { name: step~, worker: ford, workerInput: "Go on from ${phases.step#.result}" }`+"\n"))
}

func lapsingCard(int) files {
	return strategy(fmt.Sprintf(
		"- { name: gate, checkpoint: { type: decision, message: %q, options: [Left, Right], default: Left, timeoutSeconds: 3600, onTimeout: default } }", question(0)))
}

const gate = `- { name: gate#, checkpoint: { type: approval, message: "Pass gate number #?" } }` + "\n"

func approveEach(r *rig) int {
	r.run(r.size, finished)
	return 0
}

func runWithCallEach(r *rig) int {
	r.run(0, finished)
	return r.size
}
