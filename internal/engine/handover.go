package engine

import (
	"slices"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/session/lease"
)

func isHeadless(h lease.Holder) bool { return h.Headless }

// needsHandover reports whether `pi-valet resume` has the session, or the host has missed work. It reloads once at most.
func (s *session) needsHandover(earlier []lease.Holder) bool {
	return (slices.ContainsFunc(earlier, isHeadless) || s.opened.Behind) && s.reloaded != s.opened.SessionID
}

// refuseInPrintMode takes no lease, so the command goes on. Print mode has nobody to take over.
func (s *session) refuseInPrintMode() bool {
	holders, _ := s.leases.Holders(s.opened.SessionID)
	if s.opened.Mode.HasUI() || !slices.ContainsFunc(holders, isHeadless) {
		return false
	}
	s.send(protocol.BlockInput{Text: "[pi-valet] `pi-valet resume` is running this session, so the prompt was not sent. Wait for it, or open the session to take over."})
	return true
}

func (s *session) awaitHandover() {
	var effects []protocol.Effect
	s.handover, effects = recovery.StartHandover(!s.opened.Lacks(protocol.ReloadSession))
	s.send(effects...)
}

func (s *session) pollHandover() {
	effects, failed := s.handover.Poll(slices.ContainsFunc(s.acquireLease(), isHeadless))
	if s.handover.Reloading {
		s.reloaded = s.opened.SessionID
	}
	if s.send(effects...); failed {
		s.handover = nil
	}
}
