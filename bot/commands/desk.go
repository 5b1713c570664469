package commands

import (
	"fmt"
	"maps"
	"slices"

	"towel/bot/access"
	"towel/bot/cards"
	"towel/bot/library"
	"towel/bot/port"
	"towel/bot/session"
	"towel/engines"
	"towel/internal/diag"
	"towel/internal/markdown"
	"towel/store"
)

// Verb is a command.
type Verb struct {
	port.Verb
	// Basic verbs need no grant.
	Basic bool
	// Urgent verbs overtake other input, and take a run's id as their argument.
	Urgent bool
	Do     func(*Call)
}

// Desk carries commands out.
type Desk struct {
	Env     *session.Env
	Store   store.Store
	Library *library.Library
	Access  *access.Policy
	Limiter *access.Limiter
	Clock   cards.Clock
	// Workspaces holds the platforms that are one, by name.
	Workspaces map[string]port.Workspace

	verbs []Verb
}

// Register gives the desk its own verbs, those of engines, and any more.
func (d *Desk) Register(more ...Verb) {
	d.verbs = slices.Concat(startVerbs, controlVerbs, infoVerbs, scheduleVerbs, more)
	for _, name := range slices.Sorted(maps.Keys(d.Library.Engines)) {
		if d.Library.Engines[name].TakesCommands {
			d.verbs = append(d.verbs, engineVerb(name))
		}
	}
	d.verbs = append(d.verbs, threadVerbs...)
}

// Verbs lists the commands in the order that help shows them.
func (d *Desk) Verbs() []port.Verb {
	verbs := make([]port.Verb, len(d.verbs))
	for i, verb := range d.verbs {
		verbs[i] = verb.Verb
	}
	return verbs
}

func (d *Desk) verb(name string) *Verb {
	if i := slices.IndexFunc(d.verbs, func(v Verb) bool { return v.Name == name }); i >= 0 {
		return &d.verbs[i]
	}
	return nil
}

// Urgent reports whether a command overtakes other input.
func (d *Desk) Urgent(command Command) bool {
	verb := d.verb(command.Verb)
	return verb != nil && verb.Urgent
}

// Call is one use of a command, inside a step of its session.
type Call struct {
	*Desk
	S      *session.Session
	In     port.Inbound
	Person port.Person
	// Named is the person whom PersonNamed gave, if any.
	Named port.Person
	// Said is the input as the thread's transcript would hold it.
	Said engines.Message
	// Text is what follows the verb.
	Text string
}

// Do carries out a command.
func (c *Call) Do(command Command) {
	c.Text = command.Text
	switch verb := c.verb(command.Verb); {
	case verb == nil:
		var names []string
		for _, each := range c.verbs {
			names = append(names, each.Name)
		}
		c.Sayf("There is no command %s. `//help` lists them.",
			markdown.Escape(fmt.Sprintf("%.40q%s", command.Verb, diag.Suggest(command.Verb, names))))
	case !verb.Basic && !c.Access.MayUseVerb(c.Person, c.S.Place, verb.Name):
		c.Refuse(fmt.Sprintf("You may not use `%s` here. An operator can grant it under access in towel.yaml.", verb.Name))
	case verb.Required && c.Text == "":
		c.Sayf("Write it as `%s`.", usageOf(verb.Verb))
	default:
		verb.Do(c)
	}
}

// Reply answers in the thread if the command was typed there, and else privately.
func (c *Call) Reply(m port.Message) {
	if c.In.Slash || c.In.Button != "" || c.In.Place != c.S.Place {
		c.Whisper(m)
	} else {
		c.S.Post(m)
	}
}

// Sayf replies with Markdown.
func (c *Call) Sayf(format string, args ...any) {
	c.Reply(port.Message{Text: fmt.Sprintf(format, args...)})
}

// Whisper answers privately.
func (c *Call) Whisper(m port.Message) { c.S.Whisper(c.In.Sender(), m) }

// Refuse says privately why nothing was done. It reports whether there is a reason.
func (c *Call) Refuse(reason string) bool {
	if reason != "" {
		c.Whisper(port.Message{Tone: port.Bad, Text: reason})
	}
	return reason != ""
}
