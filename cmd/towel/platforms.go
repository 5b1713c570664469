package main

import (
	"github.com/alecthomas/kong"

	"towel/adapters/chatapi"
)

func (a *app) host() chatapi.Host { return chatapi.Host{Store: a.store, Client: a.client, Log: a.log} }

// connectPlatforms fills a.platforms with those that are on.
func (a *app) connectPlatforms() error {
	for _, p := range allPlatforms {
		if !p.IsOn() {
			continue
		}
		connection, err := p.Connect(a.ctx, a.host())
		if err != nil {
			return err
		}
		a.platforms = append(a.platforms, connection)
	}
	return nil
}

func (a *app) platformExaminations() (all []examination) {
	for _, p := range allPlatforms {
		all = append(all, examination{p.Name, func() (string, error) {
			if !p.IsOn() {
				return "not configured", nil
			}
			return p.Examine(a.ctx, a.host())
		}})
	}
	return all
}

// publicPlatforms counts those that are off too, whose runs the store may still hold.
func publicPlatforms() (names []string) {
	for _, p := range allPlatforms {
		if p.Public {
			names = append(names, p.Name)
		}
	}
	return names
}

func manifestCommands() (commands kong.Plugins) {
	for _, p := range allPlatforms {
		if p.Manifest != nil {
			commands = append(commands, p.Manifest)
		}
	}
	return commands
}
