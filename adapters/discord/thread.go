package discord

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"strings"

	"github.com/bwmarrin/discordgo"

	"towel/bot/port"
	"towel/internal/markdown"
	"towel/internal/prose"
)

type newThread struct {
	Name string `json:"name"`
	// ArchiveAfter is in minutes without a message.
	ArchiveAfter int `json:"auto_archive_duration"`
	// Message is the first of a forum post.
	Message *payload `json:"message,omitempty"`
}

const archiveAfter = 24 * 60

// notInNames matches mentions, custom emoji and marks that a name would show raw.
var notInNames = regexp.MustCompile("<(?:@[!&]?|#|a?:\\w+:)\\d+>|\\*\\*|[`\\\\\\p{Cc}\\p{Cf}]")

// threadName makes a name of 1 to 100 characters from any text.
func threadName(text string) string {
	const longest = 50 // also if each character counts as two
	words := strings.Fields(notInNames.ReplaceAllString(strings.Join(strings.Fields(text), " "), ""))
	return cmp.Or(prose.Shorten(strings.Join(words, " "), longest), "Towel")
}

// openThread starts a place's thread on its root, unless it is there.
func (a *Adapter) openThread(ctx context.Context, place port.Place) error {
	if place.Thread == "" || a.channels.Contains(place.Thread) {
		return nil
	}
	rootPath := "/channels/" + place.Channel + "/messages/" + place.Thread
	name, known := a.threadNames.Get(place.Thread)
	if !known {
		if _, err := a.channel(ctx, place.Thread); !refusedWith(err, discordgo.ErrCodeUnknownChannel) {
			return err
		}
		root, err := get[message](ctx, a.rest, rootPath)
		if err != nil {
			return err
		}
		name = threadName(gist(root.Content, root.Embeds))
	}
	var thread channel
	err := a.rest.do(ctx, http.MethodPost, rootPath+"/threads", newThread{Name: name, ArchiveAfter: archiveAfter}, &thread)
	if refusedWith(err, codeBlockedByAutoMod) {
		err = a.rest.do(ctx, http.MethodPost, rootPath+"/threads", newThread{Name: threadName(""), ArchiveAfter: archiveAfter}, &thread)
	}
	if err == nil {
		a.channels.Add(thread.ID, thread)
	}
	if err = except(err, discordgo.ErrCodeThreadAlreadyCreatedForThisMessage); err == nil {
		a.threadNames.Remove(place.Thread)
	}
	return err
}

func (a *Adapter) postRoot(ctx context.Context, place port.Place, key string, m port.Message) (string, error) {
	parent, err := a.channel(ctx, place.Channel)
	switch {
	case err != nil:
		return "", err
	case parent.isForum():
		return a.postInForum(ctx, place, key, m)
	case !parent.hasThreads():
		// A private thread or a voice channel's chat serves as its own thread.
		_, err := a.post(ctx, place, key, m)
		return parent.ID, err
	}
	if place.Thread, err = a.post(ctx, place, key, m); err != nil {
		return "", err
	}
	a.threadNames.Add(place.Thread, rootName(m))
	// After a passing failure the next Post opens the thread.
	if err := a.openThread(ctx, place); port.IsPermanent(err) {
		_ = a.Delete(ctx, place, place.Thread) // at worst a root stays without its thread
		return "", err
	}
	return place.Thread, nil
}

func rootName(m port.Message) string { return threadName(cmp.Or(m.Title, markdown.PlainText(m.Text))) }

func (a *Adapter) postInForum(ctx context.Context, place port.Place, key string, m port.Message) (string, error) {
	to, err := a.audience(ctx, place, m.Mentions)
	if err != nil {
		return "", err
	}
	var thread channel
	first := render(m, nonceOf(key), to).pinging(to)
	if err := a.rest.do(ctx, http.MethodPost, "/channels/"+place.Channel+"/threads", first.inside(newThread{rootName(m), archiveAfter, &first}), &thread); err != nil {
		return "", err
	}
	a.channels.Add(thread.ID, thread)
	a.notePosted(nonceOf(key), thread.ID)
	return thread.ID, nil
}

func (a *Adapter) activeThreads(ctx context.Context, guildID string) ([]channel, error) {
	active, err := get[struct {
		Threads []channel `json:"threads"`
	}](ctx, a.rest, "/guilds/"+guildID+"/threads/active")
	return active.Threads, err
}
