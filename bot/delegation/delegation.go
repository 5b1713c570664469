// Package delegation is the tools with which Arthur starts and watches the runs
// of its thread. Each acts with the rights of the person whose turn it is, and
// none can answer a card.
package delegation

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"towel/bot/commands"
	"towel/bot/port"
	"towel/bot/present"
	"towel/bot/session"
	"towel/bot/tools"
	"towel/engines"
	"towel/internal/codec"
	"towel/internal/prose"
	"towel/internal/yamldoc"
	"towel/recipes"
)

// call is a use of one of the tools. They share one set of argument names.
type call struct {
	Recipe   string         `json:"recipe"`
	Goal     string         `json:"goal"`
	Params   yamldoc.Values `json:"params"`
	Continue bool           `json:"continue"`
	Run      string         `json:"run"`
	Text     string         `json:"text"`
	Query    string         `json:"query"`
	When     string         `json:"when"`

	desk   *commands.Desk
	s      *session.Session
	person port.Person
}

// confirmed is the one tool that a person must approve: it outlasts the conversation.
const confirmed = "schedule_create"

const aboutRun = `"properties":{"run":{"type":"string"}},"required":["run"]`

var definitions = []struct {
	name, description, schema string
	do                        func(*call) port.ToolResult
}{
	{"recipe_list", "Finds recipes to start.", `"properties":{"query":{"type":"string"}}`, (*call).listRecipes},
	{"recipe_describe", "Says what a recipe does and needs.", `"properties":{"recipe":{"type":"string"}},"required":["recipe"]`, (*call).describeRecipe},
	{
		"process_create", "Starts a recipe as a run in this thread. Set continue only if you must act on its result.",
		`"properties":{"recipe":{"type":"string"},"goal":{"type":"string"},"params":{"type":"object"},"continue":{"type":"boolean"}},"required":["recipe","goal"]`,
		(*call).create,
	},
	{"process_list", "Lists this thread's runs.", `"properties":{}`, (*call).list},
	{"process_status", "Shows a run's steps.", aboutRun, onRun(false, (*call).status)},
	{"process_history_text", "Shows what a run's worker was told and said.", aboutRun, onRun(false, (*call).history)},
	{
		"process_steer", "Sends a follow-up to a run that has answered.",
		`"properties":{"run":{"type":"string"},"text":{"type":"string"}},"required":["run","text"]`, onRun(true, (*call).steer),
	},
	{"process_stop", "Stops a run.", aboutRun, onRun(true, (*call).stop)},
	{"process_resume", "Resumes a paused run.", aboutRun, onRun(true, (*call).resume)},
	{
		confirmed, `Reminds the person of text or, given a recipe, runs it with text as its goal. when is like "in 2h", "friday 14:00" or "every weekday at 9:00".`,
		`"properties":{"when":{"type":"string"},"text":{"type":"string","minLength":1},"recipe":{"type":"string"}},"required":["when","text"],"additionalProperties":false`,
		(*call).schedule,
	},
	{"schedule_list", "Lists schedules.", `"properties":{}`, (*call).schedules},
	{"schedule_stop", "Ends a schedule.", aboutRun, (*call).unschedule},
}

// Tools returns the tools, for a host's registry.
func Tools(desk *commands.Desk) []tools.Tool {
	all := make([]tools.Tool, len(definitions))
	for i, d := range definitions {
		all[i].Tool = &port.Tool{
			ToolSpec:   port.ToolSpec{Name: d.name, Description: d.description, Schema: json.RawMessage(`{"type":"object",` + d.schema + `}`)},
			ToolPolicy: port.ToolPolicy{PreApproved: d.name != confirmed, Labels: []string{tools.Conversation}},
		}
		all[i].InStep = func(s *session.Session, w *session.Work) port.ToolResult {
			c := &call{desk: desk, s: s, person: s.Run(w.Run).Requester}
			if err := json.Unmarshal([]byte(cmp.Or(strings.TrimSpace(w.Tool.Args), "{}")), c); err != nil {
				return tools.Failure("The arguments cannot be read: %v", err)
			}
			// Otherwise runs could start runs without end, each on a budget of its own.
			if !s.Run(w.Run).Turn {
				return tools.Failure("Only the thread's host can use %s.", d.name)
			}
			return d.do(c)
		}
	}
	return all
}

func success(format string, args ...any) port.ToolResult {
	return port.ToolResult{Text: fmt.Sprintf(format, args...)}
}

func onRun(changes bool, do func(*call, *session.Run) port.ToolResult) func(*call) port.ToolResult {
	return func(c *call) port.ToolResult {
		switch run := c.s.Run(c.Run); {
		case run == nil || run.Turn:
			return tools.Failure("This thread has no run %q. Use process_list.", c.Run)
		case changes && !run.ControlledBy(c.person):
			return tools.Failure("Only %s and the admins can change that run.", run.Requester.Name)
		default:
			return do(c, run)
		}
	}
}

