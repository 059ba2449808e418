package engine

import (
	"os"
	"time"

	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/lease"
	"github.com/pi-valet/pi-valet/internal/ledger"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/quota"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/saved"
)

const obstructed = "After that, this host can no longer retry the stopped turn. When the quota is back, send a message to go on."

// lastFailure is nil unless the branch ends on a failed turn.
func (s *session) lastFailure() *recovery.Failure {
	if failure, failed := s.mirror.Failure(protocol.Settled{}, s.guards(s.opened.Guards)); failed {
		return &failure
	}
	return nil
}

func (s *session) recoverySession() recovery.Session {
	member := ledger.Member{Session: s.opened.SessionID, PID: os.Getpid()}
	session := recovery.Session{Member: member, CanRetry: s.opened.CanRetry, Unsaved: !s.opened.Stored}
	if !s.opened.Mode.HasUI() {
		session.Setting = recovery.InPrintMode
	}
	if s.opened.Forked {
		session.ForkedAt = s.opened.CreatedAt
	}
	return session
}

// exhausted goes by the session's own last turn. A plan's windows are shared by its models, or may well be.
func (s *session) exhausted(model protocol.Model) bool {
	failure := s.lastFailure()
	if failure == nil || failure.Kind != quota.Window || failure.Model.Provider != model.Provider {
		return false
	}
	return s.waiter.Waiting() || failure.ResetAt.IsZero() || failure.ResetAt.After(time.Now())
}

func (s *session) recover(event any) {
	if s.noRecovery != "" {
		return
	}
	if _, leaving := event.(recovery.Closed); !leaving && s.waiter.Waiting() && s.leases.LeftAt(lease.RanElsewhere, s.opened.SessionID).After(s.currentAt) {
		s.step(recovery.Superseded{})
	}
	if failed, ok := event.(recovery.Failed); ok {
		failed.Shared = len(s.earlierHolders()) > 0
		event = failed
	}
	s.step(event)
}

func (s *session) step(event any) {
	for _, effect := range s.waiter.Handle(event) {
		s.perform(effect, quotaTag)
	}
	s.sidebar.renew()
}

// guards adds the command line's part to what the host has reported.
func (s *session) guards(live protocol.Guards) *saved.Guards {
	return saved.GuardsOf(s.mirror.Using.Model, live, host.ParseArgs(host.Kind(s.hello.Host), s.hello.Args, s.hello.LaunchDir))
}
