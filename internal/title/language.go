package title

import (
	"slices"
	"strings"
	"unicode"

	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/text"
)

type script string

const (
	latin    script = "Latin"
	han      script = "Han"
	kana     script = "Kana" // Japanese, which uses Han too
	hangul   script = "Hangul"
	cyrillic script = "Cyrillic"
)

func scriptOf(r rune) script {
	switch {
	case !unicode.IsLetter(r) && !unicode.IsMark(r):
		return ""
	case unicode.Is(unicode.Latin, r):
		return latin
	case r == 'ー' || unicode.In(r, unicode.Hiragana, unicode.Katakana):
		return kana
	}
	for _, name := range []script{han, hangul, cyrillic, "Arabic", "Hebrew", "Greek", "Thai", "Devanagari", "Bengali", "Tamil",
		"Armenian", "Ethiopic", "Georgian", "Gujarati", "Gurmukhi", "Kannada", "Khmer", "Lao", "Malayalam", "Myanmar", "Sinhala", "Telugu"} {
		if unicode.Is(unicode.Scripts[string(name)], r) {
			return name
		}
	}
	return ""
}

// A language is known by its script, and by its tag where that can be told. The zero value is unknown.
type language struct {
	tag    string
	script script
}

// knownLanguages has rows of tag, script and English name.
const knownLanguages = `en Latin English,de Latin German,es Latin Spanish,fr Latin French,pt Latin Portuguese,it Latin Italian,` +
	`nl Latin Dutch,pl Latin Polish,tr Latin Turkish,vi Latin Vietnamese,id Latin Indonesian,sv Latin Swedish,cs Latin Czech,` +
	`zh Han Chinese,ja Kana Japanese,ko Hangul Korean,ru Cyrillic Russian,uk Cyrillic Ukrainian,bg Cyrillic Bulgarian,` +
	`ar Arabic Arabic,fa Arabic Persian,he Hebrew Hebrew,el Greek Greek,th Thai Thai,hi Devanagari Hindi,bn Bengali Bengali,ta Tamil Tamil`

// lookUp finds a language by a tag such as pt-BR, or by its English name.
func lookUp(tag string) (language, string) {
	base, _, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(tag), "_", "-"), "-")
	for row := range strings.SplitSeq(knownLanguages, ",") {
		if f := strings.Fields(row); base == f[0] || strings.EqualFold(base, f[2]) {
			return language{f[0], script(f[1])}, f[2]
		}
	}
	return language{}, ""
}

func forcedTag(c config.Naming) string {
	if c.NameLanguage == config.Auto {
		return ""
	}
	return text.Cut(text.Line(c.NameLanguage), 35)
}

func languageName(tag string) string {
	switch known, name := lookUp(tag); {
	case name == "":
		return "the language with the tag " + tag
	case known.tag != tag:
		return name + " (" + tag + ")"
	default:
		return name
	}
}

func (l language) describe() string {
	if l.tag == "" {
		return "the user's language, in the " + string(l.script) + " script"
	}
	return languageName(l.tag)
}

var namesALanguage = pattern(`(?i)\b(?:english|chinese|japanese|korean|german|spanish|french|portuguese|italian|russian|language)\b|[中英日韩德法俄][文语]|語|deutsch|español|français|русск`)

// expectedLanguage is the one that a reply is held to. Where the user may want either of two, it is unknown.
func expectedLanguage(in Input, requests []string) language {
	if tag := forcedTag(in.Config); tag != "" {
		forced, _ := lookUp(tag)
		return forced
	}
	var sample []string
	for _, request := range append(last(requests[1:], 5), requests[0]) {
		sample = append(sample, readRequest(in.Config, request, firstRequestReach).prose...)
	}
	spoken := detect(strings.Join(sample, "\n"))
	if hint := excerpt(in.Config, in.Hint, 500); namesALanguage().MatchString(hint) || !slices.Contains([]script{"", spoken.script}, detect(hint).script) {
		return language{}
	}
	return spoken
}

// A run is a word, or in Chinese and Japanese a stretch, in one script.
type run struct {
	text   string
	script script
}

// runsOf leaves out identifiers, which belong to no language.
func runsOf(s string) (runs []run) {
	for _, word := range tokens(s) {
		if isIdentifier(strings.Trim(word, punctuation)) {
			continue
		}
		start, current := 0, script("")
		for i, r := range word + " " {
			if next := scriptOf(r); next != current && (r != '\'' || current != latin) {
				if current != "" {
					runs = append(runs, run{word[start:i], current})
				}
				start, current = i, next
			}
		}
	}
	return runs
}

