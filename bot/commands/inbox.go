package commands

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"towel/bot/cards"
	"towel/bot/port"
	"towel/bot/present"
	"towel/bot/session"
	"towel/internal/clock"
	"towel/internal/markdown"
	"towel/store"
)

// inbox is always private, because it spans channels.
func inbox(c *Call) {
	const mostWhole = 3
	overview, err := c.Overview(c.S.Context(), c.S.Place.Platform, c.Person)
	if session.Must(err); len(overview.Cards) == 0 {
		c.Whisper(port.Message{Text: "No card is waiting for you."})
	}
	var rest strings.Builder
	for i, card := range overview.Cards {
		link := c.linkTo(card)
		if i < mostWhole {
			card.Text = strings.TrimSpace(card.Text + "\n\n" + link)
			c.Whisper(card.Message)
		} else {
			fmt.Fprintf(&rest, "\n- %s %s", markdown.Escape(card.Title), link)
		}
	}
	if rest.Len() > 0 {
		c.Whisper(port.Message{Text: "Also waiting for you:" + rest.String()})
	}
}

func (c *Call) linkTo(card port.Placed) string {
	if workspace := c.Workspaces[card.Place.Platform]; workspace != nil && card.MessageID != "" {
		if url := workspace.Link(c.S.Context(), card.Place, card.MessageID); url != "" {
			return "[Open in its thread](" + url + ")"
		}
	}
	return ""
}

// Overview returns a person's open runs, and the cards that they can answer.
func (d *Desk) Overview(ctx context.Context, platform string, person port.Person) (overview port.Overview, _ error) {
	const mostRuns = 100
	lists := []store.Range{session.OpenRunsOf(platform, person.ID)}
	for _, name := range append([]string{person.ID}, person.Roles...) {
		lists = append(lists, session.AskedOf(platform, name))
	}
	var ids []string
	for _, list := range lists {
		list.Limit = mostRuns
		records, err := d.Store.List(ctx, list)
		if err != nil {
			return overview, err
		}
		for _, record := range records {
			if !slices.Contains(ids, string(record.Value)) {
				ids = append(ids, string(record.Value))
			}
		}
	}
	for _, id := range ids {
		if err := d.visit(ctx, id, func(s *session.Session, run *session.Run) { addRun(&overview, s, run, person) }); err != nil {
			return overview, err
		}
	}
	return overview, nil
}

// visit looks at a run of any session, if it is open.
func (d *Desk) visit(ctx context.Context, runID string, look func(*session.Session, *session.Run)) error {
	id, _ := session.IDIn(runID)
	s, err := session.Load(ctx, d.Env, id)
	if err != nil {
		return err
	}
	return s.Look(clock.Now(), func() {
		if run := s.Run(runID); run != nil && !isOver(run) {
			look(s, run)
		}
	})
}

func addRun(overview *port.Overview, s *session.Session, run *session.Run, person port.Person) {
	if run.Requester.ID == person.ID && !run.Quiet {
		overview.Runs = append(overview.Runs, port.Placed{Place: s.Place, Message: present.Status(s, run)})
	}
	for _, w := range s.WorkOf(run) {
		if w.Card != nil && cards.Refusal(s, w, person) == "" {
			card := present.Presenter{}.Card(run, w.Card)
			card.Mentions, card.Deadline = nil, w.Due
			overview.Cards = append(overview.Cards, port.Placed{Place: s.Place, MessageID: s.Postings[w.Card.ID].ID, Message: card})
		}
	}
}
