package slartibartfast_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/engines"
	"towel/engines/slartibartfast"
)

const assuming = `{"framed": "Announce it.", "stated": ["It is announced."], "assumed": [
	{"text": "It is in English.", "origin": "INFERRED_CONTEXT", "rationale": "The request is.", "confidence": 0.85},
	{"text": "It is for customers.", "origin": "INFERRED_CONVENTION", "rationale": "Most are.", "confidence": 0.6},
	{"text": "It has emoji.", "origin": "INFERRED_DOMAIN", "rationale": "This is chat.", "confidence": 0.3}]}`

func TestConfirmation(t *testing.T) {
	for _, c := range []struct {
		params             map[string]any
		answers            []string
		granted, confirmed []string
	}{
		{params: nil, granted: []string{"cr2"}},
		{params: map[string]any{"confirmationThreshold": "0.5"}, granted: []string{"cr2", "cr3"}},
		{params: map[string]any{"confirmationMode": "keep-all"}, granted: []string{"cr2", "cr3", "cr4"}},
		{params: map[string]any{"confirmationMode": "ask_low_conf"}, answers: []string{"Yes"}, granted: []string{"cr2"}, confirmed: []string{"cr3", "cr4"}},
		{params: map[string]any{"confirmationMode": "ASK_LOW_CONF"}, answers: []string{"No"}, granted: []string{"cr2"}},
		{params: map[string]any{"confirmationMode": "ASK_LOW_CONF"}, answers: []string{"One by one", engines.No, engines.Yes}, granted: []string{"cr2"}, confirmed: []string{"cr4"}},
	} {
		t.Run(fmt.Sprint(c.params, c.answers), func(t *testing.T) {
			r := newRig(t, tree(nil))
			r.run("slartibartfast", c.params)
			r.reply("frame", assuming)
			for _, answer := range c.answers {
				r.answer(answer)
			}
			served := `"cr1"`
			for _, id := range append(c.granted, c.confirmed...) {
				served += fmt.Sprintf(", %q", id)
			}
			r.reply("decompose", subgoals(`, "criterionRefs": [`+served+`]`))
			summary := r.done().Termination
			require.Equal(t, []string{"cr1"}, summary.Stated)
			require.Equal(t, c.granted, summary.Granted)
			require.ElementsMatch(t, c.confirmed, summary.Confirmed)
			require.Zero(t, summary.Recoveries)
		})
	}
}

func TestTheDonePayload(t *testing.T) {
	r := newRig(t, tree(nil))
	r.run("slartibartfast", map[string]any{"userDescription": "Tell everyone", "maxSpeculativeRatio": 0.5})
	r.reply("frame", twoCriteria)
	r.reply("decompose", subgoals("", `, "criterionRefs": [], "evidenceRefs": [], "speculative": true, "rationale": "It may help."`))
	r.propose("announce", sound)
	audit := r.done()
	require.Regexp(t, `^[0-9a-f]{8}$`, audit.RunID)
	require.Equal(t, "Tell everyone", audit.UserDescription)
	require.Equal(t, &slartibartfast.Termination{
		Stated: []string{"cr1", "cr2"}, Granted: []string{}, Confirmed: []string{}, Coverage: map[string][]string{"cr1": {"sg1"}, "cr2": {"sg1"}},
		EvidenceCoverage: 0.5, Iterations: 10, Confidence: 0.8,
	}, audit.Termination)
	for _, field := range []string{
		`"status":"DONE"`, `"outputSchemaType":"vogon-strategy"`, `"persistedRecipePath":"recipes/_slart/` + audit.RunID + `/announce.yaml"`,
		`"proposedRecipe":{"name":"announce"`, `"childExecutionProcessId":"`, `"childExecutionOutcome":"done"`,
	} {
		require.Contains(t, string(r.Result().Data), field)
	}
	require.Len(t, audit.Iterations, 12)
	require.Len(t, audit.Calls, 5)
}

func TestSmallerParams(t *testing.T) {
	r := newRig(t, tree(nil))
	r.run("slartibartfast", map[string]any{"auditLlmCalls": "false", "proposingHints": "Name phases in German.", "escalationMode": "shrug"})
	require.Contains(t, r.Posted[0].Message.Text, `escalationMode "shrug" is not known`)
	require.Contains(t, r.request(r.until("propose")).System, "Name phases in German.")
	require.Empty(t, r.done().Calls)
}

func TestParamsThatAreRefused(t *testing.T) {
	r := newRig(t, tree(nil))
	for _, c := range []struct{ recipe, key, value, reason string }{
		{"slartibartfast", "confirmationThreshold", "85", "must be from 0 to 1"},
		{"slartibartfast", "planOnly", "ture", "true or false"},
		{"slartibartfast", "mode", "UPDATE", "needs existingScriptRef"},
		{"slartibartfast", "approvers", "requester", "a caller cannot set approvers"},
		{"benjy-architect", "planOnly", "false", "a caller cannot change it"},
	} {
		require.ErrorContains(t, r.Start(c.recipe, map[string]any{"goal": "Do it", c.key: c.value}), c.reason)
	}
}
