package quota

import (
	"maps"
	"strconv"
	"strings"
	"time"
)

// horizon bounds a believable reset, either side of the failure.
const horizon = 400 * 24 * time.Hour

// hints are the times that a failure states, best first. Any may be zero.
type hints struct {
	// reset is when the body says that the limit lifts.
	reset time.Time
	// retry is when the body says to try again.
	retry time.Time
	// exhausted is the latest reset among the windows that the headers show as used up.
	exhausted time.Time
	// retryAfter is the wait that a header asks for.
	retryAfter time.Time
	// nextWindow is a reset that headers state whether or not its window is the cause.
	nextWindow time.Time
	// rounded is set when retry is approximate.
	rounded bool
}

func (h hints) best() time.Time {
	header := firstKnown(h.exhausted, h.retryAfter)
	if h.rounded && header.Sub(h.retry).Abs() < time.Minute {
		return firstKnown(h.reset, header)
	}
	return firstKnown(h.reset, h.retry, header)
}

func firstKnown(times ...time.Time) time.Time {
	for _, t := range times {
		if !t.IsZero() {
			return t
		}
	}
	return time.Time{}
}

var (
	// Fields of an error body, and the epoch that Claude Code puts after a bar.
	resetField   = pattern(`(?i)(?:(?:^|[^\w-])(?:quota_?)?resets?_?(?:at|time|timestamp)(?:_?ms)?"? ?[:=] ?"?|reached ?\| ?)`)
	resetInField = pattern(`(?i)(?:^|[^\w-])(?:resets?|retry)_?(?:in|after)_?sec(?:ond)?s"? ?[:=] ?"?([\d.]+)`)
	// What comes before a time. Chinese puts the time first: see chineseHint.
	resetLead = pattern(`(?i)(?:\b(?:resets?|resetting|refresh(?:es|ed)?|renew(?:s|ed)?|refills?|replenish(?:es|ed)?|restored|lifts?|lifted|clears?|(?:window|period|cycle) (?:opens|starts|begins|ends))\b(?: (?:for|on) (?:all|this|the|your) [a-z]+)?|quotaResetDelay|(?:重置|恢复|刷新)(?:时间|于))`)
	retryLead = pattern(`(?i)\b(?:try(?:ing)? again|retry(?:Delay)?|available|regain access|come back|resumes?|wait|until)\b`)
	// timeLeft puts the length first: "3 days remaining until reset".
	timeLeft = pattern(`(?i)\b(\d[\w., ]{0,30}?) (?:(?:remain(?:ing)?|left) )?(?:until|till|before|to) (?:[a-z]+ ){0,3}(?:reset|refresh|renew)`)
	hostWait = pattern(`(?i)\b(?:server|provider) requested `)
	// Headers that a host or gateway copied into the text.
	quotedHeader = pattern(`(?i)\b((?:x-codex|anthropic-ratelimit|x-ratelimit)-[\w-]+|retry[-_]after(?:[-_]ms)?)"? ?[:=] ?"?([\w.:+-]+)`)
)

func findHints(f Failure) hints {
	c := clock{now: f.At, zone: f.At.Location()}
	if statesChinaTime(f) {
		c.zone = chinaTime()
	}
	var h hints

	h.reset, _ = c.after(resetField().FindAllStringIndex(f.Text, maxLeads), f.Text)
	if match := resetInField().FindStringSubmatch(f.Text); match != nil {
		h.reset = firstKnown(h.reset, c.in(match[1], time.Second))
	}
	prose, _ := c.after(resetLead().FindAllStringIndex(f.Text, maxLeads), f.Text)
	h.reset = firstKnown(h.reset, prose, c.chineseHint(f.Text, chineseReset()))
	if match := timeLeft().FindStringSubmatch(f.Text); match != nil {
		if left, rest := c.read(match[1]); rest == "" {
			h.reset = firstKnown(h.reset, left)
		}
	}
	h.retry, h.rounded = c.after(retryLead().FindAllStringIndex(f.Text, maxLeads), f.Text)
	h.retry = firstKnown(h.retry, c.chineseHint(f.Text, chineseRetry()))

	headers := map[string]string{}
	for _, match := range quotedHeader().FindAllStringSubmatch(f.Text, -1) {
		headers[strings.ReplaceAll(strings.ToLower(match[1]), "_", "-")] = strings.TrimRight(match[2], ".")
	}
	maps.Copy(headers, f.Headers)
	c.zone = time.UTC
	requested, _ := c.after(hostWait().FindAllStringIndex(f.Text, 1), f.Text)
	h.exhausted = latest(c.codexExhausted(headers), c.claudeExhausted(headers))
	h.retryAfter = firstKnown(c.in(headers["retry-after-ms"], time.Millisecond), c.header(headers["retry-after"]), requested)
	h.nextWindow = firstKnown(c.header(headers[claudeHeader+"reset"]), c.header(headers["x-ratelimit-reset"]))
	return h
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// atLeast reports whether a header holds a number that has reached full.
func atLeast(value string, full float64) bool {
	n, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	return err == nil && n >= full
}

// header reads a value that is an epoch, a date or a number of seconds.
func (c clock) header(value string) time.Time {
	value = strings.TrimSpace(value)
	t, _ := c.read(value)
	return firstKnown(t, c.in(value, time.Second))
}
