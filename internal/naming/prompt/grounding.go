package prompt

import (
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/naming/local"
	"github.com/pi-valet/pi-valet/internal/naming/title"
)

var (
	// isAboutNaming holds the words of a reply that is about this exchange. A session may have them by chance.
	isAboutNaming = title.OneOf(`title titles untitled name names topic session sessions conversation chat coding request requests reply response answer message text words user
		context content information info details provide provided access external unclear assist assistance policy guidelines instruction instructions safety scope capabilities summary none null unknown n/a true false
		标题 名称 会话 对话 请求 信息 内容 提供 未命 命名`)
	// isAlsoSoftware holds those of them that good titles often bring in.
	isAlsoSoftware = title.OneOf("session sessions user text 会话")
	// An order with one of these words is given to the user, or echoes one that was given to the model.
	isPersonal      = title.OneOf("me my us you your")
	isAboutTheTitle = title.OneOf("title titles words")
	// outcome matches the grammar of a report on a request, which a name for work lacks: a negation or a passive.
	outcome = text.Pattern(`(?i)\b(?:no|not|cannot|un\w+ble|i[mn]\w+(?:ble|cient|priate))\b|n't\b|^un\w+ed \w+$|\w\wed(?:$| (?:by|due|under|for|as|per|on)\b)`)
)

// isAboutSession reports whether t shares a key word with the session, or has a reason not to.
// A translation cannot share one, a greeting has none, and a brief request may have none worth keeping.
// A model that was asked for the user's words, and still names the work in its own, is believed.
func (j Job) isAboutSession(t title.Title) bool {
	terms := title.Terms(t.Topic)
	specific := slices.DeleteFunc(slices.Clone(terms), isAboutNaming)
	if len(specific) == 0 && len(terms) > 0 {
		// "Session names" is a good title only for a session about them.
		return !slices.ContainsFunc(terms, func(term string) bool { return !j.mentions(term) })
	}
	if len(terms) == 0 && !strings.ContainsFunc(t.Topic, func(r rune) bool { return r == ' ' || title.IsUnspaced(r) }) {
		return false // "Task" or "Problems"
	}
	if !j.hasTask || j.language.Script == "" || j.language != j.written || j.keyWordsAreForeign() {
		return true
	}
	if len(terms) == 0 {
		// "Fix the tests" has no key word, so its plain ones must do.
		return j.mentionsAny(slices.DeleteFunc(strings.Fields(strings.ToLower(t.Topic)), title.IsEnglishGrammar))
	}
	return j.mentionsAny(specific) || j.sharedCharacters(specific) >= 2 || j.namesWork(t) && (j.isBrief || j.askedKeyWords && (t.Type != "" || title.KindOfVerb(t.Topic) != title.Unknown))
}

// isBrief reports whether the user wrote so little that a good title may have none of their words, as with
// "Memory leak" for "it eats all my RAM". A title would keep an identifier, so that counts for several words.
// It would also keep the object of a plain order, such as "fix the login page".
func isBrief(prose string) bool {
	const mostWords, identifierWeight = 10, 4
	terms := slices.Compact(slices.Sorted(slices.Values(title.Terms(prose))))
	verb, _, _ := strings.Cut(prose, " ")
	if kind := title.KindOfVerb(verb); title.IsEnglishGrammar(verb) && kind != title.Unknown && kind != title.AnyChange && len(title.Terms(prose[len(verb):])) >= 2 {
		return false
	}
	weight := len(terms)
	for _, token := range title.Tokens(prose) {
		if token = strings.TrimRight(token, ".,:;!?"); title.IsIdentifier(token) && unicode.IsLetter(rune(token[0])) {
			weight += identifierWeight
		}
	}
	return weight <= mostWords
}

// namesWork reports whether t reads as a name for some work, and not as a word about the request for a title.
func (j Job) namesWork(t title.Title) bool {
	words := strings.Fields(t.Topic)
	if slices.ContainsFunc(words, isPersonal) {
		return false
	}
	if title.KindOfVerb(t.Topic) != title.Unknown {
		return !slices.ContainsFunc(words, isAboutTheTitle)
	}
	if outcome().MatchString(t.Topic) || slices.ContainsFunc(title.Terms(t.Topic), func(term string) bool { return isAboutNaming(term) && !isAlsoSoftware(term) }) {
		return false
	}
	switch {
	case t.Type != "":
		return true
	case j.language.Script == title.Latin && (j.language.Tag == "en" || j.language.Tag == ""):
		// Small talk and answers have a pronoun, or less than two words that name something.
		nouns := slices.DeleteFunc(title.Terms(t.Topic), func(term string) bool { return !strings.ContainsFunc(term, unicode.IsLetter) })
		return len(nouns) >= 2 && !slices.ContainsFunc(words, title.IsPronoun)
	}
	// The grammar of other languages is not checked, so a word must show the kind of work.
	return local.KindOf(t.Topic) != title.Unknown || slices.ContainsFunc(words, func(word string) bool { return title.KindOfType(word) != title.Unknown })
}

