package prompt

import (
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/naming/title"
)

var (
	// isAboutNaming holds the words of a reply that is about this exchange. A session may have them by chance.
	isAboutNaming = title.OneOf(`title titles untitled name names topic session conversation chat request reply response answer message words user
		context content information info details provide provided access external unclear assist policy guidelines instructions safety summary
		标题 名称 会话 对话 请求 信息 内容 提供 未命 命名`)
	isAlsoSoftware = title.OneOf("session user 会话")
	address        = text.Pattern(`(?i)\b(?:me|you|your|it|this)\b`)
	// outcome matches the grammar of a report or a remark, which a name for work lacks: a negation, a passive, a comma or a figure.
	outcome = text.Pattern(`(?i)\b(?:no|not|cannot|un\w+ble)\b|, |\d \w+$|n't\b|^un\w+ed \w+$|\w\wed(?:$| (?:by|due|under|for|as)\b)`)
)

// isAboutSession reports whether t shares a key word with the session, or has a reason not to.
// A translation cannot share one, a greeting has none, and a brief request may have none worth keeping.
// A model that was asked for the user's words, and still names the work in its own, is believed.
func (j Job) isAboutSession(t title.Title) bool {
	terms := title.Terms(t.Topic)
	specific := slices.DeleteFunc(slices.Clone(terms), isAboutNaming)
	switch {
	case len(terms) == 0:
		// "Fix the tests" has no key word, so its plain ones must do.
		return !j.hasTask || strings.ContainsFunc(t.Topic, title.IsUnspaced) || strings.Contains(t.Topic, " ") && j.mentionsAny(slices.DeleteFunc(strings.Fields(strings.ToLower(t.Topic)), title.IsEnglishGrammar))
	case len(specific) == 0:
		// "Session names" is a good title only for a session about them.
		return !slices.ContainsFunc(terms, func(term string) bool { return !j.mentions(term) })
	case !j.hasTask || j.translates || j.mentionsAny(specific):
		return true
	}
	isWork := t.Type != "" || title.KindOfVerb(t.Topic) != title.Unknown
	return j.namesWork(t) && (j.isBrief || j.askedKeyWords && isWork)
}

// namesWork reports whether t reads as a name for some work, and not as a word about the request for a title.
func (j Job) namesWork(t title.Title) bool {
	terms := title.Terms(t.Topic)
	switch {
	case title.KindOfVerb(t.Topic) != title.Unknown:
		return !address().MatchString(t.Topic)
	case outcome().MatchString(t.Topic), slices.ContainsFunc(terms, func(term string) bool { return isAboutNaming(term) && !isAlsoSoftware(term) }):
		return false
	case t.Type != "":
		return true
	case j.written.Script == title.Latin && (j.written.Tag == "en" || j.written.Tag == ""):
		return len(terms) >= 2 && !address().MatchString(t.Topic)
	}
	// The grammar of other languages is not checked, so a word must show the kind of work.
	return slices.ContainsFunc(terms, func(term string) bool { return title.KindOfType(term) != title.Unknown })
}

// isBrief reports whether the user wrote so little that a good title may have none of their words, as with "Memory leak"
// for "it eats all my RAM".
// A title would keep an identifier, and the object of a plain order, such as "fix the login page".
func isBrief(prose string) bool {
	const mostWords, identifierWeight = 10, 4
	terms := title.Terms(prose)
	verb, object, _ := strings.Cut(prose, " ")
	kind := title.KindOfVerb(verb)
	isPlainOrder := title.IsEnglishGrammar(verb) && kind != title.Unknown && kind != title.AnyChange && len(title.Terms(object)) >= 2
	identifiers := slices.DeleteFunc(title.Tokens(prose), func(token string) bool {
		return !title.IsIdentifier(strings.TrimRight(token, ".,:;!?")) || !unicode.IsLetter(rune(token[0]))
	})
	return len(terms)+identifierWeight*len(identifiers) <= mostWords && !isPlainOrder
}

func (j Job) mentionsAny(terms []string) bool { return slices.ContainsFunc(terms, j.mentions) }

// mentions reports whether the session has a word in any form: inflected, abbreviated or in a compound.
func (j Job) mentions(term string) bool {
	if strings.ContainsFunc(term, title.IsUnspaced) {
		return strings.Contains(j.sessionText, term)
	}
	isBreak := func(r rune) bool { return !title.IsAlphanumeric(r) && !unicode.IsMark(r) || title.IsUnspaced(r) }
	for part := range strings.FieldsFuncSeq(term, isBreak) {
		stem := text.Cut(part, max(4, min(5, title.Length(part)-2)))
		if title.WrittenIn(part, title.Hangul) {
			stem = text.Cut(part, 2)
		}
		for word := range strings.FieldsFuncSeq(j.sessionText, isBreak) {
			if word == part || len(stem) >= 4 && strings.Contains(word, stem) || len(word) >= 3 && strings.HasPrefix(part, word) && !title.IsFunctionWord(word) {
				return true
			}
		}
	}
	return false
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
		for _, token := range title.Tokens(topic) {
			if word := title.Bare(token); isRespelling(word, name) && !strings.Contains(j.sessionText, word) && !strings.Contains(strings.ToLower(topic), name) {
				return strings.TrimFunc(token, unicode.IsPunct), match[1]
			}
		}
	}
	return "", ""
}

func isRespelling(word, name string) bool {
	// Words that differ only in their endings are forms of one word.
	const endings = "sedgniy'"
	if len(word) < 5 || strings.HasPrefix(name, strings.TrimRight(word, endings)) {
		return false
	}
	distance := levenshtein.ComputeDistance(word, name)
	return distance <= 2 && word[:3] == name[:3] || distance == 1 && len(name) > 6
}
