package commands

import (
	"fmt"
	"slices"
	"strings"

	"towel/bot/audit"
	"towel/bot/port"
	"towel/bot/session"
	"towel/internal/markdown"
	"towel/internal/prose"
)

var infoVerbs = []Verb{
	{Verb: port.Verb{Name: "inbox", Summary: "Show the cards that wait for me"}, Basic: true, Do: inbox},
	delegateVerb,
	{Verb: port.Verb{Name: "audit", Argument: "run", Summary: "Show who started a run, what it did, and who decided what"}, Basic: true, Urgent: true, Do: showAudit},
	{Verb: port.Verb{Name: "recipes", Argument: "search", Summary: "List what can be run here"}, Basic: true, Do: listRecipes},
}

var threadVerbs = []Verb{
	{
		Verb:  port.Verb{Name: "mute", Summary: "Answer only mentions and commands in this thread"},
		Basic: true, Do: follow(session.Muted, "I will answer only mentions and commands here. `//listen` undoes that."),
	},
	{
		Verb:  port.Verb{Name: "listen", Summary: "Answer every message in this thread"},
		Basic: true, Do: follow(session.Everyone, "I will answer every message here. `//mute` undoes that."),
	},
	{Verb: port.Verb{Name: "help", Summary: "List the commands"}, Basic: true, Do: help},
}

func follow(how session.Following, confirmation string) func(*Call) {
	return func(c *Call) {
		if c.S.Place.NeedsThread() {
			c.Sayf("Use that inside a thread.")
			return
		}
		c.S.Thread.Following = how
		c.S.Post(port.Message{Tone: port.Aside, Text: confirmation})
	}
}

func usageOf(verb port.Verb) string {
	usage := "//" + verb.Name
	if verb.TakesName {
		usage += " NAME"
	}
	switch argument := strings.ToUpper(verb.Argument); {
	case argument != "" && verb.Required:
		usage += " " + argument
	case argument != "":
		usage += " [" + argument + "]"
	}
	return usage
}

func help(c *Call) {
	var text strings.Builder
	text.WriteString("Mention me or send me a DM to talk. Commands work after a mention, in my threads, and as `/towel VERB`:\n")
	for _, verb := range c.Verbs() {
		fmt.Fprintf(&text, "\n- `%s` %s", usageOf(verb), verb.Summary)
	}
	c.Reply(port.Message{Text: text.String()})
}

func listRecipes(c *Call) {
	const mostListed, descriptionLength = 40, 110
	found := c.Library.Search(c.S.Context(), c.S.Place, c.Person, c.Text)
	if len(found) == 0 {
		c.Sayf("Nothing here matches that. `//recipes` lists everything.")
		return
	}
	var text strings.Builder
	for _, recipe := range found[:min(len(found), mostListed)] {
		fmt.Fprintf(&text, "- **%s** %s\n", markdown.Escape(recipe.Name), markdown.Escape(prose.Shorten(recipe.Description, descriptionLength)))
	}
	if more := len(found) - mostListed; more > 0 {
		fmt.Fprintf(&text, "\nAnd %d more; add a word to narrow the list.", more)
	}
	c.Reply(port.Message{Text: text.String(), Footer: "Start one with //run NAME GOAL"})
}

func (c *Call) statusOfChannel() {
	overview, err := c.Overview(c.S.Context(), c.S.Place.Platform, c.Person)
	session.Must(err)
	var text strings.Builder
	for _, run := range overview.Runs {
		if run.Place.Channel == c.S.Place.Channel {
			fmt.Fprintf(&text, "- **%s** %s\n", markdown.Escape(run.Title), markdown.Escape(run.Footer))
		}
	}
	if text.Len() == 0 {
		text.WriteString("You have no open run in this channel.")
	}
	c.Reply(port.Message{Text: text.String()})
}

func showAudit(c *Call) {
	runs := c.runs()
	if len(runs) > 0 {
		run := runs[max(slices.IndexFunc(runs, func(run *session.Run) bool { return !run.Turn }), 0)]
		c.Reply(audit.Of(c.S, run).Message(c.Clock.ZoneOf(c.Person)))
	}
}
