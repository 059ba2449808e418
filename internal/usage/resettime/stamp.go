package resettime

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
)

// justPassed is how long ago a clock time can be and still mean now, rather than its next occurrence.
const justPassed = 5 * time.Minute

// stamp is a date or time of day as written, with whatever it leaves out.
type stamp struct {
	year, month, day     int
	hour, minute, second int
	hasClock             bool
	// weekday counts from 1 for Monday.
	weekday int
	// daysAhead counts from 1 for today.
	daysAhead int
	zone      string
	// eitherOrder is set for a date such as 03/04/2026, whose day may come first.
	eitherOrder bool
	// unclear is set for what is no time at all, such as 13pm or 10-12.
	unclear bool
}

const (
	monthNames = `(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?`
	dayOfMonth = `(\d{1,2})(?:st|nd|rd|th)?\b`
	maybeYear  = `(?:,? (\d{4})\b)?`
)

var (
	stampGap    = text.Pattern(`(?i)^(?:[ ,@()]|(?:at|on)\b)*`)
	yearFirst   = text.Pattern(`^(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})[Tt]?`)
	chineseDate = text.Pattern(`^(?:(\d{4}) ?年 ?)?(\d{1,2}) ?月 ?(\d{1,2}) ?[日号]`)
	monthFirst  = text.Pattern(`(?i)^` + monthNames + ` ` + dayOfMonth + maybeYear)
	dayFirst    = text.Pattern(`(?i)^` + dayOfMonth + `(?: of)? ` + monthNames + maybeYear)
	// yearless is a timestamp cut short, as in 08-14 09:18. Only the time of day tells it from a range.
	yearless    = text.Pattern(`^(0[1-9]|1[0-2])-(\d\d)[ Tt](?:at )?(\d\d?:\d\d)`)
	numericDate = text.Pattern(`^(\d{1,2})([/.-])(\d{1,2})(?:[/.-](\d{4}))?\b`)
	weekdayName = text.Pattern(`(?i)^(?:(mon|tue|wed|thu|fri|sat|sun)(?:s|r|rs|day|sday|nesday|rsday|urday)?\b\.?|下?(?:周|星期)([一二三四五六日]))`)
	nearDay     = text.Pattern(`(?i)^(?:(today|tonight|今天|今日)|tomorrow|明天|明日|次日)`)
	twelveHour  = text.Pattern(`(?i)^(\d{1,2})(?:[:.](\d\d))?(?::(\d\d))? ?([ap])\.?m\b\.?`)
	fullClock   = text.Pattern(`^(凌晨|早上|上午|下午|晚上)? ?(\d{1,2})(?::(\d\d)(?::(\d\d)(?:\.\d+)?)?| ?[点點时](?: ?(\d{1,2}) ?分)?)`)
	namedClock  = text.Pattern(`(?i)^(?:12 )?(?:(noon)|midnight)\b`)
)

func atoi(s string) int {
	n, _ := strconv.Atoi(s)
	return n
}

func monthOf(name string) int {
	return strings.Index("jan feb mar apr may jun jul aug sep oct nov dec", strings.ToLower(name[:3]))/4 + 1
}

// stamp consumes a date, a weekday, a time of day and a zone, each at most once and in any order.
func (s *scanner) stamp() stamp {
	var st stamp
	for {
		ahead := *s
		ahead.take(stampGap)
		if !st.takeClock(&ahead) && !st.takeDate(&ahead) && !st.takeDayName(&ahead) && !st.takeZone(&ahead) {
			return st
		}
		*s = ahead
	}
}

func (st *stamp) takeClock(s *scanner) bool {
	if st.hasClock {
		return false
	}
	if m := s.take(twelveHour); m != nil {
		st.hour, st.minute, st.second = atoi(m[1])%12, atoi(m[2]), atoi(m[3])
		st.unclear = st.unclear || atoi(m[1]) > 12
		if strings.EqualFold(m[4], "p") {
			st.hour += 12
		}
	} else if m := s.take(fullClock); m != nil {
		st.hour, st.minute, st.second = atoi(m[2]), atoi(m[3]+m[5]), atoi(m[4])
		if m[1] == "下午" && st.hour < 12 || m[1] == "晚上" && st.hour <= 12 {
			st.hour += 12
		}
	} else if m := s.take(namedClock); m == nil {
		return false
	} else if m[1] != "" {
		st.hour = 12
	}
	st.hasClock = true
	return true
}

