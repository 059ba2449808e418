package recovery

import (
	"cmp"
	"reflect"

	"github.com/pi-valet/pi-valet/internal/protocol"
)

// state is where a session's recovery stands. end leaves any of them for idle.
type state interface {
	// step handles an event.
	step(*Machine, Event)
	// advance does what is due, and asks to be woken for the next thing.
	advance(*Machine)
}

// Transition is a change of state.
type Transition struct{ From, To, Why string }

// Transitions returns those of the last step.
func (m *Machine) Transitions() []Transition { return m.transitions }

// become is the only place that changes the state.
func (m *Machine) become(next state, why string) {
	name := func(s state) string { return reflect.Indirect(reflect.ValueOf(s)).Type().Name() }
	m.transitions = append(m.transitions, Transition{name(m.state), name(next), why})
	if m.state = next; m.InEpisode() {
		m.episode.enteredAt = m.Now
	}
}

// idle means that no turn is stopped, or none that we wait for.
type idle struct{}

func (idle) advance(*Machine) {}

func (idle) step(m *Machine, event Event) {
	switch e := event.(type) {
	case Failed:
		m.failed(e)
	case Cancel:
		m.cancelBeforeWaiting(e)
	case Now:
		m.retryNow(e)
	case ModelChanged:
		m.waitAgainIfBackOn(e)
	case protocol.ModelSwitched:
		m.tellOfOtherSwitch()
	}
}

// stepWhileStopped handles what means the same in each state in which the turn stands still.
func (m *Machine) stepWhileStopped(event Event) {
	switch e := event.(type) {
	case Failed:
		if e.ID != m.episode.failure.ID || e.Stopped {
			m.failed(e)
		}
	case Reason:
		m.end(e)
	case Cancel:
		m.end(Cancelled)
	case Now:
		m.retryNow(e)
	case Progress:
		if e == Started {
			// Its outcome counts like a retry's.
			m.run(attempt{cause: byUser, progress: Started}, "someone else starts a run")
		}
	case ModelChanged:
		m.episode.model = cmp.Or(m.episode.model, m.episode.failure.Guards.UsedModel())
		m.endUnlessOn(e.Model)
	case protocol.Identified:
		m.endUnlessOn(e.Model)
	case protocol.ModelSwitched:
		if m.tellOfOtherSwitch() {
			m.waitFor(m.wayBack.optionFor(e.Model), "the host has switched late")
		}
	}
}

// endUnlessOn ends the wait if the selected model is not the one that it waits for.
func (m *Machine) endUnlessOn(model protocol.Model) {
	switch e := m.episode; {
	case e.model == (protocol.Model{}) || e.model == model:
	case e.accountKey != "":
		m.leftForModel = e.model
		m.end(OtherModel)
	case m.wayBack.Own.Model == model && m.wayBack.Model == e.model:
		m.waitFor(m.wayBack.optionFor(model), "the host has left its fallback")
	default:
		m.leftForModel = e.model
		m.end(modelNotSelected)
	}
}

// waitAgainIfBackOn brings back a wait that the choice of another model has ended.
func (m *Machine) waitAgainIfBackOn(change ModelChanged) {
	f := change.Failure
	if f == nil || !m.Config.Enabled {
		return
	}
	leftHere := m.leftForModel == change.Model && (f.Saved == nil || f.standing()) && f.Waitable()
	leftOnRecord := f.Saved != nil && Reason(f.Saved.Ended) == OtherModel && f.Saved.SessionID == m.session.Session && f.waitedFor() == change.Model
	if leftHere || leftOnRecord {
		m.begin(*f)
		m.restore(*f)
		m.episode.notice = reminder
		m.become(awaitingLogin{}, "its model is selected again")
	}
}
