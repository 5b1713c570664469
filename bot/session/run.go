package session

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"towel/bot/port"
	"towel/engines"
	"towel/internal/codec"
	"towel/store"
)

const recentRuns = 10

// Run is a tree of processes that one person asked for. All of it acts with
// that person's rights, and spends from one budget.
type Run struct {
	ID        string      `json:"id"`
	Recipe    string      `json:"recipe"`
	Goal      string      `json:"goal,omitempty"` // its opening
	Requester port.Person `json:"requester"`
	Started   time.Time   `json:"started"`
	// OnBehalfOf is the person behind a requester that is a program, and StandIns
	// those who take its place on cards and in controlling the run.
	OnBehalfOf string   `json:"onBehalfOf,omitempty"`
	StandIns   []string `json:"standIns,omitempty"`
	// Quiet runs show no progress, and have a last message only if they fail.
	Quiet bool `json:"quiet,omitempty"`
	// Turn marks one answer of the thread's host, which is a run in all but name.
	Turn bool `json:"turn,omitempty"`
	// WakesHost says that the host wants to go on from the result.
	WakesHost bool `json:"wakesHost,omitempty"`
	// Heard is the length of the thread's transcript when the run began.
	Heard int `json:"heard,omitempty"`

	Spent Spend `json:"spent,omitzero"`
	// Renewals counts how often its budget has been granted again.
	Renewals int `json:"renewals,omitempty"`
	// Offers are the documents that it wrote last, one more than are posted.
	Offers []port.Offer `json:"offers,omitempty"`
	Draft  string       `json:"draft,omitempty"`
	Listed bool         `json:"listed,omitempty"` // among its requester's open runs
	// Acted says that a tool with side effects has been let go.
	Acted     bool   `json:"acted,omitempty"`
	StoppedBy string `json:"stoppedBy,omitempty"`

	Outcome engines.Outcome `json:"outcome,omitempty"`
	Ended   time.Time       `json:"ended,omitzero"`

	stirred bool // its progress may have changed
}

// Root returns the id of the run's first process.
func (r *Run) Root() string {
	_, root, _ := strings.Cut(r.ID, "-")
	return root
}

const progressMark = "-p"

// progressKey differs between the turns of a host, which share one id.
func (r *Run) progressKey() string { return fmt.Sprint(r.ID, progressMark, r.Heard) }

// Listing is a run's entry in the lists that span sessions.
type Listing struct {
	Place port.Place `json:"place"`
	Run
}

// RunsScope holds a Listing of every run, in the order of their starts.
const RunsScope = "runs"

// OpenScope holds a record for each open run. Its value is the run's id.
const OpenScope = "open"

// OpenRunsOf selects a person's records in OpenScope.
func OpenRunsOf(platform, userID string) store.Range {
	return store.Range{Scope: OpenScope, Prefix: platform + "/" + userID + "/"}
}

func (s *Session) openKey(run *Run) store.Key {
	r := OpenRunsOf(s.Place.Platform, run.Requester.ID)
	return store.Key{Scope: r.Scope, Name: r.Prefix + run.ID}
}

// list makes a run findable by its requester. A turn is listed only if it asks.
func (s *Session) list(run *Run) {
	if !run.Listed {
		run.Listed = true
		s.putAt(s.openKey(run), []byte(run.ID))
	}
}

func (r *Run) listingKey() store.Key {
	return store.Key{Scope: RunsScope, Name: fmt.Sprintf("%013d/%s", r.Started.UnixMilli(), r.ID)}
}

func (s *Session) publish(run *Run) {
	if !run.Turn {
		s.putAt(run.listingKey(), codec.Encode(Listing{s.Place, *run}))
	}
}

func (s *Session) liveRun(id string) *Run {
	return find(s.Runs, func(r *Run) bool { return r.ID == id })
}

// Run returns a run of this session, open or ended, or nil.
func (s *Session) Run(id string) *Run {
	if run := s.liveRun(id); run != nil {
		return run
	}
	if root, ours := strings.CutPrefix(id, s.ID+"-"); ours {
		if p := s.Process(root); p != nil {
			return p.Ended
		}
	}
	return nil
}

// StartRun starts a recipe in the thread.
func (s *Session) StartRun(r Request) (*Run, *Refusal) {
	p, refusal := s.spawn(r, nil)
	if refusal != nil {
		return nil, refusal
	}
	run := s.newRun(p, r.Requester)
	run.OnBehalfOf, run.StandIns, run.Quiet = r.OnBehalfOf, r.StandIns, r.Builtin
	s.begin(run)
	s.Tell(p, engines.Started{Context: s.contextFor(p, run)})
	return run, nil
}

func (s *Session) newRun(root *Process, requester port.Person) *Run {
	spec := s.open(root).spec
	return &Run{
		ID: root.Run, Recipe: spec.Recipe.Name, Goal: fmt.Sprintf("%.200s", spec.Goal()),
		Requester: requester, Started: s.Now, Heard: s.Thread.Transcript.Len(),
	}
}

func (s *Session) begin(run *Run) {
	run.Outcome, run.Ended, run.StoppedBy, run.stirred = "", time.Time{}, "", true
	s.changed, s.Runs, s.Recent = true, append(s.Runs, run), without(s.Recent, run.ID)
	if s.publish(run); !run.Turn {
		s.list(run)
	}
}

