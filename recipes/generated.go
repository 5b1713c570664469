package recipes

import (
	"fmt"
	"path"
	"strings"

	"towel/internal/codec"
)

// The folders, below a kind's, of a channel's generated documents.
const (
	// Buckets has a folder for each run that wrote something.
	Buckets = "_slart"
	// Saved holds what people have saved under a plain name.
	Saved = "_user"
)

// ShapeManuals begins the names of the manuals that tell a model how to write each kind of plan.
const ShapeManuals = "_shapes/"

// CanBeGenerated reports whether a channel can have documents of the kind that a model wrote.
func (k Kind) CanBeGenerated() bool { return k == Recipes || k == Workflows || k == Scripts }

// GeneratedPath returns where among a channel's documents a generated one lies.
func (r Ref) GeneratedPath() string {
	folder, extension := "", ".yaml"
	if r.Kind != Workflows && !strings.Contains(r.Name, "/") {
		folder = Saved
	}
	if r.Kind == Scripts {
		extension = ".js"
	}
	return path.Join(string(r.Kind), folder, r.Name) + extension
}

// Generated returns a model's text as the source of that name.
func (r Ref) Generated(text string) *Source {
	return &Source{Kind: r.Kind, Name: r.Name, Path: r.GeneratedPath(), Origin: Model, Text: text}
}

// RunnerOfScript returns the recipe by which a generated script runs under its
// own name, or nil for no script.
func RunnerOfScript(script *Document) *Source {
	if script == nil {
		return nil
	}
	return Ref{Recipes, script.Name}.Generated(fmt.Sprintf("description: %s\nengine: hactar\nparams: { scriptRef: %s }\n",
		codec.Encode(ScriptOf(script).Description), codec.Encode(script.Source.Path)))
}
