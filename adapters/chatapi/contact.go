package chatapi

import (
	"context"
	"log/slog"
	"time"

	"towel/bot/port"
)

// Every platform starts alike. A refusal stops the server, and an outage holds
// nothing else up, however long it lasts.
const firstTry = 5 * time.Second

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
		log.Warn("starting without this platform, and trying it again", "error", err)
	}
	return nil
}

// Await keeps trying, for Listen.
func (contact Contact) Await(ctx context.Context) error {
	if err := port.Persist(ctx, func() error { return contact(ctx) }); port.IsPermanent(err) {
		return SettingError{err}
	}
	return ctx.Err()
}
