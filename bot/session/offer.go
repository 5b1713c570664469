package session

import (
	"context"
	"slices"
	"strings"

	"towel/bot/port"
)

const (
	mostOffers  = 10
	moreOffered = "This run wrote more documents than those. `//docs` lists them all."
)

// Documents holds what runs offer.
type Documents interface {
	// Offered returns nil for a document that is not there.
	Offered(context.Context, port.Place, port.Offer) (*port.File, error)
}

func (r *Run) offer(newest port.Offer) {
	r.Offers = append(slices.DeleteFunc(r.Offers, func(o port.Offer) bool { return strings.EqualFold(o.Path, newest.Path) }), newest)
	r.Offers = r.Offers[max(len(r.Offers)-mostOffers-1, 0):]
}

func (s *Session) postOffers(run *Run) {
	for _, offer := range run.Offers[max(len(run.Offers)-mostOffers, 0):] {
		file, err := s.env.Documents.Offered(s.ctx, s.Place, offer)
		if Must(err); file != nil {
			s.Post(port.Message{File: file})
		}
	}
	if len(run.Offers) > mostOffers {
		s.Post(port.Message{Tone: port.Aside, Text: moreOffered})
	}
}