var chineseGrammar = pattern(`[的了吗呢吧把请請帮幫我你给給这這么麼是在和不有]|一下|一个|一直|如何|总是|报错`)

// detect weighs grammar above nouns, since people borrow nouns: "帮我 fix the login bug"
// is not English, nor is "fix the 登录 page" Chinese. A close call is unknown.
func detect(s string) language {
	runs := runsOf(quotation().ReplaceAllString(s, " "))
	weights := map[script]int{}
	for _, r := range runs {
		switch r.script {
		case latin:
			weights[latin]++
			if isEnglishGrammar(r.text) {
				weights[latin] += 2
			}
		case han:
			grammar := len(chineseGrammar().FindAllString(r.text, -1))
			if grammar == 0 && categoryOfChinese(r.text) != unknown && r == runs[0] {
				grammar = 1
			}
			weights[han] += min((length(r.text)+1)/2, 2+4*grammar) + 3*grammar
		case kana:
			weights[kana]++
			if strings.ContainsAny(r.text, "をがのにはでてしす") {
				weights[kana] += 3
			}
		default:
			weights[r.script] += 3
		}
	}
	if weights[kana] >= 4 {
		weights[kana], weights[han] = weights[kana]+weights[han], 0
	}
	total, best := 0, script("")
	for name, weight := range weights {
		if total += weight; weight > weights[best] {
			best = name
		}
	}
	if weights[best]*5 < total*3 {
		return language{}
	}
	return language{tagOf(best, runs), best}
}

func tagOf(s script, runs []run) string {
	switch s {
	case han:
		return "zh"
	case kana:
		return "ja"
	case hangul:
		return "ko"
	}
	best, most, tied := "", 0, false
	for tag, count := range wordCounts(runs) {
		if known, _ := lookUp(tag); known.script != s {
			continue
		}
		if count > most {
			best, most, tied = tag, count, false
		} else if count == most {
			tied = true
		}
	}
	if tied || most == 1 && len(runs) > 4 {
		return ""
	}
	return best
}

// wordCounts counts the common words of each language among runs.
func wordCounts(runs []run) map[string]int {
	counts := map[string]int{}
	for _, r := range runs {
		if isEnglishGrammar(r.text) {
			counts["en"]++
		}
		for _, other := range otherLanguages() {
			if other.isCommon(r.text) || other.verbs[strings.ToLower(r.text)] != unknown {
				counts[other.tag]++
			}
		}
	}
	return counts
}

type fit int

const (
	fits        fit = iota
	doubtful        // the script is right, but the few words look like another language
	wrongScript     // beyond doubt
)

// fit allows a title the foreign words that it quotes from material.
func (l language) fit(t Title, material string) fit {
	if l.script == "" {
		return fits
	}
	own := func(r run) bool { return r.script == l.script || l.script == kana && r.script == han }
	for _, r := range runsOf(t.Topic + " " + t.Progress) {
		if !own(r) && r.script != latin && length(r.text) > 1 && !strings.Contains(material, r.text) {
			return wrongScript
		}
	}
	const notJapanese = "复录问题优测试设计发页错误实现们这为对应务库创删查" // simplified forms, among the commonest in titles
	if l.script == kana && strings.ContainsFunc(t.Topic, func(r rune) bool { return strings.ContainsRune(notJapanese, r) && !strings.ContainsRune(material, r) }) {
		return wrongScript
	}
	runs := runsOf(t.Topic)
	if !slices.ContainsFunc(runs, own) {
		// A topic of borrowed terms, such as "Redis cluster", is at home in any language.
		if slices.ContainsFunc(runs, func(r run) bool {
			return r.script != latin || !writtenIn(material, l.script) || isEnglishGrammar(r.text) || !strings.Contains(strings.ToLower(material), strings.ToLower(r.text))
		}) {
			return wrongScript
		}
		return fits
	}
	if l.script == latin && !slices.Contains([]script{"", latin}, detect(t.Topic).script) {
		return wrongScript
	}
	counts := wordCounts(runs)
	if l.tag == "" || l.script != latin || counts[l.tag] > 0 {
		return fits
	}
	for tag, count := range counts {
		if count >= 2 || tag == "en" {
			return doubtful
		}
	}
	return fits
}
