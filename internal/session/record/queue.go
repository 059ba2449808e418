package record

// Queue lists what is queued behind a stopped turn. The extension writes it, and the last one in the file counts.
type Queue struct {
	V int `json:"v"`
	// SessionID tells the session from its forks, which must not run the prompts too.
	SessionID string          `json:"sessionId"`
	Messages  []QueuedMessage `json:"messages"`
	// Returned means that the prompts went back to the editor, and will not run.
	Returned bool `json:"returned,omitempty"`
}

// QueuedMessage is one message of a Queue.
type QueuedMessage struct {
	// EntryID names the entry that has the whole message. That is written once, as it may hold images.
	EntryID string `json:"entryId"`
	// Timestamp is the message's own, by which it is known once it has been sent.
	Timestamp float64 `json:"timestamp,omitempty"`
	Steering  bool    `json:"steering,omitempty"`
	// Text is the start of a user's prompt. It is empty for a message that the host or an extension has queued.
	Text string `json:"text,omitempty"`
}

// Prompts returns the start of each of the user's prompts.
func (q Queue) Prompts() (texts []string) {
	for _, message := range q.Messages {
		if message.Text != "" {
			texts = append(texts, message.Text)
		}
	}
	return texts
}
