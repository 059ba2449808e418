package title

import (
	"slices"
	"strings"
)

// englishReader reads a request's sentences in order, remembering what "it" stands for.
type englishReader struct{ subject []string }

func (e *englishReader) tasks(sentence string) (tasks []task) {
	hinted := unknown
	if match := labelled().FindStringSubmatch(sentence); match != nil {
		hinted, sentence = categoryOfType(match[1]), sentence[len(match[0]):]
	}
	for _, clause := range englishClauses(sentence) {
		t := e.clause(clause)
		if hinted != unknown && t.strength > vague {
			if t.strength == remark && hinted == fix {
				t.verb = "Fix"
			} else if t.strength == remark && hinted == feature {
				t.verb = "Add"
			}
			t.implied = t.implied && (t.kind == hinted || t.strength == remark)
			t.kind, t.strength = hinted, stated
		}
		t.phrase = englishPhrase
		tasks = append(tasks, t)
	}
	return tasks
}

func withoutLeadIn(s string) string {
	for {
		rest := leadIn().ReplaceAllString(s, "")
		if rest == s {
			return s
		}
		s = rest
	}
}

var (
	opensCondition = oneOf("when whenever after if since every on in for using while")
	isQuantity     = oneOf("half all most none several many")
	opensClause    = oneOf("i i'm i've i'd we we're you it it's this that's there there's the my our can could would please let's how why what what's where is are does do any so but then just don't")
)

var (
	isProduct = oneOf(`android angular ansible apache apple astro azure babel bun celery chrome claude cloudflare codex cypress debian deno django docker edge elasticsearch electron
		excel expo express figma firebase firefox flask flutter git google gradle grafana helm java jenkins jest jira kafka kotlin kubernetes laravel linux maven mongo netlify nginx node
		notion pi playwright postgres prettier prisma prometheus python rails react redis redux ruby rust safari sentry shopify slack spring storybook stripe supabase svelte swift
		tailwind terraform ubuntu unity vercel vim vite vue webpack windows xcode`)
	shouting = pattern(`^[A-Z']+(?:[ ,]+[A-Z']+){2,}[.!?]*$`)
)

// withoutSentenceCase lowers a capital that marks only the start of the sentence, which may end up in mid-title.
func withoutSentenceCase(sentence string) string {
	first, _, _ := strings.Cut(sentence, " ")
	switch name := strings.Trim(first, punctuation); {
	case shouting().MatchString(sentence):
		return strings.ToLower(sentence)
	case isIdentifier(name) || isProduct(name) || name == "I" || strings.HasPrefix(first, `"`):
		return sentence
	}
	return strings.ToLower(first) + sentence[len(first):]
}

// englishClauses splits where a new subject or a new order starts.
func englishClauses(sentence string) (clauses []string) {
	words := strings.Fields(withoutLeadIn(withoutSentenceCase(strings.TrimLeft(sentence, ".,;:!?–— "))))
	start, quoted := 0, false
	for i := 1; i <= len(words); i++ {
		quoted = quoted != (strings.Count(words[i-1], `"`)%2 == 1)
		if i < len(words) && (quoted || !startsClause(words[start:i], words[i:])) {
			continue
		}
		if clause := withoutLeadIn(withoutEndPunctuation(strings.TrimLeft(strings.Join(words[start:i], " "), "-–— "))); clause != "" {
			clauses = append(clauses, clause)
		}
		start = i
	}
	// "When I save, the app crashes" has its point last.
	if len(clauses) > 1 {
		if first, rest, _ := strings.Cut(clauses[0], " "); opensCondition(first) {
			clauses[1] += " " + strings.ToLower(first) + " " + rest
			return clauses[1:]
		}
	}
	return clauses
}

