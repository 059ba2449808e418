package recovery

import (
	"slices"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
)

// Event is something that the recovery machine reacts to.
//
//sumtype:decl
type Event interface{ recoveryEvent() }

// Failed means that a run ended on a failure, or that a session was opened on one.
type Failed struct {
	Failure
	Reopened bool
	// Reloaded means that this host was already waiting for the failure before it opened the session again.
	Reloaded bool
	// Busy means that the host was in a run at the time of the reopening.
	Busy bool
	// Shared means that another process has the reopened session open too, and so owns its wait.
	Shared bool
	// Stopped means that the user broke off the host's own retries.
	Stopped bool
}

// Superseded means that another process has carried the session on. Writing to it from here would hide that work.
type Superseded struct{}

// TakenUpInCopy means that a session which holds the same stopped turn has gone on with it.
type TakenUpInCopy struct{ SessionID string }

// MovedToCopy means that this session has a new id, and so a new ResumeCommand.
type MovedToCopy struct{ SessionID, ResumeCommand string }

// Progressed means that an assistant message was completed.
type Progressed struct{}

// Ended means that there is nothing to wait for any more. The reason goes on record.
type Ended string

// The reasons for a wait to end.
const (
	Succeeded   Ended = record.Succeeded
	Aborted     Ended = "aborted"
	NewInput    Ended = "new input"
	OtherModel  Ended = "another model"
	Navigated   Ended = "moved in the tree"
	Cancelled   Ended = "cancelled"
	TurnedOff   Ended = "turned off"
	OutOfTries  Ended = "attempt limit"
	HostRefused Ended = "refused by the host"
	OtherError  Ended = "another error"
	// Unfinished means that the run settled on a tool call with no reply after it.
	Unfinished Ended = "unfinished"
	// InCopy is the outcome of TakenUpInCopy.
	InCopy Ended = "went on in a copy"
	// Capped means that usage shows a limit that no reset lifts.
	Capped Ended = "workspace cap"
)

// These reasons are shown, but do not go on the session's record.
const (
	GivenUp         Ended = "given up"
	Interrupted     Ended = "interrupted"
	WentOnElsewhere Ended = "went on elsewhere"
)

// NeedsUser reports whether the task is left unfinished although the user did not ask for that.
func (e Ended) NeedsUser() bool {
	return slices.Contains([]Ended{OutOfTries, HostRefused, OtherError, Unfinished, Capped, GivenUp, Interrupted}, e)
}

// Closed means that the session is no longer ours to watch. Its saved wait stands.
type Closed struct{}

// Tick means that the time from WakeAt has come, or that the settings have changed.
type Tick struct{}

// The /quota-resume commands that concern the wait itself.
type (
	// Status asks for a report. Subagents is a line on those that wait, if any do.
	Status struct{ Subagents string }
	// Check asks for a usage check at once, and then for that report.
	Check struct{ Subagents string }
	// Cancel ends the wait. Failure is the last turn's, if that failed.
	Cancel struct{ Failure *Failure }
	// Now asks for a retry at once. Failure is nil if the last turn did not fail.
	Now struct {
		Failure *Failure
		// Shared means that another process has the session open too, and may be waiting.
		Shared bool
	}
)

// ModelChanged means that the user has selected a model. Failure is the last turn's, if that failed.
type ModelChanged struct {
	Model   protocol.Model
	Failure *Failure
}

// OpenedOnFallback means that a session was opened whose last record says that it runs on a fallback model.
type OpenedOnFallback struct {
	record.Fallback
	Selected protocol.Model
	// Inherited means that the record is that of the session before, whose model this one has kept.
	Inherited bool
}

// These are the host's events of the same names.
type (
	Started         protocol.Started
	Output          protocol.Output
	Compacted       protocol.Compacted
	ModelsDescribed protocol.ModelsDescribed
	ModelSwitched   protocol.ModelSwitched
	Identified      protocol.Identified
	UsageFetched    protocol.UsageFetched
	Retried         protocol.Retried
)

func (Failed) recoveryEvent()           {}
func (Superseded) recoveryEvent()       {}
func (TakenUpInCopy) recoveryEvent()    {}
func (MovedToCopy) recoveryEvent()      {}
func (Progressed) recoveryEvent()       {}
func (Ended) recoveryEvent()            {}
func (Closed) recoveryEvent()           {}
func (Tick) recoveryEvent()             {}
func (Status) recoveryEvent()           {}
func (Check) recoveryEvent()            {}
func (Cancel) recoveryEvent()           {}
func (Now) recoveryEvent()              {}
func (Started) recoveryEvent()          {}
func (Output) recoveryEvent()           {}
func (Compacted) recoveryEvent()        {}
func (ModelChanged) recoveryEvent()     {}
func (Identified) recoveryEvent()       {}
func (UsageFetched) recoveryEvent()     {}
func (Retried) recoveryEvent()          {}
func (ModelsDescribed) recoveryEvent()  {}
func (ModelSwitched) recoveryEvent()    {}
func (OpenedOnFallback) recoveryEvent() {}
