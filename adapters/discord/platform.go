package discord

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"towel/adapters/chatapi"
)

// Platform is Discord.
var Platform = chatapi.Platform{
	Name:      platform,
	Variables: []string{"DISCORD_BOT_TOKEN"},
	Public:    true,
	Connect:   connect,
	Examine:   func(ctx context.Context, host chatapi.Host) (string, error) { return examine(ctx, configOf(host)) },
	Manifest: &struct {
		Discord manifestCommand `cmd:"" help:"Print the URL that adds the bot to a Discord server."`
	}{},
}

func configOf(host chatapi.Host) Config {
	return Config{
		Token: os.Getenv("DISCORD_BOT_TOKEN"), Guilds: strings.Fields(strings.ReplaceAll(os.Getenv("DISCORD_GUILDS"), ",", " ")),
		APIURL: os.Getenv("DISCORD_API_URL"), Store: host.Store, HTTPClient: host.Client, Log: host.Log,
	}
}

func connect(ctx context.Context, host chatapi.Host) (chatapi.Connection, error) {
	a, err := New(ctx, configOf(host))
	if err != nil {
		return chatapi.Connection{}, chatapi.SettingError{Err: err}
	}
	return chatapi.Connection{Chat: a, Listen: a.Listen, Connected: a.Connected}, nil
}

type manifestCommand struct {
	ApplicationID uint64 `placeholder:"ID" help:"The application's id. Without it, Discord is asked for that of DISCORD_BOT_TOKEN."`
}

func (c manifestCommand) Run(ctx context.Context, host chatapi.Host) (err error) {
	id := fmt.Sprint(c.ApplicationID)
	switch config := configOf(host); {
	case c.ApplicationID != 0:
	case config.Token == "":
		return chatapi.SettingError{Err: errors.New("set DISCORD_BOT_TOKEN or give --application-id; both come from https://discord.com/developers/applications")}
	default:
		if id, err = applicationID(ctx, config); err != nil {
			return err
		}
	}
	_, err = fmt.Println(inviteURL(id))
	return err
}