func (st *stamp) takeDate(s *scanner) bool {
	if st.month != 0 {
		return false
	}
	if m := s.take(yearFirst); m != nil {
		st.year, st.month, st.day = atoi(m[1]), atoi(m[2]), atoi(m[3])
	} else if m := s.take(chineseDate); m != nil {
		st.year, st.month, st.day = atoi(m[1]), atoi(m[2]), atoi(m[3])
	} else if m := s.take(monthFirst); m != nil {
		st.year, st.month, st.day = atoi(m[3]), monthOf(m[1]), atoi(m[2])
	} else if m := s.take(dayFirst); m != nil {
		st.year, st.month, st.day = atoi(m[3]), monthOf(m[2]), atoi(m[1])
	} else if m := s.take(yearless); m != nil {
		st.month, st.day = atoi(m[1]), atoi(m[2])
		*s = scanner(m[3]) + *s
	} else if m := s.take(numericDate); m != nil {
		st.year, st.month, st.day = atoi(m[4]), atoi(m[1]), atoi(m[3])
		dayLeads := st.month > 12 || m[2] == "."
		// With no year, only a slash tells a date from a range or a decimal.
		st.unclear = st.unclear || m[4] == "" && m[2] != "/"
		st.eitherOrder = !dayLeads && st.day <= 12
		if dayLeads {
			st.month, st.day = st.day, st.month
		}
	} else {
		return false
	}
	st.unclear = st.unclear || st.month == 0
	return true
}

func (st *stamp) takeDayName(s *scanner) bool {
	if st.weekday != 0 || st.daysAhead != 0 {
		return false
	}
	if m := s.take(weekdayName); m != nil {
		names := strings.Fields("mon tue wed thu fri sat sun 一 二 三 四 五 六 日")
		st.weekday = slices.Index(names, strings.ToLower(m[1]+m[2]))%7 + 1
	} else if m := s.take(nearDay); m == nil {
		return false
	} else if st.daysAhead = 2; m[1] != "" {
		st.daysAhead = 1
	}
	return true
}

func (st *stamp) takeZone(s *scanner) bool {
	if st.zone != "" {
		return false
	}
	m := s.take(zoneName)
	if m != nil {
		st.zone = m[0]
	}
	return m != nil
}

// nearestAhead is resolve, with a date that can be read in two ways taken as the one that comes next.
func (c clock) nearestAhead(st stamp) time.Time {
	if !st.eitherOrder || st.month == st.day {
		return c.resolve(st)
	}
	swapped := st
	swapped.month, swapped.day = st.day, st.month
	var nearest time.Time
	for _, t := range []time.Time{c.resolve(st), c.resolve(swapped)} {
		if !t.Before(c.now) && (nearest.IsZero() || t.Before(nearest)) {
			nearest = t
		}
	}
	return nearest
}

// resolve finds the instant that a stamp means, filling in what it leaves out from the time of the failure.
func (c clock) resolve(st stamp) time.Time {
	zone := c.location(st.zone)
	vague := !st.hasClock && st.month == 0 && st.weekday == 0 && st.daysAhead < 2
	if vague || zone == nil || st.unclear || st.hour > 24 || st.minute > 59 || st.second > 59 {
		return time.Time{}
	}
	year, month, today := c.now.In(zone).Date()
	if !st.hasClock && st.month == int(month) && st.day == today {
		// The day has begun and the limit still holds, so only its end is sure.
		st.hour, st.minute, st.second = 23, 59, 59
	}

	// The dates that fit, earliest first, kept in UTC so that DST cannot move them.
	var dates []time.Time
	switch {
	case st.month != 0:
		for y := year - 1; y <= year+1; y++ {
			date := time.Date(y, time.Month(st.month), st.day, 0, 0, 0, 0, time.UTC)
			exists := date.Day() == st.day && int(date.Month()) == st.month
			if exists && (y == st.year || st.year == 0 && date.Sub(c.now).Abs() < 183*day) {
				dates = append(dates, date)
			}
		}
	case st.daysAhead != 0:
		dates = append(dates, time.Date(year, month, today+st.daysAhead-1, 0, 0, 0, 0, time.UTC))
		if st.daysAhead == 1 && st.hour == 0 { // "tonight at midnight"
			dates = append(dates, dates[0].Add(day))
		}
	default:
		for ahead := -1; ahead <= 7; ahead++ {
			date := time.Date(year, month, today+ahead, 0, 0, 0, 0, time.UTC)
			if st.weekday == 0 || int(date.Weekday()) == st.weekday%7 {
				dates = append(dates, date)
			}
		}
	}

	var t time.Time
	for _, date := range dates {
		for _, t = range st.instants(date, zone) {
			if !t.Before(c.now.Add(-justPassed)) {
				return latest(t, c.now)
			}
		}
	}
	return t
}

// instants returns when clocks in zone show the stamp's time on date: twice if they are put back
// over it, and as if they had not yet moved if they skip it.
func (st stamp) instants(date time.Time, zone *time.Location) []time.Time {
	wall := date.Add(time.Duration(st.hour*3600+st.minute*60+st.second) * time.Second)
	offsetAt := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	before, after := offsetAt(wall.Add(-day)), offsetAt(wall.Add(day))
	var found []time.Time
	for _, offset := range []time.Duration{before, after} {
		if t := wall.Add(-offset); offsetAt(t) == offset {
			found = append(found, t)
		}
	}
	if found == nil {
		return []time.Time{wall.Add(-before)}
	}
	return found
}
