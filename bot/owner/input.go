package owner

import (
	"slices"

	"towel/bot/port"
	"towel/bot/session"
	"towel/internal/codec"
)

func (o *owner) takeMail(mailed bool) {
	select {
	case <-o.lease.Mailed():
	default:
		if !mailed {
			return
		}
	}
	mail, err := o.lease.Inbox(o.ctx, mailAtOnce)
	session.Must(err)
	for _, m := range mail {
		var opened session.Mail
		if err := codec.Decode(m.Value, &opened); err != nil {
			panic(err)
		}
		if o.consumed = append(o.consumed, m.ID); !o.s.Take(opened) {
			o.accept(opened.Inbound)
		}
	}
}

func (o *owner) takeInputs() {
	o.pool.mu.Lock()
	o.unacked, o.inputs = o.inputs, nil
	o.pool.mu.Unlock()
	for _, in := range o.unacked {
		o.accept(in.Inbound)
	}
}

func (o *owner) accept(in port.Inbound) {
	if o.pool.Reception.Wants(o.s, in) && o.s.Accept(in) && in.Trigger == nil {
		o.attend(in.StoredAt)
	}
}

// handleArrivals keeps input in order, except that urgent input overtakes other
// input that waits for a look-up, if there is a run for it to act on.
func (o *owner) handleArrivals() {
	blocked := false
	for _, a := range slices.Clone(o.s.Arrivals) {
		if blocked && (len(o.s.Runs) == 0 || !o.pool.Reception.Urgent(a.Inbound)) {
			continue
		}
		switch handle := o.handlerOf(a); {
		case handle != nil:
			delete(o.looking, a)
			o.s.Handle(a, handle)
		case o.pool.Reception.Urgent(a.Inbound):
			return
		default:
			blocked = true
		}
	}
}

func (o *owner) handlerOf(a *session.Arrival) Handler {
	if handle, asked := o.looking[a]; asked {
		return handle
	}
	handle, lookUp := o.pool.Reception.Prepare(o.s, a.Inbound)
	if lookUp != nil {
		put(&o.looking, a, nil)
		o.spawn(func() func() {
			handle := lookUp(o.ctx)
			return func() { o.looking[a] = handle }
		})
	}
	return handle
}
