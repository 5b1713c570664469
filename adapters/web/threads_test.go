package web

import (
	"path/filepath"
	"testing"
	"time"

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
