package recovery

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
)

// pendingReport is a /quota-resume status or check that waits for the host's answers.
type pendingReport struct {
	subagents string
	// checkAskedAt is when the user asked for a check.
	checkAskedAt time.Time
}

func (m *Machine) askForStatus(status Status) {
	if m.report == nil {
		m.report = &pendingReport{}
	}
	if m.report.subagents = status.Subagents; status.Check {
		m.report.checkAskedAt = m.Now
		m.usage.StopBackingOff()
	}
}

// answerStatus gives the report once the host has told what it needs.
func (m *Machine) answerStatus() {
	switch m.state.(type) {
	case *checkingCause, *checkingReserve:
		// Such a check may be about another model, and is soon over.
		return
	}
	if m.report == nil {
		return
	}
	if !m.watch(protocol.Model{}) {
		m.freshLogin()
		return
	}
	wantsCheck := m.usage.CanCheck() && !m.report.checkAskedAt.IsZero()
	checked := wantsCheck && !m.usage.Account().CheckedAt.Before(m.report.checkAskedAt)
	switch {
	case checked || m.usage.BackingOff():
	case !m.usage.FreshLogin():
		return
	case wantsCheck:
		m.usage.Check()
		return
	}
	var codes, texts []string
	for _, row := range m.reportRows() {
		whole := joined(row)
		codes, texts = append(codes, whole.Code), append(texts, whole.Text)
	}
	if m.report.subagents != "" {
		texts = append(texts, m.report.subagents)
	}
	m.emit(protocol.Notify{Level: "info", Code: strings.Join(codes, ", "), Text: strings.Join(append(texts, m.usage.Report()...), "\n")})
	m.report = nil
}

func (m *Machine) reportRows() [][]line {
	setting := m.line("report: on", fmt.Sprintf("every %g min", m.Config.PollMinutes))
	switch {
	case !m.Config.Enabled:
		setting = m.line("report: off")
	case m.Config.Unusable != "":
		setting = m.line("report: held")
	case m.poll() == 0:
		setting = m.line("report: on", "only at a known reset")
	}
	switch s := m.state.(type) {
	case idle:
		return [][]line{{setting}, {m.line("report: no wait")}}
	case *retrying, *running:
		return [][]line{{setting}, {m.line("report: resumed")}}
	case *waiting:
		attempts := m.line("report: attempts used", strconv.Itoa(m.episode.attempts), strconv.Itoa(m.Config.MaxResumesPerEpisode))
		rows := [][]line{{setting}, m.withNextStep(s.decided), {attempts}}
		if m.Queued > 0 {
			rows = append(rows, []line{m.line("report: queued")})
		}
		if !s.decided.checkAt.IsZero() {
			rows = append(rows, []line{m.line("report: next check")})
		}
		return rows
	}
	return [][]line{{setting}, {m.line("report: stopped")}}
}

func (m *Machine) cancelBeforeWaiting(c Cancel) {
	// Print mode does not wait, but the next opening would.
	if m.session.Mode.exits && c.Failure != nil && c.Failure.Waitable() {
		m.endAt(*c.Failure, Cancelled)
	} else if !c.SubagentsWait {
		m.inform(m.line("nothing to cancel"))
	}
}

// retryNow compares nothing: the user's word is the consent, and the run's conditions are those of the turn from then on.
func (m *Machine) retryNow(now Now) {
	switch {
	case now.Failure == nil:
		m.inform(m.line("nothing to retry"))
	case !m.session.CanRetry:
		m.warn(m.line(cannotRetry))
	case m.Hold.CannotSave != "":
		m.warn(m.line(cannotSave))
	case m.session.Mode.exits:
		m.warn(m.line("print mode would end"))
	default:
		if !m.InEpisode() {
			m.begin(*now.Failure)
		}
		if now.Shared {
			// The record tells the other process that the turn is being run, before any reply is in the file.
			m.emit(protocol.Append{CustomType: record.WaitType, Data: m.wait("")})
		}
		m.episode.toldOf = Hold{}
		if m.episode.notice == reopeningNotice {
			m.episode.notice = noNotice
		}
		m.requestRetry(byUser)
	}
}
