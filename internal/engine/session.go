package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/lease"
	"github.com/pi-valet/pi-valet/internal/naming"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/replaced"
	"github.com/pi-valet/pi-valet/internal/saved"
	"github.com/pi-valet/pi-valet/internal/text"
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
	waiter *Watcher
	// noRecovery says why quota failures are not ours to handle.
	noRecovery string
	// eventful is set once a run has added to the conversation. One that the provider refuses outright has not.
	eventful bool
	// handoverAt is when to look again whether `pi-valet resume` has let go. Until it has, nothing is written.
	handoverAt time.Time
	titlerOn   bool
	// secondOpener is set if another process had the session first, and currentAt is when this one last led it.
	secondOpener bool
	currentAt    time.Time
	sidebar      sidebar
}

func openSession(e *engine, opened protocol.Opened) *session {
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
	if saved.Newer(s.mirror.Records, saved.WaitType) {
		s.noRecovery = "A newer pi-valet has waited in this session, so this one leaves its quota recovery alone. Update pi-valet."
	}
	s.namer = naming.New(namingSession)
	s.waiter = NewWatcher(s.recoverySession(), e.settings)
	if s.refuseInPrintMode() {
		return s
	}
	earlier := s.earlierHolders()
	s.secondOpener, s.currentAt = len(earlier) > 0, time.Now()
	if s.mayBeBehind(earlier) {
		s.awaitHandover()
		return s
	}
	s.begin()
	return s
}

func (s *session) begin() {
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
	switch failure := s.lastFailure(); {
	case failure == nil:
	case s.noRecovery != "" && saved.Newer(s.mirror.Records, saved.WaitType):
		s.warnOnce(s.noRecovery)
	default:
		s.recover(recovery.Failed{Failure: *failure, Reopened: true, Busy: s.opened.Busy})
	}
}

// earlierHolders takes the session's lease. Without a lease store the session counts as ours alone.
func (s *session) earlierHolders() []lease.Holder {
	if !s.opened.Stored {
		return nil
	}
	others, _ := s.leases.Acquire(lease.Holder{SessionID: s.opened.SessionID, PID: s.hello.PID})
	return others
}

func (s *session) wakeAt() time.Time {
	times := slices.DeleteFunc([]time.Time{s.handoverAt, s.namer.WakeAt(), s.waiter.WakeAt()}, time.Time.IsZero)
	if len(times) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(times, time.Time.Compare)
}

func (s *session) tick() {
	if !s.handoverAt.IsZero() {
		s.pollHandover()
		return
	}
	if !s.namer.WakeAt().IsZero() {
		s.name(naming.Tick{})
	}
	s.recover(recovery.Tick{})
}

func (s *session) handle(event protocol.Event) {
	if !s.handoverAt.IsZero() {
		if _, isCommand := event.(protocol.Command); isCommand {
			s.send(protocol.Warning(heldInput))
		}
		return
	}
	switch event := event.(type) {
	case protocol.Entries:
		s.entries(event)
	case protocol.Input:
		s.mirror.Expect(event)
		s.recover(recovery.NewInput)
	case protocol.Settled:
		s.opened.Guards, s.currentAt = event.Guards, time.Now()
		s.recover(s.mirror.Outcome(event, s.guards(event.Guards)))
		if s.eventful {
			s.name(naming.Ran{})
		}
		s.eventful = false
	case protocol.Navigated:
		s.recover(recovery.Navigated)
		s.name(event)
		s.mirror.input = nil
	case protocol.ModelChanged:
		s.mirror.Using = event.Using
		s.recover(event)
	case protocol.Command:
		s.mirror.Using = event.Using
		if event.Name == protocol.CommandQuota {
			s.quotaCommand(event.Args)
		} else {
			s.name(event)
		}
	case protocol.Compacted:
		s.recover(event)
		s.name(event)
	case protocol.Obstructed:
		if s.waiter.Waiting() {
			s.sayOfQuota(protocol.Warning(obstructed))
		}
	case protocol.Started:
		if s.secondOpener {
			s.leases.Leave(lease.RanElsewhere, s.opened.SessionID)
			s.currentAt = time.Now()
		}
		s.recover(event)
	case protocol.Renamed, protocol.Completed, protocol.NameSet:
		s.name(event)
	case protocol.Output, protocol.Identified, protocol.UsageFetched, protocol.Retried:
		s.recover(event)
	}
}

func (s *session) entries(entries protocol.Entries) {
	news := s.mirror.Add(entries)
	if entries.Replay {
		return
	}
	s.eventful = s.eventful || news.Prompted || news.Progressed
	if news.Progressed {
		s.recover(recovery.Progressed{})
	}
	if news.Prompted {
		s.name(naming.Prompted{})
	}
}

func (s *session) name(event any) {
	settings, problems := s.settings.Naming()
	s.warn(problems)
	world := naming.World{
		Now: time.Now().Round(0), Config: settings, Conversation: s.mirror.Conversation, Using: s.mirror.Using, Exhausted: s.exhausted,
	}
	for _, effect := range s.namer.Step(world, event) {
		s.perform(effect, namingTag)
	}
	if on := s.namer.LeavesNaming(settings); on != s.titlerOn {
		s.titlerOn = on
		s.send(protocol.HostTitler{On: on})
	}
	s.sidebar.showName(s.namer.Name())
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
	case protocol.Footer:
		s.sidebar.showState(e.Brief)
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
