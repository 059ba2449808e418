package recovery

import (
	"fmt"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

// fallback is the way back to the user's own model. It outlasts the episode that led away from it.
type fallback struct {
	record.Fallback
	// agentActive is set from a prompt until its run settles. Only then is the own model's usage watched.
	agentActive bool
	// announcedAt is the time of return that the host was last given, and footer the model that it was last told to show.
	announcedAt time.Time
	footer      protocol.Model
}

func (f *fallback) active() bool { return f.V != 0 && !f.Ended }

func (m *Machine) saveFallback() {
	m.emit(protocol.Append{CustomType: record.FallbackType, Data: m.fallback.Fallback})
}

func (m *Machine) endFallback() {
	m.fallback.Ended = true
	m.saveFallback()
}

func (m *Machine) openedOnFallback(opened OpenedOnFallback) {
	m.fallback.Fallback = opened.Fallback
	if opened.Inherited {
		m.saveFallback()
	}
	m.userPicked(opened.Selected)
}

// WayBack returns the record of the fallback in use, or nil.
func (m *Machine) WayBack() *record.Fallback {
	if !m.fallback.active() {
		return nil
	}
	return new(m.fallback.Fallback)
}

// userPicked lets a model that the user selects win over the way back.
func (m *Machine) userPicked(model protocol.Model) {
	if m.fallback.active() && model != m.fallback.Model {
		m.endFallback()
	}
}

// returned handles the host's report that it has switched back to the user's model between two requests.
func (m *Machine) returned(selected protocol.Model) {
	if !m.fallback.active() {
		return
	}
	if own := m.fallback.Own.Model; selected == own {
		m.emit(protocol.Info("Back on " + shown(own) + ": its quota has returned."))
	} else {
		m.warn("The host could not switch back to " + shown(own) + ". Select it yourself when you want it.")
	}
	m.endFallback()
	if m.episode.attempt() != nil {
		m.episode.model = selected
	}
}

// watchOwnModel keeps the host told of when to go back, and the footer of which model is in use.
func (m *Machine) watchOwnModel() {
	f := &m.fallback
	var returnAt time.Time
	var inUse protocol.Model
	if f.active() {
		inUse = f.Model
	}
	// During a wait the episode itself chooses the model.
	if f.active() && !m.Waiting() {
		if f.agentActive && m.commands == (pendingCommands{}) {
			m.checkOwnModel()
		}
		returnAt = m.Config.WithSlack(f.ResetAt)
	}
	if !returnAt.Equal(f.announcedAt) {
		f.announcedAt = returnAt
		effect := protocol.ReturnToModel{Using: f.Own}
		if !returnAt.IsZero() {
			effect.At = &returnAt
		}
		m.emit(effect)
	}
	if inUse != f.footer {
		f.footer = inUse
		footer := protocol.Footer{Key: "model"}
		if f.active() && f.Unwatchable {
			footer.Text = fmt.Sprintf("quota: on %s in place of %s", text.Line(f.Model.ID), text.Line(f.Own.Model.ID))
		} else if f.active() {
			footer.Text = fmt.Sprintf("quota: on %s until %s is back", text.Line(f.Model.ID), text.Line(f.Own.Model.ID))
		}
		m.emit(footer)
	}
}

// checkOwnModel learns of an early recovery, or of a later reset, at the pace of a wait.
func (m *Machine) checkOwnModel() {
	f := &m.fallback
	if !m.watch(f.Own.Model) || m.usage.Login().Account == "" {
		m.usage.FreshLogin()
		return
	}
	if !m.usage.CanCheck() {
		return
	}
	m.wake(m.Now.Add(ledgerInterval))
	a := m.usage.Account()
	switch verdict := a.Verdict(m.usage.Login().Physical().ID); {
	case !a.UsageAt.After(f.Since):
	case verdict.State == plans.Available:
		f.ResetAt = a.UsageAt.Add(-seconds(m.Config.ResetSlackSeconds)).UTC()
		return
	case verdict.ResetAt.After(m.Now):
		f.ResetAt = verdict.ResetAt
	}
	if m.poll() > 0 && m.Now.Sub(clock.Latest(a.CheckedAt, f.Since)) >= m.poll() {
		m.usage.Check()
	}
}
