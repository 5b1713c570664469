package session

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"towel/engines"
	"towel/recipes"
)

// mostEvents ends a run that keeps stepping without ever waiting.
const mostEvents = 200_000

const faultText = "Towel met a fault of its own and ended this run. The operator's log has the details."

// delivery is an event on its way to a process.
type delivery struct {
	to    *Process
	event engines.Event
	// answers is the work that the event completes. If that is cancelled first,
	// the event is dropped.
	answers *Work
}

// Tell sends a process an event that answers no effect.
func (s *Session) Tell(p *Process, event engines.Event) {
	s.events = append(s.events, delivery{to: p, event: event})
}

// settle steps processes until all of them wait.
func (s *Session) settle() {
	for count := 0; ; count++ {
		if len(s.events) == 0 {
			if s.tidy(); len(s.events) == 0 {
				return
			}
		}
		next := s.events[0]
		s.events = s.events[1:]
		if count > mostEvents && next.to.Result == nil {
			s.Abandon(s.Run(next.to.Run), "This run went round in circles without waiting for anything, so Towel ended it.")
			continue
		}
		s.deliver(next)
	}
}

// tidy does what waits until the processes are at rest.
func (s *Session) tidy() {
	for _, w := range slices.Clone(s.Work) {
		if w.awaitsAdmission() && slices.Contains(s.Work, w) && !s.mustWait(w) {
			s.guard(w).Admit(s, w)
		}
	}
	if len(s.events) > 0 {
		return
	}
	for _, run := range slices.Clone(s.Runs) {
		s.review(run)
	}
	s.takeTurn()
}

func (s *Session) deliver(d delivery) {
	p := d.to
	if w := d.answers; w != nil {
		if !slices.Contains(s.Work, w) {
			return
		}
		s.draft = s.drop(w)
		defer s.retractDraft()
		if w.Cancelled {
			s.carryOn(p)
			return
		}
	}
	_, isCommand := d.event.(engines.Command)
	if p.Result != nil && !isCommand {
		return
	}
	s.TouchProcess(p)
	effects, ok := s.ask(p, d.event)
	if !ok {
		s.finish(p, engines.Fail(faultText).Result)
		return
	}
	for _, effect := range effects {
		stopping := p.Stopping
		if s.apply(p, effect); isFinish(effect) {
			return
		} else if p.Stopping != nil && p.Stopping != stopping {
			break // the effect could not be had, and has stopped the run
		}
	}
	s.carryOn(p)
}

func isFinish(effect engines.Effect) bool {
	_, is := effect.(engines.Finish)
	return is
}

// ask steps an engine. If it panics, its state goes back to the last commit.
func (s *Session) ask(p *Process, event engines.Event) (effects []engines.Effect, ok bool) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case unavailable:
			panic(cause)
		default:
			s.env.Log.Error("an engine panicked", "run", p.Run, "recipe", p.Recipe, "panic", cause, "stack", string(debug.Stack()))
			p.opened = nil
		}
	}()
	return s.open(p).machine.Step(s.view(p), event), true
}

// carryOn ends a process that has nothing left to wait for.
func (s *Session) carryOn(p *Process) {
	expected := slices.ContainsFunc(s.Work, func(w *Work) bool { return w.Process == p.ID }) ||
		slices.ContainsFunc(s.events, func(d delivery) bool { return d.to == p && d.answers == nil })
	switch {
	case p.Result != nil || expected:
	case p.Stopping == nil:
		s.env.Log.Error("an engine neither finished nor waited", "run", p.Run, "recipe", p.Recipe)
		s.finish(p, engines.Fail(faultText).Result)
	case p.Stopping.Told:
		s.finish(p, engines.Result{Outcome: engines.Stopped})
	default:
		p.Stopping.Told = true
		s.Tell(p, engines.Stop{By: p.Stopping.By, Children: p.Stopping.Children})
	}
}

