package period

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	// leads are the words that can stand before a time. "the" comes with one of the others.
	leads      = strings.Fields("in on from during over around about since earlier early late mid sometime the")
	dayParts   = strings.Fields("morning afternoon evening night")
	onlyMonths = strings.Fields("january february april june july august september october november december")
	numbers    = strings.Fields("one two three four five six seven eight nine ten eleven twelve")
	seasons    = map[string]time.Month{"spring": time.March, "summer": time.June, "autumn": time.September, "fall": time.September, "winter": time.December}
)

// IsName reports whether a word in lower case is a month, a season or a day of the week.
func IsName(word string) bool {
	_, _, named := latest(word, time.Time{})
	return named
}

// Spoken reads English words in lower case, all of which must belong to the time: "last week", "3 days ago", "in july".
// Seasons are the northern ones.
func Spoken(words []string, now time.Time) (Period, bool) {
	phrase := strings.NewReplacer("half a year", "6 months", "more than ", "before ", "less than ", "after ").Replace(strings.Join(words, " "))
	word, rest, _ := strings.Cut(phrase, " ")
	// After one of these words, a bare name or year is a time too.
	part := func(words string) (Period, bool) { return single(strings.Fields("in "+words), now) }
	switch p, ok := part(rest); {
	case word == "before" || word == "over" && strings.HasSuffix(rest, " ago"):
		return Period{To: p.From}, ok
	case word == "until":
		return Period{To: p.To}, ok
	case word == "after":
		return Period{p.To, now}, ok && p.To.Before(now)
	case word == "between" || word == "from" && strings.Contains(rest, " to "):
		first, last, _ := strings.Cut(strings.Replace(rest, " and ", " to ", 1), " to ")
		end, hasEnd := part(last)
		start, hasStart := part(first)
		if start.From.After(end.From) {
			start, hasStart = single(strings.Fields("in "+first), end.From)
		}
		return Period{start.From, end.To}, hasStart && hasEnd
	}
	return single(strings.Fields(phrase), now)
}

// single reads one day, week, month or the like.
func single(words []string, now time.Time) (Period, bool) {
	if len(words) == 0 {
		return Period{}, false
	}
	if len(words) > 2 && words[0] == "back" && words[1] == "in" {
		words = words[1:]
	}
	all := words
	for len(words) > 1 && slices.Contains(leads, words[0]) {
		words = words[1:]
	}
	lead := all[:len(all)-len(words)]
	if n := len(words) - 1; n > 0 && slices.Contains(dayParts, words[n]) && words[0] != "this" && words[0] != "last" {
		words = words[:n]
	}
	p, ok := relative(words, slices.Contains(lead, "the"), now)
	// Alone, most names and numbers are as likely a subject: "may", "the fall", "2024".
	if !ok && (len(words) > 1 || len(lead) > 0 && lead[0] != "the" && lead[0] != "about" || len(all) == 1 && (slices.Contains(onlyMonths, all[0]) || strings.Contains(all[0], "-"))) {
		p, ok = dated(words, now)
	}
	if slices.Contains(lead, "since") {
		p.To = now
	}
	return p, ok && !p.From.After(now)
}

