// Package naming decides when a session is named, and who owns its name.
//
// The machine is pure. Each step gets the time, the settings and the conversation, and returns effects
// for the host; it has no clock, file or goroutine. What the name is, is package title's business.
package naming

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/saved"
	"github.com/pi-valet/pi-valet/internal/title"
	"github.com/pi-valet/pi-valet/internal/transcript"
)

// slowRun is how long a first run may keep a session nameless.
const slowRun = 15 * time.Second

// Session is a session as it was opened.
type Session struct {
	protocol.Opened
	// Records are its custom entries, on all branches.
	Records []transcript.Entry
	// LeftTo names another extension that does the naming.
	LeftTo string
	// Before is the session that the host had open before this one.
	Before Left
}

// World is what a step may look at.
type World struct {
	Now          time.Time
	Config       config.Naming
	Conversation transcript.Conversation
	Using        protocol.Using
	// Exhausted reports whether a model's quota is known to be used up.
	Exhausted func(protocol.Model) bool
}

// Opened starts the machine.
type Opened struct{}

// Prompted means that a user message has joined the conversation.
type Prompted struct{}

// Ran means that a run has settled, having added to the conversation.
type Ran struct{}

// Tick means that the time from WakeAt has come.
type Tick struct{}

// Machine is one session's naming.
type Machine struct {
	session  Session
	openedAt time.Time
	name     protocol.SessionName
	// record is our last entry, and inherited the names that the replaced extensions set.
	record    saved.Name
	inherited []string
	newer     bool
	// history is the names before the current one, oldest first. It is stored with the next name.
	history []saved.PastName

	// runs counts since the session was opened, and checkedRun is the count at the last request.
	runs, checkedRun int
	// owed means that the next run is an occasion, since the last one could not be used in full.
	owed bool
	// spent means that the imperative style's one occasion, the first usable message, has passed.
	spent     bool
	slowRunAt time.Time

	// request is the newest, and nil when there is none. No other may set a name.
	request     *request
	lastID      int
	lastFailure failure
	// standIn is the model that took the last request because the configured one was unavailable.
	standIn protocol.Model
	// limits holds the resets that naming requests have run into.
	limits map[protocol.Model]time.Time

	// These belong to the step in progress.
	World
	effects []protocol.Effect
}

// New returns the machine for a session. Its first event is Opened.
func New(session Session) *Machine {
	m := &Machine{session: session, name: session.SessionName, limits: map[protocol.Model]time.Time{}}
	m.record, _ = saved.Last[saved.Name](session.Records, saved.NameType)
	m.newer = saved.Newer(session.Records, saved.NameType)
	m.inherited = inheritedNames(session.Records)
	m.history = m.record.History
	if m.record.Name != m.name.Name {
		// Someone else replaced it, and nothing says when.
		m.history = withPast(m.history, m.record.Name, time.Time{})
	}
	m.session.Records = nil
	return m
}

// Name is the session's name, whoever set it.
func (m *Machine) Name() string { return m.name.Name }

// WakeAt is when the machine wants a Tick. It is zero while nothing is pending.
func (m *Machine) WakeAt() time.Time {
	switch {
	case m.request != nil:
		return m.request.deadline
	case m.name.Name != "" || m.record.Locked:
		return time.Time{}
	}
	return m.slowRunAt
}

// Step handles an event of this package, or one of the host's.
func (m *Machine) Step(w World, event any) []protocol.Effect {
	m.World, m.effects = w, nil
	switch e := event.(type) {
	case Opened:
		m.opened()
	case Prompted:
		m.prompted()
	case Ran:
		m.ran()
	case Tick:
		m.tick()
	case protocol.Compacted:
		m.compacted()
	case protocol.Navigated:
		m.cancel()
		m.slowRunAt = time.Time{}
	case protocol.Renamed:
		m.renamed(e.SessionName)
	case protocol.Command:
		m.command(e)
	case protocol.Completed:
		m.completed(e)
	case protocol.NameSet:
		m.nameSet(e)
	}
	m.World = World{}
	return m.effects
}

