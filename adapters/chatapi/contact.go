package chatapi

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"towel/bot/port"
)

// Every platform starts alike. A refusal stops the server at once. An outage
// holds nothing else up, but a platform that never answers is likely misconfigured,
// so after a while the server ends and whatever supervises it shows a failure.
const (
	firstTry        = 5 * time.Second
	contactPatience = 15 * time.Minute
)

// Contact asks a platform whether it takes the token. A Permanent failure means no.
type Contact func(context.Context) error

// Try makes one brief attempt, for Connect. Only a refusal is an error.
func (contact Contact) Try(ctx context.Context, log *slog.Logger) error {
	ctx, cancel := context.WithTimeout(ctx, firstTry)
	defer cancel()
	err := contact(ctx)
	if port.IsPermanent(err) {
		return SettingError{err}
	}
	if err != nil {
		log.Warn("starting without this platform, and trying it again", "for", contactPatience, "error", err)
	}
	return nil
}

// Await keeps trying for a while, for Listen.
func (contact Contact) Await(ctx context.Context) error {
	// With a deadline, a long rate limit would end each start at once.
	trying, giveUp := context.WithCancel(ctx)
	defer giveUp()
	defer time.AfterFunc(contactPatience, giveUp).Stop()
	switch err := port.Persist(trying, func() error { return contact(ctx) }); {
	case err == nil, ctx.Err() != nil:
		return ctx.Err()
	case port.IsPermanent(err):
		return SettingError{err}
	default:
		return fmt.Errorf("giving up after %.0f minutes: %w", contactPatience.Minutes(), err)
	}
}
