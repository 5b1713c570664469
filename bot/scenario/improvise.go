package scenario

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"towel/bot/documents"
	"towel/bot/port"
	"towel/bot/session"
	"towel/engines"
	"towel/internal/codec"
	"towel/strategies"
)

// madeUp is what models, tools and people say where nothing in particular is asked.
const madeUp = "Rehearsal"

var errNoMove = errors.New("the run waits for something that a rehearsal cannot give")

// move gives the run the next thing that it waits for. Time passes last.
func (t *take) move() error {
	work := t.Session().Work
	first := func(is func(*session.Work) bool) *session.Work {
		if i := slices.IndexFunc(work, is); i >= 0 {
			return work[i]
		}
		return nil
	}
	if w := first(func(w *session.Work) bool { return w.Going }); w != nil && w.Model != nil {
		return t.reply(w)
	} else if w != nil {
		return t.toolResult(w)
	}
	if w := first(func(w *session.Work) bool { return w.Card != nil }); w != nil {
		answer := t.answer(w)
		return t.Do(func(s *session.Session) { s.Decide(w, answer) })
	}
	if first(func(w *session.Work) bool { return w.Paused }) != nil {
		return t.Do(func(s *session.Session) { s.Resume(t.Run(), engines.Actor{}) })
	}
	if timers := slices.DeleteFunc(slices.Clone(work), func(w *session.Work) bool { return w.Due.IsZero() }); len(timers) > 0 {
		return t.Wait(slices.MinFunc(timers, func(a, b *session.Work) int { return a.Due.Compare(b.Due) }).Due.Sub(t.Now))
	}
	return errNoMove
}

func (t *take) toolResult(w *session.Work) error {
	if t.Tools.OnlyComputes(w.Tool.Tool) {
		return t.Perform(w, t.Tools.Prepare(t.Session(), w)(t.ctx).Event, session.Spend{})
	}
	returned := engines.ToolReturned{Key: w.Key, Text: madeUp}
	var args struct{ Path string }
	_ = json.Unmarshal([]byte(w.Tool.Args), &args) // only a write has to have one
	if w.Tool.Tool != strategies.WriteTool {
		t.guessed = true
	} else if _, err := documents.WritablePath(args.Path); err != nil {
		returned.Text, returned.Failure = err.Error(), engines.ToolBroke
	}
	return t.Perform(w, returned, session.Spend{})
}

func (t *take) answer(w *session.Work) engines.Answer {
	card, answer := w.Card, engines.Answer{Outcome: engines.Decided, Value: madeUp, By: t.Rehearsal.Request.Requester.Actor()}
	question := fmt.Sprintf("the card %.60q is answered", card.Title)
	switch {
	case w.IsCall() && card.Type == engines.Approval:
		answer.Value = engines.Yes
	case card.No != "": // an engine asks whether to go on past a limit
		answer.Value, t.guessed = engines.No, true
	case card.Type == engines.Approval:
		options := []string{engines.Yes, engines.No}
		answer.Value = options[t.choose(question, options)]
	case len(card.Options) > 0:
		answer.Value = card.Options[t.choose(question, card.Options)]
	}
	return answer
}

// verdict is what a worker must say for its phase to take one of its cases.
type verdict struct {
	token string
	score *float64
}

func (t *take) reply(w *session.Work) error {
	if _, err := t.Sim.Request(w); err != nil {
		t.failure, t.proven = err.Error(), true
		return nil
	}
	schema := w.Model.Schema
	node, v := t.verdictFor(w)
	if schema == nil && node != nil && node.Shape != nil {
		schema = json.RawMessage(node.Shape.Schema)
	}
	text := cmp.Or(v.token, madeUp)
	if schema != nil {
		object, err := t.object(schema, v)
		if err != nil {
			return err
		}
		text = strings.TrimSpace(v.token + "\n" + object)
	}
	return t.Reply(w, text)
}

func (t *take) object(schema json.RawMessage, v verdict) (string, error) {
	reply, err := t.Model.Generate(t.ctx, port.Request{Schema: schema}, nil)
	var fields map[string]json.RawMessage
	if err = cmp.Or(err, json.Unmarshal([]byte(reply.Message.Text), &fields)); err != nil {
		return "", err
	}
	if t.madeUpData = true; v.score != nil && fields["score"] != nil {
		fields["score"] = codec.Encode(*v.score)
	}
	if v.token != "" && fields[strategies.Choice] != nil {
		fields[strategies.Choice] = codec.Encode(v.token)
	}
	return string(codec.Encode(fields)), nil
}

// verdictFor finds the phase that a model call works for, and chooses its case
// once for all the calls of that worker.
func (t *take) verdictFor(w *session.Work) (*strategies.Node, verdict) {
	s := t.Session()
	lineage := s.Lineage(s.Process(w.Process))
	for i, worker := range lineage[:len(lineage)-1] {
		_, spec := s.Engine(lineage[i+1])
		plan := t.PlanOf(spec)
		if plan == nil {
			t.guessed = true // another engine acts on what is made up for it
			continue
		}
		at := slices.IndexFunc(plan.Nodes, func(n *strategies.Node) bool { return n.Path == worker.Key })
		if at < 0 {
			break
		}
		if _, chosen := t.verdicts[worker.ID]; !chosen {
			t.verdicts[worker.ID] = t.chooseCase(plan.Nodes[at])
		}
		return plan.Nodes[at], t.verdicts[worker.ID]
	}
	return nil, verdict{}
}

func (t *take) chooseCase(n *strategies.Node) verdict {
	switch {
	case n.Decider != nil:
		return verdict{token: n.Decider.Options[t.choose(n.Name+" says", n.Decider.Options)]}
	case n.Scorer == nil:
		return verdict{}
	}
	// Each stretch of scores that the cases treat alike begins at one of these.
	scores := []float64{0}
	for _, b := range n.Cases {
		scores = append(scores, min(max(b.Scores.From, 0), 1), min(b.Scores.Below, 1))
	}
	slices.Sort(scores)
	scores = slices.CompactFunc(scores, func(a, b float64) bool { return strategies.Scoring(n.Cases, a) == strategies.Scoring(n.Cases, b) })
	slices.Reverse(scores)
	labels := make([]string, len(scores))
	for i, score := range scores {
		labels[i] = fmt.Sprint(score)
	}
	return verdict{score: &scores[t.choose(n.Name+" scores", labels)]}
}
