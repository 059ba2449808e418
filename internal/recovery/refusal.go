package recovery

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/usage"
	"github.com/pi-valet/pi-valet/internal/usage/failure"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
)

// failedAgain handles a run that began during the episode and failed.
func (m *Machine) failedAgain(f Failed) {
	e, last := m.episode, attempt{}
	if a := e.attempt(); a != nil {
		last = *a
	}
	m.letNextRetry()
	switch {
	case f.Kind == failure.Window && e.confirmed:
		m.refusedAgain(f.Failure, last)
	case e.confirmed && m.chainBroke(f.Failure) && e.attempts >= m.Config.MaxResumesPerEpisode:
		m.endFor(f.Failure, OutOfTries, m.outOfTries())
	case e.confirmed && m.chainBroke(f.Failure):
		m.noteChain(f.Failure)
		e.model, m.fallback.ResetAt = f.Model, f.Chain[0].ResetAt.UTC()
		m.fallbackFailed(f.Failure)
	// A fallback model's outage is no reason to stay with it, but the network being down is no reason to leave.
	case f.Kind.Transient() && e.confirmed && last.progress < gaveOutput && (last.cause != otherModel || f.Kind == failure.Network || e.lostRetries < fallbackPatience):
		m.retryLost(f.Failure, last)
	case last.cause == otherModel && last.progress < completedMessage:
		m.fallbackFailed(f.Failure)
	case e.confirmed:
		m.end(OtherError, m.otherError(f.Failure))
	default:
		if e.failure.standing() {
			m.save(OtherError)
		}
		m.forget()
		m.firstFailure(f)
	}
}

func (m *Machine) refusedAgain(f Failure, last attempt) {
	e := m.episode
	if last.progress == completedMessage {
		e.queuedAt = f.At
		// The user must hear if the context has outgrown automatic resumes, or if it is another model that has run out.
		if m.exceedsLimit(f.Tokens) || last.cause == otherModel {
			e.notice = limitNotice
		}
	}
	if f.ResetAt.IsZero() && f.Model == e.physical && last.progress < completedMessage && e.reset.fromError.After(m.Now) {
		// Not every refusal repeats the reset.
		f.ResetAt = e.reset.fromError
	}
	e.failure, e.reset.exhaustedAt, e.reset.fromError, e.lostRetries = f, m.Now, f.ResetAt, 0
	e.reset.refusedAt, e.others.justSwitched = m.Now, false
	m.noteChain(f)
	if last.cause == blindRetry && last.progress < completedMessage {
		e.blindRetries++
	}
	if !e.reset.fromUsage.After(m.Now) || f.Model != e.physical {
		e.reset.fromUsage = time.Time{}
	}
	e.notBefore, e.backoffUntil = m.Now.Add(m.minDelay()), m.Now.Add(m.mismatchBackoff(e.attempts))
	if last.cause != byUser && last.progress < completedMessage {
		m.account().Refusal = ledger.Refusal{
			At: m.Now, Until: e.backoffUntil, ResetAt: f.ResetAt, Model: e.physical.ID, Window: e.reset.window, BlindRetries: e.blindRetries,
		}
	}
	switch limit := m.Config.MaxResumesPerEpisode; {
	case e.attempts >= limit:
		m.end(OutOfTries, m.outOfTries())
		return
	case e.attempts > 0 && e.attempts == limit-1 && !f.ResetAt.IsZero():
		// Usage has been wrong so far, so the last attempt waits for the reset that the error states.
		e.backoffUntil = clock.Latest(e.backoffUntil, m.Config.WithSlack(f.ResetAt))
	}
	e.state, e.model, e.physical = &awaitingLogin{}, protocol.Model{}, f.Model
}

// retryLost keeps the wait after a retry that never reached a working provider.
func (m *Machine) retryLost(f Failure, last attempt) {
	e := m.episode
	if last.cause.usesAttempt() {
		e.attempts--
	}
	e.lostRetries++
	delay := usage.ReconnectDelay(e.lostRetries)
	if f.Kind != failure.Network {
		// Each try leaves failed messages in the session, and no check tells when an outage is over.
		delay = clock.Backoff(15*time.Second, 10*time.Minute, e.lostRetries)
	}
	e.state, e.failure.ID, e.reset.exhaustedAt, e.notBefore = &waiting{loginCheckedAt: m.Now}, f.ID, m.Now, clock.Latest(m.Now.Add(delay), f.RetryAt)
}
