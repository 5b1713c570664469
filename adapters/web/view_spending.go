package web

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"towel/bot/budget"
	"towel/bot/present"
	"towel/bot/session"
	"towel/internal/clock"
)

const (
	daysShown    = 30
	mostAccounts = 20
)

// amount is spending as numbers to draw and as words to read.
type amount struct {
	session.Spend
	Text string `json:"text"`
}

func (a *amount) add(spent session.Spend) {
	a.Spend = a.Plus(spent)
	a.Text = present.Cost(a.Spend)
}

type account struct {
	Name  string `json:"name"`
	Today amount `json:"today"`
	Month amount `json:"month"`
}

type day struct {
	Date string `json:"date"`
	amount
}

type spendingView struct {
	Total    account           `json:"total"`
	Days     []day             `json:"days"`
	Channels []*account        `json:"channels"`
	People   []*account        `json:"people"`
	Limits   map[string]string `json:"limits"`
}

func (s *Server) spending(r *http.Request) (any, error) {
	first := clock.Now().UTC().AddDate(0, 0, 1-daysShown)
	lines, err := s.Ledger.Statement(r.Context(), first)
	view := spendingView{Days: make([]day, daysShown), Limits: map[string]string{}}
	for i := range view.Days {
		view.Days[i].Date = first.AddDate(0, 0, i).Format(time.DateOnly)
	}
	for _, line := range lines {
		view.book(line)
	}
	view.Channels, view.People = dearest(view.Channels), dearest(view.People)
	limits := s.Ledger.Limits()
	for setting, limit := range map[string]budget.Amount{"run": limits.Run, "user": limits.User, "channel": limits.Channel, "total": limits.Total} {
		if limit.IsLimit() {
			view.Limits[setting] = limit.String()
		}
	}
	return view, err
}

// book relies on an account's lines coming together.
func (v *spendingView) book(line budget.Line) {
	to, list := &v.Total, &v.People
	if line.Kind == "channel" {
		list = &v.Channels
	}
	at := slices.IndexFunc(v.Days, func(d day) bool { return d.Date == line.Day })
	switch {
	case at < 0:
		return
	case line.Kind == "total":
		v.Days[at].add(line.Spent)
	case len(*list) == 0 || (*list)[len(*list)-1].Name != line.Name:
		*list = append(*list, &account{Name: line.Name})
		fallthrough
	default:
		to = (*list)[len(*list)-1]
	}
	if to.Month.add(line.Spent); at == daysShown-1 {
		to.Today.add(line.Spent)
	}
}

func dearest(accounts []*account) []*account {
	slices.SortStableFunc(accounts, func(a, b *account) int {
		return cmp.Or(cmp.Compare(b.Month.USD, a.Month.USD), cmp.Compare(b.Month.Unpriced, a.Month.Unpriced))
	})
	return append([]*account{}, accounts[:min(len(accounts), mostAccounts)]...)
}
