package main

import "towel/adapters/script"

// scriptCommands holds the command with which Towel starts itself to run a script.
type scriptCommands struct {
	Interpret interpretCommand `cmd:"" hidden:""` // its name is script.Command
}

type interpretCommand struct{}

func (interpretCommand) Run() error {
	script.Serve()
	return nil
}

func (a *app) scriptRunner() *script.Runner {
	runner := script.NewRunner()
	a.onClose(runner.Close)
	return runner
}
