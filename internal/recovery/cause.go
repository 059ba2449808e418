package recovery

import (
	"cmp"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/usage/failure"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

// Vendors word some used-up windows as a matter of money. So before such an error is believed, usage is checked.

// isDoubtful reports whether a failure is news, and speaks of money: itself, or in the host's chain before it.
func (m *Machine) isDoubtful(f Failed) bool {
	e, a := m.episode, m.episode.attempt()
	isNew := e == nil || (f.ID != e.failure.ID && !isIn[*checkingCause](e) && (a == nil || !a.cancelled))
	if f.Reopened {
		// The session may have been closed before its check was in.
		isNew = f.Saved == nil && !f.Busy && !record.Stale(f.At, time.Time{}, m.Now)
	}
	return isNew && (f.Kind.Incurable() || len(f.leftOverMoney) > 0) && !f.Stopped && m.Config.Enabled
}

// doubt puts a failure aside until usage has been checked.
func (m *Machine) doubt(f Failed) {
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
	for len(f.leftOverMoney) > 0 {
		left := f.leftOverMoney[0]
		verdict, _, done := m.verdictOn(left.Model, s)
		if !done {
			return
		}
		if isFullWindow(verdict) {
			// The user's own model has to stay first.
			f.Chain = slices.Insert(f.Chain, min(left.place, len(f.Chain)), record.OtherModel{Model: left.Model, ResetAt: verdict.ResetAt, InChain: true})
		}
		f.leftOverMoney, s.model = f.leftOverMoney[1:], protocol.Model{}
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
	m.believe(s)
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

// believe goes on with the failure as the checks have left it.
func (m *Machine) believe(s *checkingCause) {
	if m.episode.state = s.before; s.before == nil {
		m.episode = nil
	}
	m.takeFailure(s.failed)
	if e := m.episode; isIn[*awaitingLogin](e) {
		// The check serves the wait too. That wait ends if the user has selected another model meanwhile.
		e.reset.exhaustedAt, e.model = s.since, cmp.Or(e.model, s.model)
	}
}

// asWindow has a throttle waited for if it says when to come back, since the host has given up on it.
func asWindow(f Failed) Failed {
	if f.Kind == failure.Throttle && !f.RetryAt.IsZero() && !f.Reopened {
		f.Kind, f.ResetAt = failure.Window, f.RetryAt
	}
	return f
}

// briefLimit is the longest that a limit which usage does not show is waited for before the turn is tried.
const briefLimit = 15 * time.Minute

// awaitsUnseenLimit reports whether the error states a reset soon, for a limit that no check has shown.
func (m *Machine) awaitsUnseenLimit() bool {
	r := m.episode.reset
	return r.window == "" && r.fromUsage.IsZero() && m.Config.WithSlack(r.fromError).After(m.Now) && r.fromError.Sub(r.refusedAt) <= briefLimit
}
