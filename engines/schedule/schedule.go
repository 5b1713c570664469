// Package schedule is the two small engines behind remind and schedule. A
// schedule is a run in a session of its own, which sleeps until its next firing
// and then dispatches another run; so it is stored, listed and stopped as any is.
package schedule

import (
	"cmp"
	"fmt"
	"maps"
	"time"

	"towel/engines"
	"towel/internal/diag"
	"towel/internal/markdown"
	"towel/internal/when"
	"towel/internal/yamldoc"
	"towel/recipes"
)

// Engine runs schedules.
var Engine = &engines.Engine{Name: "schedule", Check: check, New: func() engines.Machine { return &machine{} }}

const (
	mostFailures = 5

	timerKey, runKey, pauseKey = "next", "run", "pause"
)

// params is a file in schedules/, and what the chat commands make.
type params struct {
	Pos         diag.Pos
	Name        string `yaml:"name"`
	Description string `yaml:"description"`

	Cron     yamldoc.At[string]        `yaml:"cron"`
	At       yamldoc.At[string]        `yaml:"at"`
	Every    yamldoc.At[time.Duration] `yaml:"every"`
	TimeZone yamldoc.At[string]        `yaml:"timezone"`
	Overlap  engines.Overlap           `yaml:"overlap"`

	Recipe         yamldoc.At[string] `yaml:"recipe"`
	Workflow       yamldoc.At[string] `yaml:"workflow"`
	Params         *yamldoc.Node      `yaml:"params"`
	InitialMessage string             `yaml:"initialMessage"`
	Remind         string             `yaml:"remind"`
	Private        bool               `yaml:"private"`
	recipes.Placement

	spec when.Spec
}

func paramsOf(spec engines.Spec, problems *diag.List) params {
	var (
		p   params
		err error
	)
	spec.Params.Decode(&p, problems)
	if p.spec.Zone, err = time.LoadLocation(p.TimeZone.Value); err != nil {
		p.spec.Zone = time.UTC
		problems.Errorf(p.TimeZone.Pos, "no time zone %q; write one like Europe/Berlin", p.TimeZone.Value)
	}
	if p.spec.Cron, p.spec.Every = p.Cron.Value, p.Every.Value; p.Cron.Set {
		if err := when.CheckCron(p.Cron.Value); err != nil {
			problems.Errorf(p.Cron.Pos, "%v", err)
		}
	}
	if p.At.Set {
		if p.spec.At, err = when.Moment(p.At.Value, p.spec.Zone); err != nil {
			problems.Errorf(p.At.Pos, "%v", err)
		}
	}
	if p.Every.Set && p.Every.Value < time.Second {
		problems.Errorf(p.Every.Pos, "every must be a second or more, such as 90m")
	}
	if !exactlyOne(p.Cron.Set, p.At.Set, p.Every.Set) {
		problems.Errorf(p.Pos, "a schedule needs one of cron, at and every")
	}
	if !exactlyOne(p.Recipe.Set, p.Workflow.Set, p.Remind != "") {
		problems.Errorf(p.Pos, "a schedule needs one of recipe, workflow and remind")
	}
	p.Params = yamldoc.CheckMap("params", p.Params, problems)
	if p.Workflow.Set {
		p.Recipe, p.Recipe.Value = p.Workflow, recipes.NewRef(recipes.Workflows, p.Workflow.Value).String()
	}
	return p
}

func exactlyOne(a, b, c bool) bool { return a && !b && !c || !a && b != c }

func check(spec engines.Spec) (report engines.Report) {
	p := paramsOf(spec, &report.Problems)
	if p.Recipe.Set {
		report.Uses = []engines.Use{{Recipe: p.Recipe.Value, Params: p.Params, Pos: p.Recipe.Pos}}
	}
	if p.Channel == "" && spec.OriginOf("channel").Trusted() && p.Pos.File != nil {
		report.Problems.Errorf(p.Pos, `"channel" is missing; add the id of the channel that the runs post in`)
	}
	return report
}

type machine struct {
	Next      time.Time `json:"next,omitzero"`
	LastRunAt time.Time `json:"lastRunAt,omitzero"`
	// Running says that a dispatched run is open, and Owed that another waits for it.
	Running bool `json:"running,omitempty"`
	Owed    bool `json:"owed,omitempty"`
	// Failures and Skips count those in a row.
	Failures int `json:"failures,omitempty"`
	Skips    int `json:"skips,omitempty"`
}

