// Package runner drives a session's recovery machine with the clock, the settings, the shared ledger and the host's
// events. It is the machine's only driver: the engine and `pi-valet resume` each have one.
package runner

import (
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/recovery/alert"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
	"github.com/pi-valet/pi-valet/internal/session/mirror"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
)

// glanceInterval is how often a waiting session looks whether it was cancelled, or another process has learnt anything.
const glanceInterval = 2 * time.Second

// Runner is the recovery machine of one session.
type Runner struct {
	*recovery.Machine
	// Mirror is the session, as the host that has it open reports it. Its owner adds the entries.
	Mirror *mirror.Mirror
	// Args is that host's command line, and Live what it last reported of its tools and permissions.
	Args host.Args
	Live protocol.Guards
	// LiveUnreadable means that the host cannot report those.
	LiveUnreadable bool
	// Listed is the session's entry in the list of waits. Its owner may set Parent and Log.
	Listed waitlist.Entry
	// Name returns what to call the session in an alert.
	Name func() string

	mode      recovery.Mode
	settings  *config.Watcher
	commands  *alert.Commands
	ledger    ledger.Store
	copies    copies
	steppedAt time.Time
}

// New returns a runner with nothing pending.
func New(session recovery.Session, settings *config.Watcher, commands *alert.Commands) *Runner {
	return &Runner{
		Machine: recovery.New(session), Listed: waitlist.Entry{Session: session.Session, Process: session.Process},
		mode: session.Mode, settings: settings, commands: commands,
	}
}

// WakeAt is when the runner wants Tick to be called. It is zero while nothing is pending.
func (r *Runner) WakeAt() time.Time {
	if r.Waiting() {
		return clock.Earliest(r.Machine.WakeAt(), time.Now().Add(glanceInterval))
	}
	return r.Machine.WakeAt()
}

// Tick steps the machine if its time has come, the clock was set back, or the ledger has news.
func (r *Runner) Tick() []protocol.Effect {
	now, wakeAt := time.Now().Round(0), r.Machine.WakeAt()
	if (!wakeAt.IsZero() && !now.Before(wakeAt)) || now.Before(r.steppedAt) || (r.Waiting() && r.ledger.Changed()) {
		return r.Handle(recovery.Tick{})
	}
	return r.cancelIfRequested()
}

func (r *Runner) cancelIfRequested() []protocol.Effect {
	if r.InEpisode() && r.Listed.TakeCancelRequest() {
		return r.step(recovery.Cancel{})
	}
	return nil
}

// Handle steps the machine. While nothing is pending, only an event that can start something touches a file.
func (r *Runner) Handle(event recovery.Event) []protocol.Effect {
	if event == nil || !r.Wants(event) {
		return nil
	}
	return slices.Concat(r.cancelIfRequested(), r.endIfTakenUpInCopy(), r.step(event))
}

func (r *Runner) step(event recovery.Event) (effects []protocol.Effect) {
	settings, problems := r.settings.Quota()
	for _, problem := range problems {
		effects = append(effects, protocol.Warning(problem))
	}
	var decided []protocol.Effect
	r.ledger.Update(func(shared ledger.Ledger, now time.Time) {
		decided, r.steppedAt = r.Step(recovery.World{Now: now, Config: settings, Ledger: shared}, event), now
	})
	for _, effect := range decided {
		if a, ok := effect.(protocol.Alert); ok {
			effects = append(effects, r.Alert(a.Text)...)
		} else {
			effects = append(effects, effect)
		}
	}
	if outlook := r.Outlook(); outlook != r.Listed.Outlook || r.LastSwitch() != r.Listed.LastSwitch {
		r.Listed.Outlook, r.Listed.LastSwitch = outlook, r.LastSwitch()
		// Without the list, `pi-valet status` still finds the wait in the ledger and in the session.
		_ = r.Listed.Save()
	}
	return effects
}

// Alert runs notifyCommand, and returns the terminal's notification if the user wants one.
func (r *Runner) Alert(message string) []protocol.Effect {
	// A subagent's parent speaks for it.
	if r.mode == recovery.InSubagent {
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
