package engine

import (
	"fmt"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/host/replaced"
	"github.com/pi-valet/pi-valet/internal/naming"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/recovery/runner"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
	"github.com/pi-valet/pi-valet/internal/session/lease"
	"github.com/pi-valet/pi-valet/internal/session/record"
)

// The tags of notices on stderr.
const (
	namingTag = "pi-valet"
	quotaTag  = "quota-auto-continue"
)

// session routes one open session's events to its two machines, and their effects back.
type session struct {
	*engine
	opened protocol.Opened
	namer  *naming.Machine
	waiter *runner.Runner
	// noRecovery says why quota failures are not ours to handle.
	noRecovery string
	// runAddedMessages is set once the current run has added a message. It stays false if the provider refuses the run outright.
	runAddedMessages bool
	// handover is set until `pi-valet resume` has let go. Until then nothing is written.
	handover *recovery.Handover
	titlerOn bool
	// resumeArgument is what `pi-valet resume` finds the session by.
	resumeArgument string
	// lastWait is what closing would leave behind, as of now or of just before an abort.
	lastWait *recovery.LeftWait
	// askedToWait is set when the user started the host with --wait-for-quota.
	askedToWait bool
	// exitNotice is what the host was last told.
	exitNotice string
	sidebar    sidebar
	usage      liveUsage
	// directory is the one that is watched for a background turn, and backgroundTurn the last one seen there.
	directory      waitlist.Directory
	backgroundTurn waitlist.BackgroundTurn
	// These belong to /valet. hasAsked is set by /valet ask, until its prompt has reached the agent.
	list     list
	plans    otherPlans
	finding  finding
	hasAsked bool
}

func openSession(e *engine, opened protocol.Opened, reloaded *recovery.LeftWait) *session {
	s := &session{engine: e, opened: opened}
	s.mirror.Using = opened.Using
	if opened.Mode == protocol.TUI {
		s.sidebar.pane = e.pane
	}
	namingSession := naming.Session{Opened: opened, Records: s.mirror.Records, Before: e.left}
	for _, other := range replaced.Loaded(opened.Others) {
		if other.Job == replaced.Naming {
			namingSession.LeftTo = other.Package
		} else {
			s.noRecovery = "Quota recovery is left to " + other.Package + "."
		}
		if opened.Mode.HasUI() {
			s.warnOnce(fmt.Sprintf("%s is loaded too, so pi-valet leaves %s to it. Remove it to have pi-valet do that.", other.Package, other.Job))
		}
	}
	if record.Newer(s.mirror.Records, record.WaitType) {
		s.noRecovery = "A newer pi-valet has waited in this session, so this one leaves its quota recovery alone. Update pi-valet."
	}
	s.namer = naming.New(namingSession)
	s.newWaiter()
	if opened.Mode.HasUI() || s.askedToWait {
		s.warnOfMissing(opened.Missing)
	}
	switch {
	case opened.Lacks(protocol.ReadSession):
		s.send(protocol.HostTitler{On: true})
	case s.refuseInPrintMode():
	case s.needsHandover(s.acquireLease()) && opened.Mode.HasUI():
		s.awaitHandover()
	default:
		s.begin(reloaded)
		s.reloaded = ""
	}
	return s
}

func (s *session) begin(reloaded *recovery.LeftWait) {
	fallback := runner.FallbackIn(s.mirror.Records, s.opened.Model)
	// OMP starts a new session, or a branch from before the switch, on the model that was in use.
	if left := s.leftFallback; fallback == nil && left != nil && left.Model == s.opened.Model && (!s.opened.HadHistory || s.opened.Forked) {
		fallback = recovery.OpenedOnFallback{Fallback: *left, Selected: s.opened.Model, Inherited: true}
	}
	if (s.opened.HadHistory || s.opened.Restarted) && !s.sharesHost {
		waitlist.Opened(s.opened.SessionID)
	}
	s.recover(fallback)
	if !s.opened.Mode.HasUI() {
		return
	}
	if err := protocol.LogError(); err != nil {
		s.warnOnce("PI_VALET_LOG is not being written: " + text.Line(err.Error()))
	}
	// A directory that cannot be written to only means that the defaults hold.
	_ = config.CreateNaming(s.hello.AgentDir)
	_, problems := s.settings.Quota()
	s.warn(problems)
	s.name(naming.Opened{})
	s.waiter.Queued = s.opened.Queued.ToRun()
	s.reopenWait(reloaded)
	s.takeUpPrompts()
	s.tellOfStrandedTurns()
	s.watchDirectory(s.opened.Cwd)
	s.lookForExhaustion()
}

// acquireLease takes the session's lease, and returns those who had one first. Without a lease store the session counts as ours alone.
func (s *session) acquireLease() []lease.Holder {
	if !s.opened.Stored || s.sharesHost {
		return nil
	}
	others, _ := s.leases.Acquire(lease.Holder{SessionID: s.opened.SessionID, Process: s.host})
	return others
}

func (s *session) wakeAt() time.Time {
	if s.handover != nil {
		return time.Now().Add(recovery.HandoverPoll)
	}
	return clock.Earliest(s.namer.WakeAt(), s.waiter.WakeAt(), s.usage.until, s.plans.menuAt)
}

func (s *session) tick() {
	if s.handover != nil {
		s.pollHandover()
		return
	}
	if !s.namer.WakeAt().IsZero() {
		s.name(naming.Tick{})
	}
	s.quotaTick()
	s.refreshUsage()
	if !time.Now().Before(s.plans.menuAt) {
		s.showAwaitedMenu()
	}
}

func (s *session) handle(event protocol.Event) {
	if s.handover != nil {
		if _, isCommand := event.(protocol.Command); isCommand {
			s.send(protocol.Warning(recovery.InputBlocked))
		}
		return
	}
	news := s.mirror.Observe(s.asTyped(event))
	s.quotaEvent(event, news)
	s.namingEvent(event, news)
	s.usageEvent(event, news)
	s.directoryEvent(event)
	s.menuEvent(event)
}

// perform sends an effect. Without a UI a notice goes to stderr, where the tag says who speaks.
func (s *session) perform(effect protocol.Effect, tag string) {
	switch e := effect.(type) {
	case protocol.Notify:
		if !s.opened.Mode.HasUI() {
			e.Text = "[" + tag + "] " + e.Text
			effect = e
		}
	case protocol.Append:
		s.mirror.Remember(e)
	default:
	}
	s.send(effect)
}

// warn keeps quiet in print mode, where nothing is named and stderr belongs to a script.
func (s *session) warn(problems []string) {
	for _, problem := range problems {
		if s.opened.Mode.HasUI() {
			s.send(protocol.Warning(problem))
		}
	}
}
