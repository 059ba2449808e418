package recovery

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/ledger"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/quota"
	"github.com/pi-valet/pi-valet/internal/saved"
)

type phase int

const (
	// nominated: the error reads as a quota window. The host's word on the login arms the wait or drops it.
	nominated phase = iota
	// waiting: left for asked when there is room and it is our turn, or for running if someone else starts a run.
	waiting
	// asked: a Retry is on its way. The host's answer leads to running, back to waiting, or to the end.
	asked
	// running: left when the run settles, for nominated if it hit a limit again.
	running
)

// episode lasts from a quota failure until a run settles without error, or something else ends it.
type episode struct {
	phase   phase
	failure Failure
	// model is the one waited for. It is zero until the host has named it.
	model protocol.Model
	// failedAt is our place in the account's queue.
	failedAt time.Time
	// since is when we last learnt that there was no room. Only a later check shows that there is.
	since time.Time
	// hint is the reset that the error stated, and observed the one that usage last showed, for window.
	hint, observed time.Time
	window         string
	notBefore      time.Time
	// backoffUntil holds a retry that the usage endpoint alone would allow.
	backoffUntil time.Time
	readySince   time.Time
	// attempts counts accepted retries since the last completed message, and setbacks those that the network lost.
	attempts, setbacks int
	armed, announced   bool
	hostBusy           bool
	// cancelled is set when the user cancels during a retry, whose failure must not start a new wait.
	cancelled bool
	retry
}

// retry describes the latest try.
type retry struct {
	retriedAt time.Time
	// byUser marks a run that is not ours to count.
	byUser, onHint              bool
	begun, answered, progressed bool
}

func (m *Machine) failed(f Failed) {
	switch e := m.episode; {
	case f.Stopped:
		m.stopped(f.Failure)
	case e == nil:
		m.nominate(f)
	case e.cancelled:
		m.endOn(f.Failure, Cancelled)
	case f.ID != e.failure.ID:
		m.failedAgain(f)
	case e.begun:
		// The run was stopped before it had stored anything.
		m.end(Aborted)
	}
}

func (m *Machine) stopped(f Failure) {
	if m.Config.Enabled && (m.episode != nil || f.Waitable()) {
		m.endOn(f, Aborted)
		m.emit(protocol.Warning(m.youStopped()))
	}
}

// compacted has the context measured again.
func (m *Machine) compacted() {
	if e := m.episode; e != nil && e.phase == waiting {
		e.phase, e.failure.Tokens = nominated, 0
	}
}

func (m *Machine) nominate(f Failed) {
	inherited := f.At.Before(m.session.ForkedAt) || (f.Saved != nil && f.Saved.SessionID != m.session.Session)
	switch {
	case !m.Config.Enabled && m.session.Setting == InCommand:
		m.emit(protocol.Warning(turnedOff))
	case !m.Config.Enabled || inherited || (f.Saved != nil && !f.standing()):
	case f.Kind.Incurable() && !f.Reopened:
		m.emit(protocol.Warning(incurable(f.Kind)))
	case !f.Waitable():
	case f.Shared:
		m.emit(protocol.Warning(sharedSession))
	case f.Reopened && m.session.Setting == InHost && saved.Stale(f.At, f.knownReset(), m.Now):
		m.emit(protocol.Warning(m.tooOld(f.At)))
	default:
		m.begin(f.Failure)
		if f.Reopened {
			m.restore(f)
		}
	}
}

func (f Failure) knownReset() time.Time {
	if f.Saved != nil && !f.Saved.ResetAt.IsZero() {
		return f.Saved.ResetAt
	}
	return f.ResetAt
}

func (m *Machine) begin(f Failure) {
	m.episode = &episode{failure: f, failedAt: f.At, since: m.Now, hint: f.ResetAt, notBefore: m.Now.Add(m.minDelay())}
	m.written = saved.Wait{}
}

// restore picks up a wait from before the session was opened.
func (m *Machine) restore(f Failed) {
	e := m.episode
	e.model = f.Model
	if f.Saved != nil {
		m.written = *f.Saved
		e.observed, e.attempts, e.announced = f.Saved.ResetAt, f.Saved.Attempts, true
		// The record has the guards that the session ran under, which this opening may lack.
		if g := f.Saved.Guards; g != nil {
			m.keepGuards(*g, f.Guards)
		}
	}
	if m.session.Setting == InCommand {
		// Nobody needs time to cancel what they have just asked for.
		e.announced, e.notBefore = false, earliest(e.notBefore, f.At.Add(m.minDelay()))
	}
	if f.Busy {
		e.phase, e.retry = running, retry{byUser: true, begun: true}
	}
}

func (m *Machine) keepGuards(recorded saved.Guards, live *saved.Guards) {
	e := m.episode
	e.model = protocol.Model{Provider: recorded.Provider, ID: recorded.Model}
	var narrower bool
	if e.failure.Guards, narrower = recorded.Narrowed(live); narrower {
		m.written = saved.Wait{}
	}
	if lost := recorded.LostIn(live); len(lost) > 0 && m.session.Setting == InHost {
		m.emit(protocol.Warning(m.fewerGuards(lost)))
	}
}

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// arm decides, once the login is known, whether this is a wait that we can see through.
func (m *Machine) arm() {
	e, login := m.episode, m.probe.login
	switch onKey := quota.NeedsSubscription(login.Model.Provider, login.BaseURL) && !login.Subscription; {
	case onKey && m.session.Setting == InCommand:
		m.giveUp(noWindow)
	case onKey:
		m.drop()
	case !m.session.CanRetry:
		m.giveUp(noRetry)
	case !m.probe.hasEndpoint && (e.resetAt().IsZero() || !m.Config.ResumeAtHintIfUsageUnavailable):
		m.giveUp(m.nothingToWaitFor())
	default:
		e.phase, e.armed, e.model = waiting, true, login.Model
		if login.ContextTokens > 0 {
			e.failure.Tokens = int(login.ContextTokens)
		}
		m.save("")
		if m.session.Setting == InPrintMode {
			m.giveUp(m.printModeNotice())
		}
	}
}

