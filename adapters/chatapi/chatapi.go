// Package chatapi is what a chat platform's adapter exports, so that the program
// can offer it without knowing it, and what all such adapters do alike.
package chatapi

import (
	"context"
	"log/slog"
	"net/http"
	"os"
	"runtime/debug"
	"slices"

	"towel/bot/port"
	"towel/store"
)

// Platform is a chat service that Towel can work on.
type Platform struct {
	// Name is that of its Chat.
	Name string
	// Variables are those of the environment that turn it on, any one of them.
	Variables []string
	// Public says that its members are often strangers, who then need grants.
	Public bool

	Connect func(context.Context, Host) (Connection, error)
	// Examine is for towel doctor. Its error says how to mend each fault.
	Examine func(context.Context, Host) (finding string, err error)
	// Manifest, if set, points to a struct of kong commands for towel manifest.
	// Their Run may take a context.Context and a Host.
	Manifest any
}

// IsOn reports whether the operator has asked for the platform.
func (p Platform) IsOn() bool {
	return slices.ContainsFunc(p.Variables, func(name string) bool { return os.Getenv(name) != "" })
}

// Host is what the program lends an adapter.
type Host struct {
	// Store is for Connect alone.
	Store  store.Store
	Client *http.Client
	Log    *slog.Logger
}

// Connection is a Chat with the ways in which its input arrives. Each may be nil.
type Connection struct {
	port.Chat
	Routes func(*http.ServeMux, port.Bot)
	// Listen may run until its context ends. An error ends the server.
	Listen func(context.Context, port.Bot) error
	// Connected reports whether input can arrive now.
	Connected func() bool
}

// SettingError is a mistake in a variable or a flag, which no waiting would mend.
type SettingError struct{ Err error }

func (e SettingError) Error() string { return e.Err.Error() }

// Survive is deferred to keep a panic over one input from ending every session.
func Survive(log *slog.Logger) {
	if cause := recover(); cause != nil {
		log.Error("input caused a panic", "cause", cause, "stack", string(debug.Stack()))
	}
}
