package slack

import (
	"context"
	"errors"
	"net/http"
	"os"

	"towel/adapters/chatapi"
	"towel/bot/port"
)

// Platform is Slack.
var Platform = chatapi.Platform{
	Name:      platform,
	Variables: []string{"SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET"},
	Connect:   connect,
	Examine:   examine,
	Manifest: &struct {
		Slack manifestCommand `cmd:"" help:"Print the manifest from which Slack creates the app."`
	}{},
}

func fromEnvironment(ctx context.Context, host chatapi.Host) (*Adapter, error) {
	c := Config{
		BotToken: os.Getenv("SLACK_BOT_TOKEN"), AppToken: os.Getenv("SLACK_APP_TOKEN"), SigningSecret: os.Getenv("SLACK_SIGNING_SECRET"),
		APIURL: os.Getenv("SLACK_API_URL"), HTTPClient: host.Client, Log: host.Log,
	}
	if c.BotToken == "" || c.AppToken+c.SigningSecret == "" {
		return nil, chatapi.SettingError{Err: errors.New("for Slack, set SLACK_BOT_TOKEN together with SLACK_APP_TOKEN (Socket Mode) or SLACK_SIGNING_SECRET (HTTP)")}
	}
	return New(ctx, c)
}

func connect(ctx context.Context, host chatapi.Host) (chatapi.Connection, error) {
	a, err := fromEnvironment(ctx, host)
	if err != nil {
		return chatapi.Connection{}, err
	}
	c := chatapi.Connection{Chat: a, Listen: a.Listen, Connected: a.Connected}
	if a.config.SigningSecret != "" {
		c.Routes = func(mux *http.ServeMux, bot port.Bot) { mux.Handle("POST "+Path, a.Handler(bot)) }
	}
	return c, nil
}

func examine(ctx context.Context, host chatapi.Host) (string, error) {
	a, err := fromEnvironment(ctx, host)
	if err != nil {
		return "", err
	}
	return a.Examine(ctx)
}

type manifestCommand struct {
	Name string `default:"Towel" help:"Name of the app and its bot."`
	URL  string `placeholder:"https://HOST" help:"Where Slack can reach Towel. Without it, the app uses Socket Mode."`
}

func (c manifestCommand) Run() error {
	if err := Manifest(os.Stdout, c.Name, c.URL); err != nil {
		return chatapi.SettingError{Err: err}
	}
	return nil
}
