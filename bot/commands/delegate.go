package commands

import (
	"regexp"

	"towel/bot/cards"
	"towel/bot/port"
)

var delegateVerb = Verb{
	Verb:  port.Verb{Name: "delegate", Argument: "person", Required: true, Summary: "Hand my say on the open card to someone else"},
	Basic: true, Do: delegate,
}

var mentioned = regexp.MustCompile(`^(?:<@!?(\w+)(?:\|[^>]*)?>|@?([\w.-]+))$`)

// PersonNamed returns the id of the person that input needs to know of, besides its sender.
func (d *Desk) PersonNamed(in port.Inbound) string {
	command, _ := Parse(in)
	if command.Verb != delegateVerb.Name {
		return ""
	}
	// A bare name is an id only where people are not mentioned by tag.
	match := mentioned.FindStringSubmatch(command.Text)
	if match == nil || match[1] == "" && d.Workspaces[in.Place.Platform] != nil {
		return ""
	}
	return match[1] + match[2]
}

func delegate(c *Call) {
	switch {
	case c.Named.ID == "":
		c.Refuse("Mention one person, as in `//delegate @someone`.")
	case c.Access.Refusal(c.Named, c.S.Place, port.Channel{}) != "":
		c.Refuse("They cannot use me here, so the card stays yours.")
	default:
		c.Refuse(cards.Delegate(c.S, c.Person, c.Named.ID))
	}
}
