// Package terminal is the platform of towel chat and towel run: one person, who
// is an admin, in a direct conversation.
package terminal

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"towel/adapters/local"
	"towel/bot/port"
	"towel/engines"
	"towel/internal/wait"
)

const platform = "terminal"

// Options say where a Terminal reads and writes.
type Options struct {
	In       io.Reader
	Out, Err io.Writer
	// User is the person's name.
	User string
	// Demo offers //as NAME.
	Demo bool
}

// Terminal implements port.Chat and port.Streamer, for one use of Chat or Run.
type Terminal struct {
	local.Directory
	options Options
	place   port.Place
	keys    *keyboard
	changed chan struct{}

	mu     sync.Mutex
	screen *screen
	// resultApart keeps the text of an ending off the screen, for Run's caller.
	resultApart bool
	shown       map[string]port.Message // by key, which is also the id
	drafts      map[string]string
	questions   []*question
	ending      *port.Message
	whisper     string // the last
}

// New returns a terminal with a thread of its own.
func New(o Options) *Terminal {
	return &Terminal{
		Directory: local.Directory{User: o.User},
		options:   o, keys: newKeyboard(o.In), screen: newScreen(o.Out), changed: make(chan struct{}, 1),
		place: port.Place{Platform: platform, Channel: platform, Thread: rand.Text(), Direct: true},
		shown: map[string]port.Message{}, drafts: map[string]string{},
	}
}

// Name implements port.Chat.
func (*Terminal) Name() string { return platform }

// Fits implements port.Chat.
func (*Terminal) Fits(string) bool { return true }

// Quota implements port.Metered.
func (*Terminal) Quota() port.Quota { return port.Quota{Edits: 6000, Streams: 6000, Appends: 6000} }

// Post implements port.Chat.
func (t *Terminal) Post(ctx context.Context, place port.Place, key string, m port.Message) (string, error) {
	return key, t.Edit(ctx, place, key, key, m)
}

// Find implements port.Chat.
func (t *Terminal) Find(_ context.Context, _ port.Place, key string, _ port.Message, _ time.Time) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, shown := t.shown[key]; shown {
		return key, nil
	}
	return "", nil
}

// Edit implements port.Chat. What has been printed stays, so it prints what is new.
func (t *Terminal) Edit(_ context.Context, _ port.Place, id, _ string, m port.Message) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	before := t.shown[id]
	t.shown[id] = m
	t.forget(id)
	switch {
	case m.Tone == port.Aside && m.Title != "":
		t.showProgress(before.Steps, m.Steps)
	case before.Tone.Asks():
		if m.Tone.Asks() {
			t.questions = append(t.questions, questionIn(m))
		}
		t.screen.print(t.screen.style.verdict(m))
	case m.Ending != nil && t.resultApart:
		t.ending = &m
		t.screen.print(t.screen.style.message(port.Message{Tone: m.Tone, Footer: m.Footer}))
	default:
		t.show(m)
	}
	wait.Wake(t.changed)
	return nil
}

func (t *Terminal) show(m port.Message) {
	text := t.screen.style.message(m)
	if q := questionIn(m); q != nil {
		t.forget(q.subject)
		t.questions = append(t.questions, q)
		text += "\n" + t.screen.style.options(q)
	}
	t.screen.print(text)
}

func (t *Terminal) showProgress(before, now []engines.Step) {
	t.screen.print(t.screen.style.steps(slices.DeleteFunc(slices.Clone(now), func(step engines.Step) bool {
		return step.Status == engines.StepPending || slices.Contains(before, step)
	})))
}

// forget drops the draft or the question that has an id.
func (t *Terminal) forget(id string) {
	if _, drafting := t.drafts[id]; drafting {
		delete(t.drafts, id)
		t.screen.preview("")
	}
	t.questions = slices.DeleteFunc(t.questions, func(q *question) bool { return q.subject == id })
}

// Delete implements port.Chat.
func (t *Terminal) Delete(_ context.Context, _ port.Place, id string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.forget(id)
	return nil
}

// Whisper implements port.Chat.
func (t *Terminal) Whisper(_ context.Context, _ port.Recipient, m port.Message) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.resultApart && len(t.shown) == 0 {
		t.whisper = m.Text
	} else {
		t.show(m)
	}
	wait.Wake(t.changed)
	return nil
}

// Working implements port.Chat.
func (t *Terminal) Working(_ context.Context, _ port.Place, _ string, on bool) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if on && len(t.drafts) == 0 {
		t.screen.preview("…")
	}
	return nil
}

// StartStream implements port.Streamer.
func (t *Terminal) StartStream(ctx context.Context, place port.Place, key, _, chunk string) (string, error) {
	return key, t.AppendStream(ctx, place, key, chunk)
}

// AppendStream implements port.Streamer.
func (t *Terminal) AppendStream(_ context.Context, _ port.Place, id, chunk string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.drafts[id] += chunk
	t.screen.preview(t.drafts[id])
	return nil
}

// StopStream implements port.Streamer. The draft stays until the reply replaces it.
func (*Terminal) StopStream(context.Context, port.Place, string, string) error { return nil }

// Download implements port.Directory.
func (*Terminal) Download(context.Context, port.Attachment, int64) ([]byte, error) {
	return nil, errors.ErrUnsupported
}
