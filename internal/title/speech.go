package title

import (
	"strings"
	"unicode"
)

// A title is a label; what follows recognises a model that spoke instead. The
// rules go by grammar and position, so that the same words may appear in a title.
var (
	englishSpeech = pattern(`(?i)^(?:` +
		`i(?:'(?:m|ll|ve|d)\b| (?:am|can|cannot|could|couldn|will|won|would|do|don|did|didn|have|haven|need|see|think|apologi[sz]e|understand|found|must|should|notice|recommend|suggest|was|just|only|lack|\w+ed)\b)|` +
		`(?:(?:(?:working|looking|thinking) )?(?:on|into|about) (?:it|this|that)(?: now)?|(?:one|just a) (?:moment|second)(?: please)?|(?:need )?anything else\??|(?:yes|no) it \w+)$|` +
		`hope (?:this|that)|oops\b|because\b|(?:now|next|then) i\b|let's \w+ (?:this|it|that|the|your)\b|(?:hi|hello|hey) there\b|without (?:more|further|additional|the)\b.*,|` +
		`(?:what(?:'s| is| are)|which \w+) .*\?$|(?:generating|crafting|creating|choosing|formulating) (?:an? |the )?(?:\w+ )?title$|(?:insert|your) (?:\w+ )?title here|` +
		`we(?:'(?:ll|re|ve)| (?:need|can|should|will|have|are|must))\b|you(?:'(?:re|ll|ve)| (?:can|should|need|are|have|want|could|may|might|must|asked))\b|` +
		`let(?: me|'s) (?:know|see|me|start|begin|check|look|take|think|help|read|first|get|fix|try|do|go|find|open|run)|let me |` +
		`(?:sorry|apologies|my apologies|sure|sure thing|certainly|absolutely|of course|okay|ok|alright|yes|yeah|no|nope|hello|hi|hey|well|hmm+|great|done|got it|understood|thanks|thank you|first|no problem)` +
		`(?: there)?(?:$|[,.!:;…]| [-–—]| i\b| but\b)|sorry (?:for|about|to)\b|thank(?:s| you) for\b|unfortunately\b|good (?:question|morning|evening|afternoon)(?:$|[,.!])|great question|` +
		`as an? (?:ai|llm|(?:large )?language model|assistant|text)(?:,| (?:language|model|assistant|i)\b|-based)|here(?:'s| is| are| you go)\b|(?:happy|glad|ready) to (?:help|assist)|` +
		`(?:it|that|there)(?:'s| (?:is|are|was|seems|looks|appears|depends|sounds|means|should|would|will)\b)|(?:looks|seems|sounds) (?:like|good)\b|` +
		`this (?:is|looks|seems|appears|(?:request|conversation|session|message|title|function|code|error|content) (?:is|\w+s)\b)|` +
		`the (?:user(?:'s)? (?:is|wants|asks|asked|has|needs|said|says|request)|(?:answer|result|problem|issue|error|fix|solution|reason) (?:is|was|occurs|happens))\b|` +
		`please (?:provide|share|paste|tell|clarify|specify|let|give|send|describe|try|note)\b|(?:could|can|would|do|did|are|have) you\b|` +
		`(?:how|what|which|where|shall|should|may)\b.*\b(?:can i (?:help|assist|do)|may i|would you|do you|you(?:'d| would)? (?:like|want|need|mean))\b|` +
		`to \w+ .*, (?:you|i|we|run|use|first)\b|based on (?:the|your)\b|(?:answer|note|assistant|thought|action|thinking(?: process)?) ?:)|` +
		`[,.;!] (?:but )?i(?:'m|'ll| am| can| cannot| don| will| need)\b`)
	chineseSpeech = pattern(`^(?:(?:很|非常|十分|实在)?(?:抱歉|对不起|對不起|不好意思|遗憾)|` +
		`(?:好的?|当然(?:可以)?|當然|可以|是的|不是|没问题|沒問題|明白了?|收到|了解|嗯+|你好|您好|嗨|谢谢|感谢|首先|已完成|完成了?)[呀啊]?(?:$|[，,。！!：:])|` +
		`我们?(?:目前|暂时|现在|这就|先)?(?:无法|無法|不能|不会|不太|没有?|可以|能|来|將|将|会|是|需要|已经?|正在|看|认为|建议|理解|明白|帮|很)|让我|讓我|` +
		`[你您](?:可以|需要|想|能|应该|是|要|的问题)|[请請](?:您|你|提供|问|問|告诉|说明|补充|粘贴|把|将|稍|描述)|有什么(?:我)?(?:可以|能|需要)|` +
		`作为(?:一个|一名)? ?(?:AI|人工智能|语言模型|助手)|以下是|下面是|这是|這是|答案[是为：:]|结果是|原因是|看起来|根据[你您]|用户(?:想[^法]|希望|要求|询问|正在|说))|` +
		`[，,。]我(?:无法|不能|会|将|来|可以|需要)|我(?:无法|無法|无能为力)|^稍等|^好的呢|请稍后再试$`)
	otherSpeech = pattern(`(?i)^(?:申し訳|すみません|ごめんなさい|はい[、。]|こんにちは|承知(?:いた)?しました|もちろん|죄송|안녕하세요|네[,.]|` +
		`извините|простите|к сожалению|конечно[,!]|я (?:не )?могу|lo siento|no puedo|claro[,!]|¡|por supuesto|desculpe|sinto muito|não posso|` +
		`désolé|je (?:ne |suis |vais |peux )|bien sûr|es tut mir|tut mir leid|leider |entschuldigung|ich (?:kann|habe|werde|bin) |gerne?[,!]|mi dispiace|non posso|` +
		`das kann ich|natürlich[,!]|хорошо,|у меня нет|вибачте|на жаль|przepraszam|niestety|nie mogę|üzgünüm|maalesef|ik kan|helaas|xin lỗi|tôi không|(?:mohon )?maaf|saya tidak)|` +
		`(?:できません|ください|ますか|ました|します|습니다|습니까|주세요)[?？]?$`)

	// refusal has no subject. It reads like a bug's title, and is one if the user said it.
	refusal = pattern(`(?i)^(?:(?:cannot|can't|can not|unable to|not able to|won't) (?:help|assist|comply|fulfil+|answer|browse|determine|do that|` +
		`(?:provide|generate|create|suggest) (?:a |the )?(?:title|name)|(?:access|open|view|visit|fetch|read|see) (?:the |that |this |any |your )?(?:external|urls?|link(?:s|ed)?|attach\w+|internet|web ?sites?))|` +
		`(?:no )?access to (?:external|the internet)|external \w+ (?:cannot|can't)|not possible\b|(?:\w+ )?(?:blocked|filtered) by (?:\w+ )?(?:safety|content|policy)|` +
		`(?:the )?(?:request|task|message) is (?:unclear|empty|ambiguous)|my (?:capabilities|training|guidelines)|error: (?:rate limit|quota|too many requests)|` +
		`(?:not enough|insufficient|need more) (?:context|information|info|details)|no (?:\w+ )?(?:task|title|context|content|request|response|message)(?: \w+ed| given| yet| available)?$|` +
		`(?:没有足够的?|需要更多的?)(?:信息|上下文)|(?:暂时|目前)?(?:无法|無法|不能)(?:帮|协助|回答|确定|满足|为[你您]|提供(?:帮助|标题|答案|此|该|这)|生成标题|(?:访问|打开|浏览)(?:外部|该|此|这个|链接|网址|互联网))|(?:信息|内容|上下文)不足)`)

	statement   = pattern(`(?i)^(?:the|your) .+ (?:is|are|was|were|has been|have been|equals|looks|seems) `)
	secondStart = pattern(`(?:\pL\p{Ll}{3}|\b(?:\p{Ll}{3}|it|me|so|do))[.!?] \p{Lu}\p{Ll}* |[。！？].`)
	quotation   = pattern(`"[^"]*"|“[^”]*”|「[^」]*」|(?:^| )'[^']*'(?: |$)`)
	question    = pattern(`(?i)[?？]|\b(?:what|who|which|how (?:many|much))\b|什么|多少|哪|谁|几`)
	codeAnswer  = pattern(`^(?:[$>] |[{\[]["{\[]|https?://\S+$|<[^<>]*>$|<(\w+)[^<>]*>.*</|(?:const|let|var) \w+ =|(?:def|func|function) \w+\(|SELECT .* FROM |` +
		`\w+ ?= ?\S+$|[\d .,+*/×x^-]+(?:=|is|equals|等于) ?[\d.,-]+$|[\w.]+\(.*["'=:(].*\)$|\{['"]|<(?:user|assistant|summary)>\S|(?i:about|around|approximately) \d|(?:ls|cat|cd|rm|grep|sudo|curl) (?:-|\S*/))|[;{]$`)

	emptyName = oneOf(`untitled untitled-session untitled-conversation new-session new-chat new-conversation session-title session-name coding-session no-title
		title name topic none null nil undefined unknown n/a true false maybe error keep skip 无 无标题 未命名 未命名会话 新会话 新对话 标题 主题 是 否 对`)

	toolMarkup = pattern(`(?i)</?(?:[a-z]+:)?(?:tool[_ -]?(?:calls?|use|code|result|name|response)|function(?:_calls?|_results?)?|invoke|parameter|arg_key|arg_value)(?:[ =][^<>]*)?>|` +
		`<[|｜][^<>]{1,40}>|\[/?tool[_ ](?:calls?|use|request)[^\]]*\]?|\bto=\w+\.\w+|(?m:^)functions\.\w+[:(]|(?m:^)(?:tool[_ ]call|calling tool|tool_code)[:\n]|(?m:^)(?:\[(?:tool:|calling )|call:\w+\{)|✿\w+✿|"(?:arguments|tool_calls)" ?:`)
)

