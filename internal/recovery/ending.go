package recovery

import (
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
)

// An episode is over in one of two ways. After end, the reason is on record and reopening the session does not
// bring the wait back. After abandon, only this process has stopped waiting. Both tell the user why.

func (m *Machine) end(reason Ended, why string) {
	if e := m.episode; e != nil && (e.confirmed || e.failure.standing()) {
		m.save(reason)
	}
	m.finish(reason, why)
}

// endFor is end for a failure that may not have been waited for so far.
func (m *Machine) endFor(f Failure, reason Ended, why string) {
	if m.episode == nil {
		m.begin(f)
	}
	m.episode.failure = f
	m.save(reason)
	m.finish(reason, why)
}

func (m *Machine) abandon(why string) { m.finish(GivenUp, why) }

// finish says why the episode is over, unless that is empty, and leaves the outcome for `pi-valet status`.
func (m *Machine) finish(reason Ended, why string) {
	if m.episode == nil {
		return
	}
	if why != "" {
		m.warn(why)
	}
	m.outlook = Outlook{Stage: Over, Ended: reason, Note: why, FailureID: m.episode.failure.ID, ResumedAt: m.outlook.ResumedAt, EndedAt: m.Now}
	switch {
	case reason == Succeeded && !m.outlook.ResumedAt.IsZero():
		m.emit(protocol.Alert{Text: "The resumed turn has finished."})
	case reason.NeedsUser():
		m.emit(protocol.Alert{Text: why})
	}
	m.leaveQueue()
	m.episode = nil
}

// forget drops an episode about which there is nothing to say.
func (m *Machine) forget() {
	if m.episode != nil {
		m.leaveQueue()
		m.episode, m.outlook = nil, Outlook{}
	}
}

func (m *Machine) leaveQueue() {
	if m.episode.account != "" {
		m.letNextRetry()
		m.account().Dequeue(m.session.Member)
	}
}

// endFromOutside ends the episode, if there is one, because of something that the user or the host did.
func (m *Machine) endFromOutside(reason Ended) {
	why := ""
	if e := m.episode; e != nil && (e.confirmed || e.failure.standing()) {
		why = m.endingNotice(reason)
	}
	m.end(reason, why)
}

func (m *Machine) superseded() { m.finish(WentOnElsewhere, wentOnElsewhere) }

// closed leaves the record as it is. Unless a resumed turn has had output, the wait therefore stands.
func (m *Machine) closed() {
	if a := m.episode.attempt(); (a != nil && a.progress >= gaveOutput) || (m.episode != nil && m.session.Mode == InSubagent) {
		m.outlook = m.outlook.Interrupted(m.Now)
		m.leaveQueue()
		m.episode = nil
	}
	m.forget()
	m.usage.Forget()
	m.commands, m.fallback = pendingCommands{}, fallback{}
}

// save records the wait if it has changed. Providers restate a reset with some jitter, which is no change.
func (m *Machine) save(ended Ended) {
	e, last := m.episode, m.written
	wait := record.Wait{
		V: record.Version, SessionID: m.session.Session, FailureID: e.failure.ID, Ended: string(ended), ResetAt: e.reset.best().UTC(),
		Attempts: e.attempts, BlindRetries: e.blindRetries, Guards: e.failure.Guards, Thinking: e.failure.Thinking,
		Others: slices.Clone(e.others.exhausted), StartedBy: m.session.StartedBy, AgentDir: m.session.AgentDir, Routed: e.routed(),
	}
	if e.queuedAt.Before(e.failure.At) {
		wait.Since = e.queuedAt.UTC()
	}
	if wait.FailureID == last.FailureID && wait.Ended == last.Ended && wait.ResetAt.Sub(last.ResetAt).Abs() < time.Minute {
		return
	}
	m.written = wait
	m.emit(protocol.Append{CustomType: record.WaitType, Data: wait})
}
