package quota

import "time"

// Failure is a failed assistant turn.
type Failure struct {
	Provider string
	Text     string
	// Headers are the response's, with lower-case names.
	Headers map[string]string
	// At is when it failed. Relative hints count from it, and clock times with no zone are read in its location.
	At time.Time
}

// Reading is what a failure says.
type Reading struct {
	Kind Kind
	// ResetAt is zero when the failure states no reset.
	ResetAt time.Time
}
