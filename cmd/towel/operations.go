package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"towel/bot/operations"
)

type operationCommands struct {
	Runs    runsCommand    `cmd:"" help:"List the newest runs."`
	Backup  backupCommand  `cmd:"" help:"Write the store to a file, also while the bot runs."`
	Restore restoreCommand `cmd:"" help:"Fill an empty store, SQLite or Redis, from a backup."`
}

// observe comes before anything else takes the store or the HTTP client.
func (a *app) observe() error {
	a.monitor = operations.NewMonitor(a.log)
	a.store, a.client.Transport = a.monitor.Watch(a.store), a.monitor.Transport(a.client.Transport)
	return nil
}

// wireOperations adds the routes for health and metrics.
func (a *app) wireOperations(mux *http.ServeMux, draining <-chan struct{}) {
	health := &operations.Health{Store: a.store, Connected: map[string]func() bool{}, Draining: draining, Log: a.log}
	for _, p := range a.platforms {
		if p.Connected != nil {
			health.Connected[p.Name()] = p.Connected
		}
	}
	health.Routes(mux)
	a.monitor.WatchModels(a.models)
	a.monitor.Routes(mux, os.Getenv("TOWEL_METRICS_TOKEN"))
}

type runsCommand struct {
	ID    string `arg:"" optional:"" name:"run" help:"Print the audit of this run as JSON."`
	Open  bool   `help:"List only runs that have not ended."`
	Limit uint32 `default:"50" help:"The most to list; 0 is all."`
	JSON  bool   `help:"Print JSON."`
}

func (c runsCommand) Run(a *app) error {
	archive, err := a.openArchive()
	if err != nil {
		return err
	}
	if c.ID != "" {
		return a.printAudit(archive, c.ID)
	}
	runs, err := operations.Runs(a.ctx, archive, c.Open, int(c.Limit))
	switch {
	case err != nil:
		return err
	case c.JSON:
		return json.NewEncoder(os.Stdout).Encode(runs)
	}
	return operations.PrintRuns(os.Stdout, runs)
}

type backupCommand struct {
	File string `arg:"" help:"A new file, or - for standard output."`
}

func (c backupCommand) Run(a *app) error {
	archive, err := a.openArchive()
	if err != nil {
		return err
	}
	if c.File == "-" {
		return operations.Backup(a.ctx, archive, os.Stdout)
	}
	if _, err := os.Lstat(c.File); err == nil {
		return badInput(fmt.Errorf("%s exists; name a new file", c.File))
	}
	// It gets its name only once it is whole.
	partial, err := os.CreateTemp(filepath.Dir(c.File), filepath.Base(c.File)+".partial")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	if err := errors.Join(operations.Backup(a.ctx, archive, partial), partial.Sync(), partial.Close()); err != nil {
		return err
	}
	if err := os.Rename(partial.Name(), c.File); err != nil {
		return err
	}
	_, err = fmt.Println("Wrote", c.File)
	return err
}

type restoreCommand struct {
	File string `arg:"" type:"existingfile" help:"What towel backup wrote."`
}

func (c restoreCommand) Run(a *app) error {
	file, err := os.Open(c.File)
	if err != nil {
		return badInput(err)
	}
	defer file.Close()
	if err := a.openStore(); err != nil {
		return err
	}
	taken, err := operations.Restore(a.ctx, file, a.store)
	if err != nil {
		return fmt.Errorf("cannot restore %s: %w", c.File, err)
	}
	_, err = fmt.Println("Restored the store as it was at", taken.Local().Format(time.RFC1123))
	return err
}
