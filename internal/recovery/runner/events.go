package runner

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/session/mirror"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// EventFor returns what a host's event means to the machine, or nil. News is what it added to the Mirror.
func (r *Runner) EventFor(event protocol.Event, news mirror.News) recovery.Event {
	switch event := event.(type) {
	case protocol.Entries:
		if news.Progressed && !event.Replay {
			return recovery.CompletedMessage
		}
	case protocol.Settled:
		return r.outcome(event)
	case protocol.GuardsChanged:
		r.Host.Report(event)
		return recovery.Tick{}
	case protocol.Ping:
		// OMP's subagents outlast their parent's run, and send this when they have news.
		return recovery.Tick{}
	case protocol.Input:
		if !event.Queued {
			return recovery.NewInput
		}
	case protocol.Queued:
		r.Queued = event.Count
		return recovery.Tick{}
	case protocol.Navigated:
		return recovery.Navigated
	case protocol.Started:
		return recovery.Started
	case protocol.Output:
		return recovery.GaveOutput
	case protocol.ModelChanged:
		return recovery.ModelChanged{Model: event.Model, Failure: r.LastFailure()}
	case protocol.WentOnElsewhere:
		return recovery.WentOnElsewhere
	case protocol.Identified, protocol.UsageFetched, protocol.ModelsDescribed, protocol.ModelSwitched, protocol.Retried, protocol.Compacted, protocol.SaveFailed:
		return event
	default:
	}
	return nil
}

// FallbackIn returns the event for a session that is opened while it runs on a fallback model, or nil.
func FallbackIn(records []transcript.Entry, selected protocol.Model) recovery.Event {
	if last, ok := record.Last[record.Fallback](records, record.FallbackType); ok && !last.Ended && last.V == record.Version {
		return recovery.OpenedOnFallback{Fallback: last, Selected: selected}
	}
	return nil
}

// Conditions are what a turn would run under now.
func (r *Runner) Conditions() record.Conditions { return r.Host.Conditions(r.Mirror.Using.Model) }

// LastFailure is nil unless the branch ends on a failed turn.
func (r *Runner) LastFailure() *recovery.Failure { return r.failure(protocol.Settled{}) }

func (r *Runner) failure(refusal protocol.Settled) *recovery.Failure {
	failure, failed := recovery.FailureOf(r.Mirror.Conversation, r.Mirror.Records, refusal, time.Local)
	if !failed {
		return nil
	}
	failure.Conditions, failure.Thinking = r.Conditions(), r.Mirror.Using.Thinking
	return &failure
}

func (r *Runner) outcome(settled protocol.Settled) recovery.Event {
	switch state := r.Mirror.Conversation.State(); {
	case state == transcript.Failed:
		return recovery.Failed{Failure: *r.failure(settled), Stopped: settled.Stopped}
	case state == transcript.Aborted:
		return recovery.Aborted
	// OMP's subagents hand in their result with a tool call.
	case state == transcript.Unanswered && !r.mode.HasParent:
		return recovery.Unfinished
	}
	return recovery.Succeeded
}
