package terminal

import (
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"towel/adapters/local"
	"towel/bot/port"
	"towel/bot/present"
	"towel/bot/session"
	"towel/engines"
	"towel/internal/property"
)

func TestTypedAnswers(t *testing.T) {
	approval, feedback := engines.Card{Type: engines.Approval, Yes: "Renew"}, engines.Card{Type: engines.Feedback}
	decision := engines.Card{Type: engines.Decision, Options: []string{"10", "1", "Later"}}
	open := engines.Card{Type: engines.Decision, Options: []string{"Now"}, FreeText: true}
	for _, c := range []struct {
		card                engines.Card
		typed, label, words string
	}{
		{approval, "Y", "Renew", ""},
		{approval, "no", "Reject", ""},
		{approval, "2", "Reject", ""},
		{approval, "yes, but why?", "", ""},
		{approval, "0", "", ""},
		{decision, "1", "1", ""},
		{decision, "3", "Later", ""},
		{decision, "yes", "", ""},
		{open, "next week", "Something else", "next week"},
		{feedback, "2", "Answer", "2"},
		{feedback, "need more info", "Need more info", ""},
		{feedback, " ", "", ""},
	} {
		q := questionIn(present.Presenter{}.Card(&session.Run{}, &session.OpenCard{ID: "card", Card: c.card}))
		button, words, ok := q.match(c.typed)
		if require.Equal(t, c.label != "", ok, c.typed); ok {
			require.Equal(t, []string{c.label, c.words}, []string{button.Label, words}, c.typed)
		}
	}
}

func TestAStatusReportTakesNoAnswer(t *testing.T) {
	run := &session.Run{ID: "run"}
	require.Nil(t, questionIn(present.Presenter{}.Progress(run, engines.Progress{Actions: []engines.Action{{Label: "Wrap up", Command: "end"}}})))
	require.NotNil(t, questionIn(present.Presenter{}.Paused(run, "")))
}

func TestAResultsButtonsArePressedByLabelOrNumberOnly(t *testing.T) {
	run := port.Button{ID: "run:do.run", Label: "Run", Style: port.Primary}
	q := questionIn(port.Message{Ending: &port.Ending{}, Buttons: []port.Button{run}})
	for typed, presses := range map[string]bool{"run": true, "1": true, "yes": false, "no": false} {
		button, _, ok := q.match(typed)
		require.Equal(t, presses, ok && button == run, typed)
	}
}

func TestOnlyTheStyleSendsControls(t *testing.T) {
	ownColours := regexp.MustCompile("\x1b\\[\\d\\d?m|[\n\t]")
	parts := rapid.SliceOf(rapid.SampledFrom([]string{
		"\x1b[2J", "\x1b]0;title\a", "&#27;", "\u009b", "\x9b", "\r", "\b", "\u202e", "`", "\n```\n", "[a](https://example.com/", ")", "**", "a|b\n-|-\n",
	}))
	property.Check(t, func(t *rapid.T) {
		text := strings.Join(parts.Draw(t, "text"), "")
		m := port.Message{
			As: &engines.Persona{Name: text}, Title: text, Text: text, Footer: text, File: &port.File{Name: text, Text: text},
			Steps: []engines.Step{{Label: text, Note: text}}, Buttons: []port.Button{{Label: text}},
		}
		s := newStyle(rapid.Bool().Draw(t, "colour"))
		shown := ownColours.ReplaceAllString(s.message(m)+s.verdict(m)+s.options(questionIn(m)), "")
		require.False(t, strings.ContainsFunc(shown, unicode.IsControl) || strings.Contains(shown, "\u202e"), "%q", shown)
	})
}

func TestProgressPrintsWhatHasChanged(t *testing.T) {
	var out strings.Builder
	term := New(Options{Out: &out})
	for _, statuses := range [][2]engines.Status{{"running", "pending"}, {"done", "running"}, {"done", "failed"}} {
		steps := []engines.Step{{Label: "build", Status: statuses[0]}, {Label: "ship", Status: statuses[1]}}
		require.NoError(t, term.Edit(t.Context(), term.place, "progress", "progress", port.Message{Tone: port.Aside, Title: "release", Steps: steps}))
	}
	require.Equal(t, "⏳ build\n\n✅ build\n⏳ ship\n\n❌ ship\n\n", out.String())
}

func TestAReplyReplacesItsDraft(t *testing.T) {
	for live, want := range map[bool]string{false: "one two three\n\n", true: "one\n\x1b[1F\x1b[Jone\ntwo\n\x1b[2F\x1b[Jone two three\n\n"} {
		var out strings.Builder
		term := New(Options{Out: &out})
		term.screen.live, term.screen.fd = live, -1
		id, err := term.StartStream(t.Context(), term.place, "key", local.Operator, "one\n")
		require.NoError(t, err)
		require.NoError(t, term.AppendStream(t.Context(), term.place, id, "two "))
		require.NoError(t, term.Edit(t.Context(), term.place, id, "key", port.Message{Text: "one two three"}))
		require.Equal(t, want, out.String())
	}
}

func TestWrapCountsColumns(t *testing.T) {
	require.Equal(t, []string{"a日本", "語", "", "b"}, wrap("a日本語\n\nb", 6))
}
