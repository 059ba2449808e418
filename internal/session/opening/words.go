package opening

import (
	"strings"
	"sync"
	"unicode"

	"github.com/pi-valet/pi-valet/internal/base/redact"
	"github.com/pi-valet/pi-valet/internal/base/text"
)

// A weight is how much a word says.
type weight int

const (
	// keyWord is any word that is not listed.
	keyWord weight = iota
	// anyWork is a word for work that names no subject.
	anyWork
	// smallTalk is grammar, or a word of a greeting or an acknowledgement.
	smallTalk
	// lead starts a sentence without belonging to it, unless a key word follows: "ok button", "hello world".
	lead
	// interjection never belongs to the sentence that it starts.
	interjection
)

var weights = sync.OnceValue(func() map[string]weight {
	all := map[string]weight{}
	for class, list := range map[weight]string{
		anyWork: `fix bug error issue broken wrong work working look see check try do make test testing go back resume team project code stuff what what's whats how why where`,
		smallTalk: `a an the my your our some any this that these those it its it's i i'm im me we you u you're is are am was were be been does did have has got can could would will
			to of in on at for with about up or not here there one something anything more again still all
			good morning afternoon evening day night greetings welcome dear assistant gm everyone guys folks dude man mate buddy friend
			thank thanks thx cheers sorry yes yep no nope sure fine great cool nice right lol haha doing going awake ready today works asdf ping ls pwd
			k y wtf nevermind almost forgot idea ideas continue proceed ahead carry keep next help need quick small question thing problem task steps describe urgent
			guten morgen tag abend zusammen servus danke weiter mach ja nein buenas buenos días dias tardes noches gracias sigue qué tal cómo estás todos bom boa dia tarde noite obrigado tudo bem
			bonsoir merci ça va à tous buongiorno buonasera salve grazie goedemorgen dzień dobry dobrý den günaydın xin chào selamat pagi
			добрый доброе день вечер утро всем как дела спасибо слушай продолжай да нет дякую добрий 감사합니다 계속 سلام السلام عليكم`,
		lead: `hello ok okay alright so well and also now then but just actually wait yeah`,
		interjection: `hi hey heya ahoy salam hiya howdy yo sup oh ugh um hm hmm btw please pls plz kindly hallo moin bitte hola bonjour salut coucou olá oi ciao hoi hej hei
			cześć ahoj merhaba selam halo привет здравствуйте здравствуй пожалуйста привіт вітаю γεια 안녕 안녕하세요 مرحبا שלום नमस्ते namaste สวัสดี สวัสดีครับ สวัสดีค่ะ`,
	} {
		for word := range strings.FieldsSeq(list) {
			all[word] = class
		}
	}
	return all
})

var (
	// unspacedSmallTalk matches greetings and the like in Chinese and Japanese.
	unspacedSmallTalk = text.Pattern(`^(?:(?:你|您|大家|早上|[上中下]午|晚上)好|[早晚]安|哈[喽囉]|嗨|在[吗嗎]|[谢謝]{2}|继续|繼續|好的?|嗯|[测測][试試]|一下|[啊呀吧]|` +
		`こんにちは|こんばんは|おはよう|お疲れ(?:様|さま)|ありがとう|すみません|ございます|です|はい|続けて|テスト)+$`)
	clauseEnd = text.Pattern(`^.{0,60}?(?:[,.!?:;]+(?: |$)|[，。！？、：～] ?| [-–—]+ |$)`)
	// courtesy matches a polite sentence, or the polite start of a request.
	courtesy = atStart(
		`(?i)(?:sorry|apologies|thanks|thank you) (?:if|for|to|about) [^,.!?]*[,.!?]+ |(?:i )?hope (?:you're|you (?:are|had|slept)|all)\b[^,.!?]*(?:, \w+)?(?:[.!]+|$)|i(?:'m| am) new (?:here|to this)\b[^,.!?]*[.!] `,
		`(?:hi|hey|hello) (?:claude|pi|codex|team)\b\W*|(?:hi+|hey+|hel+o+|hm+)\W*$|(?:hi|hey) \pL+[,!] |wrong (?:window|session|chat)[,.!] |(?:(?:what|which) model are you|who are you|git status)\W*$`,
		`(?:how are you(?: doing| today)?|how'?s it going|what'?s up)(?:[?!.,]+|$)`,
		`(?:can|could|would) (?:you|u) |(?:i|we)(?: want| need| would like|'d like) (?:you |us )?to |let['’]?s |help me (?:to |with )?|kannst du |por favor,? `,
		`[请請][问問你帮幫]我?[，,]?|麻烦你?|[帮幫][我忙]|[¿¡]`)
	farewell = text.Pattern(`(?i)(?:[,.!?] (?:please|thanks|thank you|gracias|danke|merci)| (?:pls|thx)|[，。]?[谢謝]{2})[.!?。！]*$`)
)

func isUnspaced(r rune) bool {
	return r >= 0x2E80 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

func isSeparator(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) && r != '\'' && r != '’' || r == '\uFE0F'
}

func weightOf(word string) weight {
	if strings.ContainsFunc(word, isUnspaced) && unspacedSmallTalk().MatchString(word) {
		return smallTalk
	}
	return weights()[strings.ToLower(strings.ReplaceAll(word, "’", "'"))]
}

// enoughKeyWords can stand alone as a title.
const enoughKeyWords = 3

// keyWords counts the words that say what s is about, as far as enough. Two Chinese or Japanese characters count as one.
func keyWords(s string) (n int) {
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(s, redact.Mark, " "), isSeparator) {
		switch {
		case n >= enoughKeyWords:
			return n
		case weightOf(word) != keyWord:
		case strings.ContainsFunc(word, isUnspaced):
			n += max(1, len([]rune(word))/2)
		default:
			n++
		}
	}
	return n
}

// withoutPleasantries returns a line from where its point starts.
func withoutPleasantries(s string) string {
	for s != "" {
		first, rest, _ := strings.Cut(s, " ")
		second, _, _ := strings.Cut(rest, " ")
		class := weightOf(strings.TrimRight(first, closingMarks))
		if polite := courtesy().FindString(s); polite != "" && !strings.HasPrefix(s[len(polite):], "not ") {
			s = s[len(polite):]
		} else if clause := smallTalkClause(s); clause != "" {
			s = s[len(clause):]
		} else if class == interjection || class == lead && keyWords(second) == 0 {
			s = rest
		} else {
			break
		}
		s = strings.TrimLeft(s, " ")
	}
	return s
}

// smallTalkClause returns the first clause of s, if all of it is small talk.
func smallTalkClause(s string) string {
	clause := clauseEnd().FindString(s)
	for word := range strings.FieldsFuncSeq(clause, isSeparator) {
		if weightOf(word) < smallTalk {
			return ""
		}
	}
	return clause
}
