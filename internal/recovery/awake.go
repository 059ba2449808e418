package recovery

import "time"

// KeptAwake is added to a wait's notice once the system has agreed, and MaySleep takes that back.
const (
	KeptAwake = "The machine is kept awake until the turn is done."
	MaySleep  = "The machine is no longer kept awake. If it sleeps, the turn resumes when it wakes."
)

// WantsAwake reports whether the machine is to be kept from idle sleep, as of the last step.
func (m *Machine) WantsAwake() bool {
	// The time stands while a check or a busy host makes it uncertain, but not for ever.
	return !m.expectedAt.IsZero() && m.expectedAt.Sub(m.Now).Abs() < seconds(m.Config.KeepAwakeHours*3600)
}

// noteExpectedRun is the part of a step that WantsAwake goes by.
func (m *Machine) noteExpectedRun() {
	switch s := m.state.(type) {
	case idle:
		m.expectedAt = time.Time{}
	case *running:
		if m.episode.onRecord() {
			m.expectedAt = m.Now
		}
	case *waiting:
		switch d := s.decided; {
		case d.action == hold || (d.reason == inReserve && d.at.IsZero()):
			m.expectedAt = time.Time{}
		case d.reason == agentBusy || d.reason == directoryBusy:
			m.expectedAt = m.Now
		// The first check may yet show a reset that is days away.
		case !d.at.IsZero() && (m.episode.notice == noNotice || m.facts().isInformed()):
			m.expectedAt = d.at
		}
	}
}
