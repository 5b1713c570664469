package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"towel/bot/operations"
)

type serveCommand struct {
	Listen  string       `env:"TOWEL_LISTEN" default:"127.0.0.1:4242" help:"Address for the console, Slack's requests, triggers, health checks and metrics."`
	Console consoleFlags `embed:""`
}

func (c serveCommand) Run(a *app) error {
	go tuneMemory(a.ctx)
	for _, step := range []func() error{a.configure, a.openStore, a.observe, a.connectPlatforms} {
		if err := step(); err != nil {
			return err
		}
	}
	address, err := net.ResolveTCPAddr("tcp", c.Listen)
	if err != nil {
		return badInput(fmt.Errorf("%w; write TOWEL_LISTEN as HOST:PORT", err))
	}
	console, err := a.addConsole(c.Console, address)
	if err != nil {
		return badInput(err)
	}
	if err := a.assemble(false); err != nil {
		return err
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; choose another address with TOWEL_LISTEN", err)
	}
	return a.serve(listener, console)
}

// serve keeps taking input until the bot has handed its sessions over; what
// comes meanwhile waits in the store.
func (a *app) serve(listener net.Listener, c console) error {
	mux := http.NewServeMux()
	triggers, err := a.wireTriggers(mux)
	if err != nil {
		return err
	}
	group, working := errgroup.WithContext(a.ctx)
	if err := a.wireConsole(working, c, mux, listener.Addr().(*net.TCPAddr)); err != nil {
		return err
	}
	a.wireOperations(mux, working.Done())
	group.Go(func() error {
		operations.Retain(working, a.store, a.config.Retention, a.log, c.chat.Forget, triggers.Forget)
		return nil
	})
	listening, stopListening := context.WithCancel(context.WithoutCancel(working))
	for _, p := range a.platforms {
		if p.Routes != nil {
			p.Routes(mux, a.bot)
		}
		if p.Listen != nil {
			group.Go(func() error { return ignoreCancel(p.Listen(listening, a.bot)) })
		}
	}
	server := &http.Server{Handler: mux, ReadTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute}
	group.Go(func() error { return ignoreCancel(server.Serve(listener)) })
	group.Go(func() error {
		a.bot.Run(working)
		stopListening()
		closing, cancel := context.WithTimeout(context.Background(), 3*time.Second)
		defer cancel()
		_ = server.Shutdown(closing) // what is cut off was not acknowledged, and comes again
		return nil
	})
	a.log.Info("serving", "address", listener.Addr().String())
	for _, problem := range a.library.CheckAll() {
		a.log.Warn("the library has a mistake", "problem", problem.String())
	}
	return group.Wait()
}

func ignoreCancel(err error) error {
	if errors.Is(err, context.Canceled) || errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}
