package web

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/yuin/goldmark-emoji/definition"

	"towel/adapters/local"
	"towel/bot/models"
	"towel/bot/port"
)

// about is what the page needs to know once.
func (s *Server) about(*http.Request) (any, error) {
	verbs := s.Bot.Verbs()
	if s.Demo {
		verbs = append(verbs, local.As)
	}
	model := s.Catalog.Default[0]
	return struct {
		Model     string      `json:"model"`
		Rehearsal bool        `json:"rehearsal"`
		Demo      bool        `json:"demo"`
		Platforms []string    `json:"platforms"`
		Verbs     []port.Verb `json:"verbs"`
	}{model.String(), model.Endpoint == models.Rehearsal, s.Demo, s.Platforms, verbs}, nil
}

// names completes the name of something to run.
func (s *Server) names(r *http.Request) (any, error) {
	return append([]string{}, s.Bot.Complete(r.Context(), port.Place{Platform: Platform, Channel: Platform}, r.FormValue("typed"))...), nil
}

// listPage is the newest part of a list that only grows.
type listPage[T any] struct {
	Items []T  `json:"items"`
	More  bool `json:"more"`
}

// limitOf returns how much of such a list a request wants.
func limitOf(r *http.Request) int {
	const least = 100
	limit, _ := strconv.ParseInt(r.FormValue("limit"), 10, 32) // 0 if there is none
	return max(int(limit), least)
}

func pageOf[T any](items []T, limit int) listPage[T] {
	return listPage[T]{items[:min(limit, len(items))], len(items) > limit}
}

func (s *Server) threads(r *http.Request) (any, error) {
	threads, err := newest[thread](r.Context(), s.Chat.store, threadKey(""), limitOf(r)+1)
	return pageOf(threads, limitOf(r)), err
}

// postView is a post as the page shows it.
type postView struct {
	post
	At    time.Time `json:"at,omitzero"`
	HTML  string    `json:"html,omitempty"`
	Emoji string    `json:"emoji,omitempty"`
}

// viewOf leaves a person's words as they typed them.
func viewOf(p post) postView {
	view := postView{post: p}
	if p.ID != "" {
		view.At = timeOf(p.ID)
	}
	if p.From == "" {
		view.HTML, view.Text = htmlOf(p.Text), ""
	}
	if p.As != nil {
		view.Emoji = emojiOf(p.As.Icon)
	}
	return view
}

// emojiOf knows GitHub's short codes, which are nearly all the platforms' too.
func emojiOf(code string) string {
	if code == "scales" {
		code = "balance_scale"
	}
	if emoji, known := definition.Github().Get(code); known && emoji.IsUnicode() {
		return string(emoji.Unicode)
	}
	return ""
}

// threadView is a thread's newest posts, oldest first.
type threadView struct {
	thread
	listPage[postView]
	Working bool `json:"working"`
	// Changes counts those that the view includes.
	Changes int `json:"changes"`
	// Partial says that Items and Deleted are only what its reader has yet to see.
	Partial bool     `json:"partial,omitempty"`
	Deleted []string `json:"deleted,omitempty"`
}

func (s *Server) thread(r *http.Request) (any, error) {
	seen, _ := strconv.Atoi(r.FormValue("since")) // 0 if there is none
	return s.threadSince(r, seen)
}

// followThread sends a thread, and from then on what changes in it.
func (s *Server) followThread(w http.ResponseWriter, r *http.Request) {
	var seen int
	s.watch(func(r *http.Request) (any, error) {
		view, err := s.threadSince(r, seen)
		if seen = view.Changes; err != nil {
			seen = 0
		}
		return view, err
	}, &s.Chat.written)(w, r)
}

// threadSince reads the count of changes before the posts, so that a post which
// changes in between comes twice rather than never.
func (s *Server) threadSince(r *http.Request, seen int) (view threadView, err error) {
	ctx, id := r.Context(), r.PathValue("thread")
	if view.thread, err = s.findThread(ctx, id); err != nil {
		return view, err
	}
	log, _, err := s.Chat.changesOf(ctx, id)
	if err != nil {
		return view, err
	}
	var posts []post
	changed, known := log.after(seen)
	if view.Changes, view.Partial = log.Count, known; known {
		posts, view.Deleted, err = s.Chat.postsWith(ctx, id, changed)
	} else {
		posts, err = newest[post](ctx, s.Chat.store, postKey(id, ""), limitOf(r)+1)
	}
	if err != nil {
		return view, err
	}
	view.listPage = pageOf(each(posts, viewOf), limitOf(r))
	slices.SortFunc(view.Items, func(a, b postView) int { return strings.Compare(a.ID, b.ID) })
	until, err := read[time.Time](ctx, s.Chat.store, workingKey(id))
	view.Working = until != nil && time.Now().Before(*until)
	return view, err
}

// each converts a list. Its result is never nil, so it is a list in JSON too.
func each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}
