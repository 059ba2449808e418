package title

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
)

// Script is a writing system.
type Script string

// The scripts that have rules of their own.
const (
	Latin    Script = "Latin"
	Han      Script = "Han"
	Kana     Script = "Kana" // Japanese, which uses Han too
	Hangul   Script = "Hangul"
	Cyrillic Script = "Cyrillic"
)

// ScriptOf is empty for anything but a letter.
func ScriptOf(r rune) Script {
	switch {
	case !unicode.IsLetter(r) && !unicode.IsMark(r):
		return ""
	case unicode.Is(unicode.Latin, r):
		return Latin
	case r == 'ー' || unicode.In(r, unicode.Hiragana, unicode.Katakana):
		return Kana
	}
	for _, name := range []Script{Han, Hangul, Cyrillic, "Arabic", "Hebrew", "Greek", "Thai", "Devanagari", "Bengali", "Tamil",
		"Armenian", "Ethiopic", "Georgian", "Gujarati", "Gurmukhi", "Kannada", "Khmer", "Lao", "Malayalam", "Myanmar", "Sinhala", "Telugu"} {
		if unicode.Is(unicode.Scripts[string(name)], r) {
			return name
		}
	}
	return ""
}

// A Language is known by its script, and by its tag where that can be told. The zero value is unknown.
type Language struct {
	Tag    string
	Script Script
}

// knownLanguages has rows of tag, script and English name.
const knownLanguages = `en Latin English,de Latin German,es Latin Spanish,fr Latin French,pt Latin Portuguese,it Latin Italian,` +
	`nl Latin Dutch,pl Latin Polish,tr Latin Turkish,vi Latin Vietnamese,id Latin Indonesian,sv Latin Swedish,cs Latin Czech,` +
	`zh Han Chinese,ja Kana Japanese,ko Hangul Korean,ru Cyrillic Russian,uk Cyrillic Ukrainian,bg Cyrillic Bulgarian,` +
	`ar Arabic Arabic,fa Arabic Persian,he Hebrew Hebrew,el Greek Greek,th Thai Thai,hi Devanagari Hindi,bn Bengali Bengali,ta Tamil Tamil`

// LookUp finds a language by a tag such as pt-BR, or by its English name.
func LookUp(tag string) (Language, string) {
	base, _, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(tag), "_", "-"), "-")
	for row := range strings.SplitSeq(knownLanguages, ",") {
		if f := strings.Fields(row); base == f[0] || strings.EqualFold(base, f[2]) {
			return Language{f[0], Script(f[1])}, f[2]
		}
	}
	return Language{}, ""
}

// ForcedTag is the language that the settings ask for, if any.
func ForcedTag(c config.Naming) string {
	if c.NameLanguage == config.Auto {
		return ""
	}
	return text.Cut(text.Line(c.NameLanguage), 35)
}

// A Run is a word, or in Chinese and Japanese a stretch, in one script.
type Run struct {
	Text   string
	Script Script
}

// RunsOf splits text into runs. It leaves out identifiers, which belong to no language.
func RunsOf(s string) (runs []Run) {
	for _, word := range Tokens(s) {
		if IsIdentifier(strings.Trim(word, punctuation)) {
			continue
		}
		start, current := 0, Script("")
		for i, r := range word + " " {
			if next := ScriptOf(r); next != current && (r != '\'' || current != Latin) {
				if current != "" {
					runs = append(runs, Run{word[start:i], current})
				}
				start, current = i, next
			}
		}
	}
	return runs
}

var chineseGrammar = text.Pattern(`[的了吗呢吧把请請帮幫我你给給这這么麼是在和不有]|一下|一个|一直|如何|总是|报错`)

// Detect tells the language of a text. It weighs grammar above nouns, since people borrow nouns: "帮我 fix the login bug"
// is not English, nor is "fix the 登录 page" Chinese. A close call is unknown.
func Detect(s string) Language {
	runs := RunsOf(Quotation().ReplaceAllString(s, " "))
	weights := map[Script]int{}
	for _, r := range runs {
		switch r.Script {
		case Latin:
			weights[Latin]++
			if IsEnglishGrammar(r.Text) {
				weights[Latin] += 2
			}
		case Han:
			grammar := len(chineseGrammar().FindAllString(r.Text, -1))
			if grammar == 0 && r == runs[0] && KindOfVerb(r.Text) != Unknown {
				grammar = 1
			}
			weights[Han] += min((Length(r.Text)+1)/2, 2+4*grammar) + 3*grammar
		case Kana:
			weights[Kana]++
			if strings.ContainsAny(r.Text, "をがのにはでてしす") {
				weights[Kana] += 3
			}
		default:
			weights[r.Script] += 3
		}
	}
	if weights[Kana] >= 4 {
		weights[Kana], weights[Han] = weights[Kana]+weights[Han], 0
	}
	total, best := 0, Script("")
	for name, weight := range weights {
		if total += weight; weight > weights[best] {
			best = name
		}
	}
	if weights[best]*5 < total*3 {
		return Language{}
	}
	return Language{tagOf(best, runs), best}
}

func tagOf(s Script, runs []Run) string {
	switch s {
	case Han:
		return "zh"
	case Kana:
		return "ja"
	case Hangul:
		return "ko"
	case Cyrillic:
		return cyrillicTag(runs)
	default:
	}
	best, most, tied := "", 0, false
	for tag, count := range WordCounts(runs) {
		if known, _ := LookUp(tag); known.Script != s {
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

// WordCounts counts the common words of each language among runs.
func WordCounts(runs []Run) map[string]int {
	counts := map[string]int{}
	for _, r := range runs {
		if IsEnglishGrammar(r.Text) {
			counts["en"]++
		}
		for line := range strings.Lines(commonWords) {
			if strings.Contains(line[2:], " "+strings.ToLower(r.Text)+" ") {
				counts[line[:2]]++
			}
		}
	}
	return counts
}

// commonWords has a line for each language. Every word has a space on both sides.
const commonWords = "de der die das den dem des ein eine einen und ist nicht wird werden mit von für bei beim im auf zu ich du wie wenn bitte kannst \n" +
	"es el la los las un una de del en y es que se por para con al no me cómo dónde qué puedes \n" +
	"fr le la les un une de des du et est que qui pour dans avec sur pas ne je tu se quand peux \n" +
	"pt o os um uma de da do das dos em na no e é que se por para com não como você \n" +
	"it il lo la gli un una di del della dei e è che per con non nel puoi \n"

// Ukrainian has letters of its own. Russian has too, but a few words may show only its endings.
var (
	ukrainian = text.Pattern(`[іїєґ]`)
	russian   = text.Pattern(`[ыэё]|(?:ая|ое|ие|ия|ию|ии|ую|[аие]ть|тся|^и|^что|^как)$`)
)

func cyrillicTag(runs []Run) string {
	for _, mark := range []struct {
		tag   string
		shows *regexp.Regexp
	}{{"uk", ukrainian()}, {"ru", russian()}} {
		if slices.ContainsFunc(runs, func(r Run) bool { return mark.shows.MatchString(strings.ToLower(r.Text)) }) {
			return mark.tag
		}
	}
	return ""
}
