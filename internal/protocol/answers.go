package protocol

// Completed answers Complete.
type Completed struct {
	ID int `json:"id"`
	// Model is the one that was asked.
	Model     Model  `json:"model"`
	Text      string `json:"text"`
	Truncated bool   `json:"truncated"`
	Error     string `json:"error,omitempty"`
}

// NameSet answers SetName with the name that the session has afterwards.
type NameSet struct {
	ID int `json:"id"`
	// Result is stale when an event that the engine had not seen came first, taken when the name was not the
	// expected one, and behind when the session went on in another process.
	Result string `json:"result" ts:"'set' | 'stale' | 'taken' | 'behind'"`
	SessionName
}

// RetryResult is what the host made of a Retry.
type RetryResult string

// The results of a Retry.
const (
	Accepted RetryResult = "accepted"
	// Busy asks for another try later.
	Busy RetryResult = "busy"
	// Stale means that an event that the engine had not seen came first.
	Stale RetryResult = "stale"
	// Moved means that the model or the last turn is no longer the expected one.
	Moved RetryResult = "moved"
	// Behind means that the session went on in another process.
	Behind RetryResult = "behind"
	// Refused means that an idle host will not retry this turn.
	Refused RetryResult = "refused"
)

// Retried answers Retry.
type Retried struct {
	Result RetryResult `json:"result" ts:"'accepted' | 'busy' | 'stale' | 'moved' | 'behind' | 'refused'"`
}
