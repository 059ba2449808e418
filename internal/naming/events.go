package naming

import "github.com/pi-valet/pi-valet/internal/protocol"

// Event is something that the naming machine reacts to.
//
//sumtype:decl
type Event interface{ namingEvent() }

type (
	// Opened starts the machine.
	Opened struct{}
	// Prompted means that a user message has joined the conversation.
	Prompted struct{}
	// Started means that a run has begun.
	Started struct{}
	// Ran means that a run has settled, having added to the conversation.
	Ran struct{}
	// Stopped means that a run has settled and added nothing, as when the provider refuses it outright.
	Stopped struct{}
	// Tick means that the time from WakeAt has come.
	Tick struct{}
)

// These are the host's events of the same names.
type (
	Compacted protocol.Compacted
	Navigated protocol.Navigated
	Renamed   protocol.Renamed
	Command   protocol.Command
	Completed protocol.Completed
	NameSet   protocol.NameSet
)

func (Opened) namingEvent()    {}
func (Prompted) namingEvent()  {}
func (Started) namingEvent()   {}
func (Ran) namingEvent()       {}
func (Stopped) namingEvent()   {}
func (Tick) namingEvent()      {}
func (Compacted) namingEvent() {}
func (Navigated) namingEvent() {}
func (Renamed) namingEvent()   {}
func (Command) namingEvent()   {}
func (Completed) namingEvent() {}
func (NameSet) namingEvent()   {}

// EventFor returns the machine's event for a host's event that it takes as it is, and nil for any other.
func EventFor(event protocol.Event) Event {
	switch event := event.(type) {
	case protocol.Navigated:
		return Navigated(event)
	case protocol.Compacted:
		return Compacted(event)
	case protocol.Renamed:
		return Renamed(event)
	case protocol.Completed:
		return Completed(event)
	case protocol.NameSet:
		return NameSet(event)
	default:
		return nil
	}
}
