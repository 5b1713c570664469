package library

import (
	"cmp"
	"context"
	"slices"

	"towel/bot/port"
	"towel/recipes"
)

// Shelf holds the documents that have been generated for each channel.
type Shelf interface {
	// Source returns nil if there is no such document.
	Source(ctx context.Context, place port.Place, ref recipes.Ref) (*recipes.Source, error)
	// Names lists those that have been saved under a plain name.
	Names(ctx context.Context, place port.Place, kind recipes.Kind) ([]string, error)
}

// Inventory implements engines.Inventory.
type Inventory struct {
	recipes.Cascade
	tools     func() []string
	generated *generated
}

// generated is the last layer of a cascade. It is read only for names that no
// other has, so most runs never touch it.
type generated struct {
	ctx   context.Context
	shelf Shelf
	place port.Place
	read  recipes.Layer
	err   error
}

// ToolNames implements engines.Inventory.
func (i Inventory) ToolNames() []string { return i.tools() }

// Find implements recipes.Finder.
func (i Inventory) Find(kind recipes.Kind, name string) *recipes.Document {
	if d := i.Cascade.Find(kind, name); d != nil || i.generated == nil || !kind.CanBeGenerated() {
		return d
	}
	if ref := recipes.NewRef(kind, name); !i.Reserves(ref) {
		return i.generated.find(ref)
	}
	return nil
}

func (g *generated) find(ref recipes.Ref) *recipes.Document {
	if d, known := g.read[ref]; known {
		return d
	}
	source, err := g.shelf.Source(g.ctx, g.place, ref)
	if g.err = cmp.Or(g.err, err); source == nil && ref.Kind == recipes.Recipes {
		source = recipes.RunnerOfScript(g.find(recipes.Ref{Kind: recipes.Scripts, Name: ref.Name}))
	}
	if g.read[ref] = nil; source != nil {
		g.read[ref] = source.Documents()[0]
	}
	return g.read[ref]
}

// Reserves reports whether a name is the operator's or a bundled one, which no
// generated document may take. All that can be run shares one set of names.
func (i Inventory) Reserves(ref recipes.Ref) bool {
	if ref.Kind.IsYAML() {
		return recipes.FindRunnable(i.Cascade, ref.Name) != nil
	}
	return i.Cascade.Find(ref.Kind, ref.Name) != nil
}

// Names implements recipes.Finder.
func (i Inventory) Names(kind recipes.Kind) []string {
	names, g := i.Cascade.Names(kind), i.generated
	if g == nil || !kind.CanBeGenerated() {
		return names
	}
	saved, err := g.shelf.Names(g.ctx, g.place, kind)
	if g.err = cmp.Or(g.err, err); kind == recipes.Recipes {
		scripts, err := g.shelf.Names(g.ctx, g.place, recipes.Scripts)
		saved, g.err = append(saved, scripts...), cmp.Or(g.err, err)
	}
	return slices.Compact(slices.Sorted(slices.Values(append(names, saved...))))
}

// Err returns the first failure to read the store. A name may then have seemed
// to be missing.
func (i Inventory) Err() error {
	if i.generated == nil {
		return nil
	}
	return i.generated.err
}
