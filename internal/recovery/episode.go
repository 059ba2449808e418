package recovery

import (
	"cmp"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/usage/failure"
)

func (m *Machine) failed(f Failed) {
	if m.needsCauseCheck(f) {
		m.startCauseCheck(f)
	} else {
		m.takeFailure(f)
	}
}

func (m *Machine) takeFailure(f Failed) {
	if a := m.episode.attempt(); m.episode == nil || (a != nil && a.progress >= gaveOutput) {
		f = asWindow(f)
	}
	switch e, a := m.episode, m.episode.attempt(); {
	case f.Stopped:
		m.stoppedByUser(f.Failure)
	case e == nil:
		m.firstFailure(f)
	case a != nil && a.cancelled:
		m.endFor(f.Failure, Cancelled, "")
	case f.ID != e.failure.ID:
		m.failedAgain(f)
	case a != nil && a.progress >= runStarted:
		// The run was stopped before it had stored anything.
		m.endFromOutside(Aborted)
	}
}

// asWindow has a throttle waited for if it says when to come back, since the host has given up on it.
func asWindow(f Failed) Failed {
	if f.Kind == failure.Throttle && !f.RetryAt.IsZero() && !f.Reopened {
		f.Kind, f.ResetAt = failure.Window, f.RetryAt
	}
	return f
}

func (m *Machine) stoppedByUser(f Failure) {
	if m.Config.Enabled && (m.episode != nil || f.Waitable()) {
		m.endFor(f, Aborted, m.youStopped())
		if m.session.Mode == InSubagent {
			m.outlook = m.outlook.Interrupted(m.Now)
		}
	}
}

// compacted has the context measured again.
func (m *Machine) compacted() {
	if e := m.episode; isIn[*waiting](e) {
		e.state, e.failure.Tokens = &awaitingLogin{}, 0
	}
}

// movedToCopy saves the wait again, since in the copy the old record passes for one that a fork has inherited.
func (m *Machine) movedToCopy(moved MovedToCopy) {
	if e := m.episode; e != nil && e.account != "" {
		m.account().Dequeue(m.session.Member)
	}
	m.session.Session, m.session.ResumeCommand = moved.SessionID, moved.ResumeCommand
	if _, stands := m.StandingWait(); stands {
		m.written = record.Wait{}
		m.save("")
	}
}

// firstFailure starts an episode, if the failure may be worth waiting for.
func (m *Machine) firstFailure(f Failed) {
	inherited := f.At.Before(m.session.ForkedAt)
	if f.Saved != nil {
		inherited = f.Saved.SessionID != m.session.Session
	}
	switch {
	case !m.Config.Enabled && m.session.Mode.hasCaller():
		m.warn(turnedOff)
	case !m.Config.Enabled || inherited || (f.Saved != nil && !f.standing()):
	case m.chainBroke(f.Failure):
		m.begin(f.Failure)
		m.episode.model = f.Model
		m.fallbackFailed(f.Failure)
	case f.Kind.Incurable() && !f.Reopened:
		m.warn(incurable(f.Failure))
	case !f.Waitable():
	case f.Shared && f.Reopened:
		m.warn(sharedSession)
	case f.Reopened && m.session.Mode == InHost && record.Stale(f.At, f.knownReset(), m.Now):
		m.warn(m.tooOld(f.At))
	default:
		m.begin(f.Failure)
		if f.Reopened {
			m.restore(f)
		}
	}
}

func (m *Machine) begin(f Failure) {
	m.episode = &episode{
		state: &awaitingLogin{}, failure: f, physical: f.Model, queuedAt: f.At, notBefore: m.Now.Add(m.minDelay()),
		reset: resetTimes{exhaustedAt: m.Now, refusedAt: f.At, fromError: f.ResetAt},
	}
	m.written, m.outlook, m.leftForModel = record.Wait{}, Outlook{}, protocol.Model{}
	m.noteChain(f)
}

// restore picks up a wait from before the session was opened.
func (m *Machine) restore(f Failed) {
	e := m.episode
	e.model, e.notice = f.Model, reopeningNotice
	if f.Reloaded {
		e.notice = noNotice
	}
	if f.Saved != nil {
		m.written = *f.Saved
		e.reset.fromUsage, e.attempts, e.others.exhausted = f.Saved.ResetAt, f.Saved.Attempts, slices.Clone(f.Saved.Others)
		e.queuedAt, e.blindRetries = clock.Earliest(f.Saved.Since, f.At), f.Saved.BlindRetries
		e.physical = cmp.Or(f.Saved.Routed, f.Model)
		// The record has the tools and permissions that the session ran with, which this opening may lack.
		if g := f.Saved.Guards; g != nil {
			m.keepPermissions(*g, f.Guards)
		}
	}
	if f.Model != e.model {
		// The turn was moved to that model, of which the error says nothing.
		e.reset.fromError = time.Time{}
	}
	if m.session.Mode == InCommand {
		// Nobody needs time to cancel what they have just asked for.
		e.notice, e.notBefore = reminder, clock.Earliest(e.notBefore, f.At.Add(m.minDelay()))
	}
	if f.Busy {
		e.state = &running{attempt{cause: byUser, progress: runStarted}}
	}
}

