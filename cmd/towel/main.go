// Towel is a chat-ops bot: conversations, councils, and plans whose gates only
// people can open.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"towel/adapters/chatapi"

	"github.com/alecthomas/kong"
)

// Exit codes, beside 0.
const (
	exitFailed   = 1
	exitBadInput = 2
)

// settings apply to every command.
type settings struct {
	Home  string     `env:"TOWEL_HOME" default:"~/.towel" type:"path" help:"Folder with towel.yaml, the library and the SQLite store."`
	Store string     `env:"TOWEL_STORE" placeholder:"URL" help:"Redis URL, for replicas. Empty is SQLite in the home."`
	Log   slog.Level `env:"TOWEL_LOG" default:"info" help:"Least level to log: debug, info, warn or error."`
}

type commandLine struct {
	Settings settings `embed:""`

	Serve serveCommand `cmd:"" default:"withargs" help:"Run the bot on the platforms whose tokens are set."`
	Chat  chatCommand  `cmd:"" help:"Talk to the bot in this terminal."`
	Run   runCommand   `cmd:"" help:"Run one recipe or plan and print its result."`
	Check checkCommand `cmd:"" help:"Report every mistake in recipes, plans and towel.yaml."`

	Plans      planCommands           `embed:""`
	Init       initCommand            `cmd:"" help:"Write a commented starter home, keeping any file that is there."`
	Manifest   struct{ kong.Plugins } `cmd:"" help:"Print what installs the bot on a platform."`
	Doctor     doctorCommand          `cmd:"" help:"Check tokens, models, store and library, and say how to mend each."`
	Operations operationCommands      `embed:""`
	Scripts    scriptCommands         `embed:""`
	Version    versionCommand         `cmd:"" help:"Print the version."`
}

// exitError ends the program with a code. With no cause, all has been said.
type exitError struct {
	code  int
	cause error
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }

func badInput(cause error) error { return exitError{exitBadInput, cause} }

func main() {
	err := run()
	if err == nil {
		return
	}
	exit, ok := errors.AsType[exitError](err)
	if !ok {
		exit = exitError{exitFailed, err}
	}
	if exit.cause != nil {
		fmt.Fprintln(os.Stderr, "towel:", exit.cause)
	}
	os.Exit(exit.code)
}

func run() error {
	var cli commandLine
	cli.Manifest.Plugins = manifestCommands()
	command, err := kong.Must(&cli, kong.Name("towel"), kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Description("A chat-ops bot: conversations, councils, and plans whose gates only people can open."),
	).Parse(os.Args[1:])
	if err != nil {
		return badInput(fmt.Errorf("%w; see towel --help", err))
	}
	// The first signal asks for an orderly end; a second one is obeyed at once.
	ctx, restore := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, restore)
	a := newApp(ctx, cli.Settings)
	command.BindTo(ctx, (*context.Context)(nil))
	err = command.Run(a, a.host())
	if _, isSetting := errors.AsType[chatapi.SettingError](err); isSetting {
		err = badInput(err)
	}
	return errors.Join(err, a.close())
}
