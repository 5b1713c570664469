package operations

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"towel/bot/port"
	"towel/bot/session"
	"towel/internal/codec"
	"towel/store"
)

// Run is a run as an operator sees it.
type Run struct {
	ID string `json:"id"`
	// State is running, waiting, paused, or how it ended.
	State     string    `json:"state"`
	Recipe    string    `json:"recipe"`
	Goal      string    `json:"goal"`
	Requester string    `json:"requester"`
	Platform  string    `json:"platform"`
	Channel   string    `json:"channel"`
	Started   time.Time `json:"started"`
	Ended     time.Time `json:"ended,omitzero"`
	Tokens    int64     `json:"tokens"`
	USD       float64   `json:"usd"`
	// Spent also tells the tokens that have no price.
	Spent session.Spend `json:"-"`
	// Position is its place in the list, for Search to go on from.
	Position string `json:"-"`
}

// Open is the Filter.State of the runs that have not ended.
const Open = "open"

// Filter selects runs. Its zero value selects all.
type Filter struct {
	// State is Open or an outcome.
	State    string
	Platform string
	// Words must each occur, in any case, in the id, recipe, goal, requester or channel.
	Words []string
}

func (f Filter) selects(l *session.Listing) bool {
	if f.State != "" && f.State != cmp.Or(string(l.Outcome), Open) || f.Platform != "" && f.Platform != l.Place.Platform {
		return false
	}
	if len(f.Words) == 0 {
		return true
	}
	about := strings.ToLower(l.ID + " " + l.Recipe + " " + l.Goal + " " + l.Requester.Name + " " + l.Place.Channel)
	return !slices.ContainsFunc(f.Words, func(word string) bool { return !strings.Contains(about, strings.ToLower(word)) })
}

// Search returns up to limit runs that began before a position, or the newest for
// "", newest first. It reads only so far, so that it is quick whatever it finds;
// next is the position to go on from, or "" at the end of the list.
func Search(ctx context.Context, from store.Reader, f Filter, before string, limit int) (runs []Run, next string, _ error) {
	const atOnce, mostRead = 250, 5000
	page := store.Range{Scope: session.RunsScope, After: before, Reverse: true, Limit: atOnce}
	for range mostRead / atOnce {
		records, err := from.List(ctx, page)
		for _, record := range records {
			if len(runs) == limit {
				return runs, page.After, nil
			}
			var listing session.Listing
			if err := codec.Decode(record.Value, &listing); err != nil {
				return nil, "", fmt.Errorf("the listing %s is damaged: %w", record.Name, err)
			}
			if page.After = record.Name; f.selects(&listing) {
				run, err := current(ctx, from, listing)
				if err != nil {
					return nil, "", err
				}
				run.Position = record.Name
				runs = append(runs, run)
			}
		}
		if len(records) < atOnce {
			return runs, "", err
		}
	}
	return runs, page.After, nil
}

// Runs returns the newest runs, or the newest that are open. A limit of 0 is none.
func Runs(ctx context.Context, from store.Reader, onlyOpen bool, limit int) ([]Run, error) {
	all, f, limit := []Run{}, Filter{}, cmp.Or(limit, math.MaxInt)
	if onlyOpen {
		f.State = Open
	}
	for before := ""; ; {
		runs, next, err := Search(ctx, from, f, before, limit-len(all))
		if all, before = append(all, runs...), next; next == "" || len(all) == limit {
			return all, err
		}
	}
}

// current asks the session of an open run, since a listing is written only when a run starts and ends.
func current(ctx context.Context, from store.Reader, l session.Listing) (Run, error) {
	if l.Outcome != "" {
		return describe(l.Place, &l.Run, nil), nil
	}
	id, _ := session.IDIn(l.ID)
	s, err := session.Load(ctx, &session.Env{Store: from}, id)
	if err != nil {
		return Run{}, err
	}
	if i := slices.IndexFunc(s.Runs, func(r *session.Run) bool { return r.ID == l.ID }); i >= 0 {
		l.Run = *s.Runs[i]
	}
	return Describe(s, &l.Run), nil
}

// Describe returns a run of a session.
func Describe(s *session.Session, run *session.Run) Run { return describe(s.Place, run, s.WorkOf(run)) }

func describe(place port.Place, run *session.Run, work []*session.Work) Run {
	return Run{
		ID: run.ID, State: cmp.Or(string(run.Outcome), stateOf(work)), Recipe: run.Recipe, Goal: run.Goal, Requester: run.Requester.Name,
		Platform: place.Platform, Channel: place.Channel, Started: run.Started, Ended: run.Ended,
		Tokens: run.Spent.Tokens, USD: run.Spent.USD, Spent: run.Spent,
	}
}

func stateOf(work []*session.Work) string {
	switch {
	case slices.ContainsFunc(work, func(w *session.Work) bool { return w.Going }):
		return "running"
	case slices.ContainsFunc(work, func(w *session.Work) bool { return w.Paused }):
		return "paused"
	default:
		return "waiting"
	}
}

// PrintRuns writes a table.
func PrintRuns(to io.Writer, runs []Run) error {
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RUN\tSTATE\tSTARTED\tRECIPE\tREQUESTER\tCHANNEL\tTOKENS\tGOAL")
	for _, r := range runs {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s/%s\t%d\t%.60s\n", r.ID, r.State, r.Started.Local().Format(time.DateTime),
			inert(r.Recipe), inert(r.Requester), r.Platform, r.Channel, r.Tokens, inert(r.Goal))
	}
	return table.Flush()
}

// inert keeps people's text from moving the cursor or breaking the table.
func inert(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
