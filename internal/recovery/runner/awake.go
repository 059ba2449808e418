package runner

import (
	"slices"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
)

// KeepsAwake reports whether the machine is kept from sleeping for this session.
func (r *Runner) KeepsAwake() bool { return r.keeper.IsOn() }

func (r *Runner) keepAwake() { r.keeper.Want(r.WantsAwake() || r.Subagents.WantsAwake()) }

// withAwakeSaid follows a step of the machine's. If that has begun to keep the machine awake, the step's notice says so.
func (r *Runner) withAwakeSaid(effects []protocol.Effect) []protocol.Effect {
	wasOn := r.KeepsAwake()
	if r.keepAwake(); wasOn || !r.KeepsAwake() || !r.Waiting() {
		return effects
	}
	if r.mode == recovery.InCommand {
		return append(effects, protocol.Notify{Level: "info", Text: recovery.KeptAwake})
	}
	isNotice := func(effect protocol.Effect) bool {
		_, ok := effect.(protocol.Notify)
		return ok
	}
	if i := slices.IndexFunc(effects, isNotice); i >= 0 {
		notice := effects[i].(protocol.Notify)
		notice.Text += " " + recovery.KeptAwake
		effects[i] = notice
	}
	return effects
}
