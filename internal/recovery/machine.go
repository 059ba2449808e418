// Package recovery follows a session from a quota failure to its retry.
//
// The machine is pure. Each step gets the time, the settings and the accounts' shared ledger, and returns
// effects for the host; it has no clock, file or goroutine.
package recovery

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/usage"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
)

// Mode is where the machine runs.
type Mode int

// The modes.
const (
	// InHost is a session that somebody has open.
	InHost Mode = iota
	// InPrintMode is a host that is about to exit: it saves the wait and leaves it.
	InPrintMode
	// InCommand is `pi-valet resume`.
	InCommand
	// InScript is a host in print mode that was told to wait.
	InScript
	// InSubagent is a subagent whose parent waits for its result.
	InSubagent
)

// hasCaller reports whether a program is waiting for the turn's outcome. No user can step in then.
func (m Mode) hasCaller() bool { return m == InCommand || m == InScript || m == InSubagent }

// Session is what stays the same while a session is open.
type Session struct {
	ledger.Member
	Mode     Mode
	CanRetry bool
	// CanSwitchModel is unset if the host cannot change models safely, or the user has chosen one for this run.
	CanSwitchModel bool
	// ResumeCommand finishes the turn while the session is closed.
	ResumeCommand string
	// AgentDir and StartedBy go on record with the wait.
	AgentDir  string
	StartedBy []string
	// Unsaved marks a session with no file.
	Unsaved bool
	// ForkedAt is when a fork was made. Failures before it belong to the original.
	ForkedAt time.Time
}

// World is what a step may look at. The step writes to Ledger.
type World struct {
	// Now has the zone in which times are shown.
	Now    time.Time
	Config config.Quota
	Ledger ledger.Ledger
}

// Machine is one session's recovery.
type Machine struct {
	session Session
	// episode is nil while nothing is pending.
	episode *episode
	usage   *usage.Machine
	// watched is the model whose login the usage machine asks about. It is zero for the selected one.
	watched  protocol.Model
	commands pendingCommands
	fallback fallback
	// leftForModel is the model whose wait ended when the user selected another.
	leftForModel protocol.Model
	outlook      Outlook
	// lastSwitch is the notice of the last move to another model.
	lastSwitch string
	// written is the last wait saved, and footer the last status shown, so that neither is repeated.
	written record.Wait
	footer  protocol.Footer
	wakeAt  time.Time

	// These belong to the step in progress.
	World
	effects []protocol.Effect
}

// New returns a machine with nothing pending.
func New(session Session) *Machine {
	return &Machine{session: session, usage: usage.New(session.Member)}
}

// WakeAt is when the machine wants a Tick. It is zero while nothing is pending.
func (m *Machine) WakeAt() time.Time { return m.wakeAt }

// Pending reports whether an episode, or a command's question to the host, is under way.
func (m *Machine) Pending() bool {
	return m.episode != nil || m.usage.Asking() || m.commands != pendingCommands{}
}

// InEpisode reports whether a turn is waiting, or is running again after a wait.
func (m *Machine) InEpisode() bool { return m.episode != nil }

// Waiting reports whether the quota is still thought to be exhausted.
func (m *Machine) Waiting() bool { return m.episode != nil && m.episode.attempt() == nil }

// WaitingFor is the id of the failed reply, while Waiting.
func (m *Machine) WaitingFor() string { return m.episode.failure.ID }

// Wants reports whether an event could change anything. With nothing pending, few can.
func (m *Machine) Wants(event Event) bool {
	switch e := event.(type) {
	case Failed, Status, Check, Cancel, Now, OpenedOnFallback, MovedToCopy:
		return true
	case ModelChanged:
		if e.Failure != nil {
			return true
		}
	case Ended, Closed, Superseded, TakenUpInCopy, Tick, Started, Output, Progressed, Compacted, Identified, UsageFetched, Retried,
		ModelsDescribed, ModelSwitched:
	}
	return m.Pending() || m.fallback.active()
}

// Step handles one event.
func (m *Machine) Step(w World, event Event) []protocol.Effect {
	if back := m.Now.Sub(w.Now); back > 0 {
		m.rewind(back)
	}
	m.World, m.effects, m.wakeAt = w, nil, time.Time{}
	m.usage.Begin(w.Now, w.Ledger)
	m.handle(event)
	m.usage.Expire()
	m.advance()
	m.answerCommands()
	m.watchOwnModel()
	questions, wakeAt := m.usage.End()
	m.effects = append(m.effects, questions...)
	m.wake(wakeAt)
	m.showOutlook()
	return m.effects
}

