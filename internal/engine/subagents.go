package engine

import (
	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/usage/failure"
)

// endIfParentIsGone keeps a subagent from going on when nobody would take its result.
func (s *session) endIfParentIsGone() {
	if s.opened.Parent != nil && s.waiter.InEpisode() && !s.parentIsThere() {
		s.performForWait(s.waiter.Handle(recovery.Closed{}))
	}
}

// parentIsThere reports whether the parent's host runs, and has not left that session. OMP ends its subagents itself when it does.
func (s *session) parentIsThere() bool {
	parent := s.opened.Parent
	if !(proc.Process{PID: parent.PID, Lock: parent.Lock}).Alive() {
		return false
	}
	if !parent.Stored || host.Kind(s.hello.Host) == host.OMP {
		return true
	}
	holders, err := s.leases.Holders(parent.SessionID)
	return err != nil || len(holders) > 0
}

func (s *session) failedInWorker(failed protocol.FailedModel) {
	settings := s.quotaSettings()
	cause := failure.Read(failure.Failure{Provider: failed.Model.Provider, Text: failed.Error, At: failed.At})
	if cause.Kind == failure.Window && settings.Enabled && settings.HoldHours > 0 {
		s.warnOnce("A subagent has failed on a usage limit in one of OMP's worker threads, where it cannot wait. " +
			"`omp config set task.workerThreads 0` has every subagent wait.")
	}
}
