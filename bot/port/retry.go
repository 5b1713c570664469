package port

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"

	"towel/internal/wait"
)

// longestPause is about how soon Persist notices that an outage is over.
const longestPause = 10 * time.Second

// IsPermanent reports whether err is a failure that would happen again.
func IsPermanent(err error) bool { return err != nil && FailureOf(err).Kind == Permanent }

// Persist repeats an attempt until it succeeds, fails for good, or ctx ends. It
// gives up at once if it would have to wait past ctx's deadline. Its error is
// always the last attempt's.
func Persist(ctx context.Context, attempt func() error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.MaxInterval = longestPause
	for {
		err := attempt()
		if err == nil || IsPermanent(err) {
			return err
		}
		pause := max(pauses.NextBackOff(), FailureOf(err).RetryAfter)
		if deadline, bounded := ctx.Deadline(); bounded && time.Until(deadline) < pause || !wait.For(ctx, pause) {
			return err
		}
	}
}
