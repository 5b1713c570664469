package web

import (
	"bytes"
	"fmt"
	"net/http"
	"sync"
	"time"
)

const (
	lookEvery = time.Second
	// restFactor keeps a watcher's looking to a tenth of its time, however large its view.
	restFactor = 9
	// longestSilence is shorter than proxies let a connection idle.
	longestSilence = 20 * time.Second
)

// watch sends a view as a server-sent event whenever it has changed. It finds
// that out by looking, so it sees what any replica does, and no commit has to
// tell anyone: with no browser open, the console costs nothing. A hint only makes
// it look sooner.
func (s *Server) watch(view endpoint, hint *signal) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("X-Accel-Buffering", "no")
		fmt.Fprintf(w, "retry: %d\n\n", lookEvery.Milliseconds())
		var (
			sent   []byte
			sentAt time.Time
		)
		for {
			changed, began := hint.next(), time.Now()
			_, body := s.outcome(view, r)
			rest := restFactor * time.Since(began)
			if !bytes.Equal(body, sent) {
				sent, sentAt = body, began
				fmt.Fprintf(w, "data: %s\n\n", body)
			} else if time.Since(sentAt) > longestSilence {
				sentAt = began
				fmt.Fprint(w, ":\n\n")
			}
			if http.NewResponseController(w).Flush() != nil || !s.pause(r, rest, nil) || !s.pause(r, lookEvery-rest, changed) {
				return
			}
		}
	}
}

// pause waits for a time, or less, and reports whether to go on watching.
func (s *Server) pause(r *http.Request, d time.Duration, sooner <-chan struct{}) bool {
	select {
	case <-time.After(d):
	case <-sooner:
	case <-r.Context().Done():
		return false
	case <-s.Draining:
		return false
	}
	return true
}

// signal wakes all who wait for it.
type signal struct {
	mu    sync.Mutex
	fired chan struct{}
}

// next returns a channel that the next fire closes.
func (s *signal) next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fired == nil {
		s.fired = make(chan struct{})
	}
	return s.fired
}

func (s *signal) fire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fired != nil {
		close(s.fired)
		s.fired = nil
	}
}
