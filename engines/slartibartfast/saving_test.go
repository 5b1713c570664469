package slartibartfast_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/bot/documents"
	"towel/bot/port"
	"towel/bot/session"
	"towel/bot/sim"
	"towel/engines"
	"towel/recipes"
	"towel/store"
)

// drafted returns a rig whose run has ended with a draft.
func drafted(t *testing.T, files map[string]string) *rig {
	r := newRig(t, tree(files))
	r.run("slartibartfast", map[string]any{"planOnly": true})
	r.propose("announce", sound)
	return r
}

func (r *rig) saveAs(name string) {
	r.press("Save as", name)
	r.answer(engines.Yes)
}

const savedPath = "recipes/_user/news.yaml"

func TestSavingIsRefusedWithTheReason(t *testing.T) {
	r := drafted(t, map[string]string{"strategies/release.yaml": "phases: [{ name: one, worker: ford }]"})
	for name, reason := range map[string]string{"release": "an operator's file", "ford": "a bundled"} {
		r.press("Save as", name)
		require.Contains(t, r.Result().Text, reason)
	}
	r.maySave = false
	r.press("Save as", "news")
	require.Contains(t, r.Result().Text, "You may not write documents here")
	saved, err := r.shelf.List(t.Context(), "")
	require.NoError(t, err)
	require.Empty(t, saved)
}

func TestASavedPlanGivesWayToAnOperatorsOfAnyKind(t *testing.T) {
	r := drafted(t, nil)
	r.saveAs("news")
	later := newRig(t, tree(map[string]string{"workflows/news.yaml": "states: { end: { type: terminal, result: The operator's. } }"}))
	_, err := later.shelf.Write(t.Context(), documents.Edit{Path: savedPath, Text: r.document(savedPath).Text, Generated: true, Receipt: store.Key{Scope: "test", Name: "copy"}})
	require.NoError(t, err)
	later.run("news", nil)
	require.Equal(t, "The operator's.", later.Result().Text)
	later.run("_user/news", nil)
	require.Len(t, later.Calls(), 1)
}

func TestACardSavesOnlyOverWhatItShowed(t *testing.T) {
	r := drafted(t, nil)
	r.press("Save as", "news")
	require.Empty(t, r.card().Approvers)
	_, err := r.shelf.Write(t.Context(), documents.Edit{
		Path: savedPath, Text: "name: news\nengine: ford\n", By: port.Person{ID: "colleague"}, Generated: true, Receipt: store.Key{Scope: "test", Name: "race"},
	})
	require.NoError(t, err)
	r.answer(engines.Yes)

	require.Contains(t, r.card().Body, "-engine: ford")
	require.Equal(t, []string{"colleague"}, r.card().Approvers)
	require.True(t, r.card().OrAdmins)
	r.answer(engines.Yes)
	require.Equal(t, "colleague", r.document(savedPath).Author)
	require.Equal(t, 2, r.document(savedPath).Number)
}

func TestEditing(t *testing.T) {
	edited := strings.Replace(plan(`- { name: write, worker: analyze }`), "announce", "news", 1)
	for name, params := range map[string]map[string]any{"named": {"targetRecipeName": "_vance/recipes/_user/News.yaml"}, "found by framing": nil} {
		t.Run(name, func(t *testing.T) {
			r := drafted(t, nil)
			r.saveAs("news")
			r.NewThread()
			if r.run("zaphod-architect", params); params["targetRecipeName"] == nil {
				r.reply("frame", `{"framed": "Change it.", "stated": ["It is changed."], "assumed": [], "edits": "news"}`)
			}
			require.Contains(t, r.prompt("propose"), "<plan-to-change>\nname: news")
			r.propose("news", edited)
			require.Contains(t, r.card().Body, "+      - { name: write, worker: analyze }")
			r.answer(engines.Yes)

			audit := r.done()
			require.EqualValues(t, "EDIT", audit.Mode)
			require.Equal(t, savedPath, audit.Path)
			require.Empty(t, audit.Child, "the request is no goal for the plan")
			require.Equal(t, edited, r.document(savedPath).Text)
			earlier, err := r.shelf.Read(t.Context(), savedPath, 1)
			require.NoError(t, err)
			require.Contains(t, earlier.Text, "worker: ford")
		})
	}
}

func TestAnEditThatIsRefusedChangesAndRunsNothing(t *testing.T) {
	r := drafted(t, nil)
	r.saveAs("news")
	r.run("slartibartfast", map[string]any{"targetRecipeName": "news"})
	r.rest()
	r.answer(engines.No)
	require.Equal(t, engines.Rejected, r.Result().Outcome)
	require.Empty(t, r.audit().Child)
	require.Equal(t, 1, r.document(savedPath).Number)
}

func TestOnlyASavedRecipeCanBeEdited(t *testing.T) {
	r := newRig(t, tree(map[string]string{"recipes/ours.yaml": "engine: ford"}))
	r.run("slartibartfast", map[string]any{"targetRecipeName": "ours"})
	require.Contains(t, r.Result().Text, "This channel has no saved recipe `ours`")
	r.run("slartibartfast", map[string]any{"mode": "edit"})
	require.Contains(t, r.Result().Text, "no saved recipe to edit")
	require.ErrorContains(t, r.Start("slartibartfast", map[string]any{"goal": "Change it", "targetRecipeName": "_slart/1/ours"}), "saved under a plain name")
}

