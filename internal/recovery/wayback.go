package recovery

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/usage"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

// wayBack leads from a fallback model to the user's own. It sees every event, whatever has become of the wait
// that asked for a switch, and it outlasts that wait.
type wayBack struct {
	record.Fallback
	// unanswered counts the switches that the host has been asked for, and has not answered.
	unanswered int
	// news is what the last ModelSwitched meant, if it changed anything.
	news Reason
	// agentActive is set from a prompt until its run settles. Only then is the own model's usage watched.
	agentActive bool
	// changed means that the record is to be saved.
	changed bool
	// announcedAt is the time of return that the host was last given, and shown the model in its footer.
	announcedAt time.Time
	shown       protocol.Model
}

func (w *wayBack) active() bool  { return w.V != 0 && !w.Ended }
func (w *wayBack) watches() bool { return w.active() || w.unanswered > 0 }

// WayBack returns the record of the fallback in use, or nil.
func (m *Machine) WayBack() *record.Fallback {
	if !m.wayBack.active() {
		return nil
	}
	return new(m.wayBack.Fallback)
}

// optionFor describes a model that the host has switched to.
func (w *wayBack) optionFor(model protocol.Model) option {
	if model == w.Own.Model {
		return option{Model: model, resetAt: w.ResetAt, exhausted: true}
	}
	return option{Model: model}
}

// ask returns the request for a switch. From describes the selected model, in case that is the user's own.
func (w *wayBack) ask(to protocol.Model, from record.Fallback) (effects []protocol.Effect) {
	if !w.active() {
		// The record goes first, in case the host ends before its answer. It does not count unless that model is selected.
		from.V, from.Model = record.Version, to
		effects = append(effects, protocol.Append{CustomType: record.FallbackType, Data: from})
		w.Fallback, w.Ended = from, true
	}
	w.unanswered++
	return append(effects, protocol.SwitchModel{Using: protocol.Using{Model: to, Thinking: w.Own.Thinking}})
}

// movedByHost notes where the host's own fallback chain has led.
func (w *wayBack) movedByHost(to protocol.Model, from record.Fallback) {
	if !w.active() && from.Own.Model != to {
		w.Fallback, w.V = from, record.Version
	}
	if w.active() {
		w.Model, w.changed = to, true
	}
}

func (w *wayBack) observe(event Event, now time.Time) {
	switch e := event.(type) {
	case OpenedOnFallback:
		w.Fallback, w.changed = e.Fallback, e.Inherited
		w.userPicked(e.Selected, now)
	case ModelChanged:
		w.userPicked(e.Model, now)
	case protocol.ModelSwitched:
		w.switched(e.Model)
	case Closed:
		*w = wayBack{}
	case Failed:
		w.agentActive = false
	case Reason:
		w.agentActive = e == NewInput || (w.agentActive && (e == TurnedOff || e == WentOnElsewhere))
	case Progress:
		w.agentActive = w.agentActive || e == Started
	default:
	}
}

// userPicked lets a model that the user selects win, even over a switch that the host has yet to make.
func (w *wayBack) userPicked(model protocol.Model, now time.Time) {
	if !w.watches() || model == w.Model || (!w.active() && model == w.Own.Model) {
		return
	}
	if w.unanswered > 0 && model != w.Own.Model {
		w.Fallback = record.Fallback{V: record.Version, Own: protocol.Using{Model: model, Thinking: w.Own.Thinking}, Since: now.UTC(), ResetAt: now.UTC()}
	}
	w.Ended, w.changed = true, true
}

// switched takes the host's answer to a switch, or its report of a return between two requests.
func (w *wayBack) switched(selected protocol.Model) {
	wasAsked, isOwn := w.unanswered > 0, selected == w.Own.Model
	switch w.news = ""; {
	case !w.watches():
		return
	case w.active() && isOwn && wasAsked:
		w.news = "switched back late"
	case w.active() && isOwn:
		w.news = "back on own model"
	case !wasAsked:
		w.news = "return failed"
	case !isOwn && (!w.active() || selected != w.Model):
		w.news = "switched late"
	}
	// The first switch is on record already.
	w.changed = w.active() || selected != w.Model
	w.Model, w.Ended, w.unanswered = selected, isOwn || !wasAsked, max(0, w.unanswered-1)
}

// watchOwnModel keeps the record current, the host told of when to go back, and the footer of which model is in use.
func (m *Machine) watchOwnModel() {
	w := &m.wayBack
	var returnAt time.Time
	var inUse protocol.Model
	if w.changed {
		w.changed = false
		m.emit(protocol.Append{CustomType: record.FallbackType, Data: w.Fallback})
	}
	if w.active() {
		// During a wait the episode itself chooses the model.
		if inUse = w.Model; !m.Waiting() {
			m.checkOwnModel()
			returnAt = m.Config.WithSlack(w.ResetAt)
		}
	}
	if !returnAt.Equal(w.announcedAt) {
		w.announcedAt = returnAt
		effect := protocol.ReturnToModel{Using: w.Own}
		if !returnAt.IsZero() {
			effect.At = &returnAt
		}
		m.emit(effect)
	}
	if inUse != w.shown {
		w.shown = inUse
		m.emit(m.modelFooter())
	}
}

// checkOwnModel learns of an early recovery, or of a later reset, at the pace of a wait.
func (m *Machine) checkOwnModel() {
	w := &m.wayBack
	if !w.agentActive || m.report != nil {
		return
	}
	if !m.watch(w.Own.Model) || m.usage.Login().Account == "" {
		m.usage.FreshLogin()
		return
	}
	if !m.usage.CanCheck() {
		return
	}
	m.wake(m.Now.Add(ledgerInterval))
	a := m.usage.Account()
	reserve := usage.ReserveOf(m.Ledger, m.usage.Login(), m.Config, m.Now)
	switch verdict := a.Verdict(m.usage.Login().Physical().ID); {
	case reserve.IsReached() && reserve.Left > 0 && m.InEpisode():
		// A resumed turn is unattended, so it stays where it is.
		w.ResetAt = reserve.Until
	case !a.UsageAt.After(w.Since):
	case verdict.State == plans.Available:
		w.ResetAt = a.UsageAt.Add(-seconds(m.Config.ResetSlackSeconds)).UTC()
		return
	case verdict.ResetAt.After(m.Now):
		w.ResetAt = verdict.ResetAt
	}
	if m.poll() > 0 && m.Now.Sub(clock.Latest(a.CheckedAt, w.Since)) >= m.poll() {
		m.usage.Check()
	}
}
