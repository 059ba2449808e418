package runner

import (
	"fmt"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/host/pisubagents"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
	"github.com/pi-valet/pi-valet/internal/session/index"
)

// A subagent waits for its quota with a runner of its own. Its parent learns of that from the list of waits.

func (r *Runner) startFollowingSubagents() {
	cancel := "/quota-resume cancel"
	if r.mode != recovery.InHost {
		cancel = "`" + Command("cancel", r.Listed.Session) + "`"
	}
	r.Subagents = recovery.FollowSubagents(r.listSubagents(), cancel)
}

func (r *Runner) listSubagents() (listed []recovery.Subagent) {
	r.subagents = waitlist.SubagentsOf(r.Listed.Session)
	for _, entry := range r.subagents {
		listed = append(listed, recovery.Subagent{Session: entry.Session, Outlook: entry.Outlook, Awake: entry.Awake, Advice: r.adviceOn(entry)})
	}
	return listed
}

func (r *Runner) adviceOn(child waitlist.Entry) (advice []string) {
	if !child.IsWaiting() {
		return nil
	}
	if child.Reserve != "" {
		advice = append(advice, "It keeps the reserve: "+text.Line(child.Reserve)+".")
	}
	if child.Awake {
		advice = append(advice, recovery.KeptAwake)
	}
	if dir := r.Host.AgentDir; r.HasPiSubagents {
		if timeout := pisubagents.Timeout(dir); child.ResumeAt.After(child.StartedAt.Add(timeout)) || (child.ResumeAt.IsZero() && !child.IsDue()) {
			advice = append(advice, fmt.Sprintf("pi-subagents ends a subagent %s after its start, even while it waits. For later ones, raise timeoutMs in %s.",
				text.Span(timeout), text.Line(index.ShortPath(pisubagents.ConfigFile(dir)))))
		}
	}
	if settings, _ := config.LoadQuota(r.Host.AgentDir); child.KeepsModel && len(settings.FallbackModels) > 0 {
		advice = append(advice, "fallbackModels is not used, as this subagent's model cannot be changed safely.")
	}
	return advice
}

func (r *Runner) followSubagents(event recovery.Event) []protocol.Effect {
	// The subagents of a plain print-mode run do not wait.
	if r.mode == recovery.InPrintMode {
		return nil
	}
	do := r.Subagents.Step(time.Now().Round(0), event, r.listSubagents)
	effects := r.keepAwake(r.withAlertsRaised(do.Effects))
	for _, entry := range r.subagents {
		if slices.Contains(do.Forget, entry.Session) {
			entry.Remove()
		}
		if slices.Contains(do.Cancel, entry.Session) {
			if err := entry.RequestCancel(); err != nil {
				effects = append(effects, protocol.Warning("A subagent's wait cannot be cancelled: "+text.Line(err.Error())))
			}
		}
	}
	if do.CancelOwnWait && r.Waiting() {
		effects = append(effects, r.step(recovery.Cancel{})...)
	}
	return effects
}
