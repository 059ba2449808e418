package recovery

import (
	"cmp"
	"slices"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/usage/failure"
)

// checkingCause means that an error speaks of money, itself or in the host's chain before it. Vendors word some
// used-up windows so, and usage is therefore checked before the failure is taken up.
type checkingCause struct {
	failed Failed
	last   attempt
	usageCheck
}

func (*checkingCause) step(m *Machine, event Event) {
	switch event.(type) {
	case ModelChanged, protocol.Identified:
		// The wait that follows the check ends if the user has selected another model meanwhile.
	default:
		m.stepWhileStopped(event)
	}
}

func (s *checkingCause) advance(m *Machine) {
	f, since := &s.failed, m.episode.enteredAt
	for len(f.chainMoneyErrors) > 0 {
		left := f.chainMoneyErrors[0]
		verdict, _, done := s.verdictOn(m, left.Model)
		if !done {
			return
		}
		if isFullWindow(verdict) {
			// The user's own model has to stay first.
			f.Chain = slices.Insert(f.Chain, min(left.place, len(f.Chain)), record.OtherModel{Model: left.Model, ResetAt: verdict.ResetAt, InChain: true})
		}
		f.chainMoneyErrors, s.model = f.chainMoneyErrors[1:], protocol.Model{}
	}
	if f.Kind.Incurable() {
		verdict, unreadable, done := s.verdictOn(m, protocol.Model{})
		if !done {
			return
		}
		if f.usageUnreadable = unreadable; isFullWindow(verdict) {
			f.Kind, f.ResetAt = failure.Window, verdict.ResetAt
		}
	}
	m.takeFailure(*f, s.last)
	if _, waits := m.state.(awaitingLogin); waits {
		// The check serves the wait too.
		m.episode.reset.exhaustedAt, m.episode.model = since, cmp.Or(m.episode.model, s.model)
	}
}
