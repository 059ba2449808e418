package title

import (
	"slices"
	"strings"
)

var (
	howTo = pattern(`(?i)^(?:what would it take to|(?:think about )?how (?:(?:do|can|should|would|could) (?:i|we|you|one)|to)(?: best| properly)?|what(?:'s| is) the (?:\w+ ){1,2}way (?:to|of)|best way to) (.+)`)
	// A clause that follows "explain" has no inversion.
	howItWorks = pattern(`(?i)^(how|when|where) (?:(does|do|did)|(is|are)) (.+)`)
	difference = pattern(`(?i)^(?:(?:what(?:'s| is| are)|explain) the )?(?:main )?(?:differences?|trade-?offs|pros and cons) (?:between|of) (.+)|` +
		`^(?:should (?:i|we) (?:use|pick|choose|go with)|which is (?:better|faster)[,:]?) (.+ (?:or|vs\.?) .+)|^(\S+(?: \S+)? (?:vs\.?|versus) .+)`)
	whatItDoes  = pattern(`(?i)^what (?:does|do) (.+?) (?:do|mean)\b ?(.*)`)
	whatIsAmiss = pattern(`(?i)^what(?:'s| is) (?:wrong with|going on with|causing) (.+)`)
	whatIs      = pattern(`(?i)^what(?:'s|s| is| are) (.+)`)
	whyIs       = pattern(`(?i)^(?:why|how come)(?: (does|do|did|is|are|am|would|\w+n'?t))? (.+)`)
	otherAsk    = pattern(`(?i)^(?:(which|what|who|how (?:many|much|long))|(?:is|are|does|do|can|should|will|did)(?: (?:there|i|we|you|it))?(?: (?:have|any|need))?) (.+)`)
	showsFault  = oneOf("crash fail hang freeze throw return break leak panic time show give die drop ignore flicker overflow render fire run")
)

func (e *englishReader) question(s string) (task, bool) {
	ask := func(kind category, verb string, implied bool, object string) (task, bool) {
		words := strings.Fields(object)
		strength := strengthOf(words)
		if slices.ContainsFunc(words[:min(2, len(words))], func(w string) bool { return bare(w) == "it" }) {
			strength = min(strength, remark)
		}
		return task{kind: kind, strength: strength, verb: verb, implied: implied, object: object}, true
	}
	if match := howTo().FindStringSubmatch(s); match != nil {
		t, ok := e.order(strings.Fields(match[1]))
		// Asking how to handle something reports no fault.
		if ok && ((t.kind == fix && !strings.EqualFold(t.verb, "handle")) || t.kind == optimization || t.strength <= remark) {
			return t, true
		}
		if ok {
			t.kind, t.implied, t.strength = exploration, false, max(t.strength, strengthOf(strings.Fields(t.object)))
			return t, true
		}
		verb, object, _ := strings.Cut(match[1], " ")
		return ask(exploration, capitalized(verb), false, object)
	}
	if match := difference().FindStringSubmatch(s); match != nil && (match[3] == "" || !isPlainVerb(bare(strings.Fields(s)[0]))) && !strings.Contains(strings.ToLower(s), "vs code") {
		return ask(research, "Compare", false, strings.Replace(match[1]+match[2]+match[3], " or ", " and ", 1))
	}
	if match := howItWorks().FindStringSubmatch(s); match != nil {
		word, rest := strings.ToLower(match[1]), match[4]
		if word == "where" {
			if who, what, _ := strings.Cut(rest, " "); isPronoun(who) {
				return ask(exploration, "Find", false, "where "+who+" "+what)
			}
		}
		if subject, after, ok := strings.Cut(rest+" ", " work "); ok && word == "how" {
			if strings.EqualFold(match[2], "does") {
				return ask(exploration, "Explain", true, "how "+subject+" works "+after)
			}
			return ask(exploration, "Explain", true, "how "+rest)
		}
		if match[3] != "" {
			rest = strings.Join(withVerb(strings.Fields(rest), match[3], func(w string) bool { return strings.HasSuffix(w, "ed") || w == "set" || w == "built" }), " ")
		} else if strings.EqualFold(match[2], "does") {
			rest = strings.Join(withThirdPerson(strings.Fields(rest)), " ")
		}
		return ask(exploration, "Explain", true, word+" "+rest)
	}
	if match := whatIsAmiss().FindStringSubmatch(s); match != nil {
		return ask(fix, "Fix", true, match[1])
	}
	if match := whatItDoes().FindStringSubmatch(s); match != nil {
		return ask(exploration, "Explain", true, match[1]+" "+match[2])
	}
	if match := whatIs().FindStringSubmatch(s); match != nil {
		return ask(exploration, "Explain", true, match[1])
	}
	if match := whyIs().FindStringSubmatch(s); match != nil {
		return e.why(strings.ToLower(match[1]), strings.Fields(match[2])), true
	}
	if match := otherAsk().FindStringSubmatch(s); match != nil && !strings.HasPrefix(strings.ToLower(s), "do a") {
		if match[1] != "" {
			return ask(exploration, "Find out", true, strings.ToLower(match[1])+" "+match[2])
		}
		if words := strings.Fields(s); isPronoun(bare(words[1])) && bare(words[1]) != "there" && substance(words) < 2 {
			return task{}, true
		}
		verb := "Check if"
		if strings.EqualFold(strings.Fields(s)[1], "there") {
			verb = "Find"
		}
		t, _ := ask(exploration, verb, true, match[2])
		t.strength = min(t.strength, partial)
		return t, true
	}
	return task{}, false
}

