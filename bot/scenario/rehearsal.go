package scenario

import (
	"context"
	"slices"
	"strings"

	"towel/bot/library"
	"towel/bot/port"
	"towel/bot/session"
	"towel/bot/sim"
	"towel/bot/tools"
	"towel/engines"
	"towel/internal/markdown"
	"towel/strategies"
)

// Bounds on a rehearsal.
const (
	mostPaths = 48
	mostMoves = 300
)

// Rehearsal runs a plan that has no scenario, down each of its cases and
// answers. Model replies and tool results are made up, and nothing has an effect.
type Rehearsal struct {
	Library *library.Library
	Tools   *tools.Registry
	// Model makes up replies that fit a schema.
	Model port.Provider
	// PlanOf returns the plan that a process runs, or nil.
	PlanOf  func(engines.Spec) *strategies.Plan
	Request session.Request
	// MadeUpParams says that Request holds params which nobody gave.
	MadeUpParams bool
}

// DeadEnd returns how many paths it followed to their end, and why the plan cannot work if that
// is proven. What might be an artefact of a made-up value proves nothing.
func (r Rehearsal) DeadEnd(ctx context.Context) (paths int, reason string) {
	var (
		queue   = []detour{{}}
		tried   = map[string]bool{}
		failure string
		hopeful bool
	)
	for takes := 0; len(queue) > 0 && takes < mostPaths && ctx.Err() == nil; takes++ {
		// An option that no path has taken goes ahead of new combinations.
		next := max(slices.IndexFunc(queue, func(d detour) bool { return !tried[d.option] }), 0)
		t := &take{Rehearsal: r, Sim: sim.Over(r.Library, r.Tools), ctx: ctx, script: queue[next].script, guessed: r.MadeUpParams}
		t.Reloads = false
		queue = slices.Delete(queue, next, next+1)
		if t.play(); t.Result() != nil {
			paths++
		}
		if t.proven {
			return paths, t.account()
		}
		for _, option := range t.taken {
			tried[option] = true
		}
		if queue = append(queue, t.detours...); t.failure == "" || t.guessed {
			hopeful = true
		} else if failure == "" {
			failure = t.account()
		}
	}
	if hopeful || len(queue) > 0 {
		return paths, ""
	}
	return paths, "No way through it ends well. " + failure
}

// detour is a path that has yet to be tried: the choices that lead to an option.
type detour struct {
	script []int
	option string
}

// take is one path.
type take struct {
	Rehearsal
	*sim.Sim
	ctx context.Context

	// script holds the choices to make, and then those made.
	script  []int
	taken   []string
	detours []detour
	visits  map[string]int
	// verdicts holds the case that was chosen for each worker, by its process.
	verdicts map[string]verdict

	// guessed says that the path rests on something that the world might never
	// give, and madeUpData on a reply that a model could give but need not.
	guessed, madeUpData bool
	failure             string
	proven              bool
}

func (t *take) play() {
	t.visits, t.verdicts = map[string]int{}, map[string]verdict{}
	var refusal *session.Refusal
	err := t.Do(func(s *session.Session) {
		s.Place = t.Rehearsal.Request.Place
		_, refusal = s.StartRun(t.Rehearsal.Request)
	})
	for moves := 0; err == nil && refusal == nil && moves < mostMoves && t.ctx.Err() == nil && !t.proven; moves++ {
		if result := t.Result(); result != nil {
			t.judge(*result)
			return
		}
		err = t.move()
	}
}

// choose returns the index of an option. A question that comes round again gets
// the next answer, so that a loop ends.
func (t *take) choose(question string, options []string) int {
	at := len(t.taken)
	if at == len(t.script) {
		t.script = append(t.script, t.visits[question]%len(options))
		for i, option := range options {
			if i != t.script[at] {
				t.detours = append(t.detours, detour{append(slices.Clone(t.script[:at]), i), question + " " + option})
			}
		}
	}
	chosen := t.script[at] % len(options)
	t.visits[question]++
	t.taken = append(t.taken, question+" "+options[chosen])
	return chosen
}

func (t *take) judge(result engines.Result) {
	if result.Outcome != engines.Failed {
		return
	}
	s := t.Session()
	_, spec := s.Engine(s.Process(t.Run().Root()))
	plan, calls := t.PlanOf(spec), s.AuditOf(t.Run())
	t.failure = markdown.PlainText(result.Text)
	t.proven = result.Stuck && (!t.guessed || !steersByValues(plan)) ||
		slices.ContainsFunc(calls, func(call session.Entry) bool { return call.Failure == engines.ToolDenied })
	failedOnMadeUp := func(call session.Entry) bool {
		return call.Failure != "" && strings.Contains(string(call.Args), madeUp)
	}
	t.guessed = t.guessed || t.madeUpData || strings.Contains(t.failure, madeUp) || slices.ContainsFunc(calls, failedOnMadeUp)
	t.proven = t.proven || !t.guessed && slices.ContainsFunc(calls, func(call session.Entry) bool { return call.Failure == engines.ToolBroke })
	t.guessed = t.guessed || plan != nil && steersByValues(plan)
}

// steersByValues reports whether what a tool or a model says can choose the way, beyond its cases.
func steersByValues(plan *strategies.Plan) bool {
	copies := func(a *strategies.Action) bool {
		return slices.ContainsFunc(a.Flags, func(flag strategies.Assignment) bool { return len(flag.Value.Refs) > 0 })
	}
	return plan == nil || slices.ContainsFunc(plan.Nodes, func(n *strategies.Node) bool {
		return slices.ContainsFunc(n.Branches(), func(b *strategies.Branch) bool { return b.When != nil || slices.ContainsFunc(b.Actions, copies) })
	})
}

func (t *take) account() string {
	const mostNamed = 8
	if len(t.taken) == 0 {
		return t.failure
	}
	return "If " + strings.Join(t.taken[max(len(t.taken)-mostNamed, 0):], ", and ") + ": " + t.failure
}
