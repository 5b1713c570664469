package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"towel/adapters/discord/discordtest"
	"towel/adapters/slack/slacktest"
	"towel/adapters/web/webtest"
	"towel/internal/fakemodel"
)

// soloScenes kill the server, move the platform's clock or count all that it sees.
var soloScenes = scenes{
	"an event that comes three times, once after a restart, gets one reply": func(t *testing.T, s *scene) {
		s.script(fakemodel.Reply{Hang: true})
		th := s.begin("Hello")
		eventually(t, "the model is asked", func() bool { return len(s.asked()) == 1 })
		s.chat.Redeliver(th.id)
		s.server.restart()
		s.chat.Redeliver(th.id)
		th.await("Answer 2.")
		s.requireTurns(th, 2)
		require.Len(t, th.messages(), 2)
		require.Equal(t, 1, strings.Count(s.asked()[2].Text(), "Hello"))
	},
	"what is written while the bot is down is answered": func(_ *testing.T, s *scene) {
		th := s.begin("Hello")
		th.await("Answer 1.")
		s.server.kill()
		th.say("Still there?")
		s.server.start()
		th.await("Answer 2.")
		s.requireTurns(th, 2)
	},
	"a draft does not outlive a crash": func(t *testing.T, s *scene) {
		pieces, _ := s.slowly()
		th := s.begin("Hello")
		pieces <- "A first attempt "
		th.await("first attempt")
		s.server.restart()
		th.await("Answer 2.")
		require.Len(t, th.messages(), 1)
	},
	"a card outlives a crash, and no phase runs again": func(t *testing.T, s *scene) {
		th := s.begin("//run approve Ship it")
		card := th.awaitCard("Approve")
		s.server.restart()
		th.click(card, "Approve")
		th.await("Shipped")
		require.Equal(t, 1, th.count("Go ahead?"))
		require.Len(t, s.model.Requests(), 2)
	},
	"work that takes a while is acknowledged before any text": func(t *testing.T, s *scene) {
		s.slowly()
		th := s.begin("Hello")
		eventually(t, "the bot shows that it works", func() bool { return showsWork(th) })
		require.Empty(t, th.messages())
	},
	"a slash command's reply outlasts its token and its stream": func(t *testing.T, s *scene) {
		pieces, end := s.slowly()
		th := s.slash("ask Take your time")
		for _, line := range numberedLines(2) {
			pieces <- line + " "
			th.await(line)
			s.chat.(interface{ Advance(time.Duration) }).Advance(20 * time.Minute)
		}
		pieces <- "At last"
		end()
		th.await("At last")
		require.Equal(t, numberedLines(2), linesShown(th))
	},
}

// showsWork looks for each platform's own sign.
func showsWork(th thread) bool {
	switch chat := th.chat.(type) {
	case *slacktest.Server:
		return len(chat.Reactions(th.id)) > 0
	case *webtest.Client:
		return chat.Working(th.id)
	}
	return th.chat.(*discordtest.Server).Counts().Typing > 0
}
