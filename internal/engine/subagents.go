package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/recovery/runner"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
	"github.com/pi-valet/pi-valet/internal/usage/failure"
)

// A subagent waits for its quota with an engine of its own. Its parent learns of that from the list of waits.

// subagents is what a session knows of those of its subagents that wait.
type subagents struct {
	list    *waitlist.Subagents
	waiting []waitlist.Entry
	// cancelled is set from the cancelling of a subagent's wait until the next prompt, or until a run succeeds.
	cancelled bool
	// interrupted is set from the cutting off of a subagent's wait until the next run. A host does that just before it leaves a session.
	interrupted bool
	// parentRuns is set during a run, when one may start to wait at any time.
	parentRuns bool
	// startedAt is when the last run started.
	startedAt time.Time
	// lookAt is zero while there can be no news.
	lookAt time.Time
	footer string
}

func (s *session) parentIsAlive() bool {
	return proc.Process{PID: s.opened.Parent.PID, Lock: s.opened.Parent.Lock}.Alive()
}

func (s *session) followSubagents(event protocol.Event, meaning recovery.Event) {
	if !s.opened.Mode.HasUI() && !s.waitsInPlace {
		return
	}
	switch event.(type) {
	case protocol.Started:
		s.subagents.parentRuns, s.subagents.startedAt, s.subagents.lookAt = true, time.Now(), time.Now().Add(waitlist.SubagentPoll)
		s.subagents.interrupted = false
	case protocol.Settled:
		s.subagents.parentRuns = false
		s.lookAtSubagents()
		if meaning == recovery.Aborted {
			s.cancelSubagents()
		}
		// The cancelled subagent's failure sends the parent into the same limit, and the user has said not to wait for that.
		if s.subagents.cancelled && s.waiter.Waiting() {
			s.recover(recovery.Cancel{})
		}
		s.subagents.cancelled = s.subagents.cancelled && meaning != recovery.Succeeded
	case protocol.Input:
		s.subagents.cancelled = false
	case protocol.Ping:
		// OMP's subagents outlast their parent's run, and send this when they have news.
		s.lookAtSubagents()
	default:
	}
}

func (s *session) lookAtSubagentsIfDue() {
	if at := s.subagents.lookAt; !at.IsZero() && (!time.Now().Before(at) || time.Until(at.Round(0)) > waitlist.SubagentPoll) {
		s.lookAtSubagents()
	}
}

func (s *session) lookAtSubagents() {
	now, known := time.Now(), &s.subagents
	before := known.waiting
	known.waiting, known.lookAt = nil, time.Time{}
	for _, news := range known.list.Look(now) {
		if news.SwitchNotice != "" {
			s.sayOfQuota(protocol.Warning(news.SwitchNotice))
		}
		if news.EndNotice != "" {
			s.tellOfSubagents(news.EndNotice)
		}
		known.interrupted = known.interrupted || (news.JustEnded && news.Ended == recovery.Interrupted)
		switch entry := news.Entry; {
		case entry.IsWaiting():
			known.waiting = append(known.waiting, entry)
		case entry.Ended == recovery.Cancelled && news.JustEnded:
			known.cancelled = true
		case entry.Ended == recovery.Interrupted && !entry.EndedAt.After(known.startedAt):
			// `pi-valet status` has shown it until this run. An entry that cannot be removed goes after a day.
			entry.Stage = ""
			_ = entry.Save()
		}
	}
	if len(before) == 0 && len(known.waiting) > 0 {
		cancel := "/quota-resume cancel"
		if !s.opened.Mode.HasUI() {
			cancel = "`" + runner.Command("cancel", s.opened.SessionID) + "`"
		}
		s.tellOfSubagents(known.describe(now) + " " + cancel + " stops that.")
	}
	footer := ""
	if len(known.waiting) > 0 {
		footer = fmt.Sprintf("quota: %s waiting, first resumes %s", text.Count(len(known.waiting), "subagent"), known.first().When(now))
	}
	if footer != known.footer {
		known.footer = footer
		s.perform(protocol.Footer{Key: "subagents", Text: footer}, quotaTag)
	}
	s.prepareForExit()
	if known.parentRuns || len(known.waiting) > 0 {
		known.lookAt = now.Add(waitlist.SubagentPoll)
	}
}

func (s *session) tellOfSubagents(message string) {
	s.sayOfQuota(protocol.Warning(message))
	s.performForWait(s.waiter.Alert(message))
}

// cancelSubagents reports whether any was waiting. Each then fails, as it would have without pi-valet.
func (s *session) cancelSubagents() bool {
	for _, entry := range s.subagents.waiting {
		if err := entry.RequestCancel(); err != nil {
			s.sayOfQuota(protocol.Warning("A subagent's wait cannot be cancelled: " + text.Line(err.Error())))
		}
	}
	return len(s.subagents.waiting) > 0
}

// leftUnfinished reports whether leaving the session now leaves a subagent's task undone.
func (known subagents) leftUnfinished() bool { return len(known.waiting) > 0 || known.interrupted }

func (known subagents) first() waitlist.Entry {
	return slices.MinFunc(known.waiting, func(a, b waitlist.Entry) int { return a.ResumeAt.Compare(b.ResumeAt) })
}

func (known subagents) describe(now time.Time) string {
	switch n := len(known.waiting); n {
	case 0:
		return ""
	case 1:
		return "A subagent has hit a usage limit, and resumes " + known.first().When(now) + "."
	default:
		return fmt.Sprintf("%d subagents have hit a usage limit. The first resumes %s.", n, known.first().When(now))
	}
}

func (s *session) failedInWorker(failed protocol.FailedModel) {
	settings, _ := config.LoadQuota(s.hello.AgentDir)
	cause := failure.Read(failure.Failure{Provider: failed.Model.Provider, Text: failed.Error, At: failed.At})
	if cause.Kind == failure.Window && settings.Enabled && settings.HoldHours > 0 {
		s.warnOnce("A subagent has failed on a usage limit in one of OMP's worker threads, where it cannot wait. " +
			"`omp config set task.workerThreads 0` has every subagent wait.")
	}
}
