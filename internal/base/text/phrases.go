package text

import (
	"fmt"
	"strings"
	"time"
)

// Bar draws how much of a whole is there. It rounds down, so that only the whole fills it.
func Bar(part, whole float64) string {
	const width = 20
	filled := int(max(0, min(part, whole)) * width / whole)
	return strings.Repeat("█", filled) + strings.Repeat("░", width-filled)
}

// Count puts a number before a noun that takes an s.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Clock shows a time in now's zone, with its date unless that is today's.
func Clock(t, now time.Time) string {
	t = t.In(now.Location())
	if t.Format(time.DateOnly) == now.Format(time.DateOnly) {
		return t.Format("15:04")
	}
	return t.Format("Mon Jan 2 15:04")
}

// Span shows a duration in its two largest units, to the nearest minute.
func Span(d time.Duration) string {
	minutes := int(d.Round(time.Minute).Minutes())
	switch {
	case d < 55*time.Second:
		return "under 1m"
	case minutes < 60:
		return fmt.Sprintf("%dm", minutes)
	case minutes < 24*60:
		return fmt.Sprintf("%dh %dm", minutes/60, minutes%60)
	}
	return fmt.Sprintf("%dd %dh", minutes/(24*60), minutes/60%24)
}
