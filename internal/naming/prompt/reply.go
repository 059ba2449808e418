package prompt

import (
	"html"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/naming/title"
)

const thinkingNames = `(?:[a-z]+[:_])?(?:think|thinking|thoughts?|reason|reasoning|analysis|scratchpad|reflection|monologue|plan|思考|推理)(?:_[a-z0-9_]+)?`

var (
	thinkingTag = text.Pattern(`(?i)<\s*(/?)\s*` + thinkingNames + `(?:\s[^<>\n]*)?>|[\[◁](/?)think(?:ing)?[\]▷]|<\|(?:begin|start|(end))_(?:of_thought|thinking)\|>|` +
		`<\|channel\|?>(?:analysis|thought)|(<\|channel\|>final(?:<\|message\|>)?|<channel\|>|assistantfinal|\.\.\.done thinking\.|\[BEGIN FINAL RESPONSE\])`)
	stopToken = text.Pattern(`(?i)<[|｜](?:im_end|end|return|eot_id|endoftext|end_of_text|end▁of▁sentence|(?:begin|end)_of_(?:box|solution)|(?:start|end)_response)[|｜]>|\[END FINAL RESPONSE\]|</s>|<end_of_turn>|<eos>`)
)

// withoutThinking returns the clean text that is outside any reasoning. A tag
// in mid-sentence that the conversation also has is a word of the title.
func withoutThinking(reply, material string) string {
	const longestReply = 256 << 10
	reply = text.Block(reply[max(0, len(reply)-longestReply):])
	if strings.HasPrefix(reply, "&lt;") {
		reply = text.Block(html.UnescapeString(reply))
	}
	var visible []string
	from, thinking := 0, false
	for _, match := range thinkingTag().FindAllStringSubmatchIndex(reply, -1) {
		start, end := match[0], match[1]
		closes := match[3] > match[2] || match[5] > match[4] || match[6] >= 0 || match[8] >= 0
		if !thinking && standsAsWord(reply, start, end) && (!closes || strings.Contains(material, reply[start:end])) {
			continue
		}
		switch {
		case closes && !thinking:
			visible = nil // the opening tag was part of the provider's template
		case !thinking:
			visible = append(visible, reply[from:start])
		}
		from, thinking = end, !closes
	}
	if !thinking {
		visible = append(visible, reply[from:])
	}
	return text.Block(stopToken().ReplaceAllString(strings.Join(visible, "\n"), ""))
}

// standsAsWord reports whether s[start:end] is set among other words of its line.
func standsAsWord(s string, start, end int) bool {
	before, _ := utf8.DecodeLastRuneInString(s[:start])
	after, _ := utf8.DecodeRuneInString(s[end:])
	if title.IsHan(before) && title.IsHan(after) {
		return !strings.Contains(s[end:], "</")
	}
	return strings.ContainsRune(" `", before) && strings.ContainsRune(" `", after) && !strings.Contains(s[end:], "</"+strings.Trim(s[start:end], "<>/"))
}

const titleWords = `title|name|(?:sitzungs)?titel|título|titre|titolo|tytuł|başlık|tiêu đề|judul|název|otsikko|название|назва|заголовок|عنوان|العنوان|标题|標題|名称|名稱|名字|命名|タイトル|제목`

var (
	fence      = text.Pattern("^(?:```+|~~~+)([\\w+-]*)$")
	plainFence = title.OneOf("text txt plain plaintext markdown md json yaml title")
	wrapperTag = text.Pattern(`(?i)</?(?:title|name|session[_-]?(?:title|name)|answer|output|result|response|final|current|b|strong|h[1-3])>`)
	// introduction is a label, or a sentence that announces the title.
	introduction = text.Pattern(`(?i)^(?:(?:sure|ok(?:ay)?|certainly|of course|got it|好的?|当然(?:可以)?)[,.!，。！] ?)?` +
		`(?:(?:here(?:'s|’s| is| are)|based on|i(?:'d| would)? (?:suggest|propose)|以下是|这是|根据)[^:：]{0,60}(?:` + titleWords + `)[^:：]{0,40}|` +
		`(?:(?:an?|the|my|new|good|short|concise|final|suggested|proposed|possible|recommended|generated|updated|session|chat|conversation)[ _]|新的?|会话|會話|对话|建议的?|セッション|세션 )*` +
		`(?:` + titleWords + `)(?: (?:\pL{2,5} ){0,2}(?:sess?i[oóã]\pL+|сессии))?(?: \([^()]*\))?(?: (?:is|would be|could be)|是|为)?|output|输出|final answer)\** ?[:：]\** ?`)
	// weakLabel is removed from a title, but is too common to show which line is the title.
	weakLabel = text.Pattern(`(?i)^(?:(?:topic|subject|summary|assistant|answer|response|reply|result|option \d|"title"): |title [-–—=] |[\[【](?:` + titleWords + `)[\]】] ?)`)
	// setApart is a title in quotes, bold or a box, amid words that present it.
	setApart = text.Pattern(`(?i)^(?:(?:an?|the|my) (?:\w+ ){0,2}(?:title|name) (?:is|would be|could be)|how about:?|i(?:'d| would) (?:call|name) (?:it|this)) ["“]([^"”]+)["”][.?]?$|` +
		`^(?:["“]([^"”]+)["”] \([^()]*\)|\*\*([^*]+)\*\* [-–—] (?:this |it )?(?:captures|describes|summari[sz]es|reflects|concise|short).*)$|^\$?\\boxed\{(?:\\text\{)?([^{}]+)\}+\$?$`)
	acknowledgement = text.Pattern(`(?i)^(?:sure|ok(?:ay)?|certainly|of course|got it|好的?|当然(?:可以)?|#* ?(?:session )?(?:title|name)|(?:here are (?:\w+ ){1,2})?(?:options|suggestions):|[-=*_|: ]+)[.!。！]?$`)
	segmentLabel    = text.Pattern(`(?i)^(?:type|topic|progress|类型|主题|进度) ?[:：] ?`)
	listMarker      = text.Pattern(`^(?:#{1,6} |[-*•>] |\d{1,2}[.)] |\d{1,2}、)`)
	bold            = text.Pattern(`\*\*([^\s*/](?:[^*]*[^\s*/])?)\*\*`)
	codeSpan        = text.Pattern("`+([^`]+)`+")
	countNote       = text.Pattern(`(?i) ?[(（]\d+ ?(?:words?|char(?:acter)?s?|个?字符?)[)）]$`)
	formatEcho      = text.Pattern(`(?i)^[| ]*type ?[|｜] ?topic(?: ?[|｜] ?progress)?[| ]*$`)
)