// keyWordsAreForeign reports a session such as "帮我 fix the login bug", whose key words are not in the title's language.
func (j Job) keyWordsAreForeign() bool {
	own, foreign := 0, 0
	for _, term := range title.Terms(j.sessionText()) {
		if title.WrittenIn(term, j.language.Script) {
			own++
		} else if !title.WrittenIn(term, title.Latin) && strings.ContainsFunc(term, unicode.IsLetter) {
			foreign++
		}
	}
	return own <= foreign
}

var framing = text.Pattern(`</?(?:user|assistant|summary|tools|current|project|hint)>|\[… (?:messages )?omitted …\]|\[redacted\]`)

// sessionText is what the model was shown, in lower case and without our own marks.
func (j Job) sessionText() string {
	return strings.ToLower(framing().ReplaceAllString(j.material, " "))
}

func (j Job) mentionsAny(terms []string) bool { return slices.ContainsFunc(terms, j.mentions) }

// mentions reports whether the session has a word in any form: inflected, abbreviated or in a compound.
func (j Job) mentions(term string) bool {
	session := j.sessionText()
	if strings.ContainsFunc(term, title.IsUnspaced) {
		return strings.Contains(session, term)
	}
	isBreak := func(r rune) bool { return !title.IsAlphanumeric(r) && !unicode.IsMark(r) || title.IsUnspaced(r) }
	words := strings.FieldsFunc(session, isBreak)
	for part := range strings.FieldsFuncSeq(term, isBreak) {
		n := title.Length(part)
		stem := string([]rune(part)[:min(n, max(4, min(5, n-2)))])
		if title.WrittenIn(part, title.Hangul) {
			stem = string([]rune(part)[:min(n, 2)])
		}
		if slices.ContainsFunc(words, func(word string) bool {
			isShortForm := len(word) >= 3 && strings.HasPrefix(part, word) || len(word) >= 4 && strings.Contains(part, word)
			return word == part || len(stem) >= 3 && strings.HasPrefix(word, stem) || n >= 5 && strings.Contains(word, stem) || isShortForm && !title.IsEnglishGrammar(word)
		}) {
			return true
		}
	}
	return false
}

// sharedCharacters counts single Chinese characters, since a rewording keeps them in other pairs.
func (j Job) sharedCharacters(terms []string) int {
	shared := slices.DeleteFunc([]rune(strings.Join(terms, "")), func(r rune) bool { return !title.IsHan(r) || !strings.ContainsRune(j.material, r) })
	slices.Sort(shared)
	return len(slices.Compact(shared))
}

// properName matches a capitalised word in mid-sentence.
var properName = text.Pattern(`[\p{Ll}\p{Han},] (\p{Lu}\p{Ll}{4,})\b`)

// respelledName returns a word of topic that "corrects" a name, and that name, as in Quorum for Quormo.
func (j Job) respelledName(topic string) (respelled, asWritten string) {
	// German capitalises every noun, and a translation changes spellings for good reason.
	if !slices.Contains([]string{"en", "zh"}, j.written.Tag) || j.language != j.written {
		return "", ""
	}
	for _, match := range properName().FindAllStringSubmatch(j.material, 50) {
		name := strings.ToLower(match[1])
		if strings.Contains(strings.ToLower(topic), name) {
			continue
		}
		for _, token := range title.Tokens(topic) {
			if terms := title.Terms(token); len(terms) == 1 && isRespelling(terms[0], name) && !strings.Contains(j.sessionText(), terms[0]) {
				return strings.TrimFunc(token, unicode.IsPunct), match[1]
			}
		}
	}
	return "", ""
}

func isRespelling(word, name string) bool {
	// Words that differ only in their endings are forms of one word.
	ending, sameStem := strings.CutPrefix(word, name[:len(name)-1])
	inflected := sameStem && strings.Trim(ending, name[len(name)-1:]+"sedgniyr'") == "" || strings.HasPrefix(name, strings.TrimRight(word, "sedgniy"))
	if len(word) < 5 || inflected {
		return false
	}
	distance := levenshtein.ComputeDistance(word, name)
	return distance <= 2 && word[:3] == name[:3] || distance == 1 && len(name) > 6
}
