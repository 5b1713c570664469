package owner

import (
	"context"
	"reflect"
	"slices"
	"time"

	"towel/bot/port"
	"towel/bot/session"
)

const (
	// firstLook is how long work goes on before anything shows that it does.
	firstLook = 700 * time.Millisecond
	// workingEvery renews the sign of work before platforms let it lapse.
	workingEvery = 7 * time.Second
)

// cosmetics is what an owner shows of work under way: progress, drafts and the
// sign that it is working. None of it is durable, and all of it gives way.
type cosmetics struct {
	ticked    bool
	shown     map[string]port.Message
	workingOn string
	workingAt time.Time
	// signed is closed when the last change of the sign has been made.
	signed chan struct{}
}

func (o *owner) decorate() {
	working := o.working()
	if !working && o.workingOn != "" {
		o.sign(o.workingOn, false)
		o.workingOn = ""
	}
	if !o.ticked || o.s.Place.NeedsThread() {
		return
	}
	if o.ticked = false; working {
		o.showWorking()
	}
	if slices.ContainsFunc(o.s.Outbox, func(item *session.Item) bool { return item.Kind == session.Publish }) {
		return
	}
	for _, run := range o.s.Runs {
		if slices.ContainsFunc(o.s.WorkOf(run), func(w *session.Work) bool { return w.Going }) {
			if key, progress := o.s.ProgressOf(run); !run.Quiet && (!run.Turn || len(progress.Steps) > 0) {
				o.show(session.Item{Key: key, Message: progress, Keep: true})
			}
		}
	}
	for w, c := range o.calls {
		if text := c.draft.Load(); text != nil && !w.Cancelled && o.s.Now.Sub(c.started) >= firstLook/2 {
			o.show(session.Item{Key: o.s.WorkID(w), Message: port.Message{Text: *text}, Requester: o.s.Run(w.Run).Contact()})
		}
	}
}

func (o *owner) showWorking() {
	prompted := o.s.Thread.Prompted
	for _, a := range o.s.Arrivals {
		if a.Mentioned || a.Place.Direct {
			prompted = a.MessageID
		}
	}
	if o.workingOn == "" {
		o.workingOn, o.workingAt = prompted, time.Time{}
	}
	if o.workingOn != "" && o.s.Now.Sub(o.workingAt) >= workingEvery {
		o.workingAt = o.s.Now
		o.sign(o.workingOn, true)
	}
}

// sign outlives the owner, which is usually about to leave when it takes the sign down.
func (o *owner) sign(messageID string, on bool) {
	place, previous, done := o.s.Place, o.signed, make(chan struct{})
	o.signed = done
	o.pool.running.Go(func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		ctx, cancel := context.WithTimeout(o.pool.ctx, workingEvery)
		defer cancel()
		o.pool.Courier.Working(ctx, place, messageID, on)
	})
}

func (o *owner) show(view session.Item) {
	key, m := view.Key, view.Message
	queued := slices.ContainsFunc(o.s.Outbox, func(item *session.Item) bool { return item.Key == key })
	if queued || o.sending[key] != nil || reflect.DeepEqual(o.shown[key], m) {
		return
	}
	view.Since = o.s.Now
	d := o.delivery(view)
	// From here on the message may exist, so whatever ends it must deal with it.
	o.s.Doubt(key, o.s.Now)
	o.spawn(func() func() {
		posting, current := o.pool.Courier.Show(o.ctx, d)
		return func() {
			o.returned(key)
			if o.s.Shown(key, posting); current {
				put(&o.shown, key, m)
			}
		}
	})
}
