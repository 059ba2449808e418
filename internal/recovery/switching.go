package recovery

import (
	"cmp"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/usage/failure"
)

// switching means that the host has been asked to select another model, and has not answered.
type switching struct {
	to option
	// leftUntil is when the model that we leave is worth trying again, or zero for never.
	leftUntil time.Time
}

func (m *Machine) requestSwitch(to option, leftUntil time.Time) {
	e := m.episode
	m.emit(m.wayBack.ask(to.Model, record.Fallback{
		Own: protocol.Using{Model: e.model, Thinking: e.failure.Thinking}, Routed: e.routed(), Since: m.Now.UTC(), ResetAt: m.facts().usableAt().UTC(),
		Unwatchable: !m.usage.CanCheck() && e.reset.best().IsZero(),
	})...)
	m.become(&switching{to, leftUntil}, "another model is to be used")
}

func (s *switching) step(m *Machine, event Event) {
	switch e := event.(type) {
	case protocol.ModelSwitched:
		if e.Model != s.to.Model {
			s.failed(m)
			return
		}
		m.episode.failure.Thinking = e.Thinking
		m.tellOfSwitch(s.to)
		m.episode.others.note(record.OtherModel{Model: m.episode.model, ResetAt: s.leftUntil})
		m.waitFor(s.to, "the host has switched")
	case ModelChanged, protocol.Identified:
		// The answer will tell which model is selected.
	default:
		m.stepWhileStopped(event)
	}
}

func (s *switching) advance(m *Machine) {
	if deadline := m.episode.enteredAt.Add(hostTimeout); m.Now.Before(deadline) {
		m.wake(deadline)
	} else {
		s.failed(m)
	}
}

func (s *switching) failed(m *Machine) {
	m.warn(m.line("switch failed", s.to.String()))
	others := &m.episode.others
	others.usable = slices.DeleteFunc(others.usable, func(u protocol.UsableModel) bool { return u.Login.Model == s.to.Model })
	m.become(awaitingLogin{}, "the host has not switched")
}

// waitFor turns the episode to a model that the host has selected.
func (m *Machine) waitFor(o option, why string) {
	e := m.episode
	e.model, e.physical, e.backoffUntil, e.reservedUntil = o.Model, o.Model, time.Time{}, time.Time{}
	e.reset = resetTimes{exhaustedAt: m.Now, refusedAt: m.Now, fromError: o.resetAt, untried: !o.exhausted}
	if o.Model == m.wayBack.Own.Model {
		e.physical = cmp.Or(m.wayBack.Routed, o.Model)
	}
	if o.exhausted && e.accountKey != "" {
		e.notice = min(e.notice, reminder)
	}
	if e.failure.Guards != nil {
		e.failure.Guards = new(*e.failure.Guards)
		e.failure.Guards.Provider, e.failure.Guards.Model = o.Provider, o.ID
	}
	m.become(awaitingLogin{}, why)
}

// noteChain remembers the models that the host's own fallback went through before this failure.
func (m *Machine) noteChain(f Failure) {
	if len(f.Chain) == 0 {
		return
	}
	for _, left := range append(slices.Clone(f.Chain), record.OtherModel{Model: f.Model, ResetAt: f.ResetAt, InChain: true}) {
		m.episode.others.note(left)
	}
	if first := f.Chain[0]; m.session.CanSwitchModel {
		m.wayBack.movedByHost(f.Model, record.Fallback{Own: protocol.Using{Model: first.Model, Thinking: f.Thinking}, Since: f.At.UTC(), ResetAt: first.ResetAt.UTC()})
	}
}

// chainBroke reports whether the host's own fallback went from an exhausted model to one that failed for another reason.
func (m *Machine) chainBroke(f Failure) bool {
	return f.Kind != failure.Window && len(f.Chain) > 0 && f.Chain[0].Model != f.Model && m.session.CanSwitchModel && !m.session.Mode.exits
}

// fallbackFailed gives up on a model that does not work at all, and not on the turn.
func (m *Machine) fallbackFailed(f Failure) {
	e := m.episode
	m.warn(m.line("fallback broke", f.Kind.Describe()))
	e.failure, e.notBefore, e.lostRetries = f, m.Now.Add(m.minDelay()), 0
	if !m.wayBack.active() {
		m.endOnOtherError(f)
		return
	}
	if e.onRecord() {
		// Only a saved wait shows that a quota is behind this failure.
		m.save("")
	}
	var leftUntil time.Time
	if f.Kind.Transient() {
		leftUntil = m.Now.Add(unknownResetPause)
	}
	m.requestSwitch(m.wayBack.optionFor(m.wayBack.Own.Model), leftUntil)
}
