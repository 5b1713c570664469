package documents

import (
	"context"
	"errors"
	"path"
	"strings"

	"towel/bot/port"
	"towel/recipes"
	"towel/store"
)

// Generated implements library.Shelf.
type Generated struct{ Store store.Store }

// Source implements library.Shelf.
func (g Generated) Source(ctx context.Context, place port.Place, ref recipes.Ref) (*recipes.Source, error) {
	if strings.Contains(ref.Name, "..") {
		return nil, nil // it could lead to a document that any model can write
	}
	d, err := In(g.Store, place).Read(ctx, ref.GeneratedPath(), 0)
	if _, missing := errors.AsType[Refusal](err); missing {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return ref.Generated(d.Text), nil
}

// Names implements library.Shelf.
func (g Generated) Names(ctx context.Context, place port.Place, kind recipes.Kind) (names []string, _ error) {
	folder := path.Dir(recipes.Ref{Kind: kind, Name: "any"}.GeneratedPath()) + "/"
	versions, err := In(g.Store, place).List(ctx, folder)
	for _, v := range versions {
		if name := recipes.NewRef(kind, v.Path[len(folder):]).Name; !strings.Contains(name, "/") {
			names = append(names, name)
		}
	}
	return names, err
}