func hasToolMarkup(reply string) bool {
	for _, at := range toolMarkup().FindAllStringIndex(reply, -1) {
		if !standsAsWord(reply, at[0], at[1]) || strings.Contains(reply[at[0]:at[1]], "=") {
			return true
		}
	}
	return false
}

// isSpeech reports whether s addresses the user.
func isSpeech(s string) bool {
	s = strings.ReplaceAll(s, "’", "'")
	if unquoted := quotation().ReplaceAllString(s, " … "); strings.ContainsFunc(unquoted, unicode.IsLetter) {
		s = unquoted
	}
	return englishSpeech().MatchString(s) || chineseSpeech().MatchString(s) || otherSpeech().MatchString(s) || secondStart().MatchString(s)
}

// isName reports whether t can be a name for material, as opposed to a response to it.
func isName(t Title, material string) bool {
	topic := strings.ReplaceAll(t.Topic, "’", "'")
	if strings.HasPrefix(topic, "(") {
		topic = strings.Trim(topic, "()")
	}
	said := func(s string) bool { return strings.Contains(strings.ToLower(material), strings.ToLower(s)) }
	switch {
	case !strings.ContainsFunc(topic, unicode.IsLetter), emptyName(strings.ReplaceAll(topic, " ", "-")),
		isSpeech(topic), codeAnswer().MatchString(topic), strings.HasSuffix(topic, ":"), strings.HasSuffix(topic, "："):
		return false
	case refusal().MatchString(topic):
		return said(refusal().FindString(topic))
	case statement().MatchString(topic):
		return said(topic)
	}
	return t.Type != "" || !isShortAnswer(topic) || !question().MatchString(material) || said(topic)
}

// isShortAnswer recognises the likes of "Paris" and "42 files".
func isShortAnswer(topic string) bool {
	n := sizeOf(topic)
	if n.chinese > 0 {
		return n.chinese <= 2 && (n.words == 0 || unicode.IsDigit(rune(topic[0])))
	}
	first, _, _ := strings.Cut(topic, " ")
	return scriptOf([]rune(topic)[0]) != kana && n.words == 1 && length(topic) < 12 && !strings.EqualFold(topic, "greeting") ||
		n.words == 2 && len(first) < 3 && !strings.ContainsFunc(first, unicode.IsLetter)
}
