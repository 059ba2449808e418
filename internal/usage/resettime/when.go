package resettime

import (
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pi-valet/pi-valet/internal/base/text"
)

// clock reads the times that a failure states. Its methods return the zero time for what they cannot read.
type clock struct {
	now time.Time
	// zone is for times that name none.
	zone *time.Location
}

const (
	maxLeads = 16
	// maxPhrase is the most bytes that the statement of one time takes.
	maxPhrase = 120
	day       = 24 * time.Hour
	// roundingError is added to an approximate time so that it is never early: Pi's "~1 min" is anything under 90 s.
	roundingError = 30 * time.Second
)

// scanner is the text still to be read.
type scanner string

// take consumes the match of an anchored pattern, and returns its groups.
func (s *scanner) take(anchored func() *regexp.Regexp) []string {
	match := anchored().FindStringSubmatch(string(*s))
	if match != nil {
		*s = (*s)[len(match[0]):]
	}
	return match
}

var (
	connectives = text.Pattern(`(?i)^(?:[ :=~"(<,]|为|约|(?:at|on|in|after|by|for|is|be|will|again|time|date|daily|the|next|about|around|approximately|approx\.?|roughly|under|less than|another|later|automatically)\b)*`)
	roughly     = text.Pattern(`(?i)~|about|around|approx|roughly`)
	epoch       = text.Pattern(`^(\d{13}|\d{10}(?:\.\d+)?)\b`)
	stopwatch   = text.Pattern(`^(\d+):(\d\d):(\d\d)\b`)
	isoDuration = text.Pattern(`^P(?:(\d+)D)?T(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?`)
	quantity    = text.Pattern(`(?i)^(?:[ ,]|and )*(\d+(?:,\d{3})*(?:\.\d+)?|(?:half an|an?|one) |半) ?个?([a-z]+|小时|小時|分钟|分鐘|秒钟|[天周分秒])(?:\(s\))?`)
	// abbreviation is the stop in "1 hr. 30 min", which does not end the sentence.
	abbreviation = text.Pattern(`(?i)\b(hrs?|h|mins?|d|wks?)\. (\d)`)
)

// after reads the first time that follows one of the leads, and whether it is approximate.
func (c clock) after(leads [][]int, text string) (t time.Time, rounded bool) {
	for _, lead := range leads {
		s := scanner(abbreviation().ReplaceAllString(text[lead[1]:min(len(text), lead[1]+maxPhrase)], "$1 $2"))
		link := s.take(connectives)[0]
		// After "in", 01:30:00 is a length and not a time of day.
		if strings.HasSuffix(strings.ToLower(link), "in ") {
			if match := s.take(stopwatch); match != nil {
				s = scanner(match[1] + "h" + match[2] + "m" + match[3] + "s")
			}
		}
		if t, _ := c.read(string(s)); !t.IsZero() {
			if rounded = roughly().MatchString(link); rounded {
				t = c.believable(t.Add(roundingError))
			}
			return t, rounded
		}
	}
	return time.Time{}, false
}

// read reads the epoch, duration or date that text starts with.
func (c clock) read(text string) (t time.Time, rest string) {
	s := scanner(text)
	if match := s.take(epoch); match != nil {
		n, _ := strconv.ParseFloat(match[1], 64)
		t = FromEpoch(n)
	} else if seconds, ok := s.duration(); ok {
		t = c.later(seconds)
	} else {
		t = c.nearestAhead(s.stamp())
	}
	return c.believable(t), string(s)
}

// FromEpoch takes seconds or milliseconds.
func FromEpoch(n float64) time.Time {
	if n < 1e11 {
		n *= 1000
	}
	return time.UnixMilli(int64(min(n, 1e15)))
}

func (c clock) believable(t time.Time) time.Time {
	if t.IsZero() || t.Sub(c.now).Abs() > Horizon {
		return time.Time{}
	}
	return t.In(c.now.Location())
}

// in reads a bare number of units from now.
func (c clock) in(number string, unit time.Duration) time.Time {
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil {
		return time.Time{}
	}
	return c.later(n * unit.Seconds())
}

// After is the moment some seconds after now, or zero if that is not a believable reset.
func After(now time.Time, seconds float64) time.Time { return clock{now: now}.later(seconds) }

func (c clock) later(seconds float64) time.Time {
	if seconds >= 0 && seconds <= Horizon.Seconds() {
		return c.now.Add(time.Duration(seconds * float64(time.Second)).Round(time.Millisecond))
	}
	return time.Time{}
}

// duration consumes a length such as "2hr 15min" or "1 day and 3 hours".
func (s *scanner) duration() (seconds float64, ok bool) {
	if match := s.take(isoDuration); match != nil {
		for i, unit := range []time.Duration{day, time.Hour, time.Minute, time.Second} {
			n, err := strconv.ParseFloat(match[i+1], 64)
			seconds, ok = seconds+n*unit.Seconds(), ok || err == nil
		}
		return seconds, ok
	}
	// Units only get smaller, so a second figure in the sentence is not added to the first.
	for previous := Horizon; ; {
		ahead := *s
		match := ahead.take(quantity)
		if match == nil {
			return seconds, ok
		}
		unit := unitOf(strings.ToLower(match[2]))
		if unit == 0 || unit >= previous {
			return seconds, ok
		}
		*s, previous = ahead, unit
		seconds, ok = seconds+amountOf(strings.ToLower(match[1]))*unit.Seconds(), true
	}
}

func amountOf(number string) float64 {
	switch number {
	case "half an ", "半":
		return 0.5
	case "a ", "an ", "one ":
		return 1
	}
	n, _ := strconv.ParseFloat(strings.ReplaceAll(number, ",", ""), 64)
	return n
}

func unitOf(word string) time.Duration {
	switch word {
	case "ms", "msec", "millisecond", "milliseconds":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds", "秒", "秒钟":
		return time.Second
	case "m", "min", "mins", "minute", "minutes", "分", "分钟", "分鐘":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours", "小时", "小時":
		return time.Hour
	case "d", "day", "days", "天":
		return day
	case "w", "wk", "wks", "week", "weeks", "周":
		return 7 * day
	}
	return 0
}

var (
	chineseReset = text.Pattern(`重置|恢复|恢復|刷新|解除`)
	chineseRetry = text.Pattern(`重试|重試|再试|再試`)
	chineseLink  = text.Pattern(`^(?:[ ,)]|左右|[之以]?[后後]|时|自动|进行|将|再|即可)*$`)
)

// chineseHint reads the longest time that ends just before the verb, as in 将在 3 小时后重置.
func (c clock) chineseHint(text string, verbs *regexp.Regexp) time.Time {
	for _, verb := range verbs.FindAllStringIndex(text, maxLeads) {
		for start := max(0, verb[0]-maxPhrase); start < verb[0]; start++ {
			insideNumber := start > 0 && strings.IndexByte("0123456789:", text[start-1]) >= 0
			if insideNumber || !utf8.RuneStart(text[start]) {
				continue
			}
			if t, rest := c.read(text[start:verb[0]]); !t.IsZero() && chineseLink().MatchString(rest) {
				return t
			}
		}
	}
	return time.Time{}
}
