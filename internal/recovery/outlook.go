package recovery

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
)

// Stage is where a wait stands, as its user sees it.
type Stage string

// The stages of a wait.
const (
	WillResume Stage = "waiting"
	// HeldBack is a wait that only the user can bring to a retry.
	HeldBack Stage = "held back"
	Running  Stage = "running"
	Over     Stage = "over"
)

const afterCheck = "when a check shows that the quota is back"

// Outlook is the one account of a wait, from which the footer, /valet and `pi-valet status` all speak.
// It is zero if the session has had no wait.
type Outlook struct {
	Stage     Stage  `json:"stage"`
	FailureID string `json:"failureId"`
	// ResumeAt is zero if no time is known, or the turn is about to resume. Note then says when it will.
	ResumeAt time.Time `json:"resumeAt,omitzero"`
	// Note says when the turn resumes if ResumeAt is zero, or why the wait is held back or has ended.
	Note  string `json:"note,omitempty"`
	Ended Ended  `json:"ended,omitempty"`
	// ResumedAt is the last automatic retry.
	ResumedAt time.Time `json:"resumedAt,omitzero"`
	EndedAt   time.Time `json:"endedAt,omitzero"`
}

// IsWaiting reports whether a process is waiting, be it for the quota or for the user.
func (o Outlook) IsWaiting() bool { return o.Stage == WillResume || o.Stage == HeldBack }

// When says when a turn that will resume does so.
func (o Outlook) When(now time.Time) string {
	switch {
	case o.Stage == Running:
		return "running now"
	case o.ResumeAt.After(now):
		return when(o.ResumeAt, now)
	}
	return cmp.Or(o.Note, "shortly")
}

// SubagentCutOff says what becomes of a subagent whose parent is closed while it waits.
const SubagentCutOff = "A subagent that was waiting for its quota is cut off. Open the session and send a message to go on."

// Interrupted is the outlook after a resumed turn was cut off.
func (o Outlook) Interrupted(at time.Time) Outlook {
	o.Stage, o.Ended, o.EndedAt, o.ResumeAt = Over, Interrupted, at, time.Time{}
	o.Note = "The resumed turn was cut off when its process ended. Open the session and send a message to go on."
	return o
}

// Outlook returns the outlook as of the last step.
func (m *Machine) Outlook() Outlook { return m.outlook }

// StandingWait returns the record of the wait, if closing the session would leave one.
// That includes a retry that has had no output yet.
func (m *Machine) StandingWait() (record.Wait, bool) {
	a := m.episode.attempt()
	return m.written, m.episode != nil && m.episode.confirmed && !isIn[*checkingCause](m.episode) && (a == nil || (a.progress < gaveOutput && !a.cancelled))
}

func (m *Machine) showOutlook() {
	footer := m.footer
	switch e := m.episode; {
	case e == nil:
		footer = protocol.Footer{}
	case isIn[*running](e):
		footer = protocol.Footer{}
		if e.confirmed {
			m.outlook = Outlook{Stage: Running, FailureID: e.failure.ID, ResumedAt: m.outlook.ResumedAt}
		}
	case isIn[*waiting](e):
		footer = m.lookAhead(e.state.(*waiting))
	case m.usage.LacksToken():
		footer = m.expect(WillResume, "when the provider can be reached", "cannot reach the provider")
	case m.outlook.Stage == Running || (m.outlook.Stage == "" && m.session.Mode == InCommand):
		m.expect(WillResume, afterCheck, "")
	}
	if footer != m.footer {
		m.footer = footer
		m.emit(footer)
	}
}

// expect sets an outlook that has no time, and returns its footer.
func (m *Machine) expect(stage Stage, note, brief string) protocol.Footer {
	m.outlook = Outlook{Stage: stage, FailureID: m.episode.failure.ID, Note: note, ResumedAt: m.outlook.ResumedAt}
	return protocol.Footer{Text: "quota: " + brief, Brief: brief}
}

func (m *Machine) lookAhead(w *waiting) protocol.Footer {
	switch at := m.resumeAt(); {
	case m.heldBack() && m.session.Mode == InSubagent:
		// It gives up once the check is in, and its parent then says why.
		return m.expect(WillResume, afterCheck, "checking usage")
	case m.Config.Unusable != "":
		return m.expect(HeldBack, m.heldBackReason()+".", "held until the settings are mended")
	case m.tooLarge():
		return m.expect(HeldBack, m.heldBackReason()+".", "waits for /quota-resume now")
	case m.awaitsModels():
		return m.expect(WillResume, afterCheck, "checking usage")
	case w.hostBusy && m.session.Mode == InCommand:
		return m.expect(WillResume, "when the host or the directory is free", "resumes when the host or the directory is free")
	case w.hostBusy:
		return m.expect(WillResume, "when the agent is idle", "resumes when idle")
	case !at.IsZero() && !at.After(m.Now) && !m.usage.LacksToken():
		return m.expect(WillResume, "shortly", "resumes shortly")
	case at.After(m.Now):
		footer := m.expect(WillResume, "", "resumes "+text.Clock(at, m.Now))
		m.outlook.ResumeAt = at
		footer.Text += " · " + countdown(at, m.Now)
		m.wake(at.Add(-time.Minute))
		if left := at.Sub(m.Now); left <= time.Minute {
			m.wake(m.Now.Add(cmp.Or(left%time.Second, time.Second)))
		}
		return footer
	case m.account().Offline || m.usage.LacksToken():
		return m.expect(WillResume, "when the provider can be reached", "cannot reach the provider")
	case m.nextCheck().After(m.Now):
		return m.expect(WillResume, afterCheck, "next check "+text.Clock(m.nextCheck(), m.Now))
	case m.nextCheck().IsZero():
		return m.expect(HeldBack, checksAreOff+".", "waits for /quota-resume check")
	}
	return m.expect(WillResume, afterCheck, "checking usage")
}

func when(t, now time.Time) string {
	return fmt.Sprintf("at %s (%s)", text.Clock(clock.Latest(t, now), now), countdown(t, now))
}

// countdown counts the last minute in seconds.
func countdown(t, now time.Time) string {
	if left := t.Sub(now); left < time.Minute {
		return fmt.Sprintf("in %.0fs", max(0, math.Ceil(left.Seconds())))
	}
	return "in " + text.Span(t.Sub(now))
}
