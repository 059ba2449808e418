// Package period reads the ways in which people name a stretch of the past. Days start at midnight in now's zone.
package period

import (
	"strconv"
	"strings"
	"time"
)

// Period lasts from one instant until just before another.
type Period struct{ From, To time.Time }

// String names the days of a period.
func (p Period) String() string {
	first, last := p.From.Format(time.DateOnly), p.To.Add(-1).Format(time.DateOnly)
	if p.From.IsZero() {
		return "before " + p.To.Format(time.DateOnly)
	} else if first == last {
		return first
	}
	return first + " to " + last
}

// Parse reads a day, or an age or an instant, which ends where it starts.
func Parse(value string, now time.Time) (Period, bool) {
	lower := strings.ToLower(value)
	switch lower {
	case "today":
		return day.around(now), true
	case "yesterday":
		return day.around(day.add(now, -1)), true
	}
	for _, layout := range []string{"2006-1-2", "2006/1/2", "2006-1-2 15:04", "2006-1-2T15:04", time.DateTime, "2006-01-02T15:04:05", time.RFC3339} {
		if at, err := time.ParseInLocation(layout, value, now.Location()); err == nil && strings.Contains(layout, ":") {
			return Period{at, at}, true
		} else if err == nil {
			return day.around(at), true
		}
	}
	name := strings.TrimLeft(lower, "0123456789")
	n, err := strconv.Atoi(strings.TrimSuffix(lower, name))
	u, known := unitNamed(strings.TrimSpace(strings.TrimSuffix(name, " ago")))
	at := u.add(now, -n)
	return Period{at, at}, known && err == nil && n <= 100_000
}

// unit is a step of the clock or of the calendar.
type unit struct {
	clock        time.Duration
	days, months int
}

var day, week, month, year = unit{days: 1}, unit{days: 7}, unit{months: 1}, unit{months: 12}

func unitNamed(name string) (_ unit, known bool) {
	switch name {
	case "m", "min", "minute", "minutes":
		return unit{clock: time.Minute}, true
	case "h", "hour", "hours":
		return unit{clock: time.Hour}, true
	case "d", "day", "days":
		return day, true
	case "w", "week", "weeks":
		return week, true
	case "fortnight":
		return unit{days: 14}, true
	case "mo", "month", "months":
		return month, true
	case "quarter":
		return unit{months: 3}, true
	case "y", "year", "years":
		return year, true
	}
	return unit{}, false
}

func (u unit) add(t time.Time, n int) time.Time {
	return t.AddDate(0, n*u.months, n*u.days).Add(time.Duration(n) * u.clock)
}

// around returns the day, the week from Monday, the month or the year that t is in.
func (u unit) around(t time.Time) Period {
	from := time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, t.Location())
	switch {
	case u.clock > 0:
		from = t.Truncate(u.clock)
	case u == week:
		from = day.add(from, -(int(t.Weekday())+6)%7)
	case u.months > 0:
		from = from.AddDate(0, -int(t.Month()-1)%u.months, 1-t.Day())
	}
	return Period{from, u.add(from, 1)}
}
