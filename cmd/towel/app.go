package main

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"towel/adapters/chatapi"
	"towel/adapters/config"
	"towel/bot"
	"towel/bot/access"
	"towel/bot/commands"
	"towel/bot/documents"
	"towel/bot/library"
	"towel/bot/models"
	"towel/bot/operations"
	"towel/bot/port"
	"towel/bot/session"
	"towel/bot/tools"
	"towel/internal/diag"
	"towel/store"
)

// app is the parts of Towel, as a command puts them together.
type app struct {
	settings
	// ctx ends when the program is asked to.
	ctx    context.Context
	log    *slog.Logger
	client *http.Client

	config  *config.File
	access  *access.Policy
	store   store.Store
	library *library.Library
	tools   *tools.Registry
	models  *models.Caller
	budget  session.Guard
	verbs   []commands.Verb
	// platforms are those whose tokens are set, or the terminal.
	platforms []chatapi.Connection
	bot       *bot.Bot
	monitor   *operations.Monitor

	closers []func() error
}

func newApp(ctx context.Context, s settings) *app {
	return &app{
		settings: s, ctx: ctx, client: &http.Client{Transport: newTransport()}, tools: new(tools.Registry), log: newLogger(s.Log),
	}
}

func newLogger(level slog.Level) *slog.Logger {
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
}

func (a *app) configPath() string { return filepath.Join(a.Home, config.Name) }

// configure reads towel.yaml. A mistake in it stops the program, since running
// without a rule that the operator wrote is not safe.
func (a *app) configure() error {
	if err := a.loadConfig(a.configPath()).Err(); err != nil {
		return badInput(err)
	}
	return nil
}

func (a *app) loadConfig(path string) (problems diag.List) {
	a.config, problems = config.Load(path)
	a.access = &access.Policy{Config: a.config.People, Public: publicPlatforms()}
	return slices.Concat(problems, a.config.Models.Check(allVendors), a.checkToolNames())
}

// libraryConfig puts any given folders ahead of the operator's.
func (a *app) libraryConfig(toolNames func() []string, first ...library.Folder) library.Config {
	folders := slices.Concat(first, []library.Folder{{FS: os.DirFS(a.Home), Path: a.Home}})
	for _, folder := range a.config.Library {
		folders = append(folders, library.Folder{FS: os.DirFS(folder.Value), Path: folder.Value})
	}
	return library.Config{
		Engines: allEngines, Folders: folders, Bundled: bundled, ToolNames: toolNames,
		MayStart: a.access.MayStart, CheckScript: a.scriptRunner().CheckSyntax, Store: a.store,
	}
}

// assemble makes the bot, once there is a store and a platform. A local bot
// has no limits for each person.
func (a *app) assemble(local bool, first ...library.Folder) error {
	libraryConfig := a.libraryConfig(a.tools.Names, first...)
	libraryConfig.Shelf = documents.Generated{Store: a.store}
	a.library = library.New(libraryConfig)
	if err := a.wireModels(); err != nil {
		return err
	}
	a.wireTools()
	c := bot.Config{
		Store: a.store, Chats: a.chats(), Library: a.library, Models: a.models, Budget: a.budget,
		Tools: a.tools, Access: a.access, Clock: a.config.Clock, Verbs: a.verbs, Log: a.log,
	}
	if !local && !a.config.Budget.Unlimited {
		c.Limiter = access.NewLimiter(a.config.Access.Limits, a.store)
	}
	a.bot = bot.New(c)
	return nil
}

func (a *app) chats() (chats []port.Chat) {
	for _, p := range a.platforms {
		chats = append(chats, p.Chat)
	}
	return chats
}

// onClose registers cleaning up, which is done in reverse.
func (a *app) onClose(closer func() error) { a.closers = append(a.closers, closer) }

func (a *app) close() (err error) {
	for _, closer := range slices.Backward(a.closers) {
		err = errors.Join(err, closer())
	}
	return err
}
