package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"
	"unicode"

	"towel/adapters/api"
	"towel/adapters/terminal"
	"towel/bot/commands"
	"towel/bot/library"
	"towel/bot/port"
	"towel/internal/diag"
	"towel/recipes"
)

func (a *app) wireTriggers(mux *http.ServeMux) (*api.Server, error) {
	server := &api.Server{Bot: a.bot, Store: a.store, Platforms: map[string]port.Directory{}, Draining: a.ctx.Done(), Log: a.log}
	for _, p := range a.platforms {
		server.Platforms[p.Name()] = p.Chat
	}
	if err := server.Routes(mux, a.config.Triggers, os.Getenv); err != nil {
		return nil, badInput(err)
	}
	for _, problem := range a.checkTriggers(a.library) {
		a.log.Warn("a trigger has a mistake", "problem", problem.String())
	}
	return server, nil
}

func (a *app) checkTriggers(l *library.Library) diag.List {
	return a.config.CheckRecipes(func(channel string) recipes.Finder { return l.In(channel) }).Sorted()
}

// remoteFlags make towel run start its run on a server.
type remoteFlags struct {
	Server         string `group:"On a server" placeholder:"URL" help:"Run it on the Towel at this address, with the token in TOWEL_TOKEN."`
	Channel        string `group:"On a server" placeholder:"ID" help:"Where to run it, if the token has several channels."`
	OnBehalfOf     string `group:"On a server" placeholder:"ID" help:"The person who asks for it, by their id in chat."`
	IdempotencyKey string `group:"On a server" placeholder:"KEY" help:"Wait for the run that this key has started, if there is one."`
}

// Validate is called by kong.
func (f remoteFlags) Validate() error {
	if f == (remoteFlags{}) {
		return nil
	}
	if address, err := url.Parse(f.Server); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return errors.New("a run on a server needs --server with a URL, such as https://towel.example.com")
	}
	if strings.ContainsFunc(f.IdempotencyKey, unicode.IsControl) {
		return errors.New("--idempotency-key must be one line of text")
	}
	return nil
}

func (f remoteFlags) run(a *app, name string, values map[string]string, asJSON bool) error {
	token := strings.TrimSpace(os.Getenv("TOWEL_TOKEN"))
	if token == "" || strings.ContainsFunc(token, unicode.IsControl) {
		return badInput(errors.New("set TOWEL_TOKEN to the secret of a token under api in the server's towel.yaml"))
	}
	given := commands.Invocation{Params: map[string]any{}}
	for key, value := range values {
		if err := given.Set(key, value); err != nil {
			return badInput(err)
		}
	}
	request := api.Request{Recipe: name, Channel: f.Channel, OnBehalfOf: f.OnBehalfOf, Params: given.Params}
	// What a server says is printed as results are, so it cannot control the terminal.
	progress := terminal.New(terminal.Options{Out: os.Stderr})
	client := api.Client{URL: f.Server, Token: token, Transport: a.client.Transport, Say: func(line string) {
		_ = progress.PrintResult(port.Message{Text: line})
	}}
	status, err := client.Run(a.ctx, request, cmp.Or(f.IdempotencyKey, rand.Text()))
	if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Status < http.StatusInternalServerError {
		return badInput(err)
	} else if err != nil {
		return err
	}
	ending := port.Message{Text: status.Text, Ending: &port.Ending{Run: status.Run, Outcome: status.Outcome, Data: status.Data}}
	return printEnding(terminal.New(terminal.Options{Out: os.Stdout}), ending, asJSON)
}
