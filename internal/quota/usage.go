package quota

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/internal/text"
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
	// Unknown is set when the reply gave no usable figure, which never counts as room.
	Unknown bool `json:"unknown,omitempty"`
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
	ResetAt time.Time
	// Window is the label of the blocking window.
	Window string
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

	u := Usage{Plan: plan}
	switch reply, c := gjson.ParseBytes(body), (clock{now, time.UTC}); plan {
	case Codex:
		u.Windows = c.codexWindows(reply)
	case Claude:
		u.Windows = c.claudeWindows(reply)
	}
	if len(u.Windows) > maxWindows {
		return Usage{}, fmt.Errorf("the usage reply has more than %d windows", maxWindows)
	}
	// A scope is also a model id that it covers.
	if !slices.ContainsFunc(u.Windows, func(w UsageWindow) bool { return u.For(w.Scope).State != Unknown }) {
		return Usage{}, errors.New("the usage reply lacks a usable figure for one of the plan's windows")
	}
	return u, nil
}

// For says whether the account has room for a model.
func (u Usage) For(modelID string) Verdict {
	windows := u.claudeWindowsFor(modelID)
	if u.Plan == Codex {
		windows = u.codexWindowsFor(modelID)
	}
	var verdict Verdict
	for _, w := range windows {
		if w.Exhausted() && (verdict.State != Blocked || w.ResetAt.After(verdict.ResetAt)) {
			verdict = Verdict{State: Blocked, ResetAt: w.ResetAt, Window: w.Label}
		}
	}
	if verdict.State != Blocked && len(windows) > 0 && !slices.ContainsFunc(windows, func(w UsageWindow) bool { return w.Unknown }) {
		verdict.State = Available
	}
	return verdict
}

// Exhausted reports whether the window has no room.
func (w UsageWindow) Exhausted() bool { return w.Refused || w.Percent >= 100 }

// scoped returns the windows that have one of the scopes.
func (u Usage) scoped(scopes ...string) []UsageWindow {
	return slices.DeleteFunc(slices.Clone(u.Windows), func(w UsageWindow) bool { return !slices.Contains(scopes, w.Scope) })
}

// window reads a percentage, and a reset that is an epoch or a date.
func (c clock) window(label, scope string, percent, reset gjson.Result) UsageWindow {
	w := UsageWindow{Label: label, Scope: scope, Unknown: true}
	if percent.Type == gjson.Number && percent.Num >= 0 {
		w.Percent, w.Unknown = min(percent.Num, 999), false
	}
	var t time.Time
	if reset.Type == gjson.Number && reset.Num >= 1e9 {
		t = fromEpoch(reset.Num)
	} else {
		t, _ = time.Parse(time.RFC3339, reset.Str)
	}
	// A past reset is kept, as it shows that the reply is stale.
	if t.Unix() > 0 && t.Sub(c.now) <= horizon {
		// The fraction differs from one reply to the next, and must not look like a new schedule.
		w.ResetAt = t.Round(time.Second).UTC()
	}
	return w
}

// shown makes a name from a reply fit for a label.
func shown(name string) string {
	return strings.TrimSpace(text.Cut(text.Line(name), maxLabel))
}
