package recovery

import (
	"cmp"
	"fmt"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/protocol"
)

// Stage is where a wait stands, as its user sees it.
type Stage string

// The stages of a wait.
const (
	WillResume Stage = "waiting"
	// Held is a wait that only the user can bring to a retry.
	Held    Stage = "held back"
	Running Stage = "running"
	Over    Stage = "over"
	// Left is a wait that stands in its session, and that no process is watching.
	Left Stage = "left"
)

// Outlook is the one account of a wait, from which the footer, /valet and `pi-valet status` all speak.
// It has no Stage if the session has had no wait.
type Outlook struct {
	Stage     Stage  `json:"stage"`
	FailureID string `json:"failureId"`
	// ResumeAt is zero if no time is known, or the turn is about to resume. Note then says when it will.
	ResumeAt time.Time `json:"resumeAt,omitzero"`
	// Note says when the turn resumes if ResumeAt is zero, or why the wait is held or has ended.
	Note  string `json:"note,omitempty"`
	Ended Reason `json:"ended,omitempty"`
	// ResumedAt is the last automatic retry.
	ResumedAt time.Time `json:"resumedAt,omitzero"`
	EndedAt   time.Time `json:"endedAt,omitzero"`
	// Reserve says why the turn waits for longer than its quota needs, if it does.
	Reserve string `json:"reserve,omitempty"`
	// Fallback is the last model that the turn has run on in place of the user's own.
	Fallback string `json:"fallback,omitempty"`
	// Checking means that a subagent's first usage check may yet change all this.
	Checking bool `json:"checking,omitempty"`
	// Queued counts the prompts that are to follow the turn.
	Queued int `json:"queued,omitempty"`
	// LastSwitch is the notice of the last move to another model, which a subagent's parent passes on.
	LastSwitch string `json:"lastSwitch,omitempty"`
}

// IsWaiting reports whether a process is waiting, be it for the quota or for the user.
func (o Outlook) IsWaiting() bool { return o.Stage == WillResume || o.Stage == Held }

// IsActive reports whether a process is waiting, or is running the turn.
func (o Outlook) IsActive() bool { return o.IsWaiting() || o.Stage == Running }

// shortly is the Note of a turn that is about to resume.
const shortly = "shortly"

// IsDue reports whether the turn is about to resume.
func (o Outlook) IsDue() bool { return o.Note == shortly }

// When says when a turn that will resume does so.
func (o Outlook) When(now time.Time) string {
	switch {
	case o.Stage == Running:
		return "running now"
	case o.ResumeAt.After(now):
		return timeAndCountdown(o.ResumeAt, now)
	}
	return cmp.Or(o.Note, shortly)
}

// Interrupted is the outlook after a resumed turn was cut off.
func (o Outlook) Interrupted(at time.Time) Outlook {
	o.Stage, o.Ended, o.EndedAt, o.ResumeAt = Over, Interrupted, at, time.Time{}
	o.Note = "The resumed turn was cut off when its process ended. Open the session and send a message to go on."
	return o
}

// Outlook returns the outlook as of the last step.
func (m *Machine) Outlook() Outlook { return m.outlook }

// briefly has the footer for each decision that names no time, and when the turn then resumes. A hold has no such note.
var briefly = map[Reason]struct{ footer, note string }{
	checking:         {"checking usage", afterCheck},
	resetUnknown:     {"next check ", afterCheck},
	usageUnreadable:  {"next check ", afterCheck},
	unreachable:      {"cannot reach the provider", "when the provider can be reached"},
	agentBusy:        {"resumes when idle", "when the agent is idle"},
	directoryBusy:    {"resumes when the host or the directory is free", "when the host or the directory is free"},
	checksAreOff:     {footer: "waits for /quota-resume check"},
	tooLarge:         {footer: "waits for /quota-resume now"},
	settingsUnusable: {footer: "held until the settings are mended"},
	conditionsDiffer: {footer: "held: "},
	cannotSave:       {footer: "held until the session can be saved"},
}

func (m *Machine) showOutlook() {
	footer := m.footer
	switch s := m.state.(type) {
	case idle:
		if footer = (protocol.Footer{}); m.prompts.state == protocol.QueuePaused {
			footer.Text = fmt.Sprintf("quota: %d queued, paused", m.Queued)
		}
	case *running:
		if footer = (protocol.Footer{}); m.episode.onRecord() {
			if m.expect(Running, ""); m.wayBack.active() {
				m.outlook.Fallback = m.wayBack.Model.String()
			}
		}
	case *waiting:
		footer = m.render(s.decided)
		m.outlook.Checking = m.session.Mode.HasParent && (s.decided.reason == checking || !m.facts().isInformed())
	default:
		if m.usage.LacksToken() {
			footer = m.render(decision{reason: cmp.Or(m.Hold.reason(), unreachable)})
		} else if m.outlook.Stage == Running || (m.outlook.Stage == "" && m.session.Mode.startsHosts) {
			m.expect(WillResume, afterCheck)
			m.outlook.Checking = m.session.Mode.HasParent
		}
	}
	if footer != m.footer {
		m.footer = footer
		m.emit(footer)
	}
}

func (m *Machine) expect(stage Stage, note string) {
	m.outlook = m.outlookAt(stage)
	m.outlook.Note, m.outlook.Queued = note, m.Queued
}

// outlookAt keeps only what has happened so far.
func (m *Machine) outlookAt(stage Stage) Outlook {
	past := m.outlook
	return Outlook{Stage: stage, FailureID: m.episode.failure.ID, ResumedAt: past.ResumedAt, Fallback: past.Fallback, LastSwitch: past.LastSwitch}
}

// render sets the outlook for a decision, and returns its footer.
func (m *Machine) render(d decision) protocol.Footer {
	words, hasNoTime := briefly[d.reason]
	brief, more := words.footer, ""
	switch {
	case hasNoTime && words.note == "":
		m.expect(Held, m.line(d.reason).text)
	case hasNoTime:
		m.expect(WillResume, words.note)
	case d.reason == inReserve && d.at.IsZero():
		m.expect(WillResume, m.fill("afterReserve"))
		brief = "waits for room"
	case !d.at.After(m.Now):
		m.expect(WillResume, shortly)
		brief = "resumes shortly"
	default:
		m.expect(WillResume, "")
		m.outlook.ResumeAt, brief, more = d.at, "resumes "+text.Clock(d.at, m.Now), " · "+countdown(d.at, m.Now)
		m.wake(d.at.Add(-time.Minute))
		if left := d.at.Sub(m.Now); left <= time.Minute {
			m.wake(m.Now.Add(cmp.Or(left%time.Second, time.Second)))
		}
	}
	switch d.reason {
	case resetUnknown, usageUnreadable:
		brief += text.Clock(d.checkAt, m.Now)
	case inReserve:
		m.outlook.Reserve, more = text.Line(m.fill("reserve")), more+" · keeps the reserve"
	case conditionsDiffer:
		brief, more = brief+text.Cut(text.Line(m.fill("differences")), 70), " · /quota-resume now"
	default:
	}
	if m.Queued > 0 {
		more += fmt.Sprintf(" · %d queued", m.Queued)
	}
	return protocol.Footer{Text: "quota: " + brief + more, Waiting: true}
}
