package recovery

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
)

// pendingCommands are the /quota-resume commands that wait for the host's answers.
type pendingCommands struct {
	status bool
	// subagents goes into the report.
	subagents string
	// checkAskedAt is when the user asked for a check.
	checkAskedAt time.Time
}

// answerCommands answers /quota-resume status and check, each once the host has told what it needs.
func (m *Machine) answerCommands() {
	// The check of a cause may be about another model, and is soon over.
	if m.commands == (pendingCommands{}) || isIn[*checkingCause](m.episode) {
		return
	}
	if !m.watch(protocol.Model{}) {
		m.freshLogin()
		return
	}
	wantsCheck := m.usage.CanCheck() && !m.commands.checkAskedAt.IsZero()
	checked := wantsCheck && !m.usage.Account().CheckedAt.Before(m.commands.checkAskedAt)
	switch {
	case checked || m.usage.BackingOff():
	case !m.usage.FreshLogin():
		return
	case wantsCheck:
		m.usage.Check()
		return
	}
	m.emit(protocol.Info(m.report()))
	m.commands = pendingCommands{}
}

func (m *Machine) cancel(f *Failure) {
	switch e, a := m.episode, m.episode.attempt(); {
	case a != nil:
		a.cancelled = true
		m.save(Cancelled)
		m.emit(protocol.Info("The turn is running already. If it hits a limit again, it will not resume."))
		return
	case e != nil:
		m.endFor(e.failure, Cancelled, "")
	// Print mode does not wait, but the next opening would.
	case m.session.Mode == InPrintMode && f != nil && f.Waitable():
		m.endFor(*f, Cancelled, "")
	default:
		m.emit(protocol.Info("No turn is waiting for a quota."))
		return
	}
	m.emit(protocol.Info("The wait is cancelled. " + m.byHand() + "."))
	if m.session.Mode == InScript {
		// The script's later prompts would each wait for the same quota.
		m.session.Mode = InPrintMode
	}
}

func (m *Machine) retryNow(now Now) {
	switch f := now.Failure; {
	case m.episode.attempt() != nil:
		m.emit(protocol.Info("The turn is being retried already."))
	case f == nil:
		m.emit(protocol.Info("The last turn did not fail, so there is nothing to retry."))
	case !m.session.CanRetry:
		m.warn(noRetry)
	case m.session.Mode == InPrintMode:
		m.warn("Print mode would exit before the turn ran. " + m.byHand() + ".")
	default:
		if m.episode == nil {
			m.begin(*f)
		}
		if now.Shared {
			// The record tells the other process that the turn is being run, before any reply is in the file.
			m.written = record.Wait{}
			m.save("")
		}
		m.requestRetry(byUser)
	}
}
