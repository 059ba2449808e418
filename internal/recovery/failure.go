package recovery

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
	"github.com/pi-valet/pi-valet/internal/usage/failure"
)

// Failure is the assistant message at the end of the branch, from which a retry goes on.
type Failure struct {
	ID string
	// Finished means that it has not failed, and that the retry starts the next queued prompt.
	Finished bool
	At       time.Time
	Model    protocol.Model
	failure.Reading
	// Tokens is the last known size of the context.
	Tokens int
	// Conditions are those of the host that reports the failure.
	record.Conditions
	// Thinking is the session's thinking level.
	Thinking string
	// Chain holds the models of the host's own fallback chain that were exhausted before this one.
	Chain []record.OtherModel
	// chainMoneyErrors are the models of that chain whose errors spoke of money.
	chainMoneyErrors []chainLink
	// Saved is the wait that the session has on record for it.
	Saved *record.Wait
	// usageUnreadable is set if a check was to tell whether a window is behind the error, and could not.
	usageUnreadable bool
}

// chainLink is a model and its place in the host's fallback chain.
type chainLink struct {
	protocol.Model
	place int
}

// FailureOf describes the failure that a conversation ends on. The refusal adds what the host saw of the response.
func FailureOf(c transcript.Conversation, records []transcript.Entry, refusal protocol.Settled, zone *time.Location) (Failure, bool) {
	message, ok := record.StoppedStep(c, records)
	if !ok {
		return Failure{}, false
	}
	f := Failure{
		ID: message.ID, At: message.Time.In(zone), Tokens: c.ContextTokens(),
		Model: protocol.Model{Provider: message.Provider, ID: message.Model},
	}
	f.Reading = failure.Read(failure.Failure{Provider: message.Provider, Text: message.Error, Headers: refusal.Headers, At: f.At})
	if stated := failure.ResetFromEpoch(refusal.ResetsAt, f.At); !stated.IsZero() {
		f.ResetAt = stated
	}
	for i, left := range refusal.Chain {
		if read := failure.Read(failure.Failure{Provider: left.Model.Provider, Text: left.Error, At: left.At.In(zone)}); read.Kind == failure.Window {
			f.Chain = append(f.Chain, record.OtherModel{Model: left.Model, ResetAt: read.ResetAt, InChain: true})
		} else if read.Kind.Incurable() {
			f.chainMoneyErrors = append(f.chainMoneyErrors, chainLink{left.Model, i})
		}
	}
	if wait, ok := record.WaitFor(records, f.ID); ok {
		f.Saved, f.Thinking, f.Finished = &wait, wait.Thinking, wait.Finished
		if f.Kind.Incurable() && !wait.ResetAt.IsZero() {
			// Usage showed a full window at the time.
			f.Kind = failure.Window
		}
	}
	return f, true
}

// ReplyOf describes the reply that has finished a conversation's last turn.
func ReplyOf(c transcript.Conversation, zone *time.Location) Failure {
	reply := c.LastStep()
	return Failure{
		ID: reply.ID, Finished: true, At: reply.Time.In(zone), Tokens: c.ContextTokens(), Model: protocol.Model{Provider: reply.Provider, ID: reply.Model},
	}
}

// standing reports whether the failure has a saved wait that has not ended.
func (f Failure) standing() bool { return f.Saved != nil && f.Saved.Ended == "" }

// Waitable reports whether the failure is a quota window, or interrupted the wait for one.
func (f Failure) Waitable() bool { return f.Kind == failure.Window || f.standing() }

func (f Failure) incurable() Reason {
	if f.usageUnreadable {
		return incurableUnchecked
	}
	return incurable
}

func (f Failure) knownReset() time.Time {
	if f.Saved != nil && !f.Saved.ResetAt.IsZero() {
		return f.Saved.ResetAt
	}
	return f.ResetAt
}

// waitedFor is the model that the saved wait was for. After a fallback that is not the one that failed.
func (f Failure) waitedFor() protocol.Model {
	if f.Saved != nil && f.Saved.Guards != nil {
		return f.Saved.Guards.UsedModel()
	}
	return f.Model
}
