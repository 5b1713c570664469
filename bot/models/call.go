package models

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"towel/bot/budget"
	"towel/bot/port"
	"towel/bot/session"
	"towel/engines"
	"towel/internal/markdown"
	"towel/store"
)

const (
	mostAttempts = 3
	// longestWait is the longest Retry-After that the last model of a chain waits
	// out; shortWait, any that has another behind it.
	longestWait, shortWait = time.Minute, 5 * time.Second

	cutOffNote = "\n\n_This answer was cut off at the length limit. Ask me to go on._"
)

// Caller makes the model calls of sessions. Request needs only Tools.
type Caller struct {
	// Tools returns what a process's model may call.
	Tools   func(*session.Session, *session.Process) []port.ToolSpec
	Catalog *Catalog
	Ledger  *budget.Ledger
	// Files holds the sessions' attachments.
	Files store.Reader
	Log   *slog.Logger
	// Only, if set, is the one platform whose calls are made. The others' fail.
	Only string
	// Observe, if set, hears of each attempt, from any goroutine.
	Observe func(Attempt)
}

// Attempt is one request to one model.
type Attempt struct {
	Model string
	// Result is one of the constants below.
	Result string
	Took   time.Duration
	Usage  port.Usage
	Spent  session.Spend
}

// The results of an attempt.
const (
	answered    = "ok"
	empty       = "empty"
	blocked     = "blocked"
	cutOff      = "cut_off"
	timedOut    = "timeout"
	cancelled   = "cancelled"
	rateLimited = "rate_limited"
	tooLong     = "too_long"
	failed      = "failed"
)

// call is a model call outside its session's step.
type call struct {
	*Caller
	question
	key, session, run, channel string
	// converses says that a person reads the reply and can ask for the rest of it.
	converses bool
	draft     func(string)

	reserved, spent session.Spend
	model, result   string // of the last attempt
}

// Prepare returns the function that makes an admitted call.
func (c *Caller) Prepare(s *session.Session, w *session.Work) func(context.Context, func(string)) session.Outcome {
	q, err := c.question(s, w)
	if c.Only != "" && s.Place.Platform != c.Only {
		err = ErrNoModel
	}
	charge := c.Ledger.Charge(s, w)
	call := &call{
		Caller: c, question: q, key: w.Key, session: s.ID, run: w.Run, channel: s.Place.Channel,
		converses: w.Model.Stream && s.Run(w.Run).Turn, reserved: w.Reserved,
	}
	return func(ctx context.Context, draft func(string)) session.Outcome {
		if call.draft = draft; err != nil {
			return session.Outcome{Event: call.unmade(err)}
		}
		lane := c.Catalog.slots.take(ctx, call.channel)
		if lane == nil {
			return session.Outcome{Event: call.unmade(ctx.Err())}
		}
		defer c.Catalog.slots.give(lane)
		if err := charge.Reserve(ctx); err != nil {
			return session.Outcome{Event: engines.ModelFailed{Key: call.key, Reason: port.FailureOf(err).Reason}}
		}
		began := time.Now()
		event := call.ask(ctx)
		return session.Outcome{Event: event, Spent: call.spent, Writes: charge.Settle(call.spent), Model: call.model, Took: time.Since(began)}
	}
}

func (c *call) unmade(why error) engines.Event {
	return engines.ModelFailed{Key: c.key, Reason: markdown.Escape(fmt.Sprintf("No model was called: %v.", why))}
}

// ask goes down the chain until a model answers.
func (c *call) ask(ctx context.Context) engines.Event {
	read := func(file engines.File) ([]byte, error) { return c.Files.Get(ctx, session.FileKey(c.session, file)) }
	if err := c.attach(read); err != nil {
		c.Log.Error("cannot read an attachment", "run", c.run, "error", err)
		return c.unmade(errors.New("an attachment could not be read from the store"))
	}
	var reasons []string
	outcome := engines.ModelFailed{Key: c.key}
	for i, model := range c.chain {
		request, err := c.requestFor(model)
		if err != nil {
			return c.unmade(err)
		}
		patience := shortWait
		if i == len(c.chain)-1 {
			patience = longestWait
		}
		reply, failure, attempts := c.persist(ctx, model, request, patience)
		if failure == nil {
			crowded := (reply.Usage.Input+reply.Usage.Output)*10 >= model.window()*9
			return engines.ModelReplied{Key: c.key, Message: reply.Message, Crowded: crowded}
		}
		reasons, outcome.TooLong = append(reasons, explain(model, failure, attempts)), outcome.TooLong || failure.Kind == port.TooLong
		// The same limit would cut off the next model too.
		if c.result == cutOff || c.exhausted() || ctx.Err() != nil {
			break
		}
	}
	outcome.Reason = strings.Join(reasons, "\n\n")
	return outcome
}

// exhausted reports whether failed attempts have used up the call's reservation.
func (c *call) exhausted() bool {
	return c.reserved.Tokens > 0 && c.spent.Tokens >= c.reserved.Tokens
}

