package engine

import (
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/recovery"
)

func TestHerdrsLabelIsShort(t *testing.T) {
	now := time.Date(2027, time.March, 10, 23, 0, 0, 0, time.UTC)
	after := func(hours time.Duration) recovery.Outlook {
		return recovery.Outlook{Stage: recovery.WillResume, ResumeAt: now.Add(hours * time.Hour)}
	}
	for want, outlook := range map[string]recovery.Outlook{
		"until 05:00": after(6), "until Fri": after(48), "until Mar 17": after(167),
		"quota wait": {Stage: recovery.WillResume}, "held": {Stage: recovery.Held}, "": {Stage: recovery.Running},
	} {
		if got := stateLabel(outlook, now); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
