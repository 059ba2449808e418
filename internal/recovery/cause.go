package recovery

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/usage/failure"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

// Vendors word some used-up windows as a matter of money. So before such an error is believed, usage is checked.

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

// isDoubtful reports whether a failure is news, and would be called one that no wait cures.
func (m *Machine) isDoubtful(f Failed) bool {
	e, a := m.episode, m.episode.attempt()
	isNew := e == nil || (f.ID != e.failure.ID && !isIn[*checkingCause](e) && (a == nil || !a.cancelled))
	return isNew && f.Kind.Incurable() && !f.Reopened && !f.Stopped && m.Config.Enabled
}

func (m *Machine) checkCause(s *checkingCause) {
	s.knowsLogin = s.knowsLogin || m.freshLogin()
	switch {
	case m.usage.BackingOff():
		m.believe(s, plans.Verdict{}, true)
	case !s.knowsLogin:
	case !m.usage.CanCheck():
		m.believe(s, plans.Verdict{}, false)
	case m.usage.Account().CheckedAt.Before(s.since):
		m.usage.Check()
	case m.usage.Account().UsageAt.Before(s.since):
		m.believe(s, plans.Verdict{}, true)
	default:
		verdict := m.usage.Account().Verdict(m.usage.Login().Physical().ID)
		m.believe(s, verdict, verdict.State == plans.Unknown)
	}
}

// believe goes on with the failure, as a window if usage shows one that is full.
func (m *Machine) believe(s *checkingCause, verdict plans.Verdict, unreadable bool) {
	f := s.failed
	f.usageUnreadable = unreadable
	if verdict.State == plans.Blocked && verdict.Cap == "" {
		f.Kind, f.ResetAt = failure.Window, verdict.ResetAt
	}
	if m.episode.state = s.before; s.before == nil {
		m.episode = nil
	}
	m.takeFailure(f)
	if isIn[*awaitingLogin](m.episode) {
		// The check that was just made serves the wait too.
		m.episode.reset.exhaustedAt = s.since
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
