package terminal

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"towel/adapters/local"
	"towel/bot/port"
	"towel/engines"
	"towel/internal/markdown"
)

// stopTime is how long an interrupted run gets to end.
const stopTime = 30 * time.Second

// BadInputError is a command that was refused, or an answer that fits no button.
type BadInputError string

func (e BadInputError) Error() string { return string(e) }

// conversation is the person's side of the thread.
type conversation struct {
	*Terminal
	bot    port.Bot
	atRest func(context.Context) error
	// answers are taken before anything is read.
	answers []string
	// actingAs is whom //as has named.
	actingAs string
}

// Chat talks to a bot until input ends. It reads a line whenever atRest returns,
// which must be when no work is in flight. If ctx ends, it stops that work; so
// the bot must outlive ctx.
func (t *Terminal) Chat(ctx context.Context, bot port.Bot, atRest func(context.Context) error) error {
	c := &conversation{Terminal: t, bot: bot, atRest: atRest}
	if t.screen.live {
		t.note("Talk to Arthur, or try //council QUESTION. //help lists the commands, and Ctrl-D leaves.")
	}
	for {
		if err := atRest(ctx); ctx.Err() != nil {
			return c.stop(ctx)
		} else if err != nil {
			return err
		}
		if err := c.takeLine(ctx); errors.Is(err, io.EOF) || ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (c *conversation) takeLine(ctx context.Context) error {
	// A line is for the question that was open when it was begun, so that a "yes"
	// cannot land on a card that took another's place meanwhile.
	q, prompt := c.asked()
	line, err := c.readLine(ctx, prompt)
	if err != nil || line == "" || c.switchPerson(line) {
		return err
	}
	if q == nil {
		q, _ = c.asked()
	}
	if q != nil && !strings.HasPrefix(line, "//") {
		if matched, err := c.answer(ctx, q, line); matched {
			return err
		}
	}
	c.dismiss(q)
	return c.send(ctx, port.Inbound{MessageID: rand.Text(), Text: line}, "")
}

// Run sends a command, such as "run NAME GOAL", and returns the message that ends
// its run. All else is shown on Err. Cards take the given answers in order, and
// then ask on In. If ctx ends, Run stops the run; so the bot must outlive ctx.
func (t *Terminal) Run(ctx context.Context, bot port.Bot, atRest func(context.Context) error, command string, answers []string) (port.Message, error) {
	t.mu.Lock()
	t.screen, t.resultApart = newScreen(t.options.Err), true
	t.mu.Unlock()
	c := &conversation{Terminal: t, bot: bot, atRest: atRest, answers: answers}
	// Not by send, since a script is better served by a refusal than by a form.
	err := bot.Receive(ctx, c.stamp(port.Inbound{Slash: true, Text: command}))
	for err == nil && !c.ended() {
		err = c.advance(ctx)
	}
	if ctx.Err() != nil && !c.ended() {
		err = errors.Join(c.stop(ctx), errors.New("the run was interrupted"))
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ending != nil {
		return *t.ending, nil
	}
	return port.Message{}, err
}

func (c *conversation) ended() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.ending != nil
}

// advance waits for the run to need something, and supplies it.
func (c *conversation) advance(ctx context.Context) error {
	if err := c.atRest(ctx); err != nil {
		return err
	}
	// What changed until now is taken into account below.
	select {
	case <-c.changed:
	default:
	}
	c.mu.Lock()
	refusal := c.whisper
	c.mu.Unlock()
	switch q, prompt := c.asked(); {
	case c.ended():
		return nil
	case q != nil:
		return c.settle(ctx, q, prompt)
	case refusal != "":
		return BadInputError(inert(markdown.PlainText(refusal)))
	}
	select {
	case <-c.changed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// settle answers a card of a run, unless it times out first.
func (c *conversation) settle(ctx context.Context, q *question, prompt string) error {
	asking, cancel := context.WithCancel(ctx)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		select {
		case <-c.changed:
			cancel()
		case <-asking.Done():
		}
	}()
	given := len(c.answers) > 0
	line, err := c.next(asking, prompt)
	cancel()
	<-watched
	matched := err == nil && c.switchPerson(line)
	if err == nil && !matched {
		matched, err = c.answer(ctx, q, line)
	}
	switch {
	case errors.Is(err, io.EOF):
		return fmt.Errorf("nobody answered %q; give --answer with one of %s", q.title, q.labels())
	case errors.Is(err, context.Canceled):
		return ctx.Err()
	case err != nil || matched:
		return err
	case given:
		return BadInputError(fmt.Sprintf("%q is no answer to %q; choose from %s", line, q.title, q.labels()))
	}
	c.note("Choose from " + q.labels() + ".")
	return nil
}

func (c *conversation) next(ctx context.Context, prompt string) (string, error) {
	if len(c.answers) == 0 {
		return c.readLine(ctx, prompt)
	}
	answer := c.answers[0]
	c.answers = c.answers[1:]
	return answer, nil
}

// asked returns the oldest open question, if there is one, and the prompt for a line.
func (c *conversation) asked() (*question, string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch len(c.questions) {
	case 0:
		return nil, "> "
	case 1:
		return c.questions[0], "? "
	}
	return c.questions[0], c.questions[0].title + " ? "
}

func (c *conversation) answer(ctx context.Context, q *question, line string) (matched bool, err error) {
	button, words, matched := q.match(line)
	if !matched {
		return false, nil
	}
	c.dismiss(q)
	return true, c.send(ctx, port.Inbound{Button: button.ID}, words)
}

// dismiss drops a question that only the very next line could answer.
func (c *conversation) dismiss(q *question) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if q != nil && !q.card {
		c.forget(q.subject)
	}
}

// send asks for the fields of any form that the input opens, unless words fill it.
func (c *conversation) send(ctx context.Context, in port.Inbound, words string) error {
	if form := c.bot.Form(ctx, c.stamp(in)); form != nil {
		in = port.Inbound{Button: form.ID, Values: map[string]string{}}
		for _, field := range form.Fields {
			value, err := c.fill(ctx, field, words)
			if err != nil {
				return err
			}
			in.Values[field.Name] = value
		}
	}
	return c.bot.Receive(ctx, c.stamp(in))
}

func (c *conversation) fill(ctx context.Context, field port.Field, words string) (string, error) {
	if words != "" {
		return words, nil
	}
	about := []string{field.Label, field.Hint, strings.Join(field.Options, ", ")}
	c.note(strings.Join(slices.DeleteFunc(about, func(part string) bool { return part == "" }), " · "))
	for {
		if value, err := c.next(ctx, "? "); err != nil || value != "" || field.Optional {
			return value, err
		}
	}
}

// switchPerson carries out //as NAME, with which one person can try a quorum.
func (c *conversation) switchPerson(line string) bool {
	id, note, is := local.Switch(line)
	if !is || !c.options.Demo {
		return false
	}
	c.actingAs = id
	c.note(note)
	return true
}

func (c *conversation) stamp(in port.Inbound) port.Inbound {
	in.Key, in.Place, in.UserID = rand.Text(), c.place, cmp.Or(c.actingAs, local.Operator)
	return in
}

// stop ends the work in flight, now that ctx has ended.
func (c *conversation) stop(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTime)
	defer cancel()
	if err := c.bot.Receive(ctx, c.stamp(port.Inbound{Slash: true, Text: "stop"})); err != nil {
		return err
	}
	return c.atRest(ctx)
}

func (t *Terminal) note(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.screen.print(paint(t.screen.style.faint, text))
}

// PrintResult writes what Run returned on Out: styled for a terminal, and else
// as the Markdown that it is or, for a failure, as plain text.
func (t *Terminal) PrintResult(m port.Message) error {
	text := inert(strings.ReplaceAll(m.Text, "\r\n", "\n"))
	if out := newScreen(t.options.Out); out.live {
		text = out.style.Render(m.Text)
	} else if m.Ending != nil && m.Ending.Outcome == engines.Failed {
		text = inert(markdown.PlainText(m.Text))
	}
	_, err := fmt.Fprintln(t.options.Out, text)
	return err
}
