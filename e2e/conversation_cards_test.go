package e2e

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"towel/internal/fakechat"
)

var wordyBody = strings.Join(numberedLines(300), " &<&<&< ")

var cardPlans = map[string]string{
	"strategies/approve.yaml": `
phases:
  - {name: prepare, worker: ford, workerInput: Prepare, checkpoint: {type: approval, message: "Go ahead?", storeAs: approved}, gate: {requires: [approved]}}
  - {name: ship, worker: ford, workerInput: Ship}
result: {text: Shipped}`,
	"strategies/critical.yaml": `
phases: [{name: ask, checkpoint: {type: approval, message: "Go ahead?", criticality: CRITICAL, storeAs: approved}, gate: {requires: [approved]}}]
result: {text: Shipped}`,
	"strategies/wordy.yaml": `
phases: [{name: ask, checkpoint: {type: approval, message: "Go ahead?", body: "` + wordyBody + `"}}]`,
	"strategies/hurry.yaml": `
phases: [{name: ask, checkpoint: {type: approval, message: "Go ahead?", storeAs: approved, timeoutSeconds: 1, onTimeout: abort}, gate: {requires: [approved]}}]
result: {text: Shipped}`,
	"strategies/twice.yaml": `
phases:
  - {name: first, checkpoint: {type: decision, message: "First?", options: [Left, Right], default: Left, timeoutSeconds: 1, onTimeout: default}}
  - {name: second, checkpoint: {type: approval, message: "Second?", storeAs: approved}, gate: {requires: [approved]}}
result: {text: Shipped}`,
	"strategies/pair.yaml": `
phases: [{name: first, checkpoint: {type: decision, options: [Left, Right]}}, {name: second, checkpoint: {type: approval}}]
result: {text: Shipped}`,
	"strategies/choose.yaml": `
phases: [{name: ask, checkpoint: {type: decision, message: "Which?", storeAs: choice, options: [` + strings.Join(numberedLines(25), ", ") + `]}}]
result: {text: "Chose ${flags.choice}"}`,
	"strategies/feedback.yaml": `
phases: [{name: ask, checkpoint: {type: feedback, message: "Thoughts?", storeAs: thoughts}}]
result: {text: "Noted: ${flags.thoughts}"}`,
	"strategies/targeted.yaml": `
parameters: {target: {type: string, required: true}}
phases: [{name: work, worker: ford, workerInput: Work}]
result: {text: "Aimed at ${params.target}"}`,
}

// lapsed returns a card that had a button, which may be gone before it is seen.
func lapsed(th thread, title, label string) fakechat.Message {
	th.t.Helper()
	card := th.await(title)
	card.Buttons = []fakechat.Button{{Label: label}}
	return card
}

