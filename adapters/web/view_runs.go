package web

import (
	"context"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"towel/bot/commands"
	"towel/bot/operations"
	"towel/bot/present"
	"towel/bot/session"
	"towel/internal/clock"
	"towel/store"
)

// pageSize is the most rows that one request gets.
const pageSize = 50

// runRow is a run in a list.
type runRow struct {
	operations.Run
	Cost string `json:"cost"`
}

func rowOf(run operations.Run) runRow { return runRow{run, present.Cost(run.Spent)} }

// cursorPage is a stretch of a list. It may be short and yet have a next one.
type cursorPage[T any] struct {
	Items []positioned[T] `json:"items"`
	// Next is the position to go on from, or empty at the end.
	Next string `json:"next"`
}

type positioned[T any] struct {
	Position string `json:"position"`
	Row      T      `json:"row"`
}

func (s *Server) runs(r *http.Request) (any, error) {
	filter := operations.Filter{State: r.FormValue("state"), Platform: r.FormValue("platform"), Words: strings.Fields(r.FormValue("words"))}
	runs, next, err := operations.Search(r.Context(), s.Env.Store, filter, r.FormValue("before"), pageSize)
	return cursorPage[runRow]{each(runs, func(run operations.Run) positioned[runRow] { return positioned[runRow]{run.Position, rowOf(run)} }), next}, err
}

// visit looks at a run, and reports whether there is one.
func (s *Server) visit(ctx context.Context, runID string, look func(*session.Session, *session.Run)) (found bool, _ error) {
	id, valid := session.IDIn(runID)
	if !valid {
		return false, nil
	}
	its, err := session.Load(ctx, s.Env, id)
	if err != nil {
		return false, err
	}
	err = its.Look(clock.Now(), func() {
		if run := its.Run(runID); run != nil {
			found = true
			look(its, run)
		}
	})
	return found, err
}

// openRuns pages through a scope whose names end in the ids of runs. It has a row
// for each run that is open and of which row has something to say.
func openRuns[T any](s *Server, r *http.Request, scope string, row func(*session.Session, *session.Run) (T, bool)) (cursorPage[T], error) {
	page := cursorPage[T]{Items: []positioned[T]{}}
	records, err := s.Env.Store.List(r.Context(), store.Range{Scope: scope, After: r.FormValue("before"), Reverse: true, Limit: pageSize + 1})
	if len(records) > pageSize {
		records, page.Next = records[:pageSize], records[pageSize-1].Name
	}
	for _, record := range records {
		if err == nil {
			_, err = s.visit(r.Context(), path.Base(record.Name), func(its *session.Session, run *session.Run) {
				if row, has := row(its, run); has && run.Outcome == "" {
					page.Items = append(page.Items, positioned[T]{record.Name, row})
				}
			})
		}
	}
	return page, err
}

// waitingRun is a run with its open cards.
type waitingRun struct {
	runRow
	// Thread is set if the run is the console's own.
	Thread string     `json:"thread,omitempty"`
	Cards  []postView `json:"cards"`
}

// waitingOf takes the buttons off the cards of other platforms, which the console cannot answer.
func waitingOf(its *session.Session, run *session.Run) (_ waitingRun, hasCards bool) {
	row, ours := waitingRun{runRow: rowOf(operations.Describe(its, run))}, its.Place.Platform == Platform
	if ours {
		row.Thread = its.Place.Thread
	}
	row.Cards = each(slices.DeleteFunc(its.Cards(), func(w *session.Work) bool { return w.Run != run.ID }), func(w *session.Work) postView {
		card := viewOf(post{Key: w.Card.ID, Message: present.Presenter{}.Card(run, w.Card)})
		if card.At, card.Deadline = w.Card.Asked, w.Due; !ours {
			card.Buttons, card.Choices = nil, nil
		}
		return card
	})
	return row, len(row.Cards) > 0
}

func (s *Server) cards(r *http.Request) (any, error) {
	return openRuns(s, r, session.OpenScope, waitingOf)
}

type scheduleRow struct {
	runRow
	Subject string    `json:"subject"`
	Note    string    `json:"note"`
	Next    time.Time `json:"next,omitzero"`
}

func (s *Server) schedules(r *http.Request) (any, error) {
	return openRuns(s, r, commands.SchedulesScope, func(its *session.Session, run *session.Run) (row scheduleRow, _ bool) {
		row.runRow = rowOf(operations.Describe(its, run))
		for _, step := range its.Progress(run).Steps {
			row.Subject, row.Note = step.Label, step.Note
		}
		for _, w := range its.WorkOf(run) {
			if !w.Due.IsZero() {
				row.Next = w.Due
			}
		}
		return row, true
	})
}
