package protocol

// QueueState says what becomes of the prompts that the user has queued behind a turn.
type QueueState string

// The states of the queue. After the last two it is the host's own again.
const (
	// QueueKept means that a prompt starts only on a Retry, and that the follow-up key adds to them while the agent is idle.
	QueueKept QueueState = "kept"
	// QueuePaused means that none starts, until it is known whether the wait comes back.
	QueuePaused   QueueState = "paused"
	QueueReleased QueueState = "released"
	// QueueReturned means that they go back to the editor.
	QueueReturned QueueState = "returned"
)

// SetQueue changes the queue's state. The extension keeps the queue back from any failure until the engine has
// dealt with Settled, and then releases it unless it has been told otherwise.
type SetQueue struct {
	State QueueState `json:"state" ts:"'kept' | 'paused' | 'released' | 'returned'"`
	// Count is how many prompts the engine knows of.
	Count int `json:"count"`
	// CannotSave means that the session's file would not take the queue.
	CannotSave bool `json:"cannotSave,omitempty"`
}

// SaveQueue has the queue saved with the session from now on, even while it is the host's own.
type SaveQueue struct{}

// Queued counts the user's prompts that are kept back, or that a session was saved with.
type Queued struct {
	Count int `json:"count"`
	// Kept, in a session that is opened, means that an earlier engine has had them kept.
	Kept bool `json:"kept,omitempty"`
	// Returned, in a session that is opened, means that they went back to the editor, and nothing was sent since.
	Returned bool `json:"returned,omitempty"`
}

// ToRun counts those that a wait would run.
func (q Queued) ToRun() int {
	if q.Returned {
		return 0
	}
	return q.Count
}

func (SetQueue) effect()  {}
func (SaveQueue) effect() {}
func (Queued) event()     {}