// relative reads a time that is counted back from now. With an article, "the last week" is the seven days until now.
func relative(words []string, hasArticle bool, now time.Time) (Period, bool) {
	first, last := words[0], words[len(words)-1]
	u, isUnit := unitNamed(last)
	switch phrase := strings.Join(words, " "); {
	case phrase == "today" || phrase == "tonight" || len(words) == 2 && first == "this" && slices.Contains(dayParts, last):
		return day.around(now), true
	case phrase == "yesterday" || phrase == "last night":
		return day.around(day.add(now, -1)), true
	case phrase == "day before yesterday":
		return day.around(day.add(now, -2)), true
	case phrase == "other day" && hasArticle:
		return Period{week.add(now, -1), day.around(now).From}, true
	case len(words) == 1 || phrase == "this may":
		return Period{}, false
	case last == "ago" || last == "back":
		u, isUnit = unitNamed(words[len(words)-2])
		n, slack := amount(words[:len(words)-2])
		if at, ok := Parse(strings.Join(words[:len(words)-1], " "), now); n == 0 {
			return day.around(at.From), ok && last == "ago"
		}
		from, to := u.add(now, -n-slack), u.add(now, -n+slack)
		if u == day {
			return Period{day.around(from).From, day.around(to).To}, true
		}
		half := now.Sub(u.add(now, -1)) / 2
		return Period{from.Add(-half), to.Add(half)}, isUnit
	case first != "this" && first != "last" && first != "past" && first != "previous":
		return Period{}, false
	case len(words) > 2:
		n, slack := amount(words[1 : len(words)-1])
		return Period{u.add(now, -n-slack), now}, isUnit && n > 0
	case isUnit && (len(last) < len("day") || last == "min" || last == "minute"):
		return Period{}, false
	case isUnit && (first == "past" || first == "last" && hasArticle):
		return Period{u.add(now, -1), now}, true
	case isUnit && first == "this":
		return u.around(now), true
	case isUnit:
		return u.around(u.around(now).From.Add(-1)), true
	}
	p, every, ok := latest(last, now)
	if first != "this" && p.To.After(now) {
		p = Period{every.add(p.From, -1), every.add(p.To, -1)}
	}
	return p, ok
}

// amount reads a number, and by how much it may be off. It is 0 for anything else.
func amount(words []string) (n, slack int) {
	phrase := strings.Join(words, " ")
	switch strings.TrimSuffix(strings.TrimPrefix(phrase, "a "), " of") {
	case "a", "an":
		return 1, 0
	case "couple":
		return 2, 1
	case "few", "several", "some":
		return 4, 2
	}
	digits, _ := strconv.ParseUint(phrase, 10, 10)
	return cmp.Or(slices.Index(numbers, phrase)+1, int(digits)), 0
}

// dated reads a time by its name in the calendar: "monday", "july 4th", "summer 2025", "march last year", "2025-07-04".
func dated(words []string, now time.Time) (Period, bool) {
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "of" })
	n := len(words)
	if n == 0 {
		return Period{}, false
	}
	if at, err := time.ParseInLocation("2006", words[n-1], now.Location()); err == nil && at.Year() >= 2000 {
		if n == 1 {
			return year.around(at), true
		}
		return dated(words[:n-1], year.around(at).To.Add(-1))
	}
	if within, ok := relative(words[max(0, n-2):], false, now); ok && n > 2 {
		return dated(words[:n-2], within.To.Add(-1))
	}
	if p, ok := Parse(words[0], now); ok && n == 1 && words[0][0] == '2' && p.To.After(p.From) {
		return p, true
	}
	if at, err := time.ParseInLocation("2006-01", words[0], now.Location()); err == nil && n == 1 && at.Year() >= 2000 {
		return month.around(at), true
	}
	for i := 0; i < n && n == 2; i++ {
		p, _, named := latest(words[i], now)
		if date, _ := strconv.Atoi(strings.TrimRight(words[1-i], "stndrh")); named && p == month.around(p.From) && date >= 1 && day.add(p.From, date-1).Before(p.To) {
			at := day.add(p.From, date-1)
			if at.After(now) {
				at = year.add(at, -1)
			}
			return day.around(at), true
		}
	}
	p, _, named := latest(words[0], now)
	return p, named && n == 1
}

// latest returns the last month, season, weekday or weekend of a name that has begun, and how often it comes.
func latest(name string, now time.Time) (_ Period, every unit, named bool) {
	for back := range 12 {
		m, d := month.add(month.around(now).From, -back), day.around(day.add(now, -back))
		switch monthName := strings.ToLower(m.Month().String()); {
		case name == monthName || name == monthName[:3] || name == "sept" && m.Month() == time.September:
			return month.around(m), year, true
		case seasons[name] == m.Month(), m.Month()%3 == 1 && name == fmt.Sprint("q", int(m.Month()+2)/3):
			return Period{m, month.add(m, 3)}, year, true
		case strings.EqualFold(name, d.From.Weekday().String()):
			return d, week, true
		case name == "weekend" && d.From.Weekday() == time.Saturday:
			return Period{d.From, day.add(d.From, 2)}, week, true
		}
	}
	return Period{}, unit{}, false
}
