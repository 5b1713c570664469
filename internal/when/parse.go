package when

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	unit     = `(?:weeks?|days?|hours?|hrs?|minutes?|mins?|seconds?|secs?|[wdhms])`
	quantity = `(?:\d+\s*|an?\s+)` + unit
	span     = `(` + quantity + `(?:\s*(?:and\s+)?` + quantity + `)*)`
	weekday  = `(?:sunday|monday|tuesday|wednesday|thursday|friday|saturday|sun|mon|tues?|wed|thu|thurs|fri|sat)`
	clock    = `(?:\s+at)?\s+(noon|midnight|\d{1,2}(?::\d\d)?(?:\s?[ap]m)?)`
	isoTime  = `(\d{4}-\d\d-\d\d)[t ](\d\d:\d\d(?::\d\d)?)(z|[+-]\d\d:\d\d)?`
	field    = `[\d*?][\w*/,?-]*`
	longest  = 10 * 365 * 24 * time.Hour
	examples = "in 2h, tomorrow 9am, friday 14:00, every weekday at 9:00, 2030-01-31T09:00, or cron in quotes"
)

// reading is a text being understood at a moment, in a person's zone.
type reading struct {
	now   time.Time
	parts []string
}

func form(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)^` + pattern + `[,:]?(?:\s+|$)`)
}

var forms = []struct {
	pattern *regexp.Regexp
	read    func(reading) (Spec, error)
}{
	{form(`in\s+` + span), reading.elapsed},
	{form(`(?:at\s+|on\s+)?` + isoTime), reading.iso},
	{form(`(?:on\s+)?(today|tomorrow|` + weekday + `)` + clock), reading.day},
	{form(`(at)` + clock), reading.day},
	{form(`every\s+(day|weekday|weekend|` + weekday + `(?:(?:\s*,\s*|\s+and\s+)` + weekday + `)*)` + clock), reading.days},
	{form(`every\s+(hour|` + span + `)`), reading.interval},
	{form("(?:cron\\s+)?[\"“`]([^\"”`]+)[\"”`]"), reading.cron},
	{form(`(?:cron\s+)?(?:` + field + `\s+){4}[\w*/,?-]+\s+(?:[*?]|\d-\d|` + weekday + `-` + weekday + `)`), reading.sixFields},
	{form(`(?:cron\s+)?((?:` + field + `\s+){3}[\w*/,?-]+\s+[\w*/,?-]+)`), reading.cron},
}

// Parse reads a time from the start of a text, and returns the rest. The zone
// is that of now.
func Parse(text string, now time.Time) (spec Spec, rest string, err error) {
	for _, f := range forms {
		parts := f.pattern.FindStringSubmatch(text)
		if parts == nil {
			continue
		}
		rest = text[len(parts[0]):]
		for i := range parts {
			parts[i] = strings.ToLower(parts[i])
		}
		spec, err = f.read(reading{now, parts})
		if spec.Zone = now.Location(); err == nil && spec.Next(now).IsZero() {
			err = fmt.Errorf("%s has passed; try tomorrow 9am", Spell(spec.At.In(spec.Zone)))
		}
		return spec, rest, cmp.Or(err, dangling(rest))
	}
	return spec, "", errors.New("give a time that can mean only one thing, such as " + examples)
}

var moreTime = regexp.MustCompile(`(?i)^(?:(?:tomorrow|today|tonight|utc|gmt|[ap]\.m\.|at\s+\d\w*|on\s+` + weekday + `)(?:\W|$))`)

// dangling refuses a time that goes on, as in "at 9:00 tomorrow", rather than
// take half of it for the message.
func dangling(rest string) error {
	if more := moreTime.FindString(rest); more != "" {
		return fmt.Errorf("%q may or may not belong to the time; write it like %s", strings.TrimSpace(more), examples)
	}
	return nil
}

var amount = regexp.MustCompile(`(\d+\s*|an?\s+)([wdhms])`)

func duration(text string) (total time.Duration, err error) {
	units := map[string]time.Duration{"w": 7 * 24 * time.Hour, "d": 24 * time.Hour, "h": time.Hour, "m": time.Minute, "s": time.Second}
	for _, part := range amount.FindAllStringSubmatch(text, -1) {
		count := int64(1)
		if part[1][0] != 'a' {
			count, _ = strconv.ParseInt(strings.TrimSpace(part[1]), 10, 64) // too many digits give the largest
		}
		if total += time.Duration(min(count, int64(2*longest/units[part[2]]))) * units[part[2]]; total > longest {
			break
		}
	}
	if total <= 0 || total > longest {
		return 0, errors.New("that must be between a second and ten years, such as 2h or 3 days")
	}
	return total, nil
}

