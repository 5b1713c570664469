package outbox

import (
	"context"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"towel/bot/owner"
	"towel/bot/port"
	"towel/bot/session"
	"towel/internal/markdown"
)

// view is what is known of a draft or a progress message between updates. Its
// owner sends one update at a time.
type view struct {
	text      string // of a draft, as last shown
	streaming bool
	// editsOnly says that a stream is not to be started or continued.
	editsOnly bool
	refused   bool
}

var errNotNow = errors.New("the update must wait")

// Show implements owner.Courier.
func (c *Courier) Show(ctx context.Context, d owner.Delivery) (session.Posting, bool) {
	t := &trip{Courier: c, Delivery: d, platform: c.platforms[d.Place.Platform]}
	if t.view, _ = c.views.Get(d.Key); t.view == nil {
		t.view = &view{}
		c.views.Add(d.Key, t.view)
	}
	posts, edits := routeOf(d.Place, session.Publish), routeOf(d.Place, session.Revise)
	if t.platform == nil || t.view.refused || c.holds.bars(posts) || c.holds.bars(edits) || d.Check(ctx) != nil {
		return d.Posting, false
	}
	err := t.show(ctx)
	if err != nil && !errors.Is(err, errNotNow) {
		c.log.Debug("an update was not shown", "key", d.Key, "error", err)
	}
	if failed(err, port.RateLimited) {
		c.holds.place(edits, port.FailureOf(err).RetryAfter)
	}
	t.view.refused = failed(err, port.Permanent)
	return t.Posting, err == nil
}

func (t *trip) show(ctx context.Context) error {
	p := piece{key: t.Key, message: t.Message}
	if !t.Keep {
		const more = "\n\n…"
		text := markdown.Lead(p.message.Text, func(text string) bool { return t.Fits(text + more) })
		if overflows := len(text) < len(strings.TrimSpace(p.message.Text)) || !t.Fits(p.message.Text); overflows {
			text, t.view.editsOnly = text+more, true
		}
		if done, err := t.stream(ctx); done {
			return err
		}
		if p.message.Text = text; text == "" || text == t.view.text {
			return nil
		}
	}
	if !t.edits.allow(t.Place.Channel, t.Key) {
		return errNotNow
	}
	// Unlike a reply, an update is better lost than repeated.
	err := t.find(ctx, p, &t.Posting)
	if err == nil {
		err = t.send(ctx, p, &t.Posting)
	}
	if err == nil {
		t.view.text = p.message.Text
	}
	return err
}

// stream shows a draft natively. It is not done if the draft must be edited instead.
func (t *trip) stream(ctx context.Context) (done bool, err error) {
	v, starts := t.view, t.Posting == session.Posting{}
	text := wholeWords(t.Message.Text)
	chunk, continues := strings.CutPrefix(text, v.text)
	switch {
	case t.streamer == nil || t.Requester == "" || v.editsOnly || !starts && !v.streaming:
		return false, nil
	case !continues:
		return true, t.discardStream(ctx)
	case strings.TrimSpace(chunk) == "":
		return true, nil
	case starts && !t.streams.Allow():
		return false, nil
	case starts:
		err = record(&t.Posting, func() (string, error) { return t.streamer.StartStream(ctx, t.Place, t.Key, t.Requester, chunk) })
	case !t.appends.allow(t.Place.Channel, t.Key):
		return true, errNotNow
	default:
		err = t.streamer.AppendStream(ctx, t.Place, t.Posting.ID, chunk)
	}
	if err == nil {
		v.text, v.streaming = text, true
	}
	v.editsOnly = err != nil && !failed(err, port.RateLimited)
	return !v.editsOnly, err
}

// discardStream makes way for a new one, when a model that was asked again has
// begun its reply again.
func (t *trip) discardStream(ctx context.Context) error {
	t.Kind = session.Retract
	if err := t.change(ctx, piece{key: t.Key}, t.Posting.ID); err != nil {
		return err
	}
	t.Posting, *t.view = session.Posting{}, view{}
	return errNotNow
}

// wholeWords leaves off what may be the first half of a mention.
func wholeWords(text string) string {
	return strings.TrimRightFunc(text, func(r rune) bool { return r < utf8.RuneSelf && !unicode.IsSpace(r) })
}
