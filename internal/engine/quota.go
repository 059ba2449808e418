package engine

import (
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/host/pisubagents"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/recovery/guards"
	"github.com/pi-valet/pi-valet/internal/recovery/runner"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/lease"
	"github.com/pi-valet/pi-valet/internal/session/mirror"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/usage/failure"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
)

func (s *session) newWaiter() {
	kind := host.Kind(s.hello.Host)
	args := host.ParseArgs(kind, s.hello.Args, s.hello.LaunchDir)
	s.askedToWait = s.opened.Parent == nil && args.Has("--"+protocol.WaitFlag)
	s.resumeArgument = shortID(s.opened.SessionID)
	session := recovery.Session{
		Member: ledger.MemberFor(s.opened.SessionID), Mode: s.recoveryMode(), Unsaved: !s.opened.Stored, ResumeCommand: runner.Command("resume", s.opened.SessionID),
		CanRetry: !s.opened.Lacks(protocol.RetryTurns), CanSwitchModel: s.opened.CanSwitchModel, AgentDir: s.hello.AgentDir,
		StartedByAgent: s.opened.StartedByAgent || s.opened.Parent != nil, FollowUpKey: s.opened.FollowUpKey, HasMenu: s.hasMenu(),
	}
	if !s.opened.Mode.HasUI() {
		lineage := proc.Lineage(s.hello.PID)
		session.StartedBy = lineage[min(1, len(lineage)):]
	}
	if s.opened.Forked {
		session.ForkedAt = s.opened.CreatedAt
	}
	if s.opened.Lacks(protocol.ReadLogin) {
		s.noRecovery = s.hostName() + " does not say which login it uses, so stopped turns do not resume. " + updateAdvice()
	}
	s.waiter = runner.New(session, s.opened.File, s.settings, s.commands)
	s.waiter.Mirror, s.waiter.Name = s.mirror, func() string { return index.Headline(s.namer.Name()) }
	s.waiter.Host = guards.Host{Kind: kind, AgentDir: s.hello.AgentDir, Args: args.Without("--" + protocol.WaitFlag), Unreadable: s.opened.Lacks(protocol.ReadPermissions)}
	s.waiter.Host.Report(protocol.GuardsChanged{Guards: s.opened.Guards, Cwd: s.opened.Cwd, File: s.opened.File})
	s.waiter.WatchForCopies(kind, s.opened.File)
	if session.Mode.HasParent {
		listed := &s.waiter.Listed
		listed.Parent, listed.StartedAt, listed.KeepsModel = s.opened.Parent.SessionID, s.opened.CreatedAt, !session.CanSwitchModel
	}
	s.waiter.HasPiSubagents = pisubagents.IsLoaded(s.opened.Others)
}

func (s *session) recoveryMode() recovery.Mode {
	if s.opened.Mode.HasUI() {
		return recovery.InHost
	}
	if s.opened.Lacks(protocol.WaitInPlace) {
		return recovery.InPrintMode
	}
	if s.opened.Parent != nil {
		if s.quotaSettings().HoldHours > 0 && s.parentIsThere() {
			return recovery.InSubagent
		}
	} else if s.askedToWait {
		return recovery.InScript
	}
	return recovery.InPrintMode
}

// quotaSettings leaves what is wrong with them for the recovery to say.
func (s *session) quotaSettings() config.Quota {
	settings, _ := config.LoadQuota(s.hello.AgentDir)
	return settings
}

// exhausted goes by the session's own last turn. A plan's windows are shared by its models, or may well be.
func (s *session) exhausted(model protocol.Model) bool {
	last := s.waiter.LastFailure()
	if last == nil || last.Kind != failure.Window || last.Model.Provider != model.Provider {
		return false
	}
	return s.waiter.Waiting() || last.ResetAt.IsZero() || last.ResetAt.After(time.Now())
}

// quotaEvent passes on what a host's event means to the recovery machine.
func (s *session) quotaEvent(event protocol.Event, news mirror.News) {
	switch event := event.(type) {
	case protocol.Command:
		if event.Name == protocol.CommandQuota {
			s.quotaCommand(event.Args)
		}
	case protocol.MovedToCopy:
		s.moveToCopy(event)
	case protocol.GuardsChanged:
		s.opened.File = event.File
	case protocol.FailedInWorker:
		s.failedInWorker(event.FailedModel)
	default:
	}
	s.recover(s.waiter.EventFor(event, news))
}

// moveToCopy takes the lease and the wait along to the session's new id.
func (s *session) moveToCopy(moved protocol.MovedToCopy) {
	s.opened.SessionID, s.opened.File, s.resumeArgument = moved.SessionID, moved.File, shortID(moved.SessionID)
	s.acquireLease()
	s.releaseLeases(moved.SessionID)
	s.performForWait(s.waiter.MoveToCopy(moved, runner.Command("resume", moved.SessionID)))
}

func (s *session) otherHolders() []lease.Holder {
	holders, _ := s.leases.Holders(s.opened.SessionID)
	return slices.DeleteFunc(holders, func(h lease.Holder) bool { return h.Is(s.host) })
}

func (s *session) quotaTick() {
	s.endIfParentIsGone()
	s.performForWait(s.waiter.Tick())
}

func (s *session) recover(event recovery.Event) {
	if s.noRecovery == "" && event != nil {
		s.endIfParentIsGone()
		s.performForWait(s.waiter.Handle(event))
	}
}

func (s *session) performForWait(effects []protocol.Effect) {
	for _, effect := range effects {
		if entry, ok := effect.(protocol.Append); ok && entry.CustomType == record.WaitType && s.opened.Stored && !s.sharesHost {
			// The command that we print must find the session, even under --session-dir.
			if err := index.Remember(s.opened.File); err != nil {
				s.resumeArgument = s.opened.File
			}
		}
		s.perform(effect, quotaTag)
	}
	s.prepareForExit()
	s.sidebar.showWait(s.waiter.Outlook(), time.Now())
}
