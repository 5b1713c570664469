package commands

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"towel/bot/port"
	"towel/bot/present"
	"towel/bot/session"
	"towel/engines"
	"towel/internal/codec"
	"towel/internal/prose"
	"towel/recipes"
	"towel/store"
)

// A run command that lacks parameters is put by until a form supplies them. It
// then arrives again, with the form's values.

const (
	fillIn     = "fill"
	mostFields = 5
)

func invocationOf(in port.Inbound, text string) (Invocation, error) {
	inv, err := ParseInvocation(text)
	for _, key := range slices.Sorted(maps.Keys(in.Values)) {
		err = cmp.Or(err, inv.Set(key, in.Values[key]))
	}
	return inv, err
}

// putBy returns the record of an unfinished command and the id of its form.
func putBy(sessionID string, in port.Inbound) (store.Batch, string) {
	id := sessionID + "-" + session.NewID(in.Key, in.Text)
	return store.Batch{Put: []store.Record{{Key: unfinishedKey(id), Value: codec.Encode(in)}}}, present.ButtonID(id, fillIn)
}

func unfinishedKey(id string) store.Key {
	scope, name, _ := strings.Cut(id, "-")
	return store.Key{Scope: scope, Name: "unfinished/" + name}
}

func (c *Call) offerForm(refusal *session.Refusal) {
	writes, id := putBy(c.S.ID, c.In)
	c.S.Write(writes)
	m := c.Env.Presenter.Refused(refusal)
	m.Buttons = []port.Button{{ID: id, Label: "Fill in"}}
	c.Reply(m)
}

// Unfinished returns the command that a click or a form continues, with the
// form's values. Any other input, and anyone else's click, comes back unchanged.
func (d *Desk) Unfinished(ctx context.Context, in port.Inbound) (port.Inbound, error) {
	id, action := present.SplitButtonID(in.Button)
	if action != fillIn {
		return in, nil
	}
	var command port.Inbound
	data, err := d.Store.Get(ctx, unfinishedKey(id))
	if err != nil || data == nil || codec.Decode(data, &command) != nil || command.UserID != in.UserID {
		return in, err
	}
	if command.ReplyToken = in.ReplyToken; in.Values != nil {
		values := maps.Clone(in.Values)
		maps.Copy(values, command.Values)
		command.Key, command.Values = session.NewID(command.Key, string(codec.Encode(values))), values
	}
	return command, nil
}

// Form returns the form for the parameters that a run command lacks, or nil.
func (d *Desk) Form(ctx context.Context, sessionID string, in port.Inbound, person port.Person) *port.Form {
	command, _ := Parse(in)
	inv, err := invocationOf(in, command.Text)
	if err != nil {
		return nil
	}
	_, err = d.Library.Resolve(ctx, session.Request{Recipe: inv.Name, Params: inv.Params, Caller: recipes.Person, Place: in.Place, Requester: person})
	refusal, ok := errors.AsType[*session.Refusal](err)
	if !ok || len(refusal.Missing) == 0 || d.bars(person, in.Place, recipes.FindRunnable(d.Library.At(ctx, in.Place), inv.Name)) != "" {
		return nil
	}
	writes, id := putBy(sessionID, in)
	if d.Store.Write(ctx, writes) != nil {
		return nil
	}
	return formFor(id, inv.Name, refusal.Missing)
}

func formFor(id, recipe string, missing []engines.Parameter) *port.Form {
	const titleLength, labelLength, hintLength = 24, 45, 100
	form := &port.Form{ID: id, Title: prose.Shorten(recipe, titleLength)}
	for _, p := range missing[:min(len(missing), mostFields)] {
		form.Fields = append(form.Fields, port.Field{
			Name: p.Name, Label: prose.Shorten(p.Name, labelLength), Hint: prose.Shorten(p.Description, hintLength), Options: p.Options,
		})
	}
	return form
}
