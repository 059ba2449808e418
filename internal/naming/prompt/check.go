package prompt

import (
	"slices"
	"strings"
	"unicode"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/naming/title"
)

// Two rules tell a title from anything else that a model may send. A title is a label, which
// shows in its grammar; and it is about the session, which shows in the words that they share.
// Where a rule is unsure it accepts, since refusing a good title is the worse fault.

var (
	// speech matches what has a speaker or a listener: a personal pronoun as its subject, or an interjection.
	speech = text.Pattern(
		`(?:^|[,.;!] |\b(?i:but|now|next|then|so|can|may|shall|should) )I(?:'\w+| \p{Ll})`,
		`(?i)^(?:(?:we|you)(?:'\w+| \w)|i'\w|i (?:am|can)|your |let me |let's (?-i:\p{Ll})|please |(?:it|that|there|this|here)(?:'s| (?:is|are|was|seems|looks|depends|will))\b|(?:looks|seems|sounds) like\b)`,
		`(?i)^(?:the )?(?:user|assistant)(?:'s request| (?:is \w+ing|wants|wanted|asks|asked|needs|said|says|requested))\b`,
		`(?i)\b(?:could|can|would|do|did) you\b`,
		`(?i)^\w+ing .* (?:now|for you)$`,
		`(?i)^(?:sorry|apologies|sure|certainly|of course|okay|ok|yes|no|hello|hi|hey|well|hmm+|great|thanks|thank you)(?: there)?(?:$|[,.!:;…]| [-–—]| but\b)|^(?:unfortunately|because|as an ai)\b`,
		`^(?:很|非常)?(?:抱歉|对不起|對不起)|^(?:好的|当然|是的|你好|您好|谢谢|稍等)(?:$|[，,。！!])|我们?(?:无法|無法|不能|可以|会|将|来|需要)|^让我|^[你您](?:可以|需要|想)|^[请請][^求]|^作为|^用户(?:想要|希望|要求)`,
		`(?:ません|ください|ますか|ました|습니다|습니까|주세요)[?？]?$`,
		`(?i)^(?:¡|(?:ich|je|yo|я|у меня|lo siento|no puedo|désolé|leider|es tut mir|desculpe|mi dispiace|извините|к сожалению|вибачте|przepraszam)[ ,])`)
	secondSentence = text.Pattern(`(?:\pL\p{Ll}{3}|\b(?:\p{Ll}{3}|it|me|so|do))[.!?] \p{Lu}\p{Ll}*(?: |$)|[。！？].`)
	// code matches a command, a statement, a call, a bare path, markup or a piece of JSON.
	code = text.Pattern(`^(?:[$>] |https?://\S+$|[@~/]\S*/\S*\.\w+$|<[^<>]*>$|<\w+[^<>]*>(?:\S|.*</)|(?:const|let|var) \w+ =|(?:def|func|function) \w+\(|SELECT .* FROM |\w+ ?= ?\S+$|[\w.]+\(.*["'=:(].*\)$|(?:ls|cat|cd|rm|grep|sudo|curl) (?:-|\S*/))`,
		`[;{\[:：]$|^[{\[]\s*["'{\[]|^[}\]]|"[,:]"|^"?[^"]*"[,:] ["\d{\[]|"[}\]]+$`)
	toolMarkup = text.Pattern(`(?i)</?(?:[a-z]+:)?(?:tool[_ -]?(?:calls?|use|code|result|name|response)|function(?:_calls?|_results?)?|invoke|parameter|arg_key|arg_value)(?:[ =][^<>]*)?>|` +
		`<[|｜][^<>]{1,40}>|\[/?tool[_ ](?:calls?|use|request)[^\]]*\]?|\bto=\w+\.\w+|(?m:^)functions\.\w+[:(]|(?m:^)(?:tool[_ ]call|calling tool|tool_code)[:\n]|(?m:^)(?:\[(?:tool:|calling )|call:\w+\{)|✿\w+✿|"(?:arguments|tool_calls)" ?:`)

	tagRemains = text.Pattern(`(^|[^\w-])(?:user|assistant|project|current|hint)>`)

	// inability reads like a refusal or like a bug's title. It is the second if the user spoke of that action.
	inability = text.Pattern(`(?i)^(?:cannot|can't|can not|unable to|not able to|won't) (\w+)|^(?:暂时|目前)?(?:无法|無法|不能)(..)`)
	// assertion is a whole sentence. It answers the user, unless they wrote its subject and its complement.
	assertion = text.Pattern(`^(.+?) (?:is|are|was|were|has been|have been|equals) (.+)`)
	question  = text.Pattern(`(?i)[?？]|\b(?:what|who|which|how (?:many|much))\b|什么|多少|哪|谁|几`)
)

func hasToolMarkup(reply string) bool {
	return slices.ContainsFunc(toolMarkup().FindAllStringIndex(reply, -1), func(at []int) bool {
		return !standsAsWord(reply, at[0], at[1]) || strings.Contains(reply[at[0]:at[1]], "=")
	})
}

// isLabel reports whether t has the form of a name, as opposed to speech, code or an echo of the instructions.
func (j Job) isLabel(t title.Title) bool {
	topic := strings.ReplaceAll(t.Topic, "’", "'")
	if !strings.ContainsFunc(topic, unicode.IsLetter) || code().MatchString(topic) || j.echoesInstructions(topic) {
		return false
	}
	// A small model copies the excerpt, with what is left of our tags.
	if slices.ContainsFunc(tagRemains().FindAllStringSubmatch(topic, -1), func(m []string) bool { return m[1] != "<" }) {
		return false
	}
	if speech().MatchString(t.Type) && !slices.Contains(j.config.Types, t.Type) {
		return false
	}
	if unquoted := title.Quotation().ReplaceAllString(topic, " … "); strings.ContainsFunc(unquoted, unicode.IsLetter) {
		topic = strings.TrimSpace(unquoted)
	}
	if speech().MatchString(topic) || secondSentence().MatchString(topic) {
		return false
	}
	if t.Type != "" {
		return true // a model that refuses or answers does not keep to the format
	}
	if match := inability().FindStringSubmatch(topic); match != nil {
		return strings.Contains(strings.ToLower(j.material), strings.ToLower(match[1])) && match[1] != "" || strings.ContainsAny(j.material, match[2])
	}
	if match := assertion().FindStringSubmatch(topic); match != nil && question().MatchString(j.material) && !title.IsEnglishGrammar(strings.Fields(topic)[0]) ||
		match != nil && title.IsArticle(strings.Fields(topic)[0]) {
		return j.mentionsAny(title.Terms(match[1])) && j.mentionsAny(title.Terms(match[2]))
	}
	return true
}

// echoesInstructions reports whether topic has four words in a row from the instructions that the session does not have.
func (j Job) echoesInstructions(topic string) bool {
	const run = 4
	words, instructions, material := strings.Fields(strings.ToLower(topic)), strings.ToLower(j.instructions()+closingLine), strings.ToLower(j.material)
	for ; len(words) >= run; words = words[1:] {
		if phrase := strings.Join(words[:run], " "); strings.Contains(instructions, phrase) && !strings.Contains(material, phrase) {
			return true
		}
	}
	return false
}
