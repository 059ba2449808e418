package recovery

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

// With reservePercent, nothing starts unattended on an account that has no more than that left in a shared window.
// Other sessions use the account too, so each start goes by a check that was just made.

// reserveCheckLife is how long a check can clear a start.
const reserveCheckLife = time.Minute

func (w *World) keepsReserve() bool { return w.Config.ReservePercent > 0 }

// lacksReserveCheck reports whether the selected model's usage must be checked before its turn may start.
func (f *facts) lacksReserveCheck() bool {
	if !f.keepsReserve() || !f.canCheck || f.hostBusy {
		return false
	}
	isStale := f.Now.Sub(f.account.CheckedAt) > reserveCheckLife || (f.account.Offline && !f.usageIsUnreadable())
	return !f.isChecked() || (isStale && !f.startAt(f.Now).After(f.Now))
}

// lacksCheckOf is the same for a model that the turn is to be moved to.
func (f *facts) lacksCheckOf(login protocol.Identified) bool {
	isStale := func(at time.Time) bool { return f.Now.Sub(at) > reserveCheckLife }
	return f.keepsReserve() && plans.SourceFor(login).Check != nil &&
		isStale(f.Ledger.Account(f.Ledger.Find(login.Account)).CheckedAt) && isStale(f.others.checkedAt[login.Model])
}

// waitsForReserve reports whether the reserve is what the turn waits for longest.
func (f *facts) waitsForReserve() bool {
	_, isBack := f.quotaIsBack()
	// A window that is used up is waited for anyway.
	return f.reserve.IsReached() && (isBack || f.reserve.Left > 0 && (f.reserve.Until.IsZero() || f.reserve.Until.After(f.reset.best())))
}

// tellIfReserveIsUnseen says once for each model that nothing shows how much of its plan is left.
func (m *Machine) tellIfReserveIsUnseen(f *facts) {
	isUnseen := !f.canCheck || (f.usageIsUnreadable() && !f.account.CheckedAt.IsZero())
	if f.keepsReserve() && f.isChecked() && isUnseen && !f.waitsForReserve() && !m.usage.IsPayPerUse() && m.reserveUnseenOn != f.model {
		m.reserveUnseenOn = f.model
		m.warn(m.line("reserve unseen"))
	}
}

// checkingReserve means that another model's usage is being checked, to see whether the turn may be moved to it.
type checkingReserve struct {
	usageCheck
	to protocol.Model
}

func (*checkingReserve) step(m *Machine, event Event) {
	if _, compacted := event.(protocol.Compacted); compacted {
		m.episode.failure.Tokens = 0
	}
	m.stepWhileStopped(event)
}

func (s *checkingReserve) advance(m *Machine) {
	if _, _, done := s.verdictOn(m, s.to); done {
		m.episode.others.checkedAt[s.to] = m.Now
		m.become(awaitingLogin{}, "the check has answered")
	}
}
