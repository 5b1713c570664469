package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/internal/fakemodel"
)

const councilConclusion = "The conclusion."

// councilRole returns the role of the head that made a request, or "".
func councilRole(r fakemodel.Request) string {
	_, rest, _ := strings.Cut(r.Text(), "[Your role: ")
	role, _, _ := strings.Cut(rest, "]")
	return role
}

// councilReply answers as a head, naming it and how often it has been asked, or as the synthesizer.
func councilReply(r fakemodel.Request) fakemodel.Reply {
	role, asked := councilRole(r), 1
	if role == "" {
		return fakemodel.Reply{Text: councilConclusion}
	}
	for _, m := range r.Messages {
		if m.Role == "assistant" {
			asked++
		}
	}
	return fakemodel.Reply{Text: fmt.Sprintf("View %d of %s.", asked, role)}
}

// hangSkeptic has the skeptic hang until the returned flag is cleared.
func hangSkeptic(w *world) *atomic.Bool {
	hangs := new(atomic.Bool)
	hangs.Store(true)
	w.model.Handle(func(_ context.Context, r fakemodel.Request) fakemodel.Reply {
		if councilRole(r) == "Skeptic" && hangs.Load() {
			return fakemodel.Reply{Hang: true}
		}
		return councilReply(r)
	})
	return hangs
}

func TestZaphodAsksTenHeadsAtOnce(t *testing.T) {
	t.Parallel()
	const heads = 10
	recipe := "engine: zaphod\nparams:\n  pattern: council\n  heads:\n"
	for i := range heads {
		recipe += fmt.Sprintf("    - { name: head%d, recipe: council-member, persona: A view. }\n", i)
	}
	w := newSlackWorld(t, map[string]string{"recipes/ten.yaml": recipe})
	var arrived atomic.Int32
	allArrived := make(chan struct{})
	w.model.Handle(func(ctx context.Context, r fakemodel.Request) fakemodel.Reply {
		if arrived.Add(1) == heads {
			close(allArrived)
		}
		select {
		case <-allArrived:
		case <-ctx.Done():
		}
		return councilReply(r)
	})

	th := w.mention("//run ten Replace the queue?")
	th.await(councilConclusion)
	icons := map[string]bool{}
	for i := range heads {
		view := th.await(fmt.Sprintf("View 1 of Head%d.", i))
		require.Equal(t, fmt.Sprint("Head", i), view.As)
		icons[view.Icon] = true
	}
	require.Len(t, icons, heads)
	require.Len(t, w.model.Requests(), heads+1)

	th.mention("//docs")
	th.await("round-1.md")
	for _, m := range th.messages() {
		require.Empty(t, m.Files, "a draft is not posted")
	}
}

func TestZaphodDebatesUntilConsensus(t *testing.T) {
	t.Parallel()
	w := newSlackWorld(t, nil)
	w.model.Handle(func(_ context.Context, r fakemodel.Request) fakemodel.Reply {
		if r.Schema != nil {
			return fakemodel.Reply{Text: fmt.Sprintf(`{"reason": "As they say.", "consensus": %t}`, strings.Contains(r.Text(), "View 2"))}
		}
		return councilReply(r)
	})
	th := w.mention("//debate Replace the queue?")
	require.Contains(t, th.await(councilConclusion).Text+th.await("Consensus in").Text, "Consensus in round 2 of 3")
	require.Equal(t, "Contra", th.await("View 2 of Contra.").As)
	require.Equal(t, 1, th.count("No consensus"))
	require.Len(t, w.model.Requests(), 2*2+2+1)
}

func TestZaphodStandingCouncilRemembersAcrossARestart(t *testing.T) {
	t.Parallel()
	w := newSlackWorld(t, nil)
	hangSkeptic(w).Store(false)
	th := w.mention("//chat council-chat")
	th.await("Optimist, Skeptic, Pragmatist")
	require.Empty(t, w.model.Requests())

	th.say("Tabs or spaces?")
	th.await(councilConclusion)
	require.NotContains(t, w.model.Requests()[0].Last().Text, "//chat", "the command is no part of the question")
	w.restart()
	th.say("And how wide?")
	eventually(t, "the second turn ends", func() bool { return th.count(councilConclusion) == 2 })
	require.Equal(t, "Skeptic", th.await("View 2 of Skeptic.").As)
	require.Len(t, w.model.Requests(), 8)
	require.Contains(t, w.model.Requests()[7].Text(), "[Previous council conclusion (turn 1)]\n"+councilConclusion)
}

func TestZaphodAnswersAndConcludesWhileAHeadHangs(t *testing.T) {
	t.Parallel()
	w := newSlackWorld(t, nil)
	hangSkeptic(w)
	th := w.mention("//council Replace the queue?")
	th.await("View 1 of Optimist.")
	th.await("View 1 of Pragmatist.")

	th.mention("//zaphod info skeptic")
	require.Contains(t, th.await("Persona:").Text, "running")

	th.click(th.awaitCard("Conclude now"), "Conclude now")
	th.await("Missing: Skeptic.")
	require.Equal(t, 1, th.count(councilConclusion))
	require.Len(t, w.model.Requests(), 4)
}

func TestZaphodRepeatsOnlyUnfinishedHeadsAfterAKill(t *testing.T) {
	t.Parallel()
	w := newSlackWorld(t, nil)
	hangs := hangSkeptic(w)
	th := w.mention("//council Replace the queue?")
	th.await("View 1 of Optimist.")
	th.await("View 1 of Pragmatist.")
	eventually(t, "every head is asked", func() bool { return len(w.model.Requests()) == 3 })

	w.kill()
	hangs.Store(false)
	w.start()
	th.await(councilConclusion)
	require.Equal(t, 3, th.count("View 1 of"))
	require.Len(t, w.model.Requests(), 5)
	require.Equal(t, "Skeptic", councilRole(w.model.Requests()[3]))
}

func TestZaphodRehearsesEveryPattern(t *testing.T) {
	t.Parallel()
	for _, recipe := range []string{"council-multi-model", "debate-buy-vs-build", "brainstorm", "draft-and-critique", "best-of-three", "philosophical-council"} {
		result := newHome(t, nil).towel("", "run", recipe, "Replace the queue?")
		require.Zero(t, result.code, "%s: %s", recipe, result.stderr)
		require.NotContains(t, result.stdout, "Missing", recipe)
		require.NotContains(t, result.stderr, "check failed", recipe)
	}
}
