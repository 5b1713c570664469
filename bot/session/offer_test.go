package session_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/bot/port"
	"towel/bot/session"
	"towel/engines"
)

// shelf has every document but the one named gone.
type shelf struct{}

func (shelf) Offered(_ context.Context, _ port.Place, offer port.Offer) (*port.File, error) {
	if offer.Path == "gone" {
		return nil, nil
	}
	return &port.File{Name: fmt.Sprint(offer.Path, offer.Version)}, nil
}

func TestAThreadGetsTheLastVersionsOfTheTenDocumentsWrittenLast(t *testing.T) {
	s := newSim()
	s.Env.Documents = shelf{}
	require.NoError(t, s.Start("ford", map[string]any{"goal": "Write.", "maxIterations": 20.0}))
	for i, path := range []string{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "gone", "c"} {
		writes := engines.Message{Role: engines.Assistant, Calls: []engines.ToolCall{{ID: "1", Name: "doc_write"}}}
		require.NoError(t, s.Perform(s.Calls()[0], engines.ModelReplied{Key: "answer", Message: writes}, session.Spend{}))
		call := s.Calls()[0]
		require.NoError(t, s.Do(func(in *session.Session) {
			in.Performed(call, session.Outcome{Event: engines.ToolReturned{Key: call.Key}, Offer: &port.Offer{Path: path, Version: i}})
		}))
	}
	require.NoError(t, s.Reply(s.Calls()[0], "Written."))

	var files []string
	for _, item := range s.Posted[:len(s.Posted)-2] {
		files = append(files, item.Message.File.Name)
	}
	require.Equal(t, []string{"b1", "d3", "e4", "f5", "g6", "h7", "i8", "j9", "c11"}, files)
	require.Contains(t, s.Posted[len(files)].Message.Text, "more documents")
}
