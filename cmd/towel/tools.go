package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"towel/adapters/mcp"
	"towel/adapters/webfetch"
	"towel/bot/commands"
	"towel/bot/delegation"
	"towel/bot/documents"
	"towel/bot/library"
	"towel/bot/manuals"
	"towel/bot/tools"
)

// How long to wait for MCP servers whose tools are not known yet.
const (
	startPatience  = 10 * time.Second
	doctorPatience = time.Minute
)

// wireTools fills a.tools and adds to a.verbs. The store, library and platforms exist by then.
func (a *app) wireTools() error {
	a.scriptRunner().Register(a.tools)
	a.workshop().Register()
	a.tools.Add(a.configuredTools()...)
	a.verbs = append(a.verbs, commands.Docs)
	_ = a.startServers(a.tools, a.store, a.log, startPatience) // each logs its own trouble, and keeps trying
	return nil
}

func (a *app) configuredTools() []tools.Tool {
	all := append(documents.Tools(a.store, a.access.MayWriteDocuments), tools.AskPerson())
	all = append(all, manuals.Tools(a.library)...)
	if !a.config.WebFetch.Disabled {
		all = append(all, webfetch.Tool(a.config.WebFetch))
	}
	if a.config.ChannelHistory {
		all = append(all, tools.ChannelHistory(a.chats()))
	}
	for _, tool := range a.config.OperatorTools(a.Home) {
		all = append(all, tools.Tool{Tool: tool, Grant: a.access.MayUseTool})
	}
	return all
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
	registry.Add(a.configuredTools()...)
	registry.Add(delegation.Tools(nil)...)
	return registry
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
