package recovery

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/usage"
	"github.com/pi-valet/pi-valet/internal/usage/failure"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
)

// failed takes a failure that is news, in any state.
func (m *Machine) failed(f Failed) {
	last := m.lastAttempt()
	// A window that is full at a reopening says nothing of the error, and no record tells what the turn was allowed.
	if speaksOfMoney := f.Kind.Incurable() || len(f.chainMoneyErrors) > 0; !speaksOfMoney || f.Reopened || f.Stopped || last.cancelled || !m.Config.Enabled {
		m.takeFailure(f, last)
		return
	}
	if !m.InEpisode() {
		m.episode = &episode{failure: f.Failure}
	}
	m.become(&checkingCause{failed: f, last: last}, "the error speaks of money")
}

// takeFailure goes on from the failure of a run, which was the attempt last unless that is zero.
func (m *Machine) takeFailure(f Failed, last attempt) {
	// A throttle that says when to come back is waited for, since the host has given up on it.
	if isFirst := !m.episode.onRecord() || last.progress >= GaveOutput; isFirst && f.Kind == failure.Throttle && !f.RetryAt.IsZero() && !f.Reopened {
		f.Kind, f.ResetAt = failure.Window, f.RetryAt
	}
	switch {
	case f.Stopped && m.Config.Enabled && (m.InEpisode() || f.Waitable()):
		m.endAt(f.Failure, hostsRetryStopped)
		if m.session.Mode.HasParent {
			m.outlook = m.outlook.Interrupted(m.Now)
		}
	case f.Stopped:
	case last.cancelled:
		m.endAt(f.Failure, cancelledDuringRun)
	case m.episode.onRecord():
		m.failedAgain(f.Failure, last)
	default:
		m.firstFailure(f)
	}
}

// firstFailure starts an episode, if the failure may be worth waiting for.
func (m *Machine) firstFailure(f Failed) {
	inherited := f.At.Before(m.session.ForkedAt)
	if f.Saved != nil {
		inherited = f.Saved.SessionID != m.session.Session
	}
	switch mode := m.session.Mode; {
	case !m.Config.Enabled && mode.hasCaller:
		m.warn(m.line("recovery is off"))
	case !m.Config.Enabled || inherited || (f.Saved != nil && !f.standing()):
	case m.chainBroke(f.Failure):
		m.begin(f.Failure)
		m.episode.model = f.Model
		m.fallbackFailed(f.Failure)
		return
	case f.Kind.Incurable() && !f.Reopened:
		m.warn(m.line(f.incurable(), f.Kind.Describe()))
	case !f.Waitable():
	case f.Shared && f.Reopened:
		m.warn(m.line("open elsewhere"))
	case f.Reopened && !mode.unattended && record.Stale(f.At, f.knownReset(), m.Now):
		m.warn(m.line("too old", text.Span(m.Now.Sub(f.At))))
	case f.Reopened:
		m.reopen(f)
		return
	default:
		m.begin(f.Failure)
		m.become(awaitingLogin{}, "a run fails on a limit")
		return
	}
	m.keepOpen.Failed = m.keepOpen.Failed || (m.session.Mode.isScript() && (f.Waitable() || f.Kind.Incurable()))
	m.end(nothingStopped)
}

func (m *Machine) reopen(f Failed) {
	m.begin(f.Failure)
	m.restore(f.Failure)
	e := m.episode
	switch e.notice, e.inBackground = reopeningNotice, f.InBackground; {
	case m.session.Mode.startsHosts:
		// Nobody needs time to cancel what they have just asked for.
		e.notice, e.notBefore = reminder, clock.Earliest(e.notBefore, f.At.Add(m.minDelay()))
	case f.Reloaded:
		e.notice = noNotice
	}
	if f.Busy {
		m.run(attempt{cause: byUser, progress: Started}, "reopened in a run")
	} else {
		m.become(awaitingLogin{}, "reopened on a limit")
	}
}

