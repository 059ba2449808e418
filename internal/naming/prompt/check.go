package prompt

import (
	"strings"
	"unicode"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/naming/title"
)

// Two rules tell a title from anything else that a model may send. A title is a label, which
// shows in its grammar; and it is about the session, which shows in the words that they share.
// Where a rule is unsure it accepts, since refusing a good title is the worse fault.

var (
	// speech matches what has a speaker or a listener, or a second sentence.
	speech = text.Pattern(
		`(?:^|[,.;!] |\b(?i:but|now|so|can|may) )I(?:'\w+| \p{Ll})|(?:\pL\p{Ll}{3}|\b(?:\p{Ll}{3}|it))[.!?] \p{Lu}\p{Ll}*(?: |$)|[。！？].`,
		`(?i)^(?:(?:we|you)(?:'\w+| \w)|your |let me |let's (?-i:\p{Ll})|please |(?:it|that|there|this|here)(?:'s| is| are| depends| seems| looks)\b|(?:the )?user (?:is|wants|asks|asked|needs)\b|\w+ing .* now\W*$)`,
		`(?i)^(?:sorry|sure|okay|ok|yes|no|hello|hi|thanks)(?:$|[,.!:])|^(?:unfortunately|as an ai)\b|^title \W|\btitle (?:would|should) be\b`,
		`抱歉|^(?:好的|你好)[，！]|我们?(?:无法|無法|不能|可以|会|来)|^让我|^[请請](?:提供|[问問你您告])|(?:ません|ください|ました|습니다|주세요)$`,
		`(?i)^(?:ich|je|я|lo siento|désolé|leider|извините)[ ,]`)
	// code matches what is all a command, a statement, a path, a tag or a remark in brackets.
	code = text.Pattern(`^(?:[$>] .*|[a-z]+ -\w+|\w+ ?= ?\S+|[\w.]+\([^)]*["'=:(].*\)|(?:[@~/]|https?:)\S*/\S*|<[^<>]*>|\[[^\]]*\]|\([^)]*\))$`)
	// debris matches what is left of JSON, a list, markup, a chat template or our own tags. A tag amid words is one of them.
	debris = text.Pattern(`^(?:[{【]|\["|<\w+>\S|\d+[.)] )|(?:[;{\[:：]|"[}\]]+|\\n|\d words\))$|"[,:]"|^"?[^"]*"[,:] ["\d{\[]`,
		`\S</\w+>|<[|｜]|\\\w+\{|&gt;\S|assistantfinal|(?:^|[^\w<-])(?:user|assistant)>|`+"```")
	// label matches the words before a colon, which belong to a title only if they are a type or come from the session.
	label = text.Pattern(`^([^:：]+)(?:: |：)`)
	// inability reads like a refusal or like a bug's title. It is the second if the user spoke of that action.
	inability = text.Pattern(`(?i)^(?:cannot|can't|unable to) (\w+)|^(?:暂时)?(?:无法|無法|不能)(..)`)
	// assertion is a whole sentence. It answers the user, unless they wrote its subject and its complement.
	assertion = text.Pattern(`^(.+?) (?:is|are|was|were) (.+)`)
)

// isLabel reports whether t has the form of a name, as opposed to speech, code or an echo of the instructions.
func (j Job) isLabel(t title.Title) bool {
	topic := strings.ReplaceAll(t.Topic, "’", "'")
	if !strings.ContainsFunc(topic, unicode.IsLetter) || code().MatchString(topic) || debris().MatchString(topic) || j.echoesInstructions(topic) ||
		speech().MatchString(title.Quotation().ReplaceAllString(topic, " … ")) {
		return false
	}
	if t.Type != "" {
		return true // a model that refuses or answers does not keep to the format
	}
	if strings.HasSuffix(topic, "?") || strings.HasSuffix(topic, "？") {
		return false
	}
	if match := label().FindStringSubmatch(topic); match != nil && title.KindOfType(match[1]) == title.Unknown && !j.mentionsAny(strings.Fields(strings.ToLower(match[1]))) {
		return false
	}
	if match := inability().FindStringSubmatch(topic); match != nil {
		return j.mentions(strings.ToLower(match[1] + match[2]))
	}
	if match := assertion().FindStringSubmatch(topic); match != nil && title.KindOfVerb(topic) == title.Unknown && strings.ContainsAny(j.material, "?？") {
		return j.mentionsAny(title.Terms(match[1])) && j.mentionsAny(title.Terms(match[2]))
	}
	return true
}

// echoesInstructions reports whether topic has four words in a row from the instructions that the session does not have.
func (j Job) echoesInstructions(topic string) bool {
	const run = 4
	instructions := strings.ToLower(j.instructions() + closingLine)
	for words := strings.Fields(strings.ToLower(topic)); len(words) >= run; words = words[1:] {
		if phrase := strings.Join(words[:run], " "); strings.Contains(instructions, phrase) && !strings.Contains(j.sessionText, phrase) {
			return true
		}
	}
	return false
}
