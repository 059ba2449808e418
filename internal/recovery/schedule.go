package recovery

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/ledger"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/quota"
)

const (
	// lookAround is how often a waiting session reads the shared book and the settings. It sends nothing.
	lookAround = 20 * time.Second
	// queuePoll is how often it looks while another session's check or head start is about to end.
	queuePoll = 200 * time.Millisecond
	// longestTrust bounds the age of another session's check that can stand in for our first.
	longestTrust = 30 * time.Minute
	// hangingAfter is the number of timeouts in a row that speak of the endpoint, and not of a network that is coming back.
	hangingAfter = 3
)

// advance does whatever is due in the episode, and asks to be woken for the next thing.
func (m *Machine) advance() {
	if e := m.episode; e != nil && !m.Config.Enabled && e.phase <= waiting {
		if m.session.Setting == InCommand {
			m.emit(protocol.Warning(turnedOff))
		}
		m.end(TurnedOff)
	}
	if e := m.episode; e != nil && e.phase == nominated && m.freshLogin() {
		m.arm()
	}
	if e := m.episode; e != nil && e.phase >= asked {
		m.awaitRun()
	}
	if e := m.episode; e != nil && e.phase == waiting {
		m.wait()
	}
}

func (m *Machine) wait() {
	e := m.episode
	m.learn()
	m.save("")
	if m.tooLarge() && m.session.Setting == InCommand {
		m.giveUp(m.outlook() + ".")
		return
	}
	if !e.announced && (!m.probe.hasEndpoint || m.informed()) {
		e.announced = true
		m.emit(protocol.Warning(m.notice()))
	}
	ready, onHint := m.ready()
	me := ledger.Waiter{
		Member: m.session.Member, Model: e.model.ID, FailedAt: e.failedAt, ResetAt: m.Config.WithSlack(e.resetAt()),
		NotBefore: m.startAt(m.Now), Aside: e.hostBusy || m.tooLarge(),
	}
	due := !me.NotBefore.After(m.Now)
	if due {
		// Otherwise the book would change at every step.
		me.NotBefore = time.Time{}
	}
	m.account().Join(me)
	m.wake(m.Now.Add(lookAround))
	if !ready || !due || m.tooLarge() {
		e.readySince = time.Time{}
		m.wake(me.NotBefore)
		if !ready {
			m.watchUsage()
		}
		return
	}
	if e.readySince.IsZero() {
		e.readySince = m.Now
	}
	if m.probe.asking != nothing || !m.account().MayGo(me, e.readySince, m.Now) {
		m.wake(m.Now.Add(queuePoll))
		return
	}
	m.account().Turn = ledger.Claim{Member: m.session.Member, Until: m.Now.Add(ledger.Silence)}
	m.ask(retry{onHint: onHint})
}

// learn takes in what the book says, whoever wrote it.
func (m *Machine) learn() {
	e, a := m.episode, m.account()
	if r := a.Refusal; r.At.After(e.since) && r.Covers(e.model.ID, e.window) {
		e.since, e.backoffUntil = r.At, r.Until
		if r.ResetAt.After(e.resetAt()) {
			e.hint, e.observed = r.ResetAt, time.Time{}
		}
	}
	if !m.probe.hasEndpoint && e.hint.After(e.since) {
		e.backoffUntil = time.Time{}
	}
	v := a.Verdict(e.model.ID)
	if v.State != quota.Blocked || !m.informed() || (a.UsageAt.Before(e.since) && !v.ResetAt.After(e.since)) {
		return
	}
	// The provider agrees with itself, so there is nothing to back off from.
	e.window, e.backoffUntil = v.Window, time.Time{}
	if !v.ResetAt.IsZero() {
		e.observed = v.ResetAt
	}
}

