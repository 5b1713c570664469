package slack

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"towel/adapters/chatapi"
	"towel/bot/port"
	"towel/internal/codec"
)

const defaultSilence = 30 * time.Second

// Listen waits until Slack has taken the tokens. In Socket Mode it then takes
// input, and reconnects, until ctx ends or Slack refuses a token.
func (a *Adapter) Listen(ctx context.Context, bot port.Bot) error {
	if err := chatapi.Contact(a.checkTokens).Await(ctx); err != nil || a.config.AppToken == "" {
		return err
	}
	client := socketmode.New(a.api, socketmode.OptionPingInterval(cmp.Or(a.config.Silence, defaultSilence)))
	ended := make(chan error)
	go func() { ended <- client.RunContext(ctx) }()

	var accepting sync.WaitGroup
	defer accepting.Wait()
	for {
		select {
		case err := <-ended:
			a.connected.Store(false)
			return cmp.Or(ctx.Err(), tokenError("SLACK_APP_TOKEN", appTokenHelp, err))
		case e := <-client.Events:
			if request := a.follow(e); request.EnvelopeID != "" {
				// Never wait here: a full Events channel stalls the pings.
				accepting.Go(func() {
					if a.accept(ctx, bot, a.decode(request.Payload)) {
						_ = client.AckCtx(ctx, request.EnvelopeID, nil) // fails only once ctx has ended
					}
				})
			}
		}
	}
}

// follow keeps track of the connection, and returns the request in an event, if any.
func (a *Adapter) follow(e socketmode.Event) (request socketmode.Request) {
	switch data := e.Data.(type) {
	case *slack.ConnectingEvent:
		if a.connected.Swap(false) {
			a.log.Info("the socket closed or went silent; reconnecting")
		}
	case *socketmode.ConnectedEvent:
		a.connected.Store(true)
		a.log.Info("connected by Socket Mode", "workspace", a.self().Team)
	case *slack.ConnectionErrorEvent:
		a.log.Warn("cannot open a socket", "error", failure(data.ErrorObj), "pause", data.Backoff)
	case *socketmode.ErrorBadMessage:
		// What slack-go cannot parse whole may be all right in the parts that matter.
		_ = codec.Decode(data.Message, &request)
	}
	return *cmp.Or(e.Request, &request)
}

// checkTokens includes the app's, since slack-go would retry for ever with one of
// the wrong kind or scope.
func (a *Adapter) checkTokens(ctx context.Context) error {
	if err := a.identify(ctx); err != nil || a.config.AppToken == "" {
		return err
	}
	if _, _, err := a.api.StartSocketModeContext(ctx); err != nil {
		return tokenError("SLACK_APP_TOKEN", appTokenHelp, err)
	}
	return nil
}
