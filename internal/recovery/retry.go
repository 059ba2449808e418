package recovery

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/ledger"
	"github.com/pi-valet/pi-valet/internal/protocol"
)

const (
	busyPause = 2 * time.Second
	// startTimeout is how long an accepted retry may take to start a run. Pi may compact first.
	startTimeout = 5 * time.Minute
)

func (m *Machine) ask(r retry) {
	e := m.episode
	r.retriedAt = m.Now
	e.phase, e.retry = asked, r
	request := protocol.Retry{FailureID: e.failure.ID}
	if !r.byUser {
		request.Model = &e.model
	}
	m.emit(request)
	m.awaitRun()
}

func (m *Machine) retryNow(f *Failure) {
	switch e := m.episode; {
	case e != nil && e.phase >= asked:
		m.emit(protocol.Info("The turn is being retried already."))
	case f == nil:
		m.emit(protocol.Info("The last turn did not fail, so there is nothing to retry."))
	case !m.session.CanRetry:
		m.emit(protocol.Warning(noRetry))
	case m.session.Setting == InPrintMode:
		m.emit(protocol.Warning("Print mode would exit before the turn ran. " + m.byHand() + "."))
	default:
		if e == nil {
			m.begin(*f)
		}
		m.ask(retry{byUser: true})
	}
}

func (m *Machine) retried(result protocol.RetryResult) {
	e := m.episode
	if e == nil || e.phase != asked {
		return
	}
	switch result {
	case protocol.Accepted:
		if e.setbacks == 0 || e.byUser {
			m.emit(protocol.Info(m.resuming()))
		}
		if !e.byUser {
			e.attempts++
		}
		m.run()
	case protocol.Stale:
		if e.byUser && !e.cancelled {
			m.ask(e.retry)
		} else {
			m.backToWaiting()
		}
	case protocol.Busy:
		if e.byUser {
			m.emit(protocol.Warning("The agent is busy. Try again when it is idle."))
		}
		e.hostBusy, e.notBefore = true, latest(e.notBefore, m.Now.Add(busyPause))
		m.backToWaiting()
	case protocol.Moved:
		m.end(OtherModel)
	default:
		m.emit(protocol.Warning(hostRefused))
		m.end(HostRefused)
	}
}

func (m *Machine) run() {
	m.episode.phase, m.episode.hostBusy = running, false
	if m.episode.armed {
		m.account().Leave(m.session.Member)
	}
}

func (m *Machine) backToWaiting() {
	if !m.episode.armed || m.episode.cancelled {
		m.drop()
		return
	}
	m.releaseTurn()
	m.episode.phase, m.episode.retry = waiting, retry{}
}

// awaitRun gives up on a retry that starts no run, which would otherwise hold the episode for ever.
func (m *Machine) awaitRun() {
	e := m.episode
	switch deadline := e.retriedAt.Add(startTimeout); {
	case e.begun:
	case m.Now.Before(deadline):
		m.wake(deadline)
	case e.attempts >= m.Config.MaxResumesPerEpisode:
		m.emit(protocol.Warning(hostRefused))
		m.end(HostRefused)
	default:
		m.backToWaiting()
	}
}

func (m *Machine) started() {
	e := m.episode
	if e == nil {
		return
	}
	if e.phase <= waiting {
		// Someone else has started a run. Its outcome counts like a retry's.
		e.retry = retry{byUser: true}
		m.run()
	}
	// Pi starts the run before it says that it has accepted.
	e.begun = true
}

func (m *Machine) output() {
	e := m.episode
	if e == nil || e.phase < asked || e.answered {
		return
	}
	e.answered = true
	if m.holdsTurn() {
		m.account().Turn.Until = m.Now.Add(ledger.Gap)
	}
}

func (m *Machine) progressed() {
	if e := m.episode; e != nil && e.phase >= asked {
		m.output()
		e.attempts, e.setbacks, e.progressed = 0, 0, true
	}
}

func (m *Machine) holdsTurn() bool {
	return m.episode.armed && m.account().Turn.Member == m.session.Member
}

// releaseTurn lets the next session go at once, unless our run has had output and is due its head start.
func (m *Machine) releaseTurn() {
	if m.holdsTurn() && !m.episode.answered {
		m.account().Turn.Until = m.Now
	}
}
