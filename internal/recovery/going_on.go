package recovery

import (
	"cmp"
	"time"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/usage/failure"
)

// consentLasts is how long after choosing a model the user is taken to be there still.
const consentLasts = 2 * time.Minute

// CanGoOnElsewhere reports whether a turn stands at a limit, with nothing else to hold it. Last is the last turn's failure.
func (m *Machine) CanGoOnElsewhere(last *Failure) bool {
	switch m.state.(type) {
	case idle:
		return last != nil && last.Kind == failure.Window && m.session.CanRetry
	case awaitingLogin, *waiting, *checkingReserve:
		return m.outlook.Stage != Held
	}
	return false
}

// FitsContext reports whether a conversation of some tokens leaves a model room for its reply.
func FitsContext(tokens float64, model protocol.UsableModel) bool {
	return tokens <= model.ContextWindow*usableContext
}

// goOnWith moves the turn to a model of the user's choice as it would to a fallback, so the way back is the same.
func (m *Machine) goOnWith(order GoOnWith) {
	if !m.CanGoOnElsewhere(order.Failure) {
		m.inform(m.line("no longer at a limit"))
		return
	}
	if !m.InEpisode() {
		m.begin(*order.Failure)
		m.restore(*order.Failure)
		m.episode.model, m.episode.notice = order.Selected, noNotice
	}
	m.episode.model = cmp.Or(m.episode.model, order.Selected)
	m.episode.chosen, m.episode.chosenAt = order.Model, m.Now
	m.requestSwitch(option{Model: order.Model}, m.facts().worthTryingAt())
}

// retryOnChosenModel skips the delays and limits that are there for unattended work, unless the choice is old. A hold stands.
func (m *Machine) retryOnChosenModel() bool {
	e := m.episode
	isDue := e.chosen == e.model && m.Now.Sub(e.chosenAt) <= consentLasts && m.Hold == Hold{}
	if e.chosen = (protocol.Model{}); isDue {
		m.requestRetry(byUser)
	}
	return isDue
}
