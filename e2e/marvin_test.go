package e2e

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/internal/fakemodel"
)

const treePlan = `{"children": [
	{"taskKind": "WORKER", "goal": "Write the outline"},
	{"taskKind": "EXPAND_FROM_DOC", "goal": "Write the chapters", "taskSpec": {"documentRef": {"path": "outline.md"}, "childTemplate": {"goal": "Cover {{ item.text }}"}}},
	{"taskKind": "USER_INPUT", "goal": "For whom?", "taskSpec": {"options": ["Operators", "Developers"]}},
	{"taskKind": "AGGREGATE", "goal": "Bind the guide"}]}`

// treeReply plans, writes an outline with a tool, and answers any other task by naming it.
func treeReply(r fakemodel.Request) fakemodel.Reply {
	switch last := r.Last(); {
	case strings.Contains(r.System, "You plan work"):
		return fakemodel.Reply{Text: treePlan}
	case last.Role == "tool":
		return fakemodel.Reply{Text: "Outlined."}
	case strings.HasSuffix(last.Text, "Write the outline"):
		return fakemodel.Reply{Calls: []fakemodel.Call{{Name: "doc_write", Args: `{"path": "outline.md", "text": "- setup\n- backups"}`}}}
	default:
		return fakemodel.Reply{Text: "Did: " + last.Text[strings.LastIndex(last.Text, "\n")+1:]}
	}
}

func TestMarvinShowsItsTreeAndOutlastsAKillAndAStop(t *testing.T) {
	t.Parallel()
	w := newSlackWorld(t, nil)
	var attempts atomic.Int32
	w.model.Handle(func(_ context.Context, r fakemodel.Request) fakemodel.Reply {
		if strings.HasSuffix(r.Last().Text, "Cover backups") && attempts.Add(1) <= 2 {
			return fakemodel.Reply{Hang: true}
		}
		return treeReply(r)
	})

	th := w.mention("//run marvin Write a guide")
	tree := th.await("⏳ Cover backups").Text
	for _, line := range []string{"✅ Write the outline", "Write the chapters · 1 of 2", "\u2003✅ Cover setup", "⬜ Bind the guide"} {
		require.Contains(t, tree, line)
	}
	eventually(t, "the last chapter is begun", func() bool { return attempts.Load() == 1 })

	w.restart()
	eventually(t, "the call in flight is repeated", func() bool { return attempts.Load() == 2 })
	th.click(th.awaitCard("Stop"), "Stop")
	th.await("Stopped with 2 of 6 tasks done.")

	th.mention("//retry")
	th.click(th.awaitCard("Operators"), "Operators")
	th.await("Did: Bind the guide")
	requests := w.model.Requests()
	require.Len(t, requests, 1+2+1+3+1, "the plan, the outline, one chapter, three tries at the other, and the merge")
	for _, result := range []string{"Did: Cover setup", "Did: Cover backups", "answered: Operators"} {
		require.Contains(t, requests[len(requests)-1].Text(), result)
	}
}

func TestMarvinPlansWithEveryProvider(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"anthropic", "gemini", "openai"} {
		model := fakemodel.New(t)
		model.Handle(func(_ context.Context, r fakemodel.Request) fakemodel.Reply { return treeReply(r) })
		result := newHome(t, nil, model.Env(provider)...).towel("", "run", "--answer", "Operators", "marvin", "Write a guide")
		require.Zero(t, result.code, "%s: %s", provider, result.stderr)
		require.Contains(t, result.stdout, "Did: Bind the guide", provider)
	}
}

func TestMarvinRehearses(t *testing.T) {
	t.Parallel()
	h := newHome(t, map[string]string{"recipes/book.yaml": `
engine: marvin
params:
  allowedSubTaskRecipes: [marvin-worker]
  recipesOnlyViaExpand: [analyze]
  requiredChildTemplateRecipeParams: { analyze: [title] }
`})
	for _, recipe := range []string{"marvin", "book"} {
		result := h.towel("", "run", recipe, "Write a guide")
		require.Zero(t, result.code, "%s: %s", recipe, result.stderr)
		require.Contains(t, result.stdout, "Rehearsal", recipe)
	}
}
