package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/dustin/go-humanize/english"

	"towel/adapters/chatapi"
	"towel/adapters/web"
)

const consoleTokenVariable = "TOWEL_CONSOLE_TOKEN"

type consoleFlags struct {
	Console bool `env:"TOWEL_CONSOLE" default:"true" negatable:"" help:"Serve the web console. Beyond loopback, that also takes TOWEL_CONSOLE_TOKEN."`
	Demo    bool `env:"TOWEL_DEMO" help:"Offer //as NAME in the console's own threads, so that one person can try a quorum."`
}

// console is the web console as serve puts it together.
type console struct {
	chat   *web.Chat
	served bool
	demo   bool
	// token is the operator's choice, if there is one.
	token string
}

func errNothingToServe() error {
	var variables []string
	for _, p := range allPlatforms {
		variables = append(variables, p.Variables[0])
	}
	return fmt.Errorf("there is nothing to serve: set %s; or leave the console on, which beyond loopback takes %s",
		english.WordSeries(variables, "or"), consoleTokenVariable)
}

// addConsole makes the console a platform even where its page is not served,
// since any replica may take over one of its threads.
func (a *app) addConsole(flags consoleFlags, address *net.TCPAddr) (console, error) {
	c := console{chat: web.NewChat(a.store), demo: flags.Demo, token: strings.TrimSpace(os.Getenv(consoleTokenVariable))}
	switch c.served = flags.Console && (address.IP.IsLoopback() || c.token != ""); {
	case c.token != "" && len(c.token) < web.ShortestToken:
		return c, fmt.Errorf("%s needs at least %d characters, as from `openssl rand -hex 32`", consoleTokenVariable, web.ShortestToken)
	case !c.served && len(a.platforms) == 0:
		return c, errNothingToServe()
	case !c.served && flags.Console:
		a.log.Info("the console is off, since the address is not loopback; set " + consoleTokenVariable + " to serve it")
	}
	a.platforms = append(a.platforms, chatapi.Connection{Chat: c.chat})
	return c, nil
}

// wireConsole adds the routes and prints the link. It goes to standard output,
// since the log holds no tokens. The context ends when draining begins.
func (a *app) wireConsole(ctx context.Context, c console, mux *http.ServeMux, address *net.TCPAddr) (err error) {
	if !c.served {
		return nil
	}
	link, note := url.URL{Scheme: "http", Host: address.String(), Path: web.Path}, ""
	if address.IP.IsUnspecified() {
		link.Host = fmt.Sprint("localhost:", address.Port)
	}
	if c.token != "" {
		link.RawQuery = "token=$" + consoleTokenVariable
	} else if c.token, err = web.StoredToken(ctx, a.store); err == nil {
		link.RawQuery = "token=" + c.token
	} else {
		return err
	}
	server := &web.Server{
		Chat: c.chat, Bot: a.bot, Env: a.bot.Env, Library: a.library, Ledger: a.models.Ledger, Catalog: a.models.Catalog,
		Demo: c.demo, Draining: ctx.Done(), Log: a.log,
	}
	for _, chat := range a.chats() {
		server.Platforms = append(server.Platforms, chat.Name())
	}
	if server.Routes(mux, c.token); a.models.Only != "" {
		note = "No model is configured, so replies are rehearsals. Everything else is real.\n"
	}
	fmt.Printf("Towel's console: %s\n%s", &link, note)
	return nil
}
