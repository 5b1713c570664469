package when

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"towel/internal/property"
)

func zone(t require.TestingT, name string) *time.Location {
	location, err := time.LoadLocation(name)
	require.NoError(t, err)
	return location
}

const layout = "Mon 01-02 15:04 MST"

func TestParse(t *testing.T) {
	now := time.Date(2027, 3, 12, 10, 0, 0, 0, zone(t, "America/New_York")) // the Friday before the clocks go forward
	for text, want := range map[string]string{
		"in 2h":                          "Fri 03-12 12:00 EST",
		"in 1h30m":                       "Fri 03-12 11:30 EST",
		"In an hour and 5 minutes,":      "Fri 03-12 11:05 EST",
		"in 2 days":                      "Sun 03-14 11:00 EDT",
		"tomorrow 9am":                   "Sat 03-13 09:00 EST",
		"tomorrow at 12 AM":              "Sat 03-13 00:00 EST",
		"today at noon":                  "Fri 03-12 12:00 EST",
		"friday 14:00":                   "Fri 03-12 14:00 EST",
		"on Fri at 9:30":                 "Fri 03-19 09:30 EDT",
		"sunday 2:30":                    "Sun 03-14 03:00 EDT",
		"at 9:15pm":                      "Fri 03-12 21:15 EST",
		"at 9:00":                        "Sat 03-13 09:00 EST",
		"every weekday at 9:00":          "Mon 03-15 09:00 EDT",
		"every tuesday and Thursday 5pm": "Tue 03-16 17:00 EDT",
		"every 90 minutes":               "Fri 03-12 11:30 EST",
		"every hour":                     "Fri 03-12 11:00 EST",
		"2027-04-01T09:00":               "Thu 04-01 09:00 EDT",
		"2027-04-01 09:00:00Z":           "Thu 04-01 05:00 EDT",
		"“0 9 * * 7”":                    "Sun 03-14 09:00 EDT",
		"0 9 * * SAT-SUN":                "Sat 03-13 09:00 EST",
		"cron `30 0 9 1 * *`":            "Thu 04-01 09:00 EDT",
	} {
		spec, rest, err := Parse(text+" water the plants", now)
		require.NoError(t, err, text)
		require.Equal(t, want+" water the plants", spec.Next(now).Format(layout)+" "+rest, text)
	}
}

func TestAmbiguousAndImpossibleTimesAreRefusedWithAnExample(t *testing.T) {
	now := time.Date(2027, 3, 12, 10, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"tomorrow 9 x":               "morning or evening; write 9am",
		"tomorrow x":                 "such as in 2h",
		"next friday 9am x":          "such as in 2h",
		"03/04 9am x":                "such as in 2h",
		"every day x":                "such as in 2h",
		"at 9:00 tomorrow x":         "belong to the time",
		"in 2 days at 9am x":         "belong to the time",
		"friday 9:00 UTC x":          "belong to the time",
		"today 9am x":                "has passed",
		"friday 25:00 x":             "no time of day",
		"friday 13pm x":              "no time of day",
		"friday midnight x":          "between two days",
		"2027-02-30T09:00 x":         "there is no 2027-02-30",
		"in 0h x":                    "between a second and ten years",
		"in 99999999999999999999d x": "between a second and ten years",
		`"0 0 30 2 *" x`:             "never comes",
		`"*/90 * * * *" x`:           "every 90 minutes",
		"0 0 9 * * 1-5 x":            "needs quotes",
		"0 0 9 * * * x":              "needs quotes",
		`"TZ=UTC" x`:                 "5 fields",
		`"0 9 L * *" x`:              "cron looks like",
	} {
		_, _, err := Parse(text, now)
		require.ErrorContains(t, err, want, text)
	}
}

func firings(spec Spec, from time.Time, count int) (all []string) {
	for range count {
		from = spec.Next(from)
		all = append(all, from.Format(layout))
	}
	return all
}

func TestDailyTimesFireOnceADayAcrossBothClockChanges(t *testing.T) {
	newYork := zone(t, "America/New_York")
	spring, autumn := time.Date(2027, 3, 14, 0, 0, 0, 0, newYork), time.Date(2027, 11, 7, 0, 0, 0, 0, newYork)
	for cron, want := range map[string][]string{
		"30 1 * * *": {"Sun 03-14 01:30 EST", "Mon 03-15 01:30 EDT", "Sun 11-07 01:30 EDT", "Mon 11-08 01:30 EST"},
		"30 2 * * *": {"Sun 03-14 03:00 EDT", "Mon 03-15 02:30 EDT", "Sun 11-07 02:30 EST", "Mon 11-08 02:30 EST"},
		"0 9 * * *":  {"Sun 03-14 09:00 EDT", "Mon 03-15 09:00 EDT", "Sun 11-07 09:00 EST", "Mon 11-08 09:00 EST"},
		"0 * * * *":  {"Sun 03-14 01:00 EST", "Sun 03-14 03:00 EDT", "Sun 11-07 01:00 EDT", "Sun 11-07 01:00 EST"},
	} {
		spec := Spec{Cron: cron, Zone: newYork}
		require.Equal(t, want, append(firings(spec, spring, 2), firings(spec, autumn, 2)...), cron)
	}
}

func TestADeletedDayDoesNotHang(t *testing.T) {
	apia := zone(t, "Pacific/Apia")
	require.Equal(t, []string{"Sat 12-31 00:00 +14", "Sat 12-31 09:00 +14"}, firings(Spec{Cron: "0 9 * * *", Zone: apia}, time.Date(2011, 12, 29, 12, 0, 0, 0, apia), 2))
}

func TestAWeeklyTimeFiresEveryWeekInAnyZone(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		in := zone(t, rapid.SampledFrom([]string{"Asia/Beirut", "Australia/Lord_Howe", "America/Santiago", "Europe/Berlin", "UTC"}).Draw(t, "zone"))
		spec := Spec{Cron: rapid.StringMatching(`(0|15|30) (0|1|2|3|9|23) \* \* 0`).Draw(t, "cron"), Zone: in}
		at := spec.Next(time.Date(2027, 1, 1, 0, 0, 0, 0, in))
		for range 52 {
			following := spec.Next(at)
			require.InDelta(t, 7*24, following.Sub(at).Hours(), 1.01)
			at = following
		}
	})
}
