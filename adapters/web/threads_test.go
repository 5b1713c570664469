package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"towel/bot/port"
	"towel/store"
	"towel/store/sqlite"
)

func newTestChat(t *testing.T) *Chat {
	db, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "towel.db"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return NewChat(db)
}

func TestAPostThatIsSentAgainOpensNoSecondThread(t *testing.T) {
	chat, channel, root := newTestChat(t), port.Place{Channel: "alerts"}, port.Message{Text: "**A hook** started\nsomething"}
	first, err := chat.Post(t.Context(), channel, "key", root)
	require.NoError(t, err)
	second, err := chat.Post(t.Context(), channel, "key", root)
	require.NoError(t, err)
	require.Equal(t, first, second)

	threads, err := newest[thread](t.Context(), chat.store, threadKey(""), 0)
	require.NoError(t, err)
	require.Equal(t, []thread{{first, "alerts", "A hook started something"}}, threads)
}

func TestOldThreadsAreForgottenWholeUnlessACardIsOpen(t *testing.T) {
	chat := newTestChat(t)
	records := func() []store.Record {
		all, err := chat.store.List(t.Context(), store.Range{Scope: scope})
		require.NoError(t, err)
		return all
	}
	_, err := chat.Post(t.Context(), port.Place{}, "card", port.Message{Tone: port.Question, Title: "Go ahead?"})
	require.NoError(t, err)
	waiting := records()
	id, err := chat.add(t.Context(), port.Place{}, post{Key: "said", Attachments: []port.Attachment{{Name: "log.txt"}}}, [][]byte{[]byte("a line")})
	require.NoError(t, err)
	require.NoError(t, chat.Whisper(t.Context(), port.Recipient{UserID: "operator", Place: port.Place{Thread: id}}, port.Message{Text: "Noted."}))
	all := records()

	require.NoError(t, chat.Forget(t.Context(), time.Now().Add(-time.Hour)))
	require.Equal(t, all, records())
	require.NoError(t, chat.Forget(t.Context(), time.Now().Add(time.Hour)))
	require.Equal(t, waiting, records())
}

// newTestThread returns a place with one post, and what a reader who has seen some changes gets of it.
func newTestThread(t *testing.T, chat *Chat) (port.Place, func(seen int) threadView) {
	id, err := chat.Post(t.Context(), port.Place{Channel: "alerts"}, "root", port.Message{Text: "First"})
	require.NoError(t, err)
	return port.Place{Channel: "alerts", Thread: id}, func(seen int) threadView {
		request := httptest.NewRequest(http.MethodGet, "/", nil)
		request.SetPathValue("thread", id)
		view, err := (&Server{Chat: chat}).threadSince(request, seen)
		require.NoError(t, err)
		return view
	}
}

func keysIn(view threadView) []string {
	return each(view.Items, func(p postView) string { return p.Key })
}

func TestARunThatOutlastsItsThreadOpensItAgain(t *testing.T) {
	chat := newTestChat(t)
	place, since := newTestThread(t, chat)
	require.NoError(t, chat.Forget(t.Context(), time.Now().Add(time.Hour)))
	_, err := chat.Post(t.Context(), place, "card", port.Message{Tone: port.Question, Title: "Go ahead?"})
	require.NoError(t, err)
	require.Equal(t, thread{place.Thread, "alerts", "Go ahead?"}, since(0).thread)
	require.Equal(t, []string{"card"}, keysIn(since(0)))
}

func TestAReaderGetsOnlyWhatHasChanged(t *testing.T) {
	chat := newTestChat(t)
	place, since := newTestThread(t, chat)
	ids := map[string]string{}
	for _, key := range []string{"card", "draft", "reply"} {
		id, err := chat.Post(t.Context(), place, key, port.Message{Text: "Posted"})
		require.NoError(t, err)
		ids[key] = id
	}
	seen := since(0).Changes
	require.Empty(t, since(seen).Items)

	require.NoError(t, chat.Delete(t.Context(), place, ids["draft"]))
	for range changesKept - 1 {
		require.NoError(t, chat.Edit(t.Context(), place, ids["card"], "card", port.Message{Text: "Edited"}))
	}
	view := since(seen)
	require.True(t, view.Partial)
	require.Equal(t, []string{"card"}, keysIn(view))
	require.Contains(t, view.Items[0].HTML, "Edited")
	require.Equal(t, []string{ids["draft"]}, view.Deleted)

	for _, outOfReach := range []int{seen - 1, view.Changes + 1} {
		require.False(t, since(outOfReach).Partial)
		require.Equal(t, []string{"root", "card", "reply"}, keysIn(since(outOfReach)))
	}
}

func TestPostsThatRaceAllReachAReader(t *testing.T) {
	chat := newTestChat(t)
	place, since := newTestThread(t, chat)
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() {
			_, err := chat.Post(t.Context(), place, fmt.Sprint(i/2), port.Message{})
			assert.NoError(t, err)
		})
	}
	writers.Wait()
	require.ElementsMatch(t, []string{"0", "1", "2", "3"}, keysIn(since(1)))
}
