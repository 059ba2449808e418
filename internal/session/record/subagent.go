package record

// Subagent marks a session that an agent started, and not a person.
type Subagent struct {
	V int `json:"v"`
	// SessionID tells the subagent's session from a user's fork of it, which copies the entry.
	SessionID string `json:"sessionId"`
}
