package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/internal/fakechat"
	"towel/internal/fakemodel"
)

// numberedLines returns lines that can be told apart after any conversion.
func numberedLines(n int) (lines []string) {
	for i := range n {
		lines = append(lines, fmt.Sprintf("line%04d", i))
	}
	return lines
}

func linesShown(th thread) []string {
	return regexp.MustCompile(`line\d{4}`).FindAllString(allText(th.messages()), -1)
}

func postedOnceAfter(fault fakechat.Fault) func(*testing.T, *scene) {
	return func(t *testing.T, s *scene) {
		s.chat.Inject(s.channel, fault)
		th := s.begin("Hello")
		th.await("Answer 1.")
		s.requireTurns(th, 1)
		require.Len(t, th.messages(), 2)
	}
}

var postingScenes = scenes{
	"Markdown is converted by parsing": func(t *testing.T, s *scene) {
		s.script(fakemodel.Reply{Text: "**[the docs](https://example.com/d)** say `a*b* <c>`\n\n| Name | N |\n|---|---|\n| alpha | 1 |\n| b | 22 |"})
		text := s.begin("Hello").await("the docs").Text
		require.Regexp(t, `\*<https://example.com/d\|the docs>\*|\*\*\[the docs\]\(<?https://example.com/d>?\)\*\*`, text)
		require.Regexp(t, "`a\\*b\\* (<c>|&lt;c&gt;)`", text)
		require.Contains(t, text, "```\nName  | N\n----- | --\nalpha | 1\nb     | 22\n```")
	},
	"heads speak under their own names": func(t *testing.T, s *scene) {
		th := s.slash("council Should we?")
		th.await("Done")
		var names []string
		for _, m := range th.messages() {
			names = append(names, m.As)
		}
		require.Subset(t, names, []string{"Optimist", "Pragmatist", "Skeptic"})
	},
	"a long code block is split with its fences balanced": func(t *testing.T, s *scene) {
		lines := numberedLines(200)
		s.script(fakemodel.Reply{Text: "```go\n" + strings.Join(lines, " := a < b && c\n") + "\n```\nThe end"})
		th := s.begin("Hello")
		th.await("The end")
		require.Greater(t, len(th.messages()), 1)
		for _, m := range th.messages() {
			require.Equal(t, 2, strings.Count(m.Text, "```"), m.Text)
		}
		require.Equal(t, lines, linesShown(th))
	},
	"a very long reply is a lead and a file": func(t *testing.T, s *scene) {
		text := strings.Join(numberedLines(3000), "\n")
		s.script(fakemodel.Reply{Text: text})
		th := s.begin("Hello")
		require.Equal(t, text, string(th.awaitFile().Data))
		require.Contains(t, th.messages()[0].Text, "line0000")
		require.LessOrEqual(t, len(th.messages()), 3)
	},
	"a slow reply grows in one message": func(t *testing.T, s *scene) {
		pieces, end := s.slowly()
		th := s.begin("Hello")
		for _, line := range numberedLines(2) {
			pieces <- line + " "
			th.await(line)
		}
		pieces <- "**done**"
		end()
		require.Regexp(t, `\*done\*|<strong>done`, th.await("done").Text)
		s.requireTurns(th, 1)
		require.Len(t, th.messages(), 2)
		require.Equal(t, numberedLines(2), linesShown(th))
	},
	"a slow reply that outgrows its message loses and repeats nothing": func(t *testing.T, s *scene) {
		lines := numberedLines(500)
		pieces, end := s.slowly()
		th := s.begin("Hello")
		pieces <- lines[0] + "\n"
		th.await(lines[0])
		pieces <- strings.Join(lines[1:], "\n")
		th.await("…")
		end()
		th.await(lines[len(lines)-1])
		require.Equal(t, lines, linesShown(th))
	},
	"nobody is pinged by a post, a stream or an edit": func(t *testing.T, s *scene) {
		pings := fmt.Sprintf("@everyone @here <!here> <!channel> <@%[1]s> `<@%[1]s>` &lt;!here&gt; [x](!here) <@&%[2]s> <!subteam^%[2]s> ", s.user, planner)
		s.script(fakemodel.Reply{Text: pings + "posted"})
		pieces, end := s.slowly()
		th := s.begin("Hello")
		th.await("posted")
		th.say("Again")
		for i, piece := range []string{pings + "line0000 <", "!here> line0001 <@", s.user + "> line0002 @every"} {
			pieces <- piece
			th.await(numberedLines(3)[i])
		}
		pieces <- "one edited"
		end()
		th.await("edited")
		for _, m := range th.messages() {
			require.Empty(t, m.Pinged)
		}
	},
	"a reply appears once after a rate limit":    postedOnceAfter(fakechat.RateLimit),
	"a reply appears once after a server error":  postedOnceAfter(fakechat.ServerError),
	"a reply appears once after a lost response": postedOnceAfter(fakechat.LostResponse),
	"a channel that keeps being limited holds up no other": func(t *testing.T, s *scene) {
		for range 1000 {
			s.chat.Inject(s.channel, fakechat.RateLimit)
		}
		limited := s.begin("Hello")
		eventually(t, "the model is asked", func() bool { return len(s.asked()) == 1 })
		s.channel = s.chat.AddChannel(fakechat.Channel{})
		s.begin("Hello").await("Answer 2.")
		require.Empty(t, limited.messages())
	},
}