func (m *Machine) keepPermissions(recorded record.Guards, live *record.Guards) {
	e := m.episode
	e.model = recorded.UsedModel()
	var narrower bool
	if e.failure.Guards, narrower = recorded.Narrowed(live); narrower {
		m.written = record.Wait{}
	}
	if lost := recorded.LostIn(live); len(lost) > 0 && m.session.Mode == InHost {
		m.warn(m.widerPermissions(lost))
	}
}

func (m *Machine) identified(login protocol.Identified) {
	if !m.usage.Identified(login) || m.watched != (protocol.Model{}) {
		return
	}
	if e := m.episode; e != nil && !e.confirmed && e.failure.Saved == nil && e.model == login.Physical() {
		// With no record, a reopened session tells only which model failed, and not that a virtual one chose it.
		e.model = login.Model
	}
	m.modelIs(login.Model)
	if isIn[*waiting](m.episode) {
		m.confirm()
	}
}

// confirm decides, once the login is known, whether this is a wait that we can see through.
func (m *Machine) confirm() {
	e, login := m.episode, m.usage.Login()
	switch payPerUse := m.usage.IsPayPerUse() && !m.fallback.active() && len(e.others.exhausted) == 0; {
	case payPerUse && (e.confirmed || m.session.Mode.hasCaller()):
		m.abandon(noWindow)
	case payPerUse:
		m.forget()
	case !m.session.CanRetry:
		m.abandon(noRetry)
	case m.nothingToWaitFor() && len(m.wantedModels()) == 0:
		// With the tools and permissions on record, `pi-valet resume` can run the turn once the settings allow it.
		m.save("")
		m.abandon(m.noKnownReset())
	default:
		m.startWaiting(login)
	}
}

func (m *Machine) startWaiting(login protocol.Identified) {
	e := m.episode
	if e.account != "" && e.account != login.Account {
		// What was known of the other account says nothing of this one.
		m.leaveQueue()
		e.reset.exhaustedAt = m.Now
	}
	w, ok := e.state.(*waiting)
	if !ok {
		w = &waiting{}
	}
	e.state, e.confirmed, e.model, e.account, w.loginCheckedAt = w, true, login.Model, login.Account, m.Now
	e.physical = login.Physical()
	if a := m.account(); e.failure.Model == e.physical && e.failure.Kind == failure.Window {
		a.RefusedAt = clock.Latest(a.RefusedAt, e.failure.At)
	}
	if login.ContextTokens > 0 {
		e.failure.Tokens = int(login.ContextTokens)
	}
	m.save("")
	switch {
	case m.session.Mode == InPrintMode:
		m.warn(m.printModeNotice())
		m.forget()
	case e.notice == reopeningNotice:
		e.notice = noNotice
		m.warn(m.reopened())
	}
}

// nothingToWaitFor reports whether nothing would ever tell us to retry on this model.
func (m *Machine) nothingToWaitFor() bool {
	if m.usage.CanCheck() || m.episode.others.justSwitched {
		return false
	}
	if m.episode.reset.best().IsZero() {
		return !m.Config.RetryIfResetUnknown
	}
	return !m.Config.ResumeAtHintIfUsageUnavailable
}

// modelIs ends the wait if the selected model is not the one that it waits for.
func (m *Machine) modelIs(model protocol.Model) {
	e := m.episode
	if !m.Waiting() || isIn[*switching](e) || isIn[*checkingCause](e) || e.model == (protocol.Model{}) || e.model == model {
		return
	}
	if !e.confirmed && m.fallback.Own.Model == model && m.fallback.Model == e.model {
		// The host has reopened the session on the user's model, and not on the fallback that was waited for.
		m.waitFor(option{Model: model, resetAt: m.fallback.ResetAt, exhausted: true})
		return
	}
	m.leftForModel = e.model
	if e.confirmed {
		m.end(OtherModel, m.modelWasChanged())
	} else {
		m.abandon(m.modelNotSelected())
	}
}

func (m *Machine) modelChanged(change ModelChanged) {
	m.userPicked(change.Model)
	f := change.Failure
	if m.episode != nil || f == nil {
		m.modelIs(change.Model)
		return
	}
	leftHere := m.leftForModel == change.Model && (f.Saved == nil || f.standing())
	leftOnRecord := f.Saved != nil && Ended(f.Saved.Ended) == OtherModel && f.Saved.SessionID == m.session.Session && f.waitedFor() == change.Model
	if m.Config.Enabled && (leftOnRecord || (leftHere && f.Waitable())) {
		m.begin(*f)
		m.restore(Failed{Failure: *f})
		m.episode.notice = reminder
	}
}
