package title

import (
	"strings"
	"sync"
	"unicode"

	"github.com/pi-valet/pi-valet/internal/base/redact"
	"github.com/pi-valet/pi-valet/internal/base/text"
)

const punctuation = `.,;:!?"'()[]“”‘’«»¿¡…*，。；：！？、（）「」`

// Quotation matches quoted words, which are not the writer's own.
var Quotation = text.Pattern(`"[^"]*"|“[^”]*”|「[^」]*」|(?:^| )'[^']*'(?: |$)`)

// OneOf tests a word, in any case, against a list separated by white space. The list is read on first use.
func OneOf(list string) func(word string) bool {
	set := sync.OnceValue(func() map[string]bool {
		set := map[string]bool{}
		for word := range strings.FieldsSeq(list) {
			set[word] = true
		}
		return set
	})
	return func(word string) bool { return set()[strings.ToLower(word)] }
}

// IsUnspaced reports whether r is Chinese or Japanese, which put no spaces between words.
func IsUnspaced(r rune) bool { return r >= 0x2E80 && (IsHan(r) || ScriptOf(r) == Kana) }

// Tokens splits at white space, and where Chinese, Japanese or Korean meets other text.
func Tokens(s string) (words []string) {
	for field := range strings.FieldsSeq(s) {
		start, wide := 0, false
		for i, r := range field {
			if next := r >= 0x2E80; next != wide {
				if i > start {
					words = append(words, field[start:i])
				}
				start, wide = i, next
			}
		}
		words = append(words, field[start:])
	}
	return words
}

// IsIdentifier recognises code by its spelling: a path, a flag, snake or camel case, an acronym.
func IsIdentifier(word string) bool {
	if word == "" || word[0] >= unicode.MaxASCII {
		return false
	}
	return word[0] == '-' || strings.ContainsAny(word, `_/\.:@#=<>(0123456789`) || strings.ContainsFunc(word[1:], unicode.IsUpper)
}

// Bare is a word in lower case, without the punctuation around it.
func Bare(word string) string { return strings.ToLower(strings.Trim(word, punctuation)) }

// IsFunctionWord reports whether an English word only carries grammar.
var IsFunctionWord = OneOf(`a an the my our your some about above across after against around as at before behind below between by during except for from in inside
	instead into like of on onto over per since than through to towards under until using via vs versus with within without
	and or but nor & + plus then so because if unless when whenever while where whether which who that how why what even though although once
	i i'm im i've i'd i'll me we we're we've us you you're he she it it's its they they're them their this that's these those there there's here what's
	something anything everything nothing someone anyone one is are was were am be been being do does did has have had can could will would shall should
	may might must not no isn't aren't wasn't don't dont doesn't didn't can't cant cannot won't shouldn't hasn't haven't`)

var (
	// isVague holds the words that name no task in particular: small talk, and the words that fit any task.
	isVague = OneOf(`please just really very all any each every more also too other another new same still now again up out off hi hello hey ok okay yes sure good thank thanks
		bug bugs issue issues problem problems error errors thing things stuff code file files work works working task change changes look looks help question wrong broken
		fix fixed add make get go take try need want see check update explain tell know think keep start continue next done test testing`)
	// vagueUnspaced is the same for Chinese and Japanese, with the characters that are only grammar.
	vagueUnspaced = text.Pattern(`[你您]好|继续|繼續|可以|问题|問題|修复|修復|解决|报错|错误|怎么|什么|如何|一下|看看|代码|需要|[的了吗嗎呢吧啊把请請帮幫我你给給这這那个個么是在和不有\p{Hiragana}]`)
)

// IsEnglishGrammar reports whether a word shows that its sentence is English, as a noun would not.
func IsEnglishGrammar(word string) bool {
	return IsFunctionWord(word) || strings.EqualFold(word, "please") || englishVerbs()[strings.ToLower(word)] != Unknown
}

// Terms returns the words that say what a text is about, in lower case. In Chinese and Japanese they are pairs of characters.
func Terms(s string) (terms []string) {
	for _, token := range Tokens(strings.NewReplacer("’", "'", redact.Mark, " ").Replace(s)) {
		if !strings.ContainsFunc(token, IsUnspaced) {
			if w := Bare(token); strings.ContainsFunc(w, IsAlphanumeric) && !IsFunctionWord(w) && !isVague(w) {
				terms = append(terms, w)
			}
			continue
		}
		for stretch := range strings.FieldsFuncSeq(vagueUnspaced().ReplaceAllString(token, " "), func(r rune) bool { return !IsAlphanumeric(r) }) {
			for runes := []rune(stretch); len(runes) > 1; runes = runes[1:] {
				terms = append(terms, string(runes[:2]))
			}
		}
	}
	return terms
}
