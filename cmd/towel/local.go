package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"towel/adapters/chatapi"
	"towel/adapters/terminal"
	"towel/bot/access"
	"towel/bot/commands"
	"towel/bot/library"
	"towel/bot/port"
	"towel/engines"
	"towel/recipes"
)

// startLocal runs a bot in the terminal, on a store that goes when it does.
func (a *app) startLocal(demo bool, first ...library.Folder) (*terminal.Terminal, error) {
	if os.Getenv("TOWEL_LOG") == "" {
		a.log = newLogger(slog.LevelError) // the screen is the conversation's
	}
	scratch, err := os.MkdirTemp("", "towel")
	if err != nil {
		return nil, err
	}
	a.onClose(func() error { return os.RemoveAll(scratch) })
	if err := cmp.Or(a.configure(), a.openSQLite(scratch)); err != nil {
		return nil, err
	}
	t := terminal.New(terminal.Options{
		In: os.Stdin, Out: os.Stdout, Err: os.Stderr, User: cmp.Or(os.Getenv("USER"), os.Getenv("USERNAME"), "you"), Demo: demo,
	})
	// Whoever has the shell has the files, so the rules for a team do not apply.
	a.platforms, a.access.Admins, a.access.Access = []chatapi.Connection{{Chat: t}}, nil, access.Rules{}
	if err := a.assemble(true, first...); err != nil {
		return nil, err
	}
	// The bot outlives an interrupt, which the terminal turns into a stop.
	ctx, stop := context.WithCancel(context.WithoutCancel(a.ctx))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		a.bot.Run(ctx)
	}()
	a.onClose(func() error {
		stop()
		<-stopped
		return nil
	})
	return t, nil
}

type chatCommand struct {
	Demo bool `help:"Offer //as NAME, so that one person can try a quorum."`
}

func (c chatCommand) Run(a *app) error {
	t, err := a.startLocal(c.Demo)
	if err != nil {
		return err
	}
	return ignoreCancel(t.Chat(a.ctx, a.bot, a.bot.AtRest))
}

type runCommand struct {
	Name   string      `arg:"" help:"A recipe, strategy or workflow, by name or as a .yaml file."`
	Words  []string    `arg:"" optional:"" help:"key=value parameters, and then the goal."`
	Answer []string    `sep:"none" help:"An answer for the next card; repeat it for more."`
	JSON   bool        `name:"json" help:"Print the result as JSON."`
	Demo   bool        `help:"Take //as NAME as an answer, so that one person can try a quorum."`
	Remote remoteFlags `embed:""`
}

func (c runCommand) Run(a *app) error {
	values, err := commands.ParseArguments(c.Words)
	if err != nil {
		return badInput(err)
	}
	if c.Remote.Server != "" && len(c.Answer) > 0 {
		return badInput(errors.New("on a server, people answer the cards; leave --answer out"))
	} else if c.Remote.Server != "" {
		return c.Remote.run(a, c.Name, values, c.JSON)
	}
	name, folders, err := resolve(c.Name)
	if err != nil {
		return err
	}
	t, err := a.startLocal(c.Demo, folders...)
	if err != nil {
		return err
	}
	ending, err := t.Run(a.ctx, withValues{a.bot, values}, a.bot.AtRest, "run "+name, c.Answer)
	if _, isBad := errors.AsType[terminal.BadInputError](err); isBad {
		return badInput(err)
	} else if err != nil {
		return err
	}
	return printEnding(t, ending, c.JSON)
}

// printEnding writes a result, and turns its outcome into the exit code.
func printEnding(t *terminal.Terminal, ending port.Message, asJSON bool) (err error) {
	if asJSON {
		err = json.NewEncoder(os.Stdout).Encode(struct {
			*port.Ending
			Text string `json:"text"`
		}{ending.Ending, ending.Text})
	} else {
		err = t.PrintResult(ending)
	}
	if err == nil && ending.Ending.Outcome != engines.Done {
		return exitError{code: exitFailed}
	}
	return err
}

// resolve turns NAME|FILE into a name, and for a file, the folder that it lies in.
func resolve(nameOrFile string) (name string, folders []library.Folder, err error) {
	if !recipes.Recipes.Holds(nameOrFile) {
		return nameOrFile, nil, nil
	}
	folder, within, err := library.Locate(nameOrFile)
	if err != nil {
		return "", nil, badInput(err)
	}
	byChannel, err := library.New(library.Config{Folders: []library.Folder{folder}}).DocumentsAt(within)
	var names []string
	for _, documents := range byChannel {
		for _, d := range documents {
			names = append(names, recipes.NewRef(d.Source.Kind, d.Name).String())
		}
	}
	if err != nil || len(names) > 1 {
		return "", nil, badInput(cmp.Or(err, fmt.Errorf("%s holds %s; put it in your library and run one by name", nameOrFile, strings.Join(names, ", "))))
	}
	return names[0], []library.Folder{folder}, nil
}

// withValues hands the shell's arguments to the run command as they are, where
// putting them in its text would need quoting.
type withValues struct {
	port.Bot
	values map[string]string
}

func (w withValues) Receive(ctx context.Context, in port.Inbound) error {
	if in.Slash {
		in.Values = w.values
	}
	return w.Bot.Receive(ctx, in)
}

func (w withValues) Form(ctx context.Context, in port.Inbound) *port.Form {
	if in.Slash {
		return nil
	}
	return w.Bot.Form(ctx, in)
}
