package web

import (
	"cmp"
	"context"
	"net/http"

	"towel/bot/documents"
	"towel/bot/port"
	"towel/engines"
	"towel/engines/vogon"
	"towel/internal/diag"
	"towel/recipes"
)

// entry is a document in the library's list.
type entry struct {
	Kind recipes.Kind `json:"kind"`
	Name string       `json:"name"`
	// Channel is set for a document that only one channel has, and Platform too if it was saved there.
	Platform    string         `json:"platform,omitempty"`
	Channel     string         `json:"channel,omitempty"`
	Origin      recipes.Origin `json:"origin"`
	Path        string         `json:"path"`
	Description string         `json:"description,omitempty"`
	Engine      string         `json:"engine,omitempty"`
	// Runnable says that the run command takes it.
	Runnable bool `json:"runnable"`
}

func entryOf(d *recipes.Document, in port.Place) entry {
	e := entry{Kind: d.Source.Kind, Name: d.Name, Platform: in.Platform, Channel: in.Channel, Origin: d.Source.Origin, Path: d.Source.Path}
	inReach := in.Channel == "" || in.Channel == Platform // where a new thread begins
	if e.Kind.IsYAML() {
		recipe, _ := recipes.Load(d) // the check reports its problems
		e.Description, e.Engine, e.Runnable = recipe.Description, recipe.Engine.Value, !recipe.Internal && inReach
	} else if e.Kind == recipes.Scripts && in.Platform != "" {
		e.Description, e.Runnable = recipes.ScriptOf(d).Description, inReach
	}
	return e
}

type problem struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Source  string `json:"source"`
	Message string `json:"message"`
	Warning bool   `json:"warning"`
}

func problemOf(p diag.Problem) problem {
	view := problem{Line: p.Pos.Line, Column: p.Pos.Col, Source: p.Pos.SourceLine(), Message: p.Message, Warning: p.Warning}
	if p.Pos.File != nil {
		view.Path = p.Pos.File.Path
	}
	return view
}

func (s *Server) library(r *http.Request) (any, error) {
	saved, err := s.savedEntries(r.Context())
	return struct {
		Entries  []entry   `json:"entries"`
		Problems []problem `json:"problems"`
	}{append(s.fileEntries(), saved...), each(s.Library.CheckAll(), problemOf)}, err
}

func (s *Server) fileEntries() (entries []entry) {
	everywhere := s.Library.In("")
	for _, channel := range append([]string{""}, s.Library.Channels()...) {
		inventory := s.Library.In(channel)
		for _, kind := range recipes.Kinds {
			for _, name := range inventory.Names(kind) {
				if d := inventory.Find(kind, name); channel == "" || d != everywhere.Find(kind, name) {
					entries = append(entries, entryOf(d, port.Place{Channel: channel}))
				}
			}
		}
	}
	return entries
}

// savedEntries lists the written plans that people have saved, unless a file has taken the name.
func (s *Server) savedEntries(ctx context.Context) (entries []entry, _ error) {
	places, err := documents.Places(ctx, s.Chat.store)
	for _, place := range places {
		inventory := s.Library.At(ctx, place)
		for _, kind := range recipes.Kinds {
			if !kind.CanBeGenerated() {
				continue
			}
			names, unlisted := s.Library.Shelf.Names(ctx, place, kind)
			for _, name := range names {
				if d := inventory.Find(kind, name); d != nil && !d.Source.Origin.Trusted() {
					entries = append(entries, entryOf(d, place))
				}
			}
			err = cmp.Or(err, unlisted, inventory.Err())
		}
	}
	return entries, err
}

type documentView struct {
	entry
	Text     string    `json:"text"`
	Problems []problem `json:"problems"`
	Graph    *graph    `json:"graph,omitempty"`
}

func (s *Server) document(r *http.Request) (any, error) {
	place := port.Place{Platform: r.FormValue("platform"), Channel: r.FormValue("channel")}
	inventory := s.Library.At(r.Context(), place)
	d := inventory.Find(recipes.Kind(r.PathValue("kind")), r.PathValue("name"))
	if d == nil {
		return nil, cmp.Or[error](inventory.Err(), refuse(http.StatusNotFound, "The library has no such file."))
	}
	view := documentView{entry: entryOf(d, place), Text: d.Source.Text, Problems: each(s.Library.Check(inventory, d).Sorted(), problemOf)}
	if view.Kind.IsYAML() {
		recipe, _ := recipes.Load(d)
		if plan := vogon.PlanIn(engines.Spec{Recipe: recipe, Params: recipe.Params, Library: inventory}); plan != nil {
			view.Graph = newGraph(plan)
		}
	}
	return view, inventory.Err()
}
