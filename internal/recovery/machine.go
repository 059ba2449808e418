// Package recovery follows a session from a quota failure to its retry.
//
// The machine is pure. Each step gets the time, the settings, the accounts' shared ledger and the result of the
// check before a retry, and returns effects for the host; it has no clock, file or goroutine.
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

// Session is what stays the same while a session is open.
type Session struct {
	ledger.Member
	Mode     Mode
	CanRetry bool
	// CanSwitchModel is unset if the host cannot change models safely, or the user has chosen one for this run.
	CanSwitchModel bool
	// ResumeCommand finishes the turn while the session is closed.
	ResumeCommand string
	// AgentDir, StartedBy and StartedByAgent go on record with the wait.
	AgentDir       string
	StartedBy      []string
	StartedByAgent bool
	// FollowUpKey is what queues a prompt during a wait, if anything does.
	FollowUpKey string
	// HasMenu means that /valet opens one.
	HasMenu bool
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
	// Hold is what the check makes of RanUnder at this moment.
	Hold Hold
	// Queued counts the prompts that the host keeps back.
	Queued int
	// Reply is the one that has finished the turn. It is set for Succeeded, if a prompt is queued.
	Reply Failure
	// ReplyStart is the start of its text, safe to show. It is set for Succeeded.
	ReplyStart string
}

// Machine is one session's recovery.
type Machine struct {
	session Session
	state   state
	// episode is nil in the idle state.
	episode *episode
	usage   *usage.Machine
	// watched is the model whose login the usage machine asks about. It is zero for the selected one.
	watched    protocol.Model
	report     *pendingReport
	wayBack    wayBack
	prompts    promptQueue
	newMessage newMessage
	// leftForModel is the model whose wait ended when the user selected another.
	leftForModel protocol.Model
	// reserveUnseenOn is the last model of which the user was told that its reserve cannot be kept.
	reserveUnseenOn protocol.Model
	// expectedAt is when the turn was last expected to run, or did.
	expectedAt time.Time
	// outlook, footer and keepOpen are what was last shown or sent.
	outlook  Outlook
	footer   protocol.Footer
	keepOpen protocol.KeepOpen

	// These belong to the step in progress.
	World
	effects     []protocol.Effect
	transitions []Transition
	wakeAt      time.Time
}

// New returns a machine with nothing pending.
func New(session Session) *Machine {
	return &Machine{session: session, state: idle{}, usage: usage.New(session.Member)}
}

// WakeAt is when the machine wants a Tick. It is zero while nothing is pending.
func (m *Machine) WakeAt() time.Time { return m.wakeAt }

// Pending reports whether an episode, or a command's question to the host, is under way.
func (m *Machine) Pending() bool { return m.InEpisode() || m.usage.Asking() || m.report != nil }

// InEpisode reports whether a turn is waiting, or is running again after a wait.
func (m *Machine) InEpisode() bool { return m.episode != nil }

// Waiting reports whether a turn is stopped, and its retry has not been asked for.
func (m *Machine) Waiting() bool { return m.InEpisode() && m.attempt() == nil }

// RanUnder returns the id of an episode's failed reply, and the conditions of its turn.
func (m *Machine) RanUnder() (failureID string, _ record.Conditions) {
	return m.episode.failure.ID, m.episode.failure.Conditions
}

// Wants reports whether an event could change anything. With nothing pending, few can.
func (m *Machine) Wants(event Event) bool {
	switch e := event.(type) {
	case Failed, Status, Cancel, Now, Background, GoOnWith, OpenedOnFallback, MovedToCopy, protocol.ModelSwitched, PromptsFound:
		return true
	case ModelChanged:
		return e.Failure != nil || m.Wants(Tick{})
	default:
		return m.Pending() || m.wayBack.watches() || m.prompts.state != "" || m.newMessage.isPending()
	}
}

