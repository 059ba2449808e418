package recovery

import (
	"fmt"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
)

// EndsWithLogin is said where Windows keeps a background waiter in the job of the process that starts it.
const EndsWithLogin = "Windows does not let it leave this login, so it may end when this terminal or SSH connection closes."

// LeftWait is a wait whose session is closed, or is about to be.
type LeftWait struct {
	record.Wait
	// File is the session's, and Command the `pi-valet resume --background` that finishes it.
	File, Command string
	stoppedAt     time.Time
	queued        int
	// InBackground means that the user wants the turn finished all the same.
	InBackground bool
	// Refusal says why `pi-valet resume` could not do that.
	Refusal string
	// EndsWithLogin means that a background waiter cannot be set free of this login.
	EndsWithLogin bool
	// OpenElsewhere means that another window has the session, which keeps `pi-valet resume` out.
	OpenElsewhere bool
	// forked means that the user went on in a fork, where the same task may be run.
	forked bool
}

// stands reports whether closing the session would leave a wait. That includes a retry that has had no output yet.
func (m *Machine) stands() bool {
	_, isChecking := m.state.(*checkingCause)
	a := m.lastAttempt()
	return m.episode.onRecord() && !isChecking && a.progress < GaveOutput && !a.cancelled
}

// WaitToLeave describes what a user would leave behind by closing the session now, or returns nil.
// The caller adds what only the files tell.
func (m *Machine) WaitToLeave() *LeftWait {
	if !m.stands() || m.session.Mode.unattended || m.session.Unsaved {
		return nil
	}
	e := m.episode
	left := &LeftWait{Wait: e.saved, Command: m.session.ResumeCommand, stoppedAt: e.failure.At, queued: m.Queued, InBackground: e.inBackground}
	// What this host allows beyond the turn's goes with it.
	if err := (Hold{Place: m.Hold.Place, CannotSave: m.Hold.CannotSave}).Err(m.session.ResumeCommand); err != nil {
		left.Refusal = err.Error()
	} else if m.outlook.Stage == Held && m.Hold.Permissions == "" {
		left.Refusal = m.outlook.Note
	}
	return left
}

func (m *Machine) continueInBackground(left *LeftWait) {
	switch {
	case left == nil || !m.InEpisode():
		m.inform(m.line("no wait to leave"))
	case left.Refusal != "":
		m.warn(m.line("background refused", strings.TrimSuffix(left.Refusal, ".")))
	default:
		m.episode.inBackground = true
		m.inform(m.withPrompts(m.line("background agreed"))...)
	}
}

// LeaveFor notes the session that the user has gone on to, and reports whether a background waiter is to be started.
func (w *LeftWait) LeaveFor(next protocol.Opened) bool {
	w.forked = next.Forked && !next.CreatedAt.Before(w.stoppedAt)
	return w.InBackground && w.Refusal == "" && !w.OpenElsewhere && !w.forked
}

// Notice says what becomes of the turn.
func (w *LeftWait) Notice(statusCommand string) protocol.Notify {
	// A command starts its line, so that a narrow terminal does not break it.
	const closed = "The stopped turn will not resume while its session is closed."
	notice := func(reason Reason, format string, args ...any) protocol.Notify {
		lines := []line{{"closed: " + reason, fmt.Sprintf(format, args...)}}
		if w.queued > 0 {
			lines = append(lines, line{"closed: with prompts", IncludesPrompts(w.queued)})
		}
		return joined(lines)
	}
	switch {
	case w.Refusal != "":
		return notice("resume would refuse", closed+" Open it again to go on waiting.\n`%s` alone would refuse: %s.", w.Command, strings.TrimSuffix(text.Line(w.Refusal), "."))
	case w.OpenElsewhere:
		return notice("open elsewhere", "The stopped turn will not resume while its session is only open in another process. "+
			"Type /quota-resume now there, or close that and run\n`%s`.", w.Command)
	case w.InBackground && w.forked:
		return notice("forked", closed+" It is kept out of the background, since this fork may run the same task.\n`%s` finishes the original.", w.Command)
	case w.InBackground && w.EndsWithLogin:
		return notice("in this login", "The stopped turn will be finished in the background. %s `%s` shows how it goes.", EndsWithLogin, statusCommand)
	case w.InBackground:
		return notice("in the background", "The stopped turn will be finished in the background. `%s` shows how it goes, and opening the session takes it back.", statusCommand)
	}
	return notice("resume finishes it", closed+"\n`%s` finishes it.", w.Command)
}
