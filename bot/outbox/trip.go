package outbox

import (
	"context"
	"errors"
	"time"

	"towel/bot/owner"
	"towel/bot/port"
	"towel/bot/session"
	"towel/internal/clock"
)

// mostFailedFinds is how often a look for a message may fail before it is posted
// regardless: a repeat is better than a loss. That takes about a minute.
const mostFailedFinds = 10

// trip is one delivery.
type trip struct {
	*Courier
	*platform
	owner.Delivery
	view *view // nil unless the message was shown as a draft or as progress
	// doubtful says that an earlier owner may have posted the next piece.
	doubtful    bool
	failedFinds int
}

func (t *trip) deliver(ctx context.Context, pieces []piece) (session.Receipt, error) {
	var own session.Posting
	for _, p := range pieces {
		receipt, err := t.deliverPiece(ctx, p)
		if p.key == t.Key {
			own = receipt.Posting
		}
		if errors.Is(err, owner.ErrRecalled) {
			return t.recalled(receipt.Posting), err
		}
		if err != nil || receipt.Failure != nil {
			return session.Receipt{Posting: own, Failure: receipt.Failure}, err
		}
		if t.Kind == session.Publish && t.Place.NeedsThread() {
			t.Place.Thread = receipt.ID
		}
	}
	return session.Receipt{Posting: own}, nil
}

// recalled leaves the next trip in doubt if the first piece may have been posted.
func (t *trip) recalled(first session.Posting) session.Receipt {
	if none := (session.Posting{}); t.Posting == none && first != none {
		return session.Receipt{Posting: session.Posting{Since: t.Since}}
	}
	return session.Receipt{Posting: t.Posting}
}

func (t *trip) deliverPiece(ctx context.Context, p piece) (session.Receipt, error) {
	var posting session.Posting
	switch {
	case p.key == t.Key:
		posting = t.Posting
	case t.doubtful:
		posting.Since = t.Since
	}
	receipt, err := t.persist(ctx, func() error { return t.send(ctx, p, &posting) })
	// Only a first piece can be recalled, so that no private one is sent again.
	t.Waiting = ctx
	refused := receipt.Failure != nil && receipt.Failure.Kind == port.Permanent
	switch receipt.Posting = posting; {
	case refused && t.Kind == session.Publish && posting.ID != "":
		return t.replace(ctx, p, posting.ID)
	case refused && p.overflow:
		t.doubtful = t.Posting != session.Posting{}
		return t.deliver(ctx, p.withoutFile(t.Fits))
	}
	return receipt, err
}

// replace posts a piece in place of a draft that cannot become it. It takes a
// new key, since a platform may answer the old one with the draft.
func (t *trip) replace(ctx context.Context, p piece, draftID string) (session.Receipt, error) {
	p.key += "_r"
	receipt, err := t.deliverPiece(ctx, p)
	if err == nil && receipt.Failure == nil {
		if err := t.Delete(ctx, t.Place, draftID); err != nil {
			t.log.Debug("cannot delete a draft", "key", t.Key, "error", err)
		}
	}
	return receipt, err
}

// send makes one attempt, and leaves in posting what it has learnt.
func (t *trip) send(ctx context.Context, p piece, posting *session.Posting) error {
	if t.Kind == session.Whisper {
		return t.Whisper(ctx, *t.To, p.message)
	}
	if p.key == t.Key && t.Timeout > 0 {
		p.message.Deadline = clock.Now().Add(t.Timeout)
	}
	if err := t.find(ctx, p, posting); err != nil && !t.postsRegardless(err) {
		return err
	}
	if posting.ID != "" {
		return t.change(ctx, p, posting.ID)
	}
	if t.Kind != session.Publish {
		return nil
	}
	t.doubtful = false
	return record(posting, func() (string, error) { return t.Post(ctx, t.Place, p.key, p.message) })
}

func (t *trip) find(ctx context.Context, p piece, posting *session.Posting) error {
	if posting.ID != "" || posting.Since.IsZero() {
		return nil
	}
	id, err := t.Find(ctx, t.Place, p.key, p.message, posting.Since)
	if err == nil {
		*posting = session.Posting{ID: id}
	}
	return err
}

func (t *trip) postsRegardless(findErr error) bool {
	if t.Kind != session.Publish || failed(findErr, port.RateLimited) {
		return false
	}
	t.failedFinds++
	return t.failedFinds > mostFailedFinds || !failed(findErr, port.Passing)
}

// change brings a message that is there up to date.
func (t *trip) change(ctx context.Context, p piece, id string) error {
	// Only a message with the item's key can be a draft, and none with a file is.
	if p.key != t.Key || p.message.File != nil {
		return nil
	}
	if t.view != nil && t.view.streaming {
		if err := t.streamer.StopStream(ctx, t.Place, id, t.Key); failed(err, port.RateLimited) {
			return err
		}
		t.view.streaming = false
	}
	if t.Kind == session.Retract {
		return t.Delete(ctx, t.Place, id)
	}
	return t.Edit(ctx, t.Place, id, p.key, p.message)
}

// record notes in posting what became of a post.
func record(posting *session.Posting, post func() (id string, err error)) error {
	began := time.Now()
	id, err := post()
	switch {
	case err == nil:
		*posting = session.Posting{ID: id}
	case failed(err, port.Passing) && posting.Since.IsZero():
		posting.Since = began
	}
	return err
}