func (c *call) persist(ctx context.Context, model Model, r port.Request, patience time.Duration) (reply port.Reply, failure *port.Failure, attempts int) {
	_, _ = backoff.Retry(ctx, func() (none struct{}, err error) { // the results are the named ones
		attempts++
		switch reply, failure = c.attempt(ctx, model, r); {
		case failure == nil:
			return none, nil
		case failure.Kind == port.Permanent || failure.Kind == port.TooLong || failure.RetryAfter > patience || c.exhausted():
			return none, backoff.Permanent(failure)
		case failure.RetryAfter > 0:
			return none, &backoff.RetryAfterError{Duration: failure.RetryAfter}
		}
		return none, failure
	}, backoff.WithMaxTries(mostAttempts), backoff.WithMaxElapsedTime(0))
	return reply, failure, attempts
}

func (c *call) attempt(ctx context.Context, model Model, r port.Request) (port.Reply, *port.Failure) {
	ctx, cancel := context.WithTimeout(ctx, c.Catalog.config.Timeout)
	defer cancel()
	var (
		shown  strings.Builder
		onText func(string)
	)
	if c.draft != nil {
		onText = func(piece string) {
			shown.WriteString(piece)
			c.draft(shown.String())
		}
	}
	began := time.Now()
	reply, err := model.Provider.Generate(ctx, r, onText)
	var failure *port.Failure
	c.result, failure = c.judge(ctx, &reply, r, err)
	// A request that was taken is billed, even if the count never arrives.
	if taken := err == nil || shown.Len() > 0 || ctx.Err() != nil; taken && reply.Usage == (port.Usage{}) {
		written := max(shown.Len(), session.Size([]engines.Message{reply.Message}))
		reply.Usage = port.Usage{Input: inputTokens(r), Output: int64(written / bytesPerToken)}
	}
	if reply.Message.Opaque != nil {
		reply.Message.Opaque.Model = model.String()
	}
	c.record(ctx, Attempt{model.String(), c.result, time.Since(began), reply.Usage, model.cost(reply.Usage)}, failure)
	return reply, failure
}

func (c *call) record(ctx context.Context, a Attempt, failure *port.Failure) {
	if c.model, c.spent = a.Model, c.spent.Plus(a.Spent); c.Observe != nil {
		c.Observe(a)
	}
	level, cause := slog.LevelDebug, error(nil)
	if failure != nil && a.Result != cancelled {
		level, cause = slog.LevelWarn, failure.Cause // not the reason, which may quote the request
	}
	if c.Log.Enabled(ctx, level) {
		c.Log.Log(ctx, level, "called a model", "run", c.run, "model", a.Model, "result", a.Result, "took", a.Took,
			"input", a.Usage.Input, "cached", a.Usage.Cached, "output", a.Usage.Output, "usd", a.Spent.USD, "error", cause)
	}
}

// judge lets nothing blank, blocked or cut off pass for a whole answer.
func (c *call) judge(ctx context.Context, reply *port.Reply, r port.Request, err error) (result string, failure *port.Failure) {
	blank := strings.TrimSpace(reply.Message.Text) == ""
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return timedOut, &port.Failure{Reason: fmt.Sprintf("it took longer than %s (models.timeout in towel.yaml)", c.Catalog.config.Timeout)}
	case err != nil && ctx.Err() != nil:
		return cancelled, &port.Failure{Kind: port.Permanent, Reason: "the call was cancelled"}
	case err != nil:
		failure = port.FailureOf(err)
		return [...]string{port.Passing: failed, port.RateLimited: rateLimited, port.Permanent: failed, port.TooLong: tooLong}[failure.Kind], failure
	case reply.Finish == port.Blocked:
		return blocked, &port.Failure{Kind: port.Permanent, Reason: "the provider blocked the request or the reply; other wording may pass"}
	case reply.Finish == port.CutOff && c.converses && !blank && reply.Message.Calls == nil:
		reply.Message.Text += cutOffNote
		return cutOff, nil
	case reply.Finish == port.CutOff:
		return cutOff, &port.Failure{Kind: port.Permanent, Reason: fmt.Sprintf("its reply was cut off at %d tokens; ask for less, or raise maxTokens", r.MaxTokens)}
	case blank && (reply.Message.Calls == nil || r.ForbidTools):
		return empty, &port.Failure{Reason: "its reply was empty"}
	case r.ForbidTools:
		// Some servers ignore the ban, and a loop at its cap would never end.
		reply.Message.Calls, reply.Message.Opaque = nil, nil
	}
	return answered, nil
}

func explain(model Model, failure *port.Failure, attempts int) string {
	text := fmt.Sprintf("The model %s gave no answer", model)
	if attempts > 1 {
		text += fmt.Sprintf(" in %d attempts", attempts)
	}
	switch text += ": " + failure.Reason + "."; {
	case failure.RetryAfter >= time.Second:
		text += fmt.Sprintf(" It asks to wait %s.", failure.RetryAfter.Round(time.Second))
	case failure.Kind == port.Passing || failure.Kind == port.RateLimited:
		text += " That often passes in a few minutes."
	}
	return markdown.Escape(text)
}