func startsClause(before, words []string) bool {
	previous, first := before[len(before)-1], bare(words[0])
	_, isOrder := verbAt(words)
	switch {
	case strings.Trim(words[0], "-–—") == "":
		return true
	case strings.HasSuffix(previous, ":"):
		return isOrder > 0 || opensClause(first) || substance(before) != 1
	case strings.HasSuffix(previous, ","):
		return isOrder > 0 || first == "be" || opensClause(first) || leadIn().MatchString(strings.Join(words[:min(4, len(words))], " ")) && first != "and" ||
			opensCondition(before[0]) || substance(before) == 0 || len(words) > 4 && slices.ContainsFunc(before, isCopula)
	case len(words) == 1:
		return false
	case first == "i'll", first == "then" && previous != "and" && isPlainVerb(bare(words[1])):
		return true
	case (before[0] == "since" || before[0] == "after") && len(before) > 2 && (first == "i" || isArticle(first) || isQuantity(first)):
		return !isPreposition(previous) && !strings.HasSuffix(previous, "ing") && !isPronoun(before[len(before)-2])
	case first == "but":
		return !showsFault(bare(words[1])) && !isFinite(bare(words[1])) && words[1] != "not"
	case first == "and" && (isPronoun(bare(words[1])) || words[1] == "then" || words[1] == "now"):
		return true
	case first == "and":
		// Not in "import and export buttons" or "find and fix the leak".
		_, n := verbAt(words[1:])
		_, shared := verbAt([]string{previous})
		return n > 0 && shared == 0 && len(words) > n+1 && (isFunctionWord(bare(words[n+1])) || isIdentifier(words[n+1]) || strings.HasSuffix(bare(words[n+1]), "s"))
	}
	return (first == "can" || first == "could") && bare(words[1]) == "you" || first == "please" && len(words) > 2
}

var (
	rephrasings = pattern(`(?i)^(?:(?:take|have) a (?:\w+ )?look at|(walk) me through|show me|tell me about|give me an? (?:\w+ )?(overview|summary|tour) of|(make sure)(?: that)?|find and fix|teach me(?: about)?|what (?:do )?you think (?:about|of)|check (?:if|whether) there(?:'s| is| are)(?: any)?)\b ?`)
	wish        = pattern(`(?i)^(?:(?:i|we)(?: really| also| still)?(?:'d| would)? (?:need|want|like|love)|need|.{0,30}\bask(?:s|ed|ing) for|it(?:'d| would) be (?:nice|great|good) to have|have|get) ((?:an?|some|more|new|better|support) .+|.+)`)
	plainWish   = pattern(`(?i)^what (?:i|we)(?:'d)? (?:want|need|like) is (an? .+)`)
	lacks       = pattern(`(?i)^(.+?) (?:needs?|should have|could use) (.+)`)
	ought       = pattern(`(?i)^(.+?) (?:should|must|needs? to|has to|have to)(?: be able to| also| always)? (.+)`)
	doubt       = pattern(`(?i)^i don'?t think (.+?) (?:works|is working)\b`)
	background  = pattern(`(?i)^(?:(?:i'm|i am|we're|we are) (?:currently )?(?:working on|building|writing|using|making)|(?:i|we) (?:have|use|got)|(?:i've|we've) got|here(?:'s| is| are)|this is) (.+)`)
)

func (e *englishReader) clause(s string) task {
	if smallTalk().MatchString(s) {
		return task{}
	}
	if match := rephrasings().FindStringSubmatch(s); match != nil {
		verb, rest := "look at ", s[len(match[0]):]
		switch {
		case match[3] != "":
			verb = "ensure "
		case strings.HasSuffix(strings.TrimSpace(strings.ToLower(match[0])), "fix"):
			verb = "fix "
		case strings.Contains(match[0], "think"):
			verb = "review "
		case strings.Contains(match[0], "there"):
			verb = "check for "
		case !strings.Contains(match[0], "look"):
			verb = "explain "
		}
		s = verb + rest
	}
	words := strings.Fields(s)
	if match := plainWish().FindStringSubmatch(s); match != nil {
		return e.orderOf("build " + match[1])
	}
	if t, ok := e.question(s); ok {
		return t
	}
	if len(words) > 1 && isArticle(words[1]) {
		words[0] = baseOf(words[0])
	}
	if t, ok := e.order(words); ok {
		return t
	}
	if match := wish().FindStringSubmatch(s); match != nil && !symptom().MatchString(strings.Join(words[:min(len(words), 4)], " ")) {
		if owner, what, ok := strings.Cut(match[1], " to "); ok && !strings.HasPrefix(owner, "a") {
			return e.orderOf("make " + owner + " " + what)
		}
		return e.orderOf("add " + match[1])
	}
	if match := ought().FindStringSubmatch(s); match != nil && isSubject(match[1]) {
		if strings.Contains(s, " be able to ") {
			return e.orderOf("allow " + match[1] + " to " + match[2])
		}
		return e.orderOf("make " + match[1] + " " + strings.TrimPrefix(match[2], "be "))
	}
	if match := lacks().FindStringSubmatch(s); match != nil && isSubject(match[1]) {
		return e.orderOf("add " + match[2] + " to " + match[1])
	}
	if match := doubt().FindStringSubmatch(s); match != nil {
		return e.statement(strings.Fields(match[1] + " not working"))
	}
	return e.statement(words)
}

