package recovery

import (
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

// usageCheck is a check that a state waits for, of any model's usage.
type usageCheck struct {
	// model is the one being checked, once the host has named its login.
	model protocol.Model
}

func isFullWindow(v plans.Verdict) bool { return v.State == plans.Blocked && v.Cap == "" }

// verdictOn has a model's usage checked, and is done once that has told all that it can. The zero model is the selected one.
func (s *usageCheck) verdictOn(m *Machine, model protocol.Model) (verdict plans.Verdict, unreadable, done bool) {
	if s.model == (protocol.Model{}) {
		if isWatched := m.watch(model); !m.usage.FreshLogin() || !isWatched {
			return verdict, true, m.usage.BackingOff()
		}
		s.model = m.usage.Login().Model
	}
	if !m.usage.CanCheck() {
		return verdict, false, true
	}
	a, since := m.usage.Account(), m.episode.enteredAt
	switch known := a.Verdict(m.usage.Login().Physical().ID); {
	case isFullWindow(known) && known.ResetAt.After(m.Now), !a.UsageAt.Before(since):
		return known, known.State == plans.Unknown, true
	case m.usage.BackingOff(), !a.CheckedAt.Before(since):
		return verdict, true, true
	}
	m.usage.Check()
	return verdict, false, false
}
