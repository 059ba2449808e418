// Package status works out, from the session files, the list of waits and the shared ledger, who waits and what usage was last seen.
package status

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
)

// Wait is a session that is stopped on a quota.
type Wait struct {
	index.Session
	// ResumeAt allows for slack, delays and quiet hours. It is zero if no reset is known.
	ResumeAt time.Time
	// Watched means that a running process will resume it.
	Watched bool
	// Listed is what the last process that dealt with the wait has said of it, if anything.
	Listed waitlist.Entry
}

// Waiting returns the sessions whose waits stand, earliest failure first.
func Waiting(sessions []index.Session, shared ledger.Ledger, now time.Time) []Wait {
	waiters := map[string]ledger.Waiter{}
	for _, account := range shared {
		for _, waiter := range account.Waiters {
			waiters[waiter.Session] = waiter
		}
	}
	listed := latestEntries(waitlist.Read(now))
	var waits []Wait
	for _, s := range sessions {
		waiter, watched := waiters[s.ID]
		entry := listed[s.ID]
		isLive := entry.IsWaiting()
		if entry.Stage == recovery.Running || (!watched && !isLive && !s.Waiting(now)) {
			continue
		}
		settings, _ := config.LoadQuota(s.AgentDir)
		at := cmp.Or(waiter.ResetAt, settings.WithSlack(s.ResetAt))
		if !at.IsZero() {
			at = settings.QuietUntil(slices.MaxFunc([]time.Time{at, waiter.NotBefore}, time.Time.Compare).In(now.Location()))
		}
		// Release 0.1.0 is only in the ledger.
		wait := Wait{Session: s, ResumeAt: at, Watched: watched && !waiter.Skipped, Listed: entry}
		if isLive {
			wait.ResumeAt, wait.Watched = cmp.Or(entry.ResumeAt, at), entry.Stage == recovery.WillResume
		}
		waits = append(waits, wait)
	}
	slices.SortStableFunc(waits, func(a, b Wait) int { return a.FailedAt.Compare(b.FailedAt) })
	return waits
}

// WithUnsaved adds a stand-in for each session that waits, or whose subagent does, and that has no file.
func WithUnsaved(sessions []index.Session, now time.Time) []index.Session {
	for _, entry := range waitlist.Read(now) {
		id := cmp.Or(entry.Parent, entry.Session)
		if entry.IsWaiting() && !slices.ContainsFunc(sessions, func(s index.Session) bool { return s.ID == id }) {
			sessions = append(sessions, index.Session{ID: id, Name: fmt.Sprintf("(not saved) process %d", entry.Process.PID), Open: true})
		}
	}
	return sessions
}

// latestEntries maps each session to the entry that speaks for it: a live one, or else the last to end.
func latestEntries(entries []waitlist.Entry) map[string]waitlist.Entry {
	latest := map[string]waitlist.Entry{}
	for _, entry := range entries {
		latest[entry.Session] = entry
	}
	return latest
}
