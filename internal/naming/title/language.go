package title

import (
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

// WordsOf returns the words of s, or in Chinese and Japanese its stretches. It leaves out identifiers, which belong to no language.
func WordsOf(s string) (words []string) {
	for _, token := range Tokens(s) {
		if !IsIdentifier(strings.Trim(token, punctuation)) {
			words = append(words, strings.FieldsFunc(token, func(r rune) bool { return ScriptOf(r) == "" && r != '\'' })...)
		}
	}
	return words
}

var (
	unspacedGrammar = text.Pattern(`[的了吗呢吧把请請帮幫我你给給这這么麼是在和不有]|一[下个直]|如何|报错|^修[复復]|\p{Hiragana}+`)
	japanese        = text.Pattern(`^\p{Katakana}|\p{Hiragana}`)
)

// Detect tells the language of a text. It weighs grammar above nouns, since people borrow nouns: "帮我 fix the login bug"
// is not English, nor is "fix the 登录 page" Chinese. A close call is unknown.
func Detect(s string) Language {
	words := WordsOf(Quotation().ReplaceAllString(s, " "))
	isJapanese := slices.ContainsFunc(words, func(word string) bool { return japanese().MatchString(word) })
	weights, total, best := map[Script]int{}, 0, Script("")
	for _, word := range words {
		script, weight := ScriptOf([]rune(word)[0]), 3
		switch {
		case script == Latin && !IsEnglishGrammar(word):
			weight = 1
		case script == Han || script == Kana:
			grammar := len(unspacedGrammar().FindAllString(word, -1))
			weight = min((Length(word)+1)/2, 2+4*grammar) + 3*grammar
			if isJapanese {
				script = Kana
			}
		}
		weights[script] += weight
		if total += weight; weights[script] > weights[best] {
			best = script
		}
	}
	if weights[best]*5 < total*3 {
		return Language{}
	}
	return Language{tagOf(best, words), best}
}

// tagOf tells the languages of a script apart by their common words. One such word among many proves nothing.
func tagOf(s Script, words []string) (best string) {
	if tag := map[Script]string{Han: "zh", Kana: "ja", Hangul: "ko"}[s]; tag != "" {
		return tag
	}
	most := 0
	for tag := range strings.FieldsSeq(map[Script]string{Latin: "en de es fr pt it", Cyrillic: "uk ru"}[s]) {
		if count := CommonWords(tag, words); count > most {
			best, most = tag, count
		} else if count == most {
			best = ""
		}
	}
	if s == Latin && most == 1 && len(words) > 4 {
		return ""
	}
	return best
}

// CommonWords counts the words that show a language.
func CommonWords(tag string, words []string) (count int) {
	for _, word := range words {
		if shows := showsLanguage[tag]; shows != nil && shows(strings.ToLower(word)) {
			count++
		}
	}
	return count
}

var showsLanguage = map[string]func(word string) bool{
	"en": IsEnglishGrammar,
	"de": OneOf("der die das den dem des ein eine einen und ist nicht wird werden mit von für bei beim im auf zu ich du wie wenn bitte kannst"),
	"es": OneOf("el la los las un una de del en y es que se por para con al no me cómo dónde qué puedes"),
	"fr": OneOf("le la les un une de des du et est que qui pour dans avec sur pas ne je tu se quand peux"),
	"pt": OneOf("o os um uma de da do das dos em na no e é que se por para com não como você"),
	"it": OneOf("il lo la gli un una di del della dei e è che per con non nel puoi"),
	// Ukrainian has letters of its own. Russian has too, but a few words may show only its endings.
	"uk": func(word string) bool { return strings.ContainsAny(word, "іїєґ") },
	"ru": func(word string) bool { return russian().MatchString(word) && !strings.ContainsAny(word, "іїєґ") },
}

var russian = text.Pattern(`[ыэё]|(?:ая|ое|ие|ия|ию|ии|ую|[аие]ть|тся|^и|^что|^как)$`)
