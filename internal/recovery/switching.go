package recovery

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/usage/failure"
)

// switchIfDue reports whether it has asked the host to select another model.
func (m *Machine) switchIfDue() bool {
	next, planned := m.plannedSwitch()
	if planned && !next.at.After(m.Now) {
		m.requestSwitch(next)
		return true
	}
	m.wake(next.at)
	if !m.fallback.active() {
		return false
	}
	ownAt := m.ownResumeAt()
	if _, ready := m.ready(); ready || m.resetIsOverdue() || m.heldBack() || (planned && !next.exhausted) {
		return false
	}
	// The wait is long on every model, so it is done on the user's own, whose early recovery then shows.
	for _, o := range m.options() {
		isFirst := planned && next.Model == o.Model
		if o.Model == m.fallback.Own.Model && (isFirst || ownAt.IsZero() || ownAt.Sub(m.Now) > seconds(m.Config.FallbackAfterMinutes*60)) {
			m.requestSwitch(o)
			return true
		}
	}
	return false
}

func (m *Machine) requestSwitch(to option) {
	thinking := m.episode.failure.Thinking
	if m.fallback.active() {
		thinking = m.fallback.Own.Thinking
	}
	m.episode.state = &switching{to: to, askedAt: m.Now, leftUntil: m.worthTryingAt()}
	m.emit(protocol.SwitchModel{Using: protocol.Using{Model: to.Model, Thinking: thinking}})
	m.wake(m.Now.Add(hostTimeout))
}

func (m *Machine) awaitSwitch(s *switching) {
	if m.Now.Sub(s.askedAt) >= hostTimeout {
		m.modelSwitched(protocol.Using{Model: m.episode.model})
	}
	m.wake(s.askedAt.Add(hostTimeout))
}

func (m *Machine) modelSwitched(now protocol.Using) {
	if !isIn[*switching](m.episode) {
		m.returned(now.Model)
		return
	}
	e, state := m.episode, m.episode.state.(*switching)
	to := state.to
	if now.Model != to.Model {
		m.warn("The host could not switch to " + shown(to.Model) + ".")
		e.others.usable = slices.DeleteFunc(e.others.usable, func(u protocol.UsableModel) bool { return u.Login.Model == to.Model })
		e.state = &awaitingLogin{}
		return
	}
	if !m.fallback.active() {
		own := protocol.Using{Model: e.model, Thinking: e.failure.Thinking}
		m.fallback.Fallback = record.Fallback{V: record.Version, Own: own, Routed: e.routed(), Since: m.Now.UTC(), ResetAt: e.reset.best().UTC()}
		m.fallback.Unwatchable = !m.usage.CanCheck() && m.fallback.ResetAt.IsZero()
	}
	e.failure.Thinking = now.Thinking
	m.lastSwitch = m.switched(to)
	m.warn(m.lastSwitch)
	m.fallback.Model, m.fallback.Ended = to.Model, to.Model == m.fallback.Own.Model
	m.saveFallback()
	e.others.note(record.OtherModel{Model: e.model, ResetAt: state.leftUntil})
	m.waitFor(to)
}

// LastSwitch returns the notice of the last move to another model, if there was one.
func (m *Machine) LastSwitch() string { return m.lastSwitch }

// worthTryingAt is when to come back to the selected model if we leave it now, or zero for never.
func (m *Machine) worthTryingAt() time.Time {
	if reset := m.episode.reset.best(); reset.After(m.Now) {
		return reset
	}
	if m.usage.CanCheck() || m.Config.RetryIfResetUnknown {
		return m.Now.Add(unknownResetPause)
	}
	return time.Time{}
}

// waitFor turns the episode to a model that the host has selected.
func (m *Machine) waitFor(o option) {
	e := m.episode
	e.state, e.model, e.backoffUntil, e.others.justSwitched = &awaitingLogin{}, o.Model, time.Time{}, !o.exhausted
	e.reset, e.physical = resetTimes{exhaustedAt: m.Now, refusedAt: m.Now, fromError: o.resetAt}, o.Model
	if o.Model == m.fallback.Own.Model {
		e.physical = cmp.Or(m.fallback.Routed, o.Model)
	}
	if o.exhausted && e.confirmed {
		e.notice = min(e.notice, reminder)
	}
	if e.failure.Guards != nil {
		guards := *e.failure.Guards
		guards.Provider, guards.Model = o.Provider, o.ID
		e.failure.Guards = &guards
	}
	m.written = record.Wait{}
}

// chainBroke reports whether the host's own fallback went from an exhausted model to one that failed for another reason.
func (m *Machine) chainBroke(f Failure) bool {
	return f.Kind != failure.Window && len(f.Chain) > 0 && f.Chain[0].Model != f.Model && m.session.CanSwitchModel && m.session.Mode != InPrintMode
}

// fallbackFailed gives up on a model that does not work at all, and not on the turn.
func (m *Machine) fallbackFailed(f Failure) {
	e := m.episode
	m.warn(fmt.Sprintf("%s failed too, for another reason than its quota: %s.", shown(e.model), f.Kind.Describe()))
	e.failure, e.notBefore, e.lostRetries = f, m.Now.Add(m.minDelay()), 0
	if !m.fallback.active() {
		m.end(OtherError, m.otherError(f))
		return
	}
	if e.confirmed {
		// Only a saved wait shows that a quota is behind this failure.
		m.save("")
	}
	m.requestSwitch(option{Model: m.fallback.Own.Model, resetAt: m.fallback.ResetAt, exhausted: true})
	var leftUntil time.Time
	if f.Kind.Transient() {
		leftUntil = m.Now.Add(unknownResetPause)
	}
	e.state.(*switching).leftUntil = leftUntil
}
