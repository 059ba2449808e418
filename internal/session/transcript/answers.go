package transcript

import (
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/text"
)

var (
	// askTool matches the names of tools that ask the user, and not of those that ask a model, such as ask_oracle.
	askTool = text.Pattern(`^(?:ask|interview|clarify|(?:ask_?)?(?:followup_)?question(?:s|naire)?)$`,
		`(?:^|_)ask_?(?:user|human|me$)`, `user_?(?:input|questions?)$`)
	// noAnswer matches a line in which the tool speaks, because the user did not.
	noAnswer = text.Pattern(`(?i)^(?:error: |(?:the )?user (?:cancel|declin|dismiss|skipp|did not))`, `\((?:cancelled|auto-selected after timeout)\)$`)
	// answerLabel matches what the tools write before an answer, as in "User selected: 2. ".
	answerLabel = text.Pattern(`(?i)(^|: )user (?:selected|wrote|provided|added|(?:has )?answer)[a-z ]*:(?: \d+\.)?(?: |$)`)
)

// answer returns what the user replied, if the line that was just read is the result of a tool that asks questions.
func (p *parser) answer(e Entry) string {
	m := &p.fields.message
	if e.Type != "message" || e.Message != nil || m.failed || m.unanswered ||
		!askTool().MatchString(strings.ReplaceAll(strings.ToLower(p.word(m.toolName)), "-", "_")) {
		return ""
	}
	result, _ := p.text(m.texts...)
	var answers []string
	for line := range strings.SplitSeq(result, "\n") {
		if !noAnswer().MatchString(line) {
			answers = append(answers, answerLabel().ReplaceAllString(line, "$1"))
		}
	}
	return strings.TrimSpace(strings.Join(answers, "\n"))
}

// isUnanswered passes over a result's details, and reports whether they say that the user gave no answer.
func (s *scanner) isUnanswered() (unanswered bool) {
	s.object(func(key []byte) {
		switch string(key) {
		case "cancelled", "canceled", "chatRedirect":
			unanswered = s.isTrue() || unanswered
		default:
			s.value()
		}
	})
	return unanswered
}
