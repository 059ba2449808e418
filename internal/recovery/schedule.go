package recovery

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
)

const (
	// ledgerInterval is how often a waiting session reads the shared ledger and the settings. It sends nothing.
	ledgerInterval = 20 * time.Second
	// queuePoll is how often it looks while another session's head start is about to end.
	queuePoll = 200 * time.Millisecond
	// oldestUsableCheck bounds the age of another session's check that can stand in for our first.
	oldestUsableCheck = 30 * time.Minute
	// hangingAfter is the number of timeouts in a row that speak of the endpoint, and not of a network that is coming back.
	hangingAfter = 3
	// loginInterval is how often an open session asks its host whether the user has logged in to another account.
	loginInterval = 40 * time.Second
	// longestBlindWait is a little over the longest common window, a week.
	longestBlindWait = 8 * 24 * time.Hour
)

// advance does whatever is due in the episode, and asks to be woken for the next thing.
func (m *Machine) advance() {
	if m.Waiting() && !m.Config.Enabled {
		m.endFromOutside(TurnedOff)
	}
	if isIn[*checkingCause](m.episode) {
		m.checkCause(m.episode.state.(*checkingCause))
	}
	if isIn[*switching](m.episode) {
		m.awaitSwitch(m.episode.state.(*switching))
	}
	if isIn[*awaitingLogin](m.episode) && m.freshLogin() {
		m.confirm()
	}
	if m.episode.attempt() != nil {
		m.awaitRun()
	}
	if isIn[*waiting](m.episode) {
		m.wait(m.episode.state.(*waiting))
	}
}

func (m *Machine) wait(w *waiting) {
	e := m.episode
	m.wake(m.Now.Add(ledgerInterval))
	if m.watched != (protocol.Model{}) || m.usage.Login().Account != e.account {
		// A lost retry has brought us back while the usage machine was busy with the user's own model.
		m.freshLogin()
		return
	}
	m.readLedger()
	m.save("")
	if (!m.usage.CanCheck() || m.hasCurrentCheck() || e.others.justSwitched) && m.knowsOtherModels() {
		if m.switchIfDue() || m.giveUpIfHopeless() {
			return
		}
		m.announce()
	}
	why, ready := m.ready()
	me := ledger.Waiter{
		Member: m.session.Member, Model: e.physical.ID, FailedAt: e.queuedAt, ResetAt: m.Config.WithSlack(e.reset.best()),
		NotBefore: m.startAt(m.Now), Skipped: w.hostBusy || m.heldBack(),
	}
	due := !me.NotBefore.After(m.Now)
	if due {
		// Otherwise the ledger would change at every step.
		me.NotBefore = time.Time{}
	}
	m.account().Enqueue(me)
	if !ready || !due || m.heldBack() {
		w.readySince = time.Time{}
		m.wake(me.NotBefore)
		if !ready {
			m.watchUsage(w)
		}
		return
	}
	if w.readySince.IsZero() {
		w.readySince = m.Now
	}
	// `pi-valet resume` changes hosts for a retry, which would lose the answer to an open question.
	if m.usage.Asking() || (m.session.Mode == InCommand && !m.knowsOtherModels()) || !m.account().MayGo(me, w.readySince, m.Now) {
		m.wake(m.Now.Add(queuePoll))
		return
	}
	m.account().Retrying = ledger.Claim{Member: m.session.Member, Until: m.Now.Add(ledger.Silence)}
	m.requestRetry(why)
}

func (m *Machine) announce() {
	e := m.episode
	due := e.notice
	if (due != limitNotice && due != reminder) || e.others.justSwitched {
		return
	}
	e.notice = noNotice
	if _, ready := m.ready(); ready && !m.heldBack() && !m.startAt(m.Now).After(m.Now) {
		// The next line says that the turn resumes.
		return
	}
	m.warn(m.limitReached())
	if due == limitNotice {
		m.emit(protocol.Alert{Text: "Usage limit reached. " + m.whatNext() + "."})
	}
}

// giveUpIfHopeless ends a wait that cannot lead to a retry, or not in time, and reports whether it did.
func (m *Machine) giveUpIfHopeless() bool {
	e := m.episode
	_, hasOtherModel := m.plannedSwitch()
	verdict := m.account().Verdict(e.physical.ID)
	switch {
	case (m.tooLarge() && m.session.Mode.hasCaller()) || (m.heldBack() && (m.session.Mode == InScript || m.session.Mode == InSubagent)):
		m.abandon("Usage limit reached. " + m.whatNext() + ".")
	case m.session.Mode == InSubagent && m.outlastsHold():
		m.abandon(m.holdTooLong())
	case hasOtherModel || e.others.justSwitched:
		return false
	case verdict.Cap != "" && m.usage.CanCheck() && !m.account().UsageAt.Before(e.reset.exhaustedAt):
		m.end(Capped, m.capped(verdict.Cap))
	case m.nothingToWaitFor():
		m.abandon(m.noKnownReset())
	case !m.blindRetryAt().IsZero() && m.Now.Sub(e.queuedAt) >= longestBlindWait:
		m.end(OutOfTries, m.blindTooLong())
	default:
		return false
	}
	return true
}

// outlastsHold reports whether the quota is known not to be back within holdHours. After a sleep, that takes a new check.
func (m *Machine) outlastsHold() bool {
	at, end := m.resumeAt(), m.holdEnd()
	if !at.IsZero() {
		return at.After(clock.Latest(end, m.Now.Add(m.minDelay())))
	}
	return !m.Now.Before(end) && (!m.usage.CanCheck() || !m.account().CheckedAt.Before(end))
}

// holdEnd is zero except in a subagent.
func (m *Machine) holdEnd() time.Time {
	if m.session.Mode != InSubagent {
		return time.Time{}
	}
	return m.episode.queuedAt.Add(seconds(m.Config.HoldHours * 3600))
}
