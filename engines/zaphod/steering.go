package zaphod

import (
	"fmt"
	"slices"
	"strings"

	"towel/engines"
	"towel/internal/diag"
	"towel/internal/markdown"
	"towel/internal/prose"
	"towel/internal/yamldoc"
)

const (
	guestRecipe     = "council-member"
	concludeCommand = "conclude"
	longestPersona  = 4000

	usage = "`//zaphod` takes `info [HEAD]`, `add NAME PERSONA`, `drop HEAD`, `reset [HEAD]` or `conclude`."
)

// guest is what a command says of a head.
type guest struct {
	Persona string `json:"persona"`
	Icon    string `json:"icon"`
}

func (g *guest) seat(name string) *seat {
	return &seat{
		Name: name, Title: titleOf(name), Recipe: yamldoc.At[string]{Value: guestRecipe},
		Persona: yamldoc.At[string]{Value: g.Persona}, Icon: yamldoc.At[string]{Value: g.Icon},
	}
}

func (s *sitting) command(c engines.Command) {
	verb, rest := prose.CutWord(c.Text)
	verb = strings.ToLower(verb)
	steer := map[string]func(by, argument string){"add": s.add, "drop": s.drop, "reset": s.reset, concludeCommand: s.concludeNow}[verb]
	switch {
	case verb == "" || verb == "info":
		s.info(rest)
	case steer == nil:
		s.say(usage)
	case !c.MayControl:
		s.say("Only the person who asked, or an admin, can steer this council.")
	default:
		steer(markdown.Escape(c.By.Name), rest)
	}
}

func (s *sitting) say(text string) { s.do(engines.Say{Text: text}) }

// named returns the head that a command means, or says that there is none.
func (s *sitting) named(name string) *head {
	h := s.head(name)
	if h == nil {
		s.say(fmt.Sprintf("There is no head %s. The heads are %s.", markdown.Escape(fmt.Sprintf("%.*q", longestName, name)), titles(s.Heads)))
	}
	return h
}

func (s *sitting) add(by, argument string) {
	name, persona := prose.CutWord(argument)
	added, problems := (&guest{Persona: persona}).seat(name), diag.List{}
	added.check(s.process.Library, &problems)
	seats := make([]seat, len(s.Heads))
	for i, h := range s.Heads {
		seats[i] = *h.seat
	}
	switch {
	case persona == "":
		s.say("Give the head a name and a persona: `//zaphod add lawyer Look for legal risk.`, or `//zaphod add security @personas/security`.")
	case len(persona) > longestPersona:
		s.say(fmt.Sprintf("That persona is longer than %d bytes. Shorten it, or put it in personas/.", longestPersona))
	case problems.Err() != nil:
		s.say(fmt.Sprintf("I cannot add that head: %s", markdown.Escape(problems.Err().Error())))
	case slices.ContainsFunc(seats, added.clashes):
		s.say(fmt.Sprintf("There is already a head called %s.", markdown.Escape(added.Title)))
	case len(seats) == mostHeads:
		s.say(fmt.Sprintf("A council has at most %d heads. Drop one first.", mostHeads))
	default:
		g := &guest{Persona: added.Persona.Value, Icon: freeIcon(seats)}
		s.Heads = append(s.Heads, &head{seat: g.seat(name), ID: name, Guest: g, Status: pending})
		s.changed(fmt.Sprintf("%s added %s.", by, markdown.Escape(added.Title)), s.hear)
	}
}

func (s *sitting) drop(by, name string) {
	switch h := s.named(name); {
	case h == nil:
	case len(s.Heads) == 1 || h == s.generator():
		s.say(fmt.Sprintf("%s cannot be dropped: nobody would be left to answer.", markdown.Escape(h.Title)))
	default:
		s.dismiss(h)
		s.Heads = slices.DeleteFunc(s.Heads, func(other *head) bool { return other == h })
		s.changed(fmt.Sprintf("%s dropped %s.", by, markdown.Escape(h.Title)), s.hear)
	}
}

// reset makes one head forget, or puts the whole council back as it was declared.
func (s *sitting) reset(by, name string) {
	if name == "" {
		for _, h := range s.Heads {
			s.dismiss(h)
		}
		s.convene()
		s.Conclusion = ""
		s.changed(by+" reset the council.", s.begin)
		return
	}
	h := s.named(name)
	if h == nil {
		return
	}
	s.dismiss(h)
	h.Child = ""
	if h.clear(); h == s.generator() {
		for _, critic := range s.headsThat(pending, running, answered) {
			s.dismiss(critic)
			critic.Status, critic.Child, critic.Interrupted = pending, "", false
			critic.Replies = slices.DeleteFunc(critic.Replies, func(r reply) bool { return r.Round == s.Round })
		}
	}
	s.changed(fmt.Sprintf("%s reset %s.", by, markdown.Escape(h.Title)), s.hear)
}

// changed announces a change of heads and takes the question up again, since
// whatever was concluded without the change is out of date. A standing council
// that has answered waits for its next question instead.
func (s *sitting) changed(what string, goOn func()) {
	if s.SessionMode.Value && (s.Stage == waiting || s.Stage == concluded || s.Halted) {
		if s.Stage == concluding {
			s.Stage = hearing // so that a retry hears new heads first
		}
		s.note("%s That holds from the next message on.", what)
		return
	}
	s.note("%s", what)
	s.do(engines.Cancel{Key: checkKey}, engines.Cancel{Key: synthesisKey})
	for _, b := range s.Ballots {
		s.do(engines.Cancel{Key: b.key()})
	}
	goOn()
}

// canConclude reports whether there is both something to skip and something to go on.
func (s *sitting) canConclude() bool {
	generator := s.generator()
	return (s.Stage == hearing || s.Stage == checking) && len(s.speakers()) > 0 && (generator == nil || generator.latest() != "")
}

func (s *sitting) concludeNow(by, _ string) {
	switch {
	case s.canConclude():
		s.note("%s asked for the conclusion now.", by)
		if s.do(engines.Cancel{Key: checkKey}); s.Stage == hearing {
			s.saveDraft()
		}
		for _, h := range s.headsThat(pending, running) {
			s.dismiss(h)
			h.Status, h.Interrupted = skipped, false
		}
		s.Halted = false
		s.endRounds(cutShort)
	case s.Stage == hearing || s.Stage == waiting:
		s.say("No head has answered yet, so there is nothing to conclude from.")
	default:
		s.say("The heads have already been heard.")
	}
}
