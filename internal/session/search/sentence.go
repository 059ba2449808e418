package search

import (
	"slices"
	"strings"

	"github.com/kljensen/snowball/english"

	"github.com/pi-valet/pi-valet/internal/base/text"
)

var (
	// sessionItself matches the words for the thing that is looked for, as in "the one about" and "that time we".
	sessionItself = text.Pattern(`(?i)^ *(?:(?:(?:find|show) )?(?:me )?(?:the|that|a|my) (?:one|thing|time|session|chat|conversation|thread) (?:about|where|when|with|in which|on|we|i)|` +
		`(?:session|chat|conversation) (?:about|where|in which)) (?:(?:we|i) )?(?:(?:talked|asked|spoke) about |discussed )?`)
	// changesMeaning holds the stop words that a search needs: "sign up", "not found", "out of memory".
	changesMeaning = strings.Fields("up down in out on off over under above below before after no not only once again own same")
)

// keyWords splits a query that may be a sentence, and leaves out its English grammar unless there is nothing else.
// Such words can be rare in a few short sessions, and stand together in a long one, so they would outrank the subject.
func keyWords(sentence string) []string {
	kept := slices.DeleteFunc(strings.Fields(sessionItself().ReplaceAllString(sentence, "")), func(word string) bool {
		lower := strings.ToLower(word)
		isAcronym := len(word) > 1 && word == strings.ToUpper(word)
		return english.IsStopWord(lower) && !isAcronym && !slices.Contains(changesMeaning, lower)
	})
	if len(kept) == 0 {
		return strings.Fields(sentence)
	}
	return kept
}

// mayBeExpression reports whether the small words may belong to a name such as "for loop" or "out of memory".
// An article does not, and occurs too often to be looked up at each keystroke.
func mayBeExpression(words []string) bool {
	return len(words) <= 3 && !slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"the", "a", "an"}, strings.ToLower(word))
	})
}
