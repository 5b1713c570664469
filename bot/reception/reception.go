// Package reception decides what input means: whose it is, whether it is for
// Towel, and whether it is a command, an answer or talk.
package reception

import (
	"context"
	"strings"

	"towel/bot/cards"
	"towel/bot/commands"
	"towel/bot/owner"
	"towel/bot/port"
	"towel/bot/session"
	"towel/engines"
	"towel/internal/markdown"
)

// Reception implements owner.Reception.
type Reception struct {
	Desk      *commands.Desk
	Directory *Directory
}

// Wants implements owner.Reception. Towel keeps nothing of a thread that nobody
// has brought it into.
func (r *Reception) Wants(s *session.Session, in port.Inbound) bool {
	if in.Trigger != nil && in.Trigger.Stop {
		return !s.IsNew()
	}
	if s.IsNew() {
		return in.MessageID == "" || in.Mentioned || in.Place.Direct
	}
	return in.Place.Platform == s.Place.Platform
}

// Urgent implements owner.Reception.
func (r *Reception) Urgent(in port.Inbound) bool {
	command, isCommand := commands.Parse(in)
	return in.Button != "" || isCommand && r.Desk.Urgent(command)
}

// Prepare implements owner.Reception.
func (r *Reception) Prepare(s *session.Session, in port.Inbound) (owner.Handler, owner.Lookup) {
	if in.Trigger != nil {
		return r.prepareTrigger(s, in)
	}
	place := s.Place
	catchUp := !s.Thread.CaughtUp && place.Thread != "" && place.Thread != in.MessageID && !r.Urgent(in)
	doubt, named := r.sightingFor(s, in), r.Desk.PersonNamed(in)
	if known, ok := r.Directory.known(place, in.UserID); ok && !catchUp && len(in.Attachments) == 0 && doubt == nil && named == "" {
		return func(s *session.Session) { r.handle(s, in, known) }, nil
	}
	return nil, func(ctx context.Context) owner.Handler {
		found, err := r.Directory.lookUp(ctx, place, in, catchUp)
		if err == nil && named != "" {
			found.named, err = persist(ctx, contextPatience, func() (port.Person, error) { return r.Directory.Person(ctx, place, named) })
		}
		sighted := err == nil && doubt != nil && doubt.confirmed(ctx, in)
		return func(s *session.Session) {
			if sighted {
				s.Sighted(doubt.cardID, in.StoredAt)
			}
			if err == nil {
				r.handle(s, in, found)
			} else if addressed(s, in) {
				s.Whisper(in.Sender(), port.Message{Tone: port.Bad, Text: "I could not act on that: " + markdown.Escape(port.FailureOf(err).Reason) + "."})
			}
		}
	}
}

func (r *Reception) prepareTrigger(s *session.Session, in port.Inbound) (owner.Handler, owner.Lookup) {
	if in.Trigger.Stop {
		return func(s *session.Session) { (&commands.Call{Desk: r.Desk, S: s, In: in}).Trigger() }, nil
	}
	place := s.Place
	return nil, func(ctx context.Context) owner.Handler {
		f, err := r.Directory.lookUp(ctx, place, in, false)
		if workspace := r.Desk.Workspaces[place.Platform]; err == nil && in.Trigger.Private && workspace != nil {
			place, err = persist(ctx, patience, func() (port.Place, error) { return workspace.DM(ctx, in.UserID) })
		}
		return func(s *session.Session) {
			refusal := r.Desk.Access.Refusal(f.person, s.Place, f.channel)
			if err != nil {
				refusal = "The run was not started: " + markdown.Escape(port.FailureOf(err).Reason) + "."
			}
			if refusal != "" {
				r.Directory.log.Warn("a trigger was refused", "source", in.Trigger.Source, "reason", refusal)
				s.RefuseTrigger(in.Trigger, refusal)
				return
			}
			if in.Trigger.Private {
				s.Place = place
			}
			(&commands.Call{Desk: r.Desk, S: s, In: in, Person: f.person}).Trigger()
		}
	}
}

func (r *Reception) handle(s *session.Session, in port.Inbound, f facts) {
	call := &commands.Call{Desk: r.Desk, S: s, In: in, Person: f.person, Named: f.named, Said: said(f.person, in.Text, f.attached)}
	command, isCommand := commands.Parse(in)
	if refusal := r.Desk.Access.Refusal(f.person, s.Place, f.channel); refusal != "" {
		if isCommand || in.Mentioned || in.Place.Direct || in.Button != "" {
			call.Refuse(refusal)
		}
		return
	}
	if !r.Urgent(in) {
		s.Thread.CaughtUp = true
		s.Hear(f.earlier...)
		s.Write(f.files(s.ID))
	}
	if in.MessageID != "" && in.Place == s.Place {
		follow(s, in, isCommand && command.Verb != "ask")
	}
	if isCommand || addressed(s, in) {
		for _, unread := range f.attached.unread {
			call.Reply(port.Message{Tone: port.Aside, Text: markdown.Escape(unread)})
		}
	}
	switch {
	case in.Button != "":
		call.Press()
	case isCommand:
		call.Do(command)
	case !addressed(s, in):
		s.Hear(call.Said)
	case call.Said.Text == "" && len(call.Said.Files) == 0:
		call.Sayf("I'm here. Ask me something, or try `//council QUESTION`. `//help` lists the commands.")
	case !answersCard(call):
		call.Talk()
	}
}

// follow keeps track of whether one person is talking with Towel.
func follow(s *session.Session, in port.Inbound, isCommand bool) {
	switch t := &s.Thread; {
	case in.MessageID == s.Place.Thread && !isCommand:
		t.Following, t.Opener = session.OpenerOnly, in.UserID
	case t.Following == session.OpenerOnly && in.UserID != t.Opener:
		t.Following = session.MentionsOnly
		s.Post(port.Message{Tone: port.Aside, Text: "With more of you here, I will answer only when mentioned. `//listen` makes me answer everything."})
	}
}

func addressed(s *session.Session, in port.Inbound) bool {
	return in.MessageID == "" || s.Thread.Following == session.Everyone || oneToOne(s, in)
}

// oneToOne reports whether a message can only be meant for Towel.
func oneToOne(s *session.Session, in port.Inbound) bool {
	following := s.Thread.Following
	return in.Mentioned || following == session.OpenerOnly || s.Place.Direct && following != session.Muted
}

func answersCard(call *commands.Call) bool {
	if !oneToOne(call.S, call.In) {
		return false
	}
	attempted, refusal := cards.Typed(call.S, call.In, call.Person)
	call.Refuse(refusal)
	return attempted
}

// speakerName keeps a display name from posing as the end of a speaker's tag.
var speakerName = strings.NewReplacer("[", "(", "]", ")", "\n", " ")

func said(person port.Person, text string, a attached) engines.Message {
	for _, unread := range a.unread {
		text += "\n(" + unread + ")"
	}
	return engines.Message{Role: engines.User, Speaker: speakerName.Replace(person.Name), From: person.ID, Text: strings.TrimSpace(text), Files: a.files}
}
