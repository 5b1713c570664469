package cards

import (
	"cmp"
	"strings"
	"time"

	"towel/bot/port"
	"towel/internal/cache"
	"towel/internal/diag"
	"towel/internal/yamldoc"
)

// Clock is the part of towel.yaml about the time of day.
type Clock struct {
	// TimeZone is for people whose platform does not tell theirs.
	TimeZone   zoneName   `yaml:"timeZone"`
	QuietHours quietHours `yaml:"quietHours"`
}

type zoneName string

func (z *zoneName) DecodeYAML(n *yamldoc.Node, problems *diag.List) {
	*z = zoneName(n.Text)
	if _, err := time.LoadLocation(n.Text); err != nil {
		problems.Errorf(n.Pos, "no time zone %q; write one like Europe/Berlin", n.Text)
	}
}

var zones = cache.NewLRU[string, *time.Location](256)

// ZoneOf returns a person's time zone, else the installation's, else UTC.
func (c Clock) ZoneOf(person port.Person) *time.Location {
	name := cmp.Or(person.TimeZone, string(c.TimeZone))
	zone, known := zones.Get(name)
	if !known {
		var err error
		if zone, err = time.LoadLocation(name); err != nil {
			zone = time.UTC
		}
		zones.Add(name, zone)
	}
	return zone
}

// quietHours is minutes of the day. Its zero value is the default.
type quietHours struct {
	from, until int
	set         bool
}

func (q *quietHours) DecodeYAML(n *yamldoc.Node, problems *diag.List) {
	if q.set = true; yamldoc.Fold(n.Text) == "none" {
		return
	}
	start, end, _ := strings.Cut(strings.ReplaceAll(n.Text, " ", ""), "-")
	from, badStart := time.Parse("15:04", start)
	until, badEnd := time.Parse("15:04", end)
	if cmp.Or(badStart, badEnd) != nil {
		problems.Errorf(n.Pos, "write quiet hours like 21:00-08:00, or none")
	}
	q.from, q.until = minuteOf(from), minuteOf(until)
}

func minuteOf(t time.Time) int { return t.Hour()*60 + t.Minute() }

// after returns a time itself or, if that is quiet, the end of the quiet.
func (q quietHours) after(t time.Time) time.Time {
	const day = 24 * 60
	if !q.set {
		q.from, q.until = 21*60, 8*60
	}
	into, length := (minuteOf(t)-q.from+day)%day, (q.until-q.from+day)%day
	if into >= length {
		return t
	}
	end := time.Date(t.Year(), t.Month(), t.Day(), 0, minuteOf(t)+length-into, 0, 0, t.Location())
	if end.Before(t) {
		return t // in an hour that the clocks repeat
	}
	return end
}
