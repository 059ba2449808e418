package prompt

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/naming/title"
	"github.com/pi-valet/pi-valet/internal/session/opening"
)

// languageName is for a model, which knows any tag.
func languageName(tag string) string {
	switch known, name := title.LookUp(tag); {
	case name == "":
		return "the language with the tag " + tag
	case known.Tag == "zh" && tag != "zh":
		return formOfTag(tag) + " Chinese (" + tag + ")"
	case known.Tag != tag:
		return name + " (" + tag + ")"
	default:
		return name
	}
}

func (j Job) describeExpectedLanguage() string {
	if j.language.Tag == "" {
		return "the language of the user's own words"
	}
	return strings.TrimSpace(j.chineseForm + " " + languageName(j.language.Tag))
}

var (
	// addressesAgent matches what a person writes and a program seldom prints: a question, the first person, or "fix this".
	addressesAgent = text.Pattern(`(?i)\pL ?[?？]|\b(?:i|my|we|why|what|how|help)\b|^(?:\w+ ){1,2}(?:this|it)\b|^(?:please )?fix\b|[我帮幫看吗嗎]|[怎什][么麼]|报错|なぜ|これ|直して|教えて`)
	// firstClause matches a line as far as a question mark or a colon, after which a paste may start.
	firstClause = text.Pattern(`^.*?(?:[?:] |[？：])`)
	// inlinePaste matches words in Latin letters, and then a sentence in Chinese, Japanese or Korean.
	inlinePaste = text.Pattern(`^((?:[ -~À-ž]*? ){3,}?)\W?([\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}].{7,})`)
)

// ownWords returns the part of a request that shows its writer's language, or nothing if that is in doubt. A paste can look
// like prose, but the user writes before or after it: in the line that addresses the agent, and in fewer words.
func ownWords(lines []string) string {
	var candidates []string
	for _, line := range lines {
		line = withoutInlinePaste(line)
		clause := firstClause().FindString(line)
		isLabel := clause != "" && !strings.Contains(strings.TrimSpace(clause), " ") // "Error: …", in any language
		switch {
		case addressesAgent().MatchString(clause), !isLabel && title.Detect(clause).Tag != "":
			candidates = append(candidates, clause)
		case !isLabel && (addressesAgent().MatchString(line) || len(title.Terms(line)) > 0):
			candidates = append(candidates, line)
		}
	}
	if len(candidates) == 0 {
		return strings.Join(lines, "\n")
	}
	first, last := candidates[0], candidates[len(candidates)-1]
	firstAsks, lastAsks := addressesAgent().MatchString(first), addressesAgent().MatchString(last)
	switch {
	case lastAsks && (!firstAsks || len(last) < len(first)), !firstAsks && title.Detect(first).Tag == "":
		return last
	case firstAsks || len(first) <= len(last) || title.Detect(first).Script == title.Detect(last).Script:
		return first
	}
	return ""
}

// withoutInlinePaste keeps the words that lead into a foreign message, as in "Deploy fails with 无法加载配置文件".
func withoutInlinePaste(line string) string {
	parts := inlinePaste().FindStringSubmatch(line)
	if parts == nil || addressesAgent().MatchString(parts[2]) {
		return line
	}
	if lead := strings.Fields(parts[1]); addressesAgent().MatchString(parts[1]) || len(lead) > 0 && title.IsEnglishGrammar(lead[len(lead)-1]) {
		return parts[1]
	}
	return line
}

var namesALanguage = text.Pattern(`(?i)\b(?:english|chinese|japanese|korean|german|spanish|french|portuguese|italian|russian|ukrainian|language)\b|[中英日韩德法俄][文语]|語|[繁简簡][体體]|deutsch|español|français|русск|україн`)

