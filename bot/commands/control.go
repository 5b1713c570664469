package commands

import (
	"fmt"
	"slices"
	"strings"

	"towel/bot/cards"
	"towel/bot/port"
	"towel/bot/present"
	"towel/bot/session"
	"towel/engines"
	"towel/internal/markdown"
)

var controlVerbs = []Verb{
	{Verb: port.Verb{Name: "status", Argument: "run", Summary: "Show where this thread's runs stand"}, Basic: true, Urgent: true, Do: status},
	{Verb: port.Verb{Name: "stop", Argument: "run", Summary: "Stop this thread's runs"}, Basic: true, Urgent: true, Do: stop},
	{Verb: port.Verb{Name: "resume", Argument: "run", Summary: "Continue a paused run"}, Basic: true, Urgent: true, Do: resume},
	{Verb: port.Verb{Name: "retry", Argument: "run", Summary: "Continue a failed or stopped run from where it was"}, Basic: true, Urgent: true, Do: retry},
	{
		Verb:  port.Verb{Name: "answer", Argument: "text", Required: true, Summary: "Answer the open card by typing"},
		Basic: true, Do: func(c *Call) { c.Refuse(cards.Answer(c.S, c.In, c.Person, c.Text)) },
	},
}

// RunNamed returns the id of the run that a command is about, if it names one.
func (d *Desk) RunNamed(command Command) (id string, named bool) {
	id = strings.ToLower(bare(command.Text))
	_, isID := session.IDIn(id)
	return id, isID && d.Urgent(command)
}

// Press carries out a click or a submitted form.
func (c *Call) Press() {
	subject, action := present.SplitButtonID(c.In.Button)
	text, isAction := present.CommandOf(action)
	switch run := c.S.Run(subject); {
	case action == fillIn:
		c.Refuse("That form is for the person who wrote the command.")
	case c.Urgent(Command{Verb: action}):
		c.Do(Command{action, subject})
	case isAction && run != nil:
		c.act(run, text)
	default:
		c.Refuse(cards.Press(c.S, c.In, c.Person))
	}
}

// act passes a button's command to a run. One that has ended may set to work again.
func (c *Call) act(run *session.Run, command string) {
	if !c.controls(run) || isOver(run) && !c.reopens(run) {
		return
	}
	c.S.Tell(c.S.Process(run.Root()), engines.Command{Text: strings.TrimSpace(command + " " + cards.Written(c.In)), By: c.Person.Actor(), MayControl: true})
}

// runs returns the run that the command names, or else the thread's, newest
// first. If there are none, it has said so.
func (c *Call) runs() []*session.Run {
	if c.Text == "" {
		runs := c.S.AllRuns()
		if len(runs) == 0 {
			c.Sayf("Nothing has run in this thread. Use the command in a run's thread, or add the run's id.")
		}
		return runs
	}
	// A private reminder is known only to its owner, though it was set in a channel.
	if run := c.S.Run(strings.ToLower(bare(c.Text))); run != nil && (!run.Quiet || run.Requester.Program || run.Requester.ID == c.Person.ID) {
		return []*session.Run{run}
	}
	c.Sayf("There is no run %s in this channel. `status` shows the ids.", markdown.Escape(fmt.Sprintf("%.40q", c.Text)))
	return nil
}

func (c *Call) controls(run *session.Run) bool {
	return run.ControlledBy(c.Person) || !c.Refuse(fmt.Sprintf("Only %s and the admins can do that to this run.", markdown.Escape(run.Requester.Name)))
}

func (c *Call) reopens(run *session.Run) bool {
	return !c.Refuse(c.Readmit(c.S, c.Person, run)) && !c.Refuse(c.Limiter.Turn(c.S, c.Person))
}

func isOver(run *session.Run) bool { return run.Outcome != "" }

func status(c *Call) {
	if c.Text == "" && c.S.Place.NeedsThread() {
		c.statusOfChannel()
		return
	}
	const mostShown = 4
	runs := c.runs()
	if open := slices.DeleteFunc(slices.Clone(runs), isOver); len(open) > 0 {
		runs = open
	} else if len(runs) > 0 {
		runs = runs[:1]
	}
	for _, run := range runs[:min(len(runs), mostShown)] {
		c.Reply(present.Status(c.S, run))
	}
}

func stop(c *Call) {
	runs := c.runs()
	if len(runs) > 0 && isOver(runs[0]) {
		c.Sayf("Nothing is running here.")
	}
	for _, run := range slices.DeleteFunc(runs, isOver) {
		if !c.controls(run) {
			continue
		}
		if run.StoppedBy != "" && len(c.S.Cards()) == 0 {
			c.Sayf("That run is stopping already. It ends once its steps are undone.")
		}
		c.S.Stop(run, c.Person.Actor())
	}
	if asker := c.S.Thread.Asker; c.Text == "" && asker != nil && asker.ID == c.Person.ID {
		c.S.Thread.Asker = nil
	}
}

func resume(c *Call) {
	runs := c.runs()
	for _, run := range runs {
		switch {
		case isOver(run):
			retry(c)
			return
		case !c.controls(run), c.S.Resume(run, c.Person.Actor()):
			return
		}
	}
	if len(runs) > 0 {
		c.Sayf("Nothing is paused here. A run that waits on a card goes on when the card is answered.")
	}
}

// retry takes the run that ended last, since an older failure is stale news.
func retry(c *Call) {
	runs := c.runs()
	if len(runs) == 0 {
		return
	}
	last := slices.IndexFunc(runs, func(run *session.Run) bool { return isOver(run) && (!run.Turn || run.Outcome != engines.Done) })
	switch {
	case last < 0, runs[last].Outcome == engines.Done:
		c.Sayf("Nothing here has failed or been stopped.")
	case runs[last].Outcome == engines.Rejected:
		c.Sayf("That run was rejected, and a rejection stands. Start a new run instead.")
	case c.controls(runs[last]) && c.reopens(runs[last]):
		c.S.Thread.Prompted = ""
		c.S.Retry(runs[last], c.Person.Actor())
	}
}

// engineVerb passes text to the newest run of an engine.
func engineVerb(name string) Verb {
	return Verb{
		Verb:  port.Verb{Name: name, Argument: "text", Summary: "Look into or steer this thread's " + name + " run"},
		Basic: true,
		Do: func(c *Call) {
			for _, run := range c.S.AllRuns() {
				root := c.S.Process(run.Root())
				if engine, _ := c.S.Engine(root); engine.Name == name {
					mayControl := run.ControlledBy(c.Person) && c.Readmit(c.S, c.Person, run) == ""
					c.S.Tell(root, engines.Command{Text: c.Text, By: c.Person.Actor(), MayControl: mayControl})
					return
				}
			}
			c.Sayf("This thread has no %s run.", name)
		},
	}
}
