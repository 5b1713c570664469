package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"towel/adapters/config"
	"towel/adapters/mcp"
	"towel/adapters/webfetch"
	"towel/bot/commands"
	"towel/bot/delegation"
	"towel/bot/documents"
	"towel/bot/library"
	"towel/bot/manuals"
	"towel/bot/tools"
	"towel/internal/diag"
)

// How long to wait for MCP servers whose tools are not known yet.
const (
	startPatience  = 10 * time.Second
	doctorPatience = time.Minute
)

// wireTools fills a.tools and adds to a.verbs. The store, library and platforms exist by then.
func (a *app) wireTools() {
	a.scriptRunner().Register(a.tools)
	a.addTools(a.tools)
	a.verbs = append(a.verbs, commands.Docs)
	_ = a.startServers(a.tools, a.store, a.log, startPatience) // each logs its own trouble, and keeps trying
}

// addTools adds all that the bot and a check have alike. The names of those that
// are built in are thereby reserved.
func (a *app) addTools(registry *tools.Registry) {
	a.workshop(registry).Register()
	registry.Add(documents.Tools(a.store, a.access.MayWriteDocuments)...)
	registry.Add(tools.AskPerson())
	registry.Add(manuals.Tools(a.library)...)
	if !a.config.WebFetch.Disabled {
		registry.Add(webfetch.Tool(a.config.WebFetch))
	}
	if a.config.ChannelHistory {
		registry.Add(tools.ChannelHistory(a.chats()))
	}
	for _, tool := range a.config.OperatorTools(a.Home) {
		registry.Add(tools.Tool{Tool: tool, Grant: a.access.MayUseTool})
	}
}

func (a *app) startServers(registry *tools.Registry, db mcp.Store, log *slog.Logger, patience time.Duration) (err error) {
	var started []*mcp.Server
	for _, config := range a.config.Servers(a.Home) {
		server := mcp.Start(config, db, log)
		a.onClose(server.Close)
		registry.AddBox(server, a.access.MayUseTool)
		started = append(started, server)
	}
	ctx, cancel := context.WithTimeout(a.ctx, patience)
	defer cancel()
	for _, server := range started {
		err = errors.Join(err, server.Await(ctx))
	}
	return err
}

// toolsToCheck returns the tools as far as towel.yaml tells. A check may be of
// a file that nobody has reviewed, so it starts no server.
func (a *app) toolsToCheck() *tools.Registry {
	registry := a.idleTools()
	registry.Add(a.config.StandIns()...)
	return registry
}

// idleTools returns tools that have names and policies, and cannot be run. Only
// scripts can, for the sake of scenarios.
func (a *app) idleTools() *tools.Registry {
	registry := new(tools.Registry)
	a.scriptRunner().Simulate(registry)
	a.addTools(registry)
	registry.Add(delegation.Tools(nil)...)
	return registry
}

// checkToolNames keeps the operator from taking the name of a built-in tool, even of one that is off.
func (a *app) checkToolNames() diag.List {
	if len(a.config.Tools) == 0 {
		return nil
	}
	bare := *a
	bare.config = &config.File{Toolbox: config.Toolbox{ChannelHistory: true}}
	return a.config.CheckNames(bare.idleTools().Has)
}

// examineTools starts the MCP servers, and checks the library against their real lists.
func (a *app) examineTools() (string, error) {
	if a.configure() != nil {
		return "", errors.New("not examined; mend towel.yaml first")
	}
	registry := a.idleTools()
	if err := errors.Join(a.config.MissingSecrets(), a.startServers(registry, nil, slog.New(slog.DiscardHandler), doctorPatience)); err != nil {
		return "", err
	}
	finding := fmt.Sprintf("%d tools, with %d MCP servers", len(registry.Names()), len(a.config.MCP))
	if len(a.config.MCP) == 0 {
		return finding, nil
	}
	return finding, library.New(a.libraryConfig(registry.Names)).CheckAll().Err()
}
