// Package naming decides when a session is named, and who owns its name.
//
// The machine is pure. Each step gets the time, the settings and the conversation, and returns effects
// for the host; it has no clock, file or goroutine. The names come from packages prompt and local.
package naming

import (
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/naming/prompt"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

const (
	// slowRun is how long a first run may keep a session nameless.
	slowRun = 15 * time.Second
	// idleAfter is how long a session must be idle to get a final check.
	idleAfter = 3 * time.Minute
	// finalCheckGap is the least time between two final checks.
	finalCheckGap = 15 * time.Minute
)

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
	// AwaitsQuota is true from a quota failure until the resumed run has settled.
	AwaitsQuota bool
}

// Machine is one session's naming.
type Machine struct {
	session  Session
	openedAt time.Time
	name     protocol.SessionName
	// record is our last entry, and inherited the names that the replaced extensions set.
	record    record.Name
	inherited []string
	// hasNewerRecord means that a newer pi-valet has written an entry that this one cannot read.
	hasNewerRecord bool
	// history is the names before the current one, oldest first. It is stored with the next name.
	history []record.PastName

	// runs counts since the session was opened, and checkedRun is the count at the last request.
	runs, checkedRun int
	// nameAfterNextRun is set when the last check was skipped or came in the middle of a run.
	nameAfterNextRun bool
	// firstMessageSeen means that the first usable message, the only one that the imperative style names from, has passed.
	firstMessageSeen bool
	slowRunAt        time.Time
	// A final check follows what may be a session's last runs: a resumed turn, or runs before an idle spell.
	finalCheckAt, lastFinalCheck time.Time
	// resuming is set while the run in progress is one that a quota had stopped.
	resuming bool

	// request is the newest, and nil when there is none. No other may set a name.
	request     *request
	lastID      int
	lastFailure failedRequest
	// fallback is the model that took the last request because the configured one was unavailable.
	fallback protocol.Model
	// limits holds the resets that naming requests have run into.
	limits map[protocol.Model]time.Time

	// These belong to the step in progress.
	World
	effects []protocol.Effect
}

// New returns the machine for a session. Its first event is Opened.
func New(session Session) *Machine {
	m := &Machine{session: session, name: session.SessionName, limits: map[protocol.Model]time.Time{}}
	m.record, _ = record.Last[record.Name](session.Records, record.NameType)
	m.hasNewerRecord = record.Newer(session.Records, record.NameType)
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
	case !m.mayReplace():
		return time.Time{}
	case m.name.Name == "" && !m.slowRunAt.IsZero():
		return m.slowRunAt
	}
	return m.finalCheckAt
}

// Busy reports whether a name is being asked for or set.
func (m *Machine) Busy() bool { return m.request != nil }