// why reads "why does X fail" as the report that X fails, and any other why as a wish to understand.
func (e *englishReader) why(auxiliary string, words []string) task {
	switch {
	case negation().MatchString(auxiliary):
		words = withVerb(words, auxiliary, func(w string) bool {
			if strings.HasPrefix(auxiliary, "is") || strings.HasPrefix(auxiliary, "are") {
				return strings.HasSuffix(w, "ing") || strings.HasSuffix(w, "ed")
			}
			return w == "work" || isPlainVerb(w) || isFinite(w+"s")
		})
	case auxiliary == "does" || auxiliary == "do" || auxiliary == "did":
		words = slices.Clone(words)
		if i := slices.IndexFunc(words[1:], showsFault); i >= 0 {
			words[i+1] = gerund(words[i+1])
		} else if auxiliary == "does" {
			words = withThirdPerson(words)
		}
	}
	if t := e.statement(words); t.kind == fix || t.kind == optimization {
		return t
	}
	object := "why " + strings.Join(words, " ")
	if isCopula(auxiliary) {
		object = "why " + strings.Join(withVerb(words, auxiliary, func(w string) bool { return strings.HasSuffix(w, "ed") || strings.HasSuffix(w, "ing") || w == "so" }), " ")
	}
	return task{kind: exploration, strength: strengthOf(words), verb: "Explain", implied: true, object: object}
}

func isPlainVerb(word string) bool {
	_, n := verbAt([]string{word})
	return n > 0 || showsFault(word)
}

// verbPosition guesses where the subject of a question ends.
func verbPosition(words []string, isVerb func(string) bool) int {
	for i := 1; i < len(words); i++ {
		if isVerb(bare(words[i])) && !isArticle(words[i-1]) {
			return i
		}
	}
	return -1
}

// withVerb puts a question's auxiliary back after its subject.
func withVerb(words []string, auxiliary string, isVerb func(string) bool) []string {
	i := verbPosition(words, isVerb)
	if i < 0 {
		i = len(words)
	}
	return slices.Concat(words[:i], []string{auxiliary}, words[i:])
}

func withThirdPerson(words []string) []string {
	words = slices.Clone(words)
	if i := verbPosition(words, isPlainVerb); i >= 0 {
		switch w := words[i]; {
		case strings.HasSuffix(w, "y") && !strings.ContainsAny(w[len(w)-2:], "ao"):
			words[i] = strings.TrimSuffix(w, "y") + "ies"
		case strings.HasSuffix(w, "h"), strings.HasSuffix(w, "s"), strings.HasSuffix(w, "x"), strings.HasSuffix(w, "o"):
			words[i] += "es"
		default:
			words[i] += "s"
		}
	}
	return words
}
