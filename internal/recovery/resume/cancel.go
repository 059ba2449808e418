package resume

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/rename"
)

// cancelTimeout is several of a waiter's glances.
const cancelTimeout = 10 * time.Second

// ErrNotWaiting means that there is no wait to cancel.
var ErrNotWaiting = errors.New("no turn of it is waiting for a quota")

// Cancel ends a session's wait, and those of its subagents. A process that waits writes the cancellation itself.
// A resumed turn that is running goes on, but starts no new wait.
func Cancel(ctx context.Context, s index.Session) error {
	entries := unfinished(s.ID)
	// The parent must know before its subagent's failure sends it into the same limit.
	slices.SortFunc(entries, func(a, b waitlist.Entry) int { return strings.Compare(a.Parent, b.Parent) })
	for _, entry := range entries {
		if err := entry.RequestCancel(); err != nil {
			return err
		}
	}
	for deadline := time.Now().Add(cancelTimeout); slices.ContainsFunc(unfinished(s.ID), waitlist.Entry.IsWaiting); {
		if time.Now().After(deadline) {
			return errors.New("the process that waits does not answer; if it is suspended, it cancels the wait when it goes on")
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(leasePoll):
		}
	}
	switch {
	case len(entries) > 0:
		return nil
	case !s.Waiting(time.Now()):
		return ErrNotWaiting
	case s.OpenNow():
		return errors.New("it is open in a host that cannot be asked; type /quota-resume cancel there")
	}
	return cancelClosed(s)
}

// IsRunning reports whether a session's resumed turn is running.
func IsRunning(sessionID string) bool {
	return slices.ContainsFunc(unfinished(sessionID), func(e waitlist.Entry) bool { return e.Stage == recovery.Running })
}

// unfinished returns the waits and the resumed turns of a session and its subagents.
func unfinished(sessionID string) []waitlist.Entry {
	return slices.DeleteFunc(waitlist.Read(time.Now()), func(e waitlist.Entry) bool {
		return (e.Session != sessionID && e.Parent != sessionID) || e.Stage == recovery.Over
	})
}

func cancelClosed(s index.Session) error {
	turn, err := readStopped(s.Path)
	if err != nil {
		return err
	}
	wait := record.Wait{FailureID: turn.ID}
	if turn.Saved != nil {
		wait = *turn.Saved
	}
	wait.V, wait.SessionID, wait.Ended = record.Version, s.ID, string(recovery.Cancelled)
	if err := rename.AppendWait(s, wait); err != nil {
		return err
	}
	outlook := recovery.Outlook{Stage: recovery.Over, Ended: recovery.Cancelled, FailureID: turn.ID, EndedAt: time.Now()}
	return waitlist.Entry{Session: s.ID, Process: proc.Self(), Outlook: outlook}.Save()
}
