// Package runner drives a session's recovery machine with the clock, the settings, the shared ledger, the check before
// a retry and the host's events. It is the machine's only driver: the engine and `pi-valet resume` each have one.
package runner

import (
	"fmt"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/awake"
	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/base/disk"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/recovery/alert"
	"github.com/pi-valet/pi-valet/internal/recovery/guards"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/mirror"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
)

// glanceInterval is how often a session with a wait looks whether it was cancelled, or another process has learnt anything.
const glanceInterval = 2 * time.Second

// Runner is the recovery machine of one session.
type Runner struct {
	*recovery.Machine
	Subagents *recovery.Subagents
	// Mirror is the session, as the Host that has it open reports it. Its owner adds the entries.
	Mirror *mirror.Mirror
	Host   guards.Host
	// Queued counts the prompts that the host keeps back, or that the session was saved with.
	Queued int
	// HasPiSubagents means that the host has loaded that package.
	HasPiSubagents bool
	// MayRunTwice is the failed reply that the user has asked to have retried, whatever a copy or an unsaved run has done.
	MayRunTwice string
	// Listed is the session's entry in the list of waits. Its owner may set Parent and Log.
	Listed waitlist.Entry
	// Name returns what to call the session in an alert.
	Name func() string

	mode     recovery.Mode
	settings *config.Watcher
	commands *alert.Commands
	ledger   ledger.Store
	copies   copies
	keeper   awake.Keeper
	wasAwake bool
	// saved is Listed as its file has it.
	saved     waitlist.Entry
	subagents []waitlist.Entry
	steppedAt time.Time
}

// New returns a runner with nothing pending. File is the session's, if it has one.
func New(session recovery.Session, file string, settings *config.Watcher, commands *alert.Commands) *Runner {
	unattended := session.Mode == recovery.InCommand || session.Mode == recovery.InScript
	listed := waitlist.Entry{Session: session.Session, File: file, Process: session.Process, Unattended: unattended, ByAgent: session.StartedByAgent}
	r := &Runner{Machine: recovery.New(session), Listed: listed, mode: session.Mode, settings: settings, commands: commands}
	r.startFollowingSubagents()
	return r
}

// WakeAt is when the runner wants Tick to be called. It is zero while nothing is pending.
func (r *Runner) WakeAt() time.Time {
	at := clock.Earliest(r.Machine.WakeAt(), r.Subagents.WakeAt())
	if r.InEpisode() || !r.Subagents.WakeAt().IsZero() {
		return clock.Earliest(at, time.Now().Add(glanceInterval))
	}
	return at
}

// Tick does what is due, or follows from a clock that was set back or from news in the ledger.
func (r *Runner) Tick() []protocol.Effect {
	now, effects := time.Now().Round(0), r.cancelIfRequested()
	if at := r.Machine.WakeAt(); (!at.IsZero() && !now.Before(at)) || now.Before(r.steppedAt) || (r.Waiting() && r.ledger.Changed()) {
		effects = append(effects, r.stepIfWanted(recovery.Tick{})...)
	}
	if at := r.Subagents.WakeAt(); !at.IsZero() && (!now.Before(at) || at.Sub(now) > glanceInterval) {
		effects = append(effects, r.followSubagents(recovery.Tick{})...)
	}
	effects = r.keepAwake(effects)
	r.list()
	return effects
}

func (r *Runner) cancelIfRequested() []protocol.Effect {
	if r.InEpisode() && r.Listed.TakeCancelRequest() {
		return r.step(recovery.Cancel{})
	}
	return nil
}

// Handle takes an event, which may be nil.
func (r *Runner) Handle(event recovery.Event) []protocol.Effect {
	return append(r.stepIfWanted(event), r.followSubagents(event)...)
}

// stepIfWanted touches no file while nothing is pending, unless the event can start something.
func (r *Runner) stepIfWanted(event recovery.Event) []protocol.Effect {
	if event == nil || !r.Wants(event) {
		return nil
	}
	return slices.Concat(r.cancelIfRequested(), r.endIfTakenUpInCopy(), r.step(event))
}

