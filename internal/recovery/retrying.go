package recovery

import (
	"cmp"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
)

const (
	busyPause = 2 * time.Second
	// startTimeout is how long a retry may take to start a run. Pi may compact first.
	startTimeout = 5 * time.Minute
)

// attempt is one run of the stopped turn.
type attempt struct {
	// cause is quotaIsBack, statedResetPassed, blindRetry, otherModel, nextPrompt or byUser.
	cause    Reason
	progress Progress
	// cancelled is set when the user cancels meanwhile. A new failure then starts no new wait.
	cancelled bool
}

// usesOneUp reports whether the attempt counts against maxResumesPerEpisode.
func (a attempt) usesOneUp() bool { return a.cause == quotaIsBack || a.cause == statedResetPassed }

// attempt returns the attempt under way, or nil.
func (m *Machine) attempt() *attempt {
	switch s := m.state.(type) {
	case *retrying:
		return &s.attempt
	case *running:
		return &s.attempt
	}
	return nil
}

// lastAttempt is a copy of that, or zero.
func (m *Machine) lastAttempt() attempt { return *cmp.Or(m.attempt(), &attempt{}) }

// retrying means that the host has been asked to retry, and has not answered.
type retrying struct{ attempt }

// running means that the turn runs again. It lasts until that run settles.
type running struct{ attempt }

func (m *Machine) requestRetry(cause Reason) {
	request, why := protocol.Retry{FailureID: m.episode.failure.ID, NextPrompt: m.episode.failure.Finished}, "the user says now"
	if cause != byUser {
		request.Model, why = new(m.episode.model), "it is due, and passes the check"
	}
	m.become(&retrying{attempt{cause: cause}}, why)
	m.emit(request)
}

func (s *retrying) step(m *Machine, event Event) {
	switch e := event.(type) {
	case protocol.Retried:
		s.answered(m, e.Result)
	case Cancel:
		// Only the answer tells whether the turn will run.
		s.cancelled = true
		m.save(Cancelled)
	default:
		// Pi starts the run before it says that it has accepted.
		s.attempt.step(m, event)
	}
}

func (s *retrying) answered(m *Machine, result protocol.RetryResult) {
	switch e := m.episode; result {
	case protocol.Accepted:
		if s.cancelled {
			m.inform(m.line("runs already"))
		} else if e.failure.Finished {
			m.inform(m.line("resuming: " + nextPrompt))
		} else if (e.lostRetries == 0 || s.cause == byUser) && s.cause != otherModel {
			m.inform(m.line("resuming: " + s.cause))
		}
		if s.usesOneUp() {
			e.attempts++
		}
		if s.cause != byUser {
			m.outlook.ResumedAt = m.Now
		}
		m.run(s.attempt, "the host accepts")
	case protocol.Stale:
		if s.cause == byUser && !s.cancelled {
			m.requestRetry(byUser)
		} else {
			s.didNotRun(m, &waiting{}, "something else came first")
		}
	case protocol.Busy:
		if s.cause == byUser {
			m.warn(m.line("try when idle"))
		}
		e.notBefore = clock.Latest(e.notBefore, m.Now.Add(busyPause))
		s.didNotRun(m, &waiting{hostBusy: true}, "the host is busy")
	case protocol.Moved:
		m.end(turnOrModelChanged)
	case protocol.Behind:
		m.end(WentOnElsewhere)
	case protocol.Refused:
		m.end(HostRefused)
	}
}

func (m *Machine) run(a attempt, why string) {
	m.become(&running{a}, why)
	m.account().Dequeue(m.session.Member)
}

func (a *attempt) didNotRun(m *Machine, w *waiting, why string) {
	switch {
	case a.cancelled:
		m.end(Cancelled)
	case !m.episode.onRecord():
		m.end(nothingStopped)
	default:
		m.letNextRetry(*a)
		m.goOnWaiting(w, why)
	}
}

// advance gives up on a retry that starts no run, which would otherwise keep the episode open for ever.
func (a *attempt) advance(m *Machine) {
	switch deadline := m.episode.enteredAt.Add(startTimeout); {
	case a.progress >= Started:
	case m.Now.Before(deadline):
		m.wake(deadline)
	case m.episode.attempts >= m.Config.MaxResumesPerEpisode || m.episode.failure.Finished:
		m.end(HostRefused)
	default:
		a.didNotRun(m, &waiting{}, "no run starts")
	}
}

// step is that of the running state.
func (a *attempt) step(m *Machine, event Event) {
	switch e := event.(type) {
	case Failed:
		if e.ID != m.episode.failure.ID || e.Stopped || a.cancelled {
			m.failed(e)
		} else if a.progress >= Started {
			// The run was stopped before it had stored anything.
			m.end(Aborted)
		}
	case Reason:
		if e == Succeeded && m.Queued > 0 && m.prompts.state == protocol.QueueKept && !a.cancelled {
			m.awaitNextPrompt()
		} else if e != WentOnElsewhere {
			m.end(e)
		}
	case Cancel:
		a.cancelled = true
		m.save(Cancelled)
		m.inform(m.line("runs already"))
	case Now:
		m.inform(m.line("retried already"))
	case Progress:
		a.reach(m, e)
	case protocol.ModelSwitched:
		if m.tellOfOtherSwitch() {
			m.episode.model = e.Model
		}
	}
}

func (a *attempt) reach(m *Machine, p Progress) {
	if account := m.account(); p >= GaveOutput && a.progress < GaveOutput && account.Retrying.Is(m.session.Member) {
		account.Retrying.Until = m.Now.Add(ledger.Gap)
	}
	if p == CompletedMessage {
		m.episode.attempts, m.episode.lostRetries, m.episode.blindRetries = 0, 0, 0
	}
	a.progress = max(a.progress, p)
}
