// Package resettime reads when a limit lifts from an error's text and headers. It is pure: the caller brings the time.
package resettime

import (
	"maps"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
)

// Horizon bounds a believable reset, either side of the failure.
const Horizon = 400 * 24 * time.Hour

// Source is a failed request, as far as it can tell of a reset.
type Source struct {
	Provider string
	Text     string
	// Headers are the response's, with lower-case names.
	Headers map[string]string
	// At is when it failed. Relative hints count from it, and clock times with no zone are read in its location.
	At time.Time
}

// Hints are the times that a failure states, best first. Any may be zero.
type Hints struct {
	// reset is when the body says that the limit lifts.
	reset time.Time
	// retry is when the body says to try again.
	retry time.Time
	// exhausted is the latest reset among the windows that the headers show as used up.
	exhausted time.Time
	// rejected is the reset of whatever Claude's headers say has refused the request, which may be paid usage.
	rejected time.Time
	// retryAfter is the wait that a header asks for.
	retryAfter time.Time
	// nextWindow is a reset that headers state whether or not its window is the cause.
	nextWindow time.Time
	// rounded is set when retry is approximate.
	rounded bool
}

// StatesReset reports whether the text itself speaks of a reset, and not only of when to try again.
func (h Hints) StatesReset() bool { return !h.reset.IsZero() }

// ShowsFullWindow reports whether the headers give one of the plan's windows as used up.
func (h Hints) ShowsFullWindow() bool { return !h.exhausted.IsZero() }

// Stated is the time that the text itself gives for a reset or another try, leaving headers aside.
func (h Hints) Stated() time.Time { return firstKnown(h.reset, h.retry) }

// WindowEnd is Best for a failure that is known to be a usage window.
func (h Hints) WindowEnd() time.Time { return firstKnown(h.Best(), h.nextWindow) }

// Best is the most reliable of the times.
func (h Hints) Best() time.Time {
	header := firstKnown(latest(h.exhausted, h.rejected), h.retryAfter)
	if h.rounded && header.Sub(h.retry).Abs() <= 2*roundingError {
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
	resetField   = text.Pattern(`(?i)(?:(?:^|[^\w-])(?:quota_?)?resets?_?(?:at|time|timestamp)(?:_?ms)?"? ?[:=] ?"?|reached ?\| ?)`)
	resetInField = text.Pattern(`(?i)(?:^|[^\w-])(?:resets?|retry)_?(?:in|after)_?sec(?:ond)?s"? ?[:=] ?"?([\d.]+)`)
	// What comes before a time. Chinese puts the time first: see chineseHint.
	resetLead = text.Pattern(`(?i)(?:\b(?:resets?|resetting|refresh(?:es|ed)?|renew(?:s|ed)?|refills?|replenish(?:es|ed)?|restored|lifts?|lifted|clears?|(?:window|period|cycle) (?:opens|starts|begins|ends))\b(?: (?:for|on) (?:all|this|the|your) [a-z]+)?|quotaResetDelay|(?:重置|恢复|刷新)(?:时间|于))`)
	pastReset = text.Pattern(`(?i)\b(?:was|were|ha(?:s|ve) been|last) (?:reset|refreshed|renewed)\b`)
	retryLead = text.Pattern(`(?i)\b(?:try(?:ing)? again|retry(?:Delay)?|available|regain access|come back|resumes?|wait|until)\b`)
	// timeLeft puts the length first: "3 days remaining until reset".
	timeLeft = text.Pattern(`(?i)\b(\d[\w., ]{0,30}?) (?:(?:remain(?:ing)?|left) )?(?:until|till|before|to) (?:[a-z]+ ){0,3}(?:reset|refresh|renew)`)
	hostWait = text.Pattern(`(?i)\b(?:server|provider) requested `)
	// Headers that a host or gateway copied into the text.
	quotedHeader = text.Pattern(`(?i)\b((?:x-codex|anthropic-ratelimit|x-ratelimit)-[\w-]+|retry[-_]after(?:[-_]ms)?)"? ?[:=] ?"?([\w.:+-]+)`)
)

// Find reads every time that a failure states.
func Find(f Source) Hints {
	c := clock{now: f.At, zone: f.At.Location()}
	if statesChinaTime(f) {
		c.zone = chinaTime()
	}
	var h Hints
	f.Text = pastReset().ReplaceAllString(f.Text, " ")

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
	if h.reset.IsZero() && isGoogleDailyQuota(f) && h.retry.Before(f.At.Add(2*time.Minute)) {
		h.reset = c.nextMidnight("America/Los_Angeles")
	}

	headers := map[string]string{}
	for _, match := range quotedHeader().FindAllStringSubmatch(f.Text, -1) {
		headers[strings.ReplaceAll(strings.ToLower(match[1]), "_", "-")] = strings.TrimRight(match[2], ".")
	}
	maps.Copy(headers, f.Headers)
	c.zone = time.UTC
	requested, _ := c.after(hostWait().FindAllStringIndex(f.Text, 1), f.Text)
	h.exhausted = latest(c.codexExhausted(headers), c.claudeExhausted(headers, "5h-", "7d-", "7d_oi-"))
	h.rejected = c.claudeExhausted(headers, "")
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
