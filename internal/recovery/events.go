package recovery

import (
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
)

// Event is something that the recovery machine reacts to: one of the types below, a Reason, which ends the wait,
// or one of the host's events that runner.EventFor passes on as it is.
type Event any

// Failed means that a run ended on a failure, or that a session was opened on one.
type Failed struct {
	Failure
	Reopened bool
	// Reloaded means that this host was already waiting for the failure before it opened the session again.
	Reloaded bool
	// InBackground carries /quota-resume background over such a reload.
	InBackground bool
	// Busy means that the host was in a run at the time of the reopening.
	Busy bool
	// Shared means that another process has the reopened session open too, and so owns its wait.
	Shared bool
	// Stopped means that the user broke off the host's own retries.
	Stopped bool
}

// Progress is how far a run has come.
type Progress int

// The steps of a run, in order.
const (
	notStarted Progress = iota
	Started
	GaveOutput
	CompletedMessage
)

// ModelChanged means that the user has selected a model. Failure is the last turn's, if that failed.
type ModelChanged struct {
	Model   protocol.Model
	Failure *Failure
}

// TakenUpInCopy means that a session which holds the same stopped turn has gone on with it.
type TakenUpInCopy struct{ SessionID string }

// MovedToCopy means that this session has a new id, and so a new ResumeCommand.
type MovedToCopy struct{ SessionID, ResumeCommand string }

// OpenedOnFallback means that a session was opened whose last record says that it runs on a fallback model.
type OpenedOnFallback struct {
	record.Fallback
	Selected protocol.Model
	// Inherited means that the record is that of the session before, whose model this one has kept.
	Inherited bool
}

// PromptsFound means that a session was opened with queued prompts, and with no wait.
type PromptsFound struct {
	// BehindRun means that the engine was replaced while a resumed turn ran.
	BehindRun bool
}

// Closed means that the session is no longer ours to watch. Its saved wait stands.
type Closed struct{}

// Tick means that the time from WakeAt has come, or that something outside the machine has changed.
type Tick struct{}

// The commands that concern the wait itself.
type (
	// Status asks for a report, after a usage check if Check is set. Subagents is a line on those that wait.
	Status struct {
		Check     bool
		Subagents string
	}
	// Cancel ends the wait. Failure is the last turn's, if that failed.
	Cancel struct {
		Failure *Failure
		// SubagentsWait means that there is something to cancel even if no turn waits here.
		SubagentsWait bool
	}
	// Now asks for a retry at once, even of a turn that is held. Failure is nil if the last turn did not fail.
	Now struct {
		Failure *Failure
		// Shared means that another process has the session open too, and may be waiting.
		Shared bool
	}
	// Background asks for the turn to be finished after its session is closed. Wait is what closing would leave, or nil.
	Background struct{ Wait *LeftWait }
	// GoOnWith asks for the stopped turn to go on at once with another Model than the Selected one.
	GoOnWith struct {
		Model, Selected protocol.Model
		Failure         *Failure
	}
)
