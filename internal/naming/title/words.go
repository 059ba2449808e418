package title

import (
	"slices"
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

// Classes of English words.
var (
	IsArticle = OneOf("a an the my our your some")
	// IsConnective is a preposition or a conjunction: a word at which a new phrase starts.
	IsConnective = OneOf(`about above across after against around as at before behind below between by during except for from in inside instead into
		like of on onto over per since than through to towards under until using via vs versus with within without
		and or but nor & + plus then so because if unless when whenever while where whether which who that how why what even though although once`)
	IsPronoun = OneOf(`i i'm im i've ive i'd i'll me we we're we've us you you're youre he she it it's its they they're them their this that's thats these those
		there there's theres here what's whats something anything everything nothing someone anyone one`)
	IsAuxiliary = OneOf(`is are was were am be been being do does did has have had can could will would shall should may might must not no
		isn't isnt aren't wasn't don't dont doesn't doesnt didn't didnt can't cant cannot won't wont shouldn't hasn't haven't`)
	// IsFiller is a word that a sentence means the same without.
	IsFiller = OneOf(`please pls plz just really actually basically simply kindly quickly maybe perhaps probably somehow currently apparently totally completely
		suddenly very quite fucking fuckin freaking damn goddamn stupid asap thanks thx lol haha bitte пожалуйста`)
	isModifier = OneOf("all any each every more less most only also too other another such both either new same whole entire little quick few bit good nice still now again")
	// isVague holds the words that name no task in particular: small talk, and the nouns and verbs that fit any task.
	isVague = OneOf(`bug bugs issue issues problem problems error errors thing things stuff code file files work works working worked task change changes way following
		today up out off look looks help idea ideas question questions rest lot wrong going happening mean sense better faster right correctly properly broken
		fix fixed add make get got go take try need want see check update explain tell know think keep start continue proceed carry ahead next done ready sort solve
		hi hello hey yo morning afternoon evening ok okay yes yeah yep yup nope sure fine great cool perfect thank sorry hmm hm oh well doing test testing ping
		hallo guten morgen tag abend danke weiter mach ja nein hola gracias sigue buenos buenas días tardes noches bom boa dia tarde noite buongiorno buonasera bonsoir bonjour salut merci olá oi obrigado ciao grazie
		привет здравствуйте добрый доброе день вечер утро спасибо продолжай да нет привіт дякую 안녕 안녕하세요 감사합니다 계속 고쳐 주세요`)
	// vagueUnspaced is the same for Chinese and Japanese, with the characters that are only grammar.
	vagueUnspaced = text.Pattern(`(?:你|您|大家|早上|[上中下]午|晚上)好|[早晚]安|谢谢|謝謝|继续|繼續|好的|明白|可以|问题|問題|修复|修復|解决|报错|错误|怎么|什么|如何|一下|看看|代码|麻烦|需要|还是|测试$|こんにちは|ありがとう|続けて|[的了吗嗎呢吧啊把请請帮幫我你给給这這那个個么是在和不有\p{Hiragana}]`)
)

// IsFunctionWord reports whether an English word only carries grammar.
func IsFunctionWord(word string) bool {
	return IsArticle(word) || IsConnective(word) || IsPronoun(word) || IsAuxiliary(word)
}

// IsEnglishGrammar reports whether a word shows that its sentence is English, as a noun would not.
func IsEnglishGrammar(word string) bool {
	return IsFunctionWord(word) || strings.EqualFold(word, "please") || englishVerbs()[strings.ToLower(word)] != Unknown
}

// Terms returns the words that say what a text is about, in lower case. In Chinese and Japanese they are pairs of characters.
func Terms(s string) (terms []string) {
	for _, token := range Tokens(strings.NewReplacer("’", "'", redact.Mark, " ").Replace(s)) {
		if !strings.ContainsFunc(token, IsUnspaced) {
			if w := Bare(token); strings.ContainsFunc(w, IsAlphanumeric) && !IsFunctionWord(w) && !IsFiller(w) && !isModifier(w) && !isVague(w) {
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

var takesParticle = OneOf("log logs logging logged sign signs signing signed opt check zoom turn turned")

// WithoutDangling drops the words and the punctuation that cannot end a title.
func WithoutDangling(words []string) []string {
	for n := len(words); n > 0; n-- {
		word := words[n-1]
		w := Bare(word)
		isName := word != "I" && word != strings.ToLower(word) && word == strings.ToUpper(word) // plan A, IT
		isParticle := n > 1 && takesParticle(words[n-2]) && (w == "in" || w == "on")
		dangles := IsFunctionWord(w) || IsFiller(w) || isModifier(w) || !strings.ContainsFunc(w, IsAlphanumeric) || strings.Contains(commonWords, " "+w+" ")
		switch {
		case strings.HasSuffix(word, "/..."):
			return words[:n]
		case !dangles || isName || isParticle:
			return append(slices.Clone(words[:n-1]), strings.TrimRight(word, ".,;:!?…，。；：！？、"))
		}
	}
	return nil
}
