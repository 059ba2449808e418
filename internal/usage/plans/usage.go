package plans

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/internal/base/text"
)

// Usage is an account's windows at one moment. It holds nothing personal.
type Usage struct {
	Plan    Plan          `json:"plan"`
	Windows []UsageWindow `json:"windows"`
}

// UsageWindow is one limit of an account.
type UsageWindow struct {
	Label   string    `json:"label"`
	Percent float64   `json:"percent"`
	ResetAt time.Time `json:"resetAt,omitzero"`
	// Scope names the models that the window covers. It is empty for the account's shared windows.
	Scope string `json:"scope,omitempty"`
	// Refused is set when the provider refuses requests although Percent is under 100.
	Refused bool `json:"refused,omitempty"`
	// Allowed is set when the provider still serves requests, at no extra cost, although Percent has reached 100.
	Allowed bool `json:"allowed,omitempty"`
	// Unknown is set when the reply gave no usable figure, which never counts as quota left.
	Unknown bool `json:"unknown,omitempty"`
	// WasFull marks an unknown window that was used up when it was last seen.
	WasFull bool `json:"wasFull,omitempty"`
	// Cap says why a refusal is one that no reset will lift.
	Cap string `json:"cap,omitempty"`
}

// Availability says whether a request would be accepted.
type Availability string

// What usage can say about a model. Unknown is the zero value.
const (
	Unknown   Availability = ""
	Available Availability = "available"
	Blocked   Availability = "blocked"
)

// Verdict is what usage says about one model.
type Verdict struct {
	State Availability
	// ResetAt is the latest reset among the exhausted windows, or zero if none is stated.
	// If State is Unknown, it is that of a full window that has gone missing.
	ResetAt time.Time
	// Window is the label of the blocking window.
	Window string
	// Cap is set when no reset will lift the block. It is a clause, such as "the workspace's credits are used up".
	Cap string
}

const (
	maxReply   = 256 << 10
	maxWindows = 64
	maxLabel   = 32
)

// ParseUsage reads a usage endpoint's reply. An error means that usage is unknown; it never quotes the body.
func ParseUsage(plan Plan, status int, body []byte, now time.Time) (Usage, error) {
	switch {
	case status == 401 || status == 403:
		return Usage{}, fmt.Errorf("the usage endpoint refused the login (HTTP %d)", status)
	case status == 429:
		return Usage{}, errors.New("the usage endpoint is itself rate-limited (HTTP 429)")
	case status != 200:
		return Usage{}, fmt.Errorf("the usage endpoint answered HTTP %d", status)
	case len(body) > maxReply:
		return Usage{}, fmt.Errorf("the usage reply is larger than %d KiB", maxReply>>10)
	case !gjson.ValidBytes(body):
		return Usage{}, errors.New("the usage reply is not JSON")
	}

	var windows []UsageWindow
	if read := plan.definition().read; read != nil {
		windows = read(clock{now}, gjson.ParseBytes(body))
	}
	return checked(Usage{Plan: plan, Windows: windows})
}

// checked refuses usage that tells nothing about any model.
func checked(u Usage) (Usage, error) {
	if len(u.Windows) > maxWindows {
		return Usage{}, fmt.Errorf("the usage reply has more than %d windows", maxWindows)
	}
	if !slices.ContainsFunc(u.Windows, func(w UsageWindow) bool { return !w.Unknown }) {
		return Usage{}, errors.New("the usage reply lacks a usable figure")
	}
	return u, nil
}

// For says whether the account has quota left for a model.
func (u Usage) For(modelID string) Verdict {
	windows := u.WindowsFor(modelID)
	var verdict Verdict
	for _, w := range windows {
		if w.Cap != "" {
			return Verdict{State: Blocked, Window: w.Label, Cap: w.Cap}
		}
		if w.Exhausted() && (verdict.State != Blocked || w.ResetAt.After(verdict.ResetAt)) {
			verdict = Verdict{State: Blocked, ResetAt: w.ResetAt, Window: w.Label}
		}
	}
	if verdict.State == Blocked || len(windows) == 0 {
		return verdict
	}
	verdict.State = Available
	for _, w := range windows {
		if w.Unknown {
			verdict.State = Unknown
		}
		if w.WasFull {
			verdict.ResetAt = latest(verdict.ResetAt, w.ResetAt)
		}
	}
	return verdict
}

// WindowsFor returns the windows that can stop a model.
func (u Usage) WindowsFor(modelID string) []UsageWindow {
	if pick := u.Plan.definition().windowsFor; pick != nil {
		return pick(u, modelID)
	}
	if pools := u.Plan.definition().report.pools; pools != nil {
		return u.scoped("", poolOf(pools, modelID))
	}
	return u.covering(modelID)
}

// covering returns the shared windows, and those of the longest scope that is part of the model's id.
func (u Usage) covering(modelID string) []UsageWindow {
	best := ""
	for _, w := range u.Windows {
		if len(w.Scope) > len(best) && strings.Contains(strings.ToLower(modelID), w.Scope) {
			best = w.Scope
		}
	}
	return u.scoped("", best)
}

// Shared returns the account-wide windows, or all windows if the plan has only per-model ones.
func (u Usage) Shared() []UsageWindow {
	if shared := u.scoped(""); len(shared) > 0 || !u.Plan.definition().report.perModel {
		return shared
	}
	return u.Windows
}

// Exhausted reports whether the window is used up.
func (w UsageWindow) Exhausted() bool { return w.Refused || w.Percent >= 100 && !w.Allowed }

// scoped returns the windows that have one of the scopes.
func (u Usage) scoped(scopes ...string) []UsageWindow {
	return slices.DeleteFunc(slices.Clone(u.Windows), func(w UsageWindow) bool { return !slices.Contains(scopes, w.Scope) })
}

// shown makes a name from a reply fit for a label.
func shown(name string) string {
	return strings.TrimSpace(text.Cut(text.Line(name), maxLabel))
}
