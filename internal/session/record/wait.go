package record

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// Wait records the quota episode of one failed turn.
type Wait struct {
	V int `json:"v"`
	// SessionID tells the session that waits from its forks, which copy the entry.
	SessionID string `json:"sessionId"`
	// FailureID is the entry id of the failed assistant message.
	FailureID string `json:"failureId"`
	// Finished means that this message has not failed but finished its turn, and that a queued prompt waits to start.
	Finished bool `json:"finished,omitempty"`
	// Ended says why the wait is over. It is empty while the wait stands.
	Ended string `json:"ended,omitempty"`
	// ResetAt is the best known reset, without slack.
	ResetAt time.Time `json:"resetAt,omitzero"`
	// Attempts counts the retries that the provider has refused in a row.
	Attempts int `json:"attempts,omitempty"`
	Conditions
	// AgentDir holds the settings that the session ran under, which a flag or a variable may have chosen.
	AgentDir string `json:"agentDir,omitempty"`
	// BlindRetries counts the refused retries that were made with no known reset.
	BlindRetries int `json:"blindRetries,omitempty"`
	// Thinking is the session's thinking level, which a change of model must keep.
	Thinking string `json:"thinking,omitempty"`
	// Since is the first failure since the agent last made progress, if that is not this one.
	Since time.Time `json:"since,omitzero"`
	// Others are the other models that were found exhausted during this wait.
	Others []OtherModel `json:"others,omitempty"`
	// Routed is the model that failed, if the selected one is virtual and had chosen it.
	Routed protocol.Model `json:"routed,omitzero"`
	// Subagent means that an agent had started the turn's host, so the turn is that agent's to redo and not the user's.
	Subagent bool `json:"subagent,omitempty"`
	// StartedBy stands for the ancestors of a host in print mode, its parent first. `resume --last` finds its own job by it.
	StartedBy []string `json:"startedBy,omitempty"`
}

// Succeeded is the Ended of a wait whose turn was finished.
const Succeeded = "succeeded"

// OtherModel is a model on which the turn could go on once its quota is back.
type OtherModel struct {
	protocol.Model
	// ResetAt is zero if no reset is known.
	ResetAt time.Time `json:"resetAt,omitzero"`
	// InChain marks a model of the host's own fallback chain, which needs no listing in fallbackModels.
	InChain bool `json:"inChain,omitempty"`
}

// Fallback records that a session runs on another model than the one that its user chose. The last one in the file counts.
type Fallback struct {
	V int `json:"v"`
	// Own is the user's model and thinking level, and Model the one in its place.
	Own   protocol.Using `json:"own"`
	Model protocol.Model `json:"model"`
	// Routed is as in Wait, for the user's model.
	Routed protocol.Model `json:"routed,omitzero"`
	// Since is when the user's model was found exhausted, and ResetAt its reset, if known.
	Since   time.Time `json:"since"`
	ResetAt time.Time `json:"resetAt,omitzero"`
	// Unwatchable means that neither a reset nor a usage check will tell when that model has quota again.
	Unwatchable bool `json:"unwatchable,omitempty"`
	// Ended means that the session is back on the user's model, or that they have picked another.
	Ended bool `json:"ended,omitempty"`
}

// Stale reports whether a failure is so old that reopening its session no longer runs its work.
func Stale(failedAt, resetAt, now time.Time) bool {
	const limit = 72 * time.Hour
	return now.Sub(failedAt) > limit && now.Sub(resetAt) > limit
}

// WaitFor returns the last wait recorded for a failed message, by this session or one it was forked from.
func WaitFor(customs []transcript.Entry, failureID string) (Wait, bool) {
	for end := len(customs); end > 0; end-- {
		if wait, ok := Last[Wait](customs[end-1:end], WaitType); ok && wait.FailureID == failureID {
			return wait, true
		}
	}
	return Wait{}, false
}

// StoppedStep returns the step at which a conversation stopped: a failed reply, or the step of a wait that still stands.
// Such a wait outranks a reply that was aborted before any output, as when a host is ended during a retry.
func StoppedStep(c transcript.Conversation, customs []transcript.Entry) (transcript.Message, bool) {
	step := c.LastStep()
	wait, recorded := WaitFor(customs, step.ID)
	return step, c.State() == transcript.Failed || (recorded && wait.Ended == "")
}

// FirstReset is the earliest reset among the model that is waited for and those of the host's own fallback chain.
func (w Wait) FirstReset() time.Time {
	first := w.ResetAt
	for _, other := range w.Others {
		if other.InChain {
			first = clock.Earliest(first, other.ResetAt)
		}
	}
	return first
}
