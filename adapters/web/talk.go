package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"

	"towel/adapters/local"
	"towel/bot/port"
	"towel/bot/session"
	"towel/internal/clock"
	"towel/internal/markdown"
)

const (
	mostTextBytes = 1 << 20
	mostFileBytes = 10 << 20
	// mostSaidBytes leaves room for files to come in base64.
	mostSaidBytes = mostTextBytes + mostFileBytes*3/2
)

// act is what the operator does in a thread.
type act struct {
	// Key is the same if the browser sends the act again.
	Key string `json:"key"`
	// Thread is empty for the message that begins one.
	Thread string `json:"thread"`
	// As is whom the operator plays in a demo.
	As string `json:"as"`

	Text  string `json:"text"`
	Files []struct {
		Name string `json:"name"`
		Data []byte `json:"data"`
	} `json:"files"`

	Button string            `json:"button"`
	Values map[string]string `json:"values"`
}

// receipt is the answer to an act.
type receipt struct {
	Thread string `json:"thread,omitempty"`
	// As is whom the operator plays from now on.
	As string `json:"as,omitempty"`
	// Form must be filled in and sent in place of the click.
	Form *port.Form `json:"form,omitempty"`
}

var (
	errName     = refuse(http.StatusBadRequest, "A name has up to 64 letters, digits, spaces, dots and hyphens.")
	errTooLarge = refuse(http.StatusRequestEntityTooLarge, "That is too large: a message can have 1 MiB of text and 10 MiB of files.")
)

// isWord reports whether a text has from so many to 64 letters, digits and marks.
func isWord(text string, least int, marks string) bool {
	length := utf8.RuneCountInString(text)
	return least <= length && length <= 64 && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !strings.ContainsRune(marks, r)
	})
}

func isKey(text string) bool { return isWord(text, 8, "_-") }

func isName(text string) bool {
	return isWord(text, 1, " ._-") && !strings.ContainsAny(text[:1], " ._-")
}

// readAct returns an act, and the input that it is so far.
func (s *Server) readAct(r *http.Request) (a act, in port.Inbound, err error) {
	err = json.NewDecoder(r.Body).Decode(&a)
	in = port.Inbound{Key: a.Key, UserID: cmp.Or(a.As, local.Operator), Place: port.Place{Platform: Platform, Channel: Platform}}
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge, len(a.Text) > mostTextBytes:
		return a, in, errTooLarge
	case err != nil || !isKey(a.Key):
		return a, in, refuse(http.StatusBadRequest, "Send a JSON object whose key has 8 to 64 letters and digits.")
	case in.UserID != local.Operator && !s.Demo:
		return a, in, refuse(http.StatusForbidden, "Acting as someone else needs `towel serve --demo`.")
	case !isName(in.UserID):
		return a, in, errName
	case a.Thread == "":
		return a, in, nil
	}
	t, err := s.findThread(r.Context(), a.Thread)
	in.Place = t.place()
	return a, in, err
}

func (s *Server) findThread(ctx context.Context, id string) (thread, error) {
	t, err := read[thread](ctx, s.Chat.store, threadKey(id))
	if t == nil {
		return thread{}, cmp.Or[error](err, refuse(http.StatusNotFound, "There is no such thread. It may have passed the retention period."))
	}
	return *t, err
}

// say puts a message in its thread, and then before the bot. Each counts as a
// mention, since there is nobody else to talk to.
func (s *Server) say(r *http.Request) (any, error) {
	a, in, err := s.readAct(r)
	if err != nil {
		return nil, err
	}
	if id, note, is := local.Switch(a.Text); is && s.Demo {
		return s.switchTo(r.Context(), in, id, note)
	}
	said, files := post{Key: a.Key, From: in.UserID, Message: port.Message{Text: strings.TrimSpace(a.Text)}}, [][]byte{}
	size := 0
	for _, file := range a.Files {
		if size += len(file.Data); size > mostFileBytes {
			return nil, errTooLarge
		}
		if len(file.Data) == 0 {
			return nil, refuse(http.StatusBadRequest, "%.80s is empty; leave it out.", file.Name)
		}
		said.Attachments, files = append(said.Attachments, port.Attachment{Name: file.Name, Size: int64(len(file.Data))}), append(files, file.Data)
	}
	if said.Text == "" && len(files) == 0 {
		return nil, refuse(http.StatusBadRequest, "Write something, or attach a file.")
	}
	id, err := s.Chat.add(r.Context(), in.Place, said, files)
	if err != nil {
		return nil, err
	}
	// What is stored counts, since this may be a second attempt.
	in.Place.Thread = cmp.Or(in.Place.Thread, id)
	stored, err := read[post](r.Context(), s.Chat.store, postKey(in.Place.Thread, id))
	if stored == nil {
		return nil, cmp.Or[error](err, refuse(http.StatusConflict, "That key was used in another thread; send a new one."))
	}
	in.MessageID, in.Text, in.Attachments, in.Mentioned, in.SentAt = a.Key, stored.Text, stored.Attachments, true, clock.Now()
	return receipt{Thread: in.Place.Thread}, s.Bot.Receive(r.Context(), in)
}

func (s *Server) switchTo(ctx context.Context, in port.Inbound, id, note string) (_ receipt, err error) {
	if !isName(id) {
		return receipt{}, errName
	}
	if in.Place.Thread != "" {
		_, err = s.Chat.Post(ctx, in.Place, in.Key, port.Message{Tone: port.Aside, Text: markdown.Escape(note)})
	}
	return receipt{As: id}, err
}

// press takes a click or a submitted form, for the console's own sessions only.
func (s *Server) press(r *http.Request) (any, error) {
	a, in, err := s.readAct(r)
	if err != nil {
		return nil, err
	}
	id, isOurs := session.IDIn(a.Button)
	if !isOurs {
		return nil, refuse(http.StatusBadRequest, "There is no such button.")
	}
	its, err := session.Load(r.Context(), s.Env, id)
	if err != nil {
		return nil, err
	}
	if its.Place.Platform != Platform {
		return nil, refuse(http.StatusForbidden, "The console answers only its own cards. This one is for the people in its thread.")
	}
	if in.Button, in.Values = a.Button, a.Values; a.Thread == "" {
		in.Place = its.Place
	}
	if form := s.Bot.Form(r.Context(), in); form != nil {
		return receipt{Form: form}, nil
	}
	return receipt{}, s.Bot.Receive(r.Context(), in)
}
