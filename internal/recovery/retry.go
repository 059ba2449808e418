package recovery

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
)

const (
	busyPause = 2 * time.Second
	// startTimeout is how long an accepted retry may take to start a run. Pi may compact first.
	startTimeout = 5 * time.Minute
)

func (m *Machine) requestRetry(why cause) {
	e := m.episode
	e.state = &retrying{attempt{cause: why, askedAt: m.Now}}
	request := protocol.Retry{FailureID: e.failure.ID}
	if why != byUser {
		request.Model = &e.model
	}
	m.emit(request)
	m.awaitRun()
}

func (m *Machine) retried(result protocol.RetryResult) {
	if !isIn[*retrying](m.episode) {
		return
	}
	switch e, a := m.episode, m.episode.attempt(); result {
	case protocol.Accepted:
		if (e.lostRetries == 0 || a.cause == byUser) && a.cause != otherModel {
			m.emit(protocol.Info(resuming(a.cause)))
		}
		if a.cause.usesAttempt() {
			e.attempts++
		}
		if a.cause != byUser {
			m.outlook.ResumedAt = m.Now
		}
		m.run(*a)
	case protocol.Stale:
		if a.cause == byUser && !a.cancelled {
			m.requestRetry(byUser)
		} else {
			m.backTo(&waiting{})
		}
	case protocol.Busy:
		if a.cause == byUser {
			m.warn("The agent is busy. Try again when it is idle.")
		}
		e.notBefore = clock.Latest(e.notBefore, m.Now.Add(busyPause))
		m.backTo(&waiting{hostBusy: true})
	case protocol.Moved:
		m.end(OtherModel, turnOrModelChanged+" "+m.byHand()+".")
	case protocol.Behind:
		m.superseded()
	case protocol.Refused:
		m.end(HostRefused, hostRefused)
	}
}

func (m *Machine) run(a attempt) {
	m.episode.state = &running{a}
	if m.episode.confirmed {
		m.account().Dequeue(m.session.Member)
	}
}

// backTo goes on waiting after a retry that did not run.
func (m *Machine) backTo(w *waiting) {
	if !m.episode.confirmed || m.episode.attempt().cancelled {
		m.forget()
		return
	}
	m.letNextRetry()
	m.episode.state, w.loginCheckedAt = w, m.Now
}

// awaitRun gives up on a retry that starts no run, which would otherwise keep the episode open for ever.
func (m *Machine) awaitRun() {
	a := m.episode.attempt()
	switch deadline := a.askedAt.Add(startTimeout); {
	case a.progress >= runStarted:
	case m.Now.Before(deadline):
		m.wake(deadline)
	case m.episode.attempts >= m.Config.MaxResumesPerEpisode:
		m.end(HostRefused, hostRefused)
	default:
		m.backTo(&waiting{})
	}
}

func (m *Machine) started() {
	if m.Waiting() {
		// Someone else has started a run. Its outcome counts like a retry's.
		m.run(attempt{cause: byUser})
	}
	// Pi starts the run before it says that it has accepted.
	m.reach(runStarted)
}

// reach notes how far the attempt under way, if any, has come.
func (m *Machine) reach(p progress) {
	a := m.episode.attempt()
	if a == nil {
		return
	}
	if p >= gaveOutput && a.progress < gaveOutput && m.retriedLast() {
		m.account().Retrying.Until = m.Now.Add(ledger.Gap)
	}
	if p == completedMessage {
		m.episode.attempts, m.episode.lostRetries, m.episode.blindRetries = 0, 0, 0
	}
	a.progress = max(a.progress, p)
}

// retriedLast reports whether the account's latest retry is ours.
func (m *Machine) retriedLast() bool {
	return m.episode.confirmed && m.account().Retrying.Is(m.session.Member)
}

// letNextRetry lets the next session in the queue go at once, unless our run has had output and is due its head start.
func (m *Machine) letNextRetry() {
	if a := m.episode.attempt(); m.retriedLast() && (a == nil || a.progress < gaveOutput) {
		m.account().Retrying.Until = m.Now
	}
}
