package session

import (
	"cmp"
	"fmt"
	"slices"

	"towel/bot/port"
	"towel/engines"
	"towel/internal/codec"
	"towel/store"
)

// Mail is what a session's inbox holds: input, or else word from another session.
type Mail struct {
	port.Inbound
	Claim  *ClaimNote `json:"claim,omitempty"`
	Report *report    `json:"report,omitempty"`
}

// report is the result of a dispatched run, on its way to the work that waits for it.
type report struct {
	Work   string         `json:"work"`
	Result engines.Result `json:"result"`
}

// To addresses the mail.
func (m Mail) To(session string) store.Mail {
	return store.Mail{Session: session, Value: codec.Encode(m)}
}

// Send puts mail in another session's inbox, as part of this step's commit.
func (s *Session) Send(to string, m Mail) {
	m.StoredAt = s.Now
	s.Write(store.Batch{Mail: []store.Mail{m.To(to)}})
}

// Take reads word from another session. It reports false for input.
func (s *Session) Take(m Mail) bool {
	if m.Claim != nil {
		s.Note(*m.Claim)
	}
	if m.Report != nil {
		if w := find(s.Work, func(w *Work) bool { return s.WorkID(w) == m.Report.Work && !w.completed }); w != nil {
			s.Complete(w, engines.ChildEnded{Key: w.Key, Result: m.Report.Result})
		}
	}
	return m.Claim != nil || m.Report != nil
}

func (s *Session) dispatch(p *Process, e engines.Dispatch) {
	id := s.WorkID(s.await(p, e.Key))
	s.trigger(p, id, port.Trigger{Recipe: e.Recipe, Params: e.Params, Origin: e.Origin, Builtin: e.Builtin, Private: e.Private, ReportTo: id})
}

func (s *Session) recall(p *Process, key string) {
	if w := find(s.Work, func(w *Work) bool { return w.Process == p.ID && w.Key == key }); w != nil {
		s.trigger(p, s.WorkID(w), port.Trigger{Stop: true, Gently: true})
	}
}

func (s *Session) trigger(p *Process, workID string, t port.Trigger) {
	t.Source = "schedule " + p.Run
	place := s.Place
	place.Thread = ""
	s.Send(NewID(workID), Mail{Inbound: port.Inbound{Place: place, UserID: s.liveRun(p.Run).Contact(), Trigger: &t}})
}

// Triggered is what a session that a trigger began remembers of that.
type Triggered struct {
	Source   string `json:"source"`
	ReportTo string `json:"reportTo,omitempty"`
	Run      string `json:"run,omitempty"`
	// Refusal is why no run began.
	Refusal string `json:"refusal,omitempty"`
	// Backstage says that the session has no thread, and speaks only to this person.
	Backstage string `json:"backstage,omitempty"`
}

// RefuseTrigger records why a trigger starts nothing, for whoever waits on it.
func (s *Session) RefuseTrigger(t *port.Trigger, reason string) {
	if s.Triggered != nil && s.Triggered.Run != "" {
		return
	}
	s.changed, s.Triggered = true, &Triggered{Source: t.Source, ReportTo: t.ReportTo, Refusal: reason}
	s.report(engines.Fail(reason).Result)
}

func (s *Session) report(result engines.Result) {
	if to, waits := IDIn(s.Triggered.ReportTo); waits {
		result.Text, result.Data = fmt.Sprintf("%.1000s", result.Text), nil
		s.Send(to, Mail{Report: &report{s.Triggered.ReportTo, result}})
	}
}

// Yield stops the runs that have had no side effect, to make way for a newer one.
func (s *Session) Yield(runs ...*Run) {
	for _, run := range slices.Clone(runs) {
		if !run.Acted && run.StoppedBy == "" {
			s.Stop(run, engines.Actor{Name: "a newer run"})
		}
	}
}

// Contact returns the id of the run's requester, if that is a person.
func (r *Run) Contact() string {
	if r.Requester.Program {
		return ""
	}
	return r.Requester.ID
}

// Behind returns the id of the person who wanted the run, who may be excluded from approving it.
func (r *Run) Behind() string { return cmp.Or(r.OnBehalfOf, r.Requester.ID) }
