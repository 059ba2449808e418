package title

import (
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/internal/config"
)

var (
	announcesNewTask = pattern(`(?i)^(?:\S+ ){0,5}?(?:(?:new|next|another|different|separate|unrelated) (?:task|topic|question|subject)\b|unrelated\b|separately\b|switch(?:ing)? (?:gears|topics?)|` +
		`moving on\b|on another note|something (?:else|different)|forget (?:about )?(?:that|it)\b|change of plans?)|换个|换一个|另一个(?:问题|任务|需求)|另外一个(?:问题|任务|需求)|新的?(?:任务|需求|问题)|下一个(?:任务|问题|需求)|先不管`)
	continuesTask = pattern(`(?i)^(?:\S+ )?(?:and|also|but|no|nope|yes|yeah|yep|still|actually|wait|hm+|oh|well|then|plus|why|what|did|is|does|do|i think|i don't)\b|` +
		`\b(?:it|it's|this|that's|these|those|them|too|also|again|still|instead|as well|same|accordingly|you just|your|undo|revert|now (?:is|shows|fails))\b|\bthat\W*$|` +
		`^(?:再|还|那|不对|不是|不行|然后|顺便|继续|对|为什么)|这|它|也|还是|刚才|上面|同样|一样`)
	// routine is the work that ends any task.
	routine = pattern(`(?i)\b(?:tests?|commit|push|pr|pull request|lint\w*|changelog|readme|docs|documentation|comments?|typos?|release|ci|build)\b|测试|单测|提交|推送|文档|注释`)
)

// after reads a later request, and reports whether the session is now about that instead.
func (r reading) after(c config.Naming, message string, context []string) (reading, bool) {
	if r.strength < partial {
		next := read(readRequest(c, message, firstRequestReach))
		return next, next.strength > r.strength
	}
	opening := strings.ToValidUTF8(strings.TrimSpace(message[:min(len(message), 200)]), "")
	announced := announcesNewTask().MatchString(opening)
	own := termsOf(r.object)
	if !announced && (slices.ContainsFunc(termsOf(opening), func(term string) bool { return slices.Contains(own, term) }) || continuesTask().MatchString(opening)) {
		return r, false
	}
	later := readRequest(c, message, laterRequestReach)
	next := read(later)
	if announced {
		return next, next.strength >= partial
	}
	// An error pasted in mid-task, or a question, is nearly always about the task.
	if next.strength < stated || later.failure != "" || next.kind == exploration || routine().MatchString(next.verb+" "+next.object) {
		return r, false
	}
	terms := termsOf(next.object)
	return next, len(terms) >= 3 && !wereDiscussed(terms, context) && !overlap(r.request, later)
}

// overlap reports whether two requests have more in common than a stray word.
func overlap(a, b request) bool {
	earlier, later := termsOf(strings.Join(a.prose, " ")), termsOf(strings.Join(b.prose, " "))
	slices.Sort(later)
	return len(slices.DeleteFunc(slices.Compact(later), func(term string) bool {
		return !slices.Contains(earlier, term) || isPlainVerb(term)
	})) >= 2
}

// wereDiscussed reports whether a fair part of terms came up in recent messages.
func wereDiscussed(terms, context []string) bool {
	const remembered, reach = 30, 2000
	var talk strings.Builder
	for _, message := range last(context, remembered) {
		talk.WriteString(strings.ToLower(message[:min(len(message), reach)]) + "\n")
	}
	heard := 0
	for _, term := range terms {
		if strings.Contains(talk.String(), term) {
			heard++
		}
	}
	return heard*3 >= len(terms)
}

// termsOf returns the stems of the words that carry meaning; in Chinese, pairs of characters.
func termsOf(s string) (terms []string) {
	for _, word := range tokens(s) {
		runes := []rune(bare(word))
		switch {
		case slices.ContainsFunc(runes, isHan):
			for i := range len(runes) - 1 {
				if pair := string(runes[i : i+2]); !chineseGrammar().MatchString(pair) && !isChineseGeneric(pair) {
					terms = append(terms, pair)
				}
			}
		case substance([]string{word}) > 0:
			stem := strings.TrimSuffix(strings.TrimSuffix(string(runes), "ing"), "s")
			terms = append(terms, stem)
		}
	}
	return terms
}
