// Package rehearsal stands in for a model, so that everything else can be tried
// offline and for nothing. Each reply says that it is a rehearsal.
package rehearsal

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"towel/bot/port"
	"towel/engines"
	"towel/internal/markdown"
)

const label = "**Rehearsal:**"

const tour = label + ` no model is configured, so I can't answer “%s”. Everything else is real. Try:

- ` + "`//council Should we deploy on Fridays?`" + ` for three views and a synthesis
- ` + "`//run waterfall-feature Add a dark mode`" + ` for a plan that waits for your approval
- ` + "`//draft Announce each release, once I have approved the text`" + ` to have a plan written
- ` + "`//recipes` and `//help`" + ` for the rest

For real answers, set ANTHROPIC_API_KEY, GEMINI_API_KEY or OPENAI_API_KEY and start me again.`

type provider struct{}

// New returns the rehearsal model.
func New() port.Provider { return provider{} }

func (provider) Generate(_ context.Context, r port.Request, _ func(string)) (port.Reply, error) {
	text, err := answer(r)
	return port.Reply{Message: engines.Message{Role: engines.Assistant, Text: text}}, err
}

func answer(r port.Request) (string, error) {
	if r.Schema != nil {
		return example(r.Schema)
	}
	var asked string
	if len(r.Messages) > 0 {
		asked = opening(r.Messages[len(r.Messages)-1])
	}
	if hostsThread := slices.ContainsFunc(r.Tools, func(t port.ToolSpec) bool { return t.Name == "process_create" }); hostsThread {
		return fmt.Sprintf(tour, asked), nil
	}
	return fmt.Sprintf("%s a model's answer to “%s” would stand here.", label, asked), nil
}

// opening returns the first words of a message, as Markdown.
func opening(m engines.Message) string {
	const mostWords = 16
	line, _, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(m.Text, "["+m.Speaker+"] ")), "\n")
	line, _, quotesItself := strings.Cut(line, label)
	words := strings.Fields(fmt.Sprintf("%.200s", line))
	if len(words) > mostWords || quotesItself {
		words = append(words[:min(len(words), mostWords)], "…")
	}
	return markdown.Escape(strings.Join(words, " "))
}
