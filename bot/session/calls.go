package session

import (
	"slices"
	"time"

	"towel/engines"
)

// Call is a model call that has ended, with its retries and fallbacks.
type Call struct {
	Ended time.Time     `json:"ended"`
	Took  time.Duration `json:"took,omitempty"`
	Model string        `json:"model,omitempty"` // provider:name
	Spent Spend         `json:"spent,omitzero"`
	// Prompt, if set, replaced the engine's.
	Prompt   string            `json:"prompt,omitempty"`
	Messages []engines.Message `json:"messages,omitempty"`
	// Reply is nil if there was none, and then Failure says why.
	Reply   *engines.Message `json:"reply,omitempty"`
	Failure string           `json:"failure,omitempty"`
}

// loggedCall leaves out of a Call whatever the process's Log has.
type loggedCall struct {
	Call
	// Context is what was sent ahead of Messages.
	Context span `json:"context"`
	// ReplyAt is the reply's position in the Log, from 1.
	ReplyAt int `json:"replyAt,omitempty"`
}

// span is the part of a Log from one index up to another.
type span [2]int

func (s *Session) logCall(w *Work, outcome Outcome) {
	call := Call{
		Ended: s.Now, Took: outcome.Took, Model: outcome.Model, Spent: outcome.Spent,
		Prompt: w.Model.Prompt, Messages: w.Model.Messages,
	}
	switch e := outcome.Event.(type) {
	case engines.ModelReplied:
		call.Reply = &e.Message
	case engines.ModelFailed:
		call.Failure = e.Reason
	}
	p := s.Process(w.Process)
	p.Calls.Tail = append(p.Calls.Tail, loggedCall{Call: call, Context: w.Context})
	s.TouchProcess(p)
}

// shareReplies lets calls point to their replies among messages that the Log is about to get.
func (p *Process) shareReplies(messages []engines.Message) {
	for i := range p.Calls.Tail {
		call := &p.Calls.Tail[i]
		if reply := call.Reply; reply != nil {
			at := slices.IndexFunc(messages, func(m engines.Message) bool {
				return m.Role == reply.Role && m.Text == reply.Text && slices.Equal(m.Calls, reply.Calls)
			})
			if at >= 0 {
				call.Reply, call.ReplyAt = nil, p.Log.Len()+at+1
			}
		}
	}
}

func sizeOfCalls(calls []loggedCall) (size int) {
	const perCall = 256
	for _, call := range calls {
		size += perCall + len(call.Prompt) + Size(call.Messages) + len(call.Failure)
		if call.Reply != nil {
			size += Size([]engines.Message{*call.Reply})
		}
	}
	return size
}

// CallsOf returns the model calls of a process, oldest first, each with all
// that it sent. Those of a conversation share their messages.
func (s *Session) CallsOf(p *Process) (calls []Call) {
	log := p.Log.since(s, historyName(p.ID), 0)
	for _, logged := range p.Calls.since(s, callsName(p.ID), 0) {
		call := logged.Call
		call.Messages = append(slices.Clip(log[logged.Context[0]:logged.Context[1]]), call.Messages...)
		if logged.ReplyAt > 0 {
			call.Reply = &log[logged.ReplyAt-1]
		}
		calls = append(calls, call)
	}
	return calls
}
