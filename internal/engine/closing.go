package engine

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/recovery/guards"
	"github.com/pi-valet/pi-valet/internal/recovery/resume"
	"github.com/pi-valet/pi-valet/internal/recovery/runner"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/lease"
)

// closedWait is a wait whose session has been closed.
type closedWait struct {
	sessionID, file, command string
	stoppedAt                time.Time
	// inBackground means that the user wants the turn finished all the same.
	inBackground bool
	// refusal says why `pi-valet resume` could not do that.
	refusal error
	// openElsewhere means that another window has the session, which keeps `pi-valet resume` out.
	openElsewhere bool
	// forked means that the user went on in a fork, where the same task may be run.
	forked bool
}

// waitToClose describes what closing the session now would leave behind, or returns nil.
func (s *session) waitToClose() *closedWait {
	wait, stands := s.waiter.StandingWait()
	if !stands || !s.opened.Mode.HasUI() || !s.opened.Stored {
		return nil
	}
	settings, _ := config.LoadQuota(s.hello.AgentDir)
	w := &closedWait{sessionID: s.opened.SessionID, file: s.opened.File, command: s.resumeCommand, inBackground: s.inBackground || settings.ResumeWhenClosed}
	if message, failed := s.mirror.Conversation.Failure(); failed {
		w.stoppedAt = message.Time
	}
	w.openElsewhere = slices.ContainsFunc(s.otherHolders(), func(h lease.Holder) bool { return !h.Headless })
	_, w.refusal = guards.NewPlan(host.Kind(s.hello.Host), wait.Guards, s.mirror.Using.Model, nil)
	if outlook := s.waiter.Outlook(); outlook.Stage == recovery.HeldBack {
		w.refusal = errors.New(strings.TrimSuffix(outlook.Note, "."))
	}
	return w
}

// waitLeft is waitToClose once the session is closed. A host aborts a retry before it closes the session,
// often too late to store that the wait has ended. The file then says that it stands, and the file decides.
func (s *session) waitLeft() *closedWait {
	if w := s.waitToClose(); w != nil || s.lastWait == nil {
		return w
	}
	if stored, err := index.Resolve(s.lastWait.file); err != nil || !stored.Waiting(time.Now()) {
		return nil
	}
	return s.lastWait
}

func (w *closedWait) goesToBackground() bool {
	return w.inBackground && w.refusal == nil && !w.openElsewhere && !w.forked
}

func (w *closedWait) notice() string {
	const closed = "The stopped turn will not resume while its session is closed. "
	switch {
	case w == nil:
		return ""
	case w.refusal != nil:
		return fmt.Sprintf("%sOpen it again to go on waiting. `%s` alone would refuse: %s.", closed, w.command, text.Line(w.refusal.Error()))
	case w.openElsewhere:
		return "The stopped turn will not resume while its session is only open in another process. Type /quota-resume now there, or close that and run `" + w.command + "`."
	case w.inBackground && w.forked:
		return closed + "It is kept out of the background, since this fork may run the same task. `" + w.command + "` finishes the original."
	case w.inBackground:
		return "The stopped turn will be finished in the background. `" + runner.Command("status") + "` shows how it goes, and opening the session takes it back."
	}
	return closed + "`" + w.command + "` waits for the quota and finishes it."
}

// settleClosedWait deals with the last session's waits once the next session is known, which is zero when the host has gone.
// It returns the session's own wait if it was only reloaded.
func (e *engine) settleClosedWait(next protocol.Opened) *closedWait {
	w, parent := e.closedWait, e.subagentCutOffIn
	e.closedWait, e.subagentCutOffIn = nil, ""
	if parent != "" && parent != next.SessionID {
		e.send(protocol.Warning(recovery.SubagentCutOff))
	}
	if w == nil || w.sessionID == next.SessionID {
		return w
	}
	w.forked = next.Forked && !next.CreatedAt.Before(w.stoppedAt)
	if w.goesToBackground() {
		session := w.file
		if _, err := os.Stat(session); err != nil {
			// OMP's /move takes the file to another folder, with no event.
			session = w.sessionID
		}
		if _, err := resume.Detach([]string{session}, nil, host.Environ(host.Kind(e.hello.Host), e.hello.AgentDir)); err != nil {
			e.send(protocol.Warning("Cannot wait in the background: " + text.Line(err.Error()) + "."))
			w.inBackground = false
		}
	}
	e.send(protocol.Warning(w.notice()))
	return nil
}

// prepareForExit keeps the host told of what to print if it quits, since by then it can no longer ask.
func (s *session) prepareForExit() {
	w := s.waitToClose()
	if w != nil || s.waiter.Outlook().Ended != recovery.Aborted {
		s.lastWait = w
	}
	notice := w.notice()
	if s.subagents.leftUnfinished() {
		notice = strings.TrimSpace(notice + " " + recovery.SubagentCutOff)
	}
	if notice != s.exitNotice {
		s.exitNotice = notice
		s.send(protocol.ExitNotice{Text: notice})
	}
}
