package engine

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/naming"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/mirror"
)

// namingEvent passes on what a host's event means to the naming machine.
func (s *session) namingEvent(event protocol.Event, news mirror.News) {
	switch event := event.(type) {
	case protocol.Entries:
		s.runAddedMessages = s.runAddedMessages || (!event.Replay && (news.Prompted || news.Progressed))
		if news.Prompted && !event.Replay {
			s.name(naming.Prompted{})
		}
	case protocol.Settled:
		if s.runAddedMessages {
			s.name(naming.Ran{})
		} else {
			s.name(naming.Stopped{})
		}
		s.runAddedMessages = false
	case protocol.Started:
		s.name(event)
	case protocol.Command:
		if naming.IsCommand(event.Name) {
			s.name(event)
		}
	default:
		if naming.Takes(event) {
			s.name(event)
		}
	}
}

func (s *session) namingWorld() naming.World {
	settings, problems := s.settings.Naming()
	s.warn(problems)
	return naming.World{
		Now: time.Now().Round(0), Config: settings, Conversation: s.mirror.Conversation, Using: s.mirror.Using,
		Exhausted: s.exhausted, AwaitsQuota: s.waiter.Pending(),
	}
}

func (s *session) name(event naming.Event) {
	world := s.namingWorld()
	for _, effect := range s.namer.Step(world, event) {
		s.perform(effect, namingTag)
	}
	if on := s.namer.LeavesNaming(world.Config); on != s.titlerOn {
		s.titlerOn = on
		s.send(protocol.HostTitler{On: on})
	}
	s.sidebar.showName(s.namer.Name())
}
