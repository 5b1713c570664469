package owner

import "time"

// A platform may take hours over a flood of messages. If their owners all waited,
// they would fill the pool, and every other deadline and schedule would wait
// with them. So each channel has a line with a few places. An owner that finds
// none leaves its messages in the store, and is started again when one is free.

// leastPostponement is how soon the store offers a postponed session, in case
// this process and its lines are gone by then.
const leastPostponement = 10 * time.Minute

// line is the sessions of one channel that wait only for its platform.
type line struct {
	channel   string
	places    int // that are taken
	postponed []string
}

// giveWay recalls the sends of an owner that has nothing else to do and no place in line.
func (o *owner) giveWay(resting bool) {
	if o.wouldStay() {
		o.pool.leaveLine(o)
	} else if resting && !o.pool.joinLine(o) {
		o.recallSends()
	}
}

func (o *owner) wouldStay() bool { return o.attended || o.working() }

func (o *owner) recallSends() {
	for _, recall := range o.sending {
		recall()
	}
}

// postpone doubles the time that the outbox has waited, so that the store offers
// it only a few times however long the line is.
func (o *owner) postpone() error {
	o.s.Postponed = o.s.Now.Add(max(leastPostponement, o.s.Now.Sub(o.s.Outbox[0].Since)))
	o.s.Touch()
	return o.commit()
}

// resume sends nothing until the store knows that the postponement is over, since
// the next owner would not look for it.
func (o *owner) resume() {
	o.s.Postponed, o.committed = time.Time{}, 0
	o.s.Touch()
}

func (p *Pool) joinLine(o *owner) (hasPlace bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if o.line == nil {
		if l := p.lineOf(o); p.hasRoom(l) {
			p.place(o, l)
		}
	}
	return o.line != nil
}

func (p *Pool) leaveLine(o *owner) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.vacate(o)
}

// The methods below need the pool's lock.

func (p *Pool) lineOf(o *owner) *line {
	channel := o.s.Place.Channel
	if p.lines[channel] == nil {
		p.lines[channel] = &line{channel: channel}
	}
	return p.lines[channel]
}

// hasRoom gives each line one place, so that no channel waits for another.
func (p *Pool) hasRoom(l *line) bool { return l.places == 0 || p.places < p.MostActive/16 }

func (p *Pool) place(o *owner, l *line) {
	o.line = l
	l.places++
	p.places++
}

func (p *Pool) vacate(o *owner) {
	if l := o.line; l != nil {
		o.line = nil
		l.places--
		p.places--
		p.advance(l)
	}
}

func (p *Pool) enqueue(o *owner) {
	l := p.lineOf(o)
	l.postponed = append(l.postponed, o.id)
	p.advance(l)
}

// advance passes over a session that has an owner, which will queue again if it must.
func (p *Pool) advance(l *line) {
	for ; len(l.postponed) > 0 && p.hasRoom(l) && !p.closed; l.postponed = l.postponed[1:] {
		if id := l.postponed[0]; p.owners[id] == nil {
			p.place(p.start(id, ""), l)
		}
	}
	if l.places == 0 {
		delete(p.lines, l.channel)
	}
}
