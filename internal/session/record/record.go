// Package record defines the custom entries that pi-valet stores in a session.
// They are a released format: add fields freely, and raise Version only with a migration.
package record

import (
	"encoding/json"
	"slices"

	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// Version is the format that this build writes.
const Version = 1

// The customType of each entry.
const (
	NameType     = transcript.OwnEntryPrefix + "name"
	WaitType     = transcript.OwnEntryPrefix + "wait"
	FallbackType = transcript.OwnEntryPrefix + "fallback"
	SubagentType = transcript.OwnEntryPrefix + "subagent"
	QueueType    = transcript.OwnEntryPrefix + "queue"
	// QueuedMessageType holds one message of a Queue, as the host had it.
	QueuedMessageType = transcript.OwnEntryPrefix + "queued-message"
	// TakeoverType is an empty entry that follows a switch to another process's branch.
	// A host saves such a switch only when something is appended.
	TakeoverType = transcript.OwnEntryPrefix + "takeover"
)

// Newer reports whether the last entry of a type comes from a later format,
// whose meaning this build cannot know.
func Newer(customs []transcript.Entry, customType string) bool {
	last, _ := Last[struct {
		V int `json:"v"`
	}](customs, customType)
	return last.V > Version
}

// Last decodes the last entry of a type. It reports false if there is none, or if that one does not fit T.
func Last[T any](customs []transcript.Entry, customType string) (T, bool) {
	var data T
	for _, entry := range slices.Backward(customs) {
		if entry.CustomType == customType {
			err := json.Unmarshal(entry.Data, &data)
			return data, err == nil
		}
	}
	return data, false
}
