package bot

import (
	"context"

	"towel/bot/commands"
	"towel/bot/port"
	"towel/bot/present"
	"towel/bot/session"
	"towel/engines"
	"towel/internal/clock"
)

// TriggeredID returns the id of the session that a key stands for in a channel.
func TriggeredID(key string, place port.Place) string {
	return session.NewID("trigger", place.Platform, place.Channel, key)
}

// Trigger stores a program's request in the session that a key stands for, and
// returns that session's id. A *session.Refusal says why no run can start.
func (b *Bot) Trigger(ctx context.Context, key string, in port.Inbound) (id string, err error) {
	id = TriggeredID(key, in.Place)
	// What has begun stays begun, even if the library would now refuse it.
	begun, err := b.Triggered(ctx, id)
	if err == nil && begun.Run == "" && in.Trigger.Recipe != "" {
		r := commands.RequestOf(in.Trigger, in.Trigger.Requester())
		r.Place = in.Place
		_, err = b.desk.Library.Resolve(ctx, r)
	}
	if err != nil {
		return "", err
	}
	return id, b.Submit(ctx, id, in)
}

// StopTriggered stops the runs of a session that a trigger began.
func (b *Bot) StopTriggered(ctx context.Context, id, source string) error {
	return b.Submit(ctx, id, port.Inbound{Trigger: &port.Trigger{Source: source, Stop: true}})
}

// Triggered is how a triggered run stands.
type Triggered struct {
	Found              bool
	Source, Run, State string
	// Cards holds the titles of those that are open.
	Cards []string
	// Result is nil until the run has ended or has been refused.
	Result *engines.Result
}

// Triggered reads what became of a trigger. It works on any replica.
func (b *Bot) Triggered(ctx context.Context, id string) (t Triggered, _ error) {
	s, err := session.Load(ctx, b.Env, id)
	if err != nil {
		return t, err
	}
	if s.Triggered == nil {
		if len(s.Arrivals) > 0 && s.Arrivals[0].Trigger != nil {
			t = Triggered{Found: true, Source: s.Arrivals[0].Trigger.Source, State: "starting"}
		}
		return t, nil
	}
	t = Triggered{Found: true, Source: s.Triggered.Source, Run: s.Triggered.Run}
	if t.Run == "" {
		t.State, t.Result = string(engines.Failed), new(engines.Fail(s.Triggered.Refusal).Result)
		return t, nil
	}
	err = s.Look(clock.Now(), func() {
		run := s.Run(t.Run)
		if t.Found = run != nil; run == nil {
			return // it is past its retention
		}
		if t.State = present.State(s, run); run.Outcome != "" {
			t.Result = s.Process(run.Root()).Result
		}
		for _, w := range s.WorkOf(run) {
			if w.Card != nil {
				t.Cards = append(t.Cards, w.Card.Title)
			}
		}
	})
	return t, err
}