func (c *call) listRecipes() port.ToolResult {
	const mostListed, descriptionLength = 30, 160
	found := c.desk.Library.Search(c.s.Context(), c.s.Place, c.person, c.Query)
	if len(found) == 0 {
		found = c.desk.Library.Search(c.s.Context(), c.s.Place, c.person, "")
	}
	var text strings.Builder
	for _, recipe := range found[:min(len(found), mostListed)] {
		fmt.Fprintf(&text, "%s: %s\n", recipe.Name, prose.Shorten(recipe.Description, descriptionLength))
	}
	if more := len(found) - mostListed; more > 0 {
		fmt.Fprintf(&text, "(%d more; narrow the query)", more)
	}
	return success("%s", text.String())
}

func (c *call) describeRecipe() port.ToolResult {
	for _, recipe := range c.desk.Library.Search(c.s.Context(), c.s.Place, c.person, c.Recipe) {
		if strings.EqualFold(recipe.Name, c.Recipe) {
			needs := c.desk.Library.Needs(c.s.Context(), c.s.Place, recipe)
			return success("%s (engine %s): %s\nNeeds: %s", recipe.Name, recipe.Engine.Value, recipe.Description, codec.Encode(needs))
		}
	}
	return tools.Failure("There is no recipe %q. Use recipe_list.", c.Recipe)
}

func (c *call) create() port.ToolResult {
	if refusal := c.desk.Permit(c.s, c.person, c.Recipe); refusal != "" {
		return tools.Failure("%s", refusal)
	}
	if c.Params == nil {
		c.Params = map[string]any{}
	}
	c.Params["goal"] = c.Goal
	run, refusal := c.s.StartRun(session.Request{Recipe: c.Recipe, Params: c.Params, Caller: recipes.Model, Requester: c.person})
	if refusal != nil {
		return tools.Failure("%s", refusal.Reason)
	}
	run.WakesHost = c.Continue
	return success("Started run %s. It will post its own result.", run.ID)
}

func (c *call) list() port.ToolResult {
	var text strings.Builder
	for _, run := range c.s.AllRuns() {
		if !run.Turn {
			fmt.Fprintf(&text, "%s: %s, %s, for %s: %s\n", run.ID, run.Recipe, present.State(c.s, run), run.Requester.Name, run.Goal)
		}
	}
	return success("%s", cmp.Or(text.String(), "Nothing has run in this thread."))
}

func (c *call) status(run *session.Run) port.ToolResult {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s\n", run.Recipe, present.State(c.s, run))
	for _, step := range present.Status(c.s, run).Steps {
		fmt.Fprintf(&text, "[%s] %s %s\n", step.Status, step.Label, step.Note)
	}
	for _, w := range c.s.WorkOf(run) {
		if w.Card != nil {
			fmt.Fprintf(&text, "Open card: %s\n", w.Card.Title)
		}
	}
	return success("%s", text.String())
}

func (c *call) history(run *session.Run) port.ToolResult {
	var text strings.Builder
	root := c.s.Process(run.Root())
	for _, m := range c.s.History(root) {
		fmt.Fprintf(&text, "%s: %s\n\n", cmp.Or(m.Speaker, string(m.Role)), m.Text)
	}
	if root.Result != nil {
		fmt.Fprintf(&text, "result (%s): %s", root.Result.Outcome, root.Result.Text)
	}
	return success("%s", cmp.Or(text.String(), "Nothing yet."))
}

func (c *call) steer(run *session.Run) port.ToolResult {
	switch engine, _ := c.s.Engine(c.s.Process(run.Root())); {
	case !engine.Converses:
		return tools.Failure("%s follows a fixed course and takes no messages.", run.Recipe)
	case run.Outcome == "":
		return tools.Failure("It is still working. Wait for its result, or stop it first.")
	}
	if refusal := c.desk.Readmit(c.s, c.person, run); refusal != "" {
		return tools.Failure("%s", refusal)
	}
	run.WakesHost = false
	c.s.Continue(run, engines.Input{Messages: []engines.Message{engines.UserText(c.Text)}})
	return success("Sent. It will post its answer.")
}

func (c *call) stop(run *session.Run) port.ToolResult {
	if run.Outcome != "" || c.s.Process(run.Root()).Stopping != nil {
		return tools.Failure("It has already ended or is stopping.")
	}
	c.s.Stop(run, c.person.Actor())
	return success("Stopping.")
}

func (c *call) resume(run *session.Run) port.ToolResult {
	if !c.s.Resume(run, c.person.Actor()) {
		return tools.Failure("It is not paused: it is %s. Only a person can answer a card.", present.State(c.s, run))
	}
	return success("Resumed.")
}
