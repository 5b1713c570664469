package web

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"

	"towel/bot/budget"
	"towel/bot/library"
	"towel/bot/models"
	"towel/bot/port"
	"towel/bot/session"
)

// Path is where the console is served.
const Path = "/console/"

//go:embed page
var files embed.FS

// Server serves the page, and the JSON that it reads and sends.
type Server struct {
	Chat    *Chat
	Bot     port.Bot
	Env     *session.Env
	Library *library.Library
	Ledger  *budget.Ledger
	Catalog *models.Catalog
	// Platforms names those that are connected, the console among them.
	Platforms []string
	// Demo offers //as NAME.
	Demo bool
	// Draining ends all watching, so that browsers turn to the next replica.
	Draining <-chan struct{}
	Log      *slog.Logger
}

// endpoint answers a request with something to send as JSON.
type endpoint func(*http.Request) (any, error)

// Routes adds the console, behind a token.
func (s *Server) Routes(mux *http.ServeMux, token string) {
	console := http.NewServeMux()
	page, _ := fs.Sub(files, "page") // fails only for an invalid name
	console.Handle("GET "+Path, http.StripPrefix(Path, http.FileServerFS(page)))
	for route, view := range map[string]endpoint{
		"runs": s.runs, "runs/{run}": s.run, "runs/{run}/{process}": s.process,
		"cards": s.cards, "schedules": s.schedules, "spending": s.spending,
		"library": s.library, "library/{kind}/{name...}": s.document,
	} {
		console.Handle("GET "+Path+"api/"+route, s.answer(view))
		console.Handle("GET "+Path+"live/"+route, s.watch(view, &s.Chat.written))
	}
	console.Handle("GET "+Path+"api/about", s.answer(s.about))
	console.Handle("GET "+Path+"api/names", s.answer(s.names))
	console.Handle("GET "+Path+"api/threads", s.answer(s.threads))
	console.Handle("GET "+Path+"live/threads", s.watch(s.threads, &s.Chat.listed))
	console.Handle("GET "+Path+"api/threads/{thread}", s.answer(s.thread))
	console.HandleFunc("GET "+Path+"live/threads/{thread}", s.followThread)
	console.Handle("POST "+Path+"api/say", http.MaxBytesHandler(s.answer(s.say), mostSaidBytes))
	console.Handle("POST "+Path+"api/press", http.MaxBytesHandler(s.answer(s.press), mostTextBytes))
	mux.Handle(Path, guard(token, console))
	mux.Handle("GET /{$}", http.RedirectHandler(Path, http.StatusFound))
}

func (s *Server) answer(e endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		status, body := s.outcome(e, r)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = w.Write(body) // the browser may have gone
	}
}

// outcome returns a status, and the JSON of what an endpoint gave or of why it failed.
func (s *Server) outcome(e endpoint, r *http.Request) (status int, body []byte) {
	value, err := e(r)
	if err == nil {
		if body, err = json.Marshal(value); err == nil {
			return http.StatusOK, body
		}
	}
	known, ok := errors.AsType[*refusal](err)
	if !ok {
		if known = errUnavailable; r.Context().Err() == nil {
			s.Log.Error("the console cannot answer", "route", r.Pattern, "error", err)
		}
	}
	body, _ = json.Marshal(known) // it is plain data
	return known.status, body
}

// refusal is an error that is worded for the operator.
type refusal struct {
	status int
	Reason string `json:"error"`
}

func (r *refusal) Error() string { return r.Reason }

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

var errUnavailable = &refusal{http.StatusServiceUnavailable, "Towel cannot use its store just now. Try again; its log has the details."}