// WorkOf returns all that a run is waiting for.
func (s *Session) WorkOf(run *Run) []*Work {
	return filter(s.Work, func(w *Work) bool { return w.Run == run.ID })
}

// review ends a run that is over, and refreshes the progress of one that has
// come to rest, since the session may be about to lose its owner.
func (s *Session) review(run *Run) {
	if !run.stirred {
		return
	}
	work := s.WorkOf(run)
	if len(work) == 0 && s.Process(run.Root()).Result != nil {
		s.end(run)
	} else if !slices.ContainsFunc(work, func(w *Work) bool { return w.Going }) {
		s.reviseProgress(run)
	}
	run.stirred = false
}

func (s *Session) end(run *Run) {
	root := s.Process(run.Root())
	result := *root.Result
	run.Outcome, run.Ended, root.Ended = result.Outcome, s.Now, run
	s.TouchProcess(root)
	s.Runs = without(s.Runs, run)
	s.addRecent(run)
	s.reviseProgress(run)
	s.postOffers(run)
	s.draft = run.Draft
	if !run.Quiet || result.Outcome == engines.Failed {
		s.enqueue(&Item{Message: s.env.Presenter.Ended(run, result), Requester: run.Contact()})
	}
	if s.Triggered != nil && s.Triggered.Run == run.ID {
		s.report(result)
	}
	if run.Listed {
		s.putAt(s.openKey(run), nil)
	}
	run.Listed, run.Offers, run.Draft = false, nil, ""
	s.publish(run)
	s.recordResult(run, result)
}

// addRecent forgets the progress message of the run that drops off the list. If
// that run is retried it gets a new one, and the head does not grow.
func (s *Session) addRecent(run *Run) {
	if s.Recent = append(s.Recent, run.ID); len(s.Recent) > recentRuns {
		maps.DeleteFunc(s.Postings, func(key string, _ Posting) bool { return strings.HasPrefix(key, s.Recent[0]+progressMark) })
		s.Recent = s.Recent[1:]
	}
}

// Stop ends a run, letting its processes clean up. Stopping it a second time
// withdraws whatever that is asking of people, but never cuts an undo off.
func (s *Session) Stop(run *Run, by engines.Actor) {
	root := s.Process(run.Root())
	if root.Stopping != nil {
		s.cancelAll(root, by)
		s.carryOn(root)
	}
	run.StoppedBy, run.stirred = by.Name, true
	s.stop(root, by)
}

// Retry continues a run that failed or was stopped.
func (s *Session) Retry(run *Run, by engines.Actor) { s.Continue(run, engines.Retry{By: by}) }

// Continue reopens a run that has ended, with an event for its root.
func (s *Session) Continue(run *Run, event engines.Event) {
	root := s.Process(run.Root())
	s.revive(root)
	s.Tell(root, event)
}

// AllRuns returns the open runs and those that ended last, newest first.
func (s *Session) AllRuns() []*Run {
	var runs []*Run
	for _, id := range s.Recent {
		runs = append(runs, s.Run(id))
	}
	runs = append(runs, s.Runs...)
	slices.Reverse(runs)
	return runs
}

// ControlledBy reports whether a person may stop, resume or retry the run.
func (r *Run) ControlledBy(person port.Person) bool {
	return person.Admin || person.ID == r.Requester.ID || person.In(r.StandIns)
}

// Resume ends a run's pauses, and reports whether it had any.
func (s *Session) Resume(run *Run, by engines.Actor) bool {
	paused := filter(s.WorkOf(run), func(w *Work) bool { return w.Paused && !w.completed })
	for _, w := range paused {
		s.Complete(w, engines.Resumed{Key: w.Key, By: by})
	}
	return len(paused) > 0
}

// Abandon fails a run without consulting its engines, which may be the trouble.
func (s *Session) Abandon(run *Run, reason string) {
	failed := engines.Fail(reason).Result
	over := []*Process{s.Process(run.Root())}
	for _, w := range s.WorkOf(run) {
		if w.Card != nil {
			s.closeCard(w, engines.Answer{Outcome: engines.Withdrawn})
		}
		w.Going, w.Cancelled, s.draft = false, true, s.drop(w)
		s.retractDraft()
		over = append(over, s.Process(w.Process))
	}
	for _, p := range over {
		p.Result, p.Finished = &failed, s.Now
		s.releaseClaims(p)
		s.TouchProcess(p)
	}
	s.events = slices.DeleteFunc(s.events, func(d delivery) bool { return d.to.Run == run.ID })
	s.end(run)
}

// SetAside drops what a session was doing, as its owner has dropped some mail,
// and tells the thread. Its messages are the last suspects: only if there is no
// other do those being sent go.
func (s *Session) SetAside(reason string, mail int) {
	if mail+len(s.Runs)+len(s.Arrivals) == 0 && s.Thread.Asker == nil {
		for _, item := range s.Sendable() {
			s.Outbox = without(s.Outbox, item)
		}
	}
	s.changed, s.Strikes, s.Arrivals, s.Thread.Asker = true, 0, nil, nil
	if len(s.Runs) == 0 && !s.IsNew() {
		s.Post(s.env.Presenter.Refused(&Refusal{Reason: reason}))
	}
	for _, run := range slices.Clone(s.Runs) {
		run.WakesHost = false
		s.Abandon(run, reason)
	}
}
