package config

import (
	"regexp"
	"strconv"
	"sync"
	"time"
)

// periodPattern is also the schema's, so it keeps to what both regexp dialects share.
const periodPattern = `^([01]?[0-9]|2[0-3])[:：]([0-5][0-9])\s*[-–—~]\s*([01]?[0-9]|2[0-4])[:：]([0-5][0-9])$`

var periodRegexp = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(periodPattern) })

const minutesPerDay = 24 * 60

// period is a daily span in minutes after midnight. It holds its start but not its end.
type period struct{ start, end int }

func parsePeriod(s string) (period, bool) {
	match := periodRegexp().FindStringSubmatch(s)
	if match == nil {
		return period{}, false
	}
	minutes := func(hour, minute string) int {
		h, _ := strconv.Atoi(hour)
		m, _ := strconv.Atoi(minute)
		return h*60 + m
	}
	start, end := minutes(match[1], match[2]), minutes(match[3], match[4])
	// A period that ends where it starts could mean never or always.
	return period{start, end % minutesPerDay}, end <= minutesPerDay && start != end%minutesPerDay
}

func (p period) holds(t time.Time) bool {
	minute := t.Hour()*60 + t.Minute()
	if p.start < p.end {
		return p.start <= minute && minute < p.end
	}
	return p.start <= minute || minute < p.end
}

// QuietUntil returns t itself outside quiet hours, and otherwise their end, in t's location.
func (q Quota) QuietUntil(t time.Time) time.Time {
	quiet, ok := parsePeriod(q.QuietHours)
	if !ok {
		return t
	}
	// Following the wall clock is right even when a DST change skips or repeats the end.
	for quiet.holds(t) {
		t = t.Truncate(time.Minute).Add(time.Minute)
	}
	return t
}
