package slack

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/slack-go/slack"

	"towel/adapters/chatapi"
	"towel/bot/port"
)

const (
	// settleTime is how long a click is given to take effect before the tab is redrawn.
	settleTime = time.Second
	// These shares, and the headings, stay within a view's 100 blocks.
	blocksForCards = 60
	blocksForRuns  = 33
)

func (a *Adapter) showHome(ctx context.Context, bot port.Bot, userID string) {
	defer chatapi.Survive(a.log)
	overview, err := bot.Overview(ctx, platform, userID)
	if err == nil {
		_, err = a.api.PublishViewContext(ctx, slack.PublishViewContextRequest{UserID: userID, View: a.home(overview)})
		err = failure(err)
	}
	if err != nil {
		a.log.Warn("cannot show the Home tab", "user", userID, "error", err)
	}
}

func (a *Adapter) home(overview port.Overview) slack.HomeTabViewRequest {
	return slack.HomeTabViewRequest{Type: slack.VTHomeTab, Blocks: slack.Blocks{BlockSet: slices.Concat(
		a.listing("Waiting for you", "No card is waiting for you.", overview.Cards, blocksForCards),
		a.listing("Your runs", "Nothing is running. Mention me in a channel, or try /towel help.", overview.Runs, blocksForRuns),
	)}}
}

func (a *Adapter) listing(heading, ifNone string, entries []port.Placed, room int) []slack.Block {
	note := func(text string) slack.Block { return slack.NewContextBlock("", plain(text)) }
	all := []slack.Block{slack.NewHeaderBlock(plain(heading))}
	if len(entries) == 0 {
		return append(all, note(ifNone))
	}
	for i, placed := range entries {
		entry := a.entry(placed)
		if room -= len(entry); room < 0 {
			return append(all, note(fmt.Sprintf("And %d more.", len(entries)-i)))
		}
		all = append(all, entry...)
	}
	return all
}

// entry offers no buttons for what it cannot show whole.
func (a *Adapter) entry(p port.Placed) []slack.Block {
	body := toMrkdwn(p.Text)
	if !fitsSection(body) {
		body, p.Choices, p.Buttons = "_This is too long to show here._", nil, nil
	}
	link := a.archiveURL(p.Place.Channel, p.Place.Thread)
	return append(blocks(p.Message, body), slack.NewContextBlock("", mrkdwn("<"+link+"|Open the conversation>")), slack.NewDividerBlock())
}
