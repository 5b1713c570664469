package session

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"towel/bot/port"
	"towel/engines"
	"towel/internal/diag"
	"towel/recipes"
)

// Bounds on how much of a thread a process is given at once.
const (
	ContextMessages = 100
	contextBytes    = 100 << 10
)

// mostUnprompted keeps a host from starting run after run with nobody watching.
const mostUnprompted = 5

const (
	transcriptName = "transcript"
	defaultHost    = "arthur"
)

// Thread is the conversation: what has been said, and who answers.
type Thread struct {
	// Transcript holds people's messages, the host's answers and runs' results.
	Transcript Log[engines.Message] `json:"transcript"`
	// Grown is when it last did.
	Grown time.Time `json:"grown,omitzero"`

	// HostRecipe answers messages in place of Arthur; Host is its process, once it has one.
	HostRecipe string `json:"hostRecipe,omitempty"`
	Host       string `json:"host,omitempty"`
	// Heard is how much of the transcript the host has had.
	Heard int `json:"heard,omitempty"`
	// Asker is the last person whose message awaits the host's next turn.
	Asker *port.Person `json:"asker,omitempty"`

	// Following says which messages are for Towel. Opener is the one person
	// who is talking with it, and CaughtUp that earlier messages have been read.
	Following Following `json:"following,omitempty"`
	Opener    string    `json:"opener,omitempty"`
	CaughtUp  bool      `json:"caughtUp,omitempty"`
	// Prompted is the newest message that set Towel to work.
	Prompted string `json:"prompted,omitempty"`
	// Unprompted counts the turns that results have woken since a person spoke.
	Unprompted int `json:"unprompted,omitempty"`
}

// Following is how closely Towel follows a thread.
type Following string

// The ways of following.
const (
	MentionsOnly Following = ""
	OpenerOnly   Following = "opener" // until a second person writes
	Everyone     Following = "everyone"
	Muted        Following = "muted" // mentions only, even in a DM
)

// Hear adds to the transcript.
func (s *Session) Hear(messages ...engines.Message) {
	if t := &s.Thread; len(messages) > 0 {
		s.changed, t.Grown, t.Transcript.Tail = true, s.Now, append(t.Transcript.Tail, messages...)
	}
}

// Prompt gives the host a turn, on behalf of the person who spoke last.
func (s *Session) Prompt(asker port.Person) {
	s.changed, s.Thread.Asker, s.Thread.Unprompted = true, &asker, 0
}

// Transcript returns the newest part of the transcript between two indexes.
func (s *Session) Transcript(from, to int) []engines.Message {
	from = max(from, to-ContextMessages)
	messages := s.Thread.Transcript.since(s, transcriptName, from)[:to-from]
	for size := Size(messages); size > contextBytes && len(messages) > 1; messages = messages[1:] {
		size -= Size(messages[:1])
	}
	return messages
}

// contextFor returns the thread as a new process of a run may see it.
func (s *Session) contextFor(p *Process, run *Run) []engines.Message {
	if run.Heard == 0 {
		return nil
	}
	for _, each := range s.Lineage(p) {
		if !s.Settings(each).SeesThread() {
			return nil
		}
	}
	return asOverheard(s.Transcript(0, run.Heard))
}

// asOverheard makes the host's answers someone else's words.
func asOverheard(messages []engines.Message) []engines.Message {
	for i, m := range messages {
		if m.Role == engines.Assistant {
			messages[i].Role, messages[i].Speaker = engines.User, "Towel"
		}
	}
	return messages
}

// Settings returns the common params of a process.
func (s *Session) Settings(p *Process) recipes.Settings {
	return recipes.SettingsOf(s.open(p).spec.Params, new(diag.List)) // checked when it was started
}

// OpenChat makes a recipe the thread's host, and lets it speak first.
func (s *Session) OpenChat(r Request) *Refusal {
	p, refusal := s.spawn(r, nil)
	if refusal != nil {
		return refusal
	}
	s.Thread.HostRecipe, s.Thread.Host, s.Thread.Heard = r.Recipe, p.ID, 0
	run := s.newRun(p, r.Requester)
	run.Turn = true
	if o := s.open(p); o.engine.Converses || o.spec.Goal() != "" {
		s.Thread.Heard = s.Thread.Transcript.Len()
		s.begin(run)
		s.Tell(p, engines.Started{Context: s.contextFor(p, run)})
	} else {
		p.Result, p.Ended = &engines.Result{Outcome: engines.Done}, run
	}
	return nil
}

// takeTurn gives the host all that was said since its last turn, once that is over.
func (s *Session) takeTurn() {
	t := &s.Thread
	if t.Asker == nil || slices.ContainsFunc(s.Runs, func(r *Run) bool { return r.Turn }) {
		return
	}
	asker, unheard := *t.Asker, s.Transcript(t.Heard, t.Transcript.Len())
	s.changed, t.Asker, t.Heard = true, nil, t.Transcript.Len()

	request := Request{Recipe: cmp.Or(t.HostRecipe, defaultHost), Caller: recipes.Person, Requester: asker}
	var host *Process
	if t.Host != "" {
		host = s.Process(t.Host)
		request.Params = host.Params
	}
	if host != nil && s.open(host).engine.Converses {
		unheard = slices.DeleteFunc(unheard, func(m engines.Message) bool { return m.Role == engines.Assistant })
		s.beginTurn(host, asker, engines.Input{Messages: unheard})
		return
	}
	last := len(unheard) - 1
	if host != nil && last >= 0 {
		request.Params = withGoal(request.Params, unheard[last].Text)
	}
	fresh, refusal := s.spawn(request, nil)
	if refusal != nil {
		s.Post(s.env.Presenter.Refused(refusal))
		return
	}
	if t.Host = fresh.ID; s.open(fresh).engine.Converses {
		s.beginTurn(fresh, asker, engines.Input{Messages: asOverheard(unheard)})
	} else {
		s.beginTurn(fresh, asker, engines.Started{Context: asOverheard(s.Transcript(0, t.Heard))})
	}
}

func (s *Session) beginTurn(host *Process, asker port.Person, event engines.Event) {
	host.Ended = s.newRun(host, asker)
	host.Ended.Turn = true
	s.revive(host)
	s.Tell(host, event)
}

func withGoal(params map[string]any, goal string) map[string]any {
	all := make(map[string]any, len(params)+1)
	maps.Copy(all, params)
	if goal != "" {
		all["goal"] = goal
	}
	return all
}

// recordResult puts the end of a run in the transcript, as it stands.
func (s *Session) recordResult(run *Run, result engines.Result) {
	switch {
	case run.Turn && result.Outcome == engines.Done:
		s.Hear(engines.Message{Role: engines.Assistant, Text: result.Text})
	case !run.Turn:
		speaker := fmt.Sprintf("run %s of %s, %s; not a person", run.ID, run.Recipe, result.Outcome)
		s.Hear(engines.Message{Role: engines.User, Speaker: speaker, Text: result.Text})
		if t := &s.Thread; run.WakesHost && result.Outcome != engines.Stopped && t.Asker == nil && t.Unprompted < mostUnprompted {
			t.Asker, t.Unprompted = &run.Requester, t.Unprompted+1
		}
	}
}