// titleLine finds the one line of a reply that is meant as the title, without its decoration.
func titleLine(reply string) (string, bool) {
	const longestReply, mostLines = 2000, 5
	if len(reply) > longestReply || hasToolMarkup(reply) {
		return "", false
	}
	var lines []string
	for line := range strings.SplitSeq(reply, "\n") {
		if match := fence().FindStringSubmatch(line); match != nil {
			if match[1] != "" && !plainFence(match[1]) && !strings.ContainsAny(reply, "｜") && verdictIn(match[1]) == "" {
				return "", false // code is an answer
			}
			continue
		}
		if !acknowledgement().MatchString(line) && !formatEcho().MatchString(line) {
			lines = append(lines, line)
		}
	}
	if object := strings.TrimSpace(strings.Join(lines, " ")); strings.HasPrefix(object, "{") && gjson.Valid(object) {
		return lineFromJSON(object)
	}
	lines = joinWrapped(lines)
	if len(lines) > 1 && len(lines) <= mostLines && segmentLabel().MatchString(withoutEmphasis(lines[0])) && segmentLabel().MatchString(withoutEmphasis(lines[1])) {
		return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return !segmentLabel().MatchString(withoutEmphasis(line)) }), "｜"), true
	}
	for _, line := range lines {
		if labelled := undecorated(line); labelled != "" && introduction().MatchString(withoutEmphasis(line)) {
			return labelled, true
		}
	}
	for i := range lines {
		lines[i] = undecorated(lines[i])
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
	if len(lines) == 0 || len(lines) > mostLines {
		return "", false
	}
	if end := lines[len(lines)-1]; end == "KEEP" || end == "SKIP" {
		return end, true
	}
	return lines[max(0, slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "｜") }))], true
}

// joinWrapped mends a title that was broken over lines.
func joinWrapped(lines []string) (joined []string) {
	for i, line := range lines {
		first, _ := utf8.DecodeRuneInString(line)
		if i > 0 && lines[i-1] != "" && line != "" {
			end, _ := utf8.DecodeLastRuneInString(lines[i-1])
			continues := unicode.IsLower(first) && title.IsAlphanumeric(end) && !segmentLabel().MatchString(line)
			if continues || first == '｜' || end == '｜' && strings.Count(lines[i-1], "｜") < 2 {
				joined[len(joined)-1] += " " + line
				continue
			}
		}
		joined = append(joined, line)
	}
	return joined
}

func lineFromJSON(object string) (string, bool) {
	fields := map[string]string{}
	for key, value := range gjson.Parse(object).Map() {
		fields[strings.TrimPrefix(title.BareType(key), "session")] = text.Line(value.Str)
	}
	get := func(key string) string { return fields[key] }
	if get("type") != "" && get("topic") != "" {
		return get("type") + "｜" + get("topic") + "｜" + get("progress"), true
	}
	for _, key := range []string{"title", "name", "topic"} {
		if get(key) != "" && (key == "title" || len(fields) == 1) { // a tool call has a name too
			return undecorated(get(key)), true
		}
	}
	return "", false
}

func withoutEmphasis(line string) string {
	return bold().ReplaceAllString(listMarker().ReplaceAllString(line, ""), "$1")
}

