package resettime

import (
	"strconv"
	"strings"
	"time"
)

const claudeHeader = "anthropic-ratelimit-unified-"

// claudeExhausted returns the latest reset among the windows that response headers show as used up.
// Utilization runs from 0 to 1 here, unlike in the usage reply.
func (c clock) claudeExhausted(headers map[string]string, windows ...string) time.Time {
	var reset time.Time
	for _, window := range windows {
		prefix := claudeHeader + window
		if headers[prefix+"status"] == "rejected" || atLeast(headers[prefix+"utilization"], 1) {
			at, _ := c.read(headers[prefix+"reset"])
			reset = latest(reset, at)
		}
	}
	return reset
}

// codexExhausted returns the latest reset among the windows that response headers show as used up.
func (c clock) codexExhausted(headers map[string]string) time.Time {
	var reset time.Time
	for _, prefix := range []string{"x-codex-primary-", "x-codex-secondary-"} {
		if atLeast(headers[prefix+"used-percent"], 100) {
			at, _ := c.read(headers[prefix+"reset-at"])
			reset = latest(reset, firstKnown(at, c.in(headers[prefix+"reset-after-seconds"], time.Second)))
		}
	}
	return reset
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
