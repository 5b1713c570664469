package zaphod

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"towel/engines"
	"towel/internal/markdown"
	"towel/internal/prose"
	"towel/recipes"
)

const (
	headKey    = "head/"
	timeoutKey = "timeout/"
)

// head is a seat and what has become of it.
type head struct {
	*seat `json:"-"`
	ID    string `json:"name"`
	// Guest is the seat of a head that was added by command.
	Guest  *guest     `json:"guest,omitempty"`
	Status headStatus `json:"status,omitempty"`
	// Child is its process. Interrupted says that this has its task for the
	// round and has yet to finish it.
	Child       string `json:"child,omitempty"`
	Interrupted bool   `json:"interrupted,omitempty"`
	// Replies are those that are still needed, oldest first; Count is all.
	Replies  []reply `json:"replies,omitempty"`
	Count    int     `json:"count,omitempty"`
	Failure  string  `json:"failure,omitempty"` // Markdown
	FailedIn int     `json:"failedIn,omitempty"`
}

type reply struct {
	Round int    `json:"round"`
	Text  string `json:"text"`
}

// headStatus is where a head stands in the current round.
type headStatus string

const (
	pending  headStatus = "pending"
	running  headStatus = "running"
	answered headStatus = "done"
	skipped  headStatus = "skipped" // not waited for
	failed   headStatus = "failed"  // out until the next question
)

func (h *head) replyIn(round int) string {
	if i := slices.IndexFunc(h.Replies, func(r reply) bool { return r.Round == round }); i >= 0 {
		return h.Replies[i].Text
	}
	return ""
}

func (h *head) latest() string {
	if len(h.Replies) == 0 {
		return ""
	}
	return h.Replies[len(h.Replies)-1].Text
}

// clear forgets the question at hand, and keeps the process.
func (h *head) clear() {
	*h = head{seat: h.seat, ID: h.ID, Guest: h.Guest, Child: h.Child, Status: pending}
}

// ask sets a head to work on the current round.
func (s *sitting) ask(h *head) {
	key := headKey + h.ID
	remembers := h.isWorker(s.process.Library)
	if !remembers && !h.Interrupted {
		h.Child = ""
	}
	switch task := s.taskFor(h, remembers); {
	case h.Interrupted:
		s.do(engines.RetryChild{Key: key, Child: h.Child})
	case h.Child != "":
		s.do(engines.Steer{Key: key, Child: h.Child, Messages: []engines.Message{task}})
	default:
		params, _ := h.params().Value().(map[string]any)
		s.do(engines.Start{Key: key, Recipe: h.Recipe.Value, Goal: task.Text, Params: params, Origin: s.originFor(h), Context: s.contextFor(task)})
	}
	h.Status, h.Interrupted = running, false
	if timeout := s.timeoutOf(h); timeout > 0 {
		s.do(engines.SetTimer{Key: timeoutKey + h.ID, At: s.process.Now.Add(timeout)})
	}
}

// taskFor leaves out what the head's process already knows.
func (s *sitting) taskFor(h *head, isWorker bool) engines.Message {
	task := engines.Message{Role: engines.User}
	if h.Child == "" || s.Round == 1 {
		task.Text, task.Files = s.question(), s.Files
		if h.Persona.Value != "" {
			task.Text += fmt.Sprintf("\n\n[Your role: %s]\n%s", h.Title, h.Persona.Value)
		}
		if own := h.latest(); own != "" {
			task.Text = prose.Paragraphs(task.Text, quote("Your last answer", own))
		}
	}
	if s.quotesNoModel(h) {
		task.From = s.Asker
	}
	task.Text = prose.Paragraphs(task.Text, s.pattern().brief(s, h))
	// A head whose answer may become the result is brief only on request.
	makesResult := s.Pattern == branchAndVote || h == s.generator()
	if words := s.HeadWords; isWorker && words.Value > 0 && (words.Set || !makesResult) {
		task.Text = prose.Paragraphs(task.Text, fmt.Sprintf("Use at most %d words.", words.Value))
	}
	return task
}

func (s *sitting) quotesNoModel(h *head) bool { return s.Round == 1 && !s.isCritic(h) }

// originFor names the least trusted of those who had a hand in a head's task.
func (s *sitting) originFor(h *head) recipes.Origin {
	seated, asked := s.process.OriginOf("heads"), s.process.OriginOf("goal")
	switch {
	case !s.quotesNoModel(h), seated == recipes.Model, s.Question != "" && s.Asker == "":
		return recipes.Model
	case s.Question != "", asked.Trusted() && (h.Guest != nil || !seated.Trusted()):
		return recipes.Person
	}
	return asked
}

// contextFor returns what a new process should know ahead of its task.
func (s *sitting) contextFor(task engines.Message) []engines.Message {
	context := slices.Clip(s.thread)
	if previous := s.previousConclusion(); previous != "" {
		context = append(context, engines.UserText(previous))
	}
	if len(task.Files) > 0 {
		context = append(context, engines.Message{Role: engines.User, Text: "These files come with the question.", Files: task.Files})
	}
	return context
}

func (s *sitting) timeoutOf(h *head) time.Duration {
	seconds := s.HeadTimeoutSeconds
	if h.TimeoutSeconds.Set {
		seconds = h.TimeoutSeconds
	}
	return time.Duration(seconds.Value) * time.Second
}

// dismiss stops waiting for a head.
func (s *sitting) dismiss(h *head) {
	if h.Status == running {
		s.do(engines.Cancel{Key: headKey + h.ID}, engines.Cancel{Key: timeoutKey + h.ID})
	}
}

func (s *sitting) headEnded(h *head, e engines.ChildEnded) {
	if s.timeoutOf(h) > 0 {
		s.do(engines.Cancel{Key: timeoutKey + h.ID})
	}
	h.Child = e.Child
	text := strings.TrimSpace(e.Text)
	if e.Outcome != engines.Done || text == "" {
		s.fail(h, cmp.Or(text, "It ended with nothing to say."))
		h.Interrupted = e.Outcome == engines.Failed && e.Child != ""
		return
	}
	h.Status, h.Replies, h.Count = answered, append(h.Replies, reply{s.Round, text}), h.Count+1
	s.do(engines.Say{Text: text, As: &engines.Persona{Name: h.Title, Icon: h.Icon.Value}})
}

func (s *sitting) timedOut(h *head) {
	s.dismiss(h)
	h.Child = ""
	s.fail(h, fmt.Sprintf("It took longer than %s.", s.timeoutOf(h)))
}

func (s *sitting) fail(h *head, reason string) {
	h.Status, h.Failure, h.FailedIn = failed, opening(reason), s.Round
	s.note("%s gave no answer. %s", markdown.Escape(h.Title), reason)
}
