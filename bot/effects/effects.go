// Package effects performs the calls that a session has committed to.
package effects

import (
	"context"

	"towel/bot/models"
	"towel/bot/session"
	"towel/bot/tools"
)

// Performer implements owner.Performer.
type Performer struct {
	Models *models.Caller
	Tools  *tools.Registry
}

// Prepare implements owner.Performer.
func (p *Performer) Prepare(s *session.Session, w *session.Work) func(context.Context, func(string)) session.Outcome {
	if w.Model != nil {
		return p.Models.Prepare(s, w)
	}
	call := p.Tools.Prepare(s, w)
	return func(ctx context.Context, _ func(string)) session.Outcome { return call(ctx) }
}