// isSubject reports whether s is a noun phrase, and not a clause of its own.
func isSubject(s string) bool {
	words := strings.Fields(s)
	return substance(words) > 0 && !slices.ContainsFunc(words, func(w string) bool { return isAuxiliary(w) || isPronoun(w) || isJoiner(w) && w != "and" })
}

func (e *englishReader) orderOf(s string) task {
	t, _ := e.order(strings.Fields(s))
	return t
}

func (e *englishReader) statement(words []string) task {
	s := strings.Join(words, " ")
	if match := background().FindStringSubmatch(s); match != nil && !symptom().MatchString(s) && !slowness().MatchString(s) {
		e.subject = headOf(strings.Fields(match[1]))
		return task{kind: exploration, strength: min(remark, strengthOf(e.subject)), verb: "Explore", implied: true, object: match[1]}
	}
	if first := bare(words[0]); (first == "it" || first == "they") && len(e.subject) > 0 {
		words = slices.Concat(e.subject, words[1:])
	}
	if first := bare(words[0]); (first == "this" || first == "these") && len(words) > 2 && substance(words[1:2]) > 0 && !isFinite(words[1]) && !symptom().MatchString(words[1]) {
		words = words[1:]
	}
	head, fault := headOf(words), faultPhrase(words)
	known := len(fault) > 0 && !isPronoun(bare(fault[0])) && substance(headOf(fault)) > 0
	if known {
		e.subject = headOf(fault)
		if len(head) > 0 && !isPronoun(bare(head[0])) {
			e.subject = head
		}
	}
	t := task{kind: exploration, strength: min(remark, strengthOf(words)), implied: true, object: s}
	switch at := slowness().FindStringIndex(s); {
	case at != nil && known && at[0] > 0 && !negation().MatchString(s):
		slow := slices.IndexFunc(words, func(w string) bool {
			return isCopula(w) || isFinite(w) || slowness().MatchString(w) || w == "take" || w == "went"
		})
		if slow < 1 {
			slow = len(words)
		}
		return task{kind: optimization, strength: partial, verb: "Speed up", object: strings.Join(withoutDangling(words[:slow]), " ")}
	case symptom().MatchString(s) || negation().MatchString(s):
		t = task{kind: fix, verb: "Fix", implied: true, object: strings.Join(fault, " ")}
		if len(fault) > 0 && !isPronoun(bare(fault[0])) && substance(fault) > symptomWords(fault) {
			t.strength = strengthOf(fault)
			if t.strength == partial && len(fault) > 1 {
				t.strength = stated
			}
		} else if substance(fault) >= 3 {
			t.strength = remark
		}
	case isPronoun(bare(words[0])) && substance(words) < 3:
		t.strength = vague
	case !slices.ContainsFunc(words, func(w string) bool { return isAuxiliary(w) || isPronoun(w) || isFinite(w) }) && !slices.ContainsFunc(words[1:], isArticle) && isASCII(s):
		t.verb = "Explore"
	}
	if t.kind == exploration && t.strength == vague {
		return task{}
	}
	return t
}

// symptomWords counts the words that say only that something is amiss.
func symptomWords(words []string) (n int) {
	for _, word := range words {
		if substance([]string{word}) == 1 && (symptom().MatchString(word) || bare(word) == "working") {
			n++
		}
	}
	return n
}
