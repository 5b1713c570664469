package owner

import (
	"context"
	"time"

	"towel/bot/session"
	"towel/store"
)

// A platform may take hours over a flood of messages. If their owners all waited,
// they would fill the pool, and every other deadline and schedule would wait
// with them. So each channel has a line with a few places. An owner that finds
// none postpones its session, which is taken on again when a place is free.

// attend restarts the sends that wait, since the answer will be behind them.
func (o *owner) attend(since time.Time) {
	was := o.s.Attended()
	if since.After(o.s.Watched) {
		o.s.Watched = since
	}
	if !was && o.s.Attended() {
		o.recallSends()
	}
}

func (o *owner) wouldStay() bool { return o.s.Attended() || o.working() }

// giveWay recalls the sends of an owner that has nothing else to do and no place in line.
func (o *owner) giveWay(resting bool) {
	if o.wouldStay() {
		o.pool.handOn(o)
	} else if resting && !o.pool.join(o) {
		o.recallSends()
	}
}

func (o *owner) recallSends() {
	for _, recall := range o.sending {
		recall()
	}
}

// Advance fills the places that nobody has handed on, as after a restart.
func (p *Pool) Advance(ctx context.Context) error {
	for next := (store.Range{Scope: session.PostponedScope, Limit: 1}); ; {
		first, err := p.Store.List(ctx, next)
		if len(first) == 0 {
			return err
		}
		line := session.LineOf(first[0])
		if err := p.advance(ctx, line); err != nil {
			return err
		}
		next.After = line + "/~"
	}
}

func (p *Pool) advance(ctx context.Context, line string) error {
	// Those that have just been given a place may still be listed.
	waiting, err := p.Store.List(ctx, store.Range{Scope: session.PostponedScope, Prefix: line + "/", Limit: p.mostPlaces() + 1})
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, record := range waiting {
		if id := string(record.Value); p.owners[id] == nil && p.hasRoom(line) && len(p.owners) < p.MostActive && !p.closed {
			p.place(p.start(id, ""), line)
		}
	}
	return err
}

func (p *Pool) join(o *owner) (hasPlace bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if line := o.s.Line(); o.line == "" && p.hasRoom(line) {
		p.place(o, line)
	}
	return o.line != ""
}

// handOn gives an owner's place, if it has one, to the next in line.
func (p *Pool) handOn(o *owner) {
	p.mu.Lock()
	line := p.vacate(o)
	p.mu.Unlock()
	if line != "" {
		_ = p.advance(p.ctx, line) // Advance will try again, and report
	}
}

func (p *Pool) mostPlaces() int { return p.MostActive / 16 }

// The methods below need the pool's lock.

// hasRoom shares the places among the lines, but leaves none without.
func (p *Pool) hasRoom(line string) bool {
	return p.places[line] == 0 || p.places[line] < p.mostPlaces()/len(p.places)
}

func (p *Pool) place(o *owner, line string) {
	o.line = line
	p.places[line]++
}

func (p *Pool) vacate(o *owner) (line string) {
	if line, o.line = o.line, ""; line != "" {
		p.places.drop(line)
	}
	return line
}