var cardScenes = scenes{
	"a card pings its requester, has no link, and says who decided": func(t *testing.T, s *scene) {
		th := s.slash("run approve Ship it")
		card := th.awaitCard("Approve")
		require.Contains(t, card.Buttons, fakechat.Button{Label: "Approve", Primary: true})
		require.Equal(t, []string{s.user}, card.Pinged)
		require.NotContains(t, card.Text, "://")
		th.click(card, "Approve")
		th.await("Shipped")
		require.Contains(t, th.awaitSettled(card).Text, "Approved by requester")
	},
	"a stranger's click is refused privately, and an admin's counts": func(t *testing.T, s *scene) {
		th := s.begin("//run critical Ship it")
		card, stranger := th.awaitCard("Approve"), th.as(s.addUser(fakechat.User{Name: "stranger"}))
		stranger.click(card, "Approve")
		stranger.awaitPrivate("stays open")
		require.Zero(t, th.count("stays open"))
		th.as(s.addUser(fakechat.User{Name: "admin", Admin: true})).click(card, "Approve")
		require.Contains(t, th.awaitSettled(card).Text, "Approved by admin")
	},
	"of two clicks at once, one counts and the other is told": func(t *testing.T, s *scene) {
		th := s.begin("//run critical Ship it")
		card, admin := th.awaitCard("Approve"), th.as(s.addUser(fakechat.User{Name: "admin", Admin: true}))
		var clicks sync.WaitGroup
		clicks.Go(func() { th.click(card, "Approve") })
		clicks.Go(func() { admin.click(card, "Reject") })
		clicks.Wait()
		if strings.Contains(th.awaitSettled(card).Text, "Approved by requester") {
			admin.awaitPrivate("did not count")
			th.await("Shipped")
		} else {
			th.awaitPrivate("did not count")
			require.Zero(t, th.count("Shipped"))
		}
	},
	"a card that nobody answers times out, and a late click is told": func(t *testing.T, s *scene) {
		th := s.begin("//run hurry Ship it")
		card := lapsed(th, "Go ahead?", "Approve")
		require.Contains(t, th.awaitSettled(card).Text, "nobody answered")
		th.click(card, "Approve")
		th.awaitPrivate("did not count")
		require.Zero(t, th.count("Shipped"))
	},
	"a click that races the timeout has one outcome": func(t *testing.T, s *scene) {
		th := s.begin("//run hurry Ship it")
		card := lapsed(th, "Go ahead?", "Approve")
		time.Sleep(time.Second) // the card's own time, so that either may win
		th.click(card, "Approve")
		if strings.Contains(th.awaitSettled(card).Text, "Approved") {
			th.await("Shipped")
			require.Zero(t, th.count("nobody answered"))
		} else {
			th.awaitPrivate("did not count")
			require.Zero(t, th.count("Shipped"))
		}
	},
	"a click on an expired card leaves the open one alone": func(t *testing.T, s *scene) {
		th := s.begin("//run twice Ship it")
		expired, open := lapsed(th, "First?", "Right"), th.awaitCard("Approve")
		th.click(expired, "Right")
		th.awaitPrivate("did not count")
		require.Equal(t, open, th.awaitCard("Approve"))
		th.click(open, "Approve")
		th.await("Shipped")
	},
	"a decision offers many options": func(t *testing.T, s *scene) {
		th := s.begin("//run choose Pick one")
		card := th.awaitCard("line0024")
		for _, option := range numberedLines(25) {
			require.True(t, offering(option)(card), option)
		}
		th.click(card, "line0024")
		th.await("Chose line0024")
	},
	"feedback is given in a form": func(_ *testing.T, s *scene) {
		th := s.begin("//run feedback Ask me")
		th.fill(th.awaitCard("Answer"), "Answer", "Shorter please")
		th.await("Noted: Shorter please")
	},
	"a rejection takes its reason in a form": func(t *testing.T, s *scene) {
		th := s.begin("//run critical Ship it")
		card := th.awaitCard("Reject with reason")
		th.fill(card, "Reject with reason", "Not on a Friday")
		require.Contains(t, th.awaitSettled(card).Text, "Rejected by requester-"+s.number+": Not on a Friday")
	},
	"a slash command asks for a missing parameter in a form": func(_ *testing.T, s *scene) {
		s.chat.Slash(s.channel, s.user, "run targeted Deploy")
		s.submit("staging")
		s.opened("requester").await("Aimed at staging")
	},
	"a typed command offers that form": func(_ *testing.T, s *scene) {
		th := s.begin("//run targeted Deploy")
		th.fill(th.awaitCard("Fill in"), "Fill in", "staging")
		th.await("Aimed at staging")
	},
	"a body full of ampersands and brackets is all there, before and after": func(t *testing.T, s *scene) {
		th := s.begin("//run wordy Ship it")
		card := th.awaitCard("Approve")
		th.click(card, "Approve")
		th.awaitSettled(card)
		if th.count("in the file") > 0 {
			require.Equal(t, wordyBody, string(th.awaitFile().Data))
		} else {
			require.Equal(t, numberedLines(300), linesShown(th))
		}
	},
	"a card that cannot be posted goes to its requester, and works there": func(t *testing.T, s *scene) {
		s.chat.Inject(s.channel, fakechat.Forbidden)
		th := s.begin("//run critical Ship it")
		card := th.awaitPrivate("could not post")
		require.Zero(t, th.count("Go ahead?"), "a permanent error is not retried")
		th.click(card, "Approve")
		th.await("Shipped")
	},
}
