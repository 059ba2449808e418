package plans

import (
	"fmt"
	"math"
	"time"
	"unicode/utf8"

	"github.com/pi-valet/pi-valet/internal/base/text"
)

// Bars draws one plain line for each window, with times in now's location.
func (u Usage) Bars(now time.Time) []string {
	width := 0
	for _, w := range u.Windows {
		width = max(width, utf8.RuneCountInString(w.Label))
	}
	lines := make([]string, len(u.Windows))
	for i, w := range u.Windows {
		// Rounding down keeps 100% for a window that really is used up.
		filled, figure := w.Percent, fmt.Sprintf("%3.0f%%", math.Floor(w.Percent))
		if w.Refused {
			filled, figure = 100, "blocked"
		} else if w.Unknown {
			filled, figure = 0, "unknown"
		}
		lines[i] = fmt.Sprintf("%-*s  %s %s%s", width, w.Label, text.Bar(filled, 100), figure, resetNote(w.ResetAt, now))
		if w.Cap != "" {
			lines[i] += "  " + w.Cap
		} else if w.Allowed {
			lines[i] += "  still allowed"
		}
	}
	return lines
}

func resetNote(reset, now time.Time) string {
	if reset.IsZero() {
		return ""
	}
	if reset.Before(now) {
		return "  was due to reset " + text.Clock(reset, now)
	}
	return "  resets " + text.Clock(reset, now)
}
