package index

import (
	"cmp"
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/redact"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// The speakers of a conversation.
const (
	You       = "You"
	Assistant = "Assistant"
	Summary   = "Summary"
	// Agent sends messages in the user's role, such as reminders.
	Agent = "Added by the agent"
)

// callLength bounds the line for a tool call, in graphemes.
const callLength = 200

// ShownStep is a step of a conversation, safe to show. Only Text has line breaks.
type ShownStep struct {
	Speaker, Text string
	Calls         []ShownCall
	// Ending says why a reply stopped early, if it did.
	Ending string
}

// ShownCall is a tool call as one line.
type ShownCall struct{ Tool, Targets string }

// IsEmpty reports whether there is nothing to show.
func (s ShownStep) IsEmpty() bool { return s.Text == "" && s.Calls == nil && s.Ending == "" }

// ShowStep makes a step safe to show.
func ShowStep(step transcript.Step) ShownStep {
	shown := ShownStep{Speaker: You}
	for _, call := range step.Calls {
		shown.Calls = append(shown.Calls, ShownCall{text.Line(call.Tool), shorten(Headline(strings.Join(call.Targets, " ")), callLength)})
	}
	m := step.Message
	if m == nil {
		return shown
	}
	shown.Text = strings.TrimRight(redact.Secrets(text.Composed(text.Verbatim(m.Typed()))), " \t\n")
	switch {
	case m.Role == transcript.Assistant:
		shown.Speaker = Assistant
	case m.Role == transcript.Summary:
		shown.Speaker = Summary
	case m.Injected:
		shown.Speaker = Agent
	}
	switch m.Stop {
	case "error":
		shown.Ending = "Failed: " + cmp.Or(Headline(m.Error), "no reason was given")
	case "aborted":
		shown.Ending = "Aborted"
	}
	return shown
}
