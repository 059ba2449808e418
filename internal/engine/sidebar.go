package engine

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/host/herdr"
	"github.com/pi-valet/pi-valet/internal/recovery"
)

// labelLife bounds how long a resume time outlives a crash. A wait renews it.
const labelLife = 15 * time.Minute

// sidebar reports changes to Herdr. Without a pane it does nothing.
type sidebar struct {
	pane      *herdr.Pane
	name      *string
	state     string
	renewedAt time.Time
}

func (s *sidebar) showName(name string) {
	if s.name == nil || *s.name != name {
		s.name = &name
		s.pane.SetName(text.Line(name))
	}
}

func (s *sidebar) showWait(outlook recovery.Outlook, now time.Time) {
	if state := stateLabel(outlook, now); state != s.state || (state != "" && now.Sub(s.renewedAt) > labelLife/3) {
		s.state, s.renewedAt = state, now.Round(0)
		s.pane.SetStateLabel(state, labelLife)
	}
}

// stateLabel fits the 12 columns that Herdr's default sidebar leaves for it.
func stateLabel(outlook recovery.Outlook, now time.Time) string {
	const day = 24 * time.Hour
	switch at := outlook.ResumeAt.In(now.Location()); {
	case outlook.Stage == recovery.Held:
		return "held"
	case outlook.Stage != recovery.WillResume:
		return ""
	case at.IsZero():
		return "quota wait"
	case at.Sub(now) < day:
		return at.Format("until 15:04")
	case at.Sub(now) < 6*day:
		return at.Format("until Mon")
	default:
		return at.Format("until Jan 2")
	}
}
