package engine

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/program"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/recovery/guards"
	"github.com/pi-valet/pi-valet/internal/recovery/resume"
	"github.com/pi-valet/pi-valet/internal/recovery/runner"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/lease"
)

// waitToClose describes what closing the session now would leave behind, or returns nil.
func (s *session) waitToClose() *recovery.LeftWait {
	w := s.waiter.WaitToLeave()
	if w == nil {
		return nil
	}
	w.File, w.Command = s.opened.File, runner.Command("resume", "--background", s.resumeArgument)
	w.InBackground = w.InBackground || s.quotaSettings().ResumeWhenClosed
	w.EndsWithLogin = w.InBackground && !program.CanDetach()
	w.OpenElsewhere = slices.ContainsFunc(s.otherHolders(), func(h lease.Holder) bool { return !h.Headless })
	kind := host.Kind(s.hello.Host)
	_, cannotRestore := guards.NewLaunch(kind, w.Guards, s.mirror.Using.Model, nil, false)
	_, noHost := host.Command(kind)
	if err := cmp.Or(cannotRestore, noHost); err != nil && w.Refusal == "" {
		w.Refusal = err.Error()
	}
	return w
}

// uuid's first two groups are random, or are the time of its making in milliseconds.
var uuid = text.Pattern(`^([0-9a-f]{8}-[0-9a-f]{4})(?:-[0-9a-f]{4}){2}-[0-9a-f]{12}$`)

// shortID is a start of the id that tells the session from all others, without a look at those.
func shortID(id string) string { return uuid().ReplaceAllString(id, "$1") }

// waitLeft is waitToClose once the session is closed. A host aborts a retry before it closes the session,
// often too late to store that the wait has ended. The file then says that it stands, and the file decides.
func (s *session) waitLeft() *recovery.LeftWait {
	if w := s.waitToClose(); w != nil || s.lastWait == nil {
		return w
	}
	if stored, err := index.Resolve(s.lastWait.File); err != nil || !stored.Waiting(time.Now()) {
		return nil
	}
	return s.lastWait
}

// settleClosedWait deals with the last session's waits once the next session is known, which is zero when the host has gone.
// It returns the session's own wait if it was only reloaded.
func (e *engine) settleClosedWait(next protocol.Opened) *recovery.LeftWait {
	w, parent := e.closedWait, e.subagentCutOffIn
	e.closedWait, e.subagentCutOffIn = nil, ""
	if parent != "" && (parent != next.SessionID || !slices.ContainsFunc(waitlist.SubagentsOf(parent), waitlist.Entry.IsWaiting)) {
		e.send(protocol.Warning(recovery.SubagentCutOff))
	}
	if w == nil || w.SessionID == next.SessionID {
		return w
	}
	if w.LeaveFor(next) {
		session := w.File
		if _, err := os.Stat(session); err != nil {
			// OMP's /move takes the file to another folder, with no event.
			session = w.SessionID
		}
		if _, err := resume.Detach([]string{session}, nil, host.Environ(host.Kind(e.hello.Host), e.hello.AgentDir)); err != nil {
			e.send(protocol.Warning("Cannot wait in the background: " + text.Line(err.Error()) + "."))
			w.InBackground = false
		}
	}
	e.send(w.Notice(runner.Command("status")))
	return nil
}

// prepareForExit keeps the host told of what to print if it quits, since by then it can no longer ask.
func (s *session) prepareForExit() {
	w := s.waitToClose()
	if w != nil || s.waiter.Outlook().Ended != recovery.Aborted {
		s.lastWait = w
	}
	notice := ""
	if w != nil {
		notice = w.Notice(runner.Command("status")).Text
	}
	if s.waiter.Subagents.LeftUnfinished() {
		notice = strings.TrimSpace(notice + " " + recovery.SubagentCutOff)
	}
	if notice != s.exitNotice {
		s.exitNotice = notice
		s.send(protocol.ExitNotice{Text: notice, Failed: s.askedToWait && s.waiter.Subagents.LeftUnfinished()})
	}
}
