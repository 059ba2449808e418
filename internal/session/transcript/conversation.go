// Package transcript turns the entries of Pi and Oh My Pi (OMP) sessions into one conversation.
//
// The same parser serves single entries sent by a live host and whole files. It reads a file through
// a fixed window, so its memory depends on neither the size of the file nor the length of a line.
package transcript

import (
	"slices"
	"time"
)

// Role says who a message is from.
type Role string

// The roles of a conversation.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	// Summary is a compaction or a branch summary.
	Summary Role = "summary"
)

// Message is one step of a conversation. Tool results, shell commands and
// the context that extensions add are not messages.
type Message struct {
	ID   string
	Role Role
	Time time.Time
	// Text joins the text blocks. For a skill it is the arguments, or the body if there are none.
	// A very long one keeps only its head and tail.
	Text string
	// Skill is the name of the skill that the user invoked, if any.
	Skill string
	// SkillBody means that Text is a skill's body, not the user's words.
	SkillBody bool
	// Injected marks a user-role message that the person did not type as a request.
	Injected bool
	// Tools names the tools that an assistant message called.
	Tools                        []string
	Stop, Error, Provider, Model string
	// Blank marks a reply that was aborted before it had any text or tool call.
	Blank bool
	// CutOffEmpty marks a reply that reached the limit on tokens before it had any text.
	CutOffEmpty bool
	// Tokens is the size of the context after an assistant message, and 0 for a failed one.
	Tokens int
}

// Typed is the text, but with a skill as the user invoked it: "/skill:name arguments".
func (m Message) Typed() string {
	switch {
	case m.Skill == "":
		return m.Text
	case m.SkillBody:
		return "/skill:" + m.Skill
	}
	return "/skill:" + m.Skill + " " + m.Text
}

// State says how the last turn ended.
type State string

// The ways that a turn can end.
const (
	Done       State = "done"
	Aborted    State = "aborted"
	Failed     State = "failed"
	Unanswered State = "unanswered"
)

// Conversation is one branch of a session, oldest message first.
type Conversation []Message

// With appends what e adds, if anything. Like append, it may reuse c's storage.
func (c Conversation) With(e Entry) Conversation {
	if e.Message == nil {
		return c
	}
	return append(c, *e.Message)
}

// State tells how the last turn ended. Tool calls with no reply after them leave it unanswered.
func (c Conversation) State() State {
	switch m := c.last(); {
	case m.Role != Assistant:
		return Unanswered
	case m.Stop == "error":
		return Failed
	case m.Stop == "aborted":
		return Aborted
	case m.Stop == "toolUse" || len(m.Tools) > 0:
		return Unanswered
	}
	return Done
}

// Failure returns the assistant message that failed, when the state is Failed.
func (c Conversation) Failure() (Message, bool) {
	if c.State() != Failed {
		return Message{}, false
	}
	return c.last(), true
}

// ContextTokens returns the last known size of the context, or 0.
func (c Conversation) ContextTokens() int {
	for _, m := range slices.Backward(c) {
		// A summary has replaced what was measured before it.
		if m.Tokens > 0 || m.Role == Summary {
			return m.Tokens
		}
	}
	return 0
}

// LastStep returns the last message that did anything: it passes over summaries and blank replies.
func (c Conversation) LastStep() Message {
	for _, m := range slices.Backward(c) {
		if m.Role != Summary && !m.Blank {
			return m
		}
	}
	return Message{}
}

// WentOnFrom reports whether it has a message, and a later step.
func (c Conversation) WentOnFrom(id string) bool {
	return c.LastStep().ID != id && slices.ContainsFunc(c, func(m Message) bool { return m.ID == id })
}

func (c Conversation) last() Message {
	for _, m := range slices.Backward(c) {
		if m.Role != Summary {
			return m
		}
	}
	return Message{}
}
