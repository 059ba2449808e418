package record

import (
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/host"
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
	// Ended says why the wait is over. It is empty while the wait stands.
	Ended string `json:"ended,omitempty"`
	// ResetAt is the best known reset, without slack.
	ResetAt time.Time `json:"resetAt,omitzero"`
	// Attempts counts the retries that the provider has refused in a row.
	Attempts int     `json:"attempts,omitempty"`
	Guards   *Guards `json:"guards,omitempty"`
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

// Guards are the tools and permissions that a session ran with, which reopening its file does not bring back.
type Guards struct {
	Provider string   `json:"provider"`
	Model    string   `json:"model"`
	Tools    []string `json:"tools"`
	// Trusted is whether the host trusted the project. It is absent if there was nothing to trust, or the host does not ask.
	Trusted *bool `json:"trusted,omitempty"`
	// ApprovalMode is OMP's tool approval setting.
	ApprovalMode string `json:"approvalMode,omitempty"`
	// Planning is OMP's plan mode.
	Planning bool `json:"planning,omitempty"`
	// Args are the host arguments to repeat, such as -e, with absolute paths.
	Args []string `json:"args,omitempty"`
	// Withheld names the host flags that were given but whose values are not stored.
	Withheld []string `json:"withheld,omitempty"`
}

// GuardsOf joins what a running host reports to what its command line says.
func GuardsOf(model protocol.Model, live protocol.Guards, args host.Args) *Guards {
	return &Guards{
		Provider: model.Provider, Model: model.ID, Tools: live.Tools, Trusted: live.Trusted, ApprovalMode: live.ApprovalMode,
		Planning: live.Planning, Args: args.Repeated().Words(), Withheld: args.Withheld(),
	}
}

// UsedModel is the model that the session ran on.
func (g Guards) UsedModel() protocol.Model { return protocol.Model{Provider: g.Provider, ID: g.Model} }

// Narrowed returns the guards without the tools that a later opening did not have, and reports whether there were any.
func (g Guards) Narrowed(later *Guards) (*Guards, bool) {
	before := len(g.Tools)
	g.Tools = slices.DeleteFunc(slices.Clone(g.Tools), func(tool string) bool { return later != nil && !slices.Contains(later.Tools, tool) })
	return &g, len(g.Tools) < before
}

// LostIn names what a later opening lacks of these guards. Of added tools it counts those that change things,
// as hosts add harmless ones in a terminal.
func (g Guards) LostIn(later *Guards) (lost []string) {
	if later == nil {
		return nil
	}
	if slices.ContainsFunc([]string{"bash", "edit", "write", "eval"}, func(tool string) bool {
		return slices.Contains(later.Tools, tool) && !slices.Contains(g.Tools, tool)
	}) {
		lost = append(lost, "its list of tools")
	}
	if asksLess(later.ApprovalMode, g.ApprovalMode) {
		lost = append(lost, "its approval mode")
	}
	if slices.ContainsFunc(g.Args, func(word string) bool { return !slices.Contains(later.Args, word) }) {
		lost = append(lost, "some of its command line")
	}
	return lost
}

// asksLess reports whether an approval mode of OMP's lets something pass that another would ask about.
// The first two each do so, since one asks before a read and the other does not remember an answer.
func asksLess(mode, than string) bool {
	freedom := map[string]int{"always-ask": 1, "always-ask-cached": 1, "write": 2, "yolo": 3}
	if freedom[mode] == 0 || freedom[than] == 0 {
		return mode != than && mode != "always-ask"
	}
	return mode != than && freedom[mode] >= freedom[than]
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