// firing is a machine during one step.
type firing struct {
	*machine
	params
	process *engines.Process
	effects []engines.Effect
}

func (m *machine) Step(process *engines.Process, event engines.Event) []engines.Effect {
	if !process.Root {
		return []engines.Effect{engines.Fail("A schedule cannot be the worker of another run.")}
	}
	f := &firing{machine: m, params: paramsOf(process.Spec, new(diag.List)), process: process}
	switch e := event.(type) {
	case engines.Started:
		// A moment that was still to come when a person named it is owed. One in a file is not.
		if f.sleep(); f.Next.IsZero() && f.Channel == "" {
			f.fire()
		}
	case engines.Resumed, engines.Retry:
		*m = machine{LastRunAt: m.LastRunAt}
		f.sleep()
	case engines.TimerFired:
		// The next one counts from now, so what was missed while Towel was down happens once.
		f.fire()
		f.sleep()
	case engines.ChildEnded:
		f.ended(e.Result)
	case engines.Stop:
		return nil
	}
	if f.Next.IsZero() && f.Failures < mostFailures && (!f.Running || f.Remind != "") {
		f.do(engines.Succeed(""))
	}
	return f.effects
}

func (f *firing) do(effect engines.Effect) { f.effects = append(f.effects, effect) }

func (f *firing) tell(format string, args ...any) {
	f.do(engines.Say{Text: fmt.Sprintf("The schedule `%s` (%s) ", f.process.Run, markdown.Escape(f.subject())) + fmt.Sprintf(format, args...)})
}

func (p params) subject() string { return cmp.Or(p.Description, p.Remind, p.Recipe.Value) }

func (f *firing) sleep() {
	from := f.process.Now
	if f.Every.Set && f.Next.Add(f.Every.Value).After(from) {
		from = f.Next // so that an interval does not drift
	}
	if f.Next = f.spec.Next(from); !f.Next.IsZero() {
		f.do(engines.SetTimer{Key: timerKey, At: f.Next})
	}
}

func (f *firing) fire() {
	switch {
	case !f.Running:
		f.dispatch()
	case f.Overlap == engines.CancelPrevious, f.Remind != "":
		f.Owed = true
		f.do(engines.Recall{Key: runKey})
	case f.Overlap == engines.Queue && !f.Owed:
		f.Owed = true
	default:
		if f.Skips++; f.Skips == 1 {
			f.tell("skipped a firing, because its last run is still open. It skips on until that ends.")
		}
	}
}

func (f *firing) dispatch() {
	d := engines.Dispatch{Key: runKey, Recipe: f.Recipe.Value, Params: map[string]any{}, Origin: f.process.OriginOf("recipe")}
	if f.Remind != "" {
		d.Recipe, d.Builtin, d.Private, d.Params["goal"] = Reminder.Name, true, f.Private, f.Remind
	} else {
		given, _ := f.Params.Value().(map[string]any)
		if maps.Copy(d.Params, given); f.InitialMessage != "" {
			d.Params["goal"] = f.InitialMessage
		}
		if !f.LastRunAt.IsZero() {
			d.Params["lastRunAt"] = f.LastRunAt.In(f.spec.Zone).Format(time.RFC3339)
		}
	}
	f.Running, f.Owed, f.Skips, f.LastRunAt = true, false, 0, f.process.Now
	f.do(d)
}

func (f *firing) ended(result engines.Result) {
	switch f.Running = false; result.Outcome {
	case engines.Done:
		f.Failures = 0
	case engines.Failed:
		f.Failures++
		f.tell("had a run fail.\n\n%s", result.Text)
	}
	if f.Failures >= mostFailures {
		f.Next = time.Time{}
		f.do(engines.Cancel{Key: timerKey})
		f.do(engines.Pause{Key: pauseKey, Reason: fmt.Sprintf("%s has failed %d times in a row.", markdown.Escape(f.subject()), f.Failures)})
	} else if f.Owed {
		f.dispatch()
	}
}

// Progress implements engines.Reporter.
func (m *machine) Progress(process *engines.Process) engines.Progress {
	p := paramsOf(process.Spec, new(diag.List))
	step := engines.Step{Label: p.subject(), Status: engines.StepPending, Note: "next " + when.Spell(m.Next.In(p.spec.Zone))}
	if m.Failures >= mostFailures {
		step.Status, step.Note = engines.StepWaiting, "paused"
	} else if m.Next.IsZero() {
		step.Status, step.Note = engines.StepRunning, "fires no more"
	}
	return engines.Progress{Steps: []engines.Step{step}}
}
