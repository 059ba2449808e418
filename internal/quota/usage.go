package quota

import "time"

// Plan is a subscription with a usage endpoint.
type Plan string

// The plans whose usage can be checked.
const (
	Codex  Plan = "codex"
	Claude Plan = "claude"
)

// Endpoint describes a plan's usage request. The host adds the credentials.
type Endpoint struct {
	Plan    Plan
	URL     string
	Headers map[string]string
	// AccountHeader, if any, names the header that carries the account id.
	AccountHeader string
	// Keep lists the top-level keys of the reply that may leave the host.
	Keep []string
}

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
