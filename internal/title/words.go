package title

import (
	"slices"
	"strings"
	"unicode"
)

const punctuation = `.,;:!?"'()[]“”‘’«»¿¡…*，。；：！？、（）「」`

// tokens splits at white space, and where Chinese or Japanese meets other text.
func tokens(s string) (words []string) {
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

// isIdentifier recognises code by its spelling: a path, a flag, snake or camel case, an acronym.
func isIdentifier(word string) bool {
	if word == "" || word[0] >= unicode.MaxASCII {
		return false
	}
	return word[0] == '-' || strings.ContainsAny(word, `_/\.:@#=<>(0123456789`) || strings.ContainsFunc(word[1:], unicode.IsUpper)
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII })
}

func bare(word string) string { return strings.ToLower(strings.Trim(word, punctuation)) }

var (
	isArticle     = oneOf("a an the my our your some")
	isPreposition = oneOf(`about above across after against around as at before behind below between by during except for from in inside instead into
		like of on onto over per since than through to towards under until using via vs vs. versus with within without`)
	isJoiner  = oneOf("and or but nor & + plus then so because if unless when whenever while where whether which who that how why what even though although once")
	isPronoun = oneOf(`i i'm i've i'd i'll me we we're we've us you you're he she it it's its they they're them their this that that's these those there there's here
		something anything everything nothing someone anyone one`)
	isAuxiliary = oneOf(`is are was were am be been being do does did has have had can could will would shall should may might must not no
		isn't aren't wasn't don't doesn't didn't can't cannot won't shouldn't hasn't haven't`)
	isFiller = oneOf(`please pls plz just really actually basically simply kindly quickly maybe perhaps probably somehow currently apparently totally completely
		suddenly very quite pretty still fucking fuckin freaking damn goddamn stupid shit asap thanks thx lol`)
	isModifier = oneOf("all any each every more less most only also too other another such both either new same whole entire simple basic small little quick few bit proper good nice")
	// isGeneric holds the nouns that name no task in particular.
	isGeneric = oneOf(`bug bugs issue issues problem problems error errors thing things stuff code file files work task change changes way following again now today
		up out off over look help idea ideas question questions mess rest lot wrong going happening mean means sense better faster right correctly properly ok`)
)

func isFunctionWord(word string) bool {
	return isArticle(word) || isPreposition(word) || isJoiner(word) || isPronoun(word) || isAuxiliary(word)
}

func isEnglishGrammar(word string) bool {
	return isFunctionWord(word) || strings.EqualFold(word, "please") || englishVerbs()[strings.ToLower(word)].kind != unknown
}

// substance counts the words that say what a task is about.
func substance(words []string) (n int) {
	for _, word := range words {
		switch w := bare(word); {
		case !strings.ContainsFunc(w, isAlphanumeric), isFunctionWord(w), isFiller(w), isModifier(w), isGeneric(w):
		case isIdentifier(strings.Trim(word, punctuation)):
			n += 2
		default:
			n++
		}
	}
	return n
}

// withoutDangling drops the words that cannot end a title.
func withoutDangling(words []string) []string {
	return trimEnd(words, func(w string) bool {
		return isFunctionWord(w) && w != "it" || isFiller(w) || isModifier(w) || w == "now" || w == "again" || w == "called" || w == "named" || w == "based"
	})
}

var takesParticle = oneOf("log logs logging logged sign signs signing signed opt check zoom turn turned")

func trimEnd(words []string, dangles func(string) bool) []string {
	for n := len(words); n > 0; n-- {
		word := words[n-1]
		isName := word != strings.ToLower(word) && (len(word) == 1 && word != "I" || word == strings.ToUpper(word) && word != "I") // plan A, IT
		if (strings.ContainsFunc(word, isAlphanumeric) || word == "./...") && (!dangles(bare(word)) || isName || n > 1 && takesParticle(words[n-2]) && (word == "in" || word == "on")) {
			return append(slices.Clone(words[:n-1]), withoutEndPunctuation(word))
		}
	}
	return nil
}

func withoutEndPunctuation(word string) string {
	if strings.HasSuffix(word, "/...") {
		return word
	}
	return strings.TrimRight(word, ".,;:!?…")
}

// cutAtBoundary shortens words to limit, before the last word at which a phrase starts, if that leaves enough.
func cutAtBoundary(words []string, limit int, startsPhrase func(string) bool) []string {
	if len(words) <= limit {
		return words
	}
	for n := limit; n > 1; n-- {
		if (startsPhrase(bare(words[n])) || strings.HasSuffix(words[n-1], ",")) && substance(words[:n]) >= 2 {
			return words[:n]
		}
	}
	return words[:limit]
}

var plainWord = pattern(`^\p{Ll}+(?:['’]\p{Ll}+)?,?$`)

// capitalized leaves alone whatever may be spelled as code or a command.
func capitalized(s string) string {
	first, _, _ := strings.Cut(s, " ")
	if !plainWord().MatchString(first) || isCommand(first) {
		return s
	}
	runes := []rune(s)
	return string(unicode.ToUpper(runes[0])) + string(runes[1:])
}

var isCommand = oneOf("npm npx pnpm yarn pip git curl kubectl grep sed awk ssh gcc tsc pytest cargo nginx systemd eslint webpack ffmpeg tmux zsh rsync jq")

// balanced drops a quotation mark or bracket whose partner was cut off.
func balanced(s string) string {
	if strings.Count(s, `"`)%2 == 1 {
		s = strings.ReplaceAll(s, `"`, "")
	}
	if strings.Count(" "+s, " '") != strings.Count(s+" ", "' ") {
		s = strings.TrimSpace(strings.NewReplacer(" '", " ", "' ", " ").Replace(" " + s + " "))
	}
	for _, pair := range []string{"()", "（）", "“”", "「」", "[]"} {
		opener, closer := string([]rune(pair)[0]), string([]rune(pair)[1])
		if strings.Count(s, opener) != strings.Count(s, closer) {
			s = strings.NewReplacer(opener, "", closer, "").Replace(s)
		}
	}
	return s
}