func (m *Machine) handle(event Event) {
	switch e := event.(type) {
	case Failed:
		m.fallback.agentActive = false
		m.failed(e)
	case Ended:
		m.fallback.agentActive = e == NewInput || (e == TurnedOff && m.fallback.agentActive)
		m.endFromOutside(e)
	case Closed:
		m.closed()
	case Superseded:
		if m.Waiting() {
			m.superseded()
		}
	case TakenUpInCopy:
		m.end(InCopy, m.takenUpInCopy(e.SessionID))
	case MovedToCopy:
		m.movedToCopy(e)
	case Compacted:
		m.compacted()
	case Status:
		m.commands.status, m.commands.subagents = true, e.Subagents
	case Check:
		m.commands.checkAskedAt, m.commands.subagents = m.Now, e.Subagents
		m.usage.StopBackingOff()
	case Cancel:
		m.cancel(e.Failure)
	case Now:
		m.retryNow(e)
	case ModelChanged:
		m.modelChanged(e)
	case OpenedOnFallback:
		m.openedOnFallback(e)
	case ModelsDescribed:
		m.modelsDescribed(e)
	case ModelSwitched:
		m.modelSwitched(e.Using)
	case Identified:
		m.identified(protocol.Identified(e))
	case UsageFetched:
		m.usage.Fetched(protocol.UsageFetched(e))
	case Retried:
		m.retried(e.Result)
	case Started:
		m.fallback.agentActive = true
		m.started()
	case Output:
		m.reach(gaveOutput)
	case Progressed:
		m.reach(completedMessage)
	case Tick:
		// Every step goes on to do what is due.
	}
}

func (m *Machine) emit(effect protocol.Effect) { m.effects = append(m.effects, effect) }

func (m *Machine) warn(message string) { m.emit(protocol.Warning(message)) }

// wake asks for a Tick no later than at.
func (m *Machine) wake(at time.Time) {
	if at.After(m.Now) {
		m.wakeAt = clock.Earliest(m.wakeAt, at)
	}
}

// rewind follows a clock that was set back, so that a delay does not grow by as much.
func (m *Machine) rewind(by time.Duration) {
	clock.Rewind(by, &m.commands.checkAskedAt)
	e := m.episode
	if e == nil {
		return
	}
	clock.Rewind(by, &e.reset.exhaustedAt, &e.reset.refusedAt, &e.others.askedAt, &e.notBefore, &e.backoffUntil)
	if a := e.attempt(); a != nil {
		clock.Rewind(by, &a.askedAt)
	} else if w, ok := e.state.(*waiting); ok {
		clock.Rewind(by, &w.readySince, &w.loginCheckedAt)
	} else if s, ok := e.state.(*checkingCause); ok {
		clock.Rewind(by, &s.since)
	}
}

// account is the ledger's entry for the login that the episode waits on.
func (m *Machine) account() *ledger.Account { return m.Ledger.Account(m.episode.account) }

// watch points the usage machine at a model's login; the zero model stands for the selected one.
// It reports false while a question about another model is unanswered.
func (m *Machine) watch(model protocol.Model) bool {
	if model != m.watched && !m.usage.Asking() {
		m.watched = model
		m.usage.Forget()
		m.usage.Watch(model)
	}
	m.usage.Route(m.routeOf(m.watched))
	return model == m.watched
}

// routeOf is the model that failed while a model was selected. It is what counts if that one is virtual.
func (m *Machine) routeOf(model protocol.Model) protocol.Model {
	switch e := m.episode; {
	case model != protocol.Model{}:
		return m.fallback.Routed
	case e == nil:
		return protocol.Model{}
	case isIn[*checkingCause](e):
		return e.state.(*checkingCause).failed.Model
	default:
		return e.physical
	}
}

// freshLogin reports whether the selected model's login was learnt in this step. If not, it sees that the host is asked.
func (m *Machine) freshLogin() bool {
	isSelected := m.watch(protocol.Model{})
	return m.usage.FreshLogin() && isSelected
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

func (m *Machine) minDelay() time.Duration { return seconds(m.Config.MinResumeDelaySeconds) }
func (m *Machine) poll() time.Duration     { return seconds(m.Config.PollMinutes * 60) }

// mismatchBackoff is the delay before try n, from 0, when usage and the provider's answer disagree.
func (m *Machine) mismatchBackoff(n int) time.Duration {
	steps := []time.Duration{0, 2 * time.Minute, 10 * time.Minute}
	return max(m.minDelay(), steps[min(n, len(steps)-1)])
}