func (r reading) elapsed() (Spec, error) {
	d, err := duration(r.parts[1])
	return Spec{At: r.now.Add(d)}, err
}

func (r reading) interval() (Spec, error) {
	d, err := duration(cmp.Or(r.parts[2], "1h"))
	return Spec{Every: d}, err
}

func (r reading) iso() (Spec, error) {
	written := r.parts[1] + "T" + (r.parts[2] + ":00")[:len("15:04:05")] + strings.ToUpper(cmp.Or(r.parts[3], "Z"))
	at, err := time.Parse(time.RFC3339, written)
	if err != nil {
		return Spec{}, fmt.Errorf("there is no %s %s; write it like 2030-01-31T09:00", r.parts[1], r.parts[2])
	}
	if r.parts[3] == "" {
		at = place(at, r.now.Location())
	}
	return Spec{At: at}, nil
}

// Moment reads an ISO time, which is in the zone unless it has an offset.
func Moment(text string, zone *time.Location) (time.Time, error) {
	parts := regexp.MustCompile(`^` + isoTime + `$`).FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if parts == nil {
		return time.Time{}, errors.New("write the time like 2030-01-31T09:00")
	}
	spec, err := reading{time.Time{}.In(zone), parts}.iso()
	return spec.At, err
}

func timeOfDay(text string) (hour, minute int, err error) {
	if text == "noon" {
		return 12, 0, nil
	}
	digits := strings.TrimRight(text, " apm")
	hours, minutes, hasMinutes := strings.Cut(digits, ":")
	hour, _ = strconv.Atoi(hours)
	minute, _ = strconv.Atoi(minutes)
	switch twelveHour := digits != text; {
	case text == "midnight":
		return 0, 0, errors.New("midnight lies between two days; write 23:59 or 0:00")
	case minute > 59, hour > 23, twelveHour && (hour < 1 || hour > 12):
		return 0, 0, fmt.Errorf("%s is no time of day; write 9am or 21:00", text)
	case !twelveHour && !hasMinutes:
		return 0, 0, fmt.Errorf("%s could be morning or evening; write 9am or 21:00", text)
	case strings.HasSuffix(text, "pm"):
		return hour%12 + 12, minute, nil
	case twelveHour:
		return hour % 12, minute, nil
	}
	return hour, minute, nil
}

var dayNames = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}

// day takes a weekday, or no day at all, for the next one on which the time is still to come.
func (r reading) day() (Spec, error) {
	hour, minute, err := timeOfDay(r.parts[2])
	on := func(days int) time.Time {
		return place(time.Date(r.now.Year(), r.now.Month(), r.now.Day()+days, hour, minute, 0, 0, time.UTC), r.now.Location())
	}
	days, period := 0, 0
	switch day := r.parts[1]; day {
	case "today":
	case "tomorrow":
		days = 1
	case "at":
		period = 1
	default:
		days, period = (slices.Index(dayNames, day[:3])-int(r.now.Weekday())+7)%7, 7
	}
	if !on(days).After(r.now) {
		days += period
	}
	return Spec{At: on(days)}, err
}

var dayName = regexp.MustCompile(`\b(` + strings.Join(dayNames, "|") + `)`)

func (r reading) days() (Spec, error) {
	hour, minute, err := timeOfDay(r.parts[2])
	named := map[string]string{"day": "*", "weekday": "mon-fri", "weekend": "sat,sun"}[r.parts[1]]
	return Spec{Cron: fmt.Sprintf("%d %d * * %s", minute, hour, cmp.Or(named, strings.Join(dayName.FindAllString(r.parts[1], -1), ",")))}, err
}

func (r reading) cron() (Spec, error) { return Spec{Cron: r.parts[1]}, CheckCron(r.parts[1]) }

// sixFields refuses what would otherwise pass for five other fields and a message.
func (reading) sixFields() (Spec, error) {
	return Spec{}, errors.New(`cron with seconds needs quotes, as in "0 0 9 * * 1-5"`)
}
