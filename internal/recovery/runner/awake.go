package runner

import (
	"slices"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
)

// KeepsAwake reports whether the machine is kept from sleeping for this session.
func (r *Runner) KeepsAwake() bool { return r.keeper.IsOn() }

// keepAwake does as the machines want. If that is news in a wait, it adds a sentence to the wait's notice among the effects.
func (r *Runner) keepAwake(effects []protocol.Effect) []protocol.Effect {
	r.keeper.Want(r.WantsAwake() || r.Subagents.WantsAwake())
	isOn, wasOn := r.KeepsAwake(), r.wasAwake
	r.wasAwake = isOn
	first := slices.IndexFunc(effects, func(effect protocol.Effect) bool {
		_, isNotice := effect.(protocol.Notify)
		return isNotice
	})
	switch {
	case isOn == wasOn || r.Outlook().Stage != recovery.WillResume:
	case !isOn:
		effects = append(effects, protocol.Warning(recovery.MaySleep))
	case r.mode == recovery.InCommand:
		effects = append(effects, protocol.Info(recovery.KeptAwake))
	case first >= 0:
		notice := effects[first].(protocol.Notify)
		notice.Text += " " + recovery.KeptAwake
		effects[first] = notice
	}
	return effects
}
