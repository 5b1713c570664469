// Package library finds recipes and plans, checks them, and freezes them for
// the runs that use them.
package library

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"towel/bot/port"
	"towel/bot/session"
	"towel/engines"
	"towel/internal/cache"
	"towel/internal/codec"
	"towel/internal/diag"
	"towel/internal/yamldoc"
	"towel/recipes"
	"towel/store"
)

const (
	frozenScope    = "frozen"
	frozenInMemory = 2048
)

// Store is where frozen sources are kept.
type Store interface {
	Get(ctx context.Context, key store.Key) ([]byte, error)
	Write(ctx context.Context, b store.Batch) error
}

// ReadOnly is a Store for a library that opens runs and starts none.
type ReadOnly struct{ store.Reader }

// Write implements Store.
func (ReadOnly) Write(context.Context, store.Batch) error { return errors.ErrUnsupported }

// Folder is a tree with recipes/, strategies/ and the other kinds at its top,
// and the same under channels/ID/.
type Folder struct {
	FS fs.FS
	// Path is put before its files' names in messages.
	Path string
	// Loose says that its files lie at the top, whatever their kind.
	Loose bool
}

// Config is what a Library is made of.
type Config struct {
	Engines engines.Registry
	// Folders are the operator's, in order of precedence.
	Folders []Folder
	// Bundled are trees with a folder named bundled.
	Bundled   []fs.FS
	ToolNames func() []string
	// CheckRecipe, if set, adds to the check of each of the operator's recipes.
	CheckRecipe func(*recipes.Recipe) diag.List
	// MayStart, if set, decides on recipes that a caller or a model has chosen
	// for a run, beyond those that its own recipe names.
	MayStart func(port.Person, port.Place, *recipes.Recipe) bool
	// CheckPolicy, if set, says why the approvers of a card could not decide it.
	CheckPolicy func(context.Context, session.Request, recipes.Policy) string
	// CheckScript, if set, returns a script's syntax errors.
	CheckScript func(context.Context, *recipes.Source) diag.List
	// Store and Shelf may be nil for a library that only checks.
	Store Store
	Shelf Shelf
}

// Library implements session.Library.
type Library struct {
	Config
	bundled  recipes.Layer
	operator *watcher
	// frozen holds sources that are known to be in the store, by hash.
	frozen *lru.Cache[string, recipes.Layer]
}

// New returns a library.
func New(config Config) *Library {
	l := &Library{Config: config, bundled: recipes.Layer{}, operator: &watcher{folders: config.Folders}, frozen: newFrozen()}
	for _, tree := range config.Bundled {
		sub, _ := fs.Sub(tree, "bundled") // fails only for an invalid name
		folder := Folder{FS: sub, Path: "bundled"}
		for _, f := range folder.files() {
			l.bundled.Add(folder.read(f, recipes.Bundled)...)
		}
	}
	return l
}

// Fork returns a library with the same folders and another configuration. It
// costs little, since nothing is read again.
func (l *Library) Fork(change func(*Config)) *Library {
	fork := *l
	change(&fork.Config)
	fork.frozen = newFrozen()
	return &fork
}

func newFrozen() *lru.Cache[string, recipes.Layer] {
	return cache.NewLRU[string, recipes.Layer](frozenInMemory)
}

// In returns the operator's and the bundled documents that a channel can use now.
func (l *Library) In(channel string) Inventory {
	layers := l.operator.layers()
	return Inventory{Cascade: slices.Concat(layers[strings.ToLower(channel)], layers[everywhere], recipes.Cascade{l.bundled}), tools: l.ToolNames}
}

// At is In with the channel's generated documents, which are read under ctx.
func (l *Library) At(ctx context.Context, place port.Place) Inventory {
	inventory := l.In(place.Channel)
	if l.Shelf != nil {
		inventory.generated = &generated{ctx: ctx, shelf: l.Shelf, place: place, read: recipes.Layer{}}
	}
	return inventory
}

// pinned puts frozen documents ahead of an inventory's.
func (l *Library) pinned(ctx context.Context, inventory Inventory, pins map[string]string) (Inventory, error) {
	frozen := make(recipes.Layer, len(pins))
	for name, hash := range pins {
		source, err := l.thaw(ctx, hash)
		if err != nil {
			return inventory, err
		}
		kind, name, _ := strings.Cut(name, "/")
		ref := recipes.Ref{Kind: recipes.Kind(kind), Name: name}
		frozen[ref] = source[ref]
	}
	inventory.Cascade = slices.Insert(inventory.Cascade, 0, frozen)
	return inventory, nil
}

func (l *Library) thaw(ctx context.Context, hash string) (recipes.Layer, error) {
	if layer, ok := l.frozen.Get(hash); ok {
		return layer, nil
	}
	data, err := l.Store.Get(ctx, store.Key{Scope: frozenScope, Name: hash})
	if err != nil {
		return nil, err
	}
	var source recipes.Source
	if err := codec.Decode(data, &source); err != nil {
		return nil, &session.Refusal{Reason: fmt.Sprintf("the frozen text %s is missing or damaged", hash)}
	}
	return l.keep(hash, &source), nil
}

func (l *Library) keep(hash string, source *recipes.Source) recipes.Layer {
	layer := recipes.Layer{}
	layer.Add(source.Documents()...)
	l.frozen.Add(hash, layer)
	return layer
}

// freeze stores a document's source ahead of any commit that refers to it.
func (l *Library) freeze(ctx context.Context, d *recipes.Document) error {
	if l.frozen.Contains(d.Hash) {
		return nil
	}
	record := store.Record{Key: store.Key{Scope: frozenScope, Name: d.Hash}, Value: codec.Encode(d.Source)}
	if err := l.Store.Write(ctx, store.Batch{Put: []store.Record{record}}); err != nil {
		return err
	}
	l.keep(d.Hash, d.Source)
	return nil
}

// Open implements session.Library.
func (l *Library) Open(ctx context.Context, channel string, launch session.Launch) (*engines.Engine, engines.Spec, error) {
	inventory, err := l.pinned(ctx, l.In(channel), launch.Pins)
	if err != nil {
		return nil, engines.Spec{}, err
	}
	recipe, _ := recipes.Load(recipes.FindRunnable(inventory, launch.Recipe)) // checked when it was frozen
	engine := l.Engines[recipe.Engine.Value]
	if engine == nil {
		return nil, engines.Spec{}, &session.Refusal{Reason: "this Towel has no engine named " + recipe.Engine.Value}
	}
	return engine, specOf(recipe, yamldoc.From(launch.Params), launch.Caller, inventory), nil
}

func specOf(recipe *recipes.Recipe, params *yamldoc.Node, caller recipes.Origin, inventory engines.Inventory) engines.Spec {
	if recipe.Locked && params != nil {
		params = params.Without(func(key string) bool { return key != "goal" })
	}
	return engines.Spec{Recipe: recipe, Params: recipe.Params.With(params), Caller: caller, Library: inventory}
}
