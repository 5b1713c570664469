package documents_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"towel/bot/documents"
	"towel/bot/port"
	"towel/bot/session"
	"towel/store/sqlite"
)

var here = port.Place{Platform: "slack", Channel: "C1", Thread: "1"}

type args map[string]any

type desk struct {
	t     *testing.T
	tools map[string]*port.Tool
	calls atomic.Int32
}

func newDesk(t *testing.T) *desk {
	db, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "towel.db"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	d := &desk{t: t, tools: map[string]*port.Tool{}}
	for _, tool := range documents.Tools(db, nil) {
		d.tools[tool.Name] = tool.Tool
	}
	return d
}

func (d *desk) callAs(id int32, place port.Place, tool string, a args) port.ToolResult {
	encoded, _ := json.Marshal(a)
	result, err := d.tools[tool].Run(d.t.Context(), port.ToolCall{ID: fmt.Sprint(session.NewID(), "-", id), Place: place, Args: encoded})
	assert.NoError(d.t, err)
	return result
}

func (d *desk) call(tool string, a args) port.ToolResult {
	return d.callAs(d.calls.Add(1), here, tool, a)
}

func TestEveryVersionIsKept(t *testing.T) {
	d := newDesk(t)
	d.call("doc_write", args{"path": "notes/plan.md", "text": "one", "append": true})
	d.call("doc_write", args{"path": "notes/plan.md 2", "text": "a neighbour"})
	require.Nil(t, d.call("doc_write", args{"path": "/Notes//plan.md", "text": " two", "append": true, "quiet": true}).Offer)
	d.call("doc_write", args{"path": "_vance/notes/plan.md", "text": "three"})
	last := d.call("doc_write", args{"path": "notes/plan.md", "text": " four", "append": true})
	require.Equal(t, &port.Offer{Path: "notes/plan.md", Version: 4}, last.Offer)

	for version, want := range []string{"three four", "one", "one two", "three", "three four", `"notes/plan.md" has versions 1 to 4.`} {
		require.Equal(t, want, d.call("doc_read", args{"path": "notes/plan.md", "version": version}).Text)
	}
	require.Equal(t, "notes/plan.md (version 4, 10 bytes)\nnotes/plan.md 2 (version 1, 11 bytes)\n", d.call("doc_list", args{"prefix": "/NOTES"}).Text)
}

func TestRacingWritersLoseNothingAndARepeatedCallAddsNothing(t *testing.T) {
	const writers = 12
	d := newDesk(t)
	var (
		racing sync.WaitGroup
		want   []string
	)
	for i := range int32(writers) {
		want = append(want, fmt.Sprint(i))
		for range 2 {
			racing.Go(func() { d.callAs(-i, here, "doc_write", args{"path": "log", "text": fmt.Sprintln(i), "append": true}) })
		}
	}
	racing.Wait()
	require.ElementsMatch(t, want, strings.Fields(d.call("doc_read", args{"path": "log"}).Text))
	require.Contains(t, d.call("doc_list", nil).Text, "version 12")
}

func TestNothingCrossesChannels(t *testing.T) {
	d := newDesk(t)
	d.call("doc_write", args{"path": "salaries.md", "text": "private"})
	for _, place := range []port.Place{{Platform: "slack", Channel: "C2"}, {Platform: "discord", Channel: "C1"}, {Platform: "slack", Channel: "C"}} {
		require.True(t, d.callAs(0, place, "doc_read", args{"path": "salaries.md"}).Failed)
		require.True(t, d.callAs(0, place, "doc_read", args{"path": "../C1/salaries.md"}).Failed)
		require.NotContains(t, d.callAs(0, place, "doc_list", nil).Text, "salaries")
		require.NotContains(t, d.callAs(0, place, "doc_search", args{"query": "private"}).Text, "salaries")
	}
	require.Equal(t, "private", d.callAs(0, port.Place{Platform: "slack", Channel: "C1", Thread: "2"}, "doc_read", args{"path": "salaries.md"}).Text)
}

func TestTheLibrarysFoldersCannotBeWritten(t *testing.T) {
	d := newDesk(t)
	for _, path := range []string{
		"recipes/a.yaml", "/strategies/a.yaml", "./Workflows/a.yaml", `scripts\a.js`, "_vance/_VANCE/manuals/a.md", " schedules /a.yaml",
		"notes/../recipes/a.yaml", "recipes./a.yaml", "ｒｅｃｉｐｅｓ／a.yaml", "re\u200bcipes/a.yaml", "channels/C1/personas/a.md", "", "a\x00b", "a\tb",
		strings.Repeat("a", 190) + "\ufdfa", // too long once its ligature is spelt out
	} {
		require.True(t, d.call("doc_write", args{"path": path, "text": "x"}).Failed, path)
	}
	require.Equal(t, "There are none.", d.call("doc_list", nil).Text)
	require.False(t, d.call("doc_write", args{"path": "drafts/recipes/a.yaml", "text": "x"}).Failed)
}

func TestADocumentHasALimit(t *testing.T) {
	d := newDesk(t)
	require.False(t, d.call("doc_write", args{"path": "big", "text": strings.Repeat("x", documents.MaxSize)}).Failed)
	require.Contains(t, d.call("doc_write", args{"path": "big", "text": "x", "append": true}).Text, "larger than 1 MiB")
	require.Contains(t, d.call("doc_read", args{"path": "big"}).Text, "go on with offset")
}

func TestSearchWantsEveryWordAndShowsTheBestLine(t *testing.T) {
	d := newDesk(t)
	d.call("doc_write", args{"path": "runbook.md", "text": "Restart it.\n  Restart the Database first.\nThen wait."})
	d.call("doc_write", args{"path": "old.md", "text": "restart the database"})
	d.call("doc_write", args{"path": "old.md", "text": "restart nothing"})
	require.Equal(t, "runbook.md: Restart the Database first.\n", d.call("doc_search", args{"query": "DATABASE restart"}).Text)
}