// Check compares a turn's conditions with those of the host.
func (r *Runner) Check(failureID string, ranUnder record.Conditions) recovery.Hold {
	turn := guards.Turn{Kind: r.Host.Kind, SessionID: r.Listed.Session, FailureID: failureID, Conditions: ranUnder, MayRunTwice: failureID == r.MayRunTwice}
	turn.Copies = guards.CopiesBeside(r.Host.File(), turn.SessionID)
	return guards.Check(turn, r.Conditions())
}

func (r *Runner) step(event recovery.Event) (effects []protocol.Effect) {
	settings, problems := r.settings.Quota()
	for _, problem := range problems {
		effects = append(effects, protocol.Warning(problem))
	}
	world := recovery.World{Config: settings, Queued: r.Queued}
	if event == recovery.Succeeded {
		world.ReplyStart = index.ReplyStart(r.Mirror.Conversation.LastStep().Text)
	}
	if event == recovery.Succeeded && r.Queued > 0 {
		world.Reply = recovery.ReplyOf(r.Mirror.Conversation, time.Local)
		world.Reply.Conditions, world.Reply.Thinking = r.Conditions(), r.Mirror.Using.Thinking
	}
	// A wait begins with a question to the host, so no retry comes in the step that begins it.
	if r.InEpisode() {
		failureID, ranUnder := r.RanUnder()
		if world.Hold = r.Check(failureID, ranUnder); event == recovery.CompletedMessage && !r.Waiting() {
			waitlist.MarkDealtWith(r.Listed.Session, failureID)
		}
	}
	var decided []protocol.Effect
	r.ledger.Update(func(shared ledger.Ledger, now time.Time) {
		world.Now, world.Ledger, r.steppedAt = now, shared, now
		decided = r.Step(world, event)
	})
	r.Queued = r.Machine.Queued
	for _, t := range r.Transitions() {
		protocol.Log("wait", "from", t.From, "to", t.To, "why", t.Why)
	}
	decided = r.keepAwake(decided)
	r.list()
	return append(effects, r.withAlertsRaised(r.withoutUnsavable(decided))...)
}

// withoutUnsavable keeps records from a file that would not take them, as the host would then be ahead of its file.
func (r *Runner) withoutUnsavable(decided []protocol.Effect) (effects []protocol.Effect) {
	for _, effect := range decided {
		entry, isRecord := effect.(protocol.Append)
		if !isRecord || r.Host.File() == "" {
			effects = append(effects, effect)
		} else if err := disk.CheckAppend(r.Host.File()); err == nil {
			effects = append(effects, effect)
		} else if wait, _ := entry.Data.(record.Wait); wait.Ended != "" {
			waitlist.MarkDealtWith(wait.SessionID, wait.FailureID)
			effects = append(effects, protocol.Warning(fmt.Sprintf("The end of the wait could not be saved in the session: %v.", index.WithoutPath(err))))
		}
	}
	return effects
}

func (r *Runner) withAlertsRaised(decided []protocol.Effect) (effects []protocol.Effect) {
	for _, effect := range decided {
		if a, ok := effect.(protocol.Alert); ok {
			effects = append(effects, r.Alert(a.Text)...)
		} else {
			effects = append(effects, effect)
		}
	}
	return effects
}

// Alert runs notifyCommand, and returns the terminal's notification if the user wants one.
func (r *Runner) Alert(message string) []protocol.Effect {
	if r.mode.HasParent {
		return nil
	}
	if name := text.Cut(r.Name(), 80); name != "" {
		message += " (" + name + ")"
	}
	settings, _ := r.settings.Quota()
	r.commands.Run(settings.NotifyCommand, message)
	if !settings.Notify {
		return nil
	}
	return []protocol.Effect{protocol.Alert{Text: message, Sequence: alert.Sequence(message)}}
}