// Step handles one event.
func (m *Machine) Step(w World, event Event) []protocol.Effect {
	m.look(w)
	m.effects = nil
	switch e := event.(type) {
	case Opened:
		m.opened()
	case Prompted:
		m.prompted()
	case protocol.Started:
		m.resuming, m.finalCheckAt = m.AwaitsQuota, time.Time{}
	case Ran:
		m.ran()
	case Stopped:
		m.scheduleFinalCheck(idleAfter)
	case Tick:
		m.tick()
	case protocol.Compacted:
		m.compacted()
	case protocol.Navigated:
		m.cancel()
		m.slowRunAt, m.finalCheckAt = time.Time{}, time.Time{}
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

func (m *Machine) look(w World) {
	m.World = w
	if m.session.Lacks(protocol.AskModel) {
		m.Config.Model = config.Local
	}
}

func (m *Machine) emit(effect protocol.Effect) { m.effects = append(m.effects, effect) }

func (m *Machine) opened() {
	m.openedAt = m.Now
	m.keepParentsLock()
	// If the previous engine crashed, its request was lost with it.
	lost := m.session.Restarted && m.name.Name == ""
	m.firstMessageSeen = m.session.HadHistory || (!lost && m.hasRequest())
	switch {
	case !lost:
	case m.session.Busy || m.Config.Style == config.Imperative:
		m.prompted()
	default:
		m.nameIfAllowed()
	}
}

// hasRequest reports whether the user has written anything that a name could be made from.
func (m *Machine) hasRequest() bool {
	firstMessageOnly := config.Naming{Style: config.Imperative}
	_, ok := prompt.NewJob(prompt.Input{Config: firstMessageOnly, Conversation: m.Conversation})
	return ok
}

func (m *Machine) prompted() {
	switch style := m.Config.Style; {
	case m.firstMessageSeen:
	case style == config.Imperative && m.mayName():
		m.firstMessageSeen = m.start(automatic, "")
	default:
		m.firstMessageSeen = m.hasRequest()
	}
	if m.Config.Style == config.Structured && m.runs == 0 && m.name.Name == "" && m.slowRunAt.IsZero() && !m.nameAfterNextRun && m.mayName() {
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
		due = nameless || first || m.nameAfterNextRun || (every > 0 && m.runs-m.checkedRun >= every)
	case config.Short:
		due = nameless || m.runs%2 == 1
	case config.Imperative:
	}
	if due {
		m.nameIfAllowed()
	}
	if m.resuming {
		m.scheduleFinalCheck(0)
		m.finalCheckIfDue()
	} else {
		m.scheduleFinalCheck(idleAfter)
	}
	m.resuming = false
}

// needsFinalCheck leaves out a turn that waits for quota, which is checked once it has resumed.
func (m *Machine) needsFinalCheck() bool {
	return m.Config.Style == config.Structured && m.Config.CheckEveryTurns > 0 && m.runs > m.checkedRun && !m.AwaitsQuota && m.mayName()
}

func (m *Machine) scheduleFinalCheck(delay time.Duration) {
	m.finalCheckAt = time.Time{}
	if m.needsFinalCheck() {
		// The gap is bounded in case the clock has been set back.
		gapLeft := min(m.lastFinalCheck.Add(finalCheckGap).Sub(m.Now), finalCheckGap)
		m.finalCheckAt = m.Now.Add(max(delay, gapLeft))
	}
}

func (m *Machine) finalCheckIfDue() {
	if m.request != nil || m.finalCheckAt.IsZero() || m.Now.Before(m.finalCheckAt) {
		return
	}
	m.finalCheckAt = time.Time{}
	if m.needsFinalCheck() {
		m.lastFinalCheck = m.Now
		m.nameIfAllowed()
	}
}

func (m *Machine) compacted() {
	if m.Config.Style != config.Structured {
		return
	}
	m.nameIfAllowed()
	// In the middle of a first run, this does not take the place of the check at its end.
	m.nameAfterNextRun = m.nameAfterNextRun || !m.slowRunAt.IsZero()
}

func (m *Machine) tick() {
	if r := m.request; r != nil && !r.deadline.IsZero() && !m.Now.Before(r.deadline) {
		m.emit(protocol.Cancel{ID: r.id})
		m.fail(r.TimedOut())
	}
	if m.request == nil && !m.slowRunAt.IsZero() && !m.Now.Before(m.slowRunAt) {
		m.slowRunAt = time.Time{}
		if m.name.Name == "" {
			m.nameIfAllowed()
			m.nameAfterNextRun = true
		}
	}
	m.finalCheckIfDue()
}

// mayName reports whether the session may be named unasked. A request that the user made goes first.
func (m *Machine) mayName() bool {
	return m.offReason() == "" && m.mayReplace() && (m.request == nil || m.request.origin == automatic)
}

// nameIfAllowed names the session if that is ours to do.
func (m *Machine) nameIfAllowed() {
	if m.mayName() {
		m.nameAfterNextRun = false
		m.start(automatic, "")
	}
}

// LeavesNaming reports whether the host's own titler should run in our place. It would not respect a lock.
func (m *Machine) LeavesNaming(c config.Naming) bool {
	return (!c.Enabled || m.session.LeftTo != "" || m.session.Lacks(protocol.SetNames)) && !m.record.Locked
}

// cannotName says why no name can be made, even if the user asks for one.
func (m *Machine) cannotName() string {
	if m.session.Lacks(protocol.SetNames) {
		return "this release of the host gives pi-valet no way to set a name"
	}
	return strings.TrimSuffix(m.Config.Unusable, ".")
}

// offReason says why there is no automatic naming, whoever owns the name.
func (m *Machine) offReason() string {
	switch s := m.session; {
	case m.hasNewerRecord:
		return "a newer pi-valet has named this session"
	case s.LeftTo != "":
		return s.LeftTo + " is loaded and does the naming"
	case m.cannotName() != "":
		return m.cannotName()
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
