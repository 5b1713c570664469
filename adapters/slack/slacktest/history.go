package slacktest

import (
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"
)

// Kept is a message as the workspace keeps it, fit for a file.
type Kept struct {
	Channel, TS, Thread, User, Bot, Text string          `json:",omitempty"`
	Blocks, Metadata                     json.RawMessage `json:",omitempty"`
}

// History returns the messages that everyone can see, oldest first, without files.
func (s *Server) History() (history []Kept) {
	defer s.lock()()
	for _, ts := range slices.Sorted(maps.Keys(s.messages)) {
		if m := s.messages[ts]; m.channel != nil && !m.ephemeral && !m.deleted && m.text != "" {
			history = append(history, Kept{m.channel.id, m.ts, m.thread, m.user, m.bot, m.text, m.blocks, m.metadata})
		}
	}
	return history
}

// Recall takes up the history of another fake, with working buttons, and tells
// the bot nothing. Its people and channels must have been added in the same order.
func (s *Server) Recall(history []Kept) {
	defer s.lock()()
	for _, kept := range history {
		shown, err := readContent(url.Values{"text": {kept.Text}, "blocks": {string(kept.Blocks)}})
		require.NoError(s.t, err)
		m := &message{channel: s.channels[kept.Channel], ts: kept.TS, thread: kept.Thread, user: kept.User, bot: kept.Bot, metadata: kept.Metadata}
		m.show(shown)
		s.messages[m.ts] = m
		m.channel.threads[m.thread] = append(m.channel.threads[m.thread], m)
		// New messages sort after these, whatever this machine's clock says.
		s.lastTS, err = strconv.ParseInt(strings.Replace(m.ts, ".", "", 1), 10, 64)
		require.NoError(s.t, err)
	}
}
