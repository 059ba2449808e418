package naming

import "github.com/pi-valet/pi-valet/internal/protocol"

// Event is something that the naming machine reacts to: one of the types below, or an event of the host's.
type Event any

type (
	// Opened starts the machine.
	Opened struct{}
	// Prompted means that a user message has joined the conversation.
	Prompted struct{}
	// Ran means that a run has settled, having added to the conversation.
	Ran struct{}
	// Stopped means that a run has settled and added nothing, as when the provider refuses it outright.
	Stopped struct{}
	// Tick means that the time from WakeAt has come.
	Tick struct{}
)

// Takes reports whether a host's event is one that every owner of a machine must pass on.
func Takes(event protocol.Event) bool {
	switch event.(type) {
	case protocol.Navigated, protocol.Compacted, protocol.Renamed, protocol.Completed, protocol.NameSet:
		return true
	default:
		return false
	}
}
