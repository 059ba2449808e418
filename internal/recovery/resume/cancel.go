package resume

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/disk"
	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/lease"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/rename"
)

const (
	// cancelTimeout lets a waiting process look for the request several times.
	cancelTimeout = 10 * time.Second
	// hostStopTimeout leaves a waiter time to stop a host that is still starting, which is not killed before it has to be.
	hostStopTimeout = 45 * time.Second
)

// ErrNotWaiting means that there is no wait to cancel.
var ErrNotWaiting = errors.New("no turn of it is waiting for a quota")

// Cancellation is how the cancelling of one session's waits has gone.
type Cancellation struct {
	index.Session
	// Err is nil only if the session's file no longer says that it waits, and nothing else will run its turn.
	Err error
	// StillRuns means that its resumed turn goes on, though it will start no new wait.
	StillRuns bool
	asked     []waitlist.Entry
}

// Cancel ends the waits of some sessions and their subagents. It writes to a closed session itself, one at a time,
// and asks a process that has the session open to do so.
func Cancel(ctx context.Context, sessions []index.Session) []*Cancellation {
	list := waitlist.Load(nil, time.Now())
	var all, pending []*Cancellation
	for _, s := range sessions {
		c := &Cancellation{Session: s, Err: ctx.Err()}
		if all = append(all, c); !s.Waiting(time.Now()) && len(list.Active(s)) == 0 {
			c.Err = ErrNotWaiting
		} else if c.Err == nil && !c.try(list) {
			pending = append(pending, c)
		}
	}
	for since := time.Now(); len(pending) > 0 && ctx.Err() == nil; {
		time.Sleep(leasePoll)
		list = waitlist.Load(nil, time.Now())
		pending = slices.DeleteFunc(pending, func(c *Cancellation) bool { return c.try(list) || time.Since(since) > c.patience() })
	}
	return all
}

func (c *Cancellation) patience() time.Duration {
	if holders, _ := lease.Open().Holders(c.ID); slices.ContainsFunc(holders, func(h lease.Holder) bool { return h.Headless }) {
		return hostStopTimeout
	}
	return cancelTimeout
}

// try sets Err as things stand, and reports whether there is nothing more to wait for.
func (c *Cancellation) try(list waitlist.List) (done bool) {
	active := list.Active(c.Session)
	c.StillRuns = slices.ContainsFunc(active, func(e waitlist.Entry) bool { return e.Stage == recovery.Running })
	c.Err = c.record(active)
	// The parent comes first: it must know before its subagent's failure sends it into the same limit.
	for _, e := range active {
		if !slices.ContainsFunc(c.asked, func(a waitlist.Entry) bool {
			return a.Session == e.Session && a.Process == e.Process && a.FailureID == e.FailureID
		}) {
			if err := e.RequestCancel(); err != nil && (c.Err != nil || !c.speaksFor(e)) {
				c.Err = fmt.Errorf("the process that waits cannot be told, and may still run the turn: %w", err)
				return true
			}
			c.asked = append(c.asked, e)
		}
		if e.IsWaiting() && !c.speaksFor(e) {
			c.Err = cmp.Or(c.Err, errNoAnswer)
		}
	}
	return !errors.Is(c.Err, errNoAnswer) && (c.Err != nil || !slices.ContainsFunc(active, waitlist.Entry.IsWaiting))
}

var errNoAnswer = errors.New("the process that waits has not recorded the cancellation, so the wait may stand; if it is suspended, let it go on, or end it and cancel again")

// speaksFor reports whether the session's file has ended a process's wait, which that process reads before any retry.
func (c *Cancellation) speaksFor(e waitlist.Entry) bool {
	return e.IsWaiting() && e.Parent == "" && c.Wait != nil && c.Wait.Ended != "" && c.Wait.FailureID == e.FailureID
}

// record sees that the session's file does not say that it waits.
func (c *Cancellation) record(active []waitlist.Entry) error {
	if info, err := os.Stat(c.Path); err == nil && info.Size() != c.Size {
		now, err := index.Resolve(c.Path)
		if err != nil {
			return err
		}
		now.Copies = c.Copies
		c.Session = now
	}
	if !c.Waiting(time.Now()) {
		return nil
	}
	if err := disk.CheckAppend(c.Path); err != nil {
		return fmt.Errorf("the cancellation cannot be saved, so the wait stands: %w", err)
	}
	// A process leaves the list just before its host writes the record.
	isAsked := len(active)+len(c.asked) > 0
	if isAsked && c.OpenNow() {
		return errNoAnswer
	}
	turn, err := readStopped(c.Path)
	if err != nil {
		return err
	}
	wait := *cmp.Or(turn.Saved, &record.Wait{FailureID: turn.ID})
	wait.V, wait.SessionID, wait.Ended = record.Version, c.ID, string(recovery.Cancelled)
	switch err := rename.AppendWait(c.Session, wait); {
	case errors.Is(err, rename.SkipOpen) && isAsked:
		return errNoAnswer
	case errors.Is(err, rename.SkipOpen):
		return errors.New("it is open in a host that cannot be asked; type /quota-resume cancel there")
	case err != nil:
		return fmt.Errorf("the cancellation cannot be saved, so the wait stands: %w", err)
	}
	c.Wait = &wait
	entry := waitlist.Entry{Session: c.ID, File: c.Path, Process: proc.Self()}
	if len(active) > 0 {
		entry.Log = active[0].Log
	}
	// This is only for `pi-valet status`.
	entry.Outlook = recovery.Outlook{Stage: recovery.Over, Ended: recovery.Cancelled, FailureID: turn.ID, EndedAt: time.Now()}
	_ = entry.Save()
	return nil
}
