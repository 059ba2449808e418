package title

import (
	"slices"
	"strings"
)

var (
	reporter = pattern(`(?i)^(?:(?:i|we)(?:'m|'re|'ve| am| are| keep| have)?(?: still| always| been)? (?:get|getting|got|see|seeing|have|having|hit|hitting|ran into|running into)|getting|seeing|something(?:'s| is| seems) (?:off|wrong|broken|weird) (?:with|in)|` +
		`there(?:'s| is| are| seems to be)|(?:users|customers|people) (?:are )?(?:report|reporting|complain|complaining|say|get|getting|see|seeing)(?: that)?|(?:an? |the )?(?:\w+ )?(?:bug|issue|problem) (?:where|that|in which)) `)
	inability      = pattern(`(?i)^(?:(?:i|we)(?:'m| am| are)? )?(?:can'?t|cannot|can not|unable to|couldn't) `)
	usersInability = pattern(`(?i)^(?:(?:our|some) )?(?:users|customers|people)( (?:on|in|using|with) \S+(?: \d\S*)?) (?:can'?t|cannot|are unable to) (.+)`)
	portion        = pattern(`(?i)^(?:(?:half|all|most|some|several|many) of|all) `)
	worksElsewhere = pattern(` (?:pass|passes|works?)(?: \S+){1,3} but `)
	ownAction      = pattern(`(?i)\b(when|whenever|after|while|before|if|every time) (?:i|we|you)(?: try to)? ([a-z]+)\b`)
)

// faultPhrase turns the report of a fault into a noun phrase that can follow
// "Fix": "the menu doesn't close" becomes "the menu not closing".
func faultPhrase(words []string) []string {
	s := strings.Join(words, " ")
	s = reporter().ReplaceAllString(reporter().ReplaceAllString(s, ""), "")
	s = worksElsewhere().ReplaceAllString(portion().ReplaceAllString(s, ""), " ")
	s = usersInability().ReplaceAllString(s, "failure to $2$1")
	words = strings.Fields(inability().ReplaceAllString(s, "failure to "))
	for i := 1; i < len(words); i++ {
		subject, w, rest := words[:i], bare(words[i]), words[i+1:]
		if len(rest) > 0 && (isAuxiliary(w) && rest[0] == "not" || w == "no" && rest[0] == "longer") {
			w, rest = strings.TrimSuffix(strings.TrimSuffix(w, "n"), "no")+"n't", rest[1:]
		}
		rest = slices.DeleteFunc(slices.Clone(rest), isFiller)
		switch {
		case isJoiner(w) && w != "and", strings.ContainsAny(words[0]+words[i], `"“`):
			return words
		case len(rest) > 0 && (w == "can't" || w == "cant" || w == "cannot"):
			return slices.Concat(subject, []string{"unable", "to"}, rest)
		case len(rest) > 0 && (negation().MatchString(w) || w == "n't" || w == "willn't" || w == "never" || w == "stopped"):
			if len(rest) > 2 && rest[0] == "seem" {
				rest = rest[2:]
			}
			if first := rest[0]; !strings.HasPrefix(w, "is") && !strings.HasPrefix(w, "are") && !strings.HasPrefix(w, "was") && !strings.HasSuffix(first, "ing") && !strings.HasSuffix(first, "ed") {
				if (w == "never" || w == "n't") && !isFinite(first) && !strings.HasSuffix(first, "ss") {
					first = strings.TrimSuffix(first, "s")
				}
				rest[0] = gerund(withoutEndPunctuation(first))
			}
			return slices.Concat(subject, []string{"not"}, rest)
		case w == "does" && len(rest) > 0:
			return slices.Concat(subject, []string{"doing"}, rest)
		case isCopula(w) && len(rest) > 0:
			return withoutCopula(subject, rest)
		case isFinite(w) && len(rest) > 0 && isAuxiliary(rest[0]): // a noun, as in "the logs are empty"
		case isNeverNoun(w) && strings.HasSuffix(words[i-1], "s"), isFinite(w) && !isArticle(words[i-1]) && !isPreposition(words[i-1]):
			return slices.Concat(subject, []string{gerund(w)}, rest)
		}
	}
	return words
}

// isNeverNoun holds plural verbs that cannot be mistaken for part of their subject.
var isNeverNoun = oneOf("go get appear disappear arrive expire vanish")

var isFaultAdjective = oneOf("broken wrong incorrect missing flaky blank empty stuck misaligned garbled corrupted failing red")

func withoutCopula(subject, rest []string) []string {
	for len(rest) > 1 && isCopula(rest[0]) {
		rest = rest[1:]
	}
	if isFaultAdjective(bare(rest[0])) && !isPronoun(bare(subject[0])) && (len(rest) == 1 || isFunctionWord(rest[1]) && !isArticle(rest[1])) {
		if isArticle(subject[0]) {
			subject = subject[1:]
		} else if plainWord().MatchString(strings.ToLower(subject[0])) && !isIdentifier(subject[0]) {
			subject = slices.Concat([]string{strings.ToLower(subject[0])}, subject[1:])
		}
		return slices.Concat([]string{bare(rest[0])}, subject, rest[1:])
	}
	return slices.Concat(subject, rest)
}

var (
	opensReason = oneOf("so because since which cause otherwise")
	opensDetail = oneOf("that who where when whenever while if unless even though although once and or but")
	afterword   = pattern(`(?i) (?:for (?:me|us)|in full|it seems|accordingly|everywhere|if (?:possible|you can)|as well|real quick|right now|at all|any ?more|from scratch|step by step|` +
		`(?:in|of|for) (?:this|the|our|my) (?:repo|repository|project|codebase))(?:\b|$)`)
)

