package backfill

import (
	"context"
	"time"

	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/host/headless"
	"github.com/pi-valet/pi-valet/internal/host/replaced"
	"github.com/pi-valet/pi-valet/internal/naming"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/mirror"
)

// refreshTimeout bounds the check with all its retries, since a script may be waiting for the command to end.
const refreshTimeout = 150 * time.Second

// connection is the part of a headless host that naming uses.
type connection interface {
	Next(ctx context.Context, wakeAt time.Time) (protocol.Event, error)
	Send(protocol.Effect)
}

// RefreshName makes the check that follows a resumed turn, in the host that has just finished that turn.
// It asks nothing unless the structured style's periodic checks are on and the name is ours to replace.
func RefreshName(ctx context.Context, h *headless.Host, seen *mirror.Mirror, agentDir string, say func(protocol.Notify)) {
	settings, _ := config.LoadNaming(agentDir)
	refreshName(ctx, h, h.Opened, seen, settings, say)
}

func refreshName(ctx context.Context, h connection, opened protocol.Opened, seen *mirror.Mirror, settings config.Naming, say func(protocol.Notify)) {
	if settings.Unusable != "" {
		say(protocol.Warning("The session's name was not checked: " + settings.Unusable))
		return
	}
	if settings.Style != config.Structured || settings.CheckEveryTurns == 0 {
		return
	}
	session := naming.Session{Opened: opened, Records: seen.Records}
	for _, other := range replaced.Loaded(opened.Others) {
		if other.Job == replaced.Naming {
			session.LeftTo = other.Package
		}
	}
	machine := naming.New(session)
	step := func(event naming.Event) {
		_, awaitsQuota := event.(protocol.Started)
		world := naming.World{
			Now: time.Now().Round(0), Config: settings, Conversation: seen.Conversation, Using: seen.Using,
			Exhausted: func(protocol.Model) bool { return false }, AwaitsQuota: awaitsQuota,
		}
		for _, effect := range machine.Step(world, event) {
			if notice, ok := effect.(protocol.Notify); ok {
				say(notice)
			} else {
				h.Send(effect)
			}
		}
	}
	// The machine is told the story of the turn, so that the rules of a live session apply.
	step(naming.Opened{})
	step(protocol.Started{})
	step(naming.Ran{})

	ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	for machine.Busy() {
		event, err := h.Next(ctx, machine.WakeAt())
		if err != nil {
			say(protocol.Warning("The session's name was not checked: " + err.Error() + "."))
			return
		}
		if event == nil {
			step(naming.Tick{})
			continue
		}
		seen.Observe(event)
		if naming.Takes(event) {
			step(event)
		}
	}
}
