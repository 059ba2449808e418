package engine

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/host/herdr"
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

func (s *sidebar) showState(state string) {
	if state != s.state {
		s.state, s.renewedAt = state, time.Now().Round(0)
		s.pane.SetStateLabel(state, labelLife)
	}
}

func (s *sidebar) renew() {
	if s.state != "" && time.Since(s.renewedAt) > labelLife/3 {
		s.renewedAt = time.Now().Round(0)
		s.pane.SetStateLabel(s.state, labelLife)
	}
}
