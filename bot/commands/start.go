package commands

import (
	"fmt"

	"towel/bot/library"
	"towel/bot/port"
	"towel/bot/session"
	"towel/internal/markdown"
	"towel/internal/prose"
	"towel/recipes"
)

var startVerbs = []Verb{
	{Verb: port.Verb{Name: "ask", Argument: "text", Required: true, Summary: "Talk to Arthur"}, Basic: true, Do: ask},
	{
		Verb:  port.Verb{Name: "council", Argument: "question", Required: true, Summary: "Hear three views and one answer"},
		Basic: true, Do: runsRecipe("council-three-perspectives"),
	},
	{
		Verb:  port.Verb{Name: "debate", Argument: "question", Required: true, Summary: "Have it argued for and against"},
		Basic: true, Do: runsRecipe("debate-pro-contra"),
	},
	{
		Verb:  port.Verb{Name: "plan", Argument: "task", Required: true, Summary: "Have a plan written for a task, and run it"},
		Basic: true, Do: runsRecipe("slartibartfast-plan"),
	},
	{
		Verb:  port.Verb{Name: "draft", Argument: "task", Required: true, Summary: "Have a plan written, to run, change or save"},
		Basic: true, Do: runsRecipe("slartibartfast-draft"),
	},
	{
		Verb:  port.Verb{Name: "run", TakesName: true, Argument: "goal", Required: true, Summary: "Run a recipe, strategy or workflow; key=value sets a parameter"},
		Basic: true, Do: func(c *Call) { c.invoke(c.run) },
	},
	{
		Verb:  port.Verb{Name: "chat", TakesName: true, Required: true, Summary: "Send every message in the thread to a recipe"},
		Basic: true, Do: func(c *Call) { c.invoke(c.chat) },
	},
}

func ask(c *Call) {
	if c.S.Place.NeedsThread() {
		c.S.Thread.Following, c.S.Thread.Opener = session.OpenerOnly, c.Person.ID
	}
	c.Said.Text = c.Text
	c.Talk()
}

// Talk gives what was said to the thread's host.
func (c *Call) Talk() {
	if host := c.S.Thread.HostRecipe; host != "" && c.Refuse(c.mayStart(c.S, c.Person, host)) {
		return
	}
	if c.Refuse(c.Limiter.Turn(c.S, c.Person)) {
		return
	}
	c.begin("asks")
	c.S.Hear(c.Said)
	c.S.Prompt(c.Person)
}

// begin gives a slash command, which nobody else has seen, a thread's root.
func (c *Call) begin(does string) {
	if c.S.Thread.Prompted = c.In.MessageID; c.In.Slash {
		root := fmt.Sprintf("**%s** %s: %s", markdown.Escape(c.Person.Name), does, markdown.Escape(prose.Shorten(c.Text, rootLength)))
		c.S.OpenThread(port.Message{Text: root}, c.In.Sender())
	}
}

const rootLength = 700

func runsRecipe(name string) func(*Call) {
	return func(c *Call) { c.start(Invocation{Name: name, Params: map[string]any{"goal": c.Text}}, c.run) }
}

func (c *Call) invoke(how func(session.Request) *session.Refusal) {
	if inv, err := invocationOf(c.In, c.Text); err != nil {
		c.Reply(port.Message{Tone: port.Bad, Text: "I cannot read that: " + markdown.Escape(err.Error()) + "."})
	} else {
		c.start(inv, how)
	}
}

func (c *Call) start(inv Invocation, how func(session.Request) *session.Refusal) {
	if c.Refuse(c.Permit(c.S, c.Person, inv.Name)) {
		return
	}
	// A run sees the command itself only for the sake of its attachments.
	if len(c.Said.Files) > 0 {
		c.S.Hear(c.Said)
	}
	switch refusal := how(session.Request{Recipe: inv.Name, Params: inv.Params, Caller: recipes.Person, Requester: c.Person}); {
	case refusal == nil:
	case len(refusal.Missing) > 0:
		c.offerForm(refusal)
	default:
		c.Reply(c.Env.Presenter.Refused(refusal))
	}
}

// Permit says why a person may not start a recipe now, or is empty.
func (d *Desk) Permit(s *session.Session, person port.Person, name string) (refusal string) {
	if refusal := d.mayStart(s, person, name); refusal != "" {
		return refusal
	}
	return d.Limiter.Run(s, person)
}

// Readmit says why a person may no longer set their ended run to work, or is
// empty. From then on the run has the rights that they have now.
func (d *Desk) Readmit(s *session.Session, person port.Person, run *session.Run) (refusal string) {
	if !isOver(run) || run.Requester.ID != person.ID {
		return ""
	}
	// Neither a reminder nor a talk with Arthur takes a grant of its recipe.
	if !run.Quiet && (!run.Turn || run.Recipe == s.Thread.HostRecipe) {
		refusal = d.mayStart(s, person, run.Recipe)
	}
	if refusal == "" {
		run.Requester = person
	}
	return refusal
}

func (d *Desk) mayStart(s *session.Session, person port.Person, name string) (refusal string) {
	inventory := d.Library.At(s.Context(), s.Place)
	refusal = d.bars(person, s.Place, recipes.FindRunnable(inventory, name))
	session.Must(inventory.Err())
	return refusal
}

// bars leaves an unknown name for the library to refuse.
func (d *Desk) bars(person port.Person, place port.Place, document *recipes.Document) (refusal string) {
	if document == nil {
		return ""
	}
	switch recipe, _ := recipes.Load(document); {
	case !library.Admits(recipe.Audience, person, place):
		return library.NotAdmitted(recipe).Reason
	case !d.Access.MayStart(person, place, recipe):
		return fmt.Sprintf("You may not run %s here. An operator can grant it under access in towel.yaml.", markdown.Escape(recipe.Name))
	}
	return ""
}

func (c *Call) run(r session.Request) *session.Refusal {
	run, refusal := c.S.StartRun(r)
	if refusal == nil {
		if len(c.Said.Files) == 0 {
			c.S.Hear(c.Said)
		}
		c.Text = run.Goal
		c.begin("started " + markdown.Escape(run.Recipe))
	}
	return refusal
}

func (c *Call) chat(r session.Request) *session.Refusal {
	refusal := c.S.OpenChat(r)
	if refusal == nil {
		c.begin("opened a chat with")
		c.S.Thread.Following = session.Everyone
		c.S.Post(port.Message{Tone: port.Aside, Text: fmt.Sprintf("Every message here now goes to %s. `//mute` ends that.", markdown.Escape(r.Recipe))})
	}
	return refusal
}
