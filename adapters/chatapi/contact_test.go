package chatapi

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"towel/bot/port"
)

var (
	errOutage  = errors.New("no route")
	errRefusal = &port.Failure{Kind: port.Permanent, Reason: "no such token"}
)

// after fails for a time, and then answers.
func after(outage time.Duration, failure, answer error) Contact {
	began := time.Now()
	return func(context.Context) error {
		if time.Since(began) < outage {
			return failure
		}
		return answer
	}
}

func TestOnlyARefusalKeepsTheServerFromStarting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, began := slog.New(slog.DiscardHandler), time.Now()
		require.Equal(t, SettingError{errRefusal}, after(0, nil, errRefusal).Try(t.Context(), log))
		silent := Contact(func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		})
		require.NoError(t, silent.Try(t.Context(), log))
		require.Equal(t, firstTry, time.Since(began))
	})
}

func TestAnOutageAtTheStartIsOutlasted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		require.NoError(t, after(time.Hour, errOutage, nil).Await(t.Context()))
		require.Equal(t, SettingError{errRefusal}, after(time.Minute, errOutage, errRefusal).Await(t.Context()))

		ctx, shutDown := context.WithCancel(t.Context())
		time.AfterFunc(time.Minute, shutDown)
		require.ErrorIs(t, after(time.Hour, errOutage, nil).Await(ctx), context.Canceled)
	})
}
