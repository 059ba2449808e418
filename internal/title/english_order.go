package title

import (
	"slices"
	"strings"
)

var isParticle = oneOf("up out off down back")

func (e *englishReader) order(words []string) (task, bool) {
	if len(words) > 2 && isPronoun(words[1]) && isParticle(bare(words[2])) { // speed it up
		words = slices.Concat(words[:1], []string{bare(words[2]), words[1]}, words[3:])
	}
	v, n := verbAt(words)
	if n == 0 && len(words) > 2 && takesObject(words[0], words[1]) {
		v, n = verb{kind: feature, strength: partial}, 1
	}
	if n == 0 || usesVerbAsNoun(words) {
		return task{}, false
	}
	name, object := strings.ToLower(withoutEndPunctuation(strings.Join(words[:n], " "))), words[n:]
	if len(object) > 1 && (object[0] == "me" || object[0] == "us") {
		object = object[1:]
	}
	if len(object) > 0 && isPronoun(bare(object[0])) {
		determines := len(object) > 1 && !isFunctionWord(bare(object[1])) && bare(object[0]) != "it" && bare(object[0]) != "them"
		if determines {
			object = object[1:]
		} else if object = slices.Concat(e.subject, object[1:]); len(e.subject) == 0 {
			v.strength = min(v.strength, remark)
			object = slices.Concat(words[n:n+1], object)
		}
	}
	t := task{kind: v.kind, verb: capitalized(name), implied: v.implied, object: strings.Join(object, " ")}
	t.object = strings.TrimPrefix(t.object, "over ")
	if len(object) > 1 && (object[0] == "why" || whatIsAmiss().MatchString(t.object)) {
		if fault, ok := e.question(t.object); ok && fault.kind != exploration {
			return fault, true
		}
	}
	if len(object) > 0 && (object[0] == "how" || object[0] == "what" || object[0] == "if" || object[0] == "whether") {
		v.strength = max(v.strength, partial)
	}
	if v.strength == groundwork && slices.ContainsFunc(headOf(object), isFaultAdjective) {
		t.kind, t.verb, t.implied, v.strength = fix, "Fix", true, partial
	}
	if t.kind == fix && t.implied {
		t.object = strings.Join(faultPhrase(object), " ")
	}
	t.refine()
	if len(e.subject) == 1 && isIdentifier(e.subject[0]) && partOfPlan().MatchString(t.object) {
		t.object += " of " + e.subject[0]
	}
	t.strength = min(v.strength, strengthOf(object))
	if t.kind != feature && t.kind != exploration && v.kind == feature {
		t.strength = strengthOf(object)
	}
	if t.strength > vague {
		e.subject = headOf(object)
	}
	return t, true
}

var (
	inflected = pattern(`(?:[^s]s|ed|ing|ly|n'?t)$`)
	// partOfPlan means nothing without the document that was named before it.
	partOfPlan  = pattern(`(?i)^(?:the )?(?:(?:first|second|next|last|remaining)(?: \w+)? (?:phase|step|item|task|section|milestone)s?|(?:phase|step|milestone) \w+)$`)
	opensObject = oneOf("the a an my our all them")
)

// takesObject recognises a verb that is in no list by what follows it: "hash the passwords".
func takesObject(word, next string) bool {
	return opensObject(next) && plainWord().MatchString(word) && !inflected().MatchString(word) && substance([]string{word}) == 1 && !symptom().MatchString(word) && !strings.HasSuffix(word, ",")
}

var isAlsoNoun = oneOf(`build upload download export import search update test release deploy install log sync filter sort save delete merge review cache copy print format
	edit list commit push fetch render display design profile package tag store schedule count group start switch retry rebase lint check restore support model`)

// usesVerbAsNoun recognises "Build fails on CI" and "Export button is broken".
func usesVerbAsNoun(words []string) bool {
	if len(words) > 1 && takesParticle(words[0]) && (words[1] == "in" || words[1] == "out") {
		return true
	}
	if !isAlsoNoun(words[0]) {
		return false
	}
	for i, word := range words[1:] {
		switch w := bare(word); {
		case strings.HasSuffix(w, "ed") && i+2 < len(words) && !isFunctionWord(words[i+2]), isPreposition(words[i]):
			// "Retry failed jobs"
		case isFinite(w) && symptom().MatchString(w) || i == 0 && isFinite(w) && len(words) > 2 && !isPreposition(words[2]), w == "is", w == "are", w == "keeps", w == "takes", negation().MatchString(w):
			return true
		case i > 0 && (w == "broken" || w == "failing" || w == "not") && !isModifier(words[i]):
			return true
		case isArticle(w) && i == 0, isJoiner(w), isPronoun(w), w == "to":
			return false
		}
	}
	return false
}

var (
	fasterGoal = pattern(`(?i)\b(?:faster|quicker|more efficient)\b`)
	ownVersion = pattern(`(?i)^(?:(?:the|our|app|package) )*version\b`)
	version    = pattern(`(?i)^(?:\S+ ){0,2}?(?:release|v\d+\.\d+)\b`)
)

// refine lets the object decide the kind of work where the verb is a general one.
func (t *task) refine() {
	head := strings.Join(headOf(strings.Fields(t.object)), " ")
	general := t.kind == feature || t.verb == "Improve" || t.verb == "Rewrite" || t.verb == "Cut"
	switch {
	case t.verb == "Bump" && strings.Contains(t.object, " to ") && !ownVersion().MatchString(t.object):
		t.kind = refactoring
	case !general:
	case aboutDocs().MatchString(head) || aboutDocs().MatchString(t.object) && !strings.Contains(t.object, " page") && t.kind == feature:
		t.kind = documentation
	case aboutTest().MatchString(t.object):
		t.kind = testWork
	case fasterGoal().MatchString(t.object):
		t.kind = optimization
	case strings.HasSuffix(head, " audit") || strings.HasSuffix(head, " review"):
		t.kind = review
	case version().MatchString(head):
		t.kind = release
	case t.verb == "Remove" || t.verb == "Delete" || t.verb == "Migrate" || t.verb == "Convert" || t.verb == "Replace" || t.verb == "Move":
		t.kind = refactoring
	}
}

func strengthOf(object []string) strength {
	switch substance(object) {
	case 0:
		return vague
	case 1:
		return partial
	}
	return stated
}

// headOf returns the first noun phrase.
func headOf(words []string) []string {
	for i, word := range words {
		if w := bare(word); i > 0 && (isPreposition(w) || isJoiner(w) || isAuxiliary(w) || isFinite(w) || isCopula(w)) {
			return withoutDangling(words[:i])
		}
	}
	return withoutDangling(words)
}
