package web

import (
	"net/http"
	"path"
	"slices"

	"towel/bot/models"
	"towel/bot/present"
	"towel/bot/session"
	"towel/engines"
)

// processView is what a process asked its model, word for word, and what it was told.
type processView struct {
	Key    string          `json:"key,omitempty"`
	Recipe string          `json:"recipe"`
	Params map[string]any  `json:"params,omitempty"`
	Result *engines.Result `json:"result,omitempty"`
	Calls  []callView      `json:"calls"`
}

// callView leaves out what the call before it has shown.
type callView struct {
	period
	Model  string `json:"model"`
	Cost   string `json:"cost"`
	System string `json:"system,omitempty"`
	// Repeated counts the messages that were sent ahead of Messages.
	Repeated int               `json:"repeated,omitempty"`
	Messages []engines.Message `json:"messages"`
	Reply    *engines.Message  `json:"reply,omitempty"`
	Failure  string            `json:"failure,omitempty"`
}

func nameOf(p *session.Process) string { return path.Base(p.Recipe) }

func (s *Server) process(r *http.Request) (any, error) {
	var view *processView
	_, err := s.visit(r.Context(), r.PathValue("run"), func(its *session.Session, run *session.Run) {
		if p := its.Process(r.PathValue("process")); p != nil && p.Run == run.ID {
			view = &processView{p.Key, nameOf(p), p.Params, p.Result, s.callsOf(its, p)}
		}
	})
	if view == nil && err == nil {
		return nil, errNoRun
	}
	return view, err
}

func (s *Server) callsOf(its *session.Session, p *session.Process) []callView {
	var (
		shown       []engines.Message
		shownSystem string
	)
	return each(its.CallsOf(p), func(call session.Call) callView {
		view := callView{period: endingAt(call.Ended, call.Took), Model: call.Model, Cost: present.Cost(call.Spent), Reply: call.Reply, Failure: call.Failure}
		if system, _ := models.SystemPrompt(s.Catalog, its, p, call); system != shownSystem { // one that cannot be made has failed the call
			view.System, shownSystem = system, system
		}
		for view.Repeated < min(len(shown), len(call.Messages)) && shown[view.Repeated].Text == call.Messages[view.Repeated].Text {
			view.Repeated++
		}
		if view.Messages, shown = call.Messages[view.Repeated:], call.Messages; call.Reply != nil {
			shown = append(slices.Clip(shown), *call.Reply)
		}
		return view
	})
}
