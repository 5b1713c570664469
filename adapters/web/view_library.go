package web

import (
	"net/http"

	"towel/engines"
	"towel/engines/vogon"
	"towel/internal/diag"
	"towel/recipes"
)

// entry is a document in the library's list.
type entry struct {
	Kind recipes.Kind `json:"kind"`
	Name string       `json:"name"`
	// Channel is set for a document that only one channel has.
	Channel     string         `json:"channel,omitempty"`
	Origin      recipes.Origin `json:"origin"`
	Path        string         `json:"path"`
	Description string         `json:"description,omitempty"`
	Engine      string         `json:"engine,omitempty"`
	// Runnable says that the run command takes it.
	Runnable bool `json:"runnable"`
}

func entryOf(d *recipes.Document, channel string) entry {
	e := entry{Kind: d.Source.Kind, Name: d.Name, Channel: channel, Origin: d.Source.Origin, Path: d.Source.Path}
	if e.Kind.IsYAML() {
		recipe, _ := recipes.Load(d) // the check reports its problems
		e.Description, e.Engine, e.Runnable = recipe.Description, recipe.Engine.Value, !recipe.Internal && channel == ""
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

func (s *Server) library(*http.Request) (any, error) {
	var entries []entry
	everywhere := s.Library.In("")
	for _, channel := range append([]string{""}, s.Library.Channels()...) {
		inventory := s.Library.In(channel)
		for _, kind := range recipes.Kinds {
			for _, name := range inventory.Names(kind) {
				if d := inventory.Find(kind, name); channel == "" || d != everywhere.Find(kind, name) {
					entries = append(entries, entryOf(d, channel))
				}
			}
		}
	}
	return struct {
		Entries  []entry   `json:"entries"`
		Problems []problem `json:"problems"`
	}{entries, each(s.Library.CheckAll(), problemOf)}, nil
}

type documentView struct {
	entry
	Text     string    `json:"text"`
	Problems []problem `json:"problems"`
	Graph    *graph    `json:"graph,omitempty"`
}

func (s *Server) document(r *http.Request) (any, error) {
	inventory := s.Library.In(r.FormValue("channel"))
	d := inventory.Find(recipes.Kind(r.PathValue("kind")), r.PathValue("name"))
	if d == nil {
		return nil, refuse(http.StatusNotFound, "The library has no such file.")
	}
	view := documentView{entry: entryOf(d, r.FormValue("channel")), Text: d.Source.Text, Problems: each(s.Library.Check(inventory, d).Sorted(), problemOf)}
	if view.Kind.IsYAML() {
		recipe, _ := recipes.Load(d)
		if plan := vogon.PlanIn(engines.Spec{Recipe: recipe, Params: recipe.Params, Library: inventory}); plan != nil {
			view.Graph = newGraph(plan)
		}
	}
	return view, nil
}
