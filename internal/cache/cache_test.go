package cache_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"towel/internal/cache"
)

func TestAValueIsFetchedOnceUntilItIsStale(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, fetches := cache.NewExpiring[string, int](1, time.Minute), 0
		for want := 1; want <= 2; want++ {
			var callers sync.WaitGroup
			for range 5 {
				callers.Go(func() {
					got, err := c.Fetch(t.Context(), "key", func() (int, error) {
						time.Sleep(time.Second)
						fetches++
						return fetches, nil
					})
					assert.NoError(t, err)
					assert.Equal(t, want, got)
				})
			}
			callers.Wait()
			time.Sleep(time.Minute)
		}
	})
}

func TestACallerSharesNeitherThePatienceNorTheFailureOfAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, one := cache.NewExpiring[string, int](1, time.Minute), func() (int, error) { return 1, nil }
		go func() {
			_, _ = c.Fetch(t.Context(), "key", func() (int, error) {
				time.Sleep(time.Hour)
				return 0, errors.New("timed out")
			})
		}()
		synctest.Wait()
		brief, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := c.Fetch(brief, "key", one)
		require.ErrorIs(t, err, context.DeadlineExceeded)

		got, err := c.Fetch(t.Context(), "key", one)
		require.NoError(t, err)
		require.Equal(t, 1, got)
	})
}
