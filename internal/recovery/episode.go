package recovery

import (
	"cmp"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
)

// episode lasts from a quota failure until a run succeeds, or something else ends the wait.
type episode struct {
	failure Failure
	// saved is the wait as it is on record. It is zero for a failure that has not been waited for.
	saved record.Wait
	// model is the one waited for. It is zero until the host has named it.
	model protocol.Model
	// physical is the model whose quota counts. It differs only if model is a virtual one of Pi's.
	physical protocol.Model
	// accountKey is the ledger's key for that model's login, once the host has named it.
	accountKey     string
	loginCheckedAt time.Time
	// enteredAt is when the present state began, and readySince when only the queue began to keep us waiting.
	enteredAt, readySince time.Time
	// queuedAt is our place in the account's queue: the time of the first failure since the agent last made progress.
	queuedAt time.Time
	reset    resetTimes
	// reservedUntil is set while the reserve is waited for.
	reservedUntil time.Time
	// notBefore keeps the minimum delay after a failure.
	notBefore time.Time
	// backoffUntil delays a retry that usage alone would allow, after the provider has contradicted it.
	backoffUntil time.Time
	// attempts counts accepted retries since the last completed message. Those that never reached a working
	// provider, and those made with no known reset, are counted apart and do not use one up.
	attempts, lostRetries, blindRetries int
	others                              otherModels
	notice                              notice
	// toldOf is the hold that the user last heard of.
	toldOf Hold
	// toldOfReserve is the window whose reserve they last heard of.
	toldOfReserve string
	// promised is the other model that the notice has named, if any.
	promised protocol.Model
	// chosen is the model that the user has asked to go on with, until the turn has been moved to it.
	chosen       protocol.Model
	chosenAt     time.Time
	inBackground bool
	// finished tells of the resumed turn before a queued prompt. It is raised only if that prompt has to wait.
	finished []line
	// refusedMessage means that the failure is that of a message which had ended an earlier wait.
	refusedMessage bool
}

// notice is what the user has yet to be told of a wait.
type notice int

const (
	// limitNotice is due once the first check has told when the turn resumes.
	limitNotice notice = iota
	// reminder is that notice for a stop that is no news, and so raises no alert.
	reminder
	// reopeningNotice is due at once, so that someone who only wants to read the session can cancel in time.
	reopeningNotice
	noNotice
)

// resetTimes is what is known of when the model's quota comes back.
type resetTimes struct {
	// exhaustedAt is when we last learnt that the quota was used up. Only a later check can show that it is back.
	exhaustedAt time.Time
	// refusedAt is when the provider last refused a request.
	refusedAt time.Time
	// fromError is the reset that the error stated, and fromUsage the one that usage last showed, for window.
	fromError, fromUsage time.Time
	window               string
	// untried means that nothing says that the model is exhausted: the turn was just moved to it, or has finished on it.
	untried bool
}

// best prefers usage to the error's statement, which is often rounded.
func (r resetTimes) best() time.Time { return cmp.Or(r.fromUsage, r.fromError) }

func (e *episode) onRecord() bool { return e != nil && e.saved.FailureID != "" }

// routed is the model that stands in for a virtual one, or zero.
func (e *episode) routed() protocol.Model {
	if e.physical == e.model {
		return protocol.Model{}
	}
	return e.physical
}

func (m *Machine) begin(f Failure) {
	m.episode = &episode{
		failure: f, physical: f.Model, queuedAt: f.At, notBefore: m.Now.Add(m.minDelay()),
		reset: resetTimes{exhaustedAt: m.Now, refusedAt: f.At, fromError: f.ResetAt, untried: f.Finished},
	}
	if f.standing() {
		m.episode.saved = *f.Saved
	}
	m.outlook, m.leftForModel = Outlook{LastSwitch: m.outlook.LastSwitch}, protocol.Model{}
	m.noteChain(f)
}

// restore picks up a wait that began earlier.
func (m *Machine) restore(f Failure) {
	e := m.episode
	e.model = f.waitedFor()
	var ranUnder record.Conditions
	if saved := f.Saved; saved != nil {
		e.reset.fromUsage, e.attempts, e.others.exhausted = saved.ResetAt, saved.Attempts, slices.Clone(saved.Others)
		e.queuedAt, e.blindRetries, e.physical = clock.Earliest(saved.Since, f.At), saved.BlindRetries, cmp.Or(saved.Routed, f.Model)
		ranUnder = saved.Conditions
	}
	e.failure.Conditions = ranUnder.FilledFrom(f.Conditions)
	if f.Model != e.model {
		// The turn was moved to that model, of which the error says nothing.
		e.reset.fromError = time.Time{}
	}
}

// wait is the episode's record.
func (m *Machine) wait(ended Reason) record.Wait {
	e := m.episode
	wait := record.Wait{
		V: record.Version, SessionID: m.session.Session, FailureID: e.failure.ID, Ended: string(ended), ResetAt: clock.Latest(e.reset.best(), e.reservedUntil).UTC(),
		Attempts: e.attempts, BlindRetries: e.blindRetries, Conditions: e.failure.Conditions, Thinking: e.failure.Thinking,
		Others: slices.Clone(e.others.exhausted), StartedBy: m.session.StartedBy, AgentDir: m.session.AgentDir, Routed: e.routed(),
		Subagent: m.session.StartedByAgent, Finished: e.failure.Finished,
	}
	if e.queuedAt.Before(e.failure.At) {
		wait.Since = e.queuedAt.UTC()
	}
	return wait
}

// save records the wait if it has changed. Providers restate a reset with some jitter, which is no change.
func (m *Machine) save(ended Reason) {
	wait, last := m.wait(ended), m.episode.saved
	if wait.SessionID == last.SessionID && wait.FailureID == last.FailureID && wait.Ended == last.Ended &&
		wait.Guards.UsedModel() == last.Guards.UsedModel() && wait.ResetAt.Sub(last.ResetAt).Abs() < time.Minute {
		return
	}
	m.episode.saved = wait
	m.emit(protocol.Append{CustomType: record.WaitType, Data: wait})
}

// movedToCopy saves the wait again, since in the copy the old record passes for one that a fork has inherited.
func (m *Machine) movedToCopy(moved MovedToCopy) {
	if m.InEpisode() {
		m.account().Dequeue(m.session.Member)
	}
	m.session.Session, m.session.ResumeCommand = moved.SessionID, moved.ResumeCommand
	if m.stands() {
		m.save("")
	}
}
