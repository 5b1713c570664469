// Package bot assembles the runtime, and is its one door for platforms.
package bot

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"towel/bot/access"
	"towel/bot/cards"
	"towel/bot/commands"
	"towel/bot/delegation"
	"towel/bot/documents"
	"towel/bot/effects"
	"towel/bot/library"
	"towel/bot/models"
	"towel/bot/outbox"
	"towel/bot/owner"
	"towel/bot/port"
	"towel/bot/present"
	"towel/bot/reception"
	"towel/bot/schedule"
	"towel/bot/session"
	"towel/bot/tools"
	"towel/store"
)

const (
	defaultMostActive = 1024
	// drainTime fits inside the 30 seconds that orchestrators give a process.
	drainTime = 25 * time.Second
	// formTime leaves room to open the form before its trigger expires.
	formTime = 1500 * time.Millisecond
)

// Config is what a Bot is made of.
type Config struct {
	Store   store.Store
	Chats   []port.Chat
	Library *library.Library
	Models  *models.Caller
	Budget  session.Guard
	Tools   *tools.Registry
	Access  *access.Policy
	// Limiter may be nil.
	Limiter *access.Limiter
	Clock   cards.Clock
	// Verbs are added to the built-in commands.
	Verbs []commands.Verb
	// MostActive bounds the sessions in memory; zero is the default.
	MostActive int
	Log        *slog.Logger
}

// Bot implements port.Bot.
type Bot struct {
	*owner.Pool
	desk      *commands.Desk
	directory *reception.Directory
	chores    []schedule.Chore
}

// New returns a bot. It adds Arthur's tools to the registry, and its check of
// approvers to the library.
func New(c Config) *Bot {
	workspaces, files := map[string]port.Workspace{}, &schedule.Files{Store: c.Store, Library: c.Library, Log: c.Log}
	for _, chat := range c.Chats {
		if workspace, ok := chat.(port.Workspace); ok {
			workspaces[chat.Name()], files.Platforms = workspace, append(files.Platforms, chat.Name())
		}
	}
	steward := &cards.Steward{Access: c.Access, Clock: c.Clock, Workspaces: workspaces}
	c.Library.CheckPolicy = steward.Check
	env := &session.Env{
		Store: c.Store, Library: c.Library, Presenter: present.Presenter{}, Steward: steward,
		Documents: documents.Offers{Store: c.Store}, Models: c.Budget, Tools: c.Tools, Log: c.Log,
	}
	b := &Bot{
		desk: &commands.Desk{
			Env: env, Store: c.Store, Library: c.Library, Access: c.Access, Limiter: c.Limiter, Clock: c.Clock, Workspaces: workspaces,
		},
		directory: reception.NewDirectory(c.Chats, c.Access, c.Log),
	}
	if len(workspaces) > 0 {
		b.chores = append(b.chores, files.Sync)
	}
	b.desk.Register(c.Verbs...)
	c.Tools.Add(delegation.Tools(b.desk)...)
	b.Pool = owner.NewPool(owner.Config{
		Store: c.Store, Env: env, MostActive: cmp.Or(c.MostActive, defaultMostActive),
		Reception: &reception.Reception{Desk: b.desk, Directory: b.directory},
		Performer: &effects.Performer{Models: c.Models, Tools: c.Tools},
		Courier:   outbox.New(c.Chats, c.Log),
	})
	b.chores = append(b.chores, b.Advance)
	return b
}

// Run works until ctx ends, and then hands its sessions over.
func (b *Bot) Run(ctx context.Context) {
	var sweeping sync.WaitGroup
	sweeping.Go(func() { schedule.Sweep(ctx, b.Store, b.Env.Log, b.chores...) })
	b.Pool.Run(ctx)
	sweeping.Wait()
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	b.Close(draining)
}

// Receive implements port.Bot.
func (b *Bot) Receive(ctx context.Context, in port.Inbound) error {
	startsThread := in.MessageID != "" && in.MessageID == in.Place.Thread
	if startsThread && !in.Mentioned && !in.Place.Direct {
		return nil
	}
	in, err := b.desk.Unfinished(ctx, in)
	if err != nil {
		return err
	}
	id, err := b.route(ctx, in)
	if id == "" {
		return err
	}
	return b.Submit(ctx, id, in)
}

// route returns the session that input is for, or "" if there can be none.
func (b *Bot) route(ctx context.Context, in port.Inbound) (string, error) {
	if in.Button != "" {
		if id, ours := session.IDIn(in.Button); ours {
			return id, nil
		}
		return "", nil
	}
	command, _ := commands.Parse(in)
	if run, named := b.desk.RunNamed(command); named {
		id, _ := session.IDIn(run)
		s, err := session.Load(ctx, b.Env, id)
		if err != nil {
			return "", err
		}
		if s.Place.Platform == in.Place.Platform && s.Place.Channel == in.Place.Channel {
			return id, nil
		}
	}
	place := in.Place
	if place.NeedsThread() {
		return session.NewID(place.Platform, place.Channel, "", in.Key), nil
	}
	if place.Thread != "" && place.Thread != in.MessageID {
		if opened, err := b.Store.Get(ctx, session.ThreadKey(place)); opened != nil || err != nil {
			return string(opened), err
		}
	}
	return session.NewID(place.Platform, place.Channel, place.Thread), nil
}

// Form implements port.Bot. If anything goes wrong there is no form, and the
// input is received and answered in the usual way.
func (b *Bot) Form(ctx context.Context, in port.Inbound) *port.Form {
	if in.Values != nil {
		return nil
	}
	if form := cards.Form(in.Button); form != nil {
		return form
	}
	in, err := b.desk.Unfinished(ctx, in)
	if command, _ := commands.Parse(in); err != nil || command.Verb != "run" && command.Verb != "chat" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, formTime)
	defer cancel()
	person, err := b.directory.Person(ctx, in.Place, in.UserID)
	id, _ := b.route(ctx, in)
	if err != nil || id == "" || person.Outsider {
		return nil
	}
	return b.desk.Form(ctx, id, in, person)
}

// Overview implements port.Bot.
func (b *Bot) Overview(ctx context.Context, platform, userID string) (port.Overview, error) {
	person, err := b.directory.Person(ctx, port.Place{Platform: platform}, userID)
	if err != nil || person.Outsider {
		return port.Overview{}, err
	}
	return b.desk.Overview(ctx, platform, person)
}

// Verbs implements port.Bot.
func (b *Bot) Verbs() []port.Verb { return b.desk.Verbs() }

// Complete implements port.Bot. Names that begin as typed come first.
func (b *Bot) Complete(ctx context.Context, place port.Place, typed string) []string {
	var first, rest []string
	for _, recipe := range b.desk.Library.Search(ctx, place, port.Person{}, typed) {
		if strings.HasPrefix(recipe.Name, strings.ToLower(typed)) {
			first = append(first, recipe.Name)
		} else {
			rest = append(rest, recipe.Name)
		}
	}
	return slices.Concat(first, rest)
}
