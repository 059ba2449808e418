package transcript

import (
	"slices"
	"strings"
	"sync"

	"github.com/pi-valet/pi-valet/internal/base/redact"
	"github.com/pi-valet/pi-valet/internal/base/text"
)

var (
	// askTool matches the names of tools that ask the user, and not of those that ask a model, such as ask_oracle.
	askTool = text.Pattern(`^(?:ask|interview|clarify|(?:ask_?)?(?:followup_)?question(?:s|naire)?)$`,
		`(?:^|_)ask_?(?:user|human|me$)`, `user_?(?:input|questions?)$`)
	// noAnswer matches a result in which the tool speaks, because the user did not.
	noAnswer = text.Pattern(`(?i)^(?:error: |no (?:answer|response|ui)\b|(?:the )?user (?:cancel|declin|dismiss|skipp|did not)|\w+ tool (?:requires|needs|is))`)
	// toolsWords matches a line for one question that has no answer, and what a tool tells the model after the answers.
	toolsWords = text.Pattern(`(?m)^.*\((?:cancelled|auto-selected after timeout)\)$\n?`, `You can now continue.*`)
	// speaksOfSecret matches a question whose answer may be one, which alone could not be recognised.
	speaksOfSecret = text.Pattern(`(?i)pass(?:word|wd|phrase|code|wort)|secret|token\b|credential|(?:api|access|private|licen[cs]e|your).?key|\bpin\b|密码|密钥|パスワード|비밀번호|пароль`)
	// answerLabel matches what the tools write before an answer, as in "User selected: 2. ".
	answerLabel = text.Pattern(`(?i)(^|: )user (?:selected|wrote|provided|added|(?:has )?answer)[a-z ]*:(?: \d+\.)?(?: |$)`)
)

// detailsRead is how much of a result's details is searched for its question.
const detailsRead = 4096

// askTools remembers the verdict on each name, as every call and every result is asked about.
var askTools sync.Map

func isAskTool(name string) bool {
	verdict, known := askTools.Load(name)
	if !known {
		verdict = askTool().MatchString(strings.ReplaceAll(strings.ToLower(name), "-", "_"))
		askTools.Store(name, verdict)
	}
	return verdict == true
}

// answer returns what the user replied, if the line that was just read is the result of a tool that asks questions.
func (p *parser) answer(e Entry) string {
	m := &p.fields.message
	if e.Type != "message" || e.Message != nil || m.failed || m.unanswered ||
		!isAskTool(p.word(m.toolName)) {
		return ""
	}
	result, _ := p.text(m.texts...)
	if noAnswer().MatchString(result) {
		return ""
	}
	// The question is in the result's details, or else in the call before.
	isSecret := p.askedForSecret || speaksOfSecret().Match(p.bytes(span{m.details.from, min(m.details.to, m.details.from+detailsRead)}))
	var answers []string
	for line := range strings.SplitSeq(toolsWords().ReplaceAllString(result, ""), "\n") {
		if isSecret && !strings.HasPrefix(line, "User selected:") {
			line = redact.Mark
		}
		answers = append(answers, answerLabel().ReplaceAllString(line, "$1"))
	}
	answers = slices.Compact(answers)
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
