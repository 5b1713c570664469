// Package documents keeps versioned text by path. Each channel has its own.
package documents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"towel/bot/port"
	"towel/internal/codec"
	"towel/recipes"
	"towel/store"
)

// MaxSize is the most bytes in a document.
const MaxSize = 1 << 20

const scopePrefix, headPrefix = "documents/", "head/"

// Refusal says, for people and models, why a request cannot be met.
type Refusal string

func (r Refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

// Version describes one state of a document.
type Version struct {
	Path   string    `json:"path"`
	Number int       `json:"version"`
	Size   int       `json:"size"`
	By     string    `json:"by"`
	At     time.Time `json:"at"`
	// Author is the id of the person for whom the first version was written.
	Author string `json:"author,omitempty"`
	// Appends counts the versions, up to this one, that only added to the text.
	Appends int `json:"appends,omitempty"`
}

// revision is a stored version. An append holds only what it added, so a
// growing log takes no more room than its text.
type revision struct {
	Version
	Text string `json:"text"`
}

// Document is a version with its whole text.
type Document revision

// InLibrary reports whether the document is a generated plan, or belongs to one.
func (v Version) InLibrary() bool { return inLibrary(v.Path) }

// File returns the document for download.
func (d Document) File() *port.File {
	name := strings.ReplaceAll(d.Path, "/", "-")
	if d.InLibrary() {
		name = path.Base(d.Path) // which is its name in any library
	} else if path.Ext(name) == "" {
		name += ".md"
	}
	return &port.File{Name: name, Text: d.Text}
}

// Shelf is the documents of one channel.
type Shelf struct {
	store store.Store
	scope string
}

// In returns the documents of a place's channel.
func In(db store.Store, place port.Place) Shelf {
	return Shelf{db, scopePrefix + url.PathEscape(place.Platform) + "/" + url.PathEscape(place.Channel)}
}

// Places returns the channels that have documents.
func Places(ctx context.Context, db store.Archive) (places []port.Place, err error) {
	for scope := scopePrefix; ; {
		if scope, err = db.ScopeAfter(ctx, scope); !strings.HasPrefix(scope, scopePrefix) {
			return places, err
		}
		platform, channel, _ := strings.Cut(scope[len(scopePrefix):], "/")
		platform, _ = url.PathUnescape(platform) // In escaped them
		channel, _ = url.PathUnescape(channel)
		places = append(places, port.Place{Platform: platform, Channel: channel})
	}
}

func (s Shelf) headKey(path string) store.Key {
	return store.Key{Scope: s.scope, Name: headPrefix + strings.ToLower(path)}
}

// revisionKey parts path and number with a tab, which no path holds.
func (s Shelf) revisionKey(path string, number int) store.Key {
	return store.Key{Scope: s.scope, Name: fmt.Sprintf("text/%s\t%09d", strings.ToLower(path), number)}
}

// get leaves a value untouched if there is no record.
func (s Shelf) get(ctx context.Context, key store.Key, into any) (record []byte, err error) {
	if record, err = s.store.Get(ctx, key); record != nil {
		err = codec.Decode(record, into)
	}
	return record, err
}

func list[T any](ctx context.Context, db store.Reader, r store.Range) ([]T, error) {
	records, err := db.List(ctx, r)
	values := make([]T, len(records))
	for i, record := range records {
		err = errors.Join(err, codec.Decode(record.Value, &values[i]))
	}
	return values, err
}

// Read returns a version of a document or, for 0, the newest.
func (s Shelf) Read(ctx context.Context, path string, number int) (Document, error) {
	path, err := cleanPath(path)
	if err != nil {
		return Document{}, err
	}
	var version Version
	switch _, err := s.get(ctx, s.headKey(path), &version); {
	case err != nil:
		return Document{}, err
	case version.Number == 0:
		return Document{}, refuse("This channel has no document %q.", path)
	case number < 0 || number > version.Number:
		return Document{}, refuse("%q has versions 1 to %d.", path, version.Number)
	case number > 0:
		var wanted revision
		if _, err := s.get(ctx, s.revisionKey(path, number), &wanted); err != nil {
			return Document{}, err
		}
		version = wanted.Version
	}
	return s.assemble(ctx, version)
}

func (s Shelf) assemble(ctx context.Context, v Version) (Document, error) {
	before := s.revisionKey(v.Path, v.Number-v.Appends-1)
	pieces, err := list[revision](ctx, s.store, store.Range{Scope: s.scope, Prefix: "text/", After: before.Name, Limit: v.Appends + 1})
	var text strings.Builder
	for _, piece := range pieces {
		text.WriteString(piece.Text)
	}
	return Document{v, text.String()}, err
}

// List returns the newest version of each document whose path begins as given,
// in the order of their paths.
func (s Shelf) List(ctx context.Context, prefix string) ([]Version, error) {
	prefix = strings.ToLower(strings.TrimLeft(strings.TrimSpace(prefix), "/"))
	if !utf8.ValidString(prefix) || strings.ContainsRune(prefix, 0) {
		return nil, nil
	}
	all, err := list[Version](ctx, s.store, store.Range{Scope: s.scope, Prefix: headPrefix + prefix})
	// Drafts would crowd out all else, so they show only to who asks for them.
	const buckets = "/" + recipes.Buckets
	return slices.DeleteFunc(all, func(v Version) bool {
		return v.InLibrary() && strings.Contains(v.Path, buckets) && !strings.Contains(prefix, buckets)
	}), err
}

// Hit is a document that a search found, with the line that matches best.
type Hit struct {
	Version
	Line string
}

// Search returns up to limit documents whose path and text hold each word of a
// query, in any case. The most recently written come first.
func (s Shelf) Search(ctx context.Context, query string, limit int) (hits []Hit, err error) {
	words := strings.Fields(strings.ToLower(query))
	versions, err := s.List(ctx, "")
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(versions, func(a, b Version) int { return b.At.Compare(a.At) })
	for _, version := range versions {
		d, err := s.assemble(ctx, version)
		if err != nil || len(hits) == limit {
			return hits, err
		}
		if wordsIn(d.Path+"\n"+d.Text, words) == len(words) {
			best := slices.MaxFunc(strings.Split(d.Text, "\n"), func(a, b string) int { return wordsIn(a, words) - wordsIn(b, words) })
			hits = append(hits, Hit{version, strings.TrimSpace(best)})
		}
	}
	return hits, nil
}

func wordsIn(text string, words []string) (count int) {
	text = strings.ToLower(text)
	for _, word := range words {
		if strings.Contains(text, word) {
			count++
		}
	}
	return count
}

// Edit is a new text for a document, or more of it.
type Edit struct {
	Path, Text string
	Append     bool
	By         port.Person
	// Generated marks a checked plan, the only text that may go in a folder of the library.
	Generated bool
	// Replaces, unless nil, is the version that the document must be at; 0 is none.
	Replaces *int
	// Receipt names a record that is written with the version. An edit whose
	// receipt exists is not made again.
	Receipt store.Key
}

// Write makes the next version of a document. Writers that race each get one.
func (s Shelf) Write(ctx context.Context, e Edit) (v Version, err error) {
	clean := WritablePath
	if e.Generated {
		clean = cleanPath
	}
	if e.Path, err = clean(e.Path); err != nil {
		return v, err
	}
	for {
		if v, err = s.tryWrite(ctx, e); !errors.Is(err, store.ErrConflict) {
			return v, err
		}
	}
}

func (s Shelf) tryWrite(ctx context.Context, e Edit) (Version, error) {
	var last Version
	if receipt, err := s.get(ctx, e.Receipt, &last); receipt != nil || err != nil {
		return last, err
	}
	headKey := s.headKey(e.Path)
	head, err := s.get(ctx, headKey, &last)
	if err != nil {
		return last, err
	}
	if e.Replaces != nil && *e.Replaces != last.Number {
		return last, refuse("%q has changed meanwhile.", e.Path)
	}
	next := Version{
		Path: e.Path, Number: last.Number + 1, Size: len(e.Text), By: cmp.Or(e.By.Name, e.By.ID), At: time.Now(), Author: cmp.Or(last.Author, e.By.ID),
	}
	if e.Append && head != nil {
		next.Size, next.Appends = next.Size+last.Size, last.Appends+1
	}
	if next.Size > MaxSize {
		return last, refuse("%q would be larger than 1 MiB. Split it into several documents.", e.Path)
	}
	summary := codec.Encode(next)
	return next, s.store.Write(ctx, store.Batch{
		Expect: []store.Record{{Key: headKey, Value: head}, {Key: e.Receipt}},
		Put: []store.Record{
			{Key: s.revisionKey(e.Path, next.Number), Value: codec.Encode(revision{next, e.Text})},
			{Key: headKey, Value: summary},
			{Key: e.Receipt, Value: summary},
		},
	})
}