// readRequests sets the language that the user writes in and the one that a reply must be in.
// Where a hint may ask for another, the second is unknown.
func (j *Job) readRequests(requests []string, hint string) {
	var prose, own string
	for _, request := range requests {
		lines := opening.Prose(request)
		prose, own = prose+strings.Join(lines, "\n")+"\n", own+ownWords(lines)+"\n"
	}
	j.written = title.Detect(own)
	j.language, j.chineseForm, j.isBrief = j.written, formOfText(own), isBrief(prose)
	if tag := title.ForcedTag(j.config); tag != "" {
		j.language, _ = title.LookUp(tag)
		j.chineseForm = cmp.Or(formOfTag(tag), j.chineseForm)
	} else if namesALanguage().MatchString(hint) || !slices.Contains([]title.Script{"", j.written.Script}, title.Detect(hint).Script) {
		j.language = title.Language{}
	}
	if j.language.Tag != "zh" {
		j.chineseForm = ""
	}
	// A short question over a foreign paste leaves the title to translate that.
	terms := title.Terms(j.sessionText)
	native := slices.DeleteFunc(slices.Clone(terms), func(term string) bool { return !title.WrittenIn(term, j.written.Script) })
	j.translates = j.language != j.written || 2*len(native) <= len(terms)
}

// isInLanguage allows a title the foreign words that it quotes from the session.
// A few words in Latin letters can only seem to be another language, so that costs one retry at most.
func (j Job) isInLanguage(t title.Title) bool {
	want, got := j.language, title.Detect(t.Topic)
	if want.Script == "" {
		return true
	}
	words := title.WordsOf(t.Topic)
	quoted := len(slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return title.IsEnglishGrammar(word) || !strings.Contains(j.sessionText, strings.ToLower(word))
	}))
	isForeign := func(word string) bool {
		return !title.WrittenIn(word, title.Latin) && !title.WrittenIn(word, want.Script) && title.Length(word) > 1 && !strings.Contains(j.material, word)
	}
	switch {
	case slices.ContainsFunc(title.WordsOf(t.Topic+" "+t.Progress), isForeign):
		return false
	case want.Script == title.Latin && got.Script != title.Latin:
		return got.Script == "" && title.WrittenIn(t.Topic, title.Latin) || len(words) == 0
	case want.Script == title.Latin:
		// A title that was to be translated, and is mostly the user's own words, has not been.
		untranslated := j.written.Script == title.Latin && j.written.Tag != "" && j.written != want && quoted*2 > len(words)
		return j.askedLanguage || want.Tag == "" || title.CommonWords(want.Tag, words) > 0 || got.Tag == "" && !untranslated
	case !title.WrittenIn(t.Topic, want.Script):
		// A topic of borrowed terms, such as "Redis cluster", is at home between a type and a progress in any language.
		return len(words) == 0 || quoted == len(words) && title.WrittenIn(t.Type+t.Progress, want.Script)
	case want.Script == title.Cyrillic:
		return want.Tag != "uk" && want.Tag != "ru" || slices.Contains([]string{"", want.Tag}, title.Detect(t.Type+" "+t.Topic+" "+t.Progress).Tag)
	case want.Script == title.Kana:
		const notJapanese = "复录问题优测试设计发页错误实现们这为对应务库创删查" // simplified forms, among the commonest in titles
		return !strings.ContainsAny(t.Topic, notJapanese)
	case want.Script == title.Han && got.Script == title.Kana:
		return false
	}
	return j.chineseForm == "" || slices.Contains([]string{"", j.chineseForm}, formOfText(t.Topic+t.Progress))
}

// formOfTag tells which of the two ways to write Chinese a tag asks for, if either.
func formOfTag(tag string) string {
	switch parts := strings.Split(strings.ToLower(tag), "-"); {
	case tag == "zh":
		return ""
	case !slices.Contains(parts, "hans") && slices.ContainsFunc(parts, title.OneOf("hant tw hk mo")):
		return "Traditional"
	}
	return "Simplified"
}

// formOfText goes by the characters that only one of the two national standards has: GB 2312 and Big5.
func formOfText(s string) string {
	var onlyGB, onlyBig5 int
	for _, r := range s {
		gb, _ := simplifiedchinese.GBK.NewEncoder().String(string(r))
		big, _ := traditionalchinese.Big5.NewEncoder().String(string(r))
		inGB := len(gb) == 2 && gb[0] >= 0xB0 && gb[0] <= 0xF7 && gb[1] >= 0xA1
		inBig5 := big >= "\xA4\x40" && big <= "\xC6\x7E" || big >= "\xC9\x40" && big <= "\xF9\xD5"
		if inGB && !inBig5 {
			onlyGB++
		} else if inBig5 && !inGB {
			onlyBig5++
		}
	}
	switch {
	case onlyGB > 2*onlyBig5:
		return "Simplified"
	case onlyBig5 > 2*onlyGB:
		return "Traditional"
	}
	return ""
}
