package plans

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/internal/usage/resettime"
)

// The labels that several plans share.
const (
	fiveHourLabel = "5-hour"
	weeklyLabel   = "weekly"
	monthlyLabel  = "monthly"
	// accountLabel is for what is said of an account with no window to pin it on.
	accountLabel = "account"
)

// clock is the moment at which a reply is read.
type clock struct{ now time.Time }

// window takes the percentage used, which is NaN if unknown, and a reset that is an epoch or a date.
func (c clock) window(label, scope string, percent float64, reset gjson.Result) UsageWindow {
	w := UsageWindow{Label: label, Scope: scope, Unknown: true}
	if percent >= 0 {
		// Rounding removes what binary fractions add: 0.29 must not become 28.999 percent.
		w.Percent, w.Unknown = math.Round(min(percent, 999)*1e6)/1e6, false
	}
	var t time.Time
	if epoch := numeral(reset); epoch >= 1e9 {
		t = resettime.FromEpoch(epoch)
	} else {
		t, _ = time.Parse(time.RFC3339, reset.Str)
	}
	// A past reset is kept, as it shows that the reply is stale.
	if t.Unix() > 0 && t.Sub(c.now) <= resettime.Horizon {
		// The fraction differs from one reply to the next, and must not look like a new schedule.
		w.ResetAt = t.Round(time.Second).UTC()
	}
	return w
}

// number is NaN for anything but a JSON number, and so is whatever is computed from that.
func number(value gjson.Result) float64 {
	if value.Type != gjson.Number {
		return math.NaN()
	}
	return value.Num
}

// numeral also takes a number that is written as a string.
func numeral(value gjson.Result) float64 {
	if n, err := strconv.ParseFloat(strings.TrimSpace(value.Str), 64); err == nil && !math.IsInf(n, 0) {
		return n
	}
	return number(value)
}

// percentOf takes the stricter of two counts, either of which may be NaN: what is used, and what remains.
func percentOf(limit, used, remaining float64) float64 {
	if math.IsNaN(used) || limit-remaining > used {
		used = limit - remaining
	}
	if limit <= 0 {
		return math.NaN()
	}
	return 100 * used / limit
}

// refusedIf marks a window that the vendor calls used up, whatever its figure.
func (w UsageWindow) refusedIf(refused bool) UsageWindow {
	if refused && !w.Exhausted() {
		w.Refused, w.Unknown = true, false
	}
	return w
}

// allowedIf marks a window that the vendor calls usable, although its figure is full.
func (w UsageWindow) allowedIf(allowed bool) UsageWindow {
	w.Allowed = allowed && w.Percent >= 100
	return w
}

// literal lets a header's value be read like a reply's.
func literal(value string) gjson.Result { return gjson.Result{Type: gjson.String, Str: value} }

// lengthLabel names a window by its length, which is all that some vendors tell of it.
func lengthLabel(seconds float64) string {
	switch hours := math.Round(seconds / 3600); {
	case math.IsNaN(seconds) || seconds < 60 || seconds > resettime.Horizon.Seconds():
		return "usage"
	case seconds < 3570:
		return fmt.Sprintf("%.0f-minute", seconds/60)
	case hours == 24:
		return "daily"
	case hours == 7*24:
		return "weekly"
	case hours >= 48:
		return fmt.Sprintf("%.0f-day", hours/24)
	default:
		return fmt.Sprintf("%.0f-hour", hours)
	}
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// addStricter adds w. If its label is there already, the stricter of the two windows stays.
func addStricter(windows []UsageWindow, w UsageWindow) []UsageWindow {
	i := slices.IndexFunc(windows, func(old UsageWindow) bool { return old.Label == w.Label && old.Scope == w.Scope })
	if i < 0 {
		return append(windows, w)
	}
	kept, other := windows[i], w
	if w.isStricterThan(kept) {
		kept, other = other, kept
	}
	if kept.ResetAt.IsZero() || other.Exhausted() {
		kept.ResetAt = latest(kept.ResetAt, other.ResetAt)
	}
	windows[i] = kept
	return windows
}

func (w UsageWindow) isStricterThan(other UsageWindow) bool {
	if w.Exhausted() != other.Exhausted() {
		return w.Exhausted()
	}
	return !w.Unknown && (other.Unknown || w.Percent > other.Percent)
}
