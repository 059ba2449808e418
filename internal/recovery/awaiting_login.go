package recovery

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/usage/failure"
)

// slowLogin is how long the wait stays off the record, in case the login is an API key. Print mode exits soon after.
const slowLogin = 1500 * time.Millisecond

// awaitingLogin means that the error looks like a quota limit. We ask the host which login is in use, and then wait.
type awaitingLogin struct{}

func (awaitingLogin) step(m *Machine, event Event) {
	if login, ok := event.(protocol.Identified); ok && m.episode.accountKey == "" && m.episode.failure.Saved == nil && m.episode.model == login.Physical() {
		// With no record, a reopened session tells only which model failed, and not that a virtual one chose it.
		m.episode.model = login.Model
	}
	m.stepWhileStopped(event)
}

func (awaitingLogin) advance(m *Machine) {
	switch saveAt := m.episode.enteredAt.Add(slowLogin); {
	case m.freshLogin():
		m.takeLogin()
	case m.usage.LacksToken() || !m.Now.Before(saveAt):
		// Were the session closed now, nothing would tell what its turn was allowed.
		m.save("")
	default:
		m.wake(saveAt)
	}
}

// takeLogin decides, each time that the host has named the login, whether this is a wait that we can see through.
func (m *Machine) takeLogin() {
	e, f := m.episode, m.facts()
	switch payPerUse := m.usage.IsPayPerUse() && !m.wayBack.active() && len(e.others.exhausted) == 0 && !e.failure.Finished; {
	case payPerUse && (e.onRecord() || (m.session.Mode.hasCaller && !m.session.Mode.HasParent)):
		m.end(noWindow)
	case payPerUse:
		m.end(nothingStopped)
	case !m.session.CanRetry:
		m.end(cannotRetry)
	case f.nothingToWaitFor() != "" && len(f.wantedModels()) == 0:
		// With the conditions on record, `pi-valet resume` can run the turn once the settings allow it.
		m.save("")
		m.end(f.nothingToWaitFor())
	default:
		m.waitOn(f.login)
	}
}

func (m *Machine) waitOn(login protocol.Identified) {
	e := m.episode
	if e.accountKey != "" && e.accountKey != login.Account {
		// What was known of the other account says nothing of this one.
		m.leaveQueue()
		e.reset.exhaustedAt = m.Now
	}
	e.model, e.physical, e.accountKey, e.loginCheckedAt = login.Model, login.Physical(), login.Account, m.Now
	if a := m.account(); e.failure.Model == e.physical && e.failure.Kind == failure.Window {
		a.RecordStop(e.failure.At, e.physical, e.failure.ResetAt)
	}
	if login.ContextTokens > 0 {
		e.failure.Tokens = int(login.ContextTokens)
	}
	m.save("")
	if _, isWaiting := m.state.(*waiting); m.session.Mode.exits {
		m.warn(m.printModeNotice()...)
		m.end(leftOnRecord)
	} else if !isWaiting {
		m.goOnWaiting(&waiting{}, "the login has a quota")
	}
}
