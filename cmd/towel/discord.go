package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"towel/adapters/discord"
)

type discordManifestCommands struct {
	Discord discordManifestCommand `cmd:"" help:"Print the URL that adds the bot to a Discord server."`
}

type discordManifestCommand struct {
	ApplicationID uint64 `placeholder:"ID" help:"The application's id. Without it, Discord is asked for that of DISCORD_BOT_TOKEN."`
}

func (c discordManifestCommand) Run(a *app) (err error) {
	id := fmt.Sprint(c.ApplicationID)
	switch config := a.discordConfig(); {
	case c.ApplicationID != 0:
	case config.Token == "":
		return badInput(errors.New("set DISCORD_BOT_TOKEN or give --application-id; both come from https://discord.com/developers/applications"))
	default:
		if id, err = discord.ApplicationID(a.ctx, config); err != nil {
			return err
		}
	}
	_, err = fmt.Println(discord.InviteURL(id))
	return err
}

func (a *app) discordConfig() discord.Config {
	return discord.Config{
		Token: os.Getenv("DISCORD_BOT_TOKEN"), Guilds: strings.Fields(strings.ReplaceAll(os.Getenv("DISCORD_GUILDS"), ",", " ")),
		APIURL: os.Getenv("DISCORD_API_URL"), Store: a.store, HTTPClient: a.client, Log: a.log,
	}
}

// wireDiscord adds Discord to a.platforms if its token is set.
func (a *app) wireDiscord() error {
	a.access.Public = append(a.access.Public, "discord")
	config := a.discordConfig()
	if config.Token == "" {
		return nil
	}
	adapter, err := discord.New(a.ctx, config)
	if err != nil {
		return badInput(err)
	}
	a.platforms = append(a.platforms, platform{Chat: adapter, listen: adapter.Listen, connected: adapter.Connected})
	return nil
}

func (a *app) examineDiscord() (string, error) {
	if config := a.discordConfig(); config.Token != "" {
		return discord.Examine(a.ctx, config)
	}
	return "not configured", nil
}
