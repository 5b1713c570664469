package reception

import (
	"context"
	"slices"

	"towel/bot/cards"
	"towel/bot/port"
	"towel/bot/session"
)

// lookBack is how far above a message its card is sought.
const lookBack = 20

// sighting settles whether a message was written under a card whose delivery
// Towel learnt of too late to tell, as after a slow response or a crash.
type sighting struct {
	chat   port.Chat
	cardID string
	card   port.Message
	// posting has no ID if the card may not be on the platform at all.
	posting session.Posting
}

// sightingFor returns nil if there is no such doubt.
func (r *Reception) sightingFor(s *session.Session, in port.Inbound) *sighting {
	chat, connected := r.Directory.chats[s.Place.Platform]
	w := cards.InDoubt(s, in)
	if w == nil || !connected || r.Urgent(in) {
		return nil
	}
	return &sighting{
		chat: chat, cardID: w.Card.ID, card: r.Desk.Env.Presenter.Card(s.Run(w.Run), w.Card),
		posting: session.Posting{ID: s.Postings[w.Card.ID].ID, Since: w.Card.Asked},
	}
}

// confirmed reports whether the platform shows the card ahead of the message.
func (g *sighting) confirmed(ctx context.Context, in port.Inbound) bool {
	ahead, _ := persist(ctx, contextPatience, func() (_ bool, err error) { // in doubt, it is not
		id := g.posting.ID
		if id == "" {
			if id, err = g.chat.Find(ctx, in.Place, g.cardID, g.card, g.posting.Since); id == "" {
				return false, err
			}
		}
		earlier, err := g.chat.History(ctx, in.Place, in.MessageID, lookBack)
		return slices.ContainsFunc(earlier, func(m port.Said) bool { return m.ID == id }), err
	})
	return ahead
}