// failedAgain handles a run that began during a wait and failed.
func (m *Machine) failedAgain(f Failure, last attempt) {
	e := m.episode
	m.letNextRetry(last)
	// Hosts word the lack of a token in many ways, but they have told us of it too.
	neverArrived := last.progress < GaveOutput && (f.Kind.Transient() || m.usage.LacksToken())
	switch {
	case f.Kind == failure.Window:
		m.refusedAgain(f, last)
	case m.chainBroke(f) && e.attempts >= m.Config.MaxResumesPerEpisode:
		m.endAt(f, OutOfTries)
	case m.chainBroke(f):
		m.noteChain(f)
		e.model, m.wayBack.ResetAt = f.Model, f.Chain[0].ResetAt.UTC()
		m.fallbackFailed(f)
	// A fallback model's outage is no reason to stay with it, but the network being down is no reason to leave.
	case neverArrived && (last.cause != otherModel || f.Kind == failure.Network || e.lostRetries < fallbackPatience):
		m.retryLost(f, last)
	case last.cause == otherModel && last.progress < CompletedMessage:
		m.fallbackFailed(f)
	default:
		m.endOnOtherError(f)
	}
}

func (m *Machine) endOnOtherError(f Failure) {
	if f.Kind.Incurable() {
		m.end(f.incurable(), f.Kind.Describe())
	} else {
		m.end(OtherError)
	}
}

func (m *Machine) refusedAgain(f Failure, last attempt) {
	e, progressed := m.episode, last.progress == CompletedMessage
	if e.failure.Finished {
		e.notice, e.finished = limitNotice, nil
	}
	if progressed {
		e.queuedAt = f.At
		// The user must hear if the context has outgrown automatic resumes, or if it is another model that has run out.
		if m.exceedsLimit(f.Tokens) || last.cause == otherModel {
			e.notice = limitNotice
		}
	} else if f.ResetAt.IsZero() && f.Model == e.physical && e.reset.fromError.After(m.Now) {
		// Not every refusal repeats the reset.
		f.ResetAt = e.reset.fromError
	}
	e.failure, e.lostRetries, e.reservedUntil = f, 0, time.Time{}
	e.reset.exhaustedAt, e.reset.refusedAt, e.reset.fromError, e.reset.untried = m.Now, m.Now, f.ResetAt, false
	m.noteChain(f)
	if last.cause == blindRetry && !progressed {
		e.blindRetries++
	}
	if !e.reset.fromUsage.After(m.Now) || f.Model != e.physical {
		e.reset.fromUsage = time.Time{}
	}
	e.notBefore, e.backoffUntil = m.Now.Add(m.minDelay()), m.Now.Add(m.mismatchBackoff(e.attempts))
	if last.cause != byUser && !progressed {
		m.account().Refusal = ledger.Refusal{
			At: m.Now, Until: e.backoffUntil, ResetAt: f.ResetAt, Model: e.physical.ID, Window: e.reset.window, BlindRetries: e.blindRetries,
		}
	}
	switch limit := m.Config.MaxResumesPerEpisode; {
	case e.attempts >= limit:
		m.end(OutOfTries)
		return
	case e.attempts > 0 && e.attempts == limit-1 && !f.ResetAt.IsZero():
		// Usage has been wrong so far, so the last attempt waits for the reset that the error states.
		e.backoffUntil = clock.Latest(e.backoffUntil, m.Config.WithSlack(f.ResetAt))
	}
	e.model, e.physical = protocol.Model{}, f.Model
	m.become(awaitingLogin{}, "the limit again")
}

// retryLost keeps the wait after a retry that never reached a working provider.
func (m *Machine) retryLost(f Failure, last attempt) {
	e := m.episode
	if last.usesOneUp() {
		e.attempts--
	}
	e.lostRetries++
	delay := usage.ReconnectDelay(e.lostRetries)
	if f.Kind != failure.Network {
		// Each try leaves failed messages in the session, and no check tells when an outage is over.
		delay = clock.Backoff(15*time.Second, 10*time.Minute, e.lostRetries)
	}
	e.failure.ID, e.failure.Conditions, e.reset.exhaustedAt, e.notBefore = f.ID, f.Conditions, m.Now, clock.Latest(m.Now.Add(delay), f.RetryAt)
	e.failure.Finished = false
	if last.cause == byUser {
		m.warn(m.line("wait goes on"))
	}
	m.goOnWaiting(&waiting{}, "the request was lost")
}
