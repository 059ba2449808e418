package saved

import (
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/transcript"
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
}

// Guards are the limits that a session ran under, which reopening its file does not bring back.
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
	if g.ApprovalMode != later.ApprovalMode && later.ApprovalMode != "always-ask" {
		lost = append(lost, "its approval mode")
	}
	if slices.ContainsFunc(g.Args, func(word string) bool { return !slices.Contains(later.Args, word) }) {
		lost = append(lost, "some of its command line")
	}
	return lost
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
