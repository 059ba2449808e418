// Package clock works with wall-clock instants, which unlike timers keep running while a laptop sleeps.
package clock

import (
	"slices"
	"time"
)

// Alarm fires at a wall-clock time, or in a minute if that is sooner: timers stop while a laptop sleeps.
// For the zero time it never fires.
func Alarm(at time.Time) <-chan time.Time {
	if at.IsZero() {
		return nil
	}
	return time.After(min(time.Until(at.Round(0)), time.Minute))
}

// Latest returns the last of some times.
func Latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// Earliest returns the first of the times that are set, or zero if none is.
func Earliest(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}

// Rewind moves the times that are set back, after the clock was set back by as much.
func Rewind(by time.Duration, times ...*time.Time) {
	for _, t := range times {
		if !t.IsZero() {
			*t = t.Add(-by)
		}
	}
}

// Backoff is the delay after the nth failure in a row, from 1. It doubles from first up to limit.
func Backoff(first, limit time.Duration, n int) time.Duration {
	return min(limit, first<<min(max(n-1, 0), 10))
}
