package index

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/pi-valet/pi-valet/internal/base/redact"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
	"github.com/pi-valet/pi-valet/internal/usage/failure"
)

// The speakers of a conversation.
const (
	You       = "You"
	Assistant = "Assistant"
	Summary   = "Summary"
	// Agent sends messages in the user's role, such as reminders.
	Agent = "Added by the agent"
)

// ShownStep is a step of a conversation, safe to show. Only Text has line breaks.
type ShownStep struct {
	// Speaker is empty for a step that is nobody's.
	Speaker, Text string
	Calls         []ShownCall
	// Ending says why a reply stopped early, if it did, or that the file is damaged.
	Ending string
}

// ShownCall is a tool call as one line.
type ShownCall struct{ Tool, Targets string }

// IsEmpty reports whether there is nothing to show.
func (s ShownStep) IsEmpty() bool { return s.Text == "" && s.Calls == nil && s.Ending == "" }

// ToolText is as much of a tool's arguments or output as can be searched, safe to show on one line.
func ToolText(s string) string { return text.Ends(Showable(s), toolTextKept) }

// Presenter makes the steps of one conversation safe to show, in their order.
type Presenter struct {
	// endings holds those since the last step that went well, without their numbers, which differ between retries.
	endings []string
}

// Show leaves out a failure that only repeats itself.
func (p *Presenter) Show(step transcript.Step) ShownStep {
	shown := showStep(step)
	switch ending := strings.Join(strings.FieldsFunc(shown.Ending, unicode.IsDigit), ""); {
	case slices.Contains(p.endings, ending):
		shown.Ending = ""
	case ending != "":
		p.endings = append(p.endings, ending)
	case !shown.IsEmpty() && shown.Speaker != Agent:
		p.endings = nil
	}
	return shown
}

func showStep(step transcript.Step) (shown ShownStep) {
	for _, call := range step.Calls {
		shown.Calls = append(shown.Calls, ShownCall{text.Line(call.Tool), ToolText(strings.Join(call.Targets, " "))})
	}
	m := step.Message
	switch {
	case step.Damaged:
		return ShownStep{Ending: "The session's file is damaged here, so something may be missing."}
	case m == nil && step.Calls == nil && step.Answer == "":
		return shown
	case m == nil:
		m = &transcript.Message{Role: transcript.User, Text: step.Answer}
	}
	shown.Text = strings.TrimRight(redact.Secrets(text.Composed(text.Verbatim(m.Typed()))), " \t\n")
	switch {
	case m.Role == transcript.Assistant:
		shown.Speaker = Assistant
	case m.Role == transcript.Summary:
		shown.Speaker = Summary
	case m.Injected:
		shown.Speaker = Agent
	default:
		shown.Speaker = You
	}
	switch m.Stop {
	case "error":
		shown.Ending = "Failed: " + whyFailed(m) + "."
	case "aborted":
		shown.Ending = "Aborted"
	case "length":
		shown.Ending = "Cut off: the reply reached the model's limit on tokens."
	}
	return shown
}

var (
	messageField = text.Pattern(`(?i)"(?:error_?)?(?:message|msg|detail|description)"\s*:\s*("(?:[^"\\]|\\.)+")`)
	sentenceEnd  = text.Pattern(`[.!?](?:\s|$)`, `。`)
	// markup starts JSON or a web page.
	markup = text.Pattern(`\[?\s*\{\s*\\*["']`, `(?i)<(?:!doctype|html|head|body|\?xml)`)
)

// whyFailed is the first sentence of an error, taken out of the JSON that providers and their proxies wrap it in.
func whyFailed(m *transcript.Message) string {
	said := m.Error
	for field := messageField().FindStringSubmatch(said); field != nil; field = messageField().FindStringSubmatch(said) {
		if json.Unmarshal([]byte(field[1]), &said) != nil {
			break
		}
	}
	if markup().MatchString(said) {
		if kind := failure.Read(failure.Failure{Provider: m.Provider, Text: m.Error, At: m.Time}).Kind; kind != failure.Other {
			return kind.Describe()
		}
	}
	said = sentenceEnd().Split(markup().Split(Headline(said), 2)[0], 2)[0]
	return cmp.Or(Shorten(strings.TrimRight(said, ": "), 200), "no reason was given")
}