func (s *Session) apply(p *Process, effect engines.Effect) {
	switch e := effect.(type) {
	case engines.CallModel:
		s.await(p, e.Key).Model = &e
	case engines.CallTool:
		s.await(p, e.Key).Tool = &e
	case engines.Start:
		s.startChild(p, s.await(p, e.Key), e)
	case engines.Steer:
		s.steer(p, e)
	case engines.RetryChild:
		s.continueChild(s.await(p, e.Key), s.Process(e.Child), engines.Retry{By: s.Run(p.Run).Requester.Actor()})
	case engines.Ask:
		s.Hold(s.await(p, e.Key), e.Card)
	case engines.SetTimer:
		s.await(p, e.Key).Due = e.At
	case engines.Pause:
		s.await(p, e.Key).Paused = true
		s.Post(s.env.Presenter.Paused(s.Run(p.Run), e.Reason))
	case engines.Cancel:
		s.cancelKey(p, e.Key)
	case engines.Limit:
		p.Limit, p.LimitReported = e, false
	case engines.Dispatch:
		s.dispatch(p, e)
	case engines.Recall:
		s.recall(p, e.Key)
	case engines.Claim:
		s.claim(p, e)
	case engines.Say:
		s.Post(s.env.Presenter.Said(e))
	case engines.Remember:
		s.remember(p, e.Messages)
	case engines.Compact:
		s.compact(p, e)
	case engines.Finish:
		s.finish(p, e.Result)
	default:
		panic(fmt.Sprintf("unknown effect %T", effect))
	}
}

func (s *Session) startChild(parent *Process, w *Work, e engines.Start) {
	run := s.Run(parent.Run)
	request := Request{
		Recipe: e.Recipe, Params: withGoal(e.Params, e.Goal), Caller: cmp.Or(e.Origin, recipes.Model), Requester: run.Requester,
		OnBehalfOf: run.OnBehalfOf, StandIns: run.StandIns,
	}
	if !e.Fresh {
		request.Pins = s.pins(parent)
	}
	child, refusal := s.spawn(request, parent)
	if refusal != nil {
		s.Complete(w, engines.ChildEnded{Key: w.Key, Result: engines.Fail(refusal.Reason).Result})
		return
	}
	child.Key, child.Fresh = w.Key, e.Fresh
	var context []engines.Message
	if e.SeesThread {
		context = s.contextFor(child, run)
	}
	w.Child = child.ID
	s.Tell(child, engines.Started{Context: append(context, e.Context...)})
}

func (s *Session) steer(parent *Process, e engines.Steer) {
	w, child := s.await(parent, e.Key), s.Process(e.Child)
	if s.open(child).engine.Converses {
		s.continueChild(w, child, engines.Input{Messages: e.Messages})
		return
	}
	last := len(e.Messages) - 1
	s.startChild(parent, w, engines.Start{
		Recipe: child.Recipe, Params: child.Params, Origin: recipes.Model, Fresh: child.Fresh,
		Goal: e.Messages[last].Text, Context: e.Messages[:last],
	})
}

func (s *Session) continueChild(w *Work, child *Process, event engines.Event) {
	if child.Result == nil {
		s.Complete(w, engines.ChildEnded{Key: w.Key, Child: child.ID, Result: engines.Fail("it is still finishing its earlier work").Result})
		return
	}
	w.Child = child.ID
	s.revive(child)
	s.Tell(child, event)
}

// revive takes back a process's result, and for a root, the end of its run.
func (s *Session) revive(p *Process) {
	s.TouchProcess(p)
	p.Result, p.Finished, p.Stopping = nil, time.Time{}, nil
	if p.Ended != nil {
		s.begin(p.Ended)
		p.Ended = nil
	}
}

func (s *Session) finish(p *Process, result engines.Result) {
	s.TouchProcess(p)
	if p.Stopping != nil && result.Outcome != engines.Done {
		result.Outcome = engines.Stopped
	}
	p.Result, p.Finished = &result, s.Now
	s.cancelAll(p, engines.Actor{})
	s.releaseClaims(p)
	if w := find(s.Work, func(w *Work) bool { return w.Child == p.ID }); w != nil {
		s.Complete(w, engines.ChildEnded{Key: w.Key, Child: p.ID, Result: result})
	}
	if run := s.liveRun(p.Run); p.Parent == "" && run != nil {
		// The run's last message waits for what is being cancelled.
		run.Draft, s.draft = s.draft, ""
	}
}

// stop cancels what a process waits for. The process hears of it once all that
// is over, so that its cleaning up follows its children's.
func (s *Session) stop(p *Process, by engines.Actor) {
	if p.Result == nil && p.Stopping == nil {
		s.TouchProcess(p)
		p.Stopping = &stopping{By: by, Children: map[string]string{}}
		for _, w := range filter(s.Work, func(w *Work) bool { return w.Process == p.ID && w.Child != "" && !w.Cancelled }) {
			p.Stopping.Children[w.Key] = w.Child
		}
		s.cancelAll(p, by)
		s.events = slices.DeleteFunc(s.events, func(d delivery) bool { return d.to == p && d.answers == nil })
		s.carryOn(p)
	}
}
