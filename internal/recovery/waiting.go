package recovery

import (
	"cmp"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

const (
	// ledgerInterval is how often a waiting session reads the shared ledger and the settings. It sends nothing.
	ledgerInterval = 20 * time.Second
	// queuePoll is how often it looks while another session's head start is about to end.
	queuePoll = 200 * time.Millisecond
	// loginInterval is how often an open session asks its host whether the user has logged in to another account.
	loginInterval = 40 * time.Second
)

// waiting means that the login is known. Each step asks decide what to do, and does that.
type waiting struct {
	// hostBusy means that the host was not idle for the last retry.
	hostBusy bool
	decided  decision
}

func (*waiting) step(m *Machine, event Event) {
	switch event.(type) {
	case protocol.Compacted:
		m.episode.failure.Tokens = 0
		m.become(awaitingLogin{}, "the context was compacted")
	case protocol.Identified:
		if m.stepWhileStopped(event); m.InEpisode() {
			m.takeLogin()
		}
	default:
		m.stepWhileStopped(event)
	}
}

// goOnWaiting returns to the wait, or to the question about its login if that has had no answer yet.
func (m *Machine) goOnWaiting(w *waiting, why string) {
	if e := m.episode; e.accountKey == "" {
		m.become(awaitingLogin{}, why)
	} else {
		e.loginCheckedAt, e.readySince = m.Now, time.Time{}
		m.become(w, why)
	}
}

func (w *waiting) advance(m *Machine) {
	e := m.episode
	if e.failure.Finished && m.Queued == 0 {
		m.end(nothingQueued)
		return
	}
	m.wake(m.Now.Add(ledgerInterval))
	if m.watched != (protocol.Model{}) || m.usage.Login().Account != e.accountKey {
		// A lost retry has brought us back while the usage machine was busy with the user's own model.
		m.freshLogin()
		w.decided = decision{reason: checking}
		return
	}
	m.readLedger()
	f := m.facts()
	if e.reservedUntil = (time.Time{}); f.waitsForReserve() {
		e.reservedUntil = f.reserve.Until
	}
	if m.save(""); m.retryOnChosenModel() {
		return
	}
	if e.toldOf != (Hold{}) && m.Hold == (Hold{}) {
		if e.toldOf.CannotSave != "" {
			// The file may lack the record.
			m.emit(protocol.Append{CustomType: record.WaitType, Data: e.saved})
		}
		e.toldOf, e.notBefore = m.Hold, m.Now.Add(m.minDelay())
		m.warn(m.line("no longer held"))
	}
	if wanted := f.wantedModels(); f.isChecked() && !slices.Equal(wanted, e.others.wanted) {
		e.others = otherModels{exhausted: e.others.exhausted, wanted: wanted, askedAt: m.Now, checkedAt: map[protocol.Model]time.Time{}}
		if len(wanted) > 0 {
			m.emit(protocol.DescribeModels{Models: wanted})
		}
	}
	switch w.decided = decide(f); w.decided.action {
	case switchModel:
		m.requestSwitch(w.decided.model, f.worthTryingAt())
	case checkModel:
		m.become(&checkingReserve{to: w.decided.model.Model}, "another model may be in its reserve")
	case giveUp:
		m.endSaying(w.decided.reason, m.explainGivingUp(w.decided)...)
	case wait, hold, retry:
		m.announce(w.decided, f.isInformed())
		m.tellIfReserveIsUnseen(f)
		m.queue(w, f)
	}
}

// queue keeps our place among the account's sessions, and retries when it is our turn.
func (m *Machine) queue(w *waiting, f *facts) {
	e, d := m.episode, w.decided
	me := ledger.Waiter{
		Member: m.session.Member, Model: e.physical.ID, FailedAt: e.queuedAt, ResetAt: m.Config.WithSlack(e.reset.best()),
		Skipped: w.hostBusy || d.action == hold || d.reason == inReserve,
	}
	// With a time that has come, the ledger would change at every step.
	if at := f.startAt(m.Now); at.After(m.Now) {
		me.NotBefore = at
	}
	m.account().Enqueue(me)
	if d.action != retry {
		e.readySince = time.Time{}
		m.wake(me.NotBefore)
		m.wake(d.model.at)
		m.watchUsage(f)
		return
	}
	e.readySince = cmp.Or(e.readySince, m.Now)
	// `pi-valet resume` changes hosts for a retry, which would lose the answer to an open question.
	if m.usage.Asking() || (m.session.Mode.startsHosts && f.awaitsModels()) || !m.account().MayGo(me, e.readySince, m.Now) {
		m.wake(m.Now.Add(queuePoll))
		return
	}
	m.account().Retrying = ledger.Claim{Member: m.session.Member, Until: m.Now.Add(ledger.Silence)}
	m.requestRetry(d.reason)
}

func (m *Machine) watchUsage(f *facts) {
	if _, ready := f.ready(); ready && !f.lacksReserveCheck() {
		return
	} else if ready && !f.account.Offline {
		m.usage.Check()
		return
	}
	m.wake(f.blindRetryAt())
	m.wake(m.Config.WithSlack(f.reserve.Until))
	if !m.session.Mode.startsHosts && m.Now.Sub(m.episode.loginCheckedAt) >= loginInterval {
		m.freshLogin()
	}
	if !f.canCheck {
		m.wake(f.nextReset())
	} else if at := f.nextCheck(); at.After(m.Now) {
		m.wake(at)
	} else if !at.IsZero() {
		m.usage.Check()
	}
}

// readLedger takes in what the ledger says, whoever wrote it.
func (m *Machine) readLedger() {
	e, a := m.episode, m.account()
	if r := a.Refusal; r.At.After(e.reset.exhaustedAt) && r.Covers(e.physical.ID, e.reset.window) {
		e.reset.exhaustedAt, e.reset.refusedAt, e.backoffUntil = r.At, r.At, r.Until
		e.blindRetries, e.reset.untried = max(e.blindRetries, r.BlindRetries), false
		if r.ResetAt.After(e.reset.best()) {
			e.reset.fromError, e.reset.fromUsage = r.ResetAt, time.Time{}
		}
	}
	if !m.usage.CanCheck() && e.reset.fromError.After(e.reset.exhaustedAt) {
		e.backoffUntil = time.Time{}
	}
	v := a.Verdict(e.physical.ID)
	if v.State == plans.Unknown && e.reset.best().IsZero() {
		e.reset.fromUsage = v.ResetAt
	}
	if v.State != plans.Blocked || !m.facts().hasCurrentCheck() || (a.UsageAt.Before(e.reset.exhaustedAt) && !v.ResetAt.After(e.reset.exhaustedAt)) {
		return
	}
	// The provider agrees with itself, so there is nothing to back off from.
	e.reset.window, e.reset.fromUsage, e.backoffUntil = v.Window, cmp.Or(v.ResetAt, e.reset.fromUsage), time.Time{}
}

func (m *Machine) leaveQueue() {
	m.letNextRetry(m.lastAttempt())
	m.account().Dequeue(m.session.Member)
}

// letNextRetry lets the next session in the queue go at once, unless our run has had output and is due its head start.
func (m *Machine) letNextRetry(last attempt) {
	if a := m.account(); a.Retrying.Is(m.session.Member) && last.progress < GaveOutput {
		a.Retrying.Until = m.Now
	}
}
