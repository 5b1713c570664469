package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"towel/bot/port"
	"towel/internal/wait"
)

// connectTime leaves room for a server that is downloaded as it starts.
const connectTime = 2 * time.Minute

// Location is a command to speak with over stdio, or a URL for streamable HTTP.
type Location struct {
	Command *exec.Cmd
	// Sweep kills what the command has left behind.
	Sweep func()

	URL    string
	Client *http.Client
}

type connection struct {
	*sdk.ClientSession
	Location
	// alive ends when the connection is lost or dropped.
	alive       context.Context
	drop        context.CancelFunc
	listChanged chan struct{}
	stderr      lastWords
}

// connect returns a connection whose tools have been listed.
func (s *Server) connect(ctx context.Context) (*connection, error) {
	c := &connection{listChanged: make(chan struct{}, 1)}
	c.alive, c.drop = context.WithCancel(ctx)
	err := c.open(s.Locate)
	if err == nil {
		err = s.list(c.alive, c)
	}
	if err != nil {
		c.close()
		return nil, fmt.Errorf("cannot connect to the MCP server %s: %w%s", s.Name, s.plainly(err), c.stderr.quoted(s.Hide))
	}
	return c, nil
}

func (c *connection) open(locate func(context.Context) (Location, error)) (err error) {
	if c.Location, err = locate(c.alive); err != nil {
		return err
	}
	var transport sdk.Transport = &sdk.StreamableClientTransport{Endpoint: c.URL, HTTPClient: c.Client}
	if c.Command != nil {
		c.Command.Stderr = &c.stderr
		transport = &sdk.CommandTransport{Command: c.Command}
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "towel", Version: "1"}, &sdk.ClientOptions{
		Capabilities: &sdk.ClientCapabilities{},
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) {
			wait.Wake(c.listChanged)
		},
	})
	defer time.AfterFunc(connectTime, c.drop).Stop()
	if c.ClientSession, err = client.Connect(c.alive, transport, nil); err != nil {
		return err
	}
	go func() {
		_ = c.Wait() // the keeper reports the loss
		c.drop()
	}()
	return nil
}

func (c *connection) close() {
	if c.drop(); c.ClientSession != nil {
		_ = c.Close() // a server that was told to end may complain of it
	}
	if c.Sweep != nil {
		c.Sweep()
	}
}

// live returns a connection that has just answered. A call is never sent twice,
// so a dead connection has to be found out with something harmless.
func (s *Server) live(ctx context.Context) (c *connection, err error) {
	for range 3 {
		if c, err = s.connection(ctx); err != nil {
			return nil, err
		}
		err = c.Ping(ctx, nil)
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); err == nil || ok && refusal.Code == jsonrpc.CodeMethodNotFound {
			return c, nil
		}
		if errors.Is(ctx.Err(), context.Canceled) {
			break
		}
		c.drop()
	}
	return nil, fmt.Errorf("the MCP server %s does not answer: %w", s.Name, s.plainly(err))
}

// plainly takes the address and any secret out of an error.
func (s *Server) plainly(err error) error { return errors.New(s.Hide(port.WithoutURL(err).Error())) }

// lastWords keeps the end of a process's stderr, which says why it did not start.
type lastWords struct {
	mu   sync.Mutex
	text []byte
}

func (w *lastWords) Write(p []byte) (int, error) {
	const kept = 16 << 10
	w.mu.Lock()
	defer w.mu.Unlock()
	w.text = append(w.text, p...)
	w.text = w.text[max(0, len(w.text)-kept):]
	return len(p), nil
}

// quoted shortens after hiding, so that no part of a secret is left.
func (w *lastWords) quoted(hide func(string) string) string {
	const shown = 500
	w.mu.Lock()
	defer w.mu.Unlock()
	text := strings.TrimSpace(hide(string(w.text)))
	if text == "" {
		return ""
	}
	return fmt.Sprintf("; it said %q", text[max(0, len(text)-shown):])
}