// englishPhrase drops what matters least until the words fit: reasons, articles, then whole phrases from the end.
func englishPhrase(verb, object string, limit size) string {
	object = ownAction().ReplaceAllStringFunc(object, func(s string) string {
		match := ownAction().FindStringSubmatch(s)
		if isAuxiliary(match[2]) || strings.HasSuffix(match[2], "ed") {
			return s
		}
		if strings.EqualFold(match[1], "after") || strings.EqualFold(match[1], "before") {
			return match[1] + " " + gerund(match[2])
		}
		return "when " + gerund(match[2])
	})
	words := slices.DeleteFunc(strings.Fields(afterword().ReplaceAllString(object, "")), func(w string) bool { return isFiller(bare(w)) })
	if i := slices.IndexFunc(words, opensReason); i > 0 && substance(words[:i]) > 0 && (words[i] != "so" || len(words) > i+2) {
		words = words[:i]
	}
	for len(words) > 1 && (isArticle(words[0]) || words[0] == "this" || words[0] == "these") {
		words = words[1:]
	}
	room := max(1, limit.words-len(strings.Fields(verb)))
	words = withoutDangling(words)
	if len(words) > room-1 {
		words = slices.DeleteFunc(words, func(w string) bool { return isArticle(w) && w == strings.ToLower(w) })
	}
	if len(words) > room {
		words = withoutRelative(slices.DeleteFunc(words, func(w string) bool { return isDispensable(w) && w == strings.ToLower(w) }))
	}
	if i := slices.IndexFunc(words, isCopula); len(words) > room && i > 0 && i+1 < len(words) && strings.HasSuffix(words[i+1], "ing") && !isJoiner(words[0]) {
		words = slices.Delete(words, i, i+1)
	}
	// A comparison needs both of its sides.
	if len(words) > room && verb != "Compare" {
		if i := slices.IndexFunc(words[:room+1], opensDetail); i > 0 && (i >= 4 || isAlternative(words[i]) && substance(words[:i]) >= 2) && !strings.HasSuffix(words[max(0, i-2)], ",") {
			// "For people" says nothing without its "who".
			if words[i] == "who" && isPreposition(words[i-2]) {
				i -= 2
			}
			words = words[:i]
		}
	}
	if i := slices.Index(words, "for"); len(words) == room+1 && i > 0 && i+2 < len(words) && strings.HasSuffix(words[i+1], "ing") {
		words = slices.Delete(words, i, i+1)
	}
	cut := cutPhrase(words, room)
	if substance(cut) == 0 && substance(words) > 0 {
		cut = cutPhrase(slices.DeleteFunc(words, isFunctionWord), room)
	}
	return strings.TrimSpace(verb + " " + strings.Join(cut, " "))
}

var (
	isDispensable = oneOf("simple basic small little quick new whole entire all proper nice existing current sometimes randomly always properly correctly their its")
	isAlternative = oneOf("and or but")
)

// withoutRelative saves a word: "script that renames" becomes "script renaming".
func withoutRelative(words []string) []string {
	if i := slices.Index(words, "that"); i > 0 && i+2 < len(words) {
		if base, ok := strings.CutSuffix(words[i+1], "s"); ok && (isPlainVerb(base) || isFinite(words[i+1])) {
			return slices.Concat(words[:i], []string{gerund(base)}, words[i+2:])
		}
	}
	return words
}

// isClauseWord shows that a run of words is more than a noun and its modifiers.
func isClauseWord(word string) bool {
	return isJoiner(word) || isPlainVerb(word) || strings.HasSuffix(word, "ing") || symptom().MatchString(word)
}

func cutPhrase(words []string, room int) []string {
	if len(words) <= room {
		return words
	}
	cut := cutAtBoundary(words, room, func(w string) bool {
		return isPreposition(w) && w != "of" || isJoiner(w) || w == "based" || w == "you" || w == "i" || w == "we"
	})
	// What follows a comma stays whole or not at all.
	if comma := slices.IndexFunc(cut, func(w string) bool { return strings.HasSuffix(w, ",") }); comma >= 2 && comma < len(cut)-1 && !strings.HasSuffix(cut[len(cut)-1], ",") && !isAlternative(words[len(cut)]) {
		cut = cut[:comma+1]
	}
	// What cannot be done matters more than who cannot do it.
	if unable := slices.Index(words, "unable"); unable > 0 && len(cut) < unable+3 && unable+3 < len(words) {
		return cutPhrase(slices.Concat([]string{"failure"}, words[unable+1:]), room)
	}
	// A "from" makes sense only with its "to", and that is the half that matters.
	if from, to := slices.Index(words, "from"), slices.Index(words, "to"); from >= 0 && to > from && to >= len(cut) && !slices.ContainsFunc(words[from:to], isAuxiliary) {
		return cutPhrase(withoutDangling(slices.Concat(words[:from], words[to:])), room)
	}
	// A cut inside a phrase leaves a modifier with no noun; the phrase goes whole if anything is left.
	if next := bare(words[len(cut)]); !isFunctionWord(next) && !strings.HasSuffix(cut[len(cut)-1], ",") {
		if end := len(headOf(words)); end > room && !slices.ContainsFunc(words[:end], isClauseWord) {
			return withoutDangling(words[end-room : end])
		}
		for n := len(cut) - 1; n > 0; n-- {
			if isFunctionWord(cut[n]) && cut[n] != "not" && cut[n-1] != "out" && substance(cut[:n]) >= 2 {
				return withoutDangling(cut[:n])
			}
		}
	}
	return withoutDangling(cut)
}
