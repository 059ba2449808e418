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
			return recovery.Progressed{}
		}
	case protocol.Settled:
		r.Live = event.Guards
		return r.outcome(event)
	case protocol.Input:
		return recovery.NewInput
	case protocol.Navigated:
		return recovery.Navigated
	case protocol.Started:
		return recovery.Started(event)
	case protocol.Output:
		return recovery.Output(event)
	case protocol.Compacted:
		return recovery.Compacted(event)
	case protocol.ModelChanged:
		return recovery.ModelChanged{Model: event.Model, Failure: r.LastFailure()}
	case protocol.ModelsDescribed:
		return recovery.ModelsDescribed(event)
	case protocol.ModelSwitched:
		return recovery.ModelSwitched(event)
	case protocol.WentOnElsewhere:
		return recovery.Superseded{}
	case protocol.Identified:
		return recovery.Identified(event)
	case protocol.UsageFetched:
		return recovery.UsageFetched(event)
	case protocol.Retried:
		return recovery.Retried(event)
	case protocol.Hello, protocol.Ping, protocol.Opening, protocol.Opened, protocol.Closed, protocol.Fault,
		protocol.Renamed, protocol.Command, protocol.Completed, protocol.NameSet, protocol.UsageSeen, protocol.MovedToCopy, protocol.FailedInWorker:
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

// Guards joins the host's command line to what it has reported. It is nil if that would not be the whole truth.
func (r *Runner) Guards() *record.Guards {
	if r.LiveUnreadable {
		return nil
	}
	return record.GuardsOf(r.Mirror.Using.Model, r.Live, r.Args)
}

// LastFailure is nil unless the branch ends on a failed turn.
func (r *Runner) LastFailure() *recovery.Failure { return r.failure(protocol.Settled{}) }

func (r *Runner) failure(refusal protocol.Settled) *recovery.Failure {
	failure, failed := recovery.FailureOf(r.Mirror.Conversation, r.Mirror.Records, refusal, time.Local)
	if !failed {
		return nil
	}
	failure.Guards, failure.Thinking = r.Guards(), r.Mirror.Using.Thinking
	return &failure
}

func (r *Runner) outcome(settled protocol.Settled) recovery.Event {
	switch state := r.Mirror.Conversation.State(); {
	case state == transcript.Failed:
		return recovery.Failed{Failure: *r.failure(settled), Stopped: settled.Stopped}
	case state == transcript.Aborted:
		return recovery.Aborted
	// OMP's subagents hand in their result with a tool call.
	case state == transcript.Unanswered && r.mode != recovery.InSubagent:
		return recovery.Unfinished
	}
	return recovery.Succeeded
}
