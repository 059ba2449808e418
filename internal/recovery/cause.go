package recovery

import (
	"cmp"
	"slices"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/usage/failure"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

// Vendors word some used-up windows as a matter of money. So before such an error is believed, usage is checked.

// needsCauseCheck reports whether a failure is news, and speaks of money: itself, or in the host's chain before it.
func (m *Machine) needsCauseCheck(f Failed) bool {
	e, a := m.episode, m.episode.attempt()
	isNew := e == nil || (f.ID != e.failure.ID && !isIn[*checkingCause](e) && (a == nil || !a.cancelled))
	// A window that is full at a reopening says nothing of the error, and no record tells what the turn was allowed.
	return isNew && (f.Kind.Incurable() || len(f.chainMoneyErrors) > 0) && !f.Reopened && !f.Stopped && m.Config.Enabled
}

// startCauseCheck puts a failure aside until usage has been checked.
func (m *Machine) startCauseCheck(f Failed) {
	s := &checkingCause{failed: f, since: m.Now}
	if m.episode == nil {
		m.episode = &episode{failure: f.Failure}
	} else {
		s.before = m.episode.state
	}
	m.episode.state = s
}

func (m *Machine) checkCause(s *checkingCause) {
	f := &s.failed
	for len(f.chainMoneyErrors) > 0 {
		left := f.chainMoneyErrors[0]
		verdict, _, done := m.verdictOn(left.Model, s)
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
		verdict, unreadable, done := m.verdictOn(protocol.Model{}, s)
		if !done {
			return
		}
		if f.usageUnreadable = unreadable; isFullWindow(verdict) {
			f.Kind, f.ResetAt = failure.Window, verdict.ResetAt
		}
	}
	m.finishCauseCheck(s)
}

func isFullWindow(v plans.Verdict) bool { return v.State == plans.Blocked && v.Cap == "" }

// verdictOn has a model's usage checked, and is done once that has told all that it can. The zero model is the selected one.
func (m *Machine) verdictOn(model protocol.Model, s *checkingCause) (verdict plans.Verdict, unreadable, done bool) {
	if s.model == (protocol.Model{}) {
		if isWatched := m.watch(model); !m.usage.FreshLogin() || !isWatched {
			return verdict, true, m.usage.BackingOff()
		}
		s.model = m.usage.Login().Model
	}
	if !m.usage.CanCheck() {
		return verdict, false, true
	}
	a := m.usage.Account()
	switch known := a.Verdict(m.usage.Login().Physical().ID); {
	case isFullWindow(known) && known.ResetAt.After(m.Now), !a.UsageAt.Before(s.since):
		return known, known.State == plans.Unknown, true
	case m.usage.BackingOff(), !a.CheckedAt.Before(s.since):
		return verdict, true, true
	}
	m.usage.Check()
	return verdict, false, false
}

// finishCauseCheck goes on with the failure as the checks have left it.
func (m *Machine) finishCauseCheck(s *checkingCause) {
	if m.episode.state = s.before; s.before == nil {
		m.episode = nil
	}
	m.takeFailure(s.failed)
	if e := m.episode; isIn[*awaitingLogin](e) {
		// The check serves the wait too. That wait ends if the user has selected another model meanwhile.
		e.reset.exhaustedAt, e.model = s.since, cmp.Or(e.model, s.model)
	}
}