func (m *Machine) emit(effect protocol.Effect) { m.effects = append(m.effects, effect) }

func (m *Machine) opened() {
	m.openedAt = m.Now
	m.keepParentsLock()
	// A request may have been lost with the engine before this one.
	lost := m.session.Restarted && m.name.Name == ""
	m.spent = m.session.HadHistory || (!lost && m.hasRequest())
	switch {
	case !lost:
	case m.session.Busy || m.Config.Style == config.Imperative:
		m.prompted()
	default:
		m.occasion()
	}
}

// hasRequest reports whether the user has written anything that a name could be made from.
func (m *Machine) hasRequest() bool {
	firstMessageOnly := config.Naming{Style: config.Imperative}
	_, ok := title.NewJob(title.Input{Config: firstMessageOnly, Conversation: m.Conversation})
	return ok
}

func (m *Machine) prompted() {
	switch style := m.Config.Style; {
	case m.spent:
	case style == config.Imperative && m.mayName():
		m.spent = m.start(automatic, "")
	default:
		m.spent = m.hasRequest()
	}
	if m.Config.Style == config.Structured && m.runs == 0 && m.name.Name == "" && m.slowRunAt.IsZero() && !m.owed && m.mayName() {
		m.slowRunAt = m.Now.Add(slowRun)
	}
}

func (m *Machine) ran() {
	m.runs++
	m.slowRunAt = time.Time{}
	m.forgetLimit()
	nameless := m.name.Name == "" && m.request == nil
	due := false
	switch every := m.Config.CheckEveryTurns; m.Config.Style {
	case config.Structured:
		// A new session may already have a title of the host's.
		first := m.runs == 1 && m.lastID == 0 && !m.session.HadHistory && !m.session.Restarted
		due = nameless || first || m.owed || (every > 0 && m.runs-m.checkedRun >= every)
	case config.Short:
		due = nameless || m.runs%2 == 1
	}
	if due {
		m.occasion()
	}
}

func (m *Machine) compacted() {
	if m.Config.Style != config.Structured {
		return
	}
	m.occasion()
	// In the middle of a first run, this does not take the place of the check at its end.
	m.owed = m.owed || !m.slowRunAt.IsZero()
}

func (m *Machine) tick() {
	if r := m.request; r != nil && !r.deadline.IsZero() && !m.Now.Before(r.deadline) {
		m.emit(protocol.Cancel{ID: r.id})
		m.fail(r.TimedOut())
	}
	if m.request == nil && !m.slowRunAt.IsZero() && !m.Now.Before(m.slowRunAt) {
		m.slowRunAt = time.Time{}
		if m.name.Name == "" {
			m.occasion()
			m.owed = true
		}
	}
}

// mayName reports whether the session may be named unasked. A request that the user made goes first.
func (m *Machine) mayName() bool {
	return m.offReason() == "" && m.mayReplace() && (m.request == nil || m.request.origin == automatic)
}

// occasion names the session if that is ours to do.
func (m *Machine) occasion() {
	if m.mayName() {
		m.owed = false
		m.start(automatic, "")
	}
}

// LeavesNaming reports whether the host's own titler should run in our place. It would not respect a lock.
func (m *Machine) LeavesNaming(c config.Naming) bool {
	return (!c.Enabled || m.session.LeftTo != "") && !m.record.Locked
}

// offReason says why there is no automatic naming, whoever owns the name.
func (m *Machine) offReason() string {
	switch s := m.session; {
	case m.newer:
		return "a newer pi-valet has named this session"
	case s.LeftTo != "":
		return s.LeftTo + " is loaded and does the naming"
	case !m.Config.Enabled:
		return `"enabled" is false in session-namer.json`
	case !s.Mode.HasUI():
		return "the host is in " + string(s.Mode) + " mode"
	case s.Mode == protocol.RPC && !s.Stored:
		return "the host was started with --no-session"
	case s.Mode == protocol.RPC && m.Config.Style == config.Short:
		return "the short style names only in the terminal"
	}
	return ""
}
