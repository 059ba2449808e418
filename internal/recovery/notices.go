package recovery

import (
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/protocol"
)

// announce gives the notice that is due, or tells of a hold that is news.
func (m *Machine) announce(d decision, isInformed bool) {
	e, isHeld := m.episode, d.action == hold
	holdIsNews := isHeld && m.Hold != Hold{} && m.Hold != e.toldOf
	reserveIsNews := d.reserve.IsReached() && d.reserve.Window != e.toldOfReserve && isInformed
	switch due := e.notice; {
	case due == reopeningNotice && (isHeld || reserveIsNews):
		m.warn(m.whatStopped("stopped earlier"), m.line(d.reason))
	case due == reopeningNotice:
		lines := m.withPrompts(m.whatStopped("stopped earlier"), m.line("resumes by itself", countdown(m.facts().startAt(m.Now), m.Now)))
		m.warn(append(lines, m.line("cancel hint"))...)
	case due == noNotice && (holdIsNews || reserveIsNews):
		m.warn(m.line(d.reason))
	case due == noNotice && d.advice == otherInReserve && e.promised == d.sooner.Model:
		m.warn(m.withNextStep(d, m.line(otherInReserve, d.sooner.String()))...)
		e.promised = d.model.Model
	case due == noNotice || !isInformed || (e.reset.untried && !isHeld && !reserveIsNews && !e.failure.Finished):
		return
	case d.action == retry:
		// The next line says that the turn resumes.
	default:
		m.warn(m.limitReached(d)...)
		if e.finished != nil {
			m.alert(e.finished...)
		}
		if (due == limitNotice || e.finished != nil) && !holdIsNews && !reserveIsNews {
			m.alert(m.withNextStep(d, m.whatStopped("limit reached"))...)
		}
		e.promised, e.finished = d.model.Model, nil
	}
	if reserveIsNews {
		e.toldOfReserve = d.reserve.Window
	}
	if e.notice, e.toldOf = noNotice, m.Hold; holdIsNews || reserveIsNews {
		m.alert(m.line(d.reason))
	}
}

// IsRoutine reports whether a notice says only that a wait goes as planned.
func IsRoutine(notice protocol.Notify) bool {
	routine := []Reason{
		"limit reached", "window used up", "prompts wait", "prompts follow", "resend size",
		atReset, atStatedReset, quotaIsBack, nextPrompt, checking, "resuming: " + quotaIsBack, "resuming: " + nextPrompt,
	}
	return !slices.ContainsFunc(strings.Split(notice.Code, ", "), func(code string) bool { return !slices.Contains(routine, Reason(code)) })
}

// whatStopped opens a notice with a line on the limit, unless only queued prompts wait.
func (m *Machine) whatStopped(limit Reason) line {
	if m.episode.failure.Finished {
		return m.line("prompts wait")
	}
	return m.line(limit)
}

// withNextStep adds what happens next to some lines.
func (m *Machine) withNextStep(d decision, lines ...line) []line {
	if (d.action == hold || d.action == giveUp) && !d.at.IsZero() {
		lines = append(lines, m.line("resets", timeAndCountdown(d.at, m.Now)))
	}
	return append(lines, m.line(d.reason, d.model.describe()))
}

// limitReached is the one notice of an episode.
func (m *Machine) limitReached(d decision) []line {
	e, limit := m.episode, m.whatStopped("limit reached")
	if e.reset.window != "" {
		limit = m.line("window used up", e.reset.window)
	}
	lines := []line{limit}
	if e.refusedMessage {
		lines = append(lines, m.line("message refused"))
	}
	if key := m.session.FollowUpKey; e.refusedMessage && key != "" {
		lines = append(lines, m.line("follow-up hint", key))
	}
	if lines, e.refusedMessage = m.withNextStep(d, lines...), false; d.action == hold {
		return lines
	}
	lines = m.withPrompts(lines...)
	if e.failure.Tokens > 0 {
		lines = append(lines, m.line("resend size"))
	}
	if m.session.HasMenu && m.session.CanSwitchModel && d.advice == "select another model" {
		return append(lines, m.line("menu hint"))
	} else if d.advice != "" {
		lines = append(lines, m.line(d.advice, d.sooner.String(), text.Clock(d.sooner.at, m.Now)))
	}
	if !m.session.Mode.unattended {
		lines = append(lines, m.line("cancel hint"))
	}
	return lines
}

func (m *Machine) explainGivingUp(d decision) []line {
	switch {
	case d.reason == m.facts().held():
		return m.withNextStep(d, m.whatStopped("limit reached"))
	case d.at.After(m.Now) && m.facts().waitsForReserve():
		return []line{m.line(d.reason, "is down to reservePercent until it resets "+timeAndCountdown(d.at, m.Now)+", which is not")}
	case d.at.After(m.Now):
		return []line{m.line(d.reason, "comes back "+timeAndCountdown(d.at, m.Now)+", which is not")}
	}
	return []line{m.line(d.reason, "is not back")}
}

func (m *Machine) printModeNotice() []line {
	lines := []line{m.line("limit reached"), m.line("no known reset")}
	if at := m.episode.saved.FirstReset(); !at.IsZero() {
		lines[1] = m.line("resets", timeAndCountdown(at, m.Now))
	}
	if !m.session.Unsaved {
		lines = append(lines, m.line("resume finishes it"))
	}
	return lines
}

func (o option) describe() string {
	if o.onKey {
		return o.String() + ", on an API key"
	}
	return o.String()
}

// tellOfSwitch tells of the switch that a wait has asked for.
func (m *Machine) tellOfSwitch(to option) {
	notice := m.line("switched", to.describe())
	if isOwn := to.Model == m.wayBack.Own.Model; isOwn && to.exhausted {
		notice = m.line("back for now")
	} else if isOwn {
		notice = m.line("back on own model")
	}
	m.outlook.LastSwitch = notice.text
	m.warn(notice)
}

// tellOfOtherSwitch tells of a switch that no wait was expecting, and reports whether the model has changed.
func (m *Machine) tellOfOtherSwitch() bool {
	switch news := m.wayBack.news; news {
	case "":
	case "back on own model":
		m.inform(m.line(news))
	default:
		m.warn(m.line(news))
	}
	return m.wayBack.news != "" && m.wayBack.news != "return failed"
}

func (m *Machine) modelFooter() protocol.Footer {
	w, footer := &m.wayBack, protocol.Footer{Key: "model"}
	if inUse, own := text.Line(w.Model.ID), text.Line(w.Own.Model.ID); w.active() && w.Unwatchable {
		footer.Text = "quota: on " + inUse + " in place of " + own
	} else if w.active() {
		footer.Text = "quota: on " + inUse + " until " + own + " is back"
	}
	return footer
}
