package delegation

import (
	"cmp"

	"towel/bot/commands"
	"towel/bot/port"
	"towel/bot/tools"
	"towel/internal/when"
)

func (c *call) schedule() port.ToolResult {
	spec, rest, err := when.Parse(c.When, c.desk.LocalTime(c.s, c.person))
	if err != nil || rest != "" {
		return tools.Failure("The time cannot be used: %v.", cmp.Or[any](err, "it goes on with "+rest))
	}
	plan := commands.Plan{When: spec, Run: commands.Invocation{Name: c.Recipe, Params: map[string]any{"goal": c.Text}}}
	if c.Recipe == "" {
		plan.Remind, plan.Private = c.Text, true
	}
	return c.confirm(c.desk.Schedule(c.s, c.person, plan))
}

func (c *call) schedules() port.ToolResult {
	// The answer is for the whole thread, so it holds a person's reminders only in their DM.
	if c.s.Place.Direct {
		return success("%s", c.desk.Schedules(c.s, c.person))
	}
	return success("%s", c.desk.Schedules(c.s, port.Person{}))
}

func (c *call) unschedule() port.ToolResult {
	return c.confirm(c.desk.Unschedule(c.s, c.person, c.Run))
}

// confirm tells the thread in Towel's own words, which a model cannot get wrong.
func (c *call) confirm(confirmation, refusal string) port.ToolResult {
	if refusal != "" {
		return tools.Failure("%s", refusal)
	}
	c.s.Post(port.Message{Tone: port.Aside, Text: confirmation})
	return success("The thread has been told: %s", confirmation)
}
