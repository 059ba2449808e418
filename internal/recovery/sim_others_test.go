package recovery

import (
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/protocol"
)

// delegate starts a run in which a session waits for its subagents.
func (s *sim) delegate(parent *simSession) {
	s.start(parent, time.Time{})
	parent.subagents, parent.running = FollowSubagents(nil, "/quota-resume cancel"), true
	s.step(parent, Started)
	var look func()
	look = func() {
		s.followSubagents(parent, Tick{})
		if at := parent.subagents.WakeAt(); !at.IsZero() {
			s.after(at.Sub(s.now), parent, look)
		}
	}
	look()
}

func (s *sim) followSubagents(parent *simSession, event Event) {
	if parent.subagents == nil {
		return
	}
	do := parent.subagents.Step(s.now, event, func() (listed []Subagent) {
		for _, who := range s.sessions {
			if who.mode == InSubagent && who.machine != nil {
				listed = append(listed, Subagent{Session: who.name, Outlook: who.machine.Outlook()})
			}
		}
		return listed
	})
	for _, effect := range do.Effects {
		if footer, isFooter := effect.(protocol.Footer); !isFooter || footer.Text == "" {
			s.perform(parent, effect)
		}
	}
	for _, name := range do.Cancel {
		s.step(s.session(name), Cancel{})
	}
	if do.CancelOwnWait {
		s.step(parent, Cancel{})
	}
}

// takeOver plays a handover from a command that lets go after a time, on a host that "reloads", "does-not-reload" or "cannot-reload".
func (s *sim) takeOver(who *simSession, words []string) {
	letsGoAfter, _ := time.ParseDuration(words[0])
	handover, effects := StartHandover(words[1] != "cannot-reload")
	for letsGoAt, failed := s.now.Add(letsGoAfter), false; ; s.now = s.now.Add(HandoverPoll) {
		for _, effect := range effects {
			switch e := effect.(type) {
			case protocol.BlockInput:
				s.say(who, "input is taken: %t", e.Text == "")
			case protocol.Reload:
				s.say(who, "RELOAD: %.45s", e.Notice)
			case protocol.Notify:
				s.perform(who, e)
			default:
			}
		}
		if failed || (handover.Reloading && slices.Contains(words, "reloads")) {
			return
		}
		effects, failed = handover.Poll(s.now.Before(letsGoAt))
	}
}
