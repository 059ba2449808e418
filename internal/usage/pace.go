package usage

import (
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/usage/ledger"
)

const (
	week = 7 * 24 * time.Hour
	// shortestPace is how much of a week must have passed. One busy hour says nothing of the rest.
	shortestPace = 12 * time.Hour
)

// weeklyPace says where a weekly window ends up if it is used as fast as it has been since it began, or is empty.
func weeklyPace(r ledger.Reading, now time.Time) string {
	passed := week - r.ResetAt.Sub(r.At)
	if !strings.HasPrefix(r.Label, "weekly") || r.Unknown || r.Percent < 1 || used(r.UsageWindow) >= 100 || !r.ResetAt.After(now) || passed < shortestPace {
		return ""
	}
	const pace = "at this pace it "
	switch end := r.At.Add(time.Duration(float64(passed) * (100 - r.Percent) / r.Percent)).In(now.Location()); {
	case !end.Before(r.ResetAt):
		return pace + "lasts until the reset"
	case end.Before(now):
		return pace + "has run out since"
	case end.YearDay() == now.YearDay():
		return pace + "runs out today"
	case end.Weekday() == now.Weekday():
		return pace + "runs out next " + end.Weekday().String()
	default:
		return pace + "runs out on " + end.Weekday().String()
	}
}
