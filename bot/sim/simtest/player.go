package simtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"towel/bot/cards"
	"towel/bot/port"
	"towel/bot/present"
	"towel/bot/session"
	"towel/bot/sim"
	"towel/engines"
	"towel/recipes"
)

type player struct {
	*testing.T
	*sim.Sim
	out       strings.Builder
	posted    int
	announced map[int]bool
}

func (p *player) do(verb, rest string) {
	first, text := cut(rest)
	actor := sim.Requester.Actor()
	switch verb {
	case "run":
		p.start(first, text)
	case "thread":
		p.NewThread()
	case "chat":
		p.step(func(s *session.Session) {
			require.Nil(p, s.OpenChat(session.Request{Recipe: first, Caller: recipes.Person, Requester: sim.Requester}))
		})
	case "say", "note":
		p.step(func(s *session.Session) {
			if s.Hear(engines.Message{Role: engines.User, Speaker: first, Text: text}); verb == "say" {
				s.Thread.Asker = &port.Person{ID: first, Name: first}
			}
		})
	case "reply", "crowded", "costly", "calls", "fail", "toolong", "result":
		p.perform(verb, p.call(first), text)
	case "answer":
		value, reason, _ := strings.Cut(rest, " -- ")
		p.answer(engines.Answer{Outcome: engines.Decided, Value: value, Reason: reason, By: actor})
	case "type":
		p.step(func(s *session.Session) {
			_, refusal := cards.Typed(s, port.Inbound{Text: text, StoredAt: s.Now}, port.Person{ID: first, Name: first})
			if refusal != "" {
				p.print("refused", refusal)
			}
		})
	case "unsure":
		p.answer(engines.Answer{Outcome: engines.InsufficientInfo, Reason: rest, By: actor})
	case "undecidable":
		p.answer(engines.Answer{Outcome: engines.Undecidable, Reason: rest, By: actor})
	case "wait":
		duration, err := time.ParseDuration(rest)
		require.NoError(p, err)
		require.NoError(p, p.Wait(duration))
	case "stop":
		p.step(func(s *session.Session) { s.Stop(p.Sim.Run(), actor) })
	case "resume":
		p.step(func(s *session.Session) { s.Resume(p.Sim.Run(), actor) })
	case "retry":
		p.step(func(s *session.Session) { s.Retry(p.Sim.Run(), actor) })
	case "crash":
		p.announced = nil
		p.step((*session.Session).Recover)
	case "command", "peek":
		p.step(func(s *session.Session) {
			s.Tell(s.Process(p.Sim.Run().Root()), engines.Command{Text: rest, By: actor, MayControl: verb == "command"})
		})
	case "press":
		p.press(rest)
	case "prompt", "system":
		p.showRequest(p.call(first), verb == "system")
	case "progress":
		for _, step := range p.Session().Progress(p.Sim.Run()).Steps {
			p.print(fmt.Sprintf("%s[%s] %s", strings.Repeat("  ", step.Depth), step.Status, step.Label), step.Note)
		}
	default:
		p.Fatalf("unknown command %q", verb)
	}
}

func (p *player) step(change func(*session.Session)) { require.NoError(p, p.Do(change)) }

func (p *player) press(written string) {
	label, text, _ := strings.Cut(written, " -- ")
	for _, item := range slices.Backward(p.Posted) {
		for _, button := range item.Message.Buttons {
			if button.Label == label && item.Message.Ending != nil {
				_, action := present.SplitButtonID(button.ID)
				command, _ := present.CommandOf(action)
				p.do("command", command+" "+text)
				return
			}
		}
	}
	p.Fatalf("no button %q after:\n%s", label, p.out.String())
}

func (p *player) start(recipe, text string) {
	params := map[string]any{}
	if strings.HasPrefix(text, "{") {
		decoder := json.NewDecoder(strings.NewReader(text))
		require.NoError(p, decoder.Decode(&params))
		text = strings.TrimSpace(text[decoder.InputOffset():])
	}
	if text != "" {
		params["goal"] = text
	}
	err := p.Start(recipe, params)
	if refusal, ok := errors.AsType[*session.Refusal](err); ok {
		p.print("refused", refusal.Reason)
		return
	}
	require.NoError(p, err)
}

