// Chatbench times Towel and its peers from outside. It plays Slack and the model
// on loopback, starts a bot, and fails unless each run made just the model calls
// and the posts that it should. Run it from the top of the repository.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"

	"github.com/alecthomas/kong"
)

type commandLine struct {
	Towel string `type:"existingfile" help:"The binary to measure. By default it is built."`

	Table tableCommand `cmd:"" default:"withargs" help:"Measure Towel beside its peers, and print the table."`
	Once  onceCommand  `cmd:"" help:"Drive one bot with one workload, and print the figures as JSON."`
	Soak  soakCommand  `cmd:"" help:"Keep Towel at steady work, and print what it holds each minute."`
}

func main() {
	var cli commandLine
	command := kong.Parse(&cli, kong.Name("chatbench"))
	// Ctrl-C reaches the bot too. That fails the trial, which then stops its database.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	shop, err := openWorkshop(cli.Towel)
	if err == nil {
		err = errors.Join(command.Run(shop), shop.close())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "chatbench:", err)
		os.Exit(1)
	}
}
