package recovery

import (
	"cmp"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/usage"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

// readLedger takes in what the ledger says, whoever wrote it.
func (m *Machine) readLedger() {
	e, a := m.episode, m.account()
	if r := a.Refusal; r.At.After(e.reset.exhaustedAt) && r.Covers(e.physical.ID, e.reset.window) {
		e.reset.exhaustedAt, e.reset.refusedAt, e.backoffUntil = r.At, r.At, r.Until
		e.blindRetries, e.others.justSwitched = max(e.blindRetries, r.BlindRetries), false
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
	if v.State != plans.Blocked || !m.hasCurrentCheck() || (a.UsageAt.Before(e.reset.exhaustedAt) && !v.ResetAt.After(e.reset.exhaustedAt)) {
		return
	}
	// The provider agrees with itself, so there is nothing to back off from.
	e.reset.window, e.backoffUntil = v.Window, time.Time{}
	if !v.ResetAt.IsZero() {
		e.reset.fromUsage = v.ResetAt
	}
}

// hasCurrentCheck reports whether the last check speaks for this episode. A check from before it does so
// only if it brought no good news, and another waiting session is keeping it current.
func (m *Machine) hasCurrentCheck() bool {
	e, a := m.episode, m.account()
	if !a.CheckedAt.Before(e.reset.exhaustedAt) {
		return true
	}
	v := a.Verdict(e.physical.ID)
	stillBad := v.State == plans.Blocked && (v.ResetAt.IsZero() || v.ResetAt.After(e.reset.exhaustedAt))
	if a.Error != "" {
		stillBad = e.reset.best().IsZero() || e.reset.best().After(e.reset.exhaustedAt)
	}
	return stillBad && a.HasOthers(m.session.Member) && e.reset.exhaustedAt.Sub(a.CheckedAt) <= max(m.poll(), oldestUsableCheck)
}

// ready reports whether there is reason to think that the quota is back, and gives that reason.
func (m *Machine) ready() (cause, bool) {
	e, a := m.episode, m.account()
	statedAt := m.Config.WithSlack(clock.Latest(e.reset.fromError, e.reset.fromUsage))
	statedPassed := m.Config.ResumeAtHintIfUsageUnavailable && !statedAt.IsZero()
	switch blindAt := m.blindRetryAt(); {
	case e.others.justSwitched:
		return otherModel, true
	case m.usage.CanCheck() && a.Verdict(e.physical.ID).State == plans.Available && !a.UsageAt.Before(e.reset.exhaustedAt) && !m.awaitsUnseenLimit():
		return quotaIsBack, true
	case !blindAt.IsZero():
		return blindRetry, !m.Now.Before(blindAt)
	case !m.usage.CanCheck():
		return statedResetPassed, statedPassed && !m.Now.Before(statedAt)
	}
	return statedResetPassed, statedPassed && m.usageIsUnreadable() && !a.CheckedAt.Before(clock.Latest(statedAt, e.reset.exhaustedAt))
}

// longestUnseenLimit is the longest that a limit which usage does not show is waited for before the turn is tried.
const longestUnseenLimit = 15 * time.Minute

// awaitsUnseenLimit reports whether the error states a reset soon, for a limit that no check has shown.
func (m *Machine) awaitsUnseenLimit() bool {
	r := m.episode.reset
	return r.window == "" && r.fromUsage.IsZero() && m.Config.WithSlack(r.fromError).After(m.Now) && r.fromError.Sub(r.refusedAt) <= longestUnseenLimit
}

// usageIsUnreadable reports whether the last check reached the provider, and yet told nothing.
func (m *Machine) usageIsUnreadable() bool {
	a := m.account()
	return a.Timeouts >= hangingAfter || (!a.Offline && (a.Error != "" || a.Verdict(m.episode.physical.ID).State == plans.Unknown))
}

// blindRetryAt is when to try a turn whose reset nobody can tell. It is zero unless that is the case, and the user wants it.
func (m *Machine) blindRetryAt() time.Time {
	e := m.episode
	if !m.Config.RetryIfResetUnknown || !e.reset.best().IsZero() || (m.usage.CanCheck() && (!m.hasCurrentCheck() || !m.usageIsUnreadable())) {
		return time.Time{}
	}
	first := cmp.Or(m.poll(), seconds(config.DefaultQuota().PollMinutes*60))
	return e.reset.refusedAt.Add(clock.Backoff(first, 4*first, e.blindRetries+1))
}

// startAt is the first moment from t on at which a retry is allowed.
func (m *Machine) startAt(t time.Time) time.Time {
	return m.Config.QuietUntil(clock.Latest(t, m.episode.notBefore, m.episode.backoffUntil).In(m.Now.Location()))
}

// resumeAt is when the turn is expected to resume, on whatever model, or zero if nothing says.
func (m *Machine) resumeAt() time.Time {
	if next, ok := m.plannedSwitch(); ok {
		return next.at
	}
	return m.ownResumeAt()
}

// ownResumeAt is resumeAt for the selected model.
func (m *Machine) ownResumeAt() time.Time {
	if _, ready := m.ready(); ready {
		return m.startAt(m.Now)
	}
	if reset := clock.Earliest(m.nextReset(), m.blindRetryAt()); !reset.IsZero() && !m.nothingToWaitFor() {
		return m.startAt(reset)
	}
	return time.Time{}
}

// nextReset is the stated reset, with slack, that has yet to be looked at.
func (m *Machine) nextReset() time.Time {
	e, a := m.episode, m.account()
	reset := m.Config.WithSlack(e.reset.best())
	if a.Error != "" && !a.CheckedAt.Before(reset) {
		// With no usage to go by, a retry waits for the later of the two statements.
		reset = m.Config.WithSlack(clock.Latest(e.reset.fromError, e.reset.fromUsage))
	}
	if m.usage.CanCheck() && !a.CheckedAt.Before(reset) {
		return time.Time{}
	}
	return reset
}

// heldBack reports whether only the user can have the turn resume.
func (m *Machine) heldBack() bool { return m.tooLarge() || m.Config.Unusable != "" }

func (m *Machine) tooLarge() bool { return m.exceedsLimit(m.episode.failure.Tokens) }

func (m *Machine) exceedsLimit(tokens int) bool {
	return m.Config.MaxResumeTokens > 0 && tokens > m.Config.MaxResumeTokens
}

func (m *Machine) watchUsage(w *waiting) {
	m.wake(m.blindRetryAt())
	// For a closed session that would mean starting a host. It looks at the login with each check.
	if m.session.Mode != InCommand && m.Now.Sub(w.loginCheckedAt) >= loginInterval {
		m.freshLogin()
	}
	if !m.usage.CanCheck() {
		m.wake(m.nextReset())
	} else if at := m.nextCheck(); at.After(m.Now) {
		m.wake(at)
	} else if !at.IsZero() {
		m.usage.Check()
	}
}

// nextCheck is when usage is due to be checked, or zero for never.
func (m *Machine) nextCheck() time.Time {
	e, a := m.episode, m.account()
	if !m.hasCurrentCheck() {
		return m.Now
	}
	pause := m.poll()
	switch v := a.Verdict(e.physical.ID); {
	case a.Offline:
		pause = usage.ReconnectDelay(a.Failures)
	case pause == 0:
	case a.Error != "":
		pause = clock.Backoff(2*pause, max(pause, oldestUsableCheck), a.Failures)
	case v.State == plans.Blocked && !v.ResetAt.IsZero() && !v.ResetAt.After(a.CheckedAt):
		pause = m.mismatchBackoff(max(a.Overdue-1, 0))
	}
	reset := clock.Earliest(m.nextReset(), m.holdEnd())
	if pause == 0 {
		return reset
	}
	return clock.Earliest(reset, a.CheckedAt.Add(pause))
}
