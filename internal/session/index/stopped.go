package index

import (
	"cmp"
	"time"

	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
	"github.com/pi-valet/pi-valet/internal/usage/failure"
)

// Waiting reports whether the session's turn resumes if it is open, or is opened now.
// A subagent's does not: its parent has had the failure, and may have redone the work.
func (s Session) Waiting(now time.Time) bool {
	return s.State == Quota && !s.CarriedOn && !s.IsSubagentsTurn() && (s.Wait == nil || s.hasOwnWait()) && !record.Stale(s.FailedAt, s.ResetAt, now)
}

func (s Session) hasOwnWait() bool {
	return s.Wait != nil && s.Wait.Ended == "" && s.Wait.SessionID == s.ID
}

// readStop fills in why and when the last turn stopped, if it did.
func (s *Session) readStop(o *transcript.Outline) {
	s.LastStepAt = o.LastTurn.LastStep().Time
	last, failed := record.StoppedStep(o.LastTurn, o.Customs)
	if !failed {
		return
	}
	if s.FailedAt = last.Time; s.FailedAt.IsZero() {
		s.FailedAt = s.UpdatedAt
	}
	cause := failure.Read(failure.Failure{Provider: last.Provider, Text: last.Error, At: s.FailedAt.Local()})
	s.ResetAt = cause.ResetAt
	if wait, ok := record.WaitFor(o.Customs, last.ID); ok {
		s.Wait = &wait
		if isDir(wait.AgentDir) {
			s.AgentDir = wait.AgentDir
		}
		s.ResetAt = cmp.Or(wait.FirstReset(), s.ResetAt)
	}
	// The engine also saw the response's headers, which the file lacks.
	if cause.Kind == failure.Window || s.hasOwnWait() {
		s.State = Quota
	}
	s.CarriedOn = o.NewestStepID != last.ID
	if s.CarriedOn && s.Wait != nil && s.Wait.Ended == record.Succeeded {
		// Another window's exit has hidden the finished turn. Opening the session shows it again.
		s.State, s.ResetAt = transcript.Done, time.Time{}
	}
}