// informed reports whether the last check speaks for this episode. A check from before it does so
// only if it brought no good news, and another waiting session is keeping it current.
func (m *Machine) informed() bool {
	e, a := m.episode, m.account()
	if !a.CheckedAt.Before(e.since) {
		return true
	}
	v := a.Verdict(e.model.ID)
	stillBad := v.State == quota.Blocked && (v.ResetAt.IsZero() || v.ResetAt.After(e.since))
	if a.Error != "" {
		stillBad = e.resetAt().IsZero() || e.resetAt().After(e.since)
	}
	return stillBad && a.HasOthers(m.session.Member) && e.since.Sub(a.CheckedAt) <= max(m.poll(), longestTrust)
}

// ready reports whether there is reason to think that the quota is back, and whether that reason is only a stated reset.
func (m *Machine) ready() (ready, onHint bool) {
	e, a := m.episode, m.account()
	statedAt := m.Config.WithSlack(latest(e.hint, e.observed))
	if !m.probe.hasEndpoint {
		return !statedAt.IsZero() && !m.Now.Before(statedAt), true
	}
	state := a.Verdict(e.model.ID).State
	if state == quota.Available && !a.UsageAt.Before(e.since) {
		return true, false
	}
	silent := a.Timeouts >= hangingAfter || (!a.Offline && (a.Error != "" || state == quota.Unknown))
	triedInTime := !statedAt.IsZero() && !a.CheckedAt.Before(latest(statedAt, e.since))
	return m.Config.ResumeAtHintIfUsageUnavailable && silent && triedInTime, true
}

// startAt is the first moment from t on at which a retry is allowed.
func (m *Machine) startAt(t time.Time) time.Time {
	return m.Config.QuietUntil(latest(t, m.episode.notBefore, m.episode.backoffUntil).In(m.Now.Location()))
}

// resumeAt is when the turn is expected to resume, or zero if nothing says.
func (m *Machine) resumeAt() time.Time {
	if ready, _ := m.ready(); ready {
		return m.startAt(m.Now)
	}
	if reset := m.nextReset(); !reset.IsZero() {
		return m.startAt(reset)
	}
	return time.Time{}
}

// nextReset is the stated reset, with slack, that has yet to be looked at.
func (m *Machine) nextReset() time.Time {
	e, a := m.episode, m.account()
	reset := m.Config.WithSlack(e.resetAt())
	if a.Error != "" && !a.CheckedAt.Before(reset) {
		// With no usage to go by, a retry waits for the later of the two statements.
		reset = m.Config.WithSlack(latest(e.hint, e.observed))
	}
	if m.probe.hasEndpoint && !a.CheckedAt.Before(reset) {
		return time.Time{}
	}
	return reset
}

func (m *Machine) tooLarge() bool { return m.exceedsLimit(m.episode.failure.Tokens) }

func (m *Machine) exceedsLimit(tokens int) bool {
	return m.Config.MaxResumeTokens > 0 && tokens > m.Config.MaxResumeTokens
}

func (m *Machine) watchUsage() {
	if !m.probe.hasEndpoint {
		m.wake(m.nextReset())
	} else if at := m.nextCheck(); at.After(m.Now) {
		m.wake(at)
	} else if !at.IsZero() {
		m.check()
	}
}

// nextCheck is when usage is due to be checked, or zero for never.
func (m *Machine) nextCheck() time.Time {
	e, a := m.episode, m.account()
	if !m.informed() {
		return m.Now
	}
	pause := m.poll()
	switch v := a.Verdict(e.model.ID); {
	case a.Offline:
		pause = reconnectDelay(a.Failures)
	case pause == 0:
	case a.Error != "":
		pause = doubling(2*pause, max(pause, longestTrust), a.Failures)
	case v.State == quota.Blocked && !v.ResetAt.IsZero() && !v.ResetAt.After(a.CheckedAt):
		pause = m.ladder(max(a.Overdue-1, 0))
	}
	reset := m.nextReset()
	if pause == 0 {
		return reset
	}
	if reset.IsZero() {
		return a.CheckedAt.Add(pause)
	}
	return earliest(reset, a.CheckedAt.Add(pause))
}