// undecorated removes labels, quotes, markup and closing punctuation, in whatever order they were put on.
func undecorated(line string) string {
	for {
		before := line
		line = strings.TrimSpace(line)
		if at := wrapperTag().FindStringIndex(line); at != nil && at[0] == 0 && !strings.HasPrefix(line[at[1]:], " tag") {
			line = wrapperTag().ReplaceAllString(line, "")
		}
		line = strings.TrimSuffix(setApart().ReplaceAllString(line, "$1$2$3$4"), `\n`)
		if !strings.Contains(line, "<title") && !strings.HasSuffix(line, " </title>") {
			line = strings.TrimSuffix(line, "</title>")
		}
		line = weakLabel().ReplaceAllString(introduction().ReplaceAllString(withoutEmphasis(line), ""), "")
		line = countNote().ReplaceAllString(unquoted(codeSpan().ReplaceAllString(line, "$1")), "")
		if !strings.HasSuffix(line, "/...") {
			line = strings.TrimRight(line, ".。!！,，…")
		}
		if line == before {
			return line
		}
	}
}

func unquoted(s string) string {
	for _, pair := range []string{`" "`, "' '", "“ ”", "‘ ’", "„ “", "« »", "「 」", "『 』", "《 》", "【 】", "[ ]", "** **", "* *", "__ __", "_ _", `\" \"`} {
		opener, closer, _ := strings.Cut(pair, " ")
		inner, opened := strings.CutPrefix(s, opener)
		inner, closed := strings.CutSuffix(inner, closer)
		switch {
		case !opened:
		case opener[0] == '_' && !strings.Contains(inner, " "): // __init__
		case closed && !strings.Contains(strings.NewReplacer("'s ", "", "n't ", "").Replace(inner), closer):
			return inner
		case !closed && opener == `"` && !strings.Contains(inner, closer):
			return inner
		}
	}
	return s
}

var verdictWord = text.Pattern(`^(?:(?i:(keep)|skip)$|(?:(KEEP)|SKIP)(?: ?[|｜(（:：.。,，—–]| -| no )|` +
	`(?i:(keep (?:(?:the )?(?:current|same)(?: name| title)?|(?:it )?as is)|no (?:change|update)s?(?: needed)?|unchanged|same as (?:current|before)|保持(?:不变)?|不变)$))`)

// verdictIn returns Keep or Skip if the line is one, perhaps with a reason after it.
func verdictIn(line string) OutcomeKind {
	match := verdictWord().FindStringSubmatch(line)
	switch {
	case match == nil:
		return ""
	case match[1]+match[2]+match[3] != "":
		return Keep
	}
	return Skip
}

var (
	dateSegment = text.Pattern(`^(?:[01]\d[0-3]\d|MMDD|(?:\d{4}-)?\d\d[-/]\d\d)$`)
	typePrefix  = text.Pattern(`^(?:[\[【]([^\]】]+)[\]】] ?|([^:：]+?) ?(?:[:：]| [-–—/] ) ?)(.+)$`)
	laterLabel  = text.Pattern(`(?i) ?[,;.，；。] ?(?:topic|progress|主题|进度) ?[:：] ?`)
	noProgress  = title.OneOf("- — n/a none null unknown progress 无 未知")
)

// segmentsOf splits a structured line. One with no bars is a topic, perhaps after a type.
func segmentsOf(line string, types []string) title.Title {
	if strings.Count(line, "｜") < 2 {
		const or = "\x00" // no clean text has it
		line = strings.NewReplacer(" || ", " "+or+" ", `\|`, "｜", "|", "｜", "│", "｜", "丨", "｜", "¦", "｜", "∣", "｜").Replace(line)
		line = laterLabel().ReplaceAllString(strings.ReplaceAll(line, or, "||"), "｜")
	}
	for _, other := range []string{" / ", " - "} {
		if !strings.Contains(line, "｜") && strings.Count(line, other) == 2 && title.KindOfType(line[:strings.Index(line, other)]) != title.Unknown {
			line = strings.ReplaceAll(line, other, "｜")
		}
	}
	parts := strings.Split(strings.Trim(line, "｜ "), "｜")
	for i, part := range parts {
		parts[i] = undecorated(segmentLabel().ReplaceAllString(undecorated(part), ""))
	}
	if len(parts) > 2 && dateSegment().MatchString(parts[0]) {
		parts = parts[1:]
	}
	isType := func(s string) bool {
		return slices.ContainsFunc(types, func(listed string) bool { return strings.EqualFold(listed, s) }) || title.KindOfType(s) != title.Unknown
	}
	switch len(parts) {
	case 1:
		if match := typePrefix().FindStringSubmatch(parts[0]); match != nil && isType(match[1]+match[2]) {
			return title.Title{Type: match[1] + match[2], Topic: undecorated(match[3])}
		}
		if isType(parts[0]) {
			return title.Title{Type: parts[0]}
		}
		return title.Title{Topic: parts[0]}
	case 2:
		return title.Title{Type: parts[0], Topic: parts[1]}
	}
	t := title.Title{Type: parts[0], Topic: text.Line(strings.Join(parts[1:len(parts)-1], " ")), Progress: parts[len(parts)-1]}
	if noProgress(t.Progress) {
		t.Progress = ""
	}
	return t
}