func (p *player) call(label string) *session.Work {
	for _, w := range p.Calls() {
		if label == "*" || strings.HasPrefix(p.Label(w), label) {
			return w
		}
	}
	p.Fatalf("no call %q is in flight after:\n%s", label, p.out.String())
	return nil
}

func (p *player) perform(verb string, w *session.Work, text string) {
	reply := engines.ModelReplied{Key: w.Key, Message: engines.Message{Role: engines.Assistant, Text: text}, Crowded: verb == "crowded"}
	var (
		event engines.Event = reply
		spent session.Spend
	)
	switch {
	case w.Tool != nil:
		returned := engines.ToolReturned{Key: w.Key, Text: text}
		if json.Valid([]byte(text)) {
			returned.Data = []byte(text)
		}
		if verb == "fail" {
			returned.Failure = engines.ToolFailed
		}
		event = returned
	case verb == "fail", verb == "toolong":
		event = engines.ModelFailed{Key: w.Key, Reason: text, TooLong: verb == "toolong"}
	case verb == "costly":
		spent = session.Spend{USD: 1, Tokens: 1000}
	case verb == "calls":
		reply.Message.Text = ""
		for i, call := range strings.Split(text, " | ") {
			name, args := cut(call)
			reply.Message.Calls = append(reply.Message.Calls, engines.ToolCall{ID: fmt.Sprint("call", i), Name: name, Args: args})
		}
		event = reply
	}
	require.NoError(p, p.Perform(w, event, spent))
}

func (p *player) answer(answer engines.Answer) {
	open := p.Session().Cards()
	require.NotEmpty(p, open, "no card is open after:\n%s", p.out.String())
	p.step(func(s *session.Session) { s.Decide(open[0], answer) })
}

func (p *player) showRequest(w *session.Work, system bool) {
	request, err := p.Request(w)
	require.NoError(p, err)
	if system {
		p.print("system", request.System)
		return
	}
	for _, m := range request.Messages {
		for _, call := range m.Calls {
			m.Text += fmt.Sprintf("%s(%s)", call.Name, call.Args)
		}
		p.print(string(m.Role), m.Text)
	}
}

// report prints what the thread has been sent, and the calls that have started.
func (p *player) report() {
	for _, item := range p.Posted[p.posted:] {
		p.showItem(item)
	}
	p.posted = len(p.Posted)
	announced := map[int]bool{}
	for _, w := range p.Calls() {
		switch announced[w.ID] = true; {
		case p.announced[w.ID]:
		case w.Model != nil:
			p.print("model "+p.Label(w), "")
		default:
			p.print("tool "+p.Label(w), w.Tool.Tool+" "+w.Tool.Args)
		}
	}
	p.announced = announced
}

func (p *player) showItem(item session.Item) {
	m := item.Message
	content := strings.TrimSpace(m.Title + "\n" + m.Text)
	switch {
	case item.Kind == session.Revise && !item.Keep && m.Tone != port.Aside:
		verdict, _, _ := strings.Cut(m.Footer, " · ")
		p.print("settled", verdict)
	case item.Kind != session.Publish:
	case m.Ending != nil:
		for _, button := range m.Buttons {
			content += "\n[" + button.Label + "]"
		}
		const longestData = 1000
		if p.print(string(m.Ending.Outcome), content); m.Ending.Data != nil && len(m.Ending.Data) <= longestData {
			p.print("data", string(m.Ending.Data))
		}
	case m.Tone.Asks():
		for _, choice := range m.Choices {
			content += "\n( ) " + choice.Label
		}
		p.print(map[port.Tone]string{port.Question: "card", port.Urgent: "critical card"}[m.Tone], content)
	case m.As != nil:
		p.print(m.As.Name+" says", content)
	case m.File != nil:
		p.print("file "+m.File.Name, m.File.Text)
	default:
		p.print("post", content)
	}
}

func (p *player) print(what, text string) {
	if text != "" {
		what += ": " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  | ")
	}
	for line := range strings.Lines(what) {
		p.out.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
}