func TestUpdatingAScriptWritesASuccessor(t *testing.T) {
	const old = "/** @description Counts. */\nvance.params.items.length"
	r := newRig(t, tree(map[string]string{"scripts/count.js": old}))
	r.run("slartibartfast", map[string]any{"existingScriptRef": "scripts/count.js", "failureReason": "items was undefined"})
	require.Contains(t, r.prompt("propose"), old)
	require.Contains(t, r.prompt("propose"), "items was undefined")
	r.propose("count", "/** @description Counts, or not. */\n`${(vance.params.items ?? []).length} items`")
	first := r.done()
	require.EqualValues(t, "UPDATE", first.Mode)
	require.Equal(t, "scripts/_slart/"+first.RunID+"/count.js", first.Path)
	require.Equal(t, "0 items", r.Result().Text)

	r.saveAs("tally")
	r.run("tally", map[string]any{"items": "abc"})
	require.Equal(t, "3 items", r.Result().Text)

	r.run("slartibartfast", map[string]any{"existingScriptRef": first.Path})
	require.NotEqual(t, first.RunID, r.done().RunID)
	require.Equal(t, 1, r.document(first.Path).Number)
	r.run("slartibartfast", map[string]any{"existingScriptRef": "missing"})
	require.Contains(t, r.Result().Text, "There is no script")
}

func TestOverwritingAWorkflowAsksFirst(t *testing.T) {
	r := newRig(t, tree(nil))
	r.run("magrathea-architect", nil)
	r.done()
	r.run("magrathea-architect", nil)
	r.propose("short-report", "name: short-report\nstates: { end: { type: terminal, result: Replaced. } }")
	require.Contains(t, r.card().Title, "Replace version 1 of short-report?")
	r.answer(engines.Yes)
	r.run("short-report", nil)
	require.Equal(t, "Replaced.", r.Result().Text)
}

func TestNoOrdinaryDocumentCanBeRun(t *testing.T) {
	r := newRig(t, tree(nil))
	_, err := r.shelf.Write(t.Context(), documents.Edit{Path: "notes/plan.yaml", Text: "engine: ford", Receipt: store.Key{Scope: "test", Name: "note"}})
	require.NoError(t, err)
	for _, name := range []string{"notes/plan", "../notes/plan", "_user/../../notes/plan.yaml", `..\notes/plan`, "\uff0e\uff0e/notes/plan"} {
		require.ErrorContains(t, r.Start(name, map[string]any{"goal": "Go"}), "There is nothing to run", name)
	}
}

func TestReplacingNeedsTheRecipesApproversAndThenTheAuthor(t *testing.T) {
	r := newRig(t, tree(map[string]string{"recipes/careful.yaml": "engine: slartibartfast\nparams: { planOnly: true, approvers: [lead, deputy], quorum: 2 }"}))
	r.run("careful", nil)
	r.rest()
	r.saveAs("news")
	r.press("Change", "Shorter")
	r.propose("announce", sound)
	r.press("Save as", "news")
	require.Equal(t, []string{"lead", "deputy"}, r.card().Approvers)
	r.answer(engines.Yes)
	require.Equal(t, []string{"requester"}, r.card().Approvers)
	require.Equal(t, 1, r.document(savedPath).Number)
}

func TestSavingLeavesAFailedRunToBeRetried(t *testing.T) {
	r := newRig(t, tree(nil))
	r.run("slartibartfast", nil)
	r.propose("announce", plan("- { name: note, tool: doc_write, args: { path: log.md, text: once } }\n- { name: write, worker: ford }"))
	r.replyAnyhow(r.until("write"), "fail")
	r.saveAs("news")
	require.Equal(t, engines.Failed, r.Result().Outcome)
	require.Contains(t, r.Result().Text, "Saved as **news**")
	r.goOn(*r.Result(), "retry")
	r.done()
	require.Equal(t, 1, r.document("log.md").Number)
}

func TestADraftThatIsRewrittenIsNoLongerCalledSaved(t *testing.T) {
	r := drafted(t, nil)
	r.saveAs("news")
	r.press("Run", "")
	r.reply("judge", `{"findings": "No.", "unmet": [{"criterion": "cr1", "reason": "No."}]}`)
	r.done()
	require.NotContains(t, r.Result().Text, "Saved as")
}

func TestAChangeReachesTheWorkersAndOneThatFailsLosesNothing(t *testing.T) {
	r := drafted(t, nil)
	r.press("Change", "Announce the outage instead")
	r.reply("frame", `{"framed": "Announce the outage.", "stated": ["It is announced."], "assumed": []}`)
	r.propose("announce", sound)
	r.press("Change", "In verse")
	r.replyAnyhow(r.until("propose"), "fail")
	require.Contains(t, r.Result().Text, "The buttons are for the last draft that passed.")
	r.press("Run", "")
	require.Equal(t, "Announce the outage.", r.prompt("write"))
	require.Equal(t, []string{"Announce the outage instead"}, r.done().Changes)
}

func TestAStopAfterThePlanHasRunDoesNotUndoItsEnd(t *testing.T) {
	r := newRig(t, tree(nil))
	r.run("slartibartfast", nil)
	require.NoError(t, r.Reply(r.until("judge"), `{"findings": "Fine.", "unmet": []}`))
	require.NoError(t, r.Do(func(s *session.Session) { s.Stop(r.Sim.Run(), engines.Actor{}) }))
	r.done()
}

func TestARunThatWasStoppedBeforeItBeganCanBeRetried(t *testing.T) {
	r := newRig(t, tree(nil))
	require.NoError(t, r.Do(func(s *session.Session) {
		run, _ := s.StartRun(session.Request{Recipe: "slartibartfast", Params: map[string]any{"goal": "Announce it"}, Caller: recipes.Person, Requester: sim.Requester})
		s.Stop(run, engines.Actor{})
	}))
	r.goOn(*r.Result(), "retry")
	r.settle()
	require.Equal(t, "Announce it", r.done().UserDescription)
}
