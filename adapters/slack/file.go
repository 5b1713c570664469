package slack

import (
	"cmp"
	"context"
	"slices"

	"github.com/slack-go/slack"

	"towel/bot/port"
	"towel/internal/prose"
)

// In Slack a file is a message of its own, which follows the one that carries it.

// attach shares the file of a message that has been posted. If Slack will not
// have it, the message is made to say so.
func (a *Adapter) attach(ctx context.Context, place port.Place, id, key string, m port.Message) error {
	text := cmp.Or(m.File.Text, "\n") // Slack takes no empty file
	_, err := a.api.UploadFileContext(ctx, slack.UploadFileParameters{
		Channel: place.Channel, ThreadTimestamp: beside(place, id).Thread, Filename: m.File.Name, Title: m.File.Name, Content: text, FileSize: len(text),
	})
	if err == nil {
		return nil
	}
	f := port.FailureOf(failure(err))
	if f.Kind != port.Permanent {
		f.Kind = port.Passing // even a 429, since the message itself is there
		return f
	}
	m.Footer = prose.Shorten(m.File.Name+" could not be attached: "+f.Reason+". "+m.Footer, port.MaxFooter)
	_ = a.Edit(ctx, place, id, key, m) // the upload's failure is the one to report
	return f
}

// attachIfMissing finishes a post that may have been interrupted.
func (a *Adapter) attachIfMissing(ctx context.Context, place port.Place, id, key string, m port.Message) error {
	shared := false
	err := a.scan(ctx, beside(place, id), id, "", func(later *slack.Msg) bool {
		shared = later.User == a.self().UserID && slices.ContainsFunc(later.Files, func(f slack.File) bool { return cmp.Or(f.Title, f.Name) == m.File.Name })
		return !shared
	})
	if err == nil && !shared {
		err = a.attach(ctx, place, id, key, m)
	}
	if port.IsPermanent(err) {
		return nil
	}
	return err
}

// beside returns where a message's file goes.
func beside(place port.Place, id string) port.Place {
	if place.NeedsThread() {
		place.Thread = id
	}
	return place
}
