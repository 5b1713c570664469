package recipes

import (
	"embed"
	"maps"
	"path"
	"slices"
	"strings"

	"towel/internal/diag"
)

// Files holds the bundled recipes, personas, prompts and manuals under bundled/.
//
//go:embed all:bundled
var Files embed.FS

// Ref names a document.
type Ref struct {
	Kind Kind
	Name string
}

func (r Ref) String() string { return string(r.Kind) + "/" + r.Name }

// NewRef normalises a name as people write it: in any case, and perhaps as the
// file's path.
func NewRef(kind Kind, name string) Ref {
	name = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(name)), "_vance/")
	if name = strings.TrimPrefix(name, string(kind)+"/"); kind.Holds(name) {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return Ref{kind, name}
}

// Layer is the documents of one library folder.
type Layer map[Ref]*Document

// Add puts a source's documents in the layer. A name that is defined twice is
// broken, because neither definition is clearly the one meant.
func (l Layer) Add(documents ...*Document) {
	for _, d := range documents {
		ref := NewRef(d.Source.Kind, d.Name)
		if first, twice := l[ref]; twice {
			at := diag.Pos{File: &diag.File{Path: d.Source.Path, Text: d.Source.Text}, Line: 1, Col: 1}
			if d.Node != nil {
				at = d.Node.Pos
			}
			d = &Document{Name: d.Name, Source: d.Source, Hash: d.Hash, Node: d.Node, Problems: slices.Concat(first.Problems, d.Problems)}
			d.Problems.Errorf(at, "%q is also defined in %s; rename one", d.Name, first.Source.Path)
		}
		l[ref] = d
	}
}

// Cascade is layers in order of precedence. The first hit wins whole, even if
// it is broken: falling back would run something other than what was meant.
type Cascade []Layer

// Find returns a document, or nil.
func (c Cascade) Find(kind Kind, name string) *Document {
	ref := NewRef(kind, name)
	for _, layer := range c {
		if d, ok := layer[ref]; ok {
			return d
		}
	}
	return nil
}

// Names lists the documents of a kind, sorted.
func (c Cascade) Names(kind Kind) []string {
	names := map[string]bool{}
	for _, layer := range c {
		for ref := range layer {
			if ref.Kind == kind {
				names[ref.Name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// Finder looks documents up.
type Finder interface {
	Find(kind Kind, name string) *Document
	Names(kind Kind) []string
}

var runnableKinds = []Kind{Recipes, Strategies, Workflows}

// FindRunnable returns the recipe, or else the strategy or workflow, of that
// name. A name such as "strategies/deploy" is sought in that folder alone.
func FindRunnable(f Finder, name string) *Document {
	for _, kind := range append(runnableKinds, Schedules) {
		if strings.HasPrefix(strings.TrimPrefix(name, "_vance/"), string(kind)+"/") {
			return f.Find(kind, name)
		}
	}
	for _, kind := range runnableKinds {
		if d := f.Find(kind, name); d != nil {
			return d
		}
	}
	return nil
}

// RunnableNames lists what FindRunnable finds.
func RunnableNames(f Finder) []string {
	var names []string
	for _, kind := range runnableKinds {
		names = append(names, f.Names(kind)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
