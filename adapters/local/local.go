// Package local is what the terminal and the web console have in common: one
// person, the operator, who in a demo may also play others.
package local

import (
	"cmp"
	"context"
	"strings"

	"towel/bot/port"
)

// Operator is the id of the person at the keyboard.
const Operator = "operator"

// Directory is all of port.Directory but Download.
type Directory struct {
	// User is the operator's name, if it is known.
	User string
}

// Person implements port.Directory. Whoever is played has no rights but those
// that towel.yaml gives their name.
func (d Directory) Person(_ context.Context, _ port.Place, id string) (port.Person, error) {
	if id != Operator {
		return port.Person{ID: id, Name: id}, nil
	}
	return port.Person{ID: id, Name: cmp.Or(d.User, id), Admin: true, Operator: true}, nil
}

// Channel implements port.Directory.
func (Directory) Channel(_ context.Context, place port.Place) (port.Channel, error) {
	return port.Channel{Name: place.Channel}, nil
}

// History implements port.Directory. Nothing is said here that the bot does not hear.
func (Directory) History(context.Context, port.Place, string, int) ([]port.Said, error) {
	return nil, nil
}

// As is the command with which one person can try a quorum. It never reaches the bot.
var As = port.Verb{Name: "as", Argument: "name", Summary: "Act as someone else here; with no name, as yourself again"}

// Switch reads a line that is the As command. It returns the id of the person
// to act as from now on, and a note that says so.
func Switch(line string) (id, note string, ok bool) {
	verb, name, _ := strings.Cut(strings.Join(strings.Fields(line), " "), " ")
	return cmp.Or(name, Operator), "You are now " + cmp.Or(name, "yourself") + ".", strings.EqualFold(verb, "//"+As.Name)
}