// Step handles one event, and then does whatever is due.
func (m *Machine) Step(w World, event Event) []protocol.Effect {
	if back := m.Now.Sub(w.Now); back > 0 {
		m.rewind(back)
	}
	m.World, m.effects, m.transitions, m.wakeAt = w, nil, nil, time.Time{}
	keptOpen := m.keepOpen
	m.usage.Begin(w.Now, w.Ledger)
	m.handle(event)
	m.followNewMessage(event)
	m.usage.Expire()
	if m.Waiting() && !m.Config.Enabled {
		m.end(TurnedOff)
	}
	for last := state(nil); m.state != last; {
		last = m.state
		last.advance(m)
	}
	m.steerPrompts(event)
	m.answerStatus()
	m.watchOwnModel()
	questions, wakeAt := m.usage.End()
	m.emit(questions...)
	m.wake(wakeAt)
	m.showOutlook()
	m.noteExpectedRun()
	if m.keepOpen.On = m.session.Mode.keepsRunOpen && m.InEpisode(); m.keepOpen != keptOpen {
		m.emit(m.keepOpen)
	}
	return m.effects
}

func (m *Machine) handle(event Event) {
	m.wayBack.observe(event, m.Now)
	switch e := event.(type) {
	case protocol.Identified:
		if m.usage.Identified(e) && m.watched == (protocol.Model{}) {
			m.state.step(m, e)
		}
	case Failed, Reason, Progress, Cancel, Now, ModelChanged, protocol.ModelSwitched, protocol.Retried, protocol.Compacted:
		// What these mean depends on the state.
		m.state.step(m, e)
	case protocol.UsageFetched:
		m.usage.Fetched(e)
	case protocol.ModelsDescribed:
		if m.InEpisode() {
			m.episode.others.usable, m.episode.others.answered = e.Models, true
		}
	case Status:
		m.askForStatus(e)
	case Background:
		m.continueInBackground(e.Wait)
	case GoOnWith:
		m.goOnWith(e)
	case TakenUpInCopy:
		m.end(InCopy, e.SessionID)
	case protocol.SaveFailed:
		m.end(NotSaved, e.String())
	case MovedToCopy:
		m.movedToCopy(e)
	case PromptsFound:
		m.takeUpPrompts(e)
	case Closed:
		m.closed()
	}
}

func (m *Machine) emit(effects ...protocol.Effect) { m.effects = append(m.effects, effects...) }

// wake asks for a Tick no later than at.
func (m *Machine) wake(at time.Time) {
	if at.After(m.Now) {
		m.wakeAt = clock.Earliest(m.wakeAt, at)
	}
}

// rewind follows a clock that was set back, so that a delay does not grow by as much.
func (m *Machine) rewind(by time.Duration) {
	clock.Rewind(by, &m.newMessage.sentAt)
	if m.report != nil {
		clock.Rewind(by, &m.report.checkAskedAt)
	}
	if e := m.episode; e != nil {
		clock.Rewind(by, &e.enteredAt, &e.readySince, &e.loginCheckedAt, &e.reset.exhaustedAt, &e.reset.refusedAt, &e.others.askedAt, &e.notBefore, &e.backoffUntil, &e.chosenAt)
	}
}

// account is the ledger's entry for the login that the episode waits on. Until that is known, it is a blank one.
func (m *Machine) account() *ledger.Account {
	if m.episode.accountKey == "" {
		return &ledger.Account{}
	}
	return m.Ledger.Account(m.episode.accountKey)
}

// watch points the usage machine at a model's login; the zero model stands for the selected one.
// It reports false while a question about another model is unanswered.
func (m *Machine) watch(model protocol.Model) bool {
	if model != m.watched && !m.usage.Asking() {
		m.watched = model
		m.usage.Forget()
		m.usage.Watch(model)
	}
	// For a virtual model, the one that failed is what counts.
	var routed protocol.Model
	if s, isChecking := m.state.(*checkingCause); m.watched != routed {
		routed = m.wayBack.Routed
	} else if isChecking {
		routed = s.failed.Model
	} else if m.InEpisode() {
		routed = m.episode.physical
	}
	m.usage.Route(routed)
	return model == m.watched
}

// freshLogin reports whether the selected model's login was learnt in this step. If not, it sees that the host is asked.
func (m *Machine) freshLogin() bool {
	isSelected := m.watch(protocol.Model{})
	return m.usage.FreshLogin() && isSelected
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

func (w *World) minDelay() time.Duration { return seconds(w.Config.MinResumeDelaySeconds) }
func (w *World) poll() time.Duration     { return seconds(w.Config.PollMinutes * 60) }

// mismatchBackoff is the delay before try n, from 0, when usage and the provider's answer disagree.
func (w *World) mismatchBackoff(n int) time.Duration {
	steps := []time.Duration{0, 2 * time.Minute, 10 * time.Minute}
	return max(w.minDelay(), steps[min(n, len(steps)-1)])
}
