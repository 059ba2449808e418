package recovery

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/quota"
	"github.com/pi-valet/pi-valet/internal/saved"
	"github.com/pi-valet/pi-valet/internal/transcript"
)

// Failure is a failed assistant message at the end of the branch.
type Failure struct {
	ID    string
	At    time.Time
	Model protocol.Model
	quota.Reading
	// Tokens is the last known size of the context.
	Tokens int
	Guards *saved.Guards
	// Saved is the wait that the session has on record for it.
	Saved *saved.Wait
}

// Failed means that a run ended on a failure, or that a session was opened on one.
type Failed struct {
	Failure
	Reopened bool
	// Busy means that the host was in a run at the time of the reopening.
	Busy bool
	// Shared means that another process had the session open first, and so owns its waits.
	Shared bool
	// Stopped means that the user broke off the host's own retries.
	Stopped bool
}

// Superseded means that another process has carried the session on. Writing to it from here would hide that work.
type Superseded struct{}

// Progressed means that an assistant message was completed.
type Progressed struct{}

// Ended means that there is nothing to wait for any more. The reason goes on record.
type Ended string

// The reasons for a wait to end.
const (
	Succeeded   Ended = "succeeded"
	Aborted     Ended = "aborted"
	NewInput    Ended = "new input"
	OtherModel  Ended = "another model"
	Navigated   Ended = "moved in the tree"
	Cancelled   Ended = "cancelled"
	TurnedOff   Ended = "turned off"
	OutOfTries  Ended = "attempt limit"
	HostRefused Ended = "refused by the host"
	OtherError  Ended = "another error"
)

// Closed means that the session is no longer ours to watch. Its saved wait stands.
type Closed struct{}

// Tick means that the time from WakeAt has come, or that the settings have changed.
type Tick struct{}

// The /quota-resume commands that concern the wait itself.
type (
	// Status asks for a report.
	Status struct{}
	// Check asks for a usage check at once.
	Check struct{}
	// Cancel ends the wait. Failure is the last turn's, if that failed.
	Cancel struct{ Failure *Failure }
	// Now asks for a retry at once. Failure is nil if the last turn did not fail.
	Now struct{ Failure *Failure }
)

// FailureOf describes the failure that a conversation ends on. The refusal adds what the host saw of the response.
func FailureOf(c transcript.Conversation, records []transcript.Entry, refusal protocol.Settled, zone *time.Location) (Failure, bool) {
	message, ok := c.Failure()
	if !ok {
		return Failure{}, false
	}
	f := Failure{
		ID: message.ID, At: message.Time.In(zone), Tokens: c.ContextTokens(),
		Model: protocol.Model{Provider: message.Provider, ID: message.Model},
	}
	f.Reading = quota.Read(quota.Failure{Provider: message.Provider, Text: message.Error, Headers: refusal.Headers, At: f.At})
	if refusal.ResetsAt > 0 {
		f.ResetAt = time.Unix(int64(refusal.ResetsAt), 0)
	}
	if wait, ok := saved.WaitFor(records, f.ID); ok {
		f.Saved = &wait
	}
	return f, true
}

// standing reports whether the failure has a saved wait that has not ended.
func (f Failure) standing() bool { return f.Saved != nil && f.Saved.Ended == "" }

// Waitable reports whether the failure is a quota window, or interrupted the wait for one.
func (f Failure) Waitable() bool { return f.Kind == quota.Window || f.standing() }
