package engine

import (
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/mirror"
	"github.com/pi-valet/pi-valet/internal/session/record"
)

// reopenWait picks up the wait of a session that was opened on a stopped turn.
func (s *session) reopenWait(reloaded *recovery.LeftWait) {
	switch failure := s.waiter.LastFailure(); {
	case failure == nil:
	case s.noRecovery != "" && record.Newer(s.mirror.Records, record.WaitType):
		s.warnOnce(s.noRecovery)
	case s.opened.NewerWork && s.reloaded == s.opened.SessionID:
		// The reload ends by moving to that work.
	case s.opened.NewerWork:
		// OMP appends to a session as it exits, so a window that was left open can hide what was done in another.
		if wait := failure.Saved; wait != nil && (wait.Ended == "" || recovery.Reason(wait.Ended) == recovery.Succeeded) {
			s.send(protocol.ShowNewestWork{Notice: "This turn was finished in another process. Its work is shown, and it will not run again."})
		}
	case failure.Waitable() && s.isSubagents(failure.Saved):
		s.warnOnce("An agent had started this turn, and may have redone its work, so it will not resume by itself. /quota-resume now retries it.")
	default:
		s.recover(recovery.Failed{
			Failure: *failure, Reopened: true, Reloaded: s.opened.Restarted || reloaded != nil, InBackground: reloaded != nil && reloaded.InBackground,
			Busy: s.opened.Busy, Shared: len(s.acquireLease()) > 0,
		})
	}
}

// isSubagents reports whether an agent had started a stopped turn. One that stopped in a host with a UI is the user's.
func (s *session) isSubagents(wait *record.Wait) bool {
	if wait != nil && (wait.Subagent || len(wait.StartedBy) == 0) {
		return wait.Subagent
	}
	if !s.opened.Stored {
		return false
	}
	stored, err := index.Resolve(s.opened.File)
	return err == nil && stored.Subagent
}

// takeUpPrompts sees to queued prompts that no wait has claimed, unless they are another process's.
func (s *session) takeUpPrompts() {
	queued := s.opened.Queued
	if queued.Count == 0 || s.waiter.InEpisode() {
		return
	}
	if s.waiter.Queued = 0; len(s.acquireLease()) > 0 || s.opened.NewerWork || (queued.Returned && s.opened.Restarted) {
		return
	}
	s.waiter.Queued = queued.Count
	s.recover(recovery.PromptsFound{BehindRun: queued.Kept})
	if queued.Kept && !s.opened.Busy {
		s.recover(s.waiter.EventFor(protocol.Settled{}, mirror.News{}))
	}
}
