package engine

import (
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/lease"
	"github.com/pi-valet/pi-valet/internal/protocol"
)

// A person has opened a session that `pi-valet resume` is running. That command sees their lease and stops.
// Their host loaded the file before it did, so it must write nothing until it has loaded it again.

const (
	heldInput    = "`pi-valet resume` is handing this session over. Send that again in a moment."
	handoverPoll = 100 * time.Millisecond
	// longestLoad bounds the time from a host's reading a file to its lease.
	longestLoad = 30 * time.Second
)

func isHeadless(h lease.Holder) bool { return h.Headless }

// mayBeBehind reports whether the command has the session or had it while the host was loading it.
func (s *session) mayBeBehind(earlier []lease.Holder) bool {
	if slices.ContainsFunc(earlier, isHeadless) {
		return true
	}
	changedAt := s.leases.LeftAt(lease.RanHeadless, s.opened.SessionID)
	return !s.opened.Restarted && time.Since(changedAt) < longestLoad && changedAt.After(s.hello.StartedAt) && changedAt.After(s.reloadedAt)
}

// refuseInPrintMode takes no lease, so the command goes on. Print mode has nobody to take over.
func (s *session) refuseInPrintMode() bool {
	holders, _ := s.leases.Holders(s.opened.SessionID)
	if s.opened.Mode.HasUI() || !slices.ContainsFunc(holders, isHeadless) {
		return false
	}
	s.send(protocol.Hold{Text: "[pi-valet] `pi-valet resume` is running this session, so the prompt was not sent. Wait for it, or open the session to take over."})
	return true
}

func (s *session) awaitHandover() {
	s.send(protocol.Hold{Text: heldInput})
	s.send(protocol.Footer{Text: "taking over from pi-valet resume…"})
	s.handoverAt = time.Now().Add(handoverPoll)
}

func (s *session) pollHandover() {
	if slices.ContainsFunc(s.earlierHolders(), isHeadless) {
		s.handoverAt = time.Now().Add(handoverPoll)
		return
	}
	// The reload opens the session anew. Should it fail, it is asked for again.
	s.reloadedAt, s.handoverAt = time.Now(), time.Now().Add(5*time.Second)
	s.send(protocol.Reload{Notice: "Took this session over from `pi-valet resume`. Its finished work is here; a step in progress was aborted."})
}