// failedAgain handles a run that began during the episode and failed.
func (m *Machine) failedAgain(f Failed) {
	e := m.episode
	m.releaseTurn()
	switch {
	case f.Kind == quota.Window && e.armed:
		m.refused(f.Failure)
	case f.Kind.Transient() && e.armed && !e.answered:
		m.setBack(f.Failure)
	default:
		if e.armed && !f.Kind.Incurable() {
			m.emit(protocol.Warning(m.otherError()))
		}
		m.end(OtherError)
		m.nominate(f)
	}
}

func (m *Machine) refused(f Failure) {
	e := m.episode
	if e.progressed {
		e.failedAt = f.At
		// The context has grown, and the user must hear if that ends automatic resumes.
		e.announced = e.announced && !m.exceedsLimit(f.Tokens)
	}
	e.failure, e.since, e.hint, e.setbacks = f, m.Now, f.ResetAt, 0
	if !e.observed.After(m.Now) || f.Model != e.model {
		e.observed = time.Time{}
	}
	e.notBefore, e.backoffUntil = m.Now.Add(m.minDelay()), m.Now.Add(m.ladder(e.attempts))
	if !e.byUser && !e.progressed {
		m.account().Refusal = ledger.Refusal{At: m.Now, Until: e.backoffUntil, ResetAt: f.ResetAt, Model: e.model.ID, Window: e.window}
	}
	switch limit := m.Config.MaxResumesPerEpisode; {
	case e.attempts >= limit:
		m.emit(protocol.Warning(m.outOfTries()))
		m.end(OutOfTries)
		return
	case e.attempts > 0 && e.attempts == limit-1 && !e.hint.IsZero():
		// Usage has been wrong so far, so the last attempt waits for the reset that the error states.
		e.backoffUntil = latest(e.backoffUntil, m.Config.WithSlack(e.hint))
	}
	e.phase, e.model, e.retry = nominated, protocol.Model{}, retry{}
}

// setBack keeps the wait after a retry that never reached a working provider.
func (m *Machine) setBack(f Failure) {
	e := m.episode
	if !e.byUser {
		e.attempts--
	}
	e.setbacks++
	delay := reconnectDelay(e.setbacks)
	if f.Kind != quota.Network {
		// Each try leaves failed messages in the session, and no check tells when an outage is over.
		delay = doubling(15*time.Second, 10*time.Minute, e.setbacks)
	}
	e.failure.ID, e.since, e.notBefore = f.ID, m.Now, m.Now.Add(delay)
	e.phase, e.retry = waiting, retry{}
}

func (m *Machine) modelIs(model protocol.Model) {
	e := m.episode
	switch {
	case e == nil || e.phase > waiting || e.model == (protocol.Model{}) || e.model == model:
	case e.armed:
		m.end(OtherModel)
	default:
		m.giveUp(m.otherModel())
	}
}

func (m *Machine) cancel(f *Failure) {
	switch e := m.episode; {
	case e != nil && e.phase >= asked:
		e.cancelled = true
		m.save(Cancelled)
		m.emit(protocol.Info("The turn is running already. If it hits a limit again, it will not resume."))
		return
	case e != nil:
		m.endOn(e.failure, Cancelled)
	// Print mode arms nothing, but the next opening would.
	case m.session.Setting == InPrintMode && f != nil && f.Waitable():
		m.endOn(*f, Cancelled)
	default:
		m.emit(protocol.Info("No turn is waiting for a quota."))
		return
	}
	m.emit(protocol.Info("The wait is cancelled. " + m.byHand() + "."))
}

// endOn puts on record that a failure is not to be waited for, whether or not it has been so far.
func (m *Machine) endOn(f Failure, reason Ended) {
	if m.episode == nil {
		m.begin(f)
	}
	m.episode.failure = f
	m.save(reason)
	m.drop()
}

// end closes the episode for good: reopening the session will not bring it back.
func (m *Machine) end(reason Ended) {
	if e := m.episode; e != nil && (e.armed || e.failure.standing()) {
		m.save(reason)
	}
	m.drop()
}

func (m *Machine) giveUp(why string) {
	m.emit(protocol.Warning(why))
	m.drop()
}

// drop forgets the episode and leaves the record as it is.
func (m *Machine) drop() {
	if m.episode != nil && m.probe.login.Account != "" {
		m.releaseTurn()
		m.account().Leave(m.session.Member)
	}
	m.episode = nil
}

// save records the wait if it has changed. Providers restate a reset with some jitter, which is no change.
func (m *Machine) save(ended Ended) {
	e, last := m.episode, m.written
	wait := saved.Wait{
		V: saved.Version, SessionID: m.session.Session, FailureID: e.failure.ID,
		Ended: string(ended), ResetAt: e.resetAt().UTC(), Attempts: e.attempts, Guards: e.failure.Guards,
	}
	if wait.FailureID == last.FailureID && wait.Ended == last.Ended && wait.ResetAt.Sub(last.ResetAt).Abs() < time.Minute {
		return
	}
	m.written = wait
	m.emit(protocol.Append{CustomType: saved.WaitType, Data: wait})
}

// resetAt is the best known reset. Usage outranks the error's hint, which is often rounded.
func (e *episode) resetAt() time.Time {
	if !e.observed.IsZero() {
		return e.observed
	}
	return e.hint
}
