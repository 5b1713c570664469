package slack_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"towel/adapters/chatapi"
	"towel/adapters/slack"
	"towel/adapters/slack/slacktest"
)

func TestASilentSocketIsNoticedAndReplaced(t *testing.T) {
	t.Parallel()
	fake := slacktest.New(t, slacktest.SocketMode)
	c := fake.Config()
	c.Silence = time.Second
	w := connect(t, fake, c)
	w.await("connected", w.Connected)

	// Refused attempts keep it down for long enough to be seen.
	for range 3 {
		fake.Refuse("apps.connections.open", "internal_error")
	}
	fake.Silence()
	id := w.say("", "is anyone there?")
	w.await("not connected", func() bool { return !w.Connected() })
	require.Equal(t, id, w.next().MessageID)
	require.True(t, w.Connected())
}

func TestARoutineDisconnectLosesNoMessage(t *testing.T) {
	fake := slacktest.New(t, slacktest.SocketMode)
	w := connect(t, fake, fake.Config())
	fake.Disconnect()
	require.Equal(t, w.say("", "hello"), w.next().MessageID)
}

func TestListeningEndsOnAnAppTokenOfTheWrongKind(t *testing.T) {
	c := slacktest.New(t, slacktest.SocketMode).Config()
	c.AppToken = c.BotToken
	adapter, err := slack.New(t.Context(), c)
	require.NoError(t, err)
	err = adapter.Listen(t.Context(), &recorder{})
	require.ErrorAs(t, err, new(chatapi.SettingError))
	require.ErrorContains(t, err, "SLACK_APP_TOKEN is not accepted")
	require.False(t, adapter.Connected())
}
