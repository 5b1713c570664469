package crashtest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"

	"towel/bot/port"
)

// The marks of two cards that are not simply approved.
const (
	unknownOutcome = "Did it take effect?"
	leftOpen       = "Leave this open"
)

// outcome is what came of a scenario.
type outcome struct {
	thread                                       []string
	boundaries, deploys, modelCalls, interrupted int
}

// mention is the nth thing that the requester says in a thread.
func mention(thread string, n int, text string) port.Inbound {
	id := thread
	if n > 0 {
		id += "/" + strconv.Itoa(n)
	}
	return port.Inbound{
		Key: id, MessageID: id, UserID: "requester", Text: text, Mentioned: true,
		Place: port.Place{Platform: "chat", Channel: "channel", Thread: thread},
	}
}

// play says each of a scenario's lines when the one before has had its answer.
// At the end, all are delivered a second time.
func (w *world) play(lines []string) outcome {
	var inputs []port.Inbound
	answered := map[string]bool{}
	for n, line := range lines {
		in := mention("thread", n, line)
		if command, isSlash := strings.CutPrefix(line, "/towel "); isSlash {
			in.Slash, in.Text, in.MessageID, in.Place.Thread = true, command, "", ""
		}
		inputs = append(inputs, in)
		w.deliver(in)
		w.await("the answer to "+line, func() bool {
			for _, m := range w.shown() {
				if m.Tone.Asks() && !answered[m.id] {
					answered[m.id] = true
					w.answer(m)
				}
			}
			return len(w.endings()) > n
		})
	}
	for _, in := range inputs {
		w.deliver(in)
	}
	w.awaitRest()

	w.mu.Lock()
	defer w.mu.Unlock()
	return outcome{describe(w.messages), len(w.trail), w.deploys, w.modelCalls, w.interrupted}
}

func (w *world) endings() []posted {
	return slices.DeleteFunc(w.shown(), func(m posted) bool { return m.Ending == nil })
}

// answer approves a card, between two refusals that must not count: a stranger's
// and a late one. Asked whether a tool ran, it tells the truth.
func (w *world) answer(card posted) {
	click := func(user string, b port.Button) {
		w.deliver(port.Inbound{UserID: user, Button: b.ID, Place: port.Place{Platform: "chat", Channel: "channel", Thread: card.thread}})
	}
	w.mu.Lock()
	deployed := w.deploys > 0
	w.mu.Unlock()
	switch {
	case strings.Contains(card.Title, leftOpen):
	case !strings.Contains(card.Title, unknownOutcome):
		click("stranger", card.Buttons[1])
		click("requester", card.Buttons[0])
		click("requester", card.Buttons[1])
	case deployed:
		click("requester", card.Choices[0])
	default:
		click("requester", card.Choices[1])
	}
}

// describe leaves out what a crash or a slow machine may rightly add: a settled
// card about a tool's outcome, and one progress message.
func describe(messages []posted) (thread []string) {
	progressed := map[string]bool{}
	for _, m := range messages {
		open := len(m.Buttons)+len(m.Choices) > 0
		if isProgress := strings.Contains(m.key, "-p"); isProgress && !open && !progressed[m.key] {
			progressed[m.key] = true
		} else if open || !strings.Contains(m.Title, unknownOutcome) {
			thread = append(thread, fmt.Sprintf("%s %v %q %q open=%t", m.Tone, m.As, m.Title, m.Text, open))
		}
	}
	return thread
}

// requireSame checks the promises against an undisturbed run.
func (w *world) requireSame(want, got outcome) {
	require.ElementsMatch(w.t, want.thread, got.thread, "each input takes effect once, each message appears once, each card is decided once")
	require.Equal(w.t, want.thread[len(want.thread)-1], got.thread[len(got.thread)-1], "the result comes last")
	require.Equal(w.t, want.deploys, got.deploys, "a tool with side effects runs once")
	require.LessOrEqual(w.t, got.modelCalls, want.modelCalls+got.interrupted, "only calls in flight are repeated")
}
