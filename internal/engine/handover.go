package engine

import (
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/lease"
)

// A person has opened a session that `pi-valet resume` is running. That command sees their lease and stops.
// Their host loaded the file before it did, so it must write nothing until it has loaded it again.

const (
	heldInput    = "`pi-valet resume` is handing this session over. Send that again in a moment."
	handoverPoll = 100 * time.Millisecond
	// longestHandover limits the wait for `pi-valet resume` to stop, and longestReload the wait for the host to reload.
	longestHandover = 30 * time.Second
	longestReload   = 15 * time.Second
)

// handover holds a session's input back until its host has read the file again.
type handover struct {
	// pollsLeft counts down, so that setting the clock cannot stretch the hold.
	pollsLeft int
	reloading bool
}

func isHeadless(h lease.Holder) bool { return h.Headless }

// needsHandover reports whether the command has the session, or the host has missed work. It reloads once at most.
func (s *session) needsHandover(earlier []lease.Holder) bool {
	return (slices.ContainsFunc(earlier, isHeadless) || s.opened.Behind) && s.reloaded != s.opened.SessionID
}

// refuseInPrintMode takes no lease, so the command goes on. Print mode has nobody to take over.
func (s *session) refuseInPrintMode() bool {
	holders, _ := s.leases.Holders(s.opened.SessionID)
	if s.opened.Mode.HasUI() || !slices.ContainsFunc(holders, isHeadless) {
		return false
	}
	s.send(protocol.HoldInput{Text: "[pi-valet] `pi-valet resume` is running this session, so the prompt was not sent. Wait for it, or open the session to take over."})
	return true
}

func (s *session) awaitHandover() {
	s.send(protocol.HoldInput{Text: heldInput})
	s.send(protocol.Footer{Text: "taking over from pi-valet resume…"})
	s.handover = &handover{pollsLeft: int(longestHandover / handoverPoll)}
}

func (s *session) pollHandover() {
	h := s.handover
	h.pollsLeft--
	switch stillRuns := slices.ContainsFunc(s.acquireLease(), isHeadless); {
	case h.pollsLeft > 0 && (stillRuns || h.reloading):
	case h.reloading || s.opened.Lacks(protocol.ReloadSession):
		s.handover = nil
		s.send(protocol.HoldInput{})
		s.send(protocol.Footer{})
		s.send(protocol.Warning("Another process has worked in this session, and the host did not read it again. Open it again before you type, or that work will be hidden."))
	default:
		notice := "Took this session over from `pi-valet resume`. Its finished work is here; a step in progress was aborted."
		if stillRuns {
			notice = "`pi-valet resume` has not let go of this session, and may still write to it. End that command before you type; `pi-valet doctor` names a lease that is stuck."
		}
		// The reload opens the session anew.
		h.reloading, h.pollsLeft, s.reloaded = true, int(longestReload/handoverPoll), s.opened.SessionID
		s.send(protocol.Reload{Notice: notice})
	}
}
